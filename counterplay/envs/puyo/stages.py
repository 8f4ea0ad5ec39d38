"""A turn of Puyo as it is seen: the pair drops, a chain clears link by link, and nuisance falls."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo.field import HEIGHT, STRIDE, Field
from counterplay.envs.puyo.notation import puyos_of
from counterplay.envs.puyo.rules import PASS, shown_pairs
from counterplay.kernels.jit import Record


class Blob(NamedTuple):
    """One puyo, at the place where a stage leaves it."""

    column: int
    row: float
    kind: int
    fall: int = 0  # the rows that it drops in this stage
    flashes: bool = False


class Stage(NamedTuple):
    """Either some puyos flash, or some fall."""

    puyos: list[Blob]
    banner: str = ""


def field_of(state: Record, seat: int) -> Field:
    return fields.load(state["field"][seat])


def at_rest(field: Field) -> Stage:
    return Stage([Blob(*cell, kind) for cell, kind in puyos_of(field).items()])


def landing(state: Record, seat: int, action: int) -> list[Blob]:
    """Where the seat's pair comes to lie, after a legal placement."""
    field = field_of(state, seat)
    return _new_in(fields.with_pair(field, action, shown_pairs(state, seat)[0]), field)


def stages(before: Record, seat: int, action: int, after: Record) -> Iterator[Stage]:
    """One seat's turn."""
    now = field_of(before, seat)
    if action != PASS:
        yield Stage(at_rest(now).puyos + landing(before, seat, action))
        now = fields.with_pair(now, action, shown_pairs(before, seat)[0])
    for link in itertools.count(1):
        cleared = fields.clearing(now)
        if not cleared:
            break
        gone = fields.vanishing(now, cleared)
        yield from _vanishing(now, gone, f"{link}-chain")
        now = fields.without(now, gone)
    if nuisance := _new_in(field_of(after, seat), now):
        yield Stage(at_rest(now).puyos + nuisance)


def _new_in(after: Field, before: Field) -> list[Blob]:
    """They fall in from the top."""
    old = puyos_of(before)
    return [
        Blob(column, row, kind, fall=HEIGHT - fields.height(before, column))
        for (column, row), kind in puyos_of(after).items()
        if (column, row) not in old
    ]


def _vanishing(before: Field, gone: int, banner: str) -> Iterator[Stage]:
    """The puyos in the plane `gone` flash, and the rest fall into their places."""

    def is_gone(column: int, row: int) -> bool:
        return bool(gone >> (STRIDE * column + row) & 1)

    puyos = puyos_of(before)
    yield Stage([Blob(*cell, kind, flashes=is_gone(*cell)) for cell, kind in puyos.items()], banner)
    left = []
    for (column, row), kind in puyos.items():
        if not is_gone(column, row):
            gaps = sum(is_gone(column, below) for below in range(row))
            left.append(Blob(column, row - gaps, kind, fall=gaps))
    yield Stage(left, banner)
