import functools
import re
import runpy
import sys
from typing import NamedTuple

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, render_test

import counterplay as cp
from tests.helpers import ROOT, slow


@pytest.fixture
def example(capsys, monkeypatch):
    def run(name, *args):
        monkeypatch.setattr(sys, "argv", [name, *map(str, args)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.slow
def test_train_and_score(example):
    printed = example("train_and_score.py", 4000)
    assert "exploitability" in printed
    assert re.search(r"MaskablePPO +\+\S+ a game, 95% in \[\+", printed)


@pytest.mark.parametrize("name", ["regret_matching.py", slow("restricted_response.py")])
def test_the_examples_that_plot(example, name, tmp_path):
    assert "saved" in example(name, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").stat().st_size > 10_000


@pytest.mark.slow
def test_repeated_rps_learns_a_habit(example):
    assert re.search(r"level2 .* \+\S+ \[\+", example("repeated_rps.py", 40_000))


@pytest.mark.slow
def test_the_batched_loop_is_rated_above_random(example):
    (lowest,) = re.findall(r"Its rating is \S+ 95% in \[(\S+),", example("batched_loop.py", 100))
    assert float(lowest) > 0


@pytest.mark.slow
def test_self_play_saves_its_model_and_report(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Its rating is" in example("self_play.py", "nogo", 1000, 0.1)
    assert cp.agent(tmp_path / "nogo.zip", "nogo").policy_batch
    assert "Cross table" in (tmp_path / "nogo.html").read_text()


@pytest.mark.slow
def test_the_figure_of_the_baselines(example, tmp_path):
    assert "your method: median" in example("baselines_figure.py", tmp_path, 0.01)
    assert (tmp_path / "baselines.png").stat().st_size > 10_000


def test_pettingzoo_loop(example):
    assert "player_0 ends with +1" in example("pettingzoo_loop.py")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.slow
def test_an_outside_game_gets_every_face_and_agent(example):
    assert "exploitability of CFR+: 0.00" in example("tictactoe.py")
    api_test(cp.aec_env("tictactoe"), num_cycles=50)
    parallel_api_test(cp.parallel_env("tictactoe"), num_cycles=50)
    render_test(functools.partial(cp.aec_env, "tictactoe"))
    check_env(cp.gym_env("tictactoe", opponent="mcts:simulations=50"))
    assert cp.sb3_vec_env("tictactoe", 4).reset().shape == (4, 2, 3, 3)
    assert cp.batch_env("tictactoe:misere=true", 4).reset().action_masks[:, 0].all()
    assert cp.match("tictactoe", ["mccfr:iterations=300", "random"], 400).interval[0][0] > 0
    kind = type(cp.load("tictactoe"))
    cp.check_game("tictactoe", games=20)
    for message, flaw in {
        "two actions have one name": {"action_names": "aabcdefgh"},
        "a symmetry changes|a symmetry breaks": {
            "symmetries": np.array([range(9), [1, 0, *range(2, 9)]])
        },
        "the identity first": {"symmetries": np.zeros((1, 9), int)},
    }.items():
        with pytest.raises(ValueError, match=message):
            cp.check_game(type("Flawed", (kind,), flaw)())
    assert kind(True) != kind()
    for flaw, message in {
        "num_actions": "legal actions",
        "observation_shape": "observation_shape too small",
        "max_length": "longer than max_length",
        "max_return": "outside min_return and max_return",
    }.items():
        value = {"observation_shape": (4,), "max_return": 0.5}.get(flaw, 4)
        with pytest.raises(ValueError, match=message):
            cp.load(type("Flawed", (kind,), {flaw: value})())
    with pytest.raises(ValueError, match="built-in"):
        cp.register_game("leduc", kind)
    assert cp.match("tictactoe", ["mcts:simulations=2000", "random"], 40).losses[0] == 0


@pytest.mark.slow
def test_dark_hex(example):
    printed = example("dark_hex.py")
    assert "seat 1 knows of ('b2',)" in printed
    assert "exploitability of CFR+: 0.00" in printed


def test_an_unfinished_game_is_told_what_it_lacks():
    class Rules(NamedTuple):
        size: int

    class Unfinished(cp.Game):
        rules = Rules(1)
        state_dtype = None
        num_actions = 1
        observation_shape = (1,)
        max_length = 1

    with pytest.raises(TypeError, match="lacks start, turn, legal"):
        cp.load(Unfinished())
    with pytest.raises(ValueError, match="'step' is not in the game contract: start, turn"):
        cp.contract.implements(Rules, part="step")(lambda rules, state: None)
