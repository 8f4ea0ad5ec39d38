"""The best chain that a field can fire with some pairs, by a search of every line."""

import numpy as np

from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo.field import Field
from counterplay.kernels.bits import lowest_bit
from counterplay.kernels.jit import Array, kernel
from counterplay.kernels.memory import scratch, window

MOST_PAIRS = 6
_PLANES = len(Field._fields)
_STACKED_PLANES = _PLANES * MOST_PAIRS


@kernel
def best_line(start: Field, pairs: Array, scoring: int, line: Array) -> tuple[int, int, int]:
    """Write its placements in `line`, and return its links, its score and how many those are."""
    best = (0, 0, 0)
    if not len(pairs):
        return best
    stacked = scratch(_STACKED_PLANES, np.int64)  # [depth, plane]: the field before that pair
    untried = scratch(MOST_PAIRS, np.int64)  # [depth]: a bit for each placement
    taken = scratch(MOST_PAIRS, np.int64)  # [depth]: the placement
    fields.store(window(stacked, 0, _PLANES), start)
    untried[0] = fields.fitting(start) & fields.different(pairs[0])

    depth = 0
    while depth >= 0:
        if not untried[depth]:
            depth -= 1
            continue
        taken[depth] = lowest_bit(untried[depth])
        untried[depth] &= untried[depth] - 1
        before = fields.load(window(stacked, _PLANES * depth, _PLANES))
        placed = fields.with_pair(before, taken[depth], pairs[depth])
        after, links, score = fields.resolved(placed, scoring)
        if fields.is_buried(after):
            continue

        length = depth + 1
        _, best_score, best_length = best
        if score > best_score or (score == best_score and length < best_length):
            best = (links, score, length)
            for step in range(length):
                line[step] = taken[step]
        if length < len(pairs):
            depth += 1
            fields.store(window(stacked, _PLANES * depth, _PLANES), after)
            untried[depth] = fields.fitting(after) & fields.different(pairs[depth])
    return best
