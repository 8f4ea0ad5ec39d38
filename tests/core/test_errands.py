import contextlib
import os

import pytest

import counterplay as cp
from counterplay.core.errands import executor_for, run_errands


def test_a_job_is_begun_again_when_its_worker_dies_but_not_for_ever(tmp_path):
    def work(deaths):
        tries = tmp_path / str(deaths)
        with tries.open("a") as file:
            file.write("x")
        if len(tries.read_text()) <= deaths:
            os._exit(3)
        return len(tries.read_text())

    with contextlib.closing(executor_for(1, ray=None)) as executor:
        assert list(run_errands(executor, work, [1], cp.load("rps"))) == [(1, 2)]
        with pytest.raises(ValueError, match=r"keep failing with 9: .*exit code 3"):
            list(run_errands(executor, work, [9], cp.load("rps")))


def test_exploiters_in_a_worker_find_what_a_users_function_gives_away():
    found = cp.exploit("kuhn", lambda observation, mask: 0, 1, ["probes"], workers=1)
    assert 0.2 < found.interval[0] < found.value < 1.05  # the exact value is 1
    assert cp.match("kuhn", [found.agent, lambda observation, mask: 0], 2000).mean[0] > 0.2
