"""`Bound`: arguments that are converted for the kernels once, and not at each call.

Converting an array or a game's rules takes longer than most moves do. So a tuple of them is kept in
its compiled form, and a kernel is given only the address of that.
"""

import math
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from counterplay.kernels.jit import Array, compiled_for, kernel


class _BoundType(types.Tuple):
    """To a kernel it is a tuple like any other. From Python it comes as an address."""

    def __new__(cls, members: Any) -> Any:
        return object.__new__(cls)

    def __init__(self, members: Any) -> None:
        super().__init__(members)
        self.name = f"bound {self.types}"


register_model(_BoundType)(models.TupleModel)


@unbox(_BoundType)
def _fetch(kind: _BoundType, address: Any, boxing: Any) -> NativeValue:
    pointer_type = boxing.context.get_value_type(kind).as_pointer()
    pointer = boxing.builder.bitcast(boxing.pyapi.long_as_voidptr(address), pointer_type)
    return NativeValue(boxing.builder.load(pointer))


@intrinsic
def _size_of(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.intp_t(context.get_abi_sizeof(args[0].type))

    return types.intp(value), build


@intrinsic
def _store(typing: Any, value: Any, memory: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = context.make_array(memory)(context, builder, args[1]).data
        builder.store(args[0], builder.bitcast(start, args[0].type.as_pointer()))
        return builder.ptrtoint(start, cgutils.intp_t)

    return types.intp(value, memory), build


@kernel
def _keep(arguments: Any, memory: Array) -> int:
    """Returns their address, or minus the bytes that they need if `memory` is too small."""
    size = _size_of(arguments)
    return int(_store(arguments, memory) if size <= memory.nbytes else -size)


class Bound:
    """It holds on to the arguments, whose arrays a kernel reads and writes in place.

    `compiled` keeps the kernels' code. All who share one must bind arguments of the same types.
    """

    __slots__ = "_address", "_arguments", "_compiled", "_memory"

    def __init__(self, arguments: tuple[Any, ...], compiled: dict[Any, Any]) -> None:
        if _keep not in compiled:
            nothing = np.empty(0, np.int64)
            keep = compiled_for(_keep, arguments, nothing)
            compiled[_keep] = keep, math.ceil(-keep(arguments, nothing) / nothing.itemsize)
        keep, words = compiled[_keep]
        self._arguments = arguments
        self._compiled = compiled
        self._memory = np.empty(words, np.int64)
        self._address = keep(arguments, self._memory)

    def call(self, kernel: Any, first: Any, second: Any) -> Any:
        """`kernel(arguments, first, second)`, for one that is always given the same types."""
        try:
            code = self._compiled[kernel]
        except KeyError:
            members, *others = map(kernel.typeof_pyval, (self._arguments, first, second))
            code = self._compiled[kernel] = kernel.compile((_BoundType(members.types), *others))
        return code(self._address, first, second)
