"""`State`: one game in progress, with every input checked before it reaches a kernel."""

from __future__ import annotations

import copy
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from counterplay.core import contract, moves
from counterplay.core.contract import (
    ACTION_BITS,
    CHANCE,
    EVERYONE,
    MAX_ACTIONS,
    MAX_PLAYERS,
    TERMINAL,
)
from counterplay.core.guards import BrokenContractError
from counterplay.core.view import View, observe
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Record, Rules, kernel
from counterplay.kernels.memory import flat
from counterplay.support.errors import IllegalActionError, OutOfRangeError, brief

if TYPE_CHECKING:
    from counterplay.core.game import Game

Move = tuple[int, ...]  # one action, or everyone's


class Exact(int):
    """A move that has no number among a game's actions, such as a bet of any amount.

    Only a game's notation makes one, so a stray number never passes for it.
    """


_NOTHING, _START, _MOVE, _OUTCOME = range(4)


_FLOAT32 = np.dtype(np.float32)
_Parts = tuple[Rules, Array, Array, Array, Array]  # as `State._bind` lists them
# [turn]: the seats that must act, unless it is EVERYONE.
_MOVERS = {CHANCE: (), TERMINAL: ()} | {seat: (seat,) for seat in range(MAX_PLAYERS)}


@kernel
def _advance(parts: _Parts, event: int, value: int) -> int:
    """Apply an event, draw chance unless `stream` is empty, and report on the new position."""
    rules, data, stream, masks, returns = parts
    state = data[0]
    if event == _START:
        moves.restart(rules, state)
    elif event == _MOVE:
        contract.apply(rules, state, value)
    elif event == _OUTCOME:
        contract.apply_chance(rules, state, value)
    turn = moves.settle(rules, state, stream) if len(stream) else contract.turn(rules, state)
    flat(masks)[:] = 0
    for seat in range(len(returns)):
        moves.write_mask(rules, state, turn, seat, masks[seat])
        returns[seat] = contract.payoff(rules, state, seat)
    return turn


@kernel
def _observe(parts: _Parts, seat: int, out: Array) -> None:
    rules, data, _, _, _ = parts
    observe(rules, data, seat, out)


@kernel
def _outcomes(rules: Rules, data: Array, out: Array, probabilities: Array) -> int:
    return contract.outcomes(rules, data[0], out, probabilities)


@kernel
def _allows(rules: Rules, data: Array, seat: int, action: int) -> bool:
    return contract.allows(rules, data[0], seat, action)


def whole_number(value: Any, what: str, count: int) -> int:
    """`value` as an int from 0 to count - 1."""
    if type(value) is not int:
        try:
            if isinstance(value, bool | np.bool_):
                raise TypeError
            value = operator.index(value)
        except TypeError:
            raise TypeError(
                f"{what} must be a whole number from 0 to {count - 1}, not {brief(value)}"
            ) from None
    if not 0 <= value < count:
        raise OutOfRangeError(
            f"{what} {brief(value)} is out of range; choose from 0 to {count - 1}"
        )
    return value


def _packed(actions: Move) -> int:
    """The move of a turn in which everyone acts."""
    return sum(action << ACTION_BITS * seat for seat, action in enumerate(actions))


def own_moves(played: Sequence[Move], turns: Sequence[int], seat: int) -> tuple[Move, ...]:
    """One seat's actions. The others' leave no gap, since even their number may be secret."""
    return tuple(
        (move[seat],) if turn == EVERYONE else move
        for move, turn in zip(played, turns, strict=True)
        if turn in (seat, EVERYONE)
    )


class State:
    """A whole position, hidden parts included. Agents are given a `view` of it instead.

    `str(state)` draws it.

    Attributes:
        to_move: The seats that must act: none at the end, or when explicit chance is due.
        is_terminal: Whether the game is over.
        is_chance: Whether explicit chance is due.
        rewards: What the last step paid each seat.
        returns: Each seat's total so far.
        history: The moves so far, each as `play` takes it.

    Example:
        >>> state = cp.load("kuhn").new_state(seed=0)
        >>> state.play("bet")
        >>> state.play("pass")
        >>> state.is_terminal, state.returns
        (True, (1.0, -1.0))
    """

    to_move: tuple[int, ...]  # the seats that must act: none at the end, or when chance is due
    returns: tuple[float, ...]  # each seat's total so far
    _turns: tuple[int, ...] = ()  # whose each move was; kept only where moves are hidden

    def __init__(
        self,
        game: Game,
        data: Array,
        stream: Array,
        played: Sequence[Move] = (),
        event: int = _NOTHING,
        turns: Sequence[int] = (),
    ) -> None:
        self.game = game
        self.played = tuple(played)  # `history`, as action numbers
        self._turns = tuple(turns)
        self.returns = (0.0,) * game.num_players
        self._data = data  # one record of the game's state_dtype
        self._stream = stream  # empty when chance is explicit
        self._masks = np.zeros((game.num_players, game.num_actions), np.int8)
        self._returns = np.zeros(game.num_players)
        self._bind()
        self._apply(event, 0)

    def _bind(self) -> None:
        self._bound = self.game.bound(self._data, self._stream, self._masks, self._returns)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_bound"}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """With arrays of its own, which a shallow copy or a read-only buffer would not give it."""
        vars(self).update(attributes)
        for name in ("_data", "_stream", "_masks", "_returns"):
            setattr(self, name, attributes[name].copy())
        self._bind()

    @classmethod
    def new(cls, game: Game, seed: int | None, explicit_chance: bool) -> State:
        stream = rng.seeds(seed, 0 if explicit_chance else 1)
        return cls(game, np.zeros(1, game.state_dtype), stream, event=_START)

    def restart(self) -> None:
        """Begin the next game, with the next deals of the same stream."""
        self.played = ()
        self.returns = (0.0,) * len(self.returns)
        self._turns = ()
        self._apply(_START, 0)

    def _apply(self, event: int, value: int) -> None:
        self._turn = turn = self._bound.call(_advance, event, value)
        self._before = self.returns
        self.returns = tuple(self._returns.tolist())
        self.to_move = tuple(range(len(self.returns))) if turn == EVERYONE else _MOVERS[turn]

    @property
    def is_terminal(self) -> bool:
        return self._turn == TERMINAL

    @property
    def is_chance(self) -> bool:
        return self._turn == CHANCE

    @property
    def rewards(self) -> tuple[float, ...]:
        """What the last step paid each seat."""
        return tuple(map(operator.sub, self.returns, self._before))

    @property
    def history(self) -> tuple[str, ...]:
        """The moves so far, each as `play` takes it."""
        return self.game.history(self.played)

    @property
    def record(self) -> Record:
        """A copy of the fields that the game's kernels work on."""
        return self._data.copy()[0]

    def observation(self, seat: int) -> Array:
        return self._observation(whole_number(seat, "seat", len(self.returns)))

    def _observation(self, seat: int) -> Array:
        out = np.empty(self.game.observation_shape, _FLOAT32)
        self._bound.call(_observe, seat, out)
        return out

    def action_mask(self, seat: int) -> Array:
        """1 for each of the seat's legal actions, as int8; all 0 off turn."""
        return self._masks[whole_number(seat, "seat", len(self.returns))].copy()

    def legal_actions(self, seat: int | None = None) -> list[int]:
        """List what a seat may play.

        Args:
            seat: It may be left out when one seat moves.

        Returns:
            The action numbers, rising; none off turn.

        Example:
            >>> cp.load("leduc").new_state(0).legal_actions()
            [1, 2]
        """
        if seat is None:
            if self._turn == EVERYONE:
                raise ValueError("everyone moves in this turn, so name a seat: legal_actions(0)")
            seat = max(self._turn, 0)
        return self.action_mask(seat).nonzero()[0].tolist()

    def checked_action(self, seat: int, action: Any) -> int:
        """The action as an int, if the seat may play it now."""
        if type(action) is not int or not 0 <= action < self.game.num_actions:
            if isinstance(action, Exact):
                if seat in self.to_move and self.game.call(_allows, self._data, seat, int(action)):
                    return action
                raise self._refusal(seat, action, self.game.action_name(action))
            action = whole_number(action, "action", self.game.num_actions)
        if not self._masks[seat, action]:
            raise self._refusal(seat, action, f"action {action} ({self.game.action_name(action)})")
        return action

    def _refusal(self, seat: int, action: int, what: str) -> IllegalActionError:
        name = self.game.action_name
        rule = self.game.rule_against(self._data[0], action)
        reason = f": {rule}" if rule else ""
        choices = ", ".join(f"{legal} ({name(legal)})" for legal in self.legal_actions(seat))
        return IllegalActionError(f"{what} is illegal for seat {seat}{reason}; legal: {choices}")

    def step(self, *actions: int) -> None:
        """Play a turn. An error changes nothing.

        Args:
            *actions: One action number for each seat in `to_move`.

        Returns:
            None.

        Example:
            >>> state = cp.load("rps").new_state()
            >>> state.step(1, 0)
            >>> state.returns
            (1.0, -1.0)
        """
        self._commit(tuple(map(self.checked_action, self._movers(len(actions)), actions)))

    def _commit(self, actions: Move) -> None:
        """Play a turn of actions that `checked_action` has let pass."""
        game = self.game
        move = actions[0] if len(actions) == 1 else _packed(actions)
        if len(self.played) >= game.max_length and game.is_guarded:
            raise BrokenContractError(f"a game is longer than max_length, {game.max_length}")
        if game.has_hidden_moves:
            self._turns += (self._turn,)
        self._apply(_MOVE, move)
        self.played += (actions,)

    def play(self, *names: str) -> None:
        """Play a turn in the game's notation. An error changes nothing.

        Args:
            *names: One move for each seat in `to_move`, such as "E9".

        Returns:
            None.

        Example:
            >>> state = cp.load("rps").new_state()
            >>> state.play("paper", "rock")
            >>> state.history
            ('paper rock',)
        """
        if not all(isinstance(name, str) for name in names):
            raise TypeError("play() takes moves in notation; step() takes action numbers")
        if len(names) == 1 and self._turn == EVERYONE:
            names = tuple(names[0].split())
        self.step(*map(self.game.parse_action, names))

    def _movers(self, actions: int) -> tuple[int, ...]:
        if self._turn == TERMINAL:
            raise IllegalActionError("the game is over; start another with new_state()")
        if self._turn == CHANCE:
            raise IllegalActionError("chance is due; see chance_outcomes() and apply_chance()")
        seats = self.to_move
        if actions != len(seats):
            raise ValueError(f"this turn takes one action for each of seats {seats}, not {actions}")
        return seats

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """List what chance can do now.

        Returns:
            The (outcome, probability) pairs; none unless explicit chance is due.

        Example:
            >>> state = cp.load("kuhn").new_state(explicit_chance=True)
            >>> [card for card, probability in state.chance_outcomes()]
            [0, 1, 2]
        """
        if self._turn != CHANCE:
            return []
        out = np.empty(MAX_ACTIONS, np.int64)
        probabilities = np.empty(MAX_ACTIONS)
        count = _outcomes(self.game.rules, self._data, out, probabilities)
        return list(zip(out[:count].tolist(), probabilities[:count].tolist(), strict=True))

    def apply_chance(self, outcome: int) -> None:
        """Choose what chance does, in a state that was made with `explicit_chance=True`.

        Args:
            outcome: One of those in `chance_outcomes()`.

        Returns:
            None.

        Example:
            >>> state = cp.load("kuhn").new_state(explicit_chance=True)
            >>> state.apply_chance(2)
            >>> state.chance_outcomes()
            [(0, 0.5), (1, 0.5)]
        """
        possible = [outcome for outcome, _ in self.chance_outcomes()]
        if not possible:
            raise IllegalActionError(
                "chance is not due; it waits for you only after new_state(explicit_chance=True)"
            )
        outcome = whole_number(outcome, "outcome", max(possible) + 1)
        if outcome not in possible:
            raise IllegalActionError(f"outcome {outcome} cannot happen; choose from {possible}")
        self._apply(_OUTCOME, outcome)

    def view(self, seat: int, time_left: float | None = None) -> View:
        """Take a snapshot of what a seat may know.

        Args:
            seat: Its number.
            time_left: The seconds on its clock, for an agent that plans its time.

        Returns:
            A `View`, which later moves do not change.

        Example:
            >>> cp.load("kuhn").new_state(0).view(1).is_to_move
            False
        """
        seat = whole_number(seat, "seat", len(self.returns))
        played = self.played
        if self.game.has_hidden_moves:
            played = own_moves(played, self._turns, seat)
        return View(self.game, self._data, seat, played, time_left)

    def copy(self) -> State:
        """Copy the game.

        Returns:
            An independent `State` with the same future deals.

        Example:
            >>> state = cp.load("kuhn").new_state(0)
            >>> state.copy().play("bet")
            >>> state.history
            ()
        """
        return copy.copy(self)

    def __str__(self) -> str:
        return self.game.text(self._data[0])

    def __repr__(self) -> str:
        return f"<{self.game.spec} state after {len(self.played)} moves>"
