import numpy as np
import pytest

from counterplay.support.executors.cluster import OnRay

pytestmark = pytest.mark.slow


def test_arrays_arrive_writable_in_both_directions(ray_address):
    def work(array):
        return array.flags.writeable, array + 1

    ((_, (was_writable, result)),) = OnRay(ray_address).run(work, [np.zeros(100_000)])
    assert was_writable
    assert result.flags.writeable
    with pytest.raises(ValueError, match="has no GPU, so it needs device=cpu"):
        OnRay(ray_address, on_gpus=True)


@pytest.mark.parametrize("ray_address", [1], indirect=True)
def test_workers_share_the_gpus(ray_address):
    def work(_):
        import ray

        return ray.get_runtime_context().get_assigned_resources()["GPU"]

    results = OnRay(ray_address, count=3, on_gpus=True).run(work, range(2))
    assert [share for _, share in results] == [0.3333] * 2
