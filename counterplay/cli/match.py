"""`counterplay match`"""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from counterplay.cli.common import AsJson, GameArgument, Seed, run_then_report, show
from counterplay.core.files import check_writable
from counterplay.measure.match import match
from counterplay.measure.referee import PlayedGame
from counterplay.wrappers.recorder import save_gif


def command(
    game: GameArgument,
    agents: Annotated[
        list[str], typer.Argument(help="One for each seat: a spec, a file or py:module.function.")
    ],
    games: Annotated[int, typer.Option(help="Rounded up to whole rotations of the seats.")] = 100,
    seed: Seed = 0,
    gif: Annotated[Path | None, typer.Option(help="Record the first game in this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play agents against each other, and give their mean returns with 95% intervals."""
    if gif:
        check_writable(gif)
    numbers = itertools.count(1)

    def record(played: PlayedGame) -> None:
        if next(numbers) == 1 and gif:
            save_gif(played, gif)

    run_then_report(
        lambda: match(game, agents, games, seed, on_game=record if gif else None, progress=True),
        lambda result: show(as_json, result.to_dict(), str(result)),
    )
