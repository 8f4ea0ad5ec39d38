"""Several seeds of one learner, side by side. Each is an ordinary run, in a worker."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import torch

from counterplay.core.agent import Agent
from counterplay.core.errands import executor_for, run_errands
from counterplay.core.game import Game
from counterplay.core.registry import GameLike, load
from counterplay.learn.learner import Learner
from counterplay.learn.run_folder import CHECKPOINT, history_in
from counterplay.learn.training import Run, limits_of, opened_run, read_settings
from counterplay.support.files import PathLike
from counterplay.support.options import Range, checked, parameters
from counterplay.support.progress import Progress
from counterplay.support.run_loop import Limits, run_then_finish

_MAX_SEEDS = 1000


def train_seeds(
    learner_class: type[Learner],
    /,
    game: GameLike,
    out: PathLike,
    minutes: float | None = None,
    rounds: int | None = None,
    *,
    seeds: Sequence[int] | str,
    settings: PathLike | None = None,
    resume: bool = False,
    ray: str | None = None,
    progress: bool | None = None,
    **options: Any,
) -> list[Agent]:
    """As `training.train`, in the folders `out/seed-0` and so on. The limits are each run's."""
    seeds = _checked_seeds(seeds)
    if "seed" in options:
        raise ValueError("give seed or seeds, not both")
    if settings:
        options = read_settings(settings) | options
    if "workers" in parameters(learner_class.Options):
        options = {"workers": 1} | options  # the seeds already fill the cores
    runs = _Runs(
        learner_class, load(game), Path(out).absolute(), limits_of(minutes, rounds), options
    )
    runs.begin(seeds, resume)

    def train_all() -> None:
        on_gpus = str(options.get("device")).startswith("cuda")
        executor = executor_for(None, ray, on_gpus)
        bar = Progress(f"training {len(seeds)} seeds", len(seeds), progress)
        with contextlib.closing(executor), bar.following(lambda: runs.progress(seeds)):
            list(run_errands(executor, runs.train, seeds, runs.game))

    return run_then_finish(train_all, lambda: [runs.agent(seed) for seed in seeds])


def _checked_seeds(given: Any) -> list[int]:
    if isinstance(given, range):
        given = list(given[: _MAX_SEEDS + 1])
    if isinstance(given, int):
        raise TypeError(f"seeds is a list, such as [0, 1, 2], not {given}")
    seeds = list(checked("seeds", given, Sequence[Annotated[int, Range(0)]]))
    if not 1 <= len(seeds) <= _MAX_SEEDS or len(set(seeds)) < len(seeds):
        raise ValueError(f"seeds must list 1 to {_MAX_SEEDS:,} different numbers")
    return seeds


@dataclass
class _Runs:
    """Every folder is begun here. So a worker always resumes, and a lost one costs a round."""

    learner_class: type[Learner]
    game: Game
    out: Path
    limits: Limits
    options: dict[str, Any]

    def _folder(self, seed: int) -> Path:
        return self.out / f"seed-{seed}"

    def _is_begun(self, seed: int) -> bool:
        return (self._folder(seed) / CHECKPOINT).exists()

    def _opened(self, seed: int, resume: bool = True) -> contextlib.AbstractContextManager[Run]:
        options = self.options | {"seed": seed}
        return opened_run(self.learner_class, self.game, self._folder(seed), resume, options)

    def begin(self, seeds: list[int], resume: bool) -> None:
        """A resume may add seeds."""
        if resume and not any(self.out.glob(f"seed-*/{CHECKPOINT}")):
            raise ValueError(f"{self.out} holds no seeds to resume")
        if not resume and self.out.is_dir() and any(self.out.iterdir()):
            raise ValueError(
                f"{self.out} is not empty; resume the seeds in it, or name a new folder"
            )
        for seed in seeds:
            with self._opened(seed, self._is_begun(seed)):
                pass

    def train(self, seed: int) -> None:
        if not self._is_begun(seed):
            raise ValueError(
                f"a worker cannot see {self.out}; name a folder that all machines share"
            )
        torch.set_num_threads(1)
        with self._opened(seed) as run:
            run.train(self.limits, show=False)

    def progress(self, seeds: list[int]) -> tuple[float, str]:
        """How many runs' worth is done, and a note."""
        histories = [history_in(self._folder(seed) / CHECKPOINT) for seed in seeds]
        done = sum(
            min(self.limits.share_used(len(history), 60 * history[-1]["minutes"]), 1)
            for history in histories
            if history
        )
        return done, f"{sum(map(len, histories)):,} rounds"

    def agent(self, seed: int) -> Agent:
        with self._opened(seed) as run:
            return run.saved_agent()
