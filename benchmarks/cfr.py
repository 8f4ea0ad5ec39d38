"""The speed of the CFR solvers."""

import contextlib
import importlib
import io
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

import pyspiel

import counterplay as cp
from benchmarks.timing import Row, rate, versus


def repeated(step: Callable[[], Any], count: int) -> Callable[[], int]:
    return lambda: len([step() for _ in range(count)])


class LiteEFG:
    """One of LiteEFG's solvers on Leduc, driven as its own training script does."""

    def __init__(self, name: str) -> None:
        import LiteEFG as lite

        with contextlib.redirect_stdout(io.StringIO()):
            self.graph = importlib.import_module(f"LiteEFG.baselines.{name}").graph()
            self.env = lite.OpenSpielEnv(pyspiel.load_game("leduc_poker"), "Enumerate")
        self.env.set_graph(self.graph)

    def iterate(self) -> None:
        self.graph.update_graph(self.env)
        self.env.update_strategy(self.graph.current_strategy())


def run(arguments: Namespace) -> Iterator[Row]:
    work = "Leduc CFR+ iterations"
    ours = rate(lambda: cp.solve("leduc", "cfr+", 5000).info["iterations"])
    spiel = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))
    yield versus(
        work, ours, "OpenSpiel", rate(repeated(spiel.evaluate_and_update_policy, 5)), "250x"
    )
    yield versus(work, ours, "LiteEFG", rate(repeated(LiteEFG("CFRplus").iterate, 20)), "40x")
