"""The speed of tree search."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import counterplay as cp
from benchmarks.timing import Row, per_second, rate


def search_rate(game: str, spec: str) -> float:
    """Simulations a second from the first position."""
    agent: Any = cp.agent(spec, game, seed=0)
    view = agent.game.new_state(0).view(0)

    def search() -> int:
        agent.reset()
        return agent.search(view).simulations

    return rate(search)


def run(arguments: Namespace) -> Iterator[Row]:
    speed = search_rate("nogo", "uct:simulations=100000")
    yield Row("NoGo UCT simulations", per_second(speed), target="100k/s")
