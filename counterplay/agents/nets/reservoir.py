"""`Reservoir`: for each observation, the sum of all the targets that a learner met there."""

import numpy as np

from counterplay.core import storage
from counterplay.core.game import Game
from counterplay.kernels.hashing import distinct_keys, row_keys
from counterplay.kernels.jit import Array


def row_bytes(game: Game, width: int) -> int:
    """Those of a key, an observation, a mask and `width` sums."""
    return 8 + 2 * game.observation_size + game.num_actions + 4 * width


class Reservoir:
    """Once it is full, an observation that it lacks takes a random place or none.

    So it is an even sample of those that come once. One that comes again has another chance, and
    its sum begins when it gets in.
    """

    def __init__(self, game: Game, capacity: int, width: int) -> None:
        self._met = 0  # observations, while they were not in it
        self._columns: dict[str, Array] = {
            "keys": np.zeros(capacity, np.uint64),
            "observations": np.zeros((capacity, *game.observation_shape), np.float16),
            "masks": np.zeros((capacity, game.num_actions), np.int8),
            "sums": np.zeros((capacity, width), np.float32),
        }
        self._capacity = capacity

    @property
    def size(self) -> int:
        return min(self._met, self._capacity)

    def add(
        self, observations: Array, masks: Array, targets: Array, dice: np.random.Generator
    ) -> None:
        held = self.size
        keys = row_keys(observations, masks)
        firsts, groups = distinct_keys(np.append(self._columns["keys"][:held], keys))
        by_column = [np.bincount(groups[held:], column, len(firsts)) for column in targets.T]
        sums = np.stack(by_column, axis=1)
        self._columns["sums"][:held] += sums[:held]

        new = firsts[held:] - held
        numbers = self._met + np.arange(len(new))
        places = np.where(numbers < self._capacity, numbers, dice.integers(numbers + 1))
        is_kept = places < self._capacity
        rows = keys[new], observations[new], masks[new], sums[held:]
        for column, values in zip(self._columns.values(), rows, strict=True):
            column[places[is_kept]] = values[is_kept]
        self._met += len(new)

    def rows(self, numbers: Array) -> tuple[Array, Array, Array]:
        """Their observations, masks and sums."""
        _, observations, masks, sums = (column[numbers] for column in self._columns.values())
        return observations.astype(np.float32), masks, sums

    def arrays(self) -> dict[str, Array]:
        held = {name: column[: self.size] for name, column in self._columns.items()}
        return held | {"met": np.array([self._met])}

    def restore(self, arrays: storage.Parts) -> None:
        self._met = max(int(arrays.array("met", "i8", 1)[0]), 0)
        for name, column in self._columns.items():
            column[: self.size] = arrays.array(name, column.dtype, self.size, *column.shape[1:])
        if len(np.unique(self._columns["keys"][: self.size])) < self.size:
            raise arrays.damaged("its reservoir has an observation twice")
