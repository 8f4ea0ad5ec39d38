"""The speed of NFSP in Leduc, with the network and the updates of OpenSpiel's own example."""

import tempfile
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import nfsp

import counterplay as cp
from benchmarks.timing import Row, rate, versus

HIDDEN = 128
BATCH = 128
LEARN_EVERY = 64  # steps, for each network
_GAMES = 4096  # of one of our updates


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
    def __init__(self) -> None:
        self._env = rl_environment.Environment("leduc_poker")
        (size,) = self._env.observation_spec()["info_state"]
        settings = {
            "batch_size": BATCH,
            "learn_every": LEARN_EVERY,
            "min_buffer_size_to_learn": 200,
        }
        self._agents = [
            nfsp.NFSP(seat, size, 3, [HIDDEN], 10**5, 0.1, **settings) for seat in (0, 1)
        ]
        self.play(1500)  # until both kinds of network are learning

    def play(self, episodes: int) -> int:
        for _ in range(episodes):
            step = self._env.reset()
            while not step.last():
                agent = self._agents[step.observations["current_player"]]
                step = self._env.step([agent.step(step).action])
            for agent in self._agents:
                agent.step(step)
        return episodes


def run(arguments: Namespace) -> Iterator[Row]:
    theirs = partial(rate, partial(Theirs().play, 200))
    yield versus("Leduc NFSP episodes", ours, "OpenSpiel", theirs)
