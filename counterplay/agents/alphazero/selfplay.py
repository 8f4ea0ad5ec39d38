"""Self-play: many games advance together, and their leaves go to the network in one batch."""

import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from counterplay.agents.alphazero.networks import Evaluator
from counterplay.agents.alphazero.replay import Positions
from counterplay.agents.alphazero.searcher import CachedNetwork, Results, Searcher
from counterplay.agents.alphazero.settings import Settings
from counterplay.core import lanes
from counterplay.core.batch import Batch
from counterplay.core.game import Game
from counterplay.core.hashing import observation_keys
from counterplay.core.jit import Array


@dataclass
class Games:
    """What a worker hands back."""

    game: Game
    positions: Positions
    counts: Counter[str]  # of games, moves, questions, evaluations, and seconds
    statistics: dict[str, list[int]] = field(default_factory=dict)  # the game's own, a value a game


class _Player:
    """The search, with a cache of its results. Its weights never change."""

    def __init__(self, game: Game, network: Any, settings: Settings, count: int, seed: int) -> None:
        evaluator = Evaluator(network, settings.device, settings.precision)
        self.network = CachedNetwork(evaluator, settings.cache, game.num_actions)
        self.searcher, self.dice = Searcher(game, settings, count), np.random.default_rng(seed)
        self.settings, self.repeats = settings, 0
        # With chance, positions hardly repeat.
        self._room = 0 if game.has_chance else settings.cache
        self._known: dict[int, tuple[Array, ...]] = {}

    def decide(self, states: Array, keys: Array, move_number: int) -> Results:
        """A position that was searched before is played by a draw from the policy found then."""
        is_new = np.ones(len(states), bool)
        if self._room:
            is_new = np.isin(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
            is_new &= [key not in self._known for key in keys.tolist()]
        found = self.searcher.search(states[is_new], self.network, self.dice, exploring=True)
        results = Results(*(np.zeros((len(states), *part.shape[1:]), part.dtype) for part in found))
        for whole, part in zip(results, found, strict=True):
            whole[is_new] = part
        if self._room:
            self._known.update(zip(keys[is_new].tolist(), zip(*found, strict=True), strict=True))
            for row in np.flatnonzero(~is_new):
                for whole, part in zip(results, self._known[int(keys[row])], strict=True):
                    whole[row] = part
            self.repeats += int((~is_new).sum())
            if len(self._known) > self._room:
                self._known.clear()
        early = self.settings.root == "puct" and move_number < self.settings.temperature_moves
        drawn = (results.policies / self.dice.exponential(size=results.policies.shape)).argmax(
            axis=2
        )
        return results._replace(
            actions=np.where((~is_new | early)[:, None], drawn, results.actions)
        )


def play(
    game: Game,
    network: Any,
    settings: Settings,
    count: int,
    seed: int,
    stop: threading.Event | None = None,
) -> Games | None:
    """Play `count` games to their ends; None if `stop` is set first."""
    began, player = time.perf_counter(), _Player(game, network, settings, count, seed)
    batch = Batch(game, count)
    batch.seed(seed)
    lanes.restart_all(game.rules, batch.lanes)
    parts, owners, moves = [Positions.none(game)], [np.zeros((0, 2), np.int64)], 0
    while len(asked := batch.questions(lanes.CALLER)):
        if stop and stop.is_set():
            return None
        observations, masks = batch.shown(asked)
        actions, has_choice = masks.argmax(axis=1), masks.sum(axis=1) > 1
        if has_choice.any():
            lane, seat = asked[has_choice].T
            live, first, row = np.unique(lane, return_index=True, return_inverse=True)
            seen = observations[has_choice]
            keys = observation_keys(seen[first]) + seat[first].astype(np.uint64)
            results = player.decide(batch.lanes.states[live], keys, len(parts) - 1)
            actions[has_choice], moves = results.actions[row, seat], moves + len(live)
            parts.append(
                Positions.of(
                    seen, masks[has_choice], results.policies[row, seat], results.values[row, seat]
                )
            )
            owners.append(asked[has_choice])
        lanes.answer_questions(game.rules, batch.lanes, asked, actions)

    ends = [batch.state(lane) for lane in range(count)]
    returns = np.array([end.returns for end in ends]) / (game.max_return or 1)
    positions, (lane, seat) = Positions.joined(parts), np.concatenate(owners).T
    positions.values[:] += (1 - settings.search_value) * (returns[lane, seat] - positions.values)
    network = player.network
    counts: Any = {
        "games": count,
        "moves": moves,
        "repeats": player.repeats,
        "asked": network.asked,
    }
    counts |= {"evaluated": network.evaluated, "network_seconds": network.seconds}
    played = Games(game, positions, Counter(counts | {"seconds": time.perf_counter() - began}))
    for end in ends:
        for name, by_seat in game.statistics(end.record).items():
            played.statistics.setdefault(name, []).append(max(by_seat))
    return played
