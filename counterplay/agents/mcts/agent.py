"""The MCTS agent: how long it searches, and what it plays."""

import math
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts.forest import Forest
from counterplay.agents.mcts.settings import DEFAULT_SIMULATIONS, Settings
from counterplay.core import rng
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.jit import Array
from counterplay.core.view import View

_CHUNK = 256  # simulations between looks at the clock and at the root


@dataclass(frozen=True)
class Analysis:
    """What a search found. Arrays are by action, and values are returns of the seat to move."""

    policy: Array
    visits: Array
    values: Array  # NaN for an action that was not tried
    value: float
    proven: int  # 1 for a proven win, -1 for a proven loss, else 0
    simulations: int
    seconds: float


class UCT(Agent):
    """Plain Monte Carlo tree search: UCB1, random playouts, and the most visited move."""

    Options = Settings
    searches = True

    def __init__(self, game: Game, **options: Any) -> None:
        super().__init__(game)
        self.settings = Settings(**options)
        self.settings.check(game)

    @cached_property
    def forest(self) -> Forest:
        settings = self.settings
        nodes = settings.simulations or (math.inf if settings.seconds else DEFAULT_SIMULATIONS)
        return Forest(self.game, settings, nodes)

    def policy(self, view: View) -> Array:
        self.check(view)
        if view.action_mask.sum() == 1:
            return view.action_mask.astype(float)
        return self.search(view).policy

    def search(self, view: View) -> Analysis:
        self.check(view)
        began, forest, settings = time.perf_counter(), self.forest, self.settings
        forest.plant(view, rng.next_seed(self.stream))
        deadline = began + (settings.seconds or math.inf)
        budget = settings.simulations or (
            rows.MAX_VISITS if settings.seconds else DEFAULT_SIMULATIONS
        )
        own = budget - (forest.size - 1) * (budget // forest.size)
        try:
            forest.start(dict.fromkeys(range(1, forest.size), budget // forest.size))
            while own or forest.is_running:
                if chunk := min(own, _CHUNK):
                    forest.run(chunk)
                    own -= chunk
                else:
                    forest.wait(0.001)
                if time.perf_counter() > deadline or self._is_decided(view):
                    break
        finally:
            forest.stop()
        return self._analysis(view, time.perf_counter() - began)

    def _is_decided(self, view: View) -> bool:
        return self.settings.solver and _proof(self.forest.root_rows(view.seat)) != 0

    def _analysis(self, view: View, seconds: float) -> Analysis:
        root, game = self.forest.root_rows(view.seat), self.game
        visits, proofs = root[rows.VISITS], np.sign(root[rows.PROOF])
        with np.errstate(invalid="ignore"):
            shares = np.where(proofs, (proofs + 1) / 2, root[rows.TOTAL] / visits)
        values = game.min_return + shares * (game.max_return - game.min_return)
        policy = self._policy(root, shares)
        value = float(np.nansum(policy * values))
        simulations = self.forest.simulations
        return Analysis(
            policy, visits.astype(int), values, value, _proof(root), simulations, seconds
        )

    def _policy(self, root: Array, shares: Array) -> Array:
        settings, proofs = self.settings, np.sign(root[rows.PROOF])
        weights = root[rows.AVERAGE if settings.selection == "regret-matching" else rows.VISITS]
        searched = root[rows.PRIOR] > 0
        best_kind = searched & (proofs == proofs[searched].max())  # won, else open, else lost
        weights = np.where(best_kind, weights + 1e-9, 0)
        temperature = settings.temperature
        if temperature is None:
            temperature = float(self.game.simultaneous)
        if temperature:
            weights = (weights / weights.max()) ** (1 / temperature)
        else:
            best = np.lexsort((np.nan_to_num(shares), weights))[-1]
            weights = np.arange(len(weights)) == best
        return weights / weights.sum()


class MCTS(UCT):
    """Monte Carlo tree search, with the strongest measured options for the game."""

    def __init__(self, game: Game, **options: Any) -> None:
        super().__init__(game, **{**game.search_defaults, **options})


def _proof(root: Array) -> int:
    """Whether the root is proven won (1) or lost (-1)."""
    return int(np.sign(root[rows.PROOF][root[rows.PRIOR] > 0].max()))
