"""The speed of NFSP in Leduc, with the network and the updates of OpenSpiel's own example."""

import math
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.pytorch import nfsp

import counterplay as cp
from benchmarks.timing import Row, rate, versus

HIDDEN = 128
BATCH = 128
LEARN_EVERY = 64  # steps, for each network
_GAMES = 4096  # of one of our updates
_THEIR_SECONDS = 60
_OUR_MINUTES = 0.2


def one_hidden_layer(game: cp.Game) -> torch.nn.Module:
    return torch.nn.Sequential(
        torch.nn.Linear(game.observation_size, HIDDEN),
        torch.nn.ReLU(),
        torch.nn.Linear(HIDDEN, game.num_actions),
    )


def ours() -> float:
    """Episodes a second, by the run's own clock."""
    steps = len(cp.rollouts("leduc", "random", _GAMES))
    settings = {"games": _GAMES, "descents": -(-steps // LEARN_EVERY), "batch": BATCH, "updates": 5}
    with tempfile.TemporaryDirectory() as out:
        agent = cp.train("leduc", "nfsp", out=out, rounds=2, network=one_hidden_layer, **settings)
    first, second = agent.history
    return (second["games"] - first["games"]) / (60 * (second["minutes"] - first["minutes"]))


class Theirs:
    def __init__(self, **options: Any) -> None:
        self.env = rl_environment.Environment("leduc_poker")
        (size,) = self.env.observation_spec()["info_state"]
        settings = {
            "batch_size": BATCH,
            "learn_every": LEARN_EVERY,
            "min_buffer_size_to_learn": 200,
        }
        self.agents = [
            nfsp.NFSP(seat, size, 3, [HIDDEN], 10**5, 0.1, **settings | options) for seat in (0, 1)
        ]
        self.play(1500)  # until both kinds of network are learning

    def play(self, episodes: int) -> int:
        for _ in range(episodes):
            step = self.env.reset()
            while not step.last():
                agent = self.agents[step.observations["current_player"]]
                step = self.env.step([agent.step(step).action])
            for agent in self.agents:
                agent.step(step)
        return episodes


class _TheirAverage(policy.Policy):
    def __init__(self, theirs: Theirs) -> None:
        super().__init__(theirs.env.game, [0, 1])
        self._agents = theirs.agents

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        legal = state.legal_actions()
        seen = {
            "current_player": state.current_player(),
            "info_state": [state.information_state_tensor()] * 2,
            "legal_actions": [legal] * 2,
        }
        agent = self._agents[state.current_player()]
        with agent.temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            step = rl_environment.TimeStep(seen, None, None, None)
            chances = agent.step(step, is_evaluation=True).probs
        return {action: float(chances[action]) for action in legal}


def to_the_same_exploitability() -> Row:
    """Theirs trains for a minute. Ours, with the same network, has its own default updates."""
    # It gets our optimiser and exploration. With its defaults a minute is too short to learn.
    rates = {"rl_learning_rate": 0.003, "sl_learning_rate": 0.003}
    theirs = Theirs(optimizer_str="adam", epsilon_start=0.06, epsilon_end=0.001, **rates)
    began = time.perf_counter()
    while (their_seconds := time.perf_counter() - began) < _THEIR_SECONDS:
        theirs.play(200)
    reached = exploitability(theirs.env.game, _TheirAverage(theirs))

    with tempfile.TemporaryDirectory() as out:
        settings = {"network": one_hidden_layer, "updates": 5}
        agent = cp.train("leduc", "nfsp", out=out, minutes=_OUR_MINUTES, **settings)
    as_good = (record for record in agent.history if record["exploitability/policy"] <= reached)
    seconds = 60 * min((record["minutes"] for record in as_good), default=math.inf)
    work = f"Leduc NFSP to exploitability {reached:.2g}"
    ratio = f"{their_seconds / seconds:.0f}x"
    return Row(work, f"{seconds:.2g} s", f"OpenSpiel {their_seconds:.0f} s", ratio)


def run(arguments: Namespace) -> Iterator[Row]:
    theirs = partial(rate, partial(Theirs().play, 200))
    yield versus("Leduc NFSP episodes", ours, "OpenSpiel", theirs)
    yield to_the_same_exploitability()
