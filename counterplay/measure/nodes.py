"""Listing every history of a game, as an array of nodes in which parents come first."""

from typing import NamedTuple

import numpy as np

from counterplay.core import contract, moves
from counterplay.core.contract import CHANCE, EVERYONE, MAX_ACTIONS, TERMINAL
from counterplay.core.game import Game
from counterplay.kernels import rng
from counterplay.kernels.hashing import combine
from counterplay.kernels.jit import Array, Record, Rules, kernel
from counterplay.kernels.memory import copy_record, scratch
from counterplay.support.progress import Progress

MAX_NODES = 20_000_000
MAX_DEPTH = 4096
_MOST_IF_SMALL = 5_000_000
BYTES_PER_NODE = 150  # of a two-player tree with its sequences, at the peak of building it

# A turn in which everyone moves becomes one node for each seat in order, over the same state.
NODE = np.dtype(
    [
        ("key", "u8"),  # the mover's information set
        ("public", "u8"),  # a hash of the moves so far; 0 in a game that hides moves
        ("chance", "f8"),  # the product of chance's probabilities so far
        ("parent", "i4"),
        ("first_child", "i4"),
        ("edge", "i4"),  # the action or outcome that leads here
        ("children", "i2"),
        ("turn", "i1"),  # a seat, CHANCE or TERMINAL
    ],
    align=True,
)


_ALL = -1  # in place of a seat
_DEPTH, _NODES = range(2)  # the places in a walk's `counts`
_NODES_AT_A_TIME = 1 << 19  # between two looks at Ctrl-C
_PROBES = 200  # random paths, for an estimate of a tree's size
_COUNTLESS = 1e200


class TooBigError(ValueError):
    """The game's tree would not fit in memory."""


class Listing(NamedTuple):
    nodes: Array
    returns: Array  # [node, seat]
    seen: Array  # [node, seat]: a hash of its keys so far; empty where moves are surely public


class _Walk(NamedTuple):
    """A depth-first walk that can pause while the node array grows."""

    states: Array  # [depth]
    node: Array  # [depth]: the node being visited
    pending: Array  # [depth]: the actions so far of a turn in which everyone moves
    counts: Array  # the depth, and the number of nodes
    seen: Array  # as in a Listing


@kernel(inline=True)
def _follow_edge(rules: Rules, walk: _Walk, depth: int, nodes: Array, players: int) -> int:
    """Work out a node's state from its parent's. Return who is next, if everyone is to move."""
    node = nodes[walk.node[depth]]
    parent = nodes[node.parent]
    state = walk.states[depth]
    copy_record(state, walk.states[depth - 1])
    node.public = parent.public
    if parent.turn == CHANCE:
        contract.apply_chance(rules, state, node.edge)
        return 0
    turn = contract.turn(rules, state)
    move = walk.pending[depth - 1] + moves.share_of_move(turn, parent.turn, node.edge)
    if turn == EVERYONE and parent.turn + 1 < players:
        walk.pending[depth] = move
        return parent.turn + 1
    contract.apply(rules, state, move)
    node.public = combine(parent.public, move)
    return 0


@kernel
def _visit(rules: Rules, walk: _Walk, depth: int, nodes: Array, returns: Array) -> None:
    """Fill in the node at this depth, and append its children."""
    index = walk.node[depth]
    node = nodes[index]
    state = walk.states[depth]
    players = returns.shape[1]
    walk.pending[depth] = 0
    next_seat = _follow_edge(rules, walk, depth, nodes, players) if depth else 0

    turn = contract.turn(rules, state)
    node.turn = next_seat if turn == EVERYONE else turn
    edges = scratch(MAX_ACTIONS, np.int64)
    probabilities = scratch(MAX_ACTIONS, np.float64)
    if turn == TERMINAL:
        for player in range(players):
            returns[index, player] = contract.payoff(rules, state, player)
    elif turn == CHANCE:
        node.children = contract.outcomes(rules, state, edges, probabilities)
    else:
        node.children = contract.legal(rules, state, node.turn, edges)
        node.key = contract.infoset_key(rules, state, node.turn)

    node.first_child = walk.counts[_NODES]
    walk.counts[_NODES] += node.children
    for number in range(node.children):
        child = nodes[node.first_child + number]
        child.parent = index
        child.edge = edges[number]
        child.chance = node.chance * probabilities[number] if turn == CHANCE else node.chance


@kernel
def _note_keys(rules: Rules, walk: _Walk, depth: int, node: Record) -> None:
    for seat in range(walk.seen.shape[1]):
        seen = walk.seen[node.parent, seat]
        if node.turn >= 0:
            seen = combine(seen, contract.infoset_key(rules, walk.states[depth], seat))
        walk.seen[walk.node[depth], seat] = seen


@kernel
def _walk_on(rules: Rules, walk: _Walk, nodes: Array, returns: Array) -> bool:
    """Visit nodes while there is room for their children; return whether all are visited."""
    depth = walk.counts[_DEPTH]
    while walk.counts[_NODES] + MAX_ACTIONS <= len(nodes) and depth + 1 < MAX_DEPTH:
        _visit(rules, walk, depth, nodes, returns)
        node = nodes[walk.node[depth]]
        if len(walk.seen):
            _note_keys(rules, walk, depth, node)
        if node.children:
            depth += 1
            walk.node[depth] = node.first_child
            continue
        while depth and _is_last_child(nodes, walk.node[depth]):
            depth -= 1
        if not depth:
            return True
        walk.node[depth] += 1
    walk.counts[_DEPTH] = depth
    return False


@kernel(inline=True)
def _is_last_child(nodes: Array, index: int) -> bool:
    parent = nodes[nodes[index].parent]
    return bool(index + 1 == parent.first_child + parent.children)


@kernel
def _probe(rules: Rules, state: Record, players: int, only: int, stream: Array) -> float:
    """Knuth's unbiased estimate of the number of nodes, from one random path."""
    edges = scratch(MAX_ACTIONS, np.int64)
    probabilities = scratch(MAX_ACTIONS, np.float64)
    moves.restart(rules, state)
    total = width = 1.0
    while total < _COUNTLESS:
        turn = contract.turn(rules, state)
        if turn == TERMINAL:
            break
        if turn == CHANCE:
            count = contract.outcomes(rules, state, edges, probabilities)
            contract.apply_chance(rules, state, edges[rng.below(stream, count)])
            width *= count if only == _ALL else 1
            total += width
            continue
        for seat in range(players):
            if moves.is_to_move(turn, seat):
                width *= contract.legal(rules, state, seat, edges) if only in (_ALL, seat) else 1
                total += width
        contract.apply(rules, state, moves.random_move(rules, state, turn, players, stream))
    return total


def estimated_nodes(game: Game, only: int = _ALL) -> float:
    """Of the whole tree, or of one that branches only at this seat's actions."""
    state = np.zeros(1, game.state_dtype)[0]
    stream = rng.new_stream(0)
    return float(
        np.mean([_probe(game.rules, state, game.num_players, only, stream) for _ in range(_PROBES)])
    )


def is_small(game: Game) -> bool:
    """Whether its exact values are quick to find. An agent may yet turn out to have none."""
    return estimated_nodes(game) <= _MOST_IF_SMALL


def list_nodes(game: Game) -> Listing:
    states = np.zeros(MAX_DEPTH, game.state_dtype)
    estimate = estimated_nodes(game)
    if estimate > 4 * MAX_NODES:
        raise _too_big(game, estimate)

    states[0] = game.new_state(explicit_chance=True).record
    # Memory that is never touched is never taken, so ask for the most and use what is needed.
    room = MAX_NODES + MAX_ACTIONS
    nodes = np.zeros(room, NODE)
    returns = np.zeros((room, game.num_players))
    nodes[0]["chance"] = 1
    is_in_doubt = game._may_hide_moves and not game.has_hidden_moves
    seen = np.zeros((room if is_in_doubt else 0, game.num_players), np.uint64)
    walk = _Walk(
        states=states,
        node=np.zeros(MAX_DEPTH, np.int64),
        pending=np.zeros(MAX_DEPTH, np.int64),
        counts=np.array([0, 1]),  # at the root, which is the one node so far
        seen=seen,
    )
    with Progress("listing the game tree", estimate) as progress:
        for end in [*range(_NODES_AT_A_TIME, room, _NODES_AT_A_TIME), room]:
            if _walk_on(game.rules, walk, nodes[:end], returns):
                count = walk.counts[_NODES]
                if game.has_hidden_moves:
                    nodes["public"][:count] = 0
                return Listing(nodes[:count].copy(), returns[:count].copy(), seen[:count])
            progress.update(walk.counts[_NODES])
    raise _too_big(game, max(estimate, MAX_NODES))


def _too_big(game: Game, nodes: float) -> TooBigError:
    size = "over 1e+200" if nodes >= _COUNTLESS else f"about {nodes:.2g}"
    return TooBigError(
        f"the tree of {game.spec} is too big to list: it has {size} nodes, which need "
        f"{nodes * BYTES_PER_NODE / 2**30:.2g} GiB, and the limit is {MAX_NODES:,} nodes and "
        f"{MAX_DEPTH:,} levels; match() scores agents without it, and the solver mccfr needs none"
    )
