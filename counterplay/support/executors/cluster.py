"""`OnRay`: the executor whose workers are on a Ray cluster."""

import itertools
import math
import pickle
import uuid
from collections.abc import Iterable
from typing import Any

import cloudpickle

from counterplay.support.executors.base import Executor, Lost, Results, Retry, Work

_GPU_STEPS = 10_000  # in which Ray counts the shares of one
_held: dict[str, Work] = {}  # in a Ray worker: the latest work, by its label


def _do_job(label: str, pickled_work: bytes, pickled_job: bytes) -> bytes:
    """All travel as our own pickles, since Ray's make arrays read-only, and kernels would be
    compiled again for those."""
    if label not in _held:
        _held.clear()
        _held[label] = pickle.loads(pickled_work)
    return cloudpickle.dumps(_held[label](pickle.loads(pickled_job)))


class OnRay(Executor):
    """`count` is the number of workers to use; by default, the cluster's cores.

    Workers `on_gpus` share the cluster's GPUs evenly.
    """

    def __init__(self, address: str, count: int | None = None, on_gpus: bool = False) -> None:
        try:
            import ray
        except ImportError:
            raise ValueError("working on Ray needs the extra: pip install '.[ray]'") from None
        self._ray = ray
        self._owns_connection = not ray.is_initialized()
        if self._owns_connection:
            ray.init(address, logging_level="error")
        self.count = count or int(ray.cluster_resources().get("CPU", 1))
        gpus = self._share_of_a_gpu() if on_gpus else 0
        # Without `max_calls`, Ray would end a worker with a GPU after each job.
        self._remote = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=0, max_calls=0)(_do_job)
        self._work: Work | None = None

    def _share_of_a_gpu(self) -> float:
        gpus = self._ray.cluster_resources().get("GPU")
        if not gpus:
            self.close()
            raise ValueError("the Ray cluster has no GPU, so it needs device=cpu")
        workers_a_gpu = math.ceil(self.count / gpus)
        return _GPU_STEPS // workers_a_gpu / _GPU_STEPS

    def run(self, work: Work, jobs: Iterable[Any], retry: Retry | None = None) -> Results:
        if work is not self._work:
            self._stored_work = self._ray.put(cloudpickle.dumps(work))
            self._label = uuid.uuid4().hex
            self._work = work
        waiting = iter(jobs)
        running: dict[Any, Any] = {}  # each job, by Ray's reference to its task
        try:
            while True:
                for job in itertools.islice(waiting, self.count - len(running)):
                    running[self._start(job)] = job
                if not running:
                    return
                (task,), _ = self._ray.wait(list(running))
                job = running.pop(task)
                result = self._result_of(task)
                if retry and isinstance(result, Lost):
                    job = retry(job, result)
                    running[self._start(job)] = job
                else:
                    yield job, result
        finally:
            if self._ray.is_initialized():
                for task in running:
                    self._ray.cancel(task, force=True)

    def close(self) -> None:
        if self._owns_connection:
            self._ray.shutdown()

    def _start(self, job: Any) -> Any:
        return self._remote.remote(self._label, self._stored_work, cloudpickle.dumps(job))

    def _result_of(self, task: Any) -> Any:
        try:
            return pickle.loads(self._ray.get(task))
        except self._ray.exceptions.RayTaskError as error:  # the work's own
            raise error.cause from None
        except self._ray.exceptions.RayError as error:
            return Lost(type(error).__name__)
