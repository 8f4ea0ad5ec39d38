"""`Crew`: the threads of a walk, which share out the next cards."""

import itertools
from typing import Any

import numpy as np

from counterplay.agents.holdem.postflop.tables import Space, Walk
from counterplay.agents.holdem.postflop.walk import Job, Part, walk_part
from counterplay.kernels.jit import Array, compiled_for
from counterplay.kernels.memory import aligned_zeros
from counterplay.kernels.simd import LANES
from counterplay.support.threads import in_slices

_OPENING = Part(opens=True, first=0, end=0, closes=False)
_CLOSING = Part(opens=False, first=0, end=0, closes=True)
_COMPILED: dict[int, Any] = {}  # by the bytes of a number in the tables


class Crew:
    def __init__(self, job: Job, threads: int) -> None:
        """The job may be either seat's."""
        deals = job.deals
        self._whole = Part(opens=True, first=1, end=len(deals), closes=True)
        self._parts = _shared_out(deals, threads)
        stride = max(job.walker.packs, job.other.packs) | 1  # odd, to spread over the cache
        self._width = stride * LANES
        places = job.streets.places + 1
        self._spaces = [_space(places, stride) for _ in range(max(len(self._parts), 1))]
        self.memory = sum(space.reach.nbytes + space.values.nbytes for space in self._spaces)
        self._first_street = slice(job.streets.batches[1] * self._width)

    def walk(self, job: Job, walk: Walk, reach: Array) -> Array:
        """[place, slot]: the walker's values, until the next walk. `reach` is the other seat's."""
        main, *helpers = self._spaces
        main.reach[: len(reach)] = reach
        main.reach[len(reach) : self._width] = 0
        if helpers and walk.deal == 0:
            _walk_part(job, walk, main, _OPENING)
            self._walk_later_deals(job, walk)
            _walk_part(job, walk, main, _CLOSING)
        else:
            _walk_part(job, walk, main, self._whole)
        return main.values.reshape(-1, self._width)

    def _walk_later_deals(self, job: Job, walk: Walk) -> None:
        main, *helpers = self._spaces
        shared = self._first_street
        for space in helpers:
            space.reach[shared] = main.reach[shared]
            space.values[shared] = 0
            space.sources[:] = main.sources

        def work(thread: int, _: int) -> None:
            _walk_part(job, walk, self._spaces[thread], self._parts[thread])

        in_slices(work, len(self._parts), len(self._parts))
        for space in helpers:
            main.values[shared] += space.values[shared]


def _walk_part(job: Job, walk: Walk, space: Space, part: Part) -> None:
    """Working out so many types would take as long as the walk of a small river does."""
    size = job.tables.regrets.itemsize
    if size not in _COMPILED:
        _COMPILED[size] = compiled_for(walk_part, job, walk, space, part)
    _COMPILED[size](job, walk, space, part)


def _shared_out(deals: Array, threads: int) -> list[Part]:
    """The later deals, in parts of about equal size."""
    next_deals = np.flatnonzero(deals["street"] == 1)
    firsts = np.searchsorted(next_deals, np.arange(threads) * len(deals) / threads)
    cuts = sorted({*np.append(next_deals, len(deals))[firsts].tolist(), len(deals)})
    return [
        Part(opens=False, first=first, end=end, closes=False)
        for first, end in itertools.pairwise(cuts)
    ]


def _space(places: int, stride: int) -> Space:
    return Space(
        stride=stride,
        reach=aligned_zeros(places * stride * LANES, np.float32),
        values=aligned_zeros(places * stride * LANES, np.float32),
        sources=np.zeros(places, np.int64),
    )
