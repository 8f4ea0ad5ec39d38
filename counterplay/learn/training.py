"""What `cp.train` and `counterplay train` call: it reads what was asked, and starts the runs."""

from collections.abc import Sequence
from typing import Any, cast

from counterplay.core.registry import LEARNERS, GameLike, load
from counterplay.learn.learner import Learner
from counterplay.learn.run import opened_run
from counterplay.learn.seeds import Seeds
from counterplay.support.files import PathLike, read_toml
from counterplay.support.options import Count, Seconds, checked
from counterplay.support.run_loop import Limits, run_then_finish

_MAX_SETTINGS_BYTES = 100_000


def learner_named(name: str) -> type[Learner]:
    return cast(type[Learner], LEARNERS[str(name).lower()])


def train(
    learner_class: type[Learner],
    /,
    game: GameLike,
    out: PathLike,
    minutes: float | None = None,
    rounds: int | None = None,
    *,
    seeds: Sequence[int] | str | None = None,
    settings: PathLike | None = None,
    resume: bool = False,
    ray: str | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Train in the folder `out` until the run has had so many minutes or rounds in all.

    Keywords override the TOML file `settings`, and that overrides a resumed run's own.
    Returns the agent, or with `seeds` a list of them.
    """
    limits = _limits_of(minutes, rounds)
    if settings:
        options = read_settings(settings) | options
    if seeds is not None:
        runs = Seeds(learner_class, load(game), out, seeds, limits, options)
        runs.begin(resume)
        return run_then_finish(lambda: runs.train(ray, progress), runs.saved_agents)
    with opened_run(learner_class, load(game), out, resume, options, ray) as run:
        return run_then_finish(lambda: run.train(limits, progress), run.saved_agent)


def _limits_of(minutes: float | None, rounds: int | None) -> Limits:
    minutes = checked("minutes", minutes, Seconds | None)
    rounds = checked("rounds", rounds, Count | None)
    if not (minutes or rounds):
        raise ValueError("give the minutes or the rounds to train for")
    return Limits(steps=rounds, seconds=60 * minutes if minutes else None)


def read_settings(path: PathLike) -> dict[str, Any]:
    """Those of a flat TOML file, whose names may have capitals and hyphens."""
    settings: dict[str, Any] = {}
    for written, value in read_toml(path, _MAX_SETTINGS_BYTES).items():
        name = written.lower().replace("-", "_")
        if name in settings:
            raise ValueError(f"{path} gives {name} twice")
        settings[name] = value
    return settings
