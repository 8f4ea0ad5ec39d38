"""`resolve` as version 1 of the ladders has it. Nothing here may play differently."""

import itertools

import numpy as np

from counterplay.agents.cfr.gadgets import Gadget, Hands, Resolve
from counterplay.agents.holdem.betting_tree import ALL_IN, betting_tree, child_by, menu_of
from counterplay.agents.holdem.blueprints.blueprint import Blueprint
from counterplay.agents.holdem.ranges.position import Position, RangeAgent, ranges_at
from counterplay.agents.holdem.ranges.range_solver import RangeSolver
from counterplay.agents.holdem.reach import unblocked
from counterplay.core.game import Game
from counterplay.envs.holdem.betting import ROUNDS
from counterplay.envs.holdem.cards import BOARD_SIZES, DECK, HANDS, set_of
from counterplay.kernels.jit import Array

# Of any action's probability, in reading a range: the opponent may not play as the blueprint does.
_OWN_FLOOR = 1e-6
_OTHER_FLOOR = 0.01
_KEPT = 8  # solved subgames


class _Trusting(Gadget):
    """The safe gadget, with a little of the opponent's likely range entering in any case.

    Of the many safe strategies, that picks one which does well against the range.
    """

    def __init__(self, hands: Hands, trust: float) -> None:
        super().__init__(hands)
        self._safe = Resolve(hands)
        self._trusted = trust * hands.reach / hands.reach.max()

    def entering(self) -> Array:
        return self._safe.entering() * self.hands.mass + self._trusted

    def learn(self, values: Array) -> None:
        self._safe.learn(values)


def _solver_at(position: Position, ranges: Array) -> RangeSolver:
    rules = position.game.rules
    menu = menu_of([*rules.menu[: rules.sizes], ALL_IN])
    nodes = betting_tree(rules, position.line.states[-1:], menu)
    to_come = BOARD_SIZES[rules.rounds - 1] - BOARD_SIZES[position.round]
    return RangeSolver(nodes, position.board, to_come, ranges)


def played_by_blueprint(blueprint: Blueprint, position: Position, seat: int) -> RangeSolver:
    """The rest of the hand, with the blueprint's ranges, and its play as the seat's strategy."""
    floors = np.where(np.arange(2) == seat, _OWN_FLOOR, _OTHER_FLOOR)
    ranges = ranges_at(position, blueprint.policies, floors)
    solver = _solver_at(position, ranges / ranges.max(axis=1, keepdims=True))
    nodes = solver.nodes
    cards_in = {set_of(card): (card,) for card in range(DECK)} | {0: ()}  # a set of one or none
    positions = {0: position}  # by node
    for node in np.flatnonzero(nodes["count"]).tolist():
        if node:
            positions[node] = positions[nodes["parent"][node]].after(nodes["action"][node])
        if nodes["seat"][node] != seat:
            continue
        actions = positions[node].choices(nodes, node)
        for board in solver.boards_at(node):
            cards = position.shown + cards_in[board ^ position.board]
            here = Position(position.game, positions[node].line, cards)
            hands = np.flatnonzero(unblocked(board))
            policy = np.zeros((HANDS, len(actions)))
            policy[hands] = blueprint.policies(here, hands)[:, actions]
            solver.set_policy(node, board, policy)
    return solver


class Resolver(RangeAgent):
    """Heads-up: the blueprint, and then safe re-solving of the river with all 1,326 hands."""

    def __init__(self, game: Game, blueprint: Blueprint, iterations: int, trust: float) -> None:
        super().__init__(game)
        self.blueprint = blueprint
        self._round = ROUNDS - 1  # one that was pickled may begin on the turn
        self._iterations = iterations
        self._trust = trust
        self._solved: dict[tuple[int, ...], RangeSolver] = {}  # the latest first

    def policies(self, position: Position, hands: Array) -> Array:
        if position.round < self._round:
            return self.blueprint.policies(position, hands)
        solver, node = self.locate(position, position.seat)
        return position.from_solver(solver, node)[hands]

    def locate(self, position: Position, seat: int) -> tuple[RangeSolver, int]:
        """The solved subgame that holds a position, and its node there.

        A bet that is not in a subgame starts a new one, in which the bettor may get no more than
        its best action in the old one would have given it.
        """
        start = position.start_of_round(self._round)
        solver = self._first_subgame(start, seat)
        node = 0
        for step in range(len(start), len(position)):
            child = child_by(solver.nodes, node, position.line.actions[step])
            if child >= 0:
                node = child
            else:
                solver = self._nested_subgame(position.before(step + 1), seat, solver, node)
                node = 0
        return solver, node

    def _first_subgame(self, start: Position, seat: int) -> RangeSolver:
        key = (seat, *start.key)
        if key not in self._solved:
            solver = played_by_blueprint(self.blueprint, start, seat)
            bounds = solver.values(1 - seat, respond=True)
            self._solve(solver, seat, bounds, start.board)
            self._remember(key, solver)
        return self._solved[key]

    def _nested_subgame(
        self, start: Position, seat: int, old: RangeSolver, node: int
    ) -> RangeSolver:
        """The subgame after a bet that the `old` one lacks at this node."""
        key = (seat, *start.key)
        if key not in self._solved:
            solver = _solver_at(start, old.ranges_at(node, start.board) + _OWN_FLOOR)
            bounds = old.values(1 - seat, respond=True, node=node, board=start.board)
            self._solve(solver, seat, bounds, start.board)
            self._remember(key, solver)
        return self._solved[key]

    def _solve(self, solver: RangeSolver, seat: int, bounds: Array, board: int) -> None:
        """`bounds` is the most that each of the opponent's hands may get."""
        hands = Hands(
            reach=solver.ranges[1 - seat],
            bound=bounds,
            mass=unblocked(board),
            subgame=np.zeros(len(bounds), int),
        )
        gadget = _Trusting(hands, self._trust)
        for _ in range(self._iterations):
            solver.iterate(gadget, 1 - seat)

    def _remember(self, key: tuple[int, ...], solver: RangeSolver) -> None:
        recent = itertools.islice(self._solved.items(), _KEPT - 1)
        self._solved = {key: solver} | dict(recent)
