"""`Parcel`: something for a worker, with all that a new process needs in order to unpack it."""

import contextlib
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle

from counterplay.core import registry
from counterplay.core.game import Game
from counterplay.support.executors.user_code import pickled_with_code


class CannotUnpackError(ValueError):
    """Something could be pickled, but not rebuilt in a worker."""


class _Addition(NamedTuple):
    """A game or an agent that the user has registered."""

    kind: str
    name: str
    factory: list[bytes]  # its pickles


class Parcel:
    """Making one raises if its contents, which may use the game, cannot be pickled."""

    def __init__(self, contents: Any, game: Game) -> None:
        self._import_path = [*map(os.path.abspath, sys.path), os.getcwd()]
        self._contents = pickles_of(contents, game)
        self._additions = []
        for kind, entries in registry.user_additions().items():
            for name, factory in entries.items():
                with contextlib.suppress(Exception):  # if it is needed, unpacking will say so
                    self._additions.append(_Addition(kind, name, pickles_of(factory, game)))

    def unpacked(self, check: Callable[[Any], object] | None = None) -> Any:
        """The contents. Whatever `check` raises for them counts as a failure to unpack."""
        sys.path += [folder for folder in self._import_path if folder not in sys.path]
        additions: dict[str, dict[str, Any]] = {kind: {} for kind in registry.user_additions()}
        for kind, name, factory in self._additions:
            with contextlib.suppress(Exception):
                additions[kind][name] = _first_that_loads(factory)
        registry.add_all(additions)
        try:
            contents = _first_that_loads(self._contents)
            if check:
                check(contents)
        except Exception as error:
            raise CannotUnpackError(f"{type(error).__name__}: {error}") from None
        return contents


def pickles_of(thing: Any, game: Game) -> list[bytes]:
    """A pickle that holds the user's code, if that can be made; and one that imports it.

    A game is always imported, since that is what registers its kernels.
    """
    added_games = [kind for kind in registry.GAMES.additions.values() if isinstance(kind, type)]
    classes = [*type(game).__mro__, *type(game.rules).__mro__, *added_games]
    try:
        with_code = pickled_with_code(thing, but_import=[kind.__module__ for kind in classes])
    except Exception:
        return [cloudpickle.dumps(thing)]
    with contextlib.suppress(Exception):
        return list(dict.fromkeys([with_code, cloudpickle.dumps(thing)]))
    return [with_code]


def _first_that_loads(pickles: list[bytes]) -> Any:
    *preferred, last = pickles
    for pickled in preferred:
        with contextlib.suppress(Exception):
            return pickle.loads(pickled)
    return pickle.loads(last)
