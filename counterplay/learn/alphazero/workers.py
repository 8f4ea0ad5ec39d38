"""Where self-play runs: on threads, or on a Ray cluster. Both run the same `selfplay.play`."""

import threading
import warnings
from functools import partial
from typing import Any

import torch

from counterplay.learn.alphazero.selfplay import Games, play
from counterplay.support.executors.base import Executor, Lost, OnThreads, Work
from counterplay.support.executors.cluster import OnRay

Job = tuple[Any, ...]  # the arguments of `play`


def _play(numbered: tuple[int, Job], stop: threading.Event | None = None) -> Games | None:
    _, job = numbered
    torch.set_num_threads(1)
    arguments: Job = (*job, stop)
    return play(*arguments)


class _SelfPlay:
    def __init__(self, executor: Executor, work: Work) -> None:
        self.count = executor.count
        self._executor = executor
        self._work = work

    def run(self, jobs: list[Job]) -> list[Games]:
        """The games of each job, in the jobs' order. A lost worker costs only its own games."""
        played: dict[int, Games] = {}
        torch_threads = torch.get_num_threads()
        try:
            for (number, _), games in self._executor.run(self._work, enumerate(jobs)):
                if isinstance(games, Lost):
                    warnings.warn(f"a self-play worker was lost: {games.cause}", stacklevel=2)
                elif games:
                    played[number] = games
        finally:
            torch.set_num_threads(torch_threads)
        return [played[number] for number in sorted(played)]

    def close(self) -> None:
        self._executor.close()


class Threads(_SelfPlay):
    """Kernels and torch both run without the GIL."""

    def __init__(self, count: int | None) -> None:
        executor = OnThreads(count)
        super().__init__(executor, partial(_play, stop=executor.stopping))


class RayCluster(_SelfPlay):
    def __init__(self, address: str, count: int | None, device: torch.device) -> None:
        super().__init__(OnRay(address, count, on_gpus=device.type == "cuda"), _play)
