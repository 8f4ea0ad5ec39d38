"""A picture of how solvers converge."""

import io
from collections.abc import Sequence
from pathlib import Path

from counterplay.agents.cfr.solution import Solution
from counterplay.core.errors import unknown
from counterplay.core.files import PathLike, write_atomically

_FORMATS = ("png", "svg", "pdf")


def picture_format(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower().lstrip(".")) not in _FORMATS:
        raise unknown("kind of picture", suffix, _FORMATS)
    return suffix


def plot_convergence(solutions: Sequence[Solution], path: PathLike) -> None:
    """Plot the average's exploitability against iterations and time. Solve with `curve=True`."""
    from matplotlib.figure import Figure

    if not solutions:
        raise ValueError("no exploitability was measured, so there is nothing to plot")
    kind, figure = picture_format(path), Figure((10, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for solution in solutions:
        if not len(curve := solution.curve):
            raise ValueError(f"{solution} has no curve; solve it with curve=True")
        for column, panel in enumerate(panels):
            panel.loglog(curve[:, column], curve[:, 2].clip(1e-16), label=solution.info["solver"])
    for panel, label in zip(panels, ("iterations", "seconds of solving"), strict=True):
        panel.set_xlabel(label)
        panel.grid(alpha=0.3)
    games = ", ".join(dict.fromkeys(solution.game.spec for solution in solutions))
    panels[0].set_ylabel(f"exploitability in {games}", parse_math=False)
    for text in panels[0].legend().get_texts():
        text.set_parse_math(False)
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=100)
    write_atomically(path, content.getvalue())
