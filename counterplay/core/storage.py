"""The one format of stored arrays: safetensors, with a header that says what the file is.

The header's entry "counterplay" is JSON: `version`, `kind`, the game's spec in `game`, a CRC-32
of the arrays in `checksum`, `info`, which is the kind's own, and perhaps further names for arrays
in `aliases`. The entry "checksum" is the CRC-32 of that JSON.
"""

import json
import os
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.support.files import PathLike, write_atomically
from counterplay.support.options import checked

VERSION = 1
_ENTRY = "counterplay"
_FIELDS = {"version": int, "kind": str, "game": str, "checksum": int, "info": dict}


def _checksum(arrays: Mapping[str, Array]) -> int:
    checksum = 0
    for name in sorted(arrays):
        array = arrays[name]
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).data, checksum)
    return checksum


def _metadata(header: str) -> dict[str, str]:
    return {_ENTRY: header, "checksum": str(zlib.crc32(header.encode()))}


def save(
    path: PathLike, kind: str, game: Game, arrays: Mapping[str, Array], info: Mapping[str, Any]
) -> None:
    """Arrays go to the file without a copy, and one that has several names goes there once."""
    stored, aliases = _without_repeats(arrays)
    header = {
        "version": VERSION,
        "kind": kind,
        "game": game.spec,
        "checksum": _checksum(stored),
        "info": dict(info),
        "aliases": aliases,
    }
    names = sorted(stored, key=lambda name: (-stored[name].itemsize, name))  # keeps all aligned
    layout = _layout({name: stored[name] for name in names}, _metadata(json.dumps(header)))
    contents = (stored[name].reshape(-1).view(np.uint8).data for name in names)
    write_atomically(path, len(layout).to_bytes(8, "little"), layout, *contents)


def _without_repeats(arrays: Mapping[str, Array]) -> tuple[dict[str, Array], dict[str, str]]:
    """Each array under its first name, and that name for each of its further ones."""
    first_names: dict[int, str] = {}
    stored = {}
    aliases = {}
    for name, array in arrays.items():
        first = first_names.setdefault(id(array), name)
        if first == name:
            stored[name] = np.ascontiguousarray(array)
        else:
            aliases[name] = first
    return stored, aliases


def _layout(arrays: Mapping[str, Array], metadata: dict[str, str]) -> bytes:
    """The header of a safetensors file with these arrays in this order."""
    layout: dict[str, Any] = {"__metadata__": metadata}
    start = 0
    for name, array in arrays.items():
        dtype = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        end = start + array.nbytes
        layout[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [start, end]}
        start = end
    text = json.dumps(layout).encode()
    return text + b" " * (-len(text) % 8)


def header_of(path: PathLike) -> dict[str, Any]:
    if os.path.isdir(path):  # unlike Path, these take a name that no file could have
        raise IsADirectoryError(f"{path} is a folder; name a file, such as its checkpoint")
    if not os.path.isfile(path):
        raise FileNotFoundError(f"there is no file {path}")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        header = json.loads(metadata[_ENTRY])
        if header["version"] <= VERSION:
            if metadata != _metadata(metadata[_ENTRY]):
                raise ValueError("its header's checksum does not match")
            for field, kind in _FIELDS.items():
                if not isinstance(header[field], kind):
                    raise TypeError(field)
            return header
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is truncated, damaged or not a counterplay file ({error})"
        ) from None
    raise ValueError(
        f"{path} is in the newer format {header['version']}, and this counterplay reads up to "
        f"format {VERSION}; upgrade it"
    )


def kind_of(path: PathLike) -> str:
    return header_of(path)["kind"]


def _header_of_kind(path: PathLike, kind: str) -> dict[str, Any]:
    header = header_of(path)
    if header["kind"] != kind:
        raise ValueError(f"{path} holds a {header['kind']}, not a {kind}")
    return header


def info_of(path: PathLike, kind: str) -> "Parts":
    """Without reading the arrays."""
    return Parts(path, _header_of_kind(path, kind)["info"])


def load(path: PathLike, kind: str, game: Game | None) -> tuple["Parts", "Parts"]:
    """The arrays and the info of a file, if it is whole and of this kind and game."""
    header = _header_of_kind(path, kind)
    if game and header["game"] != game.spec:
        raise ValueError(f"{path} is for {header['game']}, not {game.spec}")
    try:
        arrays = safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError, AttributeError) as error:  # a foreign dtype
        raise ValueError(f"{path} is damaged ({error})") from None
    if _checksum(arrays) != header["checksum"]:
        raise ValueError(f"{path} is damaged: its checksum does not match")
    parts = Parts(path, arrays)
    for name, array in arrays.items():
        if array.size and not np.isfinite([array.min(), array.max()]).all():
            raise parts.damaged(f"its {name} is not finite")
    parts |= {alias: parts[str(name)] for alias, name in header.get("aliases", {}).items()}
    return parts, Parts(path, header["info"])


class Parts(dict[str, Any]):
    """A file's contents, in which a missing part is the file's fault."""

    def __init__(self, path: PathLike, parts: Mapping[str, Any]) -> None:
        super().__init__(parts)
        self.path = path

    def below(self, prefix: str) -> "Parts":
        """Those whose names begin like this, without that beginning."""
        own = {name[len(prefix) :]: part for name, part in self.items() if name.startswith(prefix)}
        return Parts(self.path, own)

    def value(self, name: str, kind: Any) -> Any:
        """A part of the info, checked as an option of this type is."""
        value = self[name]
        try:
            return checked(name, value, kind)
        except ValueError as error:
            raise self.damaged(str(error)) from None

    def array(self, name: str, dtype: Any, *shape: int | None) -> Array:
        """An array of this type and shape, in which None stands for any length."""
        array = self[name]
        wanted = tuple(
            actual if length is None else length
            for length, actual in zip(shape, array.shape, strict=False)
        )
        if (array.dtype, array.ndim, array.shape) != (dtype, len(shape), wanted):
            raise self.damaged(f"its {name} has the wrong shape or type")
        return array

    def damaged(self, how: str) -> ValueError:
        return ValueError(f"{self.path} is damaged: {how}")

    def __missing__(self, name: str) -> Any:
        raise self.damaged(f"it has no {name}")


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """With this before each name, which `Parts.below` takes off again."""
    return {prefix + name: array for name, array in arrays.items()}


def packed(texts: Sequence[str]) -> Array:
    """Strings as an array of bytes, each ended by a zero."""
    return np.frombuffer("".join(text + "\0" for text in texts).encode(), np.uint8)


def unpacked(array: Array) -> list[str]:
    return array.tobytes().decode(errors="replace").split("\0")[:-1]
