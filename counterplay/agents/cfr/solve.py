"""`solve`: running a solver until it is told to stop."""

import time

from counterplay.agents.cfr.strategy import Strategy, observation_keys
from counterplay.agents.cfr.tabular import VARIANTS, TabularSolver
from counterplay.core.errors import Interrupted, unknown
from counterplay.core.game import Game
from counterplay.core.options import Count, checked
from counterplay.core.progress import Progress
from counterplay.core.registry import GameLike, load
from counterplay.measure.tree import tree_of

_CHUNK_SECONDS = 0.05  # Ctrl-C is noticed between chunks


def solve(
    game: GameLike, solver: str = "cfr+", iterations: int = 1000, *, progress: bool | None = None
) -> Strategy:
    """An agent that plays the solver's average strategy.

    Ctrl-C raises `Interrupted`, with the strategy so far.
    """
    if solver not in VARIANTS:
        raise unknown("solver", solver, VARIANTS)
    iterations = checked("iterations", iterations, Count)
    tree = tree_of(load(game))
    observations, names = tree.rows
    running = TabularSolver(tree, VARIANTS[solver])

    def strategy() -> Strategy:
        info = {"solver": solver, "iterations": running.iterations}
        observed = observation_keys(observations)
        return Strategy(tree.game, tree.keys, observed, names, running.average(), info)

    chunk = 1
    try:
        with Progress(solver, iterations, progress) as bar:
            while running.iterations < iterations:
                began = time.perf_counter()
                running.iterate(min(chunk, iterations - running.iterations))
                chunk *= 2 if time.perf_counter() - began < _CHUNK_SECONDS else 1
                bar.update(running.iterations)
    except KeyboardInterrupt:
        raise Interrupted(strategy()) from None
    return strategy()


def cfr(game: Game, iterations: Count = 1000) -> Strategy:
    """The average strategy of counterfactual regret minimisation."""
    return solve(game, "cfr", iterations)


def cfr_plus(game: Game, iterations: Count = 1000) -> Strategy:
    """The average strategy of CFR+, which converges much faster."""
    return solve(game, "cfr+", iterations)
