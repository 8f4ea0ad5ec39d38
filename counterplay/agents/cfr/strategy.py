"""`Strategy`: an agent that looks its play up in a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from counterplay.core import storage
from counterplay.core.agent import Agent, checked_batch
from counterplay.core.files import PathLike
from counterplay.core.game import Game
from counterplay.core.hashing import VACANT, hash_of, new_table, place_of
from counterplay.core.jit import Array, kernel
from counterplay.core.view import View

KIND = "strategy"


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


@kernel
def _insert(table: Array, rows: Array, keys: Array) -> bool:
    distinct = True
    for row in range(len(keys)):
        place = place_of(table, keys[row])
        distinct &= table[place] == VACANT
        table[place], rows[place] = keys[row], row
    return distinct


@kernel
def _look_up(table: Array, rows: Array, keys: Array, policies: Array, out: Array) -> None:
    for index in range(len(keys)):
        row = rows[place_of(table, keys[index])]
        if row >= 0:
            for action in range(out.shape[1]):
                out[index, action] = policies[row, action]


class _Index:
    """The rows of a table, by key."""

    def __init__(self, keys: Array) -> None:
        self._table = new_table(len(keys))
        self._rows = np.full(len(self._table), -1)
        self.is_distinct = _insert(self._table, self._rows, keys)

    def policies(self, keys: Array, table: Array, masks: Array) -> Array:
        """The policy of each key; a uniform one where the table has none."""
        out = masks.astype(np.float64)
        _look_up(self._table, self._rows, keys, table, out)
        return out / out.sum(axis=1, keepdims=True)


class Strategy(Agent):
    """A policy for each information set. Where it has none, it plays uniformly."""

    def __init__(
        self,
        game: Game,
        keys: Array,
        observed: Array,
        infosets: Sequence[str],
        policies: Array,
        info: dict[str, Any],
    ) -> None:
        super().__init__(game)
        self.keys = keys  # [row]: the information set's key
        self.observed = observed  # [row]: the hash of its observation
        self.infosets = infosets  # [row]: its name
        self.policies = policies  # [row, action]
        self.info = info  # the solver, and how long it ran
        self.name = f"{info['solver']}:iterations={info['iterations']}"
        self._by_key, self._by_observation = _Index(keys), _Index(observed)
        if self._by_observation.is_distinct:  # else observations do not tell the rows apart
            self.policy_batch = self._policy_batch

    def policy(self, view: View) -> Array:
        self.check(view)
        key = np.array([view.key], np.uint64)
        return self._by_key.policies(key, self.policies, view.action_mask[None])[0]

    def _policy_batch(self, observations: Array, masks: Array) -> Array:
        observations, masks = checked_batch(self.game, observations, masks)
        return self._by_observation.policies(observation_keys(observations), self.policies, masks)

    def save(self, path: PathLike) -> None:
        """Write a file that `cp.agent(path, game)` loads."""
        names = np.frombuffer("\0".join(self.infosets).encode(), np.uint8)
        arrays = {"keys": self.keys, "observed": self.observed, "policies": self.policies}
        storage.save(path, KIND, self.game, arrays | {"infosets": names}, self.info)


def load(game: Game, path: PathLike) -> Strategy:
    """A saved strategy."""
    arrays, info = storage.load(path, KIND, game)
    keys, observed, policies = arrays["keys"], arrays["observed"], arrays["policies"]
    rows = len(keys)
    layout = [(array.shape, array.dtype) for array in (keys, observed, policies)]
    if layout != [((rows,), "u8"), ((rows,), "u8"), ((rows, game.num_actions), "f8")]:
        raise ValueError(f"{path} is damaged: its tables do not fit {game.spec}")
    names = arrays["infosets"].tobytes().decode().split("\0")
    return Strategy(game, keys, observed, names, policies, info)
