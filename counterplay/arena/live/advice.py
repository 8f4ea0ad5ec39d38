"""What an agent would play in a position, and what each move is worth.

Worth is measured in the best way that the game and the agent allow:

    an agent that searches     each move's win rate, by that search
    a small game               each move's exact mean return, if all play on as the agent does
    hold'em                    the hand's equity against one random hand, and nothing for a move
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from counterplay.agents.analyst import searcher_of
from counterplay.agents.ladders import VERSION, ladder
from counterplay.arena.live import words
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.state import Exact, State
from counterplay.core.view import View
from counterplay.envs.holdem.analysis import equity
from counterplay.envs.holdem.betting import ROUNDS
from counterplay.envs.holdem.cards import card_names
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.puyo.game import Puyo
from counterplay.kernels.jit import Array
from counterplay.measure.action_values import ActionValues
from counterplay.measure.nodes import is_small

WIN_RATE = "win rate"
MEAN_RETURN = "mean return"
EQUITY = "equity against a random hand"
_MOST_MOVES = 5
_LEAST_SHARE = 0.005  # of the policy, for a move that is not among a few legal ones


class Option(NamedTuple):
    action: int
    name: str
    share: float | None  # of the policy or of a search's visits; None for a size that it lacks
    value: float | None


class Advice(NamedTuple):
    adviser: str
    options: list[Option]  # the likeliest first
    value: float | None  # of the position
    measure: str  # of the values; empty if there are none

    def __str__(self) -> str:
        moves = []
        for option in self.options:
            worth = "" if option.value is None else f" ({self._written(option.value)})"
            moves.append(f"{option.name} {option.share:.0%}{worth}")
        if self.measure == EQUITY and self.value is not None:
            return f"{', '.join(moves)}; {self._written(self.value)}"
        return ", ".join(moves)

    def _written(self, value: float) -> str:
        number = f"{value:+z.2f}" if self.measure == MEAN_RETURN else f"{value:.0%}"
        return f"{self.measure} {number}"


def rung_or_top(wanted: str, game: Game, version: int) -> str:
    rungs = ladder(game, version)
    *_, top = rungs
    return wanted if wanted in rungs else top


def rung_spec(wanted: str, game: Game, version: int) -> str:
    name = rung_or_top(wanted, game, version)
    return name if version == VERSION or name == "random" else f"{name}:version={version}"


def require_advisable(game: Game) -> None:
    if game.has_hidden_information and len(ladder(game)) == 1:
        raise ValueError(f"there are no hints in {game.spec}, whose ladder has only random play")


def usual_adviser(game: Game, version: int) -> str:
    """The top of the ladder; but Puyo's tells no win rates, and its network does."""
    if type(game) is Puyo:
        return "alphazero"
    return rung_spec("best", game, version)


class _Worth(NamedTuple):
    of_actions: Array  # [action], with NaN for what is not known
    of_position: float
    measure: str


class _Opinion(NamedTuple):
    shares: Array  # [action]
    worth: _Worth | None  # if it searches


def _searcher(agent: Agent) -> Any:
    """A network with no simulations has `search()` too, and refuses it."""
    return searcher_of(agent) if agent.capabilities.searches else None


class _Follower:
    """An agent in one seat of a game that it did not play. If it has a memory, it catches up."""

    def __init__(self, agent: Agent, seat: int) -> None:
        self._agent = agent
        self._seat = seat
        self._seen: list[State] = []

    def opinion(self, states: Sequence[State]) -> _Opinion:
        agent = self._agent
        if not self._seen or self._seen != states[: len(self._seen)]:
            agent.reset(0)
            self._seen = [states[0]]
        for state in states[len(self._seen) :] if agent.capabilities.memory else ():
            agent.observe(state.view(self._seat))
        self._seen = list(states)

        view = states[-1].view(self._seat)
        searcher = _searcher(agent)
        if searcher is None:
            return _Opinion(agent.policy(view), None)
        analysis = searcher.search(view)
        is_told_by_visits = analysis.visits.any() and not analysis.proven
        shares = analysis.visits / analysis.visits.sum() if is_told_by_visits else analysis.policy
        win_rates = analysis.win_rates
        return _Opinion(shares, _Worth(win_rates, win_rates[shares.argmax()], WIN_RATE))

    def close(self) -> None:
        self._agent.close()


class Adviser:
    """It is shown only what the seat that it advises may know."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._followers: dict[int, _Follower] = {}

    def _opinion(self, states: Sequence[State], seat: int) -> _Opinion:
        if seat not in self._followers:
            self._followers[seat] = _Follower(self.agent.clone(), seat)
        return self._followers[seat].opinion(states)

    def advice(
        self,
        states: Sequence[State],
        seat: int,
        played: int | None = None,
        player: "Adviser | None" = None,
    ) -> Advice:
        """For the last of a game's positions. With a `player`, the shares are that one's.

        The action that was `played` is always among the options.
        """
        view = states[-1].view(seat)
        shares, worth = (player or self)._opinion(states, seat)
        if player:
            worth = self._opinion(states, seat).worth if _searcher(self.agent) else None
        worth = worth or self._worth_without_search(view)
        options = _options(view, shares, worth.of_actions, played)
        return Advice(str(self.agent), options, _known(worth.of_position), worth.measure)

    def _worth_without_search(self, view: View) -> _Worth:
        game = view.game
        unknown = np.full(game.num_actions, np.nan)
        if self._exact:
            return _Worth(*self._exact.at(view), MEAN_RETURN)
        if isinstance(game, Holdem) and game.rules.rounds == ROUNDS:
            return _Worth(unknown, _equity(game, view), EQUITY)
        return _Worth(unknown, math.nan, "")

    @cached_property
    def _exact(self) -> ActionValues | None:
        declared = self.agent.capabilities
        has_table = is_small(self.agent.game) and not (declared.memory or declared.searches)
        return ActionValues(self.agent) if has_table else None

    def close(self) -> None:
        for follower in self._followers.values():
            follower.close()


def _equity(game: Holdem, view: View) -> float:
    state = view.data()[0]
    return equity(card_names(game.hand(state, view.seat)), board=card_names(game.board(state)))


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _options(view: View, shares: Array, values: Array, played: int | None) -> list[Option]:
    legal = sorted(view.legal_actions(), key=lambda action: -shares[action])
    shown = legal
    if len(legal) > _MOST_MOVES:
        shown = [action for action in legal[:_MOST_MOVES] if shares[action] >= _LEAST_SHARE]
    if played in legal and played not in shown:
        shown = [*shown, played]
    state = view.data()[0]
    options = [
        Option(
            action=action,
            name=words.spoken(view.game, state, action),
            share=float(shares[action]),
            value=_known(values[action]),
        )
        for action in shown
    ]
    if isinstance(played, Exact):
        name = words.spoken(view.game, state, played)
        if name not in [option.name for option in options]:
            options.append(Option(played, name, share=None, value=None))
    return options
