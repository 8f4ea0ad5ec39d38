"""`Analyst`: an agent's search with no budget, for a person who watches it deepen."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from counterplay.agents.alphazero.agent import AlphaZero
from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts.agent import UCT
from counterplay.agents.mcts.analysis import Analysis, analysis_of
from counterplay.core.agent import Agent
from counterplay.core.view import View
from counterplay.core.wrapper import Wrapper
from counterplay.kernels import rng

_ENDLESS: dict[str, Any] = {
    "simulations": None,  # which would also limit the size of the tree
    "reuse": True,
    "temperature": 0.0,
    "book": "false",
}


def searcher_of(agent: Agent) -> Any:
    """The agent that has `search()`: this one, or the one that it wraps; or else None."""
    inner = agent
    while isinstance(inner, Wrapper) and not hasattr(inner, "search"):
        inner = inner.inner
    return inner if callable(getattr(inner, "search", None)) else None


def searcher_in(agent: Agent) -> Any:
    searcher = searcher_of(agent)
    if searcher is None:
        raise ValueError(
            f"{agent} has no search(), and so cannot analyse; "
            "choose alphazero, a network that you have trained, mcts or uct"
        )
    return searcher


def _endless_twin(agent: Agent) -> UCT:
    searcher = searcher_in(agent)
    if not isinstance(searcher, UCT):
        raise ValueError(f"{agent} cannot search without a budget, as alphazero, mcts and uct can")
    options = asdict(searcher.settings) | _ENDLESS
    if isinstance(searcher, AlphaZero):
        options["root"] = "puct"  # a Gumbel root must know its budget in advance
        return AlphaZero(searcher.game, searcher.brain, **options)
    return UCT(searcher.game, **options)


class Analyst:
    """It searches as the agent does, but in a tree of its own, so the agent is not disturbed."""

    def __init__(self, agent: Agent, seed: int | None = None) -> None:
        self._twin = _endless_twin(agent)
        self._twin.reset(seed)
        self._twin.warm_up()
        self._forest = self._twin.forest
        self._view: View | None = None

    def look_at(self, view: View) -> None:
        """Turn to this position, and keep what is known of it. An `analysis` is ready at once."""
        self._twin.check(view)
        if self._view and self._view.played == view.played:
            return
        self._view = None  # until the tree is whole
        forest = self._forest
        forest.plant(view, rng.next_seed(self._twin.stream))
        forest.allow(forest.room, threads=forest.size)
        forest.run(forest.evaluator.chunk)
        self._view = view

    @contextlib.contextmanager
    def thinking(self) -> Iterator[None]:
        """Search in the background for as long as this lasts, or until there is a proof."""
        if not self._is_proven():
            self._forest.start(range(self._forest.size))
        try:
            yield
        finally:
            self._forest.stop()

    def think_until(self, visits: int) -> None:
        """Search until the position has had so many visits in all, or there is a proof."""
        forest = self._forest
        while self._visits() < visits and forest.shares[0].left > 0 and not self._is_proven():
            forest.run(forest.evaluator.chunk)

    def analysis(self) -> Analysis:
        """All that has been found of the position. Its `seconds` are not counted."""
        assert self._view
        policy = self._twin._policy_found(self._view)
        return analysis_of(self._forest, self._view, policy, seconds=0.0)

    def _visits(self) -> int:
        assert self._view
        return int(self._forest.root_rows(self._view.seat)[rows.VISITS].sum())

    def _is_proven(self) -> bool:
        assert self._view
        return self._forest.standing(self._view.seat).proof != 0
