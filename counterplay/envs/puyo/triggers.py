"""Triggers: up to three more puyos of one colour, in one column, that would set off a chain.

Both shipped networks are told what this search finds, so a change needs new ones.
"""

from typing import NamedTuple

from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo.field import HEIGHT, STRIDE, VISIBLE, Field
from counterplay.kernels.jit import kernel

_MOST_ADDED = 3


class Site(NamedTuple):
    """The top of a column, where a trigger may go."""

    column: int
    near: int  # the cells that touch its two lowest free cells; only their colours are tried
    room: int  # how many puyos may be added


@kernel(inline=True)
def site_in(field: Field, column: int) -> Site:
    cell = fields.tops(field) & (fields.COLUMN << STRIDE * column) & VISIBLE
    near = fields.beside(cell | ((cell << 1) & VISIBLE))
    room = min(HEIGHT - 1 - fields.height(field, column), _MOST_ADDED)
    return Site(column, near, room)


@kernel(inline=True)
def tried(field: Field, site: Site, colour: int) -> tuple[Field, int, int]:
    """Add puyos until something clears.

    Returns the field with them, their number, and the cells that clear first, or 0 if none do.
    """
    added = first_link = 0
    if site.near & fields.cells_of(field, colour):
        while added < site.room and not first_link:
            field = fields.with_puyo(field, site.column, colour)
            added += 1
            first_link = fields.clearing(field)
    return field, added, first_link
