"""The options of `mcts`, and which of them a game allows."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from counterplay.agents.mcts import search, selection
from counterplay.agents.mcts.pool import MAX_VISITS
from counterplay.core import contract
from counterplay.core.game import Game
from counterplay.core.options import Range
from counterplay.core.threads import Threads

DEFAULT_SIMULATIONS = 10_000
Seconds = Annotated[float, Range(0.001, 10**6)]

_RULES = {  # each with its usual weight of exploration, for values from 0 to 1
    "ucb1": (selection.UCB1, 0.7),
    "tuned": (selection.TUNED, 1.0),
    "puct": (selection.PUCT, 1.5),
    "regret-matching": (selection.REGRET_MATCHING, 0.5),
}
_PLAYOUTS = {"uniform": search.UNIFORM, "fused": search.FUSED}


@dataclass(frozen=True)
class Settings:
    """The defaults here are plain UCT. `mcts` starts from the game's `search_defaults` instead."""

    # The budget of a move. The first limit reached ends the search.
    simulations: Annotated[int, Range(1, MAX_VISITS)] | None = None
    seconds: Seconds | None = None

    selection: Literal["ucb1", "tuned", "puct", "regret-matching"] = "ucb1"
    exploration: Annotated[float, Range(0, 10)] | None = None
    rave: bool = False
    rave_bias: Annotated[float, Range(0, 1)] = (
        0.001  # a real sample is worth 1 + bias * n of AMAF's
    )
    playout: Literal["uniform", "fused"] = "uniform"
    expand_after: Annotated[int, Range(1, 10**6)] = 1  # the visits of an edge before it gets a node
    solver: bool = False  # back up proven wins and losses
    # Moves are drawn by visits ** (1 / temperature). The default is 0, the most visited move,
    # except that simultaneous games need a mixed strategy and have 1.
    temperature: Annotated[float, Range(0, 10)] | None = None

    trees: Threads = 1  # searched at the same time, and added up at the root
    threads: Threads = 1  # on each tree
    virtual_loss: bool = True
    memory: Annotated[float, Range(0.25, 8000)] = 1024  # MiB, for all the trees

    def check(self, game: Game) -> None:
        """Refuse what cannot work on this game, with the reason."""
        if game.has_hidden_information:
            raise ValueError(
                f"tree search needs a game of perfect information, and {game.spec} has hidden "
                "information; use cfr+ for it"
            )
        alternating = not (game.simultaneous or game.has_chance)
        regrets = self.selection == "regret-matching"
        needs: dict[str, tuple[Any, bool, str]] = {
            "rave": (self.rave, not game.simultaneous and not regrets, "turns and a UCB selection"),
            "solver": (
                self.solver,
                alternating and game.num_players == 2 and not regrets,
                "two players who take turns, no chance, and a UCB selection",
            ),
            "playout=fused": (
                self.playout == "fused",
                contract.offers(game.rules, "playout"),
                "a game with a playout of its own",
            ),
        }
        for option, (wanted, possible, condition) in needs.items():
            if wanted and not possible:
                raise ValueError(f"{option} needs {condition}; it cannot be used on {game.spec}")

    def plan(self, game: Game) -> search.Plan:
        rule, usual = _RULES[self.selection]
        exploration = usual if self.exploration is None else self.exploration
        return search.Plan(
            selection.Selection(rule, float(exploration), self.rave, float(self.rave_bias)),
            game.num_players,
            float(game.min_return),
            float(game.max_return) + (game.max_return == game.min_return),
            self.expand_after,
            _PLAYOUTS[self.playout],
            self.solver,
            shared=self.threads > 1,
            virtual_loss=self.virtual_loss,
        )
