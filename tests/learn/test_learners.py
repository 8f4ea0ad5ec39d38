"""A learner that has nothing of AlphaZero's gets all that the loop and the run folder offer."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pytest

import counterplay as cp
from counterplay.cli.main import main
from counterplay.core import storage
from counterplay.core.registry import LEARNERS, LOADERS
from counterplay.learn.learner import Learner

GAME = cp.load("rps", matrix=[[0, -1], [1, 0]])  # action 1 is the better one for both seats


class Habit(cp.Agent):
    """It has one liking for each action, whatever it sees."""

    def __init__(self, game, likings):
        super().__init__(game)
        self.likings = likings

    def policy_batch(self, observations, masks):
        weights = masks * np.exp(self.likings)
        return weights / weights.sum(axis=1, keepdims=True)

    @classmethod
    def load(cls, game, path):
        arrays, _ = storage.load(path, "habit", game)
        return cls(game, arrays["likings"])


@dataclass(frozen=True)
class Settings:
    games: int = 40
    momentum: float = 0.5
    check_games: int = 200
    baselines: Sequence[str] | None = ("random",)
    seed: int = 0


class HabitLearner(Learner):
    """Each action is liked more by the returns of the games in which it was played."""

    name = "Habit"
    kind = "habit"
    Options = Settings

    def __init__(self, game, settings, folder):
        super().__init__(game, settings, folder)
        self.likings = np.zeros(game.num_actions)
        self.velocity = np.zeros(game.num_actions)

    @classmethod
    def fixed_settings(cls, stored):
        return ["momentum"]

    def play(self, this_round):
        self.returns = np.zeros(self.game.num_actions)
        agent = self.current_policy()
        agent.reset(int(this_round.dice.integers(2**31)))
        for _ in range(self.settings.games):
            state = self.game.new_state(int(this_round.dice.integers(2**31)))
            played = []
            while not state.is_terminal:
                actions = [agent.act(state.view(seat)) for seat in state.to_move]
                played += zip(state.to_move, actions, strict=True)
                state.step(*actions)
            for seat, action in played:
                self.returns[action] += state.returns[seat]
        return {"games": self.settings.games}

    def learn(self, this_round):
        self.velocity = self.settings.momentum * self.velocity + self.returns / self.settings.games
        self.likings = self.likings + self.velocity
        return {"step/size": float(np.abs(self.velocity).max())}

    def current_policy(self):
        return Habit(self.game, self.likings)

    def weights(self):
        return {"likings": self.likings}

    def training_state(self):
        return {"velocity": self.velocity}

    def restore(self, arrays):
        self.likings = arrays["likings"]
        self.velocity = arrays["velocity"]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(LEARNERS._entries, "habit", HabitLearner)
    monkeypatch.setitem(LOADERS._entries, "habit", Habit.load)


@pytest.mark.curves
def test_it_learns_and_gets_its_files_and_figures(tmp_path):
    agent = cp.train(GAME, "habit", out=tmp_path, rounds=3)
    assert cp.exploitability(GAME, agent) < 0.1
    assert cp.exploitability(GAME, tmp_path / "rounds/0000.safetensors") == pytest.approx(0.5)
    assert str(agent) == str(tmp_path / "checkpoint.safetensors")
    assert [record["games"] for record in agent.history] == [40, 80, 120]
    assert agent.history[-1]["mean return/random"] > 0.3
    assert agent.history[-1]["Elo/policy"] > 100
    assert "step/size" in agent.history[-1]
    files = {path.name.partition(".")[0] for path in tmp_path.iterdir()}
    assert files == {"checkpoint", "rounds", "curves", "events"}


def test_after_ctrl_c_it_resumes_under_its_settings_to_the_unbroken_run(tmp_path, monkeypatch):
    settings = {"games": 10, "momentum": 0.9, "seed": 7}
    whole = cp.train(GAME, "habit", out=tmp_path / "whole", rounds=4, **settings)
    learn = HabitLearner.learn

    def interrupted(learner, this_round):
        record = learn(learner, this_round)
        if this_round.number == 3:
            raise KeyboardInterrupt
        return record

    with monkeypatch.context() as patch:
        patch.setattr(HabitLearner, "learn", interrupted)
        with pytest.raises(cp.Interrupted) as stop:
            cp.train(GAME, "habit", out=tmp_path / "parts", rounds=4, **settings)
    assert len(stop.value.partial.history) == 2
    resumed = cp.train(GAME, "habit", out=tmp_path / "parts", rounds=4, resume=True)
    assert np.array_equal(resumed.likings, whole.likings)
    assert resumed.history[-1]["Elo/policy"] == whole.history[-1]["Elo/policy"]


@pytest.mark.filterwarnings("ignore:round . plays clearly worse")
def test_the_checks_seat_a_rival_in_every_other_place(tmp_path):
    agent = cp.train("kuhn:players=3", "habit", out=tmp_path, rounds=1, check_games=30)
    assert {"mean return/random", "mean return/an earlier round"} < set(agent.history[0])


def test_the_command_takes_its_name_and_its_settings(tmp_path, monkeypatch, capsys):
    flags = "--rounds 1 --games 6 --check-games=4 --baselines random --baselines cfr --json"
    words = ["counterplay", "train", "Habit", "rps", "--out", str(tmp_path), *flags.split()]
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0
    (record,) = json.loads(capsys.readouterr().out)["history"]
    assert record["games"] == 6
    assert {"mean return/random", "mean return/cfr"} < set(record)


def test_what_does_not_fit_the_learner_or_the_run_is_refused(tmp_path):
    cp.train(GAME, "habit", out=tmp_path / "run", rounds=1)
    resumed = {"out": tmp_path / "run", "resume": True}
    for algorithm, options, message in [
        ("habits", {}, "unknown algorithm 'habits' .*choose from: alphazero.*habit"),
        ("habit", {"simulations": 4}, "unknown habit option 'simulations'"),
        ("habit", {"ray": "unused"}, "Habit does not train on Ray"),
        ("habit", {"rounds": None}, "give the minutes or the rounds"),
        ("habit", resumed | {"momentum": 0.1}, "has momentum=0.5, which cannot change"),
        ("alphazero", resumed, "is not a checkpoint of AlphaZero"),
    ]:
        with pytest.raises(ValueError, match=message):
            cp.train(GAME, algorithm, **{"out": tmp_path / "new", "rounds": 2} | options)
    assert not (tmp_path / "new").exists()
