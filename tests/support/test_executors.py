"""Executors, with work that knows no game."""

import contextlib
import os
import time
import warnings

import pytest

from counterplay.support.executors.base import Here, Lost, OnThreads
from counterplay.support.executors.black_box import BlackBox, Step
from counterplay.support.executors.processes import InProcesses
from tests.helpers import python


@pytest.mark.parametrize("make", [Here, lambda: OnThreads(2), lambda: InProcesses(2)])
def test_every_executor_gives_each_result_and_the_works_own_error(make):
    with contextlib.closing(make()) as executor:
        assert dict(executor.run(lambda job: job**2, range(9))) == {n: n * n for n in range(9)}
        with pytest.raises(ZeroDivisionError):
            list(executor.run(lambda job: 1 / job, [0]))


def test_processes_begin_before_a_result_is_asked_for(tmp_path):
    sign = tmp_path / "begun"
    with contextlib.closing(InProcesses(1)) as executor:
        results = executor.run(lambda _: sign.touch(), [0])
        deadline = time.monotonic() + 60
        while not sign.exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        with pytest.raises(RuntimeError, match="run before"):
            executor.run(print, [1])
        assert dict(results) == {0: None}


def test_a_lost_worker_costs_only_its_own_job_and_leaves_its_notes():
    def work(job):
        for number in range(20_000):  # more than the black box holds at first
            BlackBox.current.note(number)
        if job == "crash":
            BlackBox.current.begin(who=3, what=4, seconds=100)
            os._exit(7)
        return "done"

    with contextlib.closing(InProcesses(2)) as executor:
        found = dict(executor.run(work, ["first", "crash", "last"]))
    lost = Lost("exit code 7", remains=(Step(3, 4), tuple(range(20_000))))
    assert found == {"first": "done", "crash": lost, "last": "done"}


def test_a_worker_stays_warm_unless_it_is_out_of_date(tmp_path, monkeypatch):
    def work(_):
        warnings.warn("from the worker", stacklevel=1)
        return os.getpid(), os.getcwd(), os.environ.get("GREETING")

    def ask():
        with contextlib.closing(InProcesses(1)) as executor, pytest.warns(match="from the worker"):
            return dict(executor.run(work, [0]))[0]

    process, folder, _ = ask()
    monkeypatch.setenv("GREETING", "hello")
    assert ask() == (process, folder, "hello")
    monkeypatch.chdir(tmp_path)
    assert ask()[1] == str(tmp_path)


def test_a_script_needs_no_main_guard_and_its_stdout_is_its_own(tmp_path):
    (tmp_path / "script.py").write_text(
        "from counterplay.support.executors.processes import InProcesses\n"
        "executor = InProcesses(1)\n"
        "print(dict(executor.run(lambda job: print('noise'), [1])))\n"
        "executor.close()\n"
    )
    assert python(tmp_path / "script.py") == "{1: None}\n"
