"""Hold'em on a betting tree and card buckets, under the game contract, for MCCFR to run on.

An action is the number of a node's child. An information set's key is its row in the tables.
"""

import math
from typing import NamedTuple

import numpy as np

from counterplay.agents.cfr import sampling
from counterplay.agents.holdem.blueprints.buckets import Buckets, bucket_of
from counterplay.core.contract import CHANCE, MAX_PLAYERS, built_in, implements
from counterplay.envs.holdem import showdown
from counterplay.envs.holdem.betting import ROUNDS
from counterplay.envs.holdem.cards import HAND_SETS, HANDS
from counterplay.envs.holdem.equities import drawn
from counterplay.envs.holdem.evaluator import evaluate
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import scratch

_UNDEALT = -1  # as a state's node

STATE = np.dtype(
    [
        ("dice", "u8", (1,)),  # left over from the deal
        ("node", "i4"),
        ("strengths", "i4", (MAX_PLAYERS,)),  # of each seat's hand on the final board
        ("buckets", "u2", (MAX_PLAYERS, ROUNDS)),
        ("choices", "i1", (MAX_PLAYERS,)),  # at a leaf: how each seat will go on
        ("chosen", "i1"),  # a bit for each seat that has said so
    ],
    align=True,
)


class Deal(NamedTuple):
    ranges: Array  # [seat, hand], each with a greatest weight of 1
    board: int  # the set of cards that is known at the root


@built_in
class AbstractRules(NamedTuple):
    players: int
    rounds: int
    big_blind: int
    nodes: Array  # a betting tree
    root: int  # the node at which play starts
    buckets: Buckets
    deal: Deal
    strides: tuple[int, ...] = (1,) * ROUNDS  # [round]: from a node's row to its next


def number_rows(nodes: Array, sizes: Array) -> int:
    """Give each node so many rows, and return how many a table needs."""
    ends = sampling.NO_ROW + 1 + sizes.cumsum()
    if ends[-1] < 2**31:  # more than any memory allows
        nodes["row"] = ends - sizes
    return int(ends[-1])


class ByBucket(NamedTuple):
    """Rows in which a bucket's nodes are side by side. A deal then reads far less memory."""

    nodes: Array
    strides: tuple[int, ...]
    rows: Array  # [row, as `number_rows` has them]


def by_bucket(nodes: Array, buckets: Array) -> ByBucket:
    """`buckets` is [round]."""
    nodes = nodes.copy()
    decisions = np.flatnonzero(nodes["count"])
    rounds = nodes["round"][decisions]
    strides = np.bincount(rounds, minlength=ROUNDS)
    first = sampling.NO_ROW + 1
    for street in range(ROUNDS):
        own = decisions[rounds == street]
        nodes["row"][own[nodes["seat"][own].argsort(kind="stable")]] = first + np.arange(len(own))
        first += strides[street] * buckets[street]

    sizes = buckets[rounds]
    bucket = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    rows = nodes["row"][decisions].repeat(sizes) + bucket * strides[rounds].repeat(sizes)
    return ByBucket(nodes, tuple(strides.tolist()), np.append(sampling.NO_ROW, rows).astype("i4"))


def method_for(players: int, linear: bool, prune: float = math.inf) -> sampling.Method:
    """External sampling, in which every seat learns."""
    return sampling.Method(
        players=players,
        seats=(1 << players) - 1,
        outcome=False,
        linear=linear,
        exploration=0.0,
        prune=float(prune),
    )


@implements(AbstractRules, inline=True)
def start(rules: AbstractRules, state: Record) -> None:
    state.node = _UNDEALT


@implements(AbstractRules, inline=True)
def turn(rules: AbstractRules, state: Record) -> int:
    return CHANCE if state.node == _UNDEALT else int(rules.nodes[state.node].seat)


@implements(AbstractRules, inline=True)
def sample_chance(rules: AbstractRules, state: Record, stream: Array) -> int:
    """The whole deal is one event, whose outcome is the seed of its cards."""
    return int(np.int64(rng.next_word(stream)))


@kernel(inline=True)
def _draw_hand(weights: Array, taken: int, stream: Array) -> int:
    """A hand with none of the taken cards, in proportion to its weight."""
    while True:
        hand = rng.below(stream, HANDS)
        if not HAND_SETS[hand] & taken and rng.uniform(stream) < weights[hand]:
            return hand


@implements(AbstractRules)
def apply_chance(rules: AbstractRules, state: Record, seed: int) -> None:
    """Deal the hands and the whole board, and keep only the buckets and strengths."""
    deal = rules.deal
    root = rules.nodes[rules.root]
    state.node = rules.root
    state.dice[0] = seed

    hands = scratch(MAX_PLAYERS, np.int64)
    taken = deal.board
    for seat in range(rules.players):
        hands[seat] = _draw_hand(deal.ranges[seat], taken, state.dice)
        taken |= HAND_SETS[hands[seat]]

    board = deal.board
    for street in range(root.round, rules.rounds):
        if street > root.round:
            board |= drawn(3 if street == 1 else 1, taken | board, state.dice)
        for seat in range(rules.players):
            if not (root.folded >> seat) & 1:
                state.buckets[seat, street] = bucket_of(rules.buckets, hands[seat], board)
    for seat in range(rules.players):
        state.strengths[seat] = evaluate(HAND_SETS[hands[seat]] | board)


@implements(AbstractRules, inline=True)
def legal(rules: AbstractRules, state: Record, seat: int, actions: Array) -> int:
    count = int(rules.nodes[state.node].count)
    for choice in range(count):
        actions[choice] = choice
    return count


@implements(AbstractRules, inline=True)
def apply(rules: AbstractRules, state: Record, choice: int) -> None:
    state.node = rules.nodes[state.node].first + choice


@implements(AbstractRules, inline=True)
def infoset_key(rules: AbstractRules, state: Record, seat: int) -> np.uint64:
    node = rules.nodes[state.node]
    return np.uint64(node.row + rules.strides[node.round] * state.buckets[seat, node.round])


@kernel(inline=True)
def gain_at(rules: AbstractRules, state: Record, end: Record, seat: int) -> float:
    """In big blinds. `end` is a node, or a state of the real game."""
    won = 0
    if not (end.folded >> seat) & 1:
        strengths = scratch(MAX_PLAYERS, np.int64)
        gains = scratch(MAX_PLAYERS, np.int64)
        for other in range(rules.players):
            is_out = (end.folded >> other) & 1
            strengths[other] = showdown.FOLDED if is_out else state.strengths[other]
            gains[other] = 0
        showdown.share_out(end.spent[: rules.players], end.pot, strengths, gains)
        won = gains[seat]
    return float((won - end.spent[seat]) / rules.big_blind)


@implements(AbstractRules, inline=True)
def payoff(rules: AbstractRules, state: Record, seat: int) -> float:
    return gain_at(rules, state, rules.nodes[state.node], seat)
