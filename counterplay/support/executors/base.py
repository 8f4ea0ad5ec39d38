"""The interface of an executor, and the two executors that stay in this process."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple, TypeAlias

from counterplay.support.executors.black_box import Remains
from counterplay.support.threads import cores


class Lost(NamedTuple):
    """Stands for the result of a job whose worker died, or was killed for passing its deadline."""

    cause: str  # such as "SIGSEGV" or "exit code 0"
    was_overdue: bool = False
    remains: Remains = Remains()  # what the job had written in its worker's black box

    def once_too_often(self, job: str) -> ValueError:
        """The error with which to give up a job whose workers are lost again and again."""
        return ValueError(f"workers keep failing with {job}: the last ended ({self.cause})")


Work: TypeAlias = Callable[[Any], Any]  # does one job, and returns its result
Retry: TypeAlias = Callable[[Any, Lost], Any]  # gives the job to do in place of a lost one
Results: TypeAlias = Iterator[tuple[Any, Any]]  # each job with its result


class Executor:
    """Does up to `count` jobs at a time."""

    count = 1

    def run(self, work: Work, jobs: Iterable[Any], retry: Retry | None = None) -> Results:
        """Yield `(job, work(job))` for each job, in the order in which they finish.

        A worker in another process gets its own copy of `work` once, and keeps it from job to job.
        If `work` raises, the other jobs are given up, and the error is raised here. If a worker is
        lost, `retry` says what to do in place of its job; without one, the result is a `Lost`.
        Only a worker in another process can be lost.
        """
        raise NotImplementedError

    def close(self) -> None:
        """Let the workers go."""


class Here(Executor):
    """Does one job after another, in the caller's thread."""

    def run(self, work: Work, jobs: Iterable[Any], retry: Retry | None = None) -> Results:
        for job in jobs:
            yield job, work(job)


class OnThreads(Executor):
    """For work that runs without the GIL.

    A thread cannot be killed, so long work should return early once `stopping` is set.
    """

    def __init__(self, count: int | None = None) -> None:
        self.count = count or cores()
        self.stopping = threading.Event()

    def run(self, work: Work, jobs: Iterable[Any], retry: Retry | None = None) -> Results:
        self.stopping.clear()
        pool = ThreadPoolExecutor(self.count, thread_name_prefix="counterplay-job")
        try:
            running = {pool.submit(work, job): job for job in jobs}
            for finished in as_completed(running):
                yield running[finished], finished.result()
        finally:
            self.stopping.set()
            pool.shutdown(cancel_futures=True)
