"""One walk, over all the deals. Read it from `walk_part`, at the end.

A deal before the river is *opened*, which takes the reach down to its portals. The later deals then
add their values to those portals, and at last it is *closed*, which takes the values to its roots.
"""

from typing import NamedTuple

import numpy as np

from counterplay.agents.holdem.postflop.decisions import ascend, descend
from counterplay.agents.holdem.postflop.endings import settle
from counterplay.agents.holdem.postflop.streets import PORTAL, Streets
from counterplay.agents.holdem.postflop.tables import Seat, Space, Tables, Walk
from counterplay.envs.holdem.cards import HANDS
from counterplay.kernels.bits import popcount
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import scratch, window
from counterplay.kernels.simd import LANES


class Job(NamedTuple):
    """All that stays the same in the walks of one seat."""

    streets: Streets
    deals: Array
    walker: Seat
    other: Seat
    tables: Tables


class Part(NamedTuple):
    """What one call does of a walk."""

    opens: bool  # the first deal
    first: int  # of the later deals
    end: int
    closes: bool


@kernel(inline=True, view=True)
def _steps_of(streets: Streets, batch: int) -> Array:
    first = streets.batches[batch]
    return window(streets.steps, first, streets.batches[batch + 1] - first)


@kernel(inline=True, view=True)
def _values_at(job: Job, space: Space, step: Record) -> Array:
    return window(space.values, step.place * space.stride * LANES, job.walker.packs * LANES)


@kernel
def _open(job: Job, walk: Walk, space: Space, deal: Record) -> None:
    steps = _steps_of(job.streets, job.streets.first_batches[deal.street])
    descend(steps, deal, job.other, job.tables, walk, space)
    for step in steps:
        if step.seat == PORTAL:
            _values_at(job, space, step)[:] = 0


@kernel
def _make_symmetric(images: Array, renamings: int, values: Array) -> None:
    """Make up for the deals that were left out: hands that a renaming swaps get their mean."""
    sums = scratch(HANDS, np.float32)[: images.shape[1]]
    sums[:] = 0
    for renaming in range(len(images)):
        if renamings >> renaming & 1:
            for slot, image in enumerate(images[renaming]):
                sums[slot] += values[image]
    share = np.float32(1 / popcount(renamings))
    for slot in range(len(sums)):
        values[slot] = sums[slot] * share


@kernel
def _close(job: Job, walk: Walk, space: Space, deal: Record) -> None:
    steps = _steps_of(job.streets, job.streets.first_batches[deal.street])
    if popcount(deal.renamings) > 1:
        for step in steps:
            if step.seat == PORTAL:
                _make_symmetric(job.walker.images, deal.renamings, _values_at(job, space, step))
    settle(steps, deal, job.walker, job.other, space)
    ascend(steps, deal, job.walker, job.tables, walk, space)


@kernel
def _walk_river(job: Job, walk: Walk, space: Space, deal: Record) -> None:
    streets = job.streets
    for batch in range(streets.first_batches[-2], streets.first_batches[-1]):
        if deal.number == walk.deal and streets.batches[batch] > walk.step:
            return
        steps = _steps_of(streets, batch)
        descend(steps, deal, job.other, job.tables, walk, space)
        settle(steps, deal, job.walker, job.other, space)
        ascend(steps, deal, job.walker, job.tables, walk, space)


@kernel(inline=True)
def _is_wanted(job: Job, walk: Walk, deal: Record) -> bool:
    wanted = job.deals[walk.deal]
    return bool(deal.number < wanted.end and wanted.number < deal.end)


@kernel(inline=True)
def _is_river(deal: Record) -> bool:
    return bool(deal.end == deal.number + 1)


@kernel
def _walk_next_street(job: Job, walk: Walk, space: Space, deal: Record) -> None:
    if _is_river(deal):
        _walk_river(job, walk, space, deal)
        return
    _open(job, walk, space, deal)
    for river in job.deals[deal.number + 1 : deal.end]:
        if _is_wanted(job, walk, river):
            _walk_river(job, walk, space, river)
    _close(job, walk, space, deal)


@kernel
def walk_part(job: Job, walk: Walk, space: Space, part: Part) -> None:
    """The other seat's reach is at the first place, and there the walker's values end up."""
    start = job.deals[0]
    if _is_river(start):
        _walk_river(job, walk, space, start)
        return
    if part.opens:
        _open(job, walk, space, start)
    for deal in job.deals[part.first : part.end]:
        if deal.street == 1 and _is_wanted(job, walk, deal):
            _walk_next_street(job, walk, space, deal)
    if part.closes:
        _close(job, walk, space, start)
