"""Games and agents from outside come in by the door that our own use."""

import json
import shutil
import sys

import pytest

import counterplay as cp
from tests.helpers import ROOT, python

PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "noughts"
version = "1"

[project.entry-points."counterplay.games"]
noughts = "noughts.game:Noughts"

[project.entry-points."counterplay.agents"]
nth = "noughts.agents:nth"
broken = "noughts.missing:agent"
"""
GAME = """
from tictactoe import TicTacToe

class Noughts(TicTacToe):
    ladder_rungs = {1: ["nth:place=0", "uct:simulations=200"]}
"""
AGENTS = """
def nth(game, place: int = 0):
    '''Takes the free square at this place in the order.'''
    return lambda observation, mask: int(mask.nonzero()[0][place])
"""


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """Runs `counterplay` where pip has installed a tiny package."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    (source / "pyproject.toml").write_text(PROJECT)
    (source / "noughts").mkdir()
    for name, text in {"__init__": "", "game": GAME, "agents": AGENTS}.items():
        (source / f"noughts/{name}.py").write_text(text)
    offline = "--no-index", "--no-build-isolation", "--no-deps"
    python("-m", "pip", "install", *offline, "--target", site, source)
    shutil.copy(ROOT / "examples/tictactoe.py", site)

    def run(*words):
        return json.loads(
            python("-m", "counterplay", *words, "--json", PYTHONPATH=f"{site}:{ROOT}")
        )

    return run


@pytest.mark.slow
def test_an_installed_package_plays_from_the_command_line(command):
    result = command("match", "noughts:misere=true", "nth", "nth:place=-1", "--games", "2")
    assert (result["game"], result["wins"]) == ("noughts:misere=true", [1, 1])
    listed = {agent["name"]: agent for agent in command("list")["agents"]}
    assert listed["nth"]["options"] == ["place"]
    assert "cannot load the agent broken" in listed["broken"]["about"]


def test_its_ladder_and_its_agent_reach_the_workers(command):
    words = "py:noughts.game.Noughts", "easy", "nth:place=0", "--games", "8", "--workers", "2"
    report = command("tournament", *words)
    assert report["game"] == "noughts"
    assert report["settings"]["rung_specs"] == {"easy": "nth:place=0"}
    assert (report["results"][0]["won"], report["results"][0]["lost"]) == (4, 4)


def test_a_registered_agent_takes_checked_options_everywhere():
    class Stubborn(cp.Agent):
        def __init__(self, action: int = 0):
            self.action = action

        def act(self, view):
            return self.action

    cp.register_agent("stubborn", Stubborn)
    assert cp.match("rps", ["stubborn:action=1", "stubborn"], 4).mean == [1, -1]
    table = cp.tournament("rps", ["stubborn:action=2", "stubborn"], 4, workers=2)
    assert table.result("stubborn:action=2", "stubborn").value == -1
    with pytest.raises(ValueError, match="action must be a whole number"):
        cp.agent("stubborn:action=rock", "rps")
    with pytest.raises(ValueError, match="built-in agent"):
        cp.register_agent("mcts", Stubborn)
    with pytest.raises(TypeError, match="parameter named game"):
        cp.register_agent("plain", lambda observation, mask: 0)


def test_a_game_named_by_its_class_has_a_readable_table():
    game = cp.load("py:tictactoe.TicTacToe:misere=true")
    assert game == cp.load(game.spec) == cp.load("tictactoe", misere=True)
    table = cp.solve(game, iterations=1).table()
    assert "\nseat 1: X . . / . . . / . . . " in table
    with pytest.raises(TypeError, match="not a subclass of Game"):
        cp.load("py:tictactoe.Rules")


def test_a_ladder_that_a_game_brings_is_checked():
    kind = type(cp.load("py:tictactoe.TicTacToe"))
    short = type("Short", (kind,), {"ladder_rungs": {1: ["uct:simulations=5"], 3: "uct"}})()
    assert cp.ladder(short) == {"random": "random", "easy": "uct:simulations=5"}
    with pytest.raises(ValueError, match="has no medium, hard, best"):
        cp.agent("hard", short)
    with pytest.raises(ValueError, match="must list one or more specs"):
        cp.ladder(short, version=3)
    with pytest.raises(ValueError, match="version 1 and 2 and 3 only"):
        cp.ladder(short, version=4)
    with pytest.raises(ValueError, match="must list 1 to 4 specs"):
        cp.ladder(type("Long", (kind,), {"ladder_rungs": {1: ["uct"] * 5}})())


def test_a_file_cannot_name_code_as_its_game(tmp_path, monkeypatch):
    from counterplay.formats.sgf import read_sgf

    monkeypatch.chdir(tmp_path)
    (tmp_path / "stowaway.py").write_text("")
    (tmp_path / "game.sgf").write_text("(;GM[1]SZ[9]SPEC[py:stowaway.Game];B[aa])")
    with pytest.raises(ValueError, match="SPEC is no board of ours"):
        read_sgf(tmp_path / "game.sgf")
    assert "stowaway" not in sys.modules
