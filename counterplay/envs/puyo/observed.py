"""Reading an observation back. Its `planes` are [plane, row, column], and side 0 is its seat's."""

from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo import rules as puyo
from counterplay.envs.puyo.field import COLOURS, HEIGHT, STRIDE, WIDTH, Field
from counterplay.kernels.jit import Array, kernel


@kernel
def field_in(planes: Array, side: int) -> Field:
    low = high = coloured = 0
    for kind in range(puyo.PER_FIELD):
        plane = planes[puyo.FIELD_PLANES + puyo.PER_FIELD * side + kind]
        cells = 0
        for column in range(WIDTH):
            for row in range(HEIGHT):
                cells |= int(plane[row, column] > 0.5) << (STRIDE * column + row)  # no branch
        if kind == fields.NUISANCE:
            low |= cells
        else:
            coloured |= cells
            low |= cells if kind & 1 else 0
            high |= cells if kind & 2 else 0
    return Field(low, high, coloured)


@kernel
def pair_in(planes: Array, side: int, ahead: int) -> int:
    """A side's current pair, or with `ahead` 1 its next."""
    first_plane = puyo.PAIR_PLANES + puyo.PER_SIDES_PAIRS * side + puyo.PER_PAIR * ahead
    first = second = 0
    for colour in range(COLOURS):
        first |= colour if planes[first_plane + colour, 0, 0] > 0.5 else 0
        second |= colour if planes[first_plane + COLOURS + colour, 0, 0] > 0.5 else 0
    return first << 2 | second


@kernel(inline=True)
def _count(planes: Array, plane: int, most: int) -> int:
    share = planes[plane, 0, 0]
    return round(most * min(share, 1.0)) if share > 0 else 0


@kernel
def write_states(rules: puyo.PuyoRules, observations: Array, states: Array) -> None:
    """Fill in blank states, with the observer in seat 0, as far as an observation tells."""
    for index, planes in enumerate(observations):
        state = states[index]
        state.turns = _count(planes, puyo.TURN_PLANE, rules.max_turns)
        state.drawn = 4  # each side gets two pairs of its own, as if side 1 were two ahead
        for side in range(2):
            fields.store(state.field[side], field_in(planes, side))
            state.placed[side] = 2 * side
            for ahead in range(2):
                state.pairs[2 * side + ahead] = pair_in(planes, side, ahead)
            first = puyo.COUNT_PLANES + puyo.PER_SIDES_COUNTS * side
            state.ready[side] = _count(planes, first + puyo.READY, puyo.NUISANCE_CAP)
            state.pending[side] = _count(planes, first + puyo.PENDING, puyo.NUISANCE_CAP)
            state.wait[side] = _count(planes, first + puyo.WAIT, fields.LONGEST_CHAIN + 1)
