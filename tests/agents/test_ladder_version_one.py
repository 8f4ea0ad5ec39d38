"""Version 1 of the ladders plays as it did when it was released: see `tests/frozen/rungs.py`."""

import hashlib
import itertools

import pytest

import counterplay as cp
from counterplay.agents import shipped
from counterplay.core import registry
from counterplay.support import options, spec
from tests.frozen import rungs
from tests.frozen.__main__ import FOLDER
from tests.helpers import ROOT, slow

# These set a limit that a rung does not have, or do nothing beside the options that it has.
IDLE = {"seconds", "target", "seed", "abstraction", "menu", "weights", "virtual_loss"}


def shaping_options(name, given):
    if name == "alphazero" and given["simulations"] == "0":  # no search
        return {"version", "simulations", "temperature", "device"}
    shaping = set(options.parameters(registry.AGENTS[name])) - IDLE
    if name == "resolve":  # whose older solver never searches
        shaping -= {"traversals"}
    if given.get("rave") == "false":
        shaping -= {"rave_bias"}
    if name == "alphazero" and given["root"] == "puct":
        shaping -= {"considered", "worlds", "playout", "priors", "expand_after"}  # or are refused
    return shaping


def assert_plays_as_frozen(name, rung):
    rungs.assert_plays_as_frozen(FOLDER / f"rungs/{name}.jsonl", rungs.GAMES[name], rung, version=1)


CASES = itertools.product(rungs.GAMES, ["easy", "medium", "hard", "best"])
LONG = {("hollow12", "best"), ("nolimit-holdem", "best")}  # as in hollow8, and in limit


@pytest.mark.parametrize(
    ("name", "rung"), [slow(*case) if case in LONG else case for case in CASES]
)
def test_a_rung_plays_as_it_did(name, rung):
    assert_plays_as_frozen(name, rung)


def test_a_rung_ignores_the_games_search_defaults(monkeypatch):
    other = {"selection": "puct", "priors": True, "rave_bias": 0.5, "temperature": 1, "trees": 2}
    monkeypatch.setattr(type(cp.load("nogo")), "search_defaults", other)
    assert_plays_as_frozen("hollow8", "medium")


@pytest.mark.parametrize("game", rungs.GAMES.values())
def test_a_rung_leaves_no_option_to_its_default(game):
    for written in cp.ladder(game, version=1).values():
        name, given = spec.parse(written)
        assert shaping_options(name, given) <= set(given), written
        assert spec.parse(given.get("blueprint", "blueprint:version=1"))[1] == {"version": "1"}


def test_shipped_weights_never_change():
    for line in (FOLDER / "weights.sha256").read_text().splitlines():
        checksum, path = line.split()
        assert hashlib.sha256((ROOT / "counterplay" / path).read_bytes()).hexdigest() == checksum


def test_a_plain_name_means_the_newest_weights(tmp_path):
    for name in "table-v1", "table-v2", "table-v10", "table-6-v11":
        (tmp_path / f"{name}.safetensors").touch()
    files = shipped.versions(tmp_path, "table")
    assert shipped.chosen("agent", files, None).stem == "table-v10"
    assert shipped.chosen("agent", files, 2).stem == "table-v2"


@pytest.mark.parametrize(("agent", "game"), [("alphazero", "puyo"), ("blueprint", "limit-holdem")])
def test_an_unknown_version_of_weights_is_refused(agent, game):
    with pytest.raises(ValueError, match=f"unknown version of {agent} 99; choose from: 1"):
        cp.agent(f"{agent}:version=99", game)
