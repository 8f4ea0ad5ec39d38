"""What everyone at the table knows, and what an agent would do there with each hand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from counterplay.agents.holdem.betting_tree import Line, line_of, nearest_action
from counterplay.agents.holdem.ranges.range_solver import RangeSolver
from counterplay.agents.holdem.reach import unblocked
from counterplay.core.agent import Agent, action_number, checked_policy, policies
from counterplay.core.view import View
from counterplay.envs.holdem.betting import CALL, EXACT
from counterplay.envs.holdem.cards import (
    BOARD_SIZES,
    DECK,
    FULL_DECK,
    HAND_CARDS,
    HANDS,
    UNKNOWN,
    as_set,
    hand_of,
)
from counterplay.envs.holdem.game import Holdem, raise_to
from counterplay.envs.holdem.ranges import CLASS_OF_HAND, CLASSES, class_name
from counterplay.kernels.jit import Array, Record


@dataclass(frozen=True, eq=False)
class Position:
    """A point in a hand, without anyone's own cards. Its length is the number of actions."""

    game: Holdem
    line: Line
    cards: tuple[int, ...]  # of the board, and perhaps of later rounds too

    @classmethod
    def of(cls, view: View) -> Position:
        assert isinstance(view.game, Holdem)
        board = view.game.board(view.data()[0])
        return cls(view.game, line_of(view.game, view.played), tuple(board))

    @property
    def state(self) -> Record:
        return self.line.states[-1]

    @property
    def seat(self) -> int:
        """The one to move."""
        return int(self.state["turn"])

    @property
    def round(self) -> int:
        return int(self.state["round"])

    @property
    def live_seats(self) -> list[int]:
        """Those that have not folded."""
        folded = int(self.state["folded"])
        return [seat for seat in range(self.game.num_players) if not folded >> seat & 1]

    @property
    def shown(self) -> tuple[int, ...]:
        """The cards that are on the board in this round."""
        return self.cards[: BOARD_SIZES[self.round]]

    @property
    def board(self) -> int:
        """Those cards as a set."""
        return as_set(list(self.shown))

    @property
    def key(self) -> tuple[int, ...]:
        return (*self.shown, int(self.state["key"]))

    def __len__(self) -> int:
        return len(self.line.actions)

    def before(self, step: int) -> Position:
        """As it was after so many actions."""
        line = Line(self.line.states[: step + 1], self.line.actions[:step])
        return Position(self.game, line, self.cards)

    def start_of_round(self, street: int | None = None) -> Position:
        """As it was when this round began, or an earlier one."""
        street = self.round if street is None else street
        return self.before(int(self.line.states["round"].searchsorted(street)))

    def after(self, action: int) -> Position:
        line = line_of(self.game, np.append(self.line.actions, action))
        return Position(self.game, line, self.cards)

    def numbered(self, action: int) -> int:
        """The legal numbered action that is most like this one."""
        return nearest_action(self.game.rules, self.state, int(action))

    def choices(self, nodes: Array, node: int) -> list[int]:
        """The numbered action for each child of this position's node in a tree."""
        first = nodes["first"][node]
        children = nodes["action"][first : first + nodes["count"][node]]
        return list(map(self.numbered, children))

    def by_number(self, nodes: Array, node: int, policy: Array) -> Array:
        """[hand, numbered action], from a policy by [hand, child] at this position's node."""
        return policy @ np.eye(self.game.num_actions)[self.choices(nodes, node)]

    def from_solver(self, solver: RangeSolver, node: int) -> Array:
        return self.by_number(solver.nodes, node, solver.policy(node, self.board))

    def view(self, hand: int) -> View:
        """That of the seat to move, if it held this hand."""
        data = self.line.states[-1:].copy()
        own = HAND_CARDS[hand].tolist()
        board = self.shown
        board_at = 2 * self.game.num_players  # a state has two cards for each seat, then the board
        cards = data["cards"][0]
        cards[:] = UNKNOWN
        cards[2 * self.seat : 2 * self.seat + 2] = own
        cards[board_at : board_at + len(board)] = board
        data["unseen"] = FULL_DECK - sum(1 << card for card in (*own, *board))
        played = tuple(
            (action if action < EXACT else raise_to(action - EXACT),)
            for action in self.line.actions.tolist()
        )
        return View(self.game, data, self.seat, played)


def hand_in(view: View) -> int:
    """The number of the hand that the view's seat holds."""
    cards = view.data()["cards"][0]
    return hand_of(*cards[2 * view.seat : 2 * view.seat + 2].tolist())


class RangeAgent(Agent):
    """An agent that can say at once what it would do with each hand."""

    game: Holdem

    def policies(self, position: Position, hands: Array) -> Array:
        """[hand, action], for hands that the board leaves."""
        raise NotImplementedError

    def policy(self, view: View) -> Array:
        self.check(view)
        return self.policies(Position.of(view), np.array([hand_in(view)]))[0]

    def warm_up(self) -> None:
        """Call down a hand, which meets the code of every round."""
        state = self.game.new_state(0)
        while not state.is_terminal:
            self.act(state.view(state.to_move[0]))
            state.step(CALL)

    def __deepcopy__(self, memo: dict[int, Any]) -> RangeAgent:
        return self.twin()


def first_decision(agent: RangeAgent) -> tuple[list[str], Array]:
    """Its policy for each class of hand at the first decision, since all are too many to read."""
    _, hands = np.unique(CLASS_OF_HAND, return_index=True)  # one of each class
    first = Position(agent.game, line_of(agent.game), cards=())
    return list(map(class_name, range(CLASSES))), agent.policies(first, hands)


def policies_of(agent: Agent, position: Position, hands: Array) -> Array:
    """[hand, action], from any agent. One that only acts is asked once about each hand."""
    if isinstance(agent, RangeAgent):
        return agent.policies(position, hands)
    if agent.policy_batch:
        # The hands' observations differ only in their first plane, which has their own cards.
        view = position.view(hands[0])
        observations = np.tile(view.observation, (len(hands), 1))
        observations[:, :DECK] = np.eye(DECK, dtype=np.float32)[HAND_CARDS[hands]].sum(axis=1)
        return policies(agent, observations, np.tile(view.action_mask, (len(hands), 1)))
    out = np.zeros((len(hands), position.game.num_actions))
    views = list(map(position.view, hands))
    only_acts = agent.capabilities.methods == ("act",)
    only_acts = only_acts or not all(map(agent.states_probabilities, views[:1]))
    for row, view in enumerate(views):
        if only_acts:  # and so may name an amount, for which a policy has no place
            action = action_number(position.game, agent.act(view))
            out[row, position.numbered(action)] = 1
        else:
            out[row] = checked_policy(agent, agent.policy(view), view.action_mask)
    return out


def ranges_at(
    position: Position,
    play: Callable[[Position, Array], Array],
    floors: Array,
    possible: Array | None = None,
) -> Array:
    """[seat, hand]: how likely each hand is to have played this way.

    A seat's floor is added to the probability of each of its actions, for a player who may not be
    the one that `play` describes. A seat whose floor is 1 is passed over.
    """
    is_held = unblocked(position.board)
    if possible is not None:
        is_held &= possible
    hands = np.flatnonzero(is_held)
    ranges = np.zeros((position.game.num_players, HANDS))
    ranges[:, hands] = 1
    for step, action in enumerate(position.line.actions):
        earlier = position.before(step)
        seat = earlier.seat
        if floors[seat] < 1:
            probabilities = play(earlier, hands)[:, earlier.numbered(action)]
            ranges[seat, hands] *= probabilities + floors[seat]
            ranges[seat, hands] = ranges[seat, hands].clip(1e-30)  # a long line must not reach 0
    return ranges
