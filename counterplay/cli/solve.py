"""`counterplay solve`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from counterplay.agents.cfr.solution import Solution
from counterplay.agents.cfr.solve import solve
from counterplay.arena.convergence import plot_convergence
from counterplay.cli.common import AsJson, GameArgument, run_then_report, show
from counterplay.core.registry import SOLVERS
from counterplay.measure.exploitability import exploitability
from counterplay.measure.nodes import TooBigError
from counterplay.support import spec
from counterplay.support.figures import picture_format
from counterplay.support.files import check_writable
from counterplay.support.interrupts import Interrupted
from counterplay.support.options import checked_options, parameters


def command(
    game: GameArgument,
    solvers: Annotated[
        list[str] | None, typer.Argument(help="The game's own by default; several to compare them.")
    ] = None,
    iterations: Annotated[int | None, typer.Option(help="Stop at so many in all.")] = None,
    seconds: Annotated[float | None, typer.Option(help="Stop after so long.")] = None,
    target: Annotated[float | None, typer.Option(help="Stop at this exploitability.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Save here, each minute and at Ctrl-C too.")
    ] = None,
    resume: Annotated[
        Path | None,
        typer.Option(help="Go on from this file, and save there unless --out is given."),
    ] = None,
    compact: Annotated[
        Path | None, typer.Option(help="Save the strategy alone here: small, but not resumable.")
    ] = None,
    table: Annotated[bool, typer.Option("--table", help="Print the strategy.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Write the strategy as CSV.")] = None,
    current: Annotated[
        bool, typer.Option("--current", help="Report on the current strategy, not the average.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Plot the average's progress: .png, .svg or .pdf.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Approach a game's equilibrium, and give the exact exploitability of the result."""
    names: list[Any] = solvers or [None]  # None is the game's own
    if len(names) > 1 and (out or resume or compact or csv):
        raise ValueError("--out, --resume, --compact and --csv take one solver at a time")
    out = out or resume
    _check_before_solving(solvers or [], [compact, csv, plot], plot)
    limits = {"iterations": iterations, "seconds": seconds, "target": target}
    options: dict[str, Any] = {name: limit for name, limit in limits.items() if limit is not None}
    options |= {"out": out, "resume": resume, "curve": bool(plot), "progress": True}

    def report(solutions: list[Solution]) -> None:
        shown = [solution.current if current else solution for solution in solutions]
        if compact:
            shown[0].save(compact, resumable=False)
        if csv:
            shown[0].to_csv(csv)
        if plot:
            plot_convergence([solution for solution in solutions if len(solution.curve)], plot)
        results = [_summary(strategy, table) for strategy in shown]
        lines = [strategy.table() for strategy in shown] if table and not as_json else []
        lines += [_line(strategy, result) for strategy, result in zip(shown, results, strict=True)]
        lines += [f"saved {path}" for path in (out, compact, csv, plot) if path]
        data = results[0] if len(names) == 1 else {"solvers": results}
        show(as_json, data, "\n".join(lines))

    run_then_report(lambda: _solve_each(game, names, options), report)


def _check_before_solving(solvers: list[str], files: list[Path | None], plot: Path | None) -> None:
    """A typo in the last solver or in a file's name must not cost the solving before it."""
    for name, written in map(spec.parse, solvers):
        checked_options(name, parameters(SOLVERS[name]), written)
    for path in filter(None, files):
        check_writable(path)
    if plot:
        picture_format(plot)


def _solve_each(game: str, solvers: list[str | None], options: dict[str, Any]) -> list[Solution]:
    """At Ctrl-C, the finished solutions and the unfinished one go with the interrupt."""
    solutions: list[Solution] = []
    try:
        for solver in solvers:
            solutions.append(solve(game, solver, **options))
    except KeyboardInterrupt as stop:
        unfinished = getattr(stop, "partial", None)
        if unfinished:
            solutions.append(unfinished)
        raise Interrupted(solutions or None) from None
    return solutions


def _summary(strategy: Solution, table: bool) -> dict[str, Any]:
    try:
        score = exploitability(strategy.game, strategy)
    except TooBigError:
        score = None
    data = {"game": strategy.game.spec, **strategy.info, "exploitability": score}
    if table:
        names, policies = strategy.rows()
        data["policies"] = dict(zip(names, policies.tolist(), strict=True))
    return data


def _line(strategy: Solution, result: dict[str, Any]) -> str:
    score = result["exploitability"]
    if score is None:
        measure = "the game is too big for an exact score"
    else:
        measure = f"exploitability {score:.6g}"
    return f"{strategy} on {result['game']}, in {result['seconds']:.3g} s: {measure}"
