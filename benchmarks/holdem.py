"""The speed of the hold'em faces and of the hand evaluator."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np

import counterplay as cp
from benchmarks.envs import aec_rows, batched_rate, filling_meter
from benchmarks.timing import Row, seconds_for, versus
from counterplay.envs.holdem.cards import set_of
from counterplay.envs.holdem.evaluator import CATEGORIES, CATEGORY_SHIFT, _tables, evaluate
from counterplay.kernels.jit import Array

SIX = "nolimit-holdem:players=6"


@cp.kernel
def _count(cards: int, end: int, counts: Array) -> None:
    """Add the hands that five more cards below `end` make."""
    for a in range(end):
        for b in range(a):
            for c in range(b):
                for d in range(c):
                    six = cards | set_of(a) | set_of(b) | set_of(c) | set_of(d)
                    for e in range(d):
                        counts[evaluate(six | set_of(e)) >> CATEGORY_SHIFT] += 1


def count_all_hands() -> Array:
    """The seven-card hands of each category."""
    counts = np.zeros(len(CATEGORIES), np.int64)
    for first in range(52):
        for second in range(first):
            _count(set_of(first) | set_of(second), second, counts)
    return counts


def run(arguments: Namespace) -> Iterator[Row]:
    yield from aec_rows("limit-holdem", "texas_holdem-v4")
    yield from aec_rows("nolimit-holdem", "texas_holdem_no_limit-v6")
    for spec in "limit-holdem", "nolimit-holdem", SIX:
        batched = partial(batched_rate, spec)
        yield versus(f"`{spec}` batched", batched, "filling the array", filling_meter(spec))
    mover_only = partial(batched_rate, SIX, mover_only=True)
    yield versus("the same with `mover_only`", mover_only, "all seats", partial(batched_rate, SIX))
    yield Row("all 133,784,560 seven-card hands", f"{seconds_for(count_all_hands):.2f} s")
    yield Row("building the evaluator's tables", f"{1000 * seconds_for(_tables):.1f} ms")
