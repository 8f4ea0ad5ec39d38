"""The options of a search with a network: those of `mcts`, and a few more."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from counterplay.agents.mcts import worker
from counterplay.agents.mcts.pool import MAX_VISITS
from counterplay.agents.mcts.settings import Settings as TreeSettings
from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.kernels.jit import Array
from counterplay.support.options import Range

USUAL_SIMULATIONS = 400
HOTTEST = 100  # temperature
_GUMBEL_UP_TO = 100  # simulations
_NODES_A_SIMULATION = 2  # that there is room for, since forced moves add nodes of their own
_FOR_PLAYOUTS = "playout", "priors", "weights", "expand_after"
_NOT_FOR_GUMBEL = "reuse", "ponder", "early_stop"


def require_supported(game: Game) -> None:
    if game.has_hidden_information or game.num_players != 2:
        raise ValueError(f"AlphaZero needs two players and perfect information, unlike {game.spec}")


def worlds_for(simulations: int) -> int:
    return max(math.isqrt(simulations // 6), 1)


@dataclass(frozen=True)
class SearchSettings(TreeSettings):
    """`for_game` fills in the defaults that depend on the game and on the budget."""

    usual_simulations: ClassVar[int] = USUAL_SIMULATIONS  # where no limit is given
    usual_temperature: ClassVar[float | None] = None  # of a search

    # With 0 there is no search. With `seconds` or a clock, the default is no limit.
    simulations: Annotated[int, Range(0, MAX_VISITS)] | None = USUAL_SIMULATIONS
    selection: Literal["ucb1", "tuned", "puct", "regret-matching"] = "puct"
    exploration: Annotated[float, Range(0, 10)] | None = 0.7
    # A bare policy is so sharp that it takes a high one to come near random play.
    temperature: Annotated[float, Range(0, HOTTEST)] | None = None

    # How the first move of a simulation is chosen: see mcts/gumbel.py. "puct" is like the others.
    root: Literal["gumbel", "puct"] = "puct"
    considered: Annotated[int, Range(2, 1024)] = 16  # the actions that a Gumbel root samples
    worlds: Annotated[int, Range(1, 1024)] = 4  # under a Gumbel root, in a simultaneous game

    # For a network in torch.
    leaves: Annotated[int, Range(1, 1024)] = 8  # of one tree, that are asked about at once
    device: str = "cpu"

    @classmethod
    def for_game(cls, game: Game, given: Mapping[str, Any]) -> Self:
        """The settings of an agent that was given these options."""
        require_supported(game)
        simulations = given.get("simulations")
        needs_puct = given.get("threads", 1) > 1 or any(map(given.get, _NOT_FOR_GUMBEL))
        is_small = simulations is not None and simulations <= _GUMBEL_UP_TO
        suits_gumbel = (game.simultaneous or is_small) and not needs_puct
        root = given.get("root", "gumbel" if suits_gumbel else "puct")

        defaults: dict[str, Any] = {"root": root, "simulations": None}
        has_scores = given.get("selection") != "regret-matching"
        if has_scores and simulations != 0:
            defaults["temperature"] = cls.usual_temperature
        if game.is_alternating and has_scores:
            defaults["solver"] = True
            if root == "puct":
                defaults["early_stop"] = 0.5
                # Reuse is memory, which rules out an exact score. So does a limit in seconds.
                defaults["reuse"] = given.get("seconds") is not None
        if root == "gumbel":
            defaults["leaves"] = 1
            if game.simultaneous:  # few actions and worlds, so that each is searched deeply
                defaults["considered"] = max(game.num_actions // 4, 6)
                defaults["worlds"] = worlds_for(simulations or cls.usual_simulations)
        return cls(**(defaults | dict(given))).checked_for(game)

    def checked_for(self, game: Game) -> Self:
        for name in _FOR_PLAYOUTS:
            if getattr(self, name) != getattr(TreeSettings, name):
                raise ValueError(f"{name} is for mcts; here the network takes the playouts' place")
        if self.root == "gumbel":
            for name in _NOT_FOR_GUMBEL:
                if getattr(self, name):
                    raise ValueError(f"{name} needs root=puct")
            if self.threads > 1:
                raise ValueError("threads needs root=puct; a Gumbel root takes trees instead")
        if not self.virtual_loss:
            raise ValueError("a search with a network needs virtual_loss")
        return super().checked_for(game)

    def worlds_in(self, game: Game) -> int:
        if self.root != "gumbel" or not game.simultaneous:
            return 1
        return max(min(self.worlds, (self.simulations or self.usual_simulations) // 2), 1)

    def most_nodes(self, game: Game) -> int | None:
        nodes = super().most_nodes(game)
        if self.simulations == 0:
            nodes = 1
        if nodes is None:
            return None
        return _NODES_A_SIMULATION * (nodes + 2 * self.worlds_in(game) * self.trees)

    def equal_actions(self, view: View) -> Array:
        """None, since a network's opinions of equal moves differ, and its play varies by them."""
        return view.game.symmetries[0]

    def budget(self, view: View) -> tuple[int, float]:
        if self.simulations is None and self.seconds is None and view.time_left is None:
            return self.usual_simulations, math.inf
        return super().budget(view)

    def plan(self, game: Game) -> worker.Plan:
        considered = self.considered if self.root == "gumbel" else 0
        return super().plan(game)._replace(expand_after=0, stop_at_leaf=True, considered=considered)


class SidesSettings(SearchSettings):
    """A network of sides is quick, and its seats gain little by guessing each other's move."""

    usual_simulations = 1600
    usual_temperature = 0.0
