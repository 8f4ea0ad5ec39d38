"""k-means in whole numbers, so that every machine finds the same clusters."""

import numpy as np

from counterplay.agents.holdem.blueprints.buckets import MAX_BUCKETS
from counterplay.kernels.jit import Array, kernel
from counterplay.kernels.memory import scratch

_SCALE = 8  # of the centres
_ROUNDS = 30


@kernel
def assign(points: Array, centres: Array, out: Array) -> None:
    """Write each point's nearest centre. `points` is [point, bin], and `centres` [bin, bucket]."""
    distances = scratch(MAX_BUCKETS, np.int32)[: centres.shape[1]]
    for number, point in enumerate(points):
        distances[:] = 0
        for part in range(len(point)):
            own = np.int32(_SCALE * point[part])
            others = centres[part]
            for bucket in range(len(distances)):
                gap = np.int32(own - others[bucket])
                distances[bucket] += np.int32(gap * gap)
        best = 1 << 62  # a distance, with its bucket in the low byte
        for bucket in range(len(distances)):
            best = min(best, int(np.int64(distances[bucket])) << 8 | bucket)
        out[number] = best & 255


def k_means(points: Array, count: int) -> Array:
    """[bin, bucket]: centres, from the weakest up. They start at evenly spaced strengths."""
    distinct = np.unique(points, axis=0).astype(np.int64)
    distinct = distinct[np.argsort(-distinct.sum(axis=1), kind="stable")]
    centres = _SCALE * distinct[(2 * np.arange(count) + 1) * len(distinct) // (2 * count)]
    nearest = np.empty(len(points), np.uint8)
    for _ in range(_ROUNDS):
        assign(points, np.ascontiguousarray(centres.T, np.int32), nearest)
        sizes = np.bincount(nearest, minlength=count)[:, None]
        by_bin = [np.bincount(nearest, part, count) for part in points.T]
        sums = np.stack(by_bin, axis=1).astype(np.int64)  # [bucket, bin]
        centres = np.where(sizes, _SCALE * sums // np.maximum(sizes, 1), centres)
    weakest_first = np.argsort(-centres.sum(axis=1), kind="stable")
    return np.ascontiguousarray(centres[weakest_first].T, np.int32)
