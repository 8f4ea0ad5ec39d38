"""`@kernel`: the one way in which this package compiles a function."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, overload

from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from counterplay.kernels import bitcode
from counterplay.kernels.cache import KernelCache
from counterplay.kernels.dependencies import source_hash

Array: TypeAlias = NDArray[Any]
Real: TypeAlias = Any  # a float of either width
Record: TypeAlias = Any  # one element of a structured array; kernels read its fields by name
Rules: TypeAlias = Any  # a game's NamedTuple of parameters, whose class selects its kernels

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


class _Dispatcher(CPUDispatcher):
    source_hash: str | None = None  # if None, the cache goes by the values that it uses

    def compile(self, sig: Any) -> Any:
        """Let the cache's claim on an entry last just as long as its compilation."""
        claims = getattr(self._cache, "claims", [])
        with global_compiler_lock, contextlib.ExitStack() as claim:
            claims.append(claim)
            claim.callback(claims.pop)
            return super().compile(sig)


class _Callee(_Dispatcher):
    """A kernel as other kernels call it: compiled once for all constants and small integers."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, args)), kws)


class _Entry(_Dispatcher):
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
    """Compile one of the package's own functions, to run without the GIL.

    It checks no bounds and cannot allocate, which spares every call the atomic reference counting
    of its arrays; `memory.scratch` gives it stack space instead. One that returns part of an array
    says `view=True`.
    """
    if function is None:
        return functools.partial(kernel, inline=inline, fastmath=fastmath, view=view)
    options = _OPTIONS | {"fastmath": fastmath, "_nrt": view}
    entry = _Entry(function, targetoptions=options | {"forceinline": False})
    callee_options = options | {"forceinline": inline, "no_cpython_wrapper": True}
    entry.callee = _Callee(function, targetoptions=callee_options, pipeline_class=bitcode.Compiler)
    for variant, dispatcher in ("entry", entry), ("callee", entry.callee):
        dispatcher.source_hash = source_hash(function.__module__)
        dispatcher._cache = KernelCache(dispatcher, variant)
    return entry


def compiled_for(kernel: Any, *args: Any) -> Any:
    """The kernel's code for the types of these arguments. It does not check those of later ones."""
    return kernel.compile(tuple(map(kernel.typeof_pyval, args)))


def user_kernel(
    function: Any = None,
    /,
    *,
    inline: bool = False,
    fastmath: bool = False,
    view: bool = False,
    cache: bool = True,
    bounds_checks: bool = True,
) -> Any:
    """Compile a helper of your game's kernels with numba. It may allocate arrays and recurse.

    Args:
        function: The function, when this is used as a decorator without arguments.
        inline: Whether to compile it into each caller, which suits a function of a few lines.
        fastmath: Whether floating-point sums may be reordered.
        view: Has no effect; a kernel of yours may always return part of an array.
        cache: Whether to keep its machine code on disk. That needs a function at the top level of
            an importable module; others are compiled in each process.
        bounds_checks: Whether an index outside an array raises IndexError. Without them it
            corrupts memory.

    Returns:
        The compiled function, which both Python and other kernels can call.

    Example:
        >>> @cp.kernel
        ... def is_full(marks):
        ...     return marks == 0b111
        >>> is_full(7)
        True
    """

    def compiled(function: Any) -> Any:
        own = {"fastmath": fastmath, "forceinline": inline, "boundscheck": bounds_checks}
        dispatcher = _Callee(function, targetoptions=_OPTIONS | own | {"_nrt": True})
        dispatcher.is_cached = cache
        if cache:
            dispatcher._cache = KernelCache(dispatcher, "kernel")
        return dispatcher

    return compiled if function is None else compiled(function)
