"""`InProcesses`: the executor whose workers may crash or hang without harm to their parent."""

import itertools
import os
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, NamedTuple

import cloudpickle

from counterplay.support.executors.base import Executor, Lost, Results, Retry, Work
from counterplay.support.executors.serving import Reply
from counterplay.support.executors.worker import Worker, cause_of_death
from counterplay.support.interrupts import Interrupted
from counterplay.support.threads import cores

_POLL_SECONDS = 0.1  # between looks at the workers' deadlines
_ONE_THREAD_EACH = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class _Running(NamedTuple):
    job: Any
    worker: Worker
    reply: "Future[Reply]"


class InProcesses(Executor):
    """A job can set itself deadlines, and leave notes for `retry`, in `BlackBox.current`.

    The first jobs begin as soon as `run` is called, so the caller can do other work meanwhile.
    Ctrl-C reaches a job that is the only one running, and `Interrupted` brings back its part.
    """

    def __init__(self, count: int | None = None) -> None:
        self.count = count or cores()
        self._environment = dict(os.environ)
        if self.count > 1:
            self._environment = _ONE_THREAD_EACH | self._environment
        self._work: Work | None = None
        self._pickled_work = b""
        self._free: list[Worker] = []
        self._running: list[_Running] = []

    def run(self, work: Work, jobs: Iterable[Any], retry: Retry | None = None) -> Results:
        """The first jobs start at once, so the caller may do other work before taking results."""
        if self._running:
            raise RuntimeError("the results of the run before have not all been taken")
        if work is not self._work:
            self._pickled_work = cloudpickle.dumps(work)
            self._work = work
        waiting = iter(jobs)
        try:
            for job in itertools.islice(waiting, self.count):
                self._start(job)
        except BaseException:
            self._kill_running()
            raise
        return self._results(waiting, retry)

    def _results(self, waiting: Iterator[Any], retry: Retry | None) -> Results:
        try:
            while self._running:
                job, result = self._next_result()
                if retry and isinstance(result, Lost):
                    self._start(retry(job, result))
                    continue
                for following in itertools.islice(waiting, 1):
                    self._start(following)
                yield job, result
        finally:
            self._kill_running()

    def close(self) -> None:
        self._kill_running()
        while self._free:
            self._free.pop().rest()

    def _start(self, job: Any) -> None:
        worker = self._free.pop() if self._free else Worker.hired(self._environment)
        self._running.append(_Running(job, worker, worker.start(self._pickled_work, job)))

    def _kill_running(self) -> None:
        while self._running:
            self._running.pop().worker.kill()

    def _next_result(self) -> tuple[Any, Any]:
        """Wait for a job to finish or to be lost."""
        while True:
            self._wait_a_moment()
            for place, running in enumerate(self._running):
                if running.reply.done():
                    del self._running[place]
                    return running.job, self._result_of(running)
                remains = running.worker.black_box.remains_if_overdue()
                if remains is not None:
                    del self._running[place]
                    running.worker.kill()
                    return running.job, Lost("killed", was_overdue=True, remains=remains)

    def _wait_a_moment(self) -> None:
        try:
            wait([running.reply for running in self._running], _POLL_SECONDS, FIRST_COMPLETED)
        except KeyboardInterrupt:
            if len(self._running) > 1:
                raise
            (only,) = self._running
            raise Interrupted(only.worker.interrupt(only.reply)) from None

    def _result_of(self, finished: _Running) -> Any:
        error = finished.reply.exception()
        if isinstance(error, BrokenExecutor):
            remains = finished.worker.black_box.remains()
            finished.worker.kill()
            return Lost(cause_of_death(error), remains=remains)
        self._free.append(finished.worker)
        reply = finished.reply.result()
        for warning in reply.warnings:
            warnings.warn(warning, stacklevel=2)
        if reply.was_interrupted:
            raise Interrupted(reply.result)
        return reply.result
