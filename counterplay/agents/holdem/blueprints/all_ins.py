"""Who should call an all-in before the flop, worked out for all hands at once.

Sampling learns that badly: a good player seldom goes all-in there, and each sample swings by a
stack. So each such raise is solved as a game of its own, in which the raiser may only make it or
fold. The calls then leave a bluff nothing to gain. Hands here are the 169 classes.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from counterplay.envs.holdem.cards import HAND_SETS, HANDS
from counterplay.envs.holdem.equities import drawn
from counterplay.envs.holdem.evaluator import evaluate
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.holdem.ranges import CLASS_OF_HAND, CLASSES
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, kernel

_BOARDS = 200  # that are sampled for each two hands
_ITERATIONS = 150
_FLOOR = 0.002  # of any action's probability, in reading a range
_TINY = 1e-12


class _Meetings(NamedTuple):
    """Both are [class, other class], for one hand of the first and all of the second."""

    hands: Array  # how many of those its cards leave
    won: Array  # the sum of its equities against those


@kernel
def _add_meetings(examples: Array, stream: Array, meetings: _Meetings) -> None:
    for own, example in enumerate(examples):
        hand = HAND_SETS[example]
        for other in range(HANDS):
            if hand & HAND_SETS[other]:
                continue
            meetings.hands[own, CLASS_OF_HAND[other]] += 1
            for _ in range(_BOARDS):
                board = drawn(5, hand | HAND_SETS[other], stream)
                lead = evaluate(hand | board) - evaluate(HAND_SETS[other] | board)
                meetings.won[own, CLASS_OF_HAND[other]] += (np.sign(lead) + 1) / 2 / _BOARDS


@functools.cache
def _meetings() -> _Meetings:
    meetings = _Meetings(*np.zeros((2, CLASSES, CLASSES)))
    _, examples = np.unique(CLASS_OF_HAND, return_index=True)
    _add_meetings(examples, rng.new_stream(0), meetings)
    return meetings


def _matched(regrets: Array) -> Array:
    """How often to put the chips in. `regrets` is [folding or that, ...], and never negative."""
    return (regrets[1] + _TINY) / (regrets.sum(axis=0) + 2 * _TINY)


def _learn(regrets: Array, gains: Array) -> None:
    """A step of CFR+, from what putting the chips in gains over folding."""
    expected = _matched(regrets) * gains
    regrets[:] = np.maximum(regrets + np.stack([-expected, gains - expected]), 0)


def solved_calls(pot: int, risk: int, costs: Array, raiser: Array, callers: Array) -> Array:
    """[caller, class]: how often each calls, if those before it have folded.

    The raiser adds `risk` to the `pot`, and a call has its caller's cost. The last two are ranges.
    """
    count, won = _meetings()
    pots = (pot + risk + costs)[:, None]  # [caller, 1]: at the showdown
    held = callers @ count.T  # [caller, the raiser's class]
    raisers_regrets = np.zeros((2, CLASSES))
    callers_regrets = np.zeros((2, *callers.shape))
    average = np.zeros(callers.shape)
    for iteration in range(1, _ITERATIONS + 1):
        calling = callers * _matched(callers_regrets)
        called = calling @ count.T / held
        passed = np.cumprod([np.ones(CLASSES), *(1 - called)], axis=0)  # by all earlier callers
        if_reached = pots * (calling @ won.T / held) - risk * called
        _learn(raisers_regrets, (passed[:-1] * if_reached).sum(axis=0) + passed[-1] * pot)

        facing = raiser * _matched(raisers_regrets) * passed[:-1]  # [caller, the raiser's class]
        _learn(callers_regrets, pots * (facing @ won.T) - costs[:, None] * (facing @ count.T))
        average += iteration * _matched(callers_regrets)
    return average / (_ITERATIONS * (_ITERATIONS + 1) / 2)


def _all_ins(
    nodes: Array, weights: Array, number: int, ranges: Array
) -> Iterator[tuple[int, Array]]:
    """The first all-ins below a node, each with the `ranges[seat, class]` before it."""
    node = nodes[number]
    if node["round"] or not node["count"]:
        return
    rows = weights[node["row"] :][:CLASSES, : node["count"]].astype(float)
    policy = rows / rows.sum(axis=1, keepdims=True).clip(1)
    for choice, child in enumerate(range(node["first"], node["first"] + node["count"])):
        if nodes[child]["all_in"]:
            yield child, ranges
            continue
        after = ranges.copy()
        after[node["seat"]] *= policy[:, choice] + _FLOOR
        after[node["seat"]] /= after[node["seat"]].max()
        yield from _all_ins(nodes, weights, child, after)


def require_even_table(game: Holdem) -> None:
    """Otherwise an all-in would make side pots."""
    rules = game.rules
    if rules.limit or len({*zip(rules.stacks[: rules.players], rules.antes, strict=False)}) > 1:
        raise ValueError(
            f"exact_calls needs no-limit with equal stacks and antes, unlike {game.spec}"
        )


def write_calls(nodes: Array, weights: Array, players: int, steps: int) -> None:
    """Replace a blueprint's rows for the first caller, with shares of `steps`."""
    for all_in, ranges in _all_ins(nodes, weights, 0, np.ones((players, CLASSES))):
        before = nodes[nodes["parent"][all_in]]
        answers = [all_in]  # the decisions to fold or call
        while nodes["count"][nodes["first"][answers[-1]]]:
            answers.append(nodes["first"][answers[-1]])
        seats = nodes["seat"][answers]
        stack = nodes["spent"][all_in].max()
        calls = solved_calls(
            pot=before["pot"],
            risk=stack - before["spent"][before["seat"]],
            costs=stack - before["spent"][seats],
            raiser=ranges[before["seat"]],
            callers=ranges[seats],
        )
        for row, calling in zip(nodes["row"][answers], np.rint(steps * calls), strict=True):
            weights[row : row + CLASSES, :2] = np.column_stack([steps - calling, calling])
