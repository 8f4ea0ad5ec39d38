"""One betting round of the abstract game, with a choice of continuations where it is cut off.

The tree stops at *leaves*, where the next round would begin. There each seat that can still bet
picks, in secret, a *continuation*, which is one of four ways to go on: the blueprint, or the
blueprint leaning to fold, call or raise. The hand is then played out on the real rules. With one
fixed continuation, a search would trust its opponents never to adapt (Brown, Sandholm and Amos
2018).
"""

from typing import NamedTuple

import numpy as np

from counterplay.agents.holdem.betting_tree import LEAF
from counterplay.agents.holdem.blueprints import abstract_game
from counterplay.agents.holdem.blueprints.abstract_game import AbstractRules
from counterplay.agents.holdem.blueprints.translation import Guide, advise, anchor_after
from counterplay.agents.holdem.blueprints.unfolding import Unfolded, write_advice
from counterplay.core.contract import MAX_ACTIONS, TERMINAL, built_in, implements
from counterplay.envs.holdem import betting
from counterplay.envs.holdem import rules as holdem
from counterplay.envs.holdem.betting import EXACT, RAISE, HoldemRules
from counterplay.kernels import rng
from counterplay.kernels.bits import lowest_bit, popcount
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import copy_record, scratch

CONTINUATIONS = 4
_UNCHANGED = 0  # the continuation that is the blueprint itself
_FIRST_LEANING = 1  # add FOLD, CALL or RAISE for the one that leans that way
_LEAN = 5.0  # by which a continuation multiplies the probability of its kind of action


@built_in
class RoundRules(NamedTuple):
    abstract: AbstractRules
    holdem: HoldemRules
    guide: Guide
    tree: Unfolded
    first_bucket: int  # on this board
    buckets: int  # how many there are on it


@kernel
def warm_start(
    rules: RoundRules, visits: float, searcher: int, swing: float, regrets: Array, average: Array
) -> None:
    """Begin as if the blueprint's play had been right for so many visits to each row.

    A visit is worth the pot. In the bets of the seat `searcher` it is worth `swing` big blinds
    more, or a few lucky deals would outweigh the blueprint, and weak hands would raise. The other
    seats get no such weight, so that they soon answer a bluff that their first play would allow.
    """
    for number, node in enumerate(rules.tree.nodes):
        first = node.row + rules.first_bucket
        pot = node.pot / rules.holdem.big_blind
        if node.seat == LEAF:
            rows = rules.buckets * popcount(_choosers(rules, number))
            regrets[first : first + rows, _UNCHANGED] = pot
        if node.count:
            worth = pot + swing if node.seat == searcher else pot
            own = average[first : first + rules.buckets]
            write_advice(rules.holdem, rules.guide, rules.tree, number, rules.first_bucket, own)
            for bucket in range(rules.buckets):
                for choice in range(node.count):
                    own[bucket, choice] *= visits
                    regrets[first + bucket, choice] = own[bucket, choice] * worth


@kernel(inline=True)
def _choosers(rules: RoundRules, leaf: int) -> int:
    """A bit for each seat that picks a continuation at this leaf."""
    return int(rules.tree.states[leaf].due)


@implements(RoundRules, inline=True)
def start(rules: RoundRules, state: Record) -> None:
    abstract_game.start(rules.abstract, state)


@implements(RoundRules, inline=True)
def sample_chance(rules: RoundRules, state: Record, stream: Array) -> int:
    return abstract_game.sample_chance(rules.abstract, state, stream)


@implements(RoundRules, inline=True)
def apply_chance(rules: RoundRules, state: Record, seed: int) -> None:
    abstract_game.apply_chance(rules.abstract, state, seed)


@kernel(inline=True)
def _is_at_leaf(rules: RoundRules, state: Record) -> bool:
    return abstract_game.turn(rules.abstract, state) == LEAF


@implements(RoundRules, inline=True)
def turn(rules: RoundRules, state: Record) -> int:
    if not _is_at_leaf(rules, state):
        return abstract_game.turn(rules.abstract, state)
    waiting = _choosers(rules, state.node) & ~state.chosen
    return lowest_bit(waiting) if waiting else TERMINAL


@implements(RoundRules, inline=True)
def legal(rules: RoundRules, state: Record, seat: int, actions: Array) -> int:
    if not _is_at_leaf(rules, state):
        return abstract_game.legal(rules.abstract, state, seat, actions)
    for choice in range(CONTINUATIONS):
        actions[choice] = choice
    return CONTINUATIONS


@implements(RoundRules, inline=True)
def apply(rules: RoundRules, state: Record, choice: int) -> None:
    if _is_at_leaf(rules, state):
        seat = turn(rules, state)
        state.choices[seat] = choice
        state.chosen |= 1 << seat
    else:
        abstract_game.apply(rules.abstract, state, choice)


@implements(RoundRules, inline=True)
def infoset_key(rules: RoundRules, state: Record, seat: int) -> np.uint64:
    """At a leaf a seat has not seen the next cards, so it goes by the bucket that it had."""
    nodes = rules.abstract.nodes
    row = nodes[state.node].row + popcount(state.chosen) * rules.buckets
    return np.uint64(row + state.buckets[seat, nodes[0].round])


@kernel(inline=True)
def _lean(policy: Array, continuation: int) -> None:
    """Turn the blueprint's policy into that of a continuation."""
    total = 0.0
    for action in range(len(policy)):
        policy[action] *= _LEAN if continuation == _FIRST_LEANING + min(action, RAISE) else 1.0
        total += policy[action]
    for action in range(len(policy)):
        policy[action] /= total


@implements(RoundRules)
def payoff(rules: RoundRules, state: Record, seat: int) -> float:
    """Every choice of continuations plays with the same dice, so that their differences show."""
    if not _is_at_leaf(rules, state):
        return abstract_game.payoff(rules.abstract, state, seat)
    policy = scratch(MAX_ACTIONS, np.float64)[: RAISE + rules.holdem.sizes + 1]
    real = rules.tree.states[-1]
    copy_record(real, rules.tree.states[state.node])
    anchor = rules.tree.anchors[state.node]
    dice = scratch(1, np.uint64)
    dice[0] = state.dice[0]
    while real.turn != TERMINAL and not (real.folded >> seat) & 1:
        bucket = state.buckets[real.turn, real.round]
        advise(rules.holdem, rules.guide, anchor, real, bucket, policy)
        _lean(policy, state.choices[real.turn])
        action = rng.pick(dice, policy)
        if action >= RAISE:
            action = EXACT + betting.raise_of(rules.holdem, real, real.turn, action)
        anchor = anchor_after(rules.guide, anchor, real, action)
        holdem.apply(rules.holdem, real, action)
        holdem.deal_any(rules.holdem, real)
    return abstract_game.gain_at(rules.abstract, state, real, seat)
