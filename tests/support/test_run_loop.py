import os
import signal
import time

import pytest
from numba.core import event

from counterplay.support.interrupts import Interrupted
from counterplay.support.run_loop import Limits, PeriodicSave, RunLoop, run_then_finish


class Clock:
    def __init__(self):
        self.now = 0.0

    def __call__(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    """Time passes only when a test says so."""
    clock = Clock()
    monkeypatch.setattr(time, "perf_counter", clock)
    monkeypatch.setattr(time, "monotonic", clock)
    monkeypatch.setattr(event, "timer", clock)
    return clock


@pytest.fixture
def ctrl_c():
    return lambda: os.kill(os.getpid(), signal.SIGINT)


def steps_run(loop, clock, seconds_each=1):
    count = 0
    with loop:
        while not loop.is_over:
            with loop.working():
                clock.wait(seconds_each)
            count += 1
            loop.advance(note=f"step {count}")
    return count


@pytest.mark.parametrize(
    ("limits", "before", "expected"),
    [
        (Limits(steps=5), {}, 5),
        (Limits(seconds=2.5), {}, 3),
        (Limits(steps=5, seconds=3), {}, 3),
        (Limits(steps=2, seconds=3), {}, 2),
        (Limits(steps=0), {}, 0),
        (Limits(steps=5), {"steps": 3}, 2),
        (Limits(steps=5), {"steps": 7}, 0),
        (Limits(seconds=5), {"seconds": 4}, 1),
    ],
)
def test_the_first_limit_reached_ends_it_and_earlier_work_counts(limits, before, expected, clock):
    assert steps_run(RunLoop("work", limits, **before), clock) == expected


def test_without_limits_it_is_never_over():
    assert not RunLoop("work", Limits(), steps=10**12, seconds=1e9).is_over


def test_compiling_measuring_and_saving_use_up_no_seconds(clock):
    saving = PeriodicSave(lambda: clock.wait(100), seconds=1)
    with RunLoop("work", Limits(seconds=6), saving=saving) as loop:
        while not loop.is_over:
            with loop.working() as lap:
                with event.trigger_event("numba:compiler_lock"):
                    clock.wait(100)
                clock.wait(2)
            assert lap.seconds == 2
            clock.wait(100)  # measuring
            loop.advance()
    assert (loop.steps, loop.seconds) == (3, 6)


@pytest.mark.parametrize(("cost", "expected"), [(0, [10, 20, 30, 40]), (2, [10, 28, 46])])
def test_it_saves_on_the_way_and_less_often_if_that_is_slow(cost, expected, clock):
    saved_at = []

    def save():
        saved_at.append(loop.steps)
        clock.wait(cost)

    loop = RunLoop("work", Limits(steps=50), saving=PeriodicSave(save, seconds=10))
    steps_run(loop, clock)
    assert saved_at == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"show": True}, "work: 50% step 1\nwork: 100% step 2\n"),
        ({"show": True, "shows_share": False}, "work: step 1\nwork: step 2\n"),
        ({"show": False}, ""),
    ],
)
def test_progress_goes_to_a_log(options, expected, clock, capsys):
    steps_run(RunLoop("work", Limits(steps=2), **options), clock, seconds_each=60)
    assert capsys.readouterr().err == expected


def test_work_that_ends_by_itself_returns_its_result():
    done = []
    assert run_then_finish(lambda: done.append("work"), lambda: done) == ["work"]


@pytest.mark.parametrize("when", [{"work"}, {"finish"}, {"work", "finish"}])
def test_ctrl_c_stops_the_work_but_never_the_finishing(when, ctrl_c):
    done = []

    def phase(name):
        if name in when:
            ctrl_c()
        done.append(name)
        return done

    with pytest.raises(Interrupted) as stop:
        run_then_finish(lambda: phase("work"), lambda: phase("finish"))
    assert stop.value.partial == (["finish"] if "work" in when else ["work", "finish"])


def test_ctrl_c_before_there_is_a_result_stays_plain(ctrl_c):
    def nothing_yet():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        run_then_finish(ctrl_c, nothing_yet)
    assert not isinstance(stop.value, Interrupted)


def test_an_error_is_not_taken_for_a_result():
    with pytest.raises(ZeroDivisionError):
        run_then_finish(lambda: 1 / 0, lambda: pytest.fail("it must not finish"))
