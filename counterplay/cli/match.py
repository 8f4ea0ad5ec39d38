"""`counterplay match`"""

from typing import Annotated

import typer

from counterplay.cli.common import AsJson, GameArgument, Seed, run_then_report, show
from counterplay.measure.match import match


def command(
    game: GameArgument,
    agents: Annotated[
        list[str], typer.Argument(help="One for each seat: a spec, a file or py:module.function.")
    ],
    games: Annotated[int, typer.Option(help="Rounded up to whole rotations of the seats.")] = 100,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play agents against each other, and give their mean returns with 95% intervals."""
    run_then_report(
        lambda: match(game, agents, games, seed, progress=True),
        lambda result: show(as_json, result.to_dict(), str(result)),
    )
