"""`Solver`: the tables of a spot, the iterations that fill them, and what they then say."""

import functools
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from counterplay.agents.holdem.boards import RENAMED
from counterplay.agents.holdem.postflop import deals, streets
from counterplay.agents.holdem.postflop.crew import Crew
from counterplay.agents.holdem.postflop.pools import NO_POOLS, Pools
from counterplay.agents.holdem.postflop.tables import (
    FOLLOW,
    LEARN,
    LOCK,
    MOST_SLOTS,
    NO_WEIGHT,
    RESPOND,
    Seat,
    Tables,
    Walk,
)
from counterplay.agents.holdem.postflop.walk import Job
from counterplay.agents.holdem.reach import reach_met, unblocked
from counterplay.core.storage import Parts
from counterplay.envs.holdem.cards import BOARD_SIZES, HANDS, as_set
from counterplay.kernels.jit import Array
from counterplay.kernels.memory import aligned_zeros
from counterplay.kernels.simd import LANES, has_float16
from counterplay.support.memory import MEMORY, check_memory

_MOST_VALUE = 250  # of a hand at any node, in the tables' unit, which suits the range of float16
_ALL_STEPS = 2**31
_LEAST_MET = 0.002  # of the other range; the value against less is lost in rounding
_WHOLE = np.float32(1)
# After so many iterations, only every third is added to the average. That reads less
# memory, and takes about as many iterations.
_ALWAYS_AVERAGED = 12
_AVERAGED_EVERY = 3


class Point(NamedTuple):
    """A decision on one board."""

    node: int = 0
    cards: tuple[int, ...] = ()  # that were dealt on the way there


START = Point()


class Lock(NamedTuple):
    """A decision at which some hands must play in a given way."""

    point: Point
    policy: Array  # [hand, action]; all zero for a hand that is free


class Solver:
    """Solves a betting tree for two `ranges[seat, hand]`, whose weights are at most 1.

    Values are in chips: what a seat takes from the pot, less what it puts in from that point on.
    Its `memory`, in bytes, is known at once, and is not used until the first iteration.
    With `pools`, each hand has the mean weight of its slot, and there can be no locks.
    """

    def __init__(
        self,
        nodes: Array,
        board: Sequence[int],
        ranges: Array,
        *,
        locks: Sequence[Lock] = (),
        pools: Pools = NO_POOLS,
        bits: int = 32,
        threads: int = 1,
        memory: float = MEMORY,
    ) -> None:
        if bits == 16 and not has_float16():
            raise ValueError("bits=16 needs the F16C instructions, which this processor lacks")
        self.nodes = nodes
        self.board = list(board)
        self.pools = pools
        self.ranges = np.stack([*map(pools.evened, ranges * unblocked(as_set(self.board)))])
        self.locks = locks
        self.iterations = 0
        totals = [pools.totals(weights) for weights in self.ranges]
        self._hands = [np.flatnonzero(weights) for weights in totals]  # [seat][slot]
        self._packs = [len(hands) // LANES + 1 for hands in self._hands]
        self._weights = [weights[weights > 0] for weights in totals]  # [seat][slot]

        self._deals = deals.deals_of(self.board, self._renamings(), pools)
        sizes = streets.table_rows(nodes)[self._deals["street"]] * self._packs  # [deal, seat]
        self._deals["table"] = sizes.cumsum().reshape(sizes.shape) - sizes
        numbers = int(sizes.sum()) * LANES  # of a table
        entries = len(self._deals) * sum(self._packs) * LANES
        self.memory = 2 * numbers * bits // 8 + entries * deals.ENTRY.itemsize
        check_memory("this solution", self.memory, memory)

        most_at_stake = streets.stakes(nodes).max() * self.ranges.sum(axis=1).max()
        self._worth_of_chip = _MOST_VALUE / most_at_stake
        self._streets = streets.laid_out(nodes, self._worth_of_chip)
        self._seats = self._seat(0), self._seat(1)
        self.regrets = aligned_zeros(numbers, f"float{bits}")
        self.average = aligned_zeros(numbers, f"float{bits}")
        self._make_jobs()
        self._crew = Crew(self._jobs[0], threads)
        self.memory += self._crew.memory
        check_memory("this solution", self.memory, memory)

    # Setting up

    def _renamings(self) -> Array:
        """[renaming]: whether it changes nothing in the spot."""
        if self.pools is not NO_POOLS:
            return np.arange(len(RENAMED)) == 0
        keeps = deals.renamings_that_keep(self.board, self.ranges)
        for lock in self.locks:
            keeps &= deals.renamings_that_keep([], [lock.policy])
            for card in lock.point.cards:
                keeps &= deals.renamings_that_keep([card], [])
        return keeps

    def _seat(self, seat: int) -> Seat:
        hands = self._hands[seat]
        return Seat(
            number=seat,
            packs=self._packs[seat],
            entries=deals.ranked(self._deals, hands, self.pools),
            twins=self._slots(1 - seat)[hands],
            images=self._slots(seat).take(RENAMED[:, hands]),
        )

    def _slots(self, seat: int) -> Array:
        """[hand]: its slot, or else the spare one."""
        hands = self._hands[seat]
        slots = np.full(HANDS, len(hands), np.uint16)
        slots[hands] = np.arange(len(hands))
        return slots[self.pools.stand_ins]

    def _place_of(self, point: Point) -> deals.Place:
        return deals.place_of(self._deals, self.pools.leaders[list(point.cards)].tolist())

    @property
    def layout(self) -> int:
        """A checksum of all that says which number of a table belongs to what."""
        parts = self.nodes["action"], self._deals["board"], self._deals["table"], *self._hands
        rows = self._streets.steps["row"]
        return zlib.crc32(np.concatenate([*parts, rows], axis=None, dtype=np.int64).tobytes())

    def restore(self, tables: Parts) -> None:
        """Take the `regrets` and the `average` of a solver with the same layout."""
        self.regrets = tables.array("regrets", self.regrets.dtype, len(self.regrets))
        self.average = tables.array("average", self.average.dtype, len(self.average))
        self._make_jobs()

    def __getstate__(self) -> dict[str, Any]:
        """Without the jobs, whose views of the tables would become copies."""
        return vars(self) | {"_jobs": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_jobs()

    def _make_jobs(self) -> None:
        locks = np.zeros(len(self.locks), LOCK)
        is_locked = np.zeros((len(locks), MOST_SLOTS), np.float32)
        for number, (point, policy) in enumerate(self.locks):
            hands = self._hands[self.seat_at(point)]
            locks[number] = self._place_of(point).deal, point.node
            is_locked[number, : len(hands)] = policy[hands].any(axis=1)

        in_kernels = np.uint16 if self.regrets.dtype == np.float16 else np.float32
        tables = Tables(
            self.regrets.view(in_kernels), self.average.view(in_kernels), locks, is_locked.ravel()
        )
        self._jobs = [
            Job(self._streets, self._deals, walker, other, tables)
            for walker, other in (self._seats, self._seats[::-1])
        ]
        self._impose_locks()

    def _impose_locks(self) -> None:
        """Put the locked hands' policies in place of what the tables have for them."""
        for point, policy in self.locks:
            by_slot = policy[self._hands[self.seat_at(point)]]
            slots = np.flatnonzero(by_slot.any(axis=1))
            place = self._place_of(point)
            for table in self.regrets, self.average:
                rows = self._rows(table, point.node, place.deal)
                rows[slots // LANES, :, slots % LANES] = by_slot[slots]

    # Solving

    def iterate(self) -> None:
        """One update of each seat, with the discounts of Brown and Sandholm (2019)."""
        done = self.iterations
        self.iterations += 1
        walk = Walk(
            LEARN,
            keep_gains=np.float32(done**1.5 / (done**1.5 + 1)),
            keep_losses=np.float32(0.5),
            keep_average=np.float32(_kept_of_average(self.iterations)),
            deal=0,
            step=_ALL_STEPS,
        )
        for seat in range(2):
            self._learn(seat, walk)

    def _learn(self, seat: int, walk: Walk) -> None:
        self._crew.walk(self._jobs[seat], walk, self._weights[1 - seat])
        self._impose_locks()

    def best_value(self, seat: int) -> float:
        """What a best response to the other's average strategy wins, over both ranges."""
        walk = Walk(RESPOND, _WHOLE, _WHOLE, _WHOLE, deal=0, step=_ALL_STEPS)
        values = self._crew.walk(self._jobs[seat], walk, self._weights[1 - seat])[0]
        own = self._weights[seat]
        return float(self._in_chips(own @ values[: len(own)] / self._pairs, seat, node=0))

    @functools.cached_property
    def _pairs(self) -> float:
        """The weight of all the pairs of hands that can be dealt."""
        return float(self.ranges[0] @ reach_met(self.ranges[1]))

    def _in_chips(self, mean: Array, seat: int, node: int) -> Array:
        """A walk takes each seat to own half of the chips that are nobody's."""
        own = self.nodes[node]
        nobodys = own["pot"] - own["spent"].sum()
        return mean / self._worth_of_chip + nobodys / 2 + own["spent"][seat]

    # Reading the average strategy

    def seat_at(self, point: Point) -> int:
        return int(self.nodes["seat"][point.node])

    def _step_of(self, node: int) -> int:
        steps = self._streets.steps
        return int(np.argmax((steps["node"] == node) & (steps["count"] > 0)))

    def _rows(self, table: Array, node: int, deal: int) -> Array:
        """[pack, action, lane]: a decision's part of a table."""
        step = self._streets.steps[self._step_of(node)]
        packs = self._packs[step["seat"]]
        start = self._deals["table"][deal, step["seat"]] + step["row"] * np.int64(packs)
        rows = table.reshape(-1, LANES)[start : start + packs * step["count"]]
        return rows.reshape(packs, -1, LANES)

    def policy(self, point: Point) -> Array:
        """[hand, action]"""
        place = self._place_of(point)
        rows = self._rows(self.average, point.node, place.deal)
        slots = self._slots(self.seat_at(point))[place.hands]
        weights = rows[slots // LANES, :, slots % LANES].astype(float).clip(0)
        weights[weights.sum(axis=1) < NO_WEIGHT] = 1
        return weights / weights.sum(axis=1, keepdims=True)

    def ranges_at(self, point: Point) -> Array:
        """[seat, hand]: the reach of both strategies."""
        ranges = self.ranges * unblocked(as_set(list(point.cards)))
        node = point.node
        while node:
            parent = self.nodes["parent"][node]
            dealt = BOARD_SIZES[self.nodes["round"][parent]] - len(self.board)
            earlier = Point(parent, point.cards[:dealt])
            choice = node - self.nodes["first"][parent]
            ranges[self.seat_at(earlier)] *= self.policy(earlier)[:, choice]
            node = parent
        return ranges

    def values(
        self, seat: int, point: Point = START, responds: bool = False
    ) -> tuple[Array, Array]:
        """The seat's value there by [hand], and by [hand, action] if it is to act.

        Both play their average strategies, unless the seat `responds` as well as it can. A hand
        that meets almost none of the other's has NaN.
        """
        place = self._place_of(point)
        step = self._step_of(point.node)
        mode = RESPOND if responds else FOLLOW
        walk = Walk(mode, _WHOLE, _WHOLE, _WHOLE, deal=place.deal, step=step)
        by_place = self._crew.walk(self._jobs[seat], walk, self._weights[1 - seat])

        own = self._streets.steps[step]
        children = range(own["first"], own["first"] + own["count"]) if own["seat"] == seat else []
        found = by_place[[own["place"], *children]][:, self._slots(seat)[place.hands]]
        for card in point.cards:
            found /= self.pools.left_by(card)
        others = self.ranges_at(point)[1 - seat]
        met = reach_met(others)
        met[met <= _LEAST_MET * others.sum()] = np.nan
        chips = self._in_chips(found / met, seat, point.node)
        return chips[0], chips[1:].T


def _kept_of_average(iteration: int) -> float:
    """So that an iteration counts about as the fifth power of its number."""
    gap = 1 if iteration <= _ALWAYS_AVERAGED else _AVERAGED_EVERY
    return 1 if iteration % gap else (1 - gap / iteration) ** 6
