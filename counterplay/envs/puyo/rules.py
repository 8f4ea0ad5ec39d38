"""The rules of a game of Puyo: turns, waiting, nuisance and the sequence of pairs.

The state holds only the pairs that somebody has been shown. Later ones are chance events yet to
come, so there is nothing to conceal.
"""

from typing import NamedTuple

import numpy as np

from counterplay.core.contract import (
    ACTION_BITS,
    CHANCE,
    EVERYONE,
    TERMINAL,
    action_of,
    built_in,
    implements,
)
from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo.field import COLOURS, HEIGHT, LONGEST_CHAIN, STRIDE, WIDTH
from counterplay.kernels import rng
from counterplay.kernels.bits import list_bits, lowest_bit, nth_bit, popcount
from counterplay.kernels.hashing import combine
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import window

PASS = fields.PLACEMENTS  # the one action of a player who waits for a chain to finish
PAIRS = COLOURS * COLOURS
MAX_TURNS = 1000
RANDOM = -1  # in place of the number of a fixed sequence
ALL_CLEAR_POINTS = 30 * fields.POINTS_PER_NUISANCE

# How the rules hold the pairs that the user gives.
PAIR_BITS = 4
PAIRS_IN_WORD = 15
PAIR_WORDS = 4

# How many planes of an observation each of these takes.
PER_FIELD = COLOURS + 1  # with nuisance
PER_PAIR = 2 * COLOURS
PER_SIDES_PAIRS = 2 * PER_PAIR  # the current one and the next
PER_SIDES_COUNTS = 3
READY, PENDING, WAIT = range(PER_SIDES_COUNTS)

# The first plane of each part of an observation, and the number of them all.
FIELD_PLANES = 0
PAIR_PLANES = FIELD_PLANES + 2 * PER_FIELD
TURN_PLANE = PAIR_PLANES + 2 * PER_SIDES_PAIRS
COUNT_PLANES = TURN_PLANE + 1
PLANES = COUNT_PLANES + 2 * PER_SIDES_COUNTS

NUISANCE_CAP = 60  # two full falls, which bury any field
_AREA = WIDTH * HEIGHT
# [bit of a field's plane]: its place in an observation's plane, which goes row by row.
_CELL_OF_BIT = np.array([bit % STRIDE * WIDTH + bit // STRIDE for bit in range(WIDTH * STRIDE)])

# For playouts.
_TRIES = 4
_HARMLESS_HEIGHT = 4  # of the column in which a player dies

STATE = np.dtype(
    [
        ("field", "i8", (2, 3)),  # [seat, plane]
        ("placed", "i4", (2,)),  # [seat]: its pairs so far, and so the index of its current one
        ("wait", "i4", (2,)),  # [seat]: the turns for which it must still pass
        ("ready", "i4", (2,)),  # [seat]: nuisance that will fall on it
        ("pending", "i4", (2,)),  # [seat]: nuisance that is ready once the other's wait is over
        ("remainder", "i4", (2,)),  # [seat]: points towards the next nuisance that it sends
        ("chain", "i4", (2,)),  # [seat]: the length of its latest chain
        ("longest", "i4", (2,)),  # [seat]: and of its longest
        ("dead", "i4", (2,)),  # [seat]: 1 or 0
        ("turns", "i4"),
        ("drawn", "i4"),  # how many of `pairs`
        ("pairs", "u1", (MAX_TURNS + 2,)),  # the sequence that both get; each is first * 4 + second
    ],
    align=True,
)


@built_in
class PuyoRules(NamedTuple):
    scoring: int  # its place in SCORINGS
    max_turns: int
    sequence: int  # the number of a fixed one, or RANDOM
    # The defaults let version 0.1.0's shorter tuple be unpickled.
    offset: bool = False
    all_clear: bool = False
    start: tuple[int, ...] = (0,) * 6  # [seat, plane]: the first fields
    given: int = 0  # how many pairs at the start of the sequence are in
    given_pairs: tuple[int, ...] = (0,) * PAIR_WORDS


def has_all_clear(state: Record, seat: int) -> bool:
    """The bonus waits for the next chain as points that are left over."""
    return bool(state["remainder"][seat] >= ALL_CLEAR_POINTS)


def shown_pairs(state: Record, seat: int) -> list[int]:
    """The seat's current pair and all after it that anyone has seen."""
    return state["pairs"][state["placed"][seat] : state["drawn"]].tolist()


@kernel(inline=True)
def pair_of(state: Record, seat: int, ahead: int) -> int:
    """Its current pair, or with `ahead` 1 its next. This is safe on a state from a damaged file."""
    return int(state.pairs[min(max(state.placed[seat], 0), MAX_TURNS) + ahead] % PAIRS)


@kernel(inline=True)
def _needs_pair(state: Record) -> bool:
    """Both players must have a current pair and a next one."""
    return bool(state.drawn < max(state.placed[0], state.placed[1]) + 2)


@kernel(inline=True)
def future_pair(rules: PuyoRules, index: int, stream: Array) -> int:
    """A pair that is not shown yet: the true one if the rules fix it, or else a random one."""
    return _fixed_pair(rules, index) if _is_fixed(rules, index) else rng.below(stream, PAIRS)


@kernel(inline=True)
def _is_fixed(rules: PuyoRules, index: int) -> bool:
    return rules.sequence != RANDOM or index < rules.given


@kernel(inline=True)
def _fixed_pair(rules: PuyoRules, index: int) -> int:
    if index < rules.given:
        word, place = divmod(index, PAIRS_IN_WORD)
        return (rules.given_pairs[word] >> PAIR_BITS * place) & (PAIRS - 1)
    hashed = combine(combine(0, rules.sequence), index)
    return int(np.int64(hashed >> np.uint64(60)))  # its top four bits


@implements(PuyoRules)
def outcomes(rules: PuyoRules, state: Record, out: Array, probabilities: Array) -> int:
    for pair in range(PAIRS):
        out[pair] = pair
        probabilities[pair] = 1 / PAIRS
    return PAIRS


@implements(PuyoRules, inline=True)
def sample_chance(rules: PuyoRules, state: Record, stream: Array) -> int:
    return rng.below(stream, PAIRS)


@implements(PuyoRules, inline=True)
def apply_chance(rules: PuyoRules, state: Record, pair: int) -> None:
    state.pairs[state.drawn] = pair
    state.drawn += 1


@kernel(inline=True)
def _draw_fixed(rules: PuyoRules, state: Record) -> None:
    while _is_fixed(rules, state.drawn) and _needs_pair(state):
        apply_chance(rules, state, _fixed_pair(rules, state.drawn))


@implements(PuyoRules)
def start(rules: PuyoRules, state: Record) -> None:
    for seat in range(2):
        for plane in range(3):
            state.field[seat, plane] = rules.start[3 * seat + plane]
    _draw_fixed(rules, state)


@implements(PuyoRules, inline=True)
def turn(rules: PuyoRules, state: Record) -> int:
    if _needs_pair(state):
        return CHANCE
    over = state.dead[0] or state.dead[1] or state.turns == rules.max_turns
    return TERMINAL if over else EVERYONE


@kernel(inline=True)
def _legal_bits(state: Record, seat: int) -> int:
    if state.wait[seat]:
        return 1 << PASS
    return fields.fitting(fields.load(state.field[seat]))


@implements(PuyoRules, inline=True)
def legal(rules: PuyoRules, state: Record, seat: int, actions: Array) -> int:
    return list_bits(np.uint64(_legal_bits(state, seat)), 0, actions)


@implements(PuyoRules, inline=True)
def distinct(rules: PuyoRules, state: Record, seat: int, actions: Array) -> int:
    different = fields.different(pair_of(state, seat, 0)) | 1 << PASS
    return list_bits(np.uint64(_legal_bits(state, seat) & different), 0, actions)


@kernel(inline=True)
def _act(rules: PuyoRules, state: Record, seat: int, action: int) -> int:
    """Returns the nuisance that it makes."""
    if action == PASS:
        state.wait[seat] -= 1
        return 0
    pair = state.pairs[state.placed[seat]]
    field = fields.with_pair(fields.load(state.field[seat]), action, pair)
    field, links, score = fields.resolved(field, rules.scoring)
    fields.store(state.field[seat], field)
    state.placed[seat] += 1
    if not links:
        return 0
    made, remainder = divmod(state.remainder[seat] + score, fields.POINTS_PER_NUISANCE)
    if rules.all_clear and not field.low | field.coloured:
        remainder += ALL_CLEAR_POINTS
    state.remainder[seat] = remainder
    state.wait[seat] = links + 1
    state.chain[seat] = links
    state.longest[seat] = max(state.longest[seat], links)
    return int(made)


@kernel(inline=True)
def _offset(state: Record, seat: int, made: int) -> int:
    """Cancel what is coming to the seat, the sooner first, and return what is left to send."""
    of_ready = min(made, state.ready[seat])
    of_pending = min(made - of_ready, state.pending[seat])
    state.ready[seat] -= of_ready
    state.pending[seat] -= of_pending
    return int(made - of_ready - of_pending)


@implements(PuyoRules)
def apply(rules: PuyoRules, state: Record, move: int) -> None:
    state.turns += 1
    first_sends = _act(rules, state, 0, action_of(move, 0))
    second_sends = _act(rules, state, 1, action_of(move, 1))
    if rules.offset:
        first_sends = _offset(state, 0, first_sends)
        second_sends = _offset(state, 1, second_sends)
        crossing = min(first_sends, second_sends)  # two chains of one turn cancel each other too
        first_sends -= crossing
        second_sends -= crossing
    state.pending[1] += first_sends
    state.pending[0] += second_sends

    # Nuisance that is ready falls on a player who is not waiting.
    for seat in range(2):
        if state.ready[seat] and not state.wait[seat]:
            field = fields.load(state.field[seat])
            field, landed = fields.with_nuisance(field, state.ready[seat], state.turns)
            fields.store(state.field[seat], field)
            state.ready[seat] -= landed

    # Once a player's wait is over, what it sent becomes ready, and it can die.
    for seat in range(2):
        if not state.wait[seat]:
            state.ready[1 - seat] += state.pending[1 - seat]
            state.pending[1 - seat] = 0
            state.dead[seat] = fields.is_buried(fields.load(state.field[seat]))
    _draw_fixed(rules, state)


@implements(PuyoRules, inline=True)
def payoff(rules: PuyoRules, state: Record, seat: int) -> float:
    return float(state.dead[1 - seat] - state.dead[seat])


@kernel(inline=True)
def _fill(out: Array, plane: int, value: float) -> None:
    cells = window(out, plane * _AREA, _AREA)
    for cell in range(_AREA):
        cells[cell] = value


@implements(PuyoRules)
def observe(rules: PuyoRules, state: Record, seat: int, out: Array) -> None:
    """Fields, pairs, the turn and then counts, each with the seat's own side first."""
    _fill(out, TURN_PLANE, state.turns / rules.max_turns)
    for side in range(2):
        whose = seat ^ side

        field = fields.load(state.field[whose])
        cells = field.low | field.coloured
        while cells:
            bit = lowest_bit(cells)
            cells &= cells - 1
            colour = (field.low >> bit & 1) | (field.high >> bit & 1) << 1
            kind = colour if field.coloured >> bit & 1 else fields.NUISANCE
            plane = FIELD_PLANES + PER_FIELD * side + kind
            cell = _CELL_OF_BIT[np.uint64(bit)]  # unsigned, so numba tests for no negative index
            out[np.uint64(plane * _AREA + cell)] = 1

        for ahead in range(min(2, state.drawn - state.placed[whose])):
            pair = state.pairs[state.placed[whose] + ahead]
            plane = PAIR_PLANES + PER_SIDES_PAIRS * side + PER_PAIR * ahead
            _fill(out, plane + (pair >> 2), 1.0)
            _fill(out, plane + COLOURS + (pair & 3), 1.0)

        plane = COUNT_PLANES + PER_SIDES_COUNTS * side
        _fill(out, plane + READY, min(state.ready[whose] / NUISANCE_CAP, 1.0))
        _fill(out, plane + PENDING, min(state.pending[whose] / NUISANCE_CAP, 1.0))
        _fill(out, plane + WAIT, state.wait[whose] / (LONGEST_CHAIN + 1))


@kernel(inline=True)
def _sensible_action(state: Record, seat: int, stream: Array) -> int:
    """The best of a few random placements, by the contacts that it makes and a low third column."""
    legal = np.uint64(_legal_bits(state, seat))
    if state.wait[seat]:
        return PASS
    field = fields.load(state.field[seat])
    pair = state.pairs[state.placed[seat]]
    best = 0
    best_merit = -1000  # below any
    for _ in range(_TRIES):
        action = nth_bit(legal, rng.below(stream, popcount(legal)))
        after = fields.with_pair(field, action, pair)
        up, right = fields.contacts(after)
        danger = max(fields.height(after, fields.DEATH_COLUMN), _HARMLESS_HEIGHT)
        merit = popcount(up) + popcount(right) - danger
        if merit > best_merit:
            best = action
            best_merit = merit
    return best


@implements(PuyoRules)
def playout(rules: PuyoRules, state: Record, stream: Array, played: Array) -> None:
    while turn(rules, state) != TERMINAL:
        if _needs_pair(state):
            apply_chance(rules, state, sample_chance(rules, state, stream))
        else:
            first = _sensible_action(state, 0, stream)
            second = _sensible_action(state, 1, stream)
            apply(rules, state, first | second << ACTION_BITS)
