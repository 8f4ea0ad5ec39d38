"""What all benchmarks share: timing, and the rows of the table."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

ROUNDS = 3


class Row(NamedTuple):
    work: str
    ours: str
    rival: str = ""
    ratio: str = ""
    target: str = ""

    def __str__(self) -> str:
        return "| " + " | ".join(self) + " |"


def rate(
    work: Callable[[], float], seconds: float = 0.2, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Units a second, as the median of some rounds. `work` returns the units that it did."""
    work()  # compile, and warm the caches
    rates = []
    for _ in range(ROUNDS):
        done, began = 0.0, clock()
        while clock() - began < seconds:
            done += work()
        rates.append(done / (clock() - began))
    return statistics.median(rates)


def per_second(value: float) -> str:
    for size, prefix in (1e6, "M"), (1e3, "k"):
        if value >= size:
            return f"{value / size:.3g}{prefix}/s"
    return f"{value:.3g}/s"


def versus(
    work: str, measure: Callable[[], float], rival: str, other: Callable[[], float], target: str
) -> Row:
    """Measure the two by turns, since a shared machine's speed drifts; keep the median pair."""
    pairs = sorted(
        ((measure(), other()) for _ in range(ROUNDS)), key=lambda pair: pair[0] / pair[1]
    )
    ours, theirs = pairs[ROUNDS // 2]
    ratio = f"{ours / theirs:,.0f}x" if ours > 20 * theirs else f"{ours / theirs:.2f}x"
    return Row(work, per_second(ours), f"{rival} {per_second(theirs)}", ratio, target)
