"""Self-play: many games advance together, with a search for each move in one `Forest`."""

import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from counterplay.agents.alphazero import choosing
from counterplay.agents.alphazero.brains import Brain
from counterplay.agents.alphazero.choosing import Choices
from counterplay.agents.alphazero.search_settings import SearchSettings
from counterplay.agents.alphazero.settings import Settings
from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts.forest import Forest
from counterplay.core import lanes
from counterplay.core.agent import Agent
from counterplay.core.batch import Batch
from counterplay.core.game import Game
from counterplay.core.state import State
from counterplay.kernels.hashing import observation_keys
from counterplay.kernels.jit import Array
from counterplay.learn.alphazero.forms import form_for
from counterplay.learn.alphazero.replay import Positions

_MAX_MIB = 2048  # of one job's trees


@dataclass
class Games:
    """What a worker hands back."""

    game: Game
    positions: Positions
    counts: Counter[str]  # of games, moves, questions, evaluations, and seconds
    statistics: dict[str, list[int]] = field(default_factory=dict)  # the game's own, a value a game


class _Step(NamedTuple):
    """The decisions that all the games made at one time."""

    games: Array  # [decision]: the number of its game
    seats: Array  # [decision]
    positions: Positions  # whose values are at first the search's
    is_kept: Array  # [decision]: whether its search was a full one


def search_settings(game: Game, settings: Settings, games: int) -> SearchSettings:
    """Those of self-play. They are refused if the trees of so many games would not fit."""
    quick_simulations = settings.quick_simulations if settings.quick_moves else 0
    searching = SearchSettings(
        simulations=max(settings.simulations, quick_simulations),
        root=settings.root,
        considered=settings.considered,
        worlds=settings.worlds,
        exploration=settings.exploration,
        solver=game.is_alternating,
        memory=_MAX_MIB,
    )
    movers = _movers(game)
    words = (searching.most_nodes(game) or 0) * movers * rows.block_size(game.num_actions)
    mib = games * movers * words * 4 / 2**20
    if mib > _MAX_MIB:
        raise ValueError(
            f"{games * movers} searches of {searching.simulations} simulations need "
            f"{mib / 1024:.3g} GiB, and the limit is {_MAX_MIB // 1024}"
        )
    return searching


def _movers(game: Game) -> int:
    """The most seats that can be to move at once."""
    return game.num_players if game.simultaneous else 1


def play(
    game: Game,
    brain: Brain,
    settings: Settings,
    count: int,
    seed: int,
    rival: Agent | None = None,
    stop: threading.Event | None = None,
) -> Games | None:
    """Play `count` games to their ends; None if `stop` is set first.

    A `rival` has seat 0 in every second game, and seat 1 in the others.
    """
    table = _Table(game, brain, settings, count, seed)
    while stop is None or not stop.is_set():
        if rival:
            table.let_move(rival)
        if not table.move():
            return table.finished_games()
    return None


class _Table:
    """Games that are played side by side, with a network whose weights never change."""

    def __init__(self, game: Game, brain: Brain, settings: Settings, count: int, seed: int) -> None:
        self._began = time.perf_counter()
        self._game = game
        self._settings = settings
        self._count = count
        self._form = form_for(game, settings)
        searching = search_settings(game, settings, count)
        evaluator = brain.evaluator(leaves=1, cache=settings.cache)
        self._forest = Forest(game, searching, evaluator, positions=count * _movers(game))
        self._dice = np.random.default_rng(seed)
        self._batch = Batch(game, count)
        self._batch.seed(seed)
        lanes.restart_all(game.rules, self._batch.lanes)
        most = settings.random_moves
        self._random_moves = self._dice.integers(-most, most + 1, count).clip(0)  # [game]
        self._steps: list[_Step] = []
        self._repeats = 0  # decisions that shared the search of another

    def let_move(self, rival: Agent) -> None:
        """Until no game waits for it."""
        batch = self._batch
        ask = batch.ask_in_batch if rival.capabilities.batched else batch.ask_in_turn
        while True:
            asked = batch.questions(lanes.CALLER)
            games, seats = asked.T
            own = asked[games % 2 == seats]
            if not len(own):
                return
            ask(rival, own)

    def move(self) -> bool:
        """Make a move in every game that is not over. False if they all are."""
        batch = self._batch
        asked = batch.questions(lanes.CALLER)  # [question, game or seat]
        if not len(asked):
            return False
        observations, masks = batch.shown(asked)
        actions = masks.argmax(axis=1)  # right where there is only one
        is_random = (batch.slots["length"] < self._random_moves)[asked[:, 0]]
        actions[is_random] = self._drawn(masks[is_random])
        is_searched = (masks.sum(axis=1) > 1) & ~is_random
        if is_searched.any():
            games, seats = asked[is_searched].T
            seen = observations[is_searched]
            is_full = self._dice.random(len(games)) >= self._settings.quick_moves
            states = batch.lanes.states[games]
            found = self._decide(states, seats, seen, is_full)
            actions[is_searched] = found.actions
            kept = self._form.packed(states, seats, seen)
            positions = Positions(kept, masks[is_searched], found.policies, found.values)
            self._steps.append(_Step(games, seats, positions, is_kept=is_full))
        lanes.answer_questions(self._game.rules, batch.lanes, asked, actions)
        return True

    def _decide(self, states: Array, seats: Array, observations: Array, is_full: Array) -> Choices:
        """Games that share another's search draw their own moves from the policy that it found."""
        settings = self._settings
        everyone = np.arange(len(states))
        searched = everyone  # [search]: the decision that it is made for
        search_of = everyone  # [decision]
        if settings.share_searches:
            keys = observation_keys(observations) + (2 * seats + is_full).astype(np.uint64)
            _, searched, search_of = np.unique(keys, return_index=True, return_inverse=True)
        self._repeats += len(states) - len(searched)
        found = self._search(states[searched], seats[searched], is_full[searched])

        policies = found.policies[search_of]
        if settings.root == "puct":
            is_drawn = np.full(len(states), len(self._steps) < settings.temperature_moves)
        else:  # a Gumbel search has drawn its own action already
            is_drawn = searched[search_of] != everyone
        return Choices(
            policies=policies,
            actions=np.where(is_drawn, self._drawn(policies), found.actions[search_of]),
            values=found.values[search_of],
        )

    def _drawn(self, weights: Array) -> Array:
        """Dividing by exponential noise and taking the greatest is a draw from each row."""
        return (weights / self._dice.exponential(size=weights.shape)).argmax(axis=1)

    def _search(self, states: Array, seats: Array, is_full: Array) -> Choices:
        """With noise at the roots, so that the games try new moves."""
        settings = self._settings
        forest = self._forest
        dice = self._dice
        forest.plant_many(states, seats, seed=int(dice.integers(2**63)))
        noise = np.zeros((len(states), self._game.num_actions))
        if settings.root == "gumbel":
            noise = dice.gumbel(size=noise.shape)
            choosing.set_gumbel_noise(forest, seats, noise, dice)
        else:
            choosing.add_dirichlet_noise(forest, settings.noise, dice)
        forest.allow(np.where(is_full, settings.simulations, settings.quick_simulations), threads=1)
        forest.run()
        return choosing.choices(forest, seats, noise)

    def finished_games(self) -> Games:
        ends = [self._batch.state(number) for number in range(self._count)]
        self._set_value_targets(ends)
        parts = [step.positions.chosen(step.is_kept) for step in self._steps]
        positions = Positions.joined([Positions.none(self._form), *parts])
        counts: dict[str, Any] = {
            "games": self._count,
            "moves": sum(len(step.games) for step in self._steps),
            "repeats": self._repeats,
            "seconds": time.perf_counter() - self._began,
        } | self._forest.evaluator.counts()
        played = Games(game=self._game, positions=positions, counts=Counter(counts))
        for end in ends:
            for name, by_seat in self._game.statistics(end.record).items():
                played.statistics.setdefault(name, []).append(max(by_seat))
        return played

    def _set_value_targets(self, ends: list[State]) -> None:
        """Carry each result backwards, mixing in the search's value at each move: TD(lambda)."""
        returns = np.array([end.returns for end in ends])  # [game, seat]
        targets = returns / (self._game.max_return or 1)
        for step in reversed(self._steps):
            deciders = step.games, step.seats
            searched = step.positions.values
            targets[deciders] += self._settings.search_value * (searched - targets[deciders])
            step.positions.values[:] = targets[deciders]
