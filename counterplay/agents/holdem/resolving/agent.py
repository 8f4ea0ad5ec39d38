"""`resolve` and `search`, after Libratus and Pluribus (Brown and Sandholm 2017 and 2019).

To *re-solve* is to work out the rest of the hand anew, with every hand told apart. It is *safe* if
no hand of the opponent's can win more from the new strategy than it could from the old one. That
takes two seats and a turn. Elsewhere they search the present round, by sampling.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar

import numpy as np

from counterplay.agents.holdem.betting_tree import child_by
from counterplay.agents.holdem.blueprints.blueprint import Blueprint, blueprint_from
from counterplay.agents.holdem.blueprints.search import FLOOR, searched
from counterplay.agents.holdem.blueprints.translation import OFF_TREE, anchor_of
from counterplay.agents.holdem.ranges.position import Position, RangeAgent, ranges_at
from counterplay.agents.holdem.resolving import version_one
from counterplay.agents.holdem.resolving.subgame import Subgame
from counterplay.core.agent import require_game
from counterplay.core.game import Game
from counterplay.envs.holdem.betting import ROUNDS
from counterplay.envs.holdem.game import Holdem
from counterplay.kernels.jit import Array
from counterplay.support.options import Range

Result = TypeVar("Result")

_ROUND_OF = {"flop": 1, "turn": 2, "river": 3}
_ITERATIONS = 150
_TRUST = 0.3
_TRAVERSALS = 60_000
# Of any action's probability, in reading a range: others may not play as the blueprint does.
_OWN_FLOOR = 1e-6
_OTHER_FLOOR = 0.01
_FIRST_LADDERS = "blueprint:version=1", "river", 2  # a blueprint, a street and the players
_KEPT = 16  # subgames and searches


class Effort(NamedTuple):
    """The options of `resolve`, which explains them."""

    round: int = _ROUND_OF["flop"]
    iterations: int = _ITERATIONS
    trust: float = _TRUST
    traversals: int = _TRAVERSALS


class Thinker(RangeAgent):
    """It plays its blueprint before the round of its `effort`, and thinks from then on."""

    def __init__(self, game: Game, blueprint: Blueprint, effort: Effort) -> None:
        super().__init__(game)
        self.blueprint = blueprint
        self._effort = effort

    def policies(self, position: Position, hands: Array) -> Array:
        if self._is_solved(position):
            subgame, node = self.locate(position, position.seat)
            return subgame.policy(position, node)[hands]
        if position.round < self._effort.round and self._is_in_blueprint(position):
            return self.blueprint.policies(position, hands)
        return self._kept(position.key, lambda: self._searched(position))[hands]

    def _is_solved(self, position: Position) -> bool:
        is_late = position.round >= max(self._effort.round, _ROUND_OF["turn"])
        return is_late and len(position.live_seats) == 2 and self.game.rules.rounds == ROUNDS

    def _is_in_blueprint(self, position: Position) -> bool:
        """Whether it has a node for the position, if bets are taken for the nearest sizes."""
        return bool(anchor_of(self.blueprint.guide, position.line) != OFF_TREE)

    def _searched(self, position: Position) -> Array:
        floors = np.full(self.game.num_players, FLOOR)
        ranges = functools.partial(ranges_at, play=self.blueprint.policies, floors=floors)
        return searched(self.blueprint, position, ranges, self._effort.traversals)

    # Re-solving

    def locate(self, position: Position, seat: int) -> tuple[Subgame, int]:
        """The solved subgame that holds a position, and its node there.

        One begins with each round. A bet that is not in it begins another, in which the bettor may
        get no more than its best action in the old one would have given it.
        """
        start = position.start_of_round()
        while len(start.live_seats) > 2:
            start = position.before(len(start) + 1)
        subgame = self._subgame(start, seat, functools.partial(self._at_start, seat))
        node = 0
        for step in range(len(start), len(position)):
            child = child_by(subgame.nodes, node, position.line.actions[step])
            if child < 0:
                after_odd_bet = functools.partial(subgame.after_odd_bet, node)
                subgame = self._subgame(position.before(step + 1), seat, after_odd_bet)
            node = max(child, 0)
        return subgame, node

    def _subgame(
        self, start: Position, seat: int, set_up: Callable[[Position], tuple[Subgame, Array]]
    ) -> Subgame:
        def solved() -> Subgame:
            subgame, bounds = set_up(start)
            subgame.solve(bounds, self._effort.trust, self._effort.iterations)
            return subgame

        return self._kept((*start.key, -1 - seat), solved)

    def _at_start(self, seat: int, start: Position) -> tuple[Subgame, Array]:
        """A round's first subgame, and its bounds: from the turn's, or else from the blueprint."""
        before = start.before(len(start) - 1)
        if not self._is_solved(before):
            subgame = Subgame(start, seat, self._ranges_at(start, seat))
            return subgame, subgame.conceded_by(self.blueprint)
        turn, node = self.locate(before, seat)
        return turn.on_river(child_by(turn.nodes, node, start.line.actions[-1]), start)

    def _ranges_at(self, start: Position, seat: int) -> Array:
        """Of the two that are left. The other is taken to play as the blueprint does."""

        def play(earlier: Position, hands: Array) -> Array:
            return (self if earlier.seat == seat else self.blueprint).policies(earlier, hands)

        floors = np.ones(self.game.num_players)
        floors[start.live_seats] = _OTHER_FLOOR
        floors[seat] = _OWN_FLOOR
        return ranges_at(start, play, floors)[start.live_seats]

    # Remembering

    @functools.cached_property
    def _results(self) -> dict[tuple[int, ...], Any]:
        """The latest last. Each depends on its position alone, so twins share them."""
        return {}

    def _kept(self, key: tuple[int, ...], work: Callable[[], Result]) -> Result:
        result: Result | None = self._results.pop(key, None)
        self._results[key] = result = work() if result is None else result
        for old in list(self._results)[:-_KEPT]:
            self._results.pop(old, None)
        return result

    def twin(self) -> Self:
        twin = super().twin()
        twin._results = self._results
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_results"}


def resolve(
    game: Game,
    blueprint: Any = "blueprint",
    street: Literal["flop", "turn", "river"] = "turn",
    iterations: Annotated[int, Range(1, 10**6)] = _ITERATIONS,
    trust: Annotated[float, Range(0, 100)] = _TRUST,
    traversals: Annotated[int, Range(100, 10**9)] = _TRAVERSALS,
) -> RangeAgent:
    """Hold'em: the blueprint, and then safe re-solving from the turn on.

    Where more than two are left, or the blueprint has no answer, it searches the round instead.
    Heads-up, `blueprint='blueprint:version=1',street=river` is version 1's `best`, with its solver.

    Args:
        game: Hold'em with all four rounds, for 2 to 6.
        blueprint: A result of the solver `blueprint`, or its file; by default the shipped one.
        street: The round in which it begins to think. The flop is searched, and not solved.
        iterations: Of each solve; as few as a third of them for the biggest trees.
        trust: How much it counts on the hands that the opponent probably holds. At 0 it only
            guards against the worst.
        traversals: Those of Monte Carlo CFR in each search.

    Returns:
        An `Agent`.

    Example:
        >>> cp.match("limit-holdem", ["resolve:iterations=20", "equity"], games=4).forfeits
        []
    """
    require_game("resolve", game, Holdem)
    if game.rules.rounds != ROUNDS:
        raise ValueError(f"resolve needs a river, which {game.spec} lacks; `search` does not")
    trained = blueprint_from(blueprint, game)
    if (blueprint, street, game.num_players) == _FIRST_LADDERS:
        return version_one.Resolver(game, trained, iterations, trust)
    return Thinker(game, trained, Effort(_ROUND_OF[street], iterations, trust, traversals))


class Search(Thinker):
    """Hold'em for 2 to 6: the blueprint before the flop, and otherwise a search of the round.

    It searches before the flop too, after a bet that the blueprint's tree lacks. Once two are left
    on the turn, it solves the rest of the hand as `resolve` does.

    Args:
        game: A game of hold'em.
        blueprint: A result of the solver `blueprint`, or its file; by default the shipped one.
        traversals: Those of Monte Carlo CFR for each decision.

    Example:
        >>> cp.match("limit-holdem", ["search:traversals=1000", "equity"], games=2).forfeits
        []
    """

    def __init__(
        self,
        game: Game,
        blueprint: Any = "blueprint",
        traversals: Annotated[int, Range(100, 10**9)] = _TRAVERSALS,
    ) -> None:
        require_game("search", game, Holdem)
        super().__init__(game, blueprint_from(blueprint, game), Effort(traversals=traversals))

    def _is_in_blueprint(self, position: Position) -> bool:
        node = 0
        for action in position.line.actions:
            node = child_by(self.blueprint.guide.nodes, node, action)
            if node < 0:
                return False
        return True
