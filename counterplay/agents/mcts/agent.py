"""The MCTS agent: how long it searches, and what it plays. The package's docstring is a map."""

import time
from typing import Any

import numpy as np

from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts.analysis import Analysis, analysis_of, means_of
from counterplay.agents.mcts.forest import Forest
from counterplay.agents.mcts.settings import Settings
from counterplay.core.agent import Agent, certain
from counterplay.core.capabilities import Capabilities
from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.kernels import rng
from counterplay.kernels.jit import Array

_WORTH_THREADS = 0.001  # seconds; with less, waiting for threads to get a core would lose on time
_WAIT_SECONDS = 0.001  # between looks at the clock, once only other threads have work left
_TINY = 1e-9  # a weight that lets a move with no visits be chosen if there is no other

# For searches whose result must not depend on a book, on luck in stopping, or on earlier ones.
THOROUGH: dict[str, Any] = {"book": "false", "early_stop": 0.0, "reuse": False}


def among_best_proven(root: Array, weights: Array) -> Array:
    """Only the proven wins keep a weight if there are any, and proven losses only if all are."""
    proofs = np.sign(root[rows.PROOF])
    is_searched = root[rows.PRIOR] > 0
    is_candidate = is_searched & (proofs == proofs[is_searched].max())
    return np.where(is_candidate, weights + _TINY, 0)


class UCT(Agent):
    """Plain Monte Carlo tree search: UCB1, random playouts, and the most visited move."""

    Options = Settings

    def __init__(self, game: Game, **options: Any) -> None:
        super().__init__(game)
        self._set_up(Forest(game, Settings(**options).checked_for(game)))

    def _set_up(self, forest: Forest) -> None:
        self.forest = forest
        self.settings = forest.settings
        self.book = self.settings.opening_book(self.game)

    def _declared(self) -> Capabilities:
        memory = self.settings.reuse or self.settings.ponder
        return super()._declared()._replace(memory=memory, searches=True, interleaves=True)

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self.forest.forget()

    def warm_up(self) -> None:
        if not self.forest.is_warm and (view := self.first_view()):
            super().warm_up()
            self.forest.warm_up(view)

    def observe(self, view: View) -> None:
        """Think on while the opponent does."""
        self.check(view, to_move=False)
        self.forest.stop()
        if self.settings.ponder and not (view.is_to_move or view.is_terminal):
            self.warm_up()
            self.forest.plant(view, rng.next_seed(self.stream))
            self.forest.allow(self.forest.room, threads=self.forest.size)
            self.forest.start(range(self.forest.size))

    def close(self) -> None:
        self.forest.stop()

    def policy(self, view: View) -> Array:
        """The only legal move, or else the book's, or else what a search finds."""
        self.check(view)
        legal = view.legal_actions()
        if len(legal) == 1:
            return certain(view, legal[0])
        book_moves = self.book.moves(view) if self.book else []
        if book_moves:
            return certain(view, book_moves[0])
        self._think(view)
        self._searched = view
        return self._policy_found(view)

    def visits_at(self, view: View) -> Array | None:
        if vars(self).pop("_searched", None) is not view:
            return None
        visits = analysis_of(self.forest, view, self._policy_found(view), seconds=0).visits
        return visits if visits.any() else None

    def search(self, view: View) -> Analysis:
        """Search a position within the agent's budget, even if its move is forced or in the book.

        Args:
            view: The view of a seat that is to move, from `state.view(seat)`.

        Returns:
            An `Analysis`, with each move's visits, value and main line, and the policy.

        Example:
            >>> game = cp.load("rps", matrix=[[1, 1], [-1, -1]])  # seat 0 wins with action 0
            >>> bot = cp.agent("mcts:simulations=500", game, seed=0)
            >>> analysis = bot.search(game.new_state().view(0))
            >>> int(analysis.visits.argmax()), analysis.values.tolist()
            (0, [1.0, -1.0])
        """
        self.check(view)
        seconds = self._think(view)
        return analysis_of(self.forest, view, self._policy_found(view), seconds)

    def _think(self, view: View) -> float:
        """Search the view, and return the seconds that it took."""
        self.warm_up()  # so that a budget in seconds is not spent on compiling
        began = time.perf_counter()
        simulations, seconds = self._budget(view)
        self.forest.forget(unless_freed_in=seconds)
        self._plant(view)
        try:
            self._simulate(view.seat, min(simulations, self.forest.room), seconds, began)
        finally:
            self.forest.stop()
        return time.perf_counter() - began

    def _budget(self, view: View) -> tuple[int, float]:
        return self.settings.budget(view)

    def _plant(self, view: View) -> None:
        self.forest.plant(view, rng.next_seed(self.stream))

    def _simulate(self, seat: int, simulations: int, seconds: float, began: float) -> None:
        """Run simulations until either budget is spent, or more of them would change nothing."""
        forest = self.forest
        threads = forest.size if seconds > _WORTH_THREADS else 1
        forest.allow(simulations, threads)
        forest.start(range(1, threads))

        own = forest.shares[0]
        while not forest.is_stopping:
            if own.left > 0:
                forest.run(forest.evaluator.chunk)
            elif forest.is_running:
                forest.wait(_WAIT_SECONDS)
            else:
                return
            done = forest.simulations
            elapsed = time.perf_counter() - began
            left_at_this_pace = (done + 1) * (seconds / elapsed - 1)
            left = min(simulations - done, left_at_this_pace)
            if left_at_this_pace <= 0 or self._is_decided(seat, left):
                return

    def _is_decided(self, seat: int, simulations_left: float) -> bool:
        """Whether the result is proven, or the runner-up is unlikely to catch up in time."""
        standing = self.forest.standing(seat)
        if standing.proof:
            return True
        share = self.settings.early_stop
        return share > 0 and standing.second + share * simulations_left < standing.best

    def _policy_found(self, view: View) -> Array:
        """The most visited move, or with a temperature a mix."""
        root = self.forest.root_rows(view.seat)
        by_regrets = self.settings.selection == "regret-matching"
        weights = root[rows.AVERAGE] if by_regrets else root[rows.VISITS]
        weights = among_best_proven(root, weights)

        temperature = self.settings.temperature
        if temperature is None:
            temperature = 1.0 if self.game.simultaneous else 0.0
        if temperature:
            weights = (weights / weights.max()) ** (1 / temperature)
            return weights / weights.sum()
        worst_to_best = np.lexsort((self._tie_breaks(view, root), weights))
        return certain(view, worst_to_best[-1])

    def _tie_breaks(self, view: View, root: Array) -> Array:
        """[action]: a score, for choosing between moves with equally many visits."""
        return np.nan_to_num(means_of(root))


class MCTS(UCT):
    """Monte Carlo tree search, with the strongest measured options for the game."""

    def __init__(self, game: Game, **options: Any) -> None:
        defaults = dict(game.search_defaults)
        changes_rule = "selection" in options and options["selection"] != defaults.get("selection")
        if changes_rule or options.get("rave") is False:
            defaults.pop("exploration", None)  # it was tuned for the game's own choice of those
        if options.get("selection") == "regret-matching":
            defaults |= {"rave": False, "solver": False, "early_stop": 0.0, "temperature": None}
        super().__init__(game, **(defaults | options))
