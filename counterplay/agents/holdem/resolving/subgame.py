"""`Subgame`: the rest of a hand between two seats, from a turn or a river on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from counterplay.agents.holdem.betting_tree import ALL_IN, Menu, betting_tree, menu_of
from counterplay.agents.holdem.blueprints.blueprint import Blueprint
from counterplay.agents.holdem.blueprints.buckets import buckets_on
from counterplay.agents.holdem.blueprints.unfolding import unfolded, write_advice
from counterplay.agents.holdem.postflop.safe import SafeSolver
from counterplay.agents.holdem.postflop.solver import Point
from counterplay.agents.holdem.ranges.position import Position
from counterplay.envs.holdem.betting import EXACT, ROUNDS
from counterplay.kernels.jit import Array

_RIVER = ROUNDS - 1
_WANTED_SIZES = 0.5, 1, 2  # of a longer menu, it keeps those that are nearest to these
_SIZED_RAISES = 2  # from a subgame's start, after which only all-in is left
_MOST_POTS = 3  # in a bet; a greater all-in is seldom best, and slows solving down
# A turn needs only a sketch of the river, which is solved again when it comes.
_SKETCHED_BETS = 0.75, ALL_IN
_SKETCHED_RAISES = (ALL_IN,)
_SLACK = 0.03  # of the pot, on the bounds from such a sketch, which gives the opponent fewer bets
_FULL_EFFORT = 800_000  # numbers in a table, up to which a subgame gets all its iterations
_LEAST_EFFORT = 1 / 3  # the share of them that a bigger one gets in any case
_FLOOR = 0.01  # of the probability of a bet that is not in the tree, in reading a range
_TRUST_AFTER_ODD_BET = 0.03  # as a share of the usual, since such a range is a poor guess


def _nearest(sizes: Sequence[float], wanted: float) -> float:
    return min(sizes, key=lambda size: abs(size - wanted), default=ALL_IN)


def _menu_at(start: Position) -> Menu:
    rules = start.game.rules
    sizes = {_nearest(rules.menu[: rules.sizes], wanted) for wanted in _WANTED_SIZES}
    menu = menu_of(
        [*sizes, ALL_IN], cap=int(start.state["raises"]) + _SIZED_RAISES, most=_MOST_POTS
    )
    if start.round < _RIVER:
        menu.allow(np.s_[_RIVER, :, 0], _SKETCHED_BETS)
        menu.allow(np.s_[_RIVER, :, 1], _SKETCHED_RAISES)
    return menu


def _for_two(nodes: Array, seats: Sequence[int]) -> Array:
    """The same tree, with these seats as 0 and 1. The others' chips are then nobody's."""
    first, second = seats
    two = nodes.copy()
    two["seat"][nodes["seat"] == first] = 0
    two["seat"][nodes["seat"] == second] = 1
    two["folded"] = (nodes["folded"] >> first & 1) | (nodes["folded"] >> second & 1) << 1
    two["spent"] = 0
    two["spent"][:, :2] = nodes["spent"][:, seats]
    return two


class Subgame:
    """It is solved for one seat of the table. `ranges` has those of the two that are left."""

    def __init__(
        self, start: Position, seat: int, ranges: Array, share_of_trust: float = 1
    ) -> None:
        self._share_of_trust = share_of_trust
        self._start = start
        self._seat = seat
        self.nodes = betting_tree(start.game.rules, start.line.states[-1:], _menu_at(start))
        seats = start.live_seats
        self.solver = SafeSolver(
            _for_two(self.nodes, seats), start.shown, ranges, seats.index(seat)
        )

    def conceded_by(self, blueprint: Blueprint) -> Array:
        """[hand]: the opponent's bounds, if the seat plays the blueprint, by the nearest sizes."""
        rules = blueprint.game.rules
        guide = blueprint.guide
        tree = unfolded(rules, guide, self._start.line, self.nodes)
        for street, number in enumerate(range(self._start.round, ROUNDS)):
            boards = self.solver.boards_in(street)
            buckets = buckets_on(guide.buckets, boards, self.solver.own_hands)  # [deal, slot]
            first = buckets.min()
            is_own = (self.nodes["seat"] == self._seat) & (self.nodes["round"] == number)
            for node in np.flatnonzero(is_own).tolist():
                advice = np.zeros((buckets.max() + 1 - first, self.nodes["count"][node]))
                blueprint.game.call(write_advice, guide, tree, node, first, advice)
                self.solver.assume(node, advice[buckets - first])
        return self.solver.bounds()

    def solve(self, bounds: Array, trust: float, iterations: int) -> None:
        """The biggest trees get fewer iterations. They are those of the smallest pots."""
        effort = np.clip(_FULL_EFFORT / self.solver.regrets.size, _LEAST_EFFORT, 1)
        self.solver.solve(bounds, self._share_of_trust * trust, int(np.ceil(effort * iterations)))

    def policy(self, position: Position, node: int) -> Array:
        """[hand, numbered action], at a position and its node."""
        return position.by_number(self.nodes, node, self.solver.policy(Point(node)))

    def on_river(self, node: int, start: Position) -> tuple[Subgame, Array]:
        """The subgame after a node that ends the turn, and the bounds that this one leaves it."""
        point = Point(node, start.shown[-1:])
        bounds = self.solver.bounds(point) + _SLACK * start.state["pot"]
        return Subgame(start, self._seat, self.solver.ranges_at(point)), bounds

    def after_odd_bet(self, node: int, start: Position) -> tuple[Subgame, Array]:
        """The same after a bet that a node lacks. It likely comes from hands that make another."""
        ranges = self.solver.ranges_at(Point(node))
        children = self.nodes[self.nodes["first"][node] :][: self.nodes["count"][node]]
        betting = self.solver.policy(Point(node)) @ (children["action"] >= EXACT)
        ranges[self.solver.seat_at(Point(node))] *= betting + _FLOOR
        nested = Subgame(start, self._seat, ranges, _TRUST_AFTER_ODD_BET)
        return nested, self.solver.bounds(Point(node))
