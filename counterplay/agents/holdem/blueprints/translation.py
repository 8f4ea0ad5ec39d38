"""From a real hand to a blueprint's tree, and from its advice back to the game's actions."""

from typing import NamedTuple

import numpy as np

from counterplay.agents.holdem import betting_tree
from counterplay.agents.holdem.baselines import by_equity
from counterplay.agents.holdem.betting_tree import ALL_IN, Line, child_by, nearest_action
from counterplay.agents.holdem.blueprints.buckets import Buckets, bucket_of
from counterplay.core import moves
from counterplay.envs.holdem import betting
from counterplay.envs.holdem.betting import CALL, EXACT, FOLD, MAX_ACTIONS, HoldemRules
from counterplay.kernels import rng
from counterplay.kernels.bits import popcount
from counterplay.kernels.hashing import combine
from counterplay.kernels.jit import Array, Real, Record, kernel
from counterplay.kernels.memory import scratch

OFF_TREE = -1  # as a node: the hand has taken a turn that the tree lacks
_NEAREST = 0.5  # as the dice of a translation
_COUNTED_RAISES = 3  # in a round, when it plays by equity


class Guide(NamedTuple):
    """All that it takes to play a blueprint."""

    nodes: Array  # its betting tree
    weights: Array  # [row, child]; all zeros where training came too seldom
    buckets: Buckets
    # Whether a seat that faced a bet already takes a small raise at its word. Otherwise it calls
    # some of the time with any cards, as heads-up and in the first blueprints.
    is_wary: bool = False


@kernel(inline=True)
def pseudo_harmonic(lower: float, upper: float, share: float) -> float:
    """How often to take a size for the lower of its neighbours (Ganzfried and Sandholm 2013)."""
    return (upper - share) * (1 + lower) / ((upper - lower) * (1 + share))


@kernel(inline=True)
def _is_at(nodes: Array, node: int, state: Record) -> bool:
    """Whether the real hand is still in step with the tree."""
    return node != OFF_TREE and nodes[node].seat == state.turn and nodes[node].round == state.round


@kernel
def translate(
    nodes: Array, node: int, state: Record, action: int, dice: float
) -> tuple[int, float]:
    """The node after an exact action, and the doubt that the action was a raise at all.

    A raise between two of the tree's sizes is taken for either, by the `dice`. The doubt is 0
    unless it is below all of them: then it is how often the same rule would take it for no raise.
    """
    if not _is_at(nodes, node, state):
        return OFF_TREE, 0.0
    if action < EXACT:
        return child_by(nodes, node, action), 0.0
    share: Real = np.float32(betting_tree.share_of(state, state.turn, action - EXACT))
    lower = OFF_TREE
    for child in range(nodes[node].first, nodes[node].first + nodes[node].count):
        if nodes[child].action < EXACT:
            continue
        if nodes[child].share >= share:
            if lower == OFF_TREE:
                return child, pseudo_harmonic(0.0, nodes[child].share, share)
            is_lower = dice < pseudo_harmonic(nodes[lower].share, nodes[child].share, share)
            return (lower if is_lower else child), 0.0
        lower = child
    return lower, 0.0


@kernel(inline=True)
def anchor_after(guide: Guide, anchor: int, state: Record, action: int) -> int:
    """An *anchor* is the node for a real position, if each raise is taken for the nearest size."""
    node, _ = translate(guide.nodes, anchor, state, action, _NEAREST)
    return node


@kernel
def anchor_of(guide: Guide, line: Line) -> int:
    """That of the end of a line, or OFF_TREE."""
    node = 0
    for step, action in enumerate(line.actions):
        node = anchor_after(guide, node, line.states[step], action)
    return node if _is_at(guide.nodes, node, line.states[-1]) else OFF_TREE


@kernel
def advise(
    rules: HoldemRules, guide: Guide, node: int, state: Record, bucket: int, out: Array
) -> None:
    """Write the probability of each numbered action. With no row to go by, play by equity."""
    seat = state.turn
    total = 0.0
    out[:] = 0
    if _is_at(guide.nodes, node, state):
        for choice in range(guide.nodes[node].count):
            weight = guide.weights[guide.nodes[node].row + bucket, choice]
            child = guide.nodes[guide.nodes[node].first + choice]
            if weight:
                action = child.action
                if action >= EXACT:  # the real pot may differ from the tree's
                    share = ALL_IN if child.all_in else child.share
                    action = EXACT + betting_tree.amount_of(rules, state, seat, share)
                out[nearest_action(rules, state, action)] += weight
                total += weight
    if total:
        for action in range(len(out)):
            out[action] /= total
    else:
        out[_action_by_equity(rules, guide.buckets, state, bucket, len(out))] = 1


@kernel(inline=True)
def _action_by_equity(
    rules: HoldemRules, buckets: Buckets, state: Record, bucket: int, actions: int
) -> int:
    """Play much as `equity` does, but count each raise as half an opponent more."""
    seat = state.turn
    mask = scratch(MAX_ACTIONS, np.int8)[:actions]
    mask[:] = 0
    moves.write_mask(rules, state, seat, seat, mask)

    live = rules.players - popcount(state.folded)
    raises = state.raises - 1 if state.round == 0 else state.raises  # the big blind is not one
    more_opponents = min(raises, _COUNTED_RAISES) / 2
    equities = buckets.equities[state.round, bucket]  # [opponents - 1]
    equity = equities[live - 2] * equities[0] ** more_opponents
    return by_equity(rules, equity, live, betting.pot_odds(rules, state, seat), mask)


@kernel
def write_policies(
    rules: HoldemRules, guide: Guide, line: Line, board: int, hands: Array, out: Array
) -> None:
    """Write each hand's policy at the end of a line.

    The translation's dice come from the hand and the betting, so a hand keeps to its reading.
    """
    stream = scratch(1, np.uint64)
    state = line.states[-1]
    for index, hand in enumerate(hands):
        node = 0
        doubt = 0.0  # about the last raise, to which it then folds so much less
        for step, action in enumerate(line.actions):
            stream[0] = combine(line.states[step + 1].key, hand)
            dice = rng.uniform(stream)
            node, latest = translate(guide.nodes, node, line.states[step], action, dice)
            if action >= EXACT:
                faced_a_bet = betting.owed(line.states[step], state.turn) > 0
                doubt = 0.0 if guide.is_wary and faced_a_bet else latest
        policy = out[index]
        advise(rules, guide, node, state, bucket_of(guide.buckets, hand, board), policy)
        policy[CALL] += doubt * policy[FOLD]
        policy[FOLD] -= doubt * policy[FOLD]
