"""`View`: what one seat knows, which is all that an agent is ever given."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from counterplay.core import contract, moves
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Rules, kernel
from counterplay.kernels.memory import copy_record, flat

if TYPE_CHECKING:
    from counterplay.core.game import Game
    from counterplay.core.state import Move, State

_MAX_DRAWS = 1_000_000  # in search of secrets that fit a finished game's result


@kernel
def _conceal(rules: Rules, data: Array, seat: int, mask: Array) -> int:
    turn = contract.turn(rules, data[0])
    moves.write_mask(rules, data[0], turn, seat, mask)
    contract.conceal(rules, data[0], seat)
    return turn


@kernel
def observe(rules: Rules, data: Array, seat: int, out: Array) -> None:
    flat(out)[:] = 0
    contract.observe(rules, data[0], seat, flat(out))


@kernel
def _key(rules: Rules, data: Array, seat: int) -> np.uint64:
    return contract.infoset_key(rules, data[0], seat)


@kernel
def _resample(rules: Rules, data: Array, seat: int, stream: Array) -> None:
    contract.resample(rules, data[0], seat, stream)


@kernel
def _write_returns(rules: Rules, data: Array, returns: Array) -> None:
    for seat in range(len(returns)):
        returns[seat] = contract.payoff(rules, data[0], seat)


@kernel
def _resample_ending(
    rules: Rules, concealed: Array, seat: int, returns: Array, stream: Array, out: Array
) -> bool:
    """Draw secrets until the game is over with these returns; False if that never happens."""
    state = out[0]
    for _ in range(_MAX_DRAWS):
        copy_record(state, concealed[0])
        contract.resample(rules, state, seat, stream)
        fits = contract.turn(rules, state) == contract.TERMINAL
        for player in range(len(returns)):
            fits = fits and contract.payoff(rules, state, player) == returns[player]
        if fits:
            return True
    return False


def observation_of(game: Game, data: Array, seat: int) -> Array:
    out = np.empty(game.observation_shape, np.float32)
    game.call(observe, data, seat, out)
    return out


def key_of(game: Game, data: Array, seat: int) -> int:
    return int(game.call(_key, data, seat))


class View:
    """What one seat knows, which is all that an agent is given.

    It holds its own copy of the state, with the secrets erased.

    Attributes:
        game: The `Game`.
        seat: Whose view it is.
        is_to_move: Whether that seat must act.
        is_terminal: Whether the game is over.
        observation: A new float32 array, as the envs give it.
        action_mask: A new int8 array, with 1 for each legal action.
        infoset: The information set, as a text that is the same in every run. In a board game it
            names the position.
        history: The moves so far, in notation. In a game that hides moves, the seat's own.
        time_left: The seconds on the seat's clock, or None without one.

    Example:
        >>> view = cp.load("leduc").new_state(0).view(0)
        >>> view.action_mask.tolist(), view.observation.shape
        ([0, 1, 1], (38,))
    """

    def __init__(
        self,
        game: Game,
        data: Array,
        seat: int,
        played: tuple[Move, ...],
        time_left: float | None = None,
    ) -> None:
        self.game = game
        self.seat = seat
        self.played = played  # `history`, as action numbers
        self.time_left = time_left  # seconds on the seat's clock; None without one
        self._data = data.copy()
        self._mask = np.zeros(game.num_actions, np.int8)
        self._turn = game.call(_conceal, self._data, seat, self._mask)
        self._returns: Array | None = None  # of a finished game with secrets: all know its result
        if self._turn == contract.TERMINAL and game.has_hidden_information:
            self._returns = np.zeros(game.num_players)
            game.call(_write_returns, data, self._returns)

    @property
    def observation(self) -> Array:
        return observation_of(self.game, self._data, self.seat)

    @property
    def action_mask(self) -> Array:
        return self._mask.copy()

    def legal_actions(self) -> list[int]:
        """List what the seat may play.

        Returns:
            The action numbers, rising; none off turn.

        Example:
            >>> cp.load("leduc").new_state(0).view(0).legal_actions()
            [1, 2]
        """
        return self._mask.nonzero()[0].tolist()

    @property
    def is_to_move(self) -> bool:
        return self._turn in (self.seat, contract.EVERYONE)

    @property
    def is_terminal(self) -> bool:
        return self._turn == contract.TERMINAL

    @cached_property
    def history(self) -> tuple[str, ...]:
        """The moves so far, each as `State.play` takes it; if moves are hidden, the seat's own."""
        if self.game.has_hidden_moves:
            return tuple(self.game.action_name(action) for (action,) in self.played)
        return self.game.history(self.played)

    @property
    def key(self) -> int:
        """The information set as a 64-bit hash."""
        return key_of(self.game, self._data, self.seat)

    @property
    def infoset(self) -> str:
        """The information set as a string that is the same in every run."""
        name = self.game.describe_infoset(self._data[0], self.seat)
        return name or f"{self.seat}:{self.key:016x}"

    def ended(self) -> View:
        """Mark the game as over, though its rules would go on: somebody has forfeited."""
        self._turn = contract.TERMINAL
        self._mask[:] = 0
        return self

    def data(self) -> Array:
        """A copy of the concealed state, in an array of one, for an agent's kernels."""
        return self._data.copy()

    def sample_state(self, seed: int | None = None) -> State:
        """Imagine a whole game that agrees with this view.

        A finished game keeps its returns. If moves are hidden, the history is the view's.

        Args:
            seed: Of the secrets and of the future deals; None for a fresh one.

        Returns:
            A `State`.

        Example:
            >>> view = cp.load("leduc").new_state(0).view(0)
            >>> view.sample_state(seed=1).view(0).infoset == view.infoset
            True
        """
        data = self.data()
        stream = rng.new_stream(seed, rng.SAMPLING)
        rules = self.game.rules
        if self._returns is None:
            _resample(rules, data, self.seat, stream)
        elif not _resample_ending(rules, self._data, self.seat, self._returns, stream, data):
            raise ValueError(
                f"none of {_MAX_DRAWS:,} samples of this finished game of {self.game.spec} has its "
                "returns; once a game is over, have conceal() keep what decided it"
            )
        return self.game.state_from(data, stream, self.played, [self.seat] * len(self.played))

    def __str__(self) -> str:
        return self.game.text(self._data[0])

    def __repr__(self) -> str:
        return f"<{self.game.spec} view of seat {self.seat} after {len(self.played)} moves>"
