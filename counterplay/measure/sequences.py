"""A game in sequence form, and the passes over it that solvers and best responses share.

A *decision* is a point at which a seat acts, told apart by all that it has seen and done. A
*sequence* is a decision with one of its actions; sequence 0 stands for "has not acted yet". The
game is then a list of endings, each with the last sequence of every seat. A pass costs one step
for each ending and sequence, far fewer than a walk over the histories.
"""

from typing import NamedTuple

import numpy as np

from counterplay.kernels.jit import Array, kernel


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
    players = len(form.last)
    own = form.last[seat]
    payoff = form.payoff[seat]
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
def _add_best(form: SequenceForm, seat: int, allowed: Array, values: Array) -> None:
    """Turn the values of endings into counterfactual values, under the seat's best response."""
    for decision in range(form.seat_start[seat + 1] - 1, form.seat_start[seat] - 1, -1):
        best = -np.inf
        for sequence in range(form.start[decision], form.start[decision + 1]):
            if allowed[sequence]:
                best = max(best, values[sequence])
        values[form.parent[decision]] += best


@kernel
def _add_expected(form: SequenceForm, seat: int, behaviour: Array, values: Array) -> None:
    """The same, if the seat plays on by `behaviour`."""
    for decision in range(form.seat_start[seat + 1] - 1, form.seat_start[seat] - 1, -1):
        for sequence in range(form.start[decision], form.start[decision + 1]):
            values[form.parent[decision]] += behaviour[sequence] * values[sequence]


def sequences_of(form: SequenceForm, seat: int) -> slice:
    return slice(form.start[form.seat_start[seat]], form.start[form.seat_start[seat + 1]])


def reach_of(form: SequenceForm, behaviour: Array) -> Array:
    reach = np.empty(len(behaviour))
    for seat in range(len(form.last)):
        fill_reach(form, seat, behaviour, reach)
    return reach


def expected_returns(form: SequenceForm, behaviour: Array) -> Array:
    """Each seat's expected return when all play by `behaviour`."""
    return (form.payoff * reach_of(form, behaviour)[form.last].prod(axis=0)).sum(axis=1)


def expected_values(form: SequenceForm, behaviour: Array) -> Array:
    """Each sequence's counterfactual value, when all play by `behaviour`."""
    reach = reach_of(form, behaviour)
    values = np.empty(len(behaviour))
    for seat in range(len(form.last)):
        fill_endings(form, seat, reach, values)
        _add_expected(form, seat, behaviour, values)
    return values


def best_values(
    form: SequenceForm, behaviour: Array, allowed: Array | None = None
) -> tuple[Array, Array]:
    """Each seat's return if it alone deviates as well as it can, and each sequence's value then."""
    reach = reach_of(form, behaviour)
    values = np.empty(len(behaviour))
    returns = np.empty(len(form.last))
    for seat in range(len(returns)):
        fill_endings(form, seat, reach, values)
        _add_best(form, seat, np.ones(len(values)) if allowed is None else allowed, values)
        returns[seat] = values[0]
    return returns, values


def exploitability_of(form: SequenceForm, behaviour: Array) -> float:
    """NashConv per player: the mean gain from deviating alone."""
    best_returns, _ = best_values(form, behaviour)
    gains = best_returns - expected_returns(form, behaviour)
    return max(float(gains.mean()), 0.0)
