"""`counterplay evaluate` and `counterplay tournament`"""

import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from counterplay.arena import evaluate as evaluation
from counterplay.arena import tournament as tournaments
from counterplay.arena.report.report import Report, check_path
from counterplay.arena.standings.report import Tournament
from counterplay.cli.common import (
    AgentArgument,
    AsJson,
    GameArgument,
    Ray,
    Seed,
    name_and_agent,
    run_then_report,
    show,
)
from counterplay.core.registry import load
from counterplay.support.files import check_writable

Out = Annotated[
    list[Path] | None,
    typer.Option(
        help="Save the report as .html, .json, .csv, .md or .tex, or its heat map as .pdf, .png "
        "or .svg; may be repeated."
    ),
]
Timeout = Annotated[float, typer.Option(help="Seconds after which your own agent's call forfeits.")]


def _run(
    work: Callable[[], Report], out: list[Path] | None, as_json: bool, export: Path | None = None
) -> None:
    """Do the work, then print and save its report. A bad path is refused before the work."""
    for path in out or ():
        check_path(path)

    def report(found: Report) -> None:
        show(as_json, found.to_dict(), str(found))
        for path in out or ():
            found.save(path)
            print(f"saved {path}", file=sys.stderr)
        if export and isinstance(found, Tournament):
            found.export(export)
            print(f"saved the tables and figures in {export}", file=sys.stderr)

    run_then_report(work, report)


def _score_against_bots(
    game: str, agent: str, games: int | None, seed: int, saves: bool, as_json: bool
) -> None:
    from counterplay.arena import roshambo  # which needs OpenSpiel

    if load(game).spec != roshambo.GAME or saves:
        raise ValueError(f"--roshambo is for {roshambo.GAME}, and takes --json in place of --out")
    limits = {"games": games} if games else {}
    found = roshambo.roshambo(agent, seed=seed, progress=True, **limits)
    show(as_json, found.to_dict(), str(found))


def evaluate(
    game: GameArgument,
    agent: AgentArgument,
    seconds: Annotated[float, typer.Option(help="The budget, in all.")] = 60,
    games: Annotated[
        int | None,
        typer.Option(help="So many against each rung, or the nearest two, in place of a budget."),
    ] = None,
    rungs: Annotated[str | None, typer.Option(help="Only these, such as easy+medium.")] = None,
    seed: Seed = 0,
    timeout: Timeout = 10,
    version: Annotated[
        int, typer.Option(help="Of the ladder. 2 has more levels, and seeks those near the agent.")
    ] = 1,
    exploit: Annotated[bool, typer.Option(help="Look for the agent's weakness too.")] = True,
    roshambo: Annotated[
        bool,
        typer.Option(
            "--roshambo", help="In rps:rounds=1000, give its score against OpenSpiel's 43 bots."
        ),
    ] = False,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Say how good an agent is: against its game's ladder, and against a best response."""
    if roshambo:
        _score_against_bots(game, agent, games, seed, bool(out), as_json)
        return
    work = partial(
        evaluation.evaluate,
        agent,
        game,
        seconds=seconds,
        games=games,
        rungs=rungs,
        seed=seed,
        timeout=timeout,
        version=version,
        exploit=exploit,
        progress=True,
    )
    _run(work, out, as_json)


def tournament(
    game: GameArgument,
    agents: Annotated[
        list[str],
        typer.Argument(
            help="Specs, files or py:module.function. NAME=AGENT names one, and those "
            "with the same name are the seeds of one method."
        ),
    ],
    games: Annotated[
        int | None, typer.Option(help="For each pairing: by default 100, or 10,000 in poker.")
    ] = None,
    format: Annotated[str, typer.Option(help="round-robin or swiss.")] = "round-robin",
    rounds: Annotated[int | None, typer.Option(help="Of a Swiss tournament.")] = None,
    sprt: Annotated[
        float | None,
        typer.Option(help="Test whether the second of two is better by so many Elo, chips or mbb."),
    ] = None,
    seed: Seed = 0,
    timeout: Timeout = 10,
    workers: Annotated[int | None, typer.Option(help="Processes; one for each core.")] = None,
    ray: Ray = None,
    log: Annotated[Path | None, typer.Option(help="Log every game in this file.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the log.")] = False,
    out: Out = None,
    export: Annotated[
        Path | None,
        typer.Option(
            help="Write each table as CSV, Markdown and LaTeX in this folder, and figures as PDF."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rate agents by their games against each other."""
    if log and log.resolve() in [path.resolve() for path in out or ()]:
        raise ValueError(f"the report would overwrite the log {log}; give them different names")
    if export:
        check_writable(export / "payoffs.csv")
    work = partial(
        tournaments.tournament,
        game,
        _entrants(agents),
        games,
        seed,
        format=format,
        rounds=rounds,
        sprt=sprt,
        timeout=timeout,
        workers=workers,
        ray=ray,
        log=log,
        resume=resume,
        progress=True,
    )
    _run(work, out, as_json, export)


def _entrants(arguments: list[str]) -> list[str] | dict[str, str | list[str]]:
    """As `tournament` takes them. Among named agents, one without a name is called by its spec."""
    pairs = [name_and_agent(argument) for argument in arguments]
    if [agent for _, agent in pairs] == arguments:
        return arguments
    by_name = defaultdict(list)
    for name, agent in pairs:
        by_name[name].append(agent)
    return {name: agents if len(agents) > 1 else agents[0] for name, agents in by_name.items()}
