"""A picture of how solvers and learners converge."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from counterplay.agents.cfr.solution import Solution
from counterplay.core import storage
from counterplay.kernels.jit import Array
from counterplay.learn.run_folder import CHECKPOINT, EXPLOITABILITY, seeds_in
from counterplay.support.errors import brief
from counterplay.support.figures import save_figure
from counterplay.support.files import PathLike
from counterplay.support.options import Range, checked

Over = Literal["steps", "seconds"] | None
_COLUMNS = "steps", "seconds"  # of a curve, before its exploitability
_LEAST_SHOWN = 1e-16  # a logarithmic axis has no place for an exploitability of zero
_HEADROOM = 1.3  # of the axis, above the highest point
_BAND_POINTS = 200
_STYLES = "-", "--", "-.", ":"  # so that colour alone does not tell the lines apart


class _Run(NamedTuple):
    name: str
    curve: Array  # [point]: steps, seconds and exploitability
    game: str = ""
    unit: str = "steps"


def plot_convergence(
    solutions: Any, path: PathLike, over: Over = None, least: float | None = None
) -> None:
    """Plot how exploitability fell, against steps and against time.

    A *run* is a result of `solve` with `curve=True`; a result of `train` in a small game; the file
    or folder of either; or a curve of your own, as rows of (steps, seconds, exploitability).

    Args:
        solutions: One run, or a list of them, each of which gets a line. Or a dict that has, by
            name, a run or a list of its seeds. Seeds get one line for their median, in a band from
            the lowest to the highest; or, with no stretch in common, a line each.
        path: The picture to write: .png, .svg or .pdf.
        over: "steps" or "seconds", for that panel alone. A curve then needs only that column and
            the exploitability. A solver's steps are its iterations.
        least: The lowest exploitability to show, so that one exact solver leaves room for the rest.

    Returns:
        None.

    Example:
        >>> seeds = [cp.solve("kuhn", "mccfr", 1000, seed=seed, curve=True) for seed in range(3)]
        >>> mine = [(10, 0.1, 0.3), (100, 1.0, 0.05)]
        >>> cp.plot_convergence({"mccfr": seeds, "mine": mine}, "convergence.png")
    """
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter

    over = checked("over", over, Over)
    least = checked("least", least, Annotated[float, Range(_LEAST_SHOWN)] | None)
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"expected the results of solve first, and then a path, not {brief(path)}")
    groups = _groups(solutions, over)
    runs = [run for _, seeds in groups for run in seeds]
    units = " or ".join(sorted({run.unit for run in runs}, reverse=True))
    labels = {"steps": units, "seconds": "seconds of work"}

    shown = [over] if over else _COLUMNS
    figure = Figure((3.5 + 4 * len(shown), 4), layout="constrained")
    (panels,) = figure.subplots(1, len(shown), sharey=True, squeeze=False)
    for panel, column in zip(panels, shown, strict=True):
        for number, (_, seeds) in enumerate(groups):
            _draw(panel, seeds, _COLUMNS.index(column), _STYLES[number % len(_STYLES)])
        panel.set(xscale="log", yscale="log", xlabel=labels[column])
        panel.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.2)))  # short labels
        panel.grid(alpha=0.3)
    if least:
        highest = max(run.curve[:, -1].max() for run in runs)
        panels[0].set_ylim(least, _HEADROOM * max(highest, least))
    games = ", ".join(dict.fromkeys(run.game for run in runs if run.game))
    panels[0].set_ylabel("exploitability" + (games and f" in {games}"), parse_math=False)
    names = [name for name, _ in groups]
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)}  # where it hides no line
    legend = panels[-1].legend(panels[-1].get_lines(), names, **beside)
    for text in legend.get_texts():
        text.set_parse_math(False)
    save_figure(figure, path)


def _draw(panel: Any, seeds: list[_Run], column: int, style: str) -> None:
    curves = [(run.curve[:, column], run.curve[:, -1].clip(_LEAST_SHOWN)) for run in seeds]
    curves = [(xs[xs > 0], ys[xs > 0]) for xs, ys in curves]  # a logarithmic axis has no 0
    first = max(xs.min(initial=np.inf) for xs, _ in curves)
    last = min(xs.max(initial=0) for xs, _ in curves)
    if len(curves) == 1 or first >= last:  # there is no median, so each is drawn as it is
        gap = [[np.nan], [np.nan]]
        pieces = [piece for curve in curves for piece in (gap, curve)]
        has_lone_point = any(len(xs) == 1 for xs, _ in curves)
        panel.plot(*np.hstack(pieces[1:]), style, marker="." if has_lone_point else "")
        return
    grid = np.geomspace(first, last, _BAND_POINTS)
    heights = np.exp([np.interp(np.log(grid), np.log(xs), np.log(ys)) for xs, ys in curves])
    (line,) = panel.plot(grid, np.median(heights, axis=0), style)
    band = heights.min(axis=0), heights.max(axis=0)
    panel.fill_between(grid, *band, color=line.get_color(), alpha=0.2, linewidth=0)


def _groups(given: Any, over: Over) -> list[tuple[str, list[_Run]]]:
    """Each line's name and seeds."""
    if isinstance(given, Mapping):
        groups = [(str(name), _runs(seeds, over)) for name, seeds in given.items()]
    else:
        groups = [(run.name, [run]) for run in _runs(given, over)]
    if not groups or not all(seeds for _, seeds in groups):
        raise ValueError("no exploitability was measured, so there is nothing to plot")
    return groups


def _runs(given: Any, over: Over) -> list[_Run]:
    """A list holds runs, unless it holds the rows of one curve. So does a folder of seeds."""
    is_list = isinstance(given, list | tuple | np.ndarray)
    holds_runs = is_list and not any(np.ndim(item) == 1 for item in given[:1])
    runs = []
    for item in given if holds_runs else [given]:
        seeds = seeds_in(item) if isinstance(item, str | os.PathLike) else []
        runs += [_run(run, over) for run in seeds or [item]]
    return runs


def _run(given: Any, over: Over) -> _Run:
    if isinstance(given, str | os.PathLike):
        header = storage.header_of(Path(given, CHECKPOINT) if Path(given).is_dir() else given)
        return _recorded(str(given), header["game"], header["info"])
    if isinstance(given, Solution):
        return _recorded(str(given), given.game.spec, given.info)
    if hasattr(given, "history"):
        return _recorded(str(given), given.game.spec, {"history": given.history})
    return _Run("your curve", _own_curve(given, over))


def _recorded(name: str, game: str, info: Mapping[str, Any]) -> _Run:
    if "solver" in info:
        if not info["curve"]:
            raise ValueError(f"{name} has no curve; solve it with curve=True")
        return _Run(info["solver"], np.array(info["curve"]), game, "iterations")
    rounds = [record for record in info.get("history", ()) if EXPLOITABILITY in record]
    if not rounds:
        raise ValueError(f"{name} has no curve; training measures one only in a small game")
    rows = [(record["steps"], 60 * record["minutes"], record[EXPLOITABILITY]) for record in rounds]
    return _Run(name, np.array(rows), game)


def _own_curve(given: Any, over: Over) -> Array:
    try:
        curve = np.array(given, float)
    except (TypeError, ValueError):
        raise TypeError(
            f"expected the results of solve, a run or a curve, not {brief(given)}"
        ) from None
    if over and curve.shape[1:] == (2,):
        curve = curve[:, [0, 0, 1]]
    is_sound = curve.shape[1:] == (3,) and np.isfinite(curve).all() and (curve >= 0).all()
    if not is_sound or (np.diff(curve[:, :2], axis=0) < 0).any():
        raise ValueError(
            "a curve has rows of (steps, seconds, exploitability), from 0 up and in the order of "
            'time; with over="steps" or "seconds", that and the exploitability will do'
        )
    return curve
