"""A game in sequence form, and the passes over it that solvers and best responses share.

A *decision* is a point at which a seat acts, told apart by all that it has seen and done. A
*sequence* is a decision with one of its actions; sequence 0 stands for "has not acted yet". The
game is then a list of endings, each with the last sequence of every seat. A pass costs one step
for each ending and sequence, far fewer than a walk over the histories.
"""

from typing import NamedTuple

import numpy as np

from counterplay.core.jit import Array, kernel


class SequenceForm(NamedTuple):
    # Decisions are grouped by seat, and each comes after the one that leads to it.
    seat_start: Array  # [seat + 1]: its first decision
    parent: Array  # [decision]: the seat's previous sequence
    start: Array  # [decision + 1]: its first sequence
    last: Array  # [seat, ending]: the seat's last sequence
    payoff: Array  # [seat, ending]: its return, times the probability of chance's part


@kernel
def fill_reach(form: SequenceForm, seat: int, behaviour: Array, reach: Array) -> None:
    """From each action's probability, that of the seat playing each whole sequence."""
    reach[0] = 1
    for decision in range(form.seat_start[seat], form.seat_start[seat + 1]):
        before = reach[form.parent[decision]]
        for sequence in range(form.start[decision], form.start[decision + 1]):
            reach[sequence] = before * behaviour[sequence]


@kernel
def fill_endings(form: SequenceForm, seat: int, reach: Array, values: Array) -> None:
    """What each of the seat's sequences earns in the endings that follow it directly."""
    values[0] = 0
    values[form.start[form.seat_start[seat]] : form.start[form.seat_start[seat + 1]]] = 0
    players, own, payoff = len(form.last), form.last[seat], form.payoff[seat]
    if players == 2:
        others = form.last[1 - seat]
        for ending in range(len(own)):
            values[own[ending]] += payoff[ending] * reach[others[ending]]
        return
    for ending in range(len(own)):
        value = payoff[ending]
        for other in range(players):
            if other != seat:
                value *= reach[form.last[other, ending]]
        values[own[ending]] += value


@kernel
def add_expectations(form: SequenceForm, seat: int, behaviour: Array, values: Array) -> None:
    """Turn the values of endings into counterfactual values, under the seat's behaviour."""
    for decision in range(form.seat_start[seat + 1] - 1, form.seat_start[seat] - 1, -1):
        expected = 0.0
        for sequence in range(form.start[decision], form.start[decision + 1]):
            expected += behaviour[sequence] * values[sequence]
        values[form.parent[decision]] += expected


@kernel
def add_best(form: SequenceForm, seat: int, behaviour: Array, values: Array) -> None:
    """The same under the seat's best response, which is written into `behaviour`."""
    for decision in range(form.seat_start[seat + 1] - 1, form.seat_start[seat] - 1, -1):
        best = form.start[decision]
        for sequence in range(form.start[decision], form.start[decision + 1]):
            behaviour[sequence] = 0
            if values[sequence] > values[best]:
                best = sequence
        behaviour[best] = 1
        values[form.parent[decision]] += values[best]


def reach_of(form: SequenceForm, behaviour: Array) -> Array:
    reach = np.empty(len(behaviour))
    for seat in range(len(form.last)):
        fill_reach(form, seat, behaviour, reach)
    return reach


def expected_returns(form: SequenceForm, behaviour: Array) -> Array:
    """Each seat's expected return when all play by `behaviour`."""
    return (form.payoff * reach_of(form, behaviour)[form.last].prod(axis=0)).sum(axis=1)


def best_responses(form: SequenceForm, behaviour: Array) -> tuple[Array, Array]:
    """Each seat's return if it alone deviates as well as it can, and the behaviour that does."""
    reach, values, best = reach_of(form, behaviour), np.empty(len(behaviour)), behaviour.copy()
    returns = np.empty(len(form.last))
    for seat in range(len(returns)):
        fill_endings(form, seat, reach, values)
        add_best(form, seat, best, values)
        returns[seat] = values[0]
    return returns, best


def exploitability_of(form: SequenceForm, behaviour: Array) -> float:
    """NashConv per player: the mean gain from deviating alone."""
    gains = best_responses(form, behaviour)[0] - expected_returns(form, behaviour)
    return max(float(gains.mean()), 0.0)
