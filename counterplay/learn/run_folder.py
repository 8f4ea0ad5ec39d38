"""The folder of a training run, whichever learner it is of.

    checkpoint.safetensors    the latest weights, with the history and all else that resuming needs
    rounds/0007.safetensors   the weights after each round; round 0 has the untrained ones
    curves.png, events.*      plots of the history, and the same for TensorBoard

A learner may keep files of its own there too. The checkpoint is written last, so whatever it needs
is already there.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from counterplay.core import storage
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.support.figures import save_figure
from counterplay.support.files import PathLike, check_writable

#: The figures of one round. One that is named "panel/curve" is plotted.
Record = dict[str, float]

CHECKPOINT = "checkpoint.safetensors"
ELO = "Elo/policy"
EXPLOITABILITY = "exploitability/policy"  # in a small game
_IN_EVERY_RECORD = {"minutes", "games", ELO}  # each builds on those of earlier rounds
_PANELS_A_ROW = 3
_SEED = "seed-"  # how the name of each run begins, in a folder of several seeds


def history_in(checkpoint: Path) -> list[Record]:
    return storage.header_of(checkpoint)["info"]["history"]


def folder_of_seed(out: PathLike, seed: int) -> Path:
    return Path(out, f"{_SEED}{seed}")


def seeds_in(out: PathLike) -> list[Path]:
    """The runs in a folder of several seeds, as far as they have begun."""
    return sorted(path.parent for path in Path(out).glob(f"{_SEED}*/{CHECKPOINT}"))


class RunFolder:
    """Nothing is written until the first `save`, so a refused run leaves no trace."""

    def __init__(self, path: PathLike, game: Game, kind: str, resume: bool) -> None:
        self.path = Path(path)
        self.checkpoint = self.path / CHECKPOINT
        self.is_resumed = resume
        self.history: list[Record] = []  # of the finished rounds
        self._game = game
        self._kind = kind
        self._board: Any = None  # TensorBoard's writer

        check_writable(self.checkpoint)
        if resume:
            if not self.checkpoint.exists():
                advice = "; to resume its seeds, name them" if seeds_in(path) else ""
                raise ValueError(f"{path} holds no run to resume{advice}")
            stored_game = storage.header_of(self.checkpoint)["game"]
            if stored_game != game.spec:
                raise ValueError(f"{path} is a run on {stored_game}, not {game.spec}")
        elif self.path.exists() and any(self.path.iterdir()):
            raise ValueError(f"{path} is not empty; resume the run in it, or name a new folder")

    def round_file(self, number: int) -> Path:
        return self.path / "rounds" / f"{number:04}.safetensors"

    def so_far(self, name: str) -> float:
        """The run's "minutes", "games" or "steps" in all."""
        return self.history[-1].get(name, 0) if self.history else 0

    def save(
        self, weights: dict[str, Array], training_state: dict[str, Array], info: Mapping[str, Any]
    ) -> None:
        """Write the file of the history's last round, and then the checkpoint."""
        storage.save(self.round_file(len(self.history)), self._kind, self._game, weights, info)
        with_history = {**info, "history": self.history}
        storage.save(
            self.checkpoint, self._kind, self._game, weights | training_state, with_history
        )

    def load(self) -> storage.Parts:
        """Take up the checkpoint's history, and return its arrays."""
        arrays, info = storage.load(self.checkpoint, self._kind, self._game)
        self.history = list(info.value("history", Sequence[Any]))
        for record in self.history:
            if not (isinstance(record, dict) and record.keys() >= _IN_EVERY_RECORD):
                raise info.damaged("its history has a round without its figures")
        return arrays

    def saved_history(self) -> list[Record]:
        """The checkpoint's history, which after Ctrl-C may be a round behind `history`."""
        return history_in(self.checkpoint)

    def log_last_round(self) -> None:
        """Give its figures to TensorBoard, in place of any that a lost round has left."""
        from torch.utils.tensorboard import SummaryWriter

        number = len(self.history)
        if self._board is None:
            self._board = SummaryWriter(str(self.path), purge_step=number)
        for name, value in self.history[-1].items():
            self._board.add_scalar(name, value, number)
        self._board.flush()

    def plot(self) -> None:
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        panels = self._curves()
        if not panels:
            return
        rows = math.ceil(len(panels) / _PANELS_A_ROW)
        figure = Figure(figsize=(12, 3.2 * rows), layout="constrained")
        for place, (title, curves) in enumerate(panels.items(), start=1):
            panel = figure.add_subplot(rows, _PANELS_A_ROW, place, title=title, xlabel="round")
            for label, by_round in curves.items():
                plain_label = label.replace("$", r"\$")  # or matplotlib would read it as a formula
                panel.plot(list(by_round), list(by_round.values()), label=plain_label)
            panel.legend(fontsize=8)
            panel.grid(alpha=0.3)
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        save_figure(figure, self.path / "curves.png", dpi=80)

    def _curves(self) -> dict[str, dict[str, dict[int, float]]]:
        """The history's figures by panel, curve and round."""
        panels: dict[str, dict[str, dict[int, float]]] = {}
        for number, record in enumerate(self.history, start=1):
            for name, value in record.items():
                if "/" in name:
                    title, label = name.split("/", maxsplit=1)
                    curves = panels.setdefault(title, {})
                    curves.setdefault(label, {})[number] = value
        return panels

    def close(self) -> None:
        if self._board:
            self._board.close()
