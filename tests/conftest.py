import gc
import os
import signal

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run on every core
gc.set_threshold(50_000, 20, 100)  # with torch and numba loaded, a full collection is slow
# A shell starts background jobs deaf to Ctrl-C, and the commands that tests run would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.register_profile("stress", settings.get_profile("seeded"), max_examples=1000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


def pytest_sessionfinish():
    gc.freeze()  # or each process would search all that is loaded for garbage, before it ends


@pytest.fixture(autouse=True)
def _no_unread_curves(request, monkeypatch):
    """Drawing a run's curves takes longer than most tests' training."""
    if not request.node.get_closest_marker("curves"):
        monkeypatch.setattr("counterplay.learn.run_folder.RunFolder.plot", lambda folder: None)


@pytest.fixture
def local_ray(tmp_path_factory, monkeypatch):
    """Ray, kept to loopback. Left to itself, it would look for a route out, and without a
    cluster's description it would ask the clouds' metadata addresses where it runs."""
    from counterplay.kernels.cache import cache_dir

    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("COUNTERPLAY_CACHE", str(cache_dir()))
    monkeypatch.setenv("HOME", str(home := tmp_path_factory.getbasetemp()))  # it keeps a token here
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    ray = pytest.importorskip("ray")
    yield ray
    ray.shutdown()


@pytest.fixture
def ray_address(request, local_ray):
    gpus = getattr(request, "param", 0)  # which Ray only counts
    started = local_ray.init("local", num_cpus=1, num_gpus=gpus, include_dashboard=False)
    return started.address_info["address"]
