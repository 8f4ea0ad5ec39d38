"""The speed of the CFR solvers."""

import contextlib
import importlib
import io
import math
import time
import tracemalloc
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyspiel

import counterplay as cp
from benchmarks.timing import Row, rate, versus
from counterplay.agents.cfr.tabular import CFR_PLUS, Run, layout_of
from counterplay.measure.sequences import exploitability_of
from counterplay.measure.tree import Tree

TARGET = 1e-4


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
        keeps_own_average = name == "DCFR"
        self.strategy = self.graph.current_strategy(*["average-iterate"] * keeps_own_average)
        self.averaging = "last-iterate" if keeps_own_average else "linear-avg-iterate"

    def iterate(self) -> None:
        self.graph.update_graph(self.env)
        self.env.update_strategy(self.strategy)

    def exploitability(self) -> float:
        return sum(self.env.exploitability(self.strategy, self.averaging)) / 2


def seconds_to_target(step: Callable[[], Any], exploitability: Callable[[], float]) -> float:
    """A rival's time in its iterations alone, measuring after each 3% more of them."""
    seconds, done = 0.0, 0
    while not done or exploitability() > TARGET:
        count, began = 1 + int(0.03 * done), time.perf_counter()
        repeated(step, count)()
        seconds, done = seconds + time.perf_counter() - began, done + count
        if done > 4000:  # a solver that needs more is not the rival's best
            return math.inf
    return seconds


def race_rows(leduc: Any) -> Iterator[Row]:
    """Our time includes measuring and making the agent; the rivals' does not."""
    ours = 1 / rate(lambda: bool(cp.solve("leduc", "dcfr", target=TARGET)))
    spiel = pyspiel.CFRPlusSolver(leduc)
    slow = seconds_to_target(
        spiel.evaluate_and_update_policy,
        lambda: pyspiel.exploitability(leduc, spiel.average_policy()),
    )
    lite = {}
    for name in "CFRplus", "DCFR", "PCFR":
        solver = LiteEFG(name)
        lite[name] = seconds_to_target(solver.iterate, solver.exploitability)
    best = min(lite, key=lite.__getitem__)
    for rival, seconds, target in (
        ("OpenSpiel CFR+", slow, "300x"),
        (f"LiteEFG {best}", lite[best], "40x"),
    ):
        work = "Leduc to exploitability 1e-4, `dcfr`"
        yield Row(
            work, f"{ours:.3g} s", f"{rival} {seconds:.3g} s", f"{seconds / ours:,.0f}x", target
        )


def scaling_row(game: str) -> Row:
    cp.solve("leduc", iterations=1)  # compile
    tracemalloc.start()
    began = time.perf_counter()
    tree = Tree(cp.load(game))
    built, held = time.perf_counter() - began, tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    nodes, cfr = len(tree.nodes), Run(tree.form, layout_of(tree.form), CFR_PLUS)
    iteration = 1 / rate(lambda: cfr.iterate(0, 10) or 10)
    score = 1 / rate(lambda: bool(exploitability_of(tree.form, cfr.work.behaviour)))
    each = f"{held / nodes:.0f} bytes, {built / nodes * 1e9:.0f} ns to build, "
    each += f"{iteration / nodes * 1e9:.1f} ns an iteration, {score / nodes * 1e9:.0f} ns to score"
    return Row(f"`{game}`, for each of {nodes:,} nodes", each, target="in line")


def run(arguments: Namespace) -> Iterator[Row]:
    def ours(solver: str, iterations: int) -> Callable[[], float]:
        return partial(rate, lambda: cp.solve("leduc", solver, iterations).info["iterations"])

    def theirs(step: Callable[[], Any], count: int) -> Callable[[], float]:
        return partial(rate, repeated(step, count))

    work, leduc = "Leduc CFR+ iterations", pyspiel.load_game("leduc_poker")
    spiel = theirs(pyspiel.CFRPlusSolver(leduc).evaluate_and_update_policy, 5)
    yield versus(work, ours("cfr+", 5000), "OpenSpiel", spiel, "250x")
    yield versus(work, ours("cfr+", 5000), "LiteEFG", theirs(LiteEFG("CFRplus").iterate, 20), "40x")
    yield from race_rows(leduc)

    spiel = theirs(pyspiel.ExternalSamplingMCCFRSolver(leduc).run_iteration, 1000)
    yield versus(
        "Leduc MCCFR iterations, external", ours("mccfr", 300_000), "OpenSpiel", spiel, "20x"
    )

    nash = cp.solve("leduc")
    seconds = 1 / rate(lambda: bool(cp.exploitability("leduc", nash)))
    yield Row("exact exploitability in Leduc", f"{1000 * seconds:.2f} ms", target="5 ms")
    yield from map(scaling_row, ["leduc", "leduc:players=3"])
