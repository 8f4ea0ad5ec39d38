"""64-bit hashes, and an open-addressing table of them.

Stored strategies are indexed by these hashes, so their values are part of the file format.
"""

from typing import Any

import numpy as np

from counterplay.kernels.jit import Array, kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
VACANT = np.uint64(0)  # marks a free place in a table; a hash is 0 once in 2**64


@kernel(inline=True)
def scramble(word: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: every input bit affects every output bit."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel(inline=True)
def combine(key: Any, value: Any) -> np.uint64:
    """Extend a hash by one integer. Order matters.

    Args:
        key: The hash so far; start with 0.
        value: The integer.

    Returns:
        The new hash, of 64 bits.

    Example:
        >>> cp.contract.combine(0, 7) == cp.contract.combine(0, 8)
        False
    """
    return scramble((np.uint64(key) + GOLDEN) * np.uint64(3) ^ np.uint64(value) * GOLDEN)


@kernel
def hash_of(values: Array) -> np.uint64:
    """The hash of a vector of integers, in which zeros cost next to nothing."""
    key = GOLDEN
    for index in range(len(values)):
        if values[index]:
            key += combine(index << 32, values[index])
    return scramble(key)


@kernel(inline=True)
def place_of(table: Array, key: np.uint64) -> int:
    """Where `key` is in the table, or else the vacant place where it belongs."""
    last = len(table) - 1
    place = int(np.int64(key) & last)
    while table[place] != key and table[place] != VACANT:
        place = (place + 1) & last
    return place


def new_table(keys: int) -> Array:
    """An empty table that stays at most half full with this many keys."""
    return np.zeros(2 << max(keys, 1).bit_length(), np.uint64)


@kernel
def _hash_rows(rows: Array, out: Array) -> None:
    for row in range(len(rows)):
        out[row] = hash_of(rows[row])


def observation_keys(observations: Array) -> Array:
    """A hash of each observation in a batch."""
    bits = np.ascontiguousarray(observations, np.float32).view(np.int32)
    keys = np.empty(len(bits), np.uint64)
    if len(bits):
        _hash_rows(bits.reshape(len(bits), -1), keys)
    return keys


def row_keys(observations: Array, masks: Array) -> Array:
    """A hash of each observation with its mask."""
    return observation_keys(observations) + GOLDEN * observation_keys(masks)


@kernel
def _group(keys: Array, table: Array, numbers: Array, firsts: Array, groups: Array) -> int:
    count = 0
    for index, key in enumerate(keys):
        place = place_of(table, key)
        if table[place] == VACANT:
            table[place] = key
            numbers[place] = count
            firsts[count] = index
            count += 1
        groups[index] = numbers[place]
    return count


def distinct_keys(keys: Array) -> tuple[Array, Array]:
    """The place of the first of each kind, in their order; and for each key, its kind's number."""
    table = new_table(len(keys))
    firsts, groups = np.empty((2, len(keys)), np.int64)
    count = _group(keys, table, np.empty(len(table), np.int32), firsts, groups)
    return firsts[:count], groups


def distinct_rows(observations: Array, masks: Array) -> tuple[Array, Array]:
    return distinct_keys(row_keys(observations, masks))
