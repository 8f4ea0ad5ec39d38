"""`counterplay train`"""

import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from counterplay.cli.common import AsJson, GameArgument, Ray, run_then_report, show
from counterplay.core.registry import LEARNERS
from counterplay.support.errors import brief, unknown
from counterplay.support.options import parameters

EXTRA_FLAGS = {"allow_extra_args": True, "ignore_unknown_options": True}
_FLAG = re.compile(r"--(?P<name>[\w-]+)(?:=(?P<value>.*))?")


def command(
    context: typer.Context,
    algorithm: Annotated[str, typer.Argument(help=f"One of: {', '.join(LEARNERS)}.")],
    game: GameArgument,
    out: Annotated[Path, typer.Option(help="A new folder, or with --resume the run's own.")],
    minutes: Annotated[
        float | None, typer.Option(help="In all, those before a resume too.")
    ] = None,
    rounds: Annotated[int | None, typer.Option(help="In all.")] = None,
    settings: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    ray: Ray = None,
    seeds: Annotated[
        str | None, typer.Option(help="Such as 0+1+2: a run for each, side by side.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train by self-play. Any setting is a flag too, such as --device cuda or --simulations 64."""
    from counterplay.learn import training  # which imports torch

    learner = training.learner_named(algorithm)
    options = _settings(context.args, learner.name.lower(), learner.Options)
    options |= {"settings": settings, "resume": resume, "ray": ray, "progress": True}

    def report(agent: Any) -> None:
        show(as_json, _summary(agent), _last_round(agent))

    def report_all(agents: list[Any]) -> None:
        show(as_json, {"runs": [*map(_summary, agents)]}, "\n\n".join(map(_last_round, agents)))

    run_then_report(
        lambda: training.train(learner, game, out, minutes, rounds, seeds=seeds, **options),
        report if seeds is None else report_all,
    )


def _summary(agent: Any) -> dict[str, Any]:
    return {"checkpoint": str(agent), "history": agent.history}


def _last_round(agent: Any) -> str:
    last = agent.history[-1] if agent.history else {}
    figures = [f"{name:42}{value:12.3f}" for name, value in last.items()]
    return "\n".join([f"round {len(agent.history)}", *figures, f"saved {agent}"])


def _settings(words: list[str], learner: str, settings_class: type) -> dict[str, Any]:
    """The learner's settings, from words such as `--games 8 --root=puct --share-searches`."""
    known = parameters(settings_class)
    settings: dict[str, Any] = {}
    unread = deque(words)
    while unread:
        word = unread.popleft()
        malformed = ValueError(f"expected a setting as --name value, not {brief(word)}")
        flag = _FLAG.fullmatch(word)
        if not flag:
            raise malformed
        name = flag["name"].replace("-", "_")
        if name not in known:
            raise unknown(f"{learner} option", name, known)
        kind = known[name].annotation

        if flag["value"] is not None:
            value = flag["value"]
        elif unread and not unread[0].startswith("--"):
            value = unread.popleft()
        elif kind is bool:
            value = "true"
        else:
            raise malformed

        if Sequence[str] in (kind, *get_args(kind)):  # a list of specs, with a flag for each
            settings.setdefault(name, []).append(value)
        elif name in settings and settings[name] != value:
            raise ValueError(f"--{flag['name']} is given twice")
        else:
            settings[name] = value
    return settings
