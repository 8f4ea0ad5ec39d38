"""Seeds, exploiters and a tournament on a local Ray cluster of two nodes, which loses a worker."""

import contextlib
import threading
import time

import numpy as np
import psutil
import pytest

import counterplay as cp

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(local_ray):
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1"}
    nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        nodes.add_node(**node)
        local_ray.init(nodes.address)
        assert len(local_ray.nodes()) == 2
        yield nodes.address
    finally:
        local_ray.shutdown()
        nodes.shutdown()


def busy_workers():
    """Among this test's own descendants."""
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "".join(child.cmdline()).startswith("ray::_do_job"):
                yield child


@contextlib.contextmanager
def a_worker_is_killed(when=lambda: True):
    killed = []
    is_over = threading.Event()

    def watch():
        while not killed and not is_over.wait(0.02):
            if when() and (worker := next(busy_workers(), None)):
                worker.kill()
                killed.append(worker)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
    assert killed


def test_seeds_end_with_the_weights_of_undisturbed_runs(cluster, tmp_path):
    settings = {"rounds": 12, "updates": 5}
    with a_worker_is_killed(when=lambda: len([*tmp_path.glob("*/*/rounds/0002.*")]) == 2):
        agents = cp.train(
            "kuhn", "ppo", out=tmp_path / "all", seeds=[0, 1], ray=cluster, **settings
        )
    for seed, agent in enumerate(agents):
        alone = cp.train("kuhn", "ppo", out=tmp_path / str(seed), seed=seed, **settings)
        assert len(agent.history) == 12
        assert cp.exploitability("kuhn", agent) == pytest.approx(cp.exploitability("kuhn", alone))


def test_every_method_of_exploit_reports(cluster):
    later = time.monotonic() + 5
    with a_worker_is_killed(when=lambda: time.monotonic() > later):
        found = cp.exploit("leduc", "random", 10, ["probes", "search"], ray=cluster)
    assert {"always-raise", "model-search"} <= found.tried.keys()
    assert 2 < found.interval[0] <= cp.exploitability("leduc", "random")


def test_a_tournament_has_the_games_of_an_undisturbed_one(cluster):
    arguments = "nogo:size=5", ["random", "contested", "mcts:simulations=50"], 200
    with a_worker_is_killed():
        there = cp.tournament(*arguments, ray=cluster)
    here = cp.tournament(*arguments, workers=1)
    np.testing.assert_equal(there.to_dict()["payoffs"], here.to_dict()["payoffs"])
