"""`@kernel`: the one way in which this package compiles a function."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, overload

from numba.core import types
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from counterplay.core.cache import KernelCache, is_ours

Array: TypeAlias = NDArray[Any]
Real: TypeAlias = Any  # a float of either width
Record: TypeAlias = Any  # one element of a structured array; kernels read its fields by name
Rules: TypeAlias = Any  # a game's NamedTuple of parameters, whose class selects its kernels

F = TypeVar("F", bound=Callable[..., Any])


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


class _Callee(CPUDispatcher):
    """A kernel as other kernels call it: compiled once for all constants and small integers."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, args)), kws)


class _Kernel(CPUDispatcher):
    """A kernel as Python calls it. Only this form pays for compiling a Python wrapper."""

    callee: _Callee

    @property
    def _numba_type_(self) -> Any:
        return self.callee._numba_type_


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, inline: bool = ..., fastmath: bool = ..., view: bool = ...) -> Callable[[F], F]: ...
def kernel(
    function: Any = None, /, *, inline: bool = False, fastmath: bool = False, view: bool = False
) -> Any:
    """Compile a function with numba, to run without the GIL.

    The package's own kernels are cached on disk and cannot allocate, which spares every call the
    atomic reference counting of its arrays; `memory.scratch` gives them stack space instead. One
    that returns part of an array says `view=True`. Kernels of outside code may allocate and
    recurse, check their bounds, and are compiled in each process.
    """
    if function is None:
        return functools.partial(kernel, inline=inline, fastmath=fastmath, view=view)
    options = {
        "nopython": True,
        "nogil": True,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "fastmath": fastmath,
        "forceinline": inline,
    }
    if not is_ours(function.__module__):
        return _Callee(function, targetoptions=options | {"_nrt": True, "boundscheck": True})
    options["_nrt"] = view
    entry = _Kernel(function, targetoptions=options | {"forceinline": False})
    entry.callee = _Callee(function, targetoptions=options | {"no_cpython_wrapper": True})
    entry._cache = KernelCache(function, "entry")
    entry.callee._cache = KernelCache(function, "callee")
    return entry
