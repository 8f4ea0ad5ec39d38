"""`Batch`: the Python side of the lanes, which checks inputs and asks agents for their moves."""

from typing import Annotated, Any

import numpy as np

from counterplay.core import contract, lanes
from counterplay.core.agent import Agent, action_number, policies
from counterplay.core.game import Game
from counterplay.core.state import Exact, Move, State, own_moves, whole_number
from counterplay.core.view import View
from counterplay.kernels import rng
from counterplay.kernels.jit import Array
from counterplay.support.errors import brief
from counterplay.support.options import Range, checked
from counterplay.support.threads import Threads, cores

MAX_BYTES = 4 << 30  # of one batch's states and observations
_BYTES_PER_THREAD = 1 << 19  # with less work than this, waking a thread costs more than it saves
_NOBODY = -3  # owns the seats that a game does not have


def action_array(actions: Any) -> Array:
    """A caller's actions as an array of whole numbers, of any shape."""
    if hasattr(actions, "detach"):  # a torch tensor
        actions = actions.detach().cpu().numpy()
    try:
        array = np.asarray(actions)
    except ValueError:
        raise ValueError(f"give every env the same number of actions: {brief(actions)}") from None
    if array.dtype.kind not in "iu":
        raise TypeError(f"actions must be whole numbers, not {brief(actions)}")
    return array


class Batch:
    """A number of games of one kind. Until told otherwise, the caller owns every seat."""

    def __init__(self, game: Game, size: int, threads: int | None = 1) -> None:
        observed = 4 * game.observation_size * game.num_players
        limit = MAX_BYTES // bytes_per_game(game)
        self.game = game
        self.size: int = checked("num_envs", size, Annotated[int, Range(1, limit)])
        worthwhile = min(cores(), self.size * (observed + 64) // _BYTES_PER_THREAD)
        self.threads: int = checked("threads", threads, Threads | None) or max(worthwhile, 1)
        self.lanes = lanes.new_lanes(game, self.size)
        self.slots["owner"] = _NOBODY
        self.owners[:] = lanes.CALLER
        self.seed(None)

    @property
    def slots(self) -> Array:
        return self.lanes.slots

    @property
    def owners(self) -> Array:
        """[lane, seat], to be written to."""
        return self.slots["owner"][:, : self.game.num_players]

    def seed(self, seed: int | None) -> None:
        streams = rng.seeds(seed, 2 * self.size).reshape(-1, 2)
        self.slots["chance"] = streams[:, :1]
        self.slots["dice"] = streams[:, 1:]

    def checked_actions(self, actions: Any, columns: int, strict: bool) -> Array:
        """The caller's actions as [lane, column], if every one that counts is an action."""
        is_single = type(actions) is list and len(actions) == self.size == columns == 1
        if is_single and isinstance(actions[0], Exact):  # which only a game's notation makes
            return self._checked_exact(actions[0], strict)
        array = self._as_array(actions, columns)
        game = self.game
        refused = game.call(lanes.first_refused, self.lanes, array, game.num_actions, strict)
        if refused >= 0:
            lane, seat = divmod(refused, game.num_players)
            self._refuse(lane, seat, int(array[lane, min(seat, columns - 1)]))
        return array

    def _checked_exact(self, action: Exact, strict: bool) -> Array:
        if strict:
            state = self.state(0)
            if state.to_move:
                state.checked_action(state.to_move[0], action)
        return np.array([[action]], np.int64)

    def _as_array(self, actions: Any, columns: int) -> Array:
        array = action_array(actions)
        wanted = (self.size,) if columns == 1 else (self.size, columns)
        if array.shape != wanted and array.shape != (self.size, columns):
            raise ValueError(f"actions must have the shape {wanted}, not {array.shape}")
        return np.array(array, np.int64, order="C").reshape(self.size, columns)

    def _refuse(self, lane: int, seat: int, action: int) -> None:
        """Raise the error that a single game gives for this action."""
        try:
            self.state(lane).checked_action(seat, action)
        except ValueError as error:
            raise type(error)(f"env {lane}: {error}" if self.size > 1 else error) from None

    def questions(self, owner: int) -> Array:
        """The rows (lane, seat) that wait for this owner's action."""
        asked = np.empty((self.size * self.game.num_players, 2), np.int64)
        return asked[: lanes.questions(self.slots, owner, asked)]

    def shown(self, asked: Array) -> tuple[Array, Array]:
        """The observations and masks of these questions."""
        game = self.game
        observations = np.empty((len(asked), *game.observation_shape), np.float32)
        masks = np.empty((len(asked), game.num_actions), np.int8)
        lanes.show_questions(game.rules, self.lanes, asked, observations, masks)
        return observations, masks

    def ask_in_batch(self, agent: Agent, asked: Array) -> None:
        """Answer these questions with one call of the agent's `policy_batch`, and play on."""
        game = self.game
        answers = policies(agent, *self.shown(asked))
        actions = np.empty(len(asked), np.int64)
        lanes.draw_actions(self.slots, asked, np.ascontiguousarray(answers), actions)
        lanes.answer_questions(game.rules, self.lanes, asked, actions)

    def ask_in_turn(self, agent: Agent, asked: Array) -> None:
        """The same for an agent that `interleaves`, which is asked about one game at a time."""
        for question in asked[:, None]:
            lane, seat = question[0].tolist()
            agent.reset(rng.next_seed(self.slots["dice"][lane]))
            action = action_number(self.game, agent.act(self.view(lane, seat)))
            lanes.answer_questions(self.game.rules, self.lanes, question, np.array([action]))

    def _history(self, lane: int) -> Array:
        return self.lanes.history[lane, : self.slots["length"][lane]]

    def _turns(self, lane: int) -> list[int]:
        """Whose each move was, which the lanes keep only where moves are hidden."""
        if not self.game.has_hidden_moves:
            return []
        history = self._history(lane)
        return np.where(history < 0, contract.EVERYONE, history // lanes.MOVER_UNIT).tolist()

    def played(self, lane: int) -> tuple[Move, ...]:
        history = self._history(lane)
        if self.game.has_hidden_moves:
            history = np.where(history < 0, history, history % lanes.MOVER_UNIT)
        return tuple(map(self._actions_in, history.tolist()))

    def _actions_in(self, stored: int) -> Move:
        if stored < 0:  # everyone moved
            return tuple(contract.action_of(~stored, seat) for seat in range(self.game.num_players))
        return (stored if stored < contract.MAX_ACTIONS else Exact(stored),)

    def view(self, lane: int, seat: int) -> View:
        lane = whole_number(lane, "env", self.size)
        seat = whole_number(seat, "seat", self.game.num_players)
        played = self.played(lane)
        if self.game.has_hidden_moves:
            played = own_moves(played, self._turns(lane), seat)
        view = View(self.game, self.lanes.states[lane : lane + 1], seat, played)
        return view.ended() if self.slots["turn"][lane] == contract.TERMINAL else view

    def state(self, lane: int) -> State:
        """A copy of one lane's game."""
        data = self.lanes.states[lane : lane + 1].copy()
        stream = self.slots["chance"][lane].copy()
        return State(self.game, data, stream, self.played(lane), turns=self._turns(lane))


def bytes_per_game(game: Game) -> int:
    """The memory of one lane, with an observation for every seat."""
    stored = game.state_dtype.itemsize + lanes.SLOT.itemsize + 8 * game.max_length
    return stored + 4 * game.observation_size * game.num_players
