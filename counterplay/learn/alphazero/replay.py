"""The replay window: the latest positions of self-play, drawn with the game's symmetries."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from counterplay.core import storage
from counterplay.core.game import Game
from counterplay.kernels.jit import Array, kernel
from counterplay.learn.alphazero.forms import Form

_KIND = "alphazero replay"
_DRAWN_BYTES = 1 << 25  # of observations; a draw visits every part, so it serves many batches


class Positions(NamedTuple):
    observations: Array  # [position, byte]: in a `Form`
    masks: Array  # [position, action], int8
    policies: Array  # [position, action], float32: what the search found
    values: Array  # [position], float32: what the network should say, from -1 to 1

    @classmethod
    def none(cls, form: Form) -> "Positions":
        actions = form.game.num_actions
        return cls(
            observations=np.zeros((0, form.size), np.uint8),
            masks=np.zeros((0, actions), np.int8),
            policies=np.zeros((0, actions), np.float32),
            values=np.zeros(0, np.float32),
        )

    @classmethod
    def joined(cls, parts: Sequence["Positions"]) -> "Positions":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def chosen(self, rows: Array | slice) -> "Positions":
        return Positions(*(array[rows] for array in self))

    def fit(self, form: Form) -> bool:
        """Whether all the arrays are equally long, and of the shapes and types for this form."""
        count = len(self.values)
        return all(
            array.dtype == empty.dtype and array.shape == (count, *empty.shape[1:])
            for array, empty in zip(self, Positions.none(form), strict=True)
        )


def check_symmetries(game: Game) -> None:
    """A symmetry says where each number of an observation goes, and where each action does."""
    cells, actions = game.observed_symmetries
    for images, size in (cells, game.observation_size), (actions, game.num_actions):
        if images.shape != (len(cells), size) or (np.sort(images) != np.arange(size)).any():
            raise ValueError(
                f"each symmetry of {game.spec} must be a permutation of 0 to {size - 1}"
            )


@kernel
def _copy_images(source: Array, rows: Array, images: Array, chosen: Array, out: Array) -> None:
    """`out[i]` becomes `source[rows[i]]` under the symmetry `images[chosen[i]]`."""
    for index in range(len(rows)):
        row = source[rows[index]]
        image = images[chosen[index]]
        target = out[index]
        for place in range(len(row)):
            target[np.uint32(image[place])] = row[place]


def _draw(form: Form, positions: Positions, count: int, dice: np.random.Generator) -> Positions:
    """So many of the positions, each under a random one of the game's symmetries."""
    rows = dice.integers(max(len(positions.values), 1), size=count)
    cells, actions = form.symmetries
    chosen = dice.integers(len(cells), size=count)

    def mirrored(source: Array, images: Array) -> Array:
        out = np.empty((count, source.shape[1]), source.dtype)
        _copy_images(source, rows, images, chosen, out)
        return out

    return Positions(
        observations=form.for_batch(mirrored(positions.observations, cells)),
        masks=mirrored(positions.masks, actions),
        policies=mirrored(positions.policies, actions),
        values=positions.values[rows],
    )


class _Part(NamedTuple):
    """The positions of one job of self-play."""

    round: int
    form: Form
    positions: Positions


class Replay:
    """Whole rounds are dropped, oldest first, once the newer ones fill the window."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._parts: list[_Part] = []

    def add(self, number: int, parts: Sequence[tuple[Form, Positions]]) -> None:
        """The positions of a round."""
        self._parts += [_Part(number, form, positions) for form, positions in parts]
        while True:
            oldest = self.oldest
            newer = [part for part in self._parts if part.round > oldest]
            if sum(len(part.positions.values) for part in newer) < self._window:
                return
            self._parts = newer

    @property
    def oldest(self) -> int:
        """The first round that is still in the window."""
        return self._parts[0].round

    def batches(self, size: int, count: int, dice: np.random.Generator) -> Iterator[Positions]:
        """So many batches."""
        at_once = max(_DRAWN_BYTES // (size * self._parts[0].form.size), 1)
        for first in range(0, count, at_once):
            drawn = self._drawn(size * min(at_once, count - first), dice)
            for rows in dice.permutation(len(drawn.values)).reshape(-1, size):
                yield drawn.chosen(rows)

    def _drawn(self, count: int, dice: np.random.Generator) -> Positions:
        shares = dice.multinomial(count, self._sizes() / self.size)
        parts = zip(self._parts, shares, strict=True)
        return Positions.joined(
            [_draw(part.form, part.positions, share, dice) for part, share in parts if share]
        )

    def _sizes(self) -> Array:
        return np.array([len(part.positions.values) for part in self._parts])

    @property
    def size(self) -> int:
        return int(self._sizes().sum())


class ReplayFiles:
    """The window on disk: a file such as 0007.safetensors for each round that is still in it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, number: int, parts: Sequence[tuple[Form, Positions]]) -> None:
        games = [form.game for form, _ in parts]
        arrays = {
            f"{index}/{field}": array
            for index, (_, positions) in enumerate(parts)
            for field, array in positions._asdict().items()
        }
        info = {"games": [game.spec for game in games]}
        storage.save(self._folder / f"{number:04}.safetensors", _KIND, games[0], arrays, info)

    def read_into(self, replay: Replay, forms: Sequence[Form], last: int) -> None:
        """Add the positions of these forms' games, from the rounds up to `last`."""
        by_spec = {form.game.spec: form for form in forms}
        for number, path in self._files():
            if number > last:  # that round was lost before its checkpoint was written
                break
            arrays, info = storage.load(path, _KIND, None)
            parts = []
            for index, spec in enumerate(info["games"]):
                positions = Positions(*(arrays[f"{index}/{field}"] for field in Positions._fields))
                if not positions.fit(forms[0]):
                    raise ValueError(f"{path} does not fit {forms[0].game.spec}")
                if spec in by_spec:
                    parts.append((by_spec[spec], positions))
            if parts:
                replay.add(number, parts)

    def drop_before(self, oldest: int) -> None:
        for number, path in self._files():
            if number < oldest:
                path.unlink()

    def _files(self) -> list[tuple[int, Path]]:
        """Each with its round, oldest first."""
        paths = self._folder.glob("*.safetensors")
        return sorted((int(path.stem), path) for path in paths if path.stem.isdigit())
