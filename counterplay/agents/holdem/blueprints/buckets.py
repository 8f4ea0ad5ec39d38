"""The card abstraction: 169 classes before the flop, and buckets of similar hands after it.

Hands in one *bucket* are played alike, which makes hold'em small enough to solve. With textures,
each texture of the board has buckets of its own, and they are numbered one texture after another.
"""

import zlib
from typing import NamedTuple

import numpy as np

from counterplay.agents.holdem import boards
from counterplay.agents.holdem.blueprints.textures import TEXTURES, texture_of
from counterplay.agents.holdem.boards import RENAMED, BoardIndex
from counterplay.envs.holdem.cards import HANDS
from counterplay.envs.holdem.ranges import CLASS_OF_HAND, CLASSES
from counterplay.kernels.jit import Array, kernel

MAX_BUCKETS = 256  # of one texture


class Buckets(NamedTuple):
    boards: BoardIndex  # of the flops, turns and rivers
    table: Array  # [board, hand]: its bucket
    equities: Array  # [round, bucket, random opponents - 1]
    flops: Array = np.zeros((0, HANDS), np.uint8)  # with textures: in place of the table's flops
    per_texture: int = 0  # how many buckets each has; 0 without textures


@kernel(inline=True)
def first_bucket(buckets: Buckets, board: int) -> int:
    """The least that a hand can have on this board."""
    return buckets.per_texture * texture_of(board) if board and buckets.per_texture else 0


@kernel(inline=True)
def bucket_of(buckets: Buckets, hand: int, board: int) -> int:
    if not board:
        return int(CLASS_OF_HAND[hand])
    place, renaming = boards.find(buckets.boards, board)
    table = buckets.flops if place < len(buckets.flops) else buckets.table
    return first_bucket(buckets, board) + int(table[place, RENAMED[renaming, hand]])


@kernel
def _write_buckets(buckets: Buckets, shown: Array, hands: Array, out: Array) -> None:
    for number, board in enumerate(shown):
        for slot, hand in enumerate(hands):
            out[number, slot] = bucket_of(buckets, hand, board)


def buckets_on(buckets: Buckets, shown: Array, hands: Array) -> Array:
    """[board, hand]: the bucket of each of these hands on each of these boards."""
    out = np.empty((len(shown), len(hands)), np.int64)
    _write_buckets(buckets, shown, hands, out)
    return out


def rows_by_round(count: int, textures: bool = False) -> Array:
    """[round]: the number of buckets, if a board has `count` once the flop is dealt."""
    return np.array([CLASSES, count, count, count]) * (TEXTURES if textures else 1)


def fingerprint(buckets: Buckets) -> int:
    """By which a blueprint tells that these are the buckets that it was trained on."""
    samples = buckets.table[::97], buckets.flops  # some of the boards are enough
    return zlib.crc32(np.concatenate(samples).tobytes())
