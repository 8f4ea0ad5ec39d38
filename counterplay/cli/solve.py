"""`counterplay solve`"""

from pathlib import Path
from typing import Annotated

import typer

from counterplay.agents.cfr.solve import solve
from counterplay.agents.cfr.strategy import Strategy
from counterplay.cli.common import AsJson, GameArgument, run_then_report, show
from counterplay.core.files import check_writable
from counterplay.measure.exploitability import exploitability


def command(
    game: GameArgument,
    solver: Annotated[str, typer.Argument(help="cfr or cfr+.")] = "cfr+",
    iterations: int = 1000,
    out: Annotated[Path | None, typer.Option(help="Save the strategy, also after Ctrl-C.")] = None,
    as_json: AsJson = False,
) -> None:
    """Approach a game's equilibrium, and give the exact exploitability of the result."""
    if out:
        check_writable(out)

    def report(strategy: Strategy) -> None:
        if out:
            strategy.save(out)
        score = exploitability(strategy.game, strategy)
        data = {"game": strategy.game.spec, **strategy.info, "exploitability": score}
        text = f"{strategy} on {strategy.game.spec}: exploitability {score:.6g}"
        show(as_json, data | {"out": out and str(out)}, text + (f"\nsaved {out}" if out else ""))

    run_then_report(lambda: solve(game, solver, iterations, progress=True), report)
