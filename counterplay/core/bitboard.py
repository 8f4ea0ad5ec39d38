"""A set of up to 128 points, held in two registers inside kernels.

Bitboards take `& | ^ ~ << >>`, `popcount` and `lowest_bit`, and are true when not empty. In
arrays, one is stored as two uint64 words, the low one first.
"""

import operator
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from counterplay.core.bits import list_bits, nth_bit, popcount
from counterplay.core.jit import Array, kernel

Bitboard: TypeAlias = Any
MAX_POINTS = 128

_I64, _I128 = ir.IntType(64), ir.IntType(128)


class _BitboardType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Bitboard")


_BITBOARD = _BitboardType()


@register_model(_BitboardType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _I128)


def _define(operations: list[Any], signature: Any, emit: Any) -> None:
    """Teach numba an operator; `emit(builder, *operands)` gives its LLVM instructions."""

    def typed(*kinds: Any) -> Any:
        return signature if tuple(map(types.unliteral, kinds)) == signature.args else None

    typer = (lambda a: typed(a)) if len(signature.args) == 1 else (lambda a, b: typed(a, b))
    for operation in operations:
        type_callable(operation)(lambda context: typer)
        lower_builtin(operation, *signature.args)(lambda _, builder, __, args: emit(builder, *args))


def _distance(builder: Any, places: Any) -> Any:
    return builder.zext(builder.and_(places, _I64(127)), _I128)


_BINARY, _SHIFT = _BITBOARD(_BITBOARD, _BITBOARD), _BITBOARD(_BITBOARD, types.int64)
_define([operator.and_, operator.iand], _BINARY, ir.IRBuilder.and_)
_define([operator.or_, operator.ior], _BINARY, ir.IRBuilder.or_)
_define([operator.xor, operator.ixor], _BINARY, ir.IRBuilder.xor)
_define([operator.lshift], _SHIFT, lambda b, board, n: b.shl(board, _distance(b, n)))
_define([operator.rshift], _SHIFT, lambda b, board, n: b.lshr(board, _distance(b, n)))
_define([operator.invert], _BITBOARD(_BITBOARD), ir.IRBuilder.not_)
_define([bool], types.boolean(_BITBOARD), lambda b, board: b.icmp_unsigned("!=", board, _I128(0)))


@intrinsic
def _joined(typing: Any, low: Any, high: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        low, high = (builder.zext(word, _I128) for word in args)
        return builder.or_(low, builder.shl(high, _I128(64)))

    return _BITBOARD(types.uint64, types.uint64), build


@intrinsic
def _low_word(typing: Any, board: Any) -> Any:
    return types.uint64(_BITBOARD), lambda _, builder, __, args: builder.trunc(args[0], _I64)


@kernel(inline=True)
def load(words: Any) -> Bitboard:
    return _joined(words[0], words[1])


@kernel(inline=True)
def store(words: Array, board: Bitboard) -> None:
    words[0], words[1] = _low_word(board), _low_word(board >> 64)


@kernel(inline=True)
def only(point: int) -> Bitboard:
    return _joined(1, 0) << point


@kernel(inline=True)
def has(board: Bitboard, point: int) -> bool:
    return bool(_low_word(board >> point) & np.uint64(1))


@kernel(inline=True)
def keep_if(condition: bool, board: Bitboard) -> Bitboard:
    """The board, or an empty one, without a branch."""
    mask = -np.int64(condition)
    return board & _joined(mask, mask)


@kernel(inline=True)
def nth_point(board: Bitboard, n: int) -> int:
    """The n-th point of the set, counting from 0."""
    in_low = popcount(_low_word(board))
    high = int(n >= in_low)
    return 64 * high + nth_bit(_low_word(board >> 64 * high), n - in_low * high)


@kernel(inline=True)
def list_points(board: Bitboard, out: Array) -> int:
    """Write the points in rising order, and return how many there are."""
    count = list_bits(_low_word(board), 0, out)
    return count + list_bits(_low_word(board >> 64), 64, out[count:])


def words_of(points: Iterable[int]) -> tuple[np.uint64, np.uint64]:
    """The stored form of a set of points."""
    high, low = divmod(sum(1 << point for point in set(points)), 1 << 64)
    return np.uint64(low), np.uint64(high)


def points_of(words: Any) -> list[int]:
    """The points of a stored bitboard."""
    board = int(words[0]) | int(words[1]) << 64
    return [point for point in range(board.bit_length()) if board >> point & 1]
