"""An agent that hangs or crashes forfeits its game, and nothing else."""

import ctypes
import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import counterplay as cp
from tests.helpers import ROOT, first_legal, slow

TIMEOUT = 0.5


def raises():
    raise RuntimeError


def exits():
    os._exit(0)


def segfaults():
    ctypes.string_at(0)


def swallows_everything():
    while True:
        try:
            time.sleep(1)
        except:  # noqa: E722
            continue


def holds_the_gil():
    sum(range(10**18))


REASONS = {
    exits: "crashed its process (exit code 0)",
    segfaults: "crashed its process (SIGSEGV)",
    swallows_everything: "gave no answer in 0.5 s",
    holds_the_gil: "gave no answer in 0.5 s",
}


class Fails(cp.Agent):
    """It fails in one method, in one game of `every`, as chosen by the game's seed."""

    def __init__(self, fault, where="act", every=1):
        self.fault = fault
        self.where = where
        self.every = every
        self.is_doomed = True

    def reach(self, method):
        if method == self.where and self.is_doomed:
            self.fault()

    def warm_up(self):
        self.reach("warm_up")

    def reset(self, seed=None):
        super().reset(seed)
        self.is_doomed = seed % self.every == 0
        self.reach("reset")

    def act(self, view):
        self.reach("act")
        return self.draw(view, view.action_mask)

    def observe(self, view):
        self.reach("observe")

    def close(self):
        self.reach("close")


def once(fault, folder):
    """A fault that happens one time, in whichever process."""

    def first_time():
        if not (folder / "failed").exists():
            (folder / "failed").touch()
            fault()

    return first_time


def in_main_thread(call):
    return call()


def in_another_thread(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


def evaluation(agent):
    return cp.evaluate(agent, "kuhn", games=6, rungs=["easy"], timeout=TIMEOUT)


def tournament(agent):
    return cp.tournament("kuhn", [first_legal, agent], 6, workers=1, timeout=TIMEOUT)


def results(report):
    return report.to_dict()["results"]


@pytest.mark.parametrize(
    ("fault", "route", "caller"),
    [
        (exits, tournament, in_main_thread),
        (holds_the_gil, evaluation, in_main_thread),
        (segfaults, evaluation, in_another_thread),
        slow(holds_the_gil, tournament, in_another_thread),
        (swallows_everything, tournament, in_another_thread),
        slow(segfaults, tournament, in_main_thread),
        slow(exits, evaluation, in_another_thread),
    ],
)
def test_a_hang_or_a_crash_forfeits_one_game(fault, route, caller, tmp_path):
    report = caller(lambda: route(Fails(once(fault, tmp_path))))
    forfeits = {name: report.conduct(name)["forfeits"] for name in report.agents}
    assert forfeits.pop("Fails") == 1
    assert set(forfeits.values()) == {0}
    assert "Fails forfeited 1 of 6 games" in str(report)
    assert REASONS[fault] in str(report)


@pytest.mark.parametrize(
    ("game", "where", "workers"),
    [
        ("kuhn", "act", 1),
        slow("kuhn", "reset", 2),
        slow("kuhn:players=3", "observe", 2),
        slow("rps:rounds=3", "act", 1),
    ],
)
def test_a_crash_costs_just_what_an_exception_does(game, where, workers, tmp_path):
    def play(fault, **options):
        agents = [Fails(raises, "nowhere"), Fails(fault, where, every=4)]
        return cp.tournament(game, agents, 10, **options)

    log = tmp_path / "log"
    raised = play(raises, workers=1)
    assert 0 < raised.conduct("Fails #2")["forfeits"] < 10
    assert results(play(exits, workers=workers, log=log)) == results(raised)
    assert results(play(exits, workers=1, log=log, resume=True)) == results(raised)


def test_a_crash_in_warm_up_forfeits_every_game():
    report = evaluation(Fails(exits, "warm_up"))
    assert "forfeited 6 of 6 games" in str(report)
    assert "crashed its process (exit code 0), in warm_up()" in str(report)


@pytest.mark.slow
def test_a_crash_in_close_costs_no_game():
    with pytest.warns(UserWarning, match=r"Fails crashed its process .* in close\(\)"):
        assert results(evaluation(Fails(exits, "close"))) == results(evaluation(Fails(exits, "")))


@pytest.mark.slow
def test_a_crash_counts_even_when_it_uses_up_the_budget(tmp_path):
    report = cp.evaluate(Fails(once(exits, tmp_path)), "kuhn", seconds=0.1, rungs=["easy"])
    assert report.conduct("Fails")["forfeits"] == 1


@pytest.mark.slow
def test_a_crash_in_a_batch_is_played_again_game_by_game():
    class Network(cp.Agent):
        def policy_batch(self, observations, masks):
            if len(masks) > 1:
                exits()
            return masks

    report = cp.tournament("kuhn", [Network, "easy"], 40, workers=1)
    assert "because in a batch Network crashed its process" in str(report)
    assert (report.conduct("Network")["games"], report.conduct("Network")["forfeits"]) == (40, 0)


class FailsWhenAsked(cp.Agent):
    """It plays its games, and fails when it is asked for its policy."""

    def __init__(self, fault):
        self.fault = fault

    def act(self, view):
        return 1

    def policy(self, view):
        self.fault()


@pytest.mark.parametrize("fault", [exits, slow(holds_the_gil)])
def test_a_fault_while_its_exploitability_is_measured_keeps_the_results(fault):
    report = evaluation(FailsWhenAsked(fault))
    assert (report.exploitability, report.conduct("FailsWhenAsked")["forfeits"]) == (None, 0)
    assert f"Its exploitability was not measured: {REASONS[fault]}" in report.findings


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*forfeits")
@pytest.mark.parametrize("game", ["limit-holdem", "leduc"])
def test_an_agent_that_fails_when_asked_about_hands_is_left_to_the_probes(game):
    report = cp.evaluate(FailsWhenAsked(raises), game, games=4, rungs=["random"])
    assert not report.exploitability.exact
    assert "could not be tried: raised RuntimeError" in str(report)


def test_an_agent_that_cannot_be_sent_plays_here_and_the_notes_say_so():
    def stuck(fault):
        agent = Fails(fault)
        agent.lock = threading.Lock()
        return agent

    report = cp.evaluate(stuck(swallows_everything), "kuhn", games=2, rungs=["easy"], timeout=0.05)
    assert "forfeited 2 of 2 games against easy; most often: gave no answer" in str(report)
    assert "Fails played in this process" in report.notes[-1]
    assert "No timeout" not in str(report)
    report = in_another_thread(lambda: tournament(stuck(raises)))
    assert "No timeout could be enforced" in report.notes[-1]


@pytest.mark.slow
def test_an_agent_that_cannot_be_rebuilt_in_a_worker_plays_here():
    class Homebound(Fails):
        def __setstate__(self, state):
            assert state["home"] == os.getpid(), "not at home"
            vars(self).update(state)

    agent = Homebound(raises, "nowhere")
    agent.home = os.getpid()
    report = evaluation(agent)
    assert results(report)[0]["mean"] == results(evaluation(Fails(raises, "nowhere")))[0]["mean"]
    assert "not at home" in report.notes[-1]


def test_a_worker_sees_the_callers_globals_and_dice_as_they_are_now(tmp_path, monkeypatch):
    (tmp_path / "changeable.py").write_text("MOVE = 0\ndef choose(seen, mask): return MOVE")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("changeable")
    for module.MOVE, mean in (1, 1), (2, -1):
        table = cp.tournament("rps", [module.choose, first_legal], 2, workers=1)
        assert table.result("choose", "first_legal").value == mean

    def thrower(observation, mask):
        return np.random.randint(3)

    np.random.seed(5)
    table = cp.tournament("rps", [thrower, first_legal], 100, workers=1)
    np.random.seed(5)
    assert results(table)[0]["won"] == cp.match("rps", [thrower, first_legal], 100).wins[0]


def test_ctrl_c_keeps_the_games_that_a_worker_has_finished():
    parent = os.getpid()
    moves = []

    def presses_ctrl_c(observation, mask):
        moves.append(1)
        if len(moves) == 100:
            os.kill(parent, signal.SIGINT)
        return 0

    with pytest.raises(cp.Interrupted) as stop:
        cp.evaluate(presses_ctrl_c, "kuhn", games=10**6, rungs=["random"])
    assert 40 < results(stop.value.partial)[0]["games"] < 10**6


AGENTS = """
import os, subprocess, sys

def vanishes(observation, mask):
    os._exit(0)

def quits(observation, mask):
    sys.exit(0)

def prints(observation, mask):
    print("thinking")
    return 0

def hangs(observation, mask):
    sleeper = [sys.executable, "-c", "import time; time.sleep(300)"]
    children = [subprocess.Popen(sleeper, start_new_session=own) for own in (False, True)]
    print(os.getpid(), *(child.pid for child in children), flush=True)
    sum(range(10**18))
"""


def command(folder, words):
    (folder / "mine.py").write_text(AGENTS)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "counterplay", *words.split()],  # as the script, without cwd
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize(
    ("agent", "call"), [("vanishes", "os._exit(0)"), slow("quits", "sys.exit(0)")]
)
def test_an_agent_that_ends_a_match_makes_the_command_fail(agent, call, tmp_path):
    with command(tmp_path, f"match kuhn py:mine.{agent} random") as process:
        _, errors = process.communicate()
    assert process.returncode == 1
    assert f"called {call}" in errors


@pytest.mark.slow
def test_the_command_reports_a_crash_and_keeps_prints_out_of_its_json(tmp_path):
    words = "tournament kuhn py:mine.prints py:mine.vanishes --games 2 --json"
    with command(tmp_path, words) as process:
        printed, errors = process.communicate()
    assert (process.returncode, "thinking" in errors) == (0, True)
    assert [agent["forfeits"] for agent in json.loads(printed)["agents"]] == [0, 2]


def is_running(process):
    try:
        return "(zombie)" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")
def test_nothing_outlives_a_killed_parent(tmp_path):
    with command(tmp_path, "evaluate kuhn py:mine.hangs --rungs random --timeout 300") as parent:
        family = [int(word) for word in parent.stderr.readline().split()]
        assert len(family) == 3
        assert all(map(is_running, family))
        parent.kill()
        try:
            parent.communicate(timeout=60)  # which waits for all that share its stderr
        except subprocess.TimeoutExpired:
            for process in filter(is_running, family):
                os.kill(process, signal.SIGKILL)
            raise
    while any(map(is_running, family)):
        time.sleep(0.01)


@pytest.mark.slow
def test_on_ray_a_crash_forfeits_too(ray_address, tmp_path):
    agents = ["easy", Fails(once(exits, tmp_path))]
    report = cp.tournament("kuhn", agents, 6, ray=ray_address)
    assert "Fails forfeited 1 of 6 games against easy; most often: crashed" in str(report)
