"""*Errands*: a few long jobs, each in a worker of its own, and begun again if that is lost."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

from counterplay.core.game import Game
from counterplay.core.parcel import Parcel
from counterplay.support.executors.base import Executor, Lost, Results
from counterplay.support.executors.cluster import OnRay
from counterplay.support.executors.processes import InProcesses

_MOST_LOSSES = 2  # of workers, in one errand


def executor_for(workers: int | None, ray: str | None, on_gpus: bool = False) -> Executor:
    """Workers on the Ray cluster at this address, or else processes on this machine."""
    return OnRay(ray, workers, on_gpus) if ray else InProcesses(workers)


def run_errands(
    executor: Executor, work: Callable[[Any], Any], jobs: Iterable[Hashable], game: Game
) -> Results:
    """Yield each job with its result. `work` may hold a user's game, agents and networks."""
    losses = Counter[Hashable]()

    def again(job: Hashable, lost: Lost) -> Hashable:
        losses[job] += 1
        if losses[job] > _MOST_LOSSES:
            raise lost.once_too_often(repr(job))
        return job

    try:
        parcel = Parcel(work, game)
    except Exception as error:
        raise ValueError(f"the work cannot be sent to a worker: {error}") from None
    return executor.run(partial(_do, parcel), jobs, again)


def _do(parcel: Parcel, job: Hashable) -> Any:
    work = parcel.unpacked()
    return work(job)
