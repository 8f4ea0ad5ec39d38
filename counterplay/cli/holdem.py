"""The commands for hold'em alone."""

from typing import Annotated

import numpy as np
import typer

from counterplay.cli.common import AsJson, GameArgument, run_then_report, show
from counterplay.core.registry import load
from counterplay.formats.acpc import LOOPBACK
from counterplay.measure.intervals import mean_interval
from counterplay.wrappers.acpc_client import play_at_dealer

AgentArgument = Annotated[str, typer.Argument(help="A spec, a file or py:module.function.")]


def acpc(
    game: GameArgument,
    agent: AgentArgument,
    port: Annotated[int, typer.Option(help="The dealer's port for this seat.")],
    host: Annotated[str, typer.Option(help="The dealer's address.")] = LOOPBACK,
    seed: Annotated[int | None, typer.Option(help="By default, every run differs.")] = None,
    as_json: AsJson = False,
) -> None:
    """Seat an agent at an ACPC dealer. The game's options must be those that the dealer has."""
    loaded = load(game)

    def report(returns: list[float]) -> None:
        mean = sum(returns) / max(len(returns), 1)
        interval = mean_interval(np.array(returns), loaded.min_return, loaded.max_return)
        chips = round(sum(returns) * loaded.rules.big_blind)
        data = {"hands": len(returns), "chips": chips, "mean": mean, "interval": interval}
        text = f"{len(returns):,} hands, {chips:+,} chips: {loaded.unit.written(mean, *interval)}"
        show(as_json, data, text)

    run_then_report(lambda: play_at_dealer(loaded, agent, port, host, seed), report)
