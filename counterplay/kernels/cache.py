"""The on-disk cache of compiled kernels.

Numba's own cache looks only at the file of the function that was called, so a cached agent would
keep playing an edited game by its old rules. Here an entry's folder is named by a hash of all that
went into it: the kernel, and the classes of its arguments with the game's kernels that they select.
"""

import contextlib
import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize, types
from numba.core.runtime import rtsys

from counterplay.kernels import bitcode
from counterplay.kernels.dependencies import UnknownDependencyError, digest, value_hash
from counterplay.support.files import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PATIENCE_SECONDS = 30  # for another process that is compiling the same kernel

_first_hashes: dict[Any, str] = {}  # by kernel or class


def cache_dir() -> Path:
    """Where compiled kernels are kept. It is safe to delete."""
    if chosen := os.environ.get("COUNTERPLAY_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "counterplay"


def _steady_hash(thing: Any) -> str:
    """If a global value has changed since its first use, compiled code may hold either one."""
    now = value_hash(thing)
    if _first_hashes.setdefault(thing, now) != now:
        raise UnknownDependencyError(repr(thing))
    return now


def _classes_in(argument_types: Any) -> Iterator[type]:
    for kind in argument_types:
        if isinstance(kind, types.Dispatcher):
            raise UnknownDependencyError(repr(kind))
        if isinstance(kind, types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, types.BaseTuple):
            yield from _classes_in(kind.types)


def _checksum(path: Path, content: bytes) -> bytes:
    """It covers the entry's place too, so that no kernel's code passes for another's."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + content).digest()


class KernelCache(caching.NullCache):
    """One file per kernel and signature, with no index for processes to race over.

    A cache that cannot be read or written only costs a compilation, and so does a damaged entry:
    each starts with a checksum, since its machine code would run whatever it has become.
    """

    def __init__(self, kernel: Any, variant: str) -> None:
        self._kernel = kernel
        self._name = f"{kernel.__module__}.{kernel.__qualname__}.{variant}"
        self.claims: list[contextlib.ExitStack] = []  # one for each compilation under way

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # all that loading needs; numba's refresh() takes 0.5 s
        path = self._path(sig, target_context)
        if path is None:
            return None
        content = _read(path)
        if content is None:
            self._claim(path)
            content = _read(path)
        if content is None:
            return None
        return bitcode.rebuilt(target_context, pickle.loads(content))

    def save_overload(self, sig: Any, cres: Any) -> None:
        path = self._path(sig, cres.target_context)
        if path and not cres.library.has_dynamic_globals:
            with contextlib.suppress(OSError):
                content = serialize.dumps(cres._reduce())
                write_atomically(path, _checksum(path, content), content)

    def _path(self, signature: Any, context: Any) -> Path | None:
        try:
            classes = sorted(map(_steady_hash, set(_classes_in(signature))))
            own = getattr(self._kernel, "source_hash", None) or _steady_hash(self._kernel)
        except UnknownDependencyError:
            return None
        toolchain = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        folder = digest((toolchain, context.codegen().magic_tuple(), own, classes))
        return cache_dir() / "kernels" / folder / f"{self._name}.{digest(signature)}"

    def _claim(self, path: Path) -> None:
        """Wait for any process that is compiling this entry, and have later ones wait for us."""
        from filelock import FileLock

        with contextlib.suppress(OSError, NotImplementedError):  # a timeout is an OSError too
            lock = FileLock(path.parent / f".{digest(path.name)}.lock", _PATIENCE_SECONDS)
            self.claims[-1].enter_context(lock)


def _read(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        entry = path.read_bytes()
        content = entry[_CHECKSUM_BYTES:]
        if entry[:_CHECKSUM_BYTES] == _checksum(path, content):
            return content
    return None
