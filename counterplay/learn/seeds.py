"""Several seeds of one learner, side by side. Each is an ordinary run, in a worker."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import torch

from counterplay.core.agent import Agent
from counterplay.core.errands import executor_for, run_errands
from counterplay.core.game import Game
from counterplay.learn.learner import Learner
from counterplay.learn.run import Run, opened_run
from counterplay.learn.run_folder import CHECKPOINT, folder_of_seed, history_in, seeds_in
from counterplay.support.files import PathLike
from counterplay.support.options import Range, checked, parameters
from counterplay.support.progress import Progress
from counterplay.support.run_loop import Limits

_MAX_SEEDS = 1000


def _checked_seeds(given: Any) -> list[int]:
    if isinstance(given, range):
        given = list(given[: _MAX_SEEDS + 1])
    if isinstance(given, int):
        raise TypeError(f"seeds is a list, such as [0, 1, 2], not {given}")
    seeds = list(checked("seeds", given, Sequence[Annotated[int, Range(0)]]))
    if not 1 <= len(seeds) <= _MAX_SEEDS or len(set(seeds)) < len(seeds):
        raise ValueError(f"seeds must list 1 to {_MAX_SEEDS:,} different numbers")
    return seeds


class Seeds:
    """The runs in `out/seed-0` and so on. The limits are each one's.

    Every folder is begun in this process. So a worker always resumes, and a lost one costs a round.
    """

    def __init__(
        self,
        learner_class: type[Learner],
        game: Game,
        out: PathLike,
        seeds: Sequence[int] | str,
        limits: Limits,
        options: dict[str, Any],
    ) -> None:
        self._seeds = _checked_seeds(seeds)
        if "seed" in options:
            raise ValueError("give seed or seeds, not both")
        if "workers" in parameters(learner_class.Options):
            options = {"workers": 1} | options  # the seeds already fill the cores
        self._learner_class = learner_class
        self._game = game
        self._out = Path(out).absolute()
        self._limits = limits
        self._options = options
        self._needs_gpus = False

    def begin(self, resume: bool) -> None:
        """A resume may add seeds, which get the settings of those that are there."""
        out = self._out
        begun = seeds_in(out)
        if resume and not begun:
            raise ValueError(f"{out} holds no seeds to resume")
        if not resume and out.is_dir() and any(out.iterdir()):
            raise ValueError(f"{out} is not empty; resume the seeds in it, or name a new folder")
        for seed in self._seeds:
            is_new = not self._checkpoint(seed).exists()
            like = begun[0] if is_new and resume else None
            with self._opened(seed, resume=not is_new, like=like) as run:
                self._needs_gpus |= str(run.settings.device).startswith("cuda")

    def train(self, ray: str | None, show: bool | None) -> None:
        executor = executor_for(None, ray, self._needs_gpus)
        bar = Progress(f"training {len(self._seeds)} seeds", len(self._seeds), show)
        with contextlib.closing(executor), bar.following(self._progress):
            list(run_errands(executor, self._train_one, self._seeds, self._game))

    def saved_agents(self) -> list[Agent]:
        agents = []
        for seed in self._seeds:
            with self._opened(seed) as run:
                agents.append(run.saved_agent())
        return agents

    def _checkpoint(self, seed: int) -> Path:
        return folder_of_seed(self._out, seed) / CHECKPOINT

    def _opened(
        self, seed: int, resume: bool = True, like: Path | None = None
    ) -> contextlib.AbstractContextManager[Run]:
        folder = self._checkpoint(seed).parent
        options = self._options | {"seed": seed}
        return opened_run(self._learner_class, self._game, folder, resume, options, like=like)

    def _train_one(self, seed: int) -> None:
        if not self._checkpoint(seed).exists():
            raise ValueError(
                f"a worker cannot see {self._out}; name a folder that all machines share"
            )
        torch.set_num_threads(1)
        with self._opened(seed) as run:
            run.train(self._limits, show=False)

    def _progress(self) -> tuple[float, str]:
        """How many runs' worth is done, and a note."""
        histories = [history_in(self._checkpoint(seed)) for seed in self._seeds]
        done = sum(
            min(self._limits.share_used(len(history), 60 * history[-1]["minutes"]), 1)
            for history in histories
            if history
        )
        return done, f"{sum(map(len, histories)):,} rounds"
