"""`evaluate` on ladder version 2."""

import io
import json
import re

import pytest

import counterplay as cp
from counterplay.arena import evaluate
from tests.cli.test_cli import run  # noqa: F401  (a fixture)


@pytest.fixture(scope="module")
def report():
    between_levels_7_and_8 = "cfr:iterations=12"
    return cp.evaluate(between_levels_7_and_8, "leduc", games=100_000, version=2)


def test_it_plays_mostly_near_the_agent_and_rates_it_there(report):
    assert 7 < report.rating.low < report.rating.high < 8
    games = {row["opponent"]: row["games"] for row in report.to_dict()["results"]}
    assert list(games) == [name for name in cp.ladder("leduc", version=2) if name in games]
    assert games["level7"] == games["level8"] == 100_000 > sum(games.values()) / 3
    assert report.results["hard"] == report.results["level8"]
    assert report.notes == []


def test_every_kind_of_report_shows_the_levels(report, tmp_path):
    assert "version 2, where random is 0, easy is 3, medium is 5, hard is 8, best" in str(report)
    assert "A newer one" not in str(report)
    report.save(tmp_path / "report.json")
    data = json.loads((tmp_path / "report.json").read_text())
    assert data["rating"] == list(report.rating)
    assert data["settings"]["aliases"]["best"] == "level10"
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count("<circle") == len(report.results)
    assert f"rating {report.rating.value:.2f}" in page


@pytest.mark.slow
def test_a_number_of_games_can_be_repeated_with_an_agent_in_a_worker():
    def calls(observation, mask):
        return [0, 1, 0]

    first, second = (cp.evaluate(calls, "leduc", games=600, version=2) for _ in range(2))
    assert (first.results, first.rating) == (second.results, second.rating)


def test_named_rungs_are_each_played_alike():
    report = cp.evaluate("level3", "kuhn", games=50, rungs=["level0", "easy", "LEVEL5"], version=2)
    assert list(report.results) == ["level0", "level2", "level5"]
    assert [pairing.games for pairing in report.pairings] == [50] * 3
    with pytest.raises(ValueError, match=r"unknown rung for kuhn 'level9'.*level7.*easy"):
        cp.evaluate("random", "kuhn", rungs=["level9"], version=2)


def test_even_no_time_gives_a_rating_that_admits_it():
    report = cp.evaluate("level2", "kuhn", seconds=0.001, version=2)
    assert report.rating.high - report.rating.low >= 4
    assert report.rating.low <= 2 <= report.rating.high


@pytest.mark.parametrize(("game", "levels"), [("rps", 1), ("rps:rounds=5", 6)])
def test_rock_paper_scissors_has_results_and_no_rating(game, levels, tmp_path):
    report = cp.evaluate("biased", game, games=20, version=2, exploit=False)
    assert (len(report.results), report.rating) == (levels, None)
    report.save(tmp_path / "report.html")


def test_a_game_brings_its_own_levels():
    own = {"ladder_rungs": {2: [f"uct:simulations={count}" for count in range(1, 7)]}}
    game = type("Own", (type(cp.load("nogo")),), own)(size=4)
    report = cp.evaluate("mcts:simulations=300", game, games=40, version=2, exploit=False)
    assert report.rating == (6, 6, 6)
    assert "It beats the top level" in str(report)


def test_ctrl_c_keeps_the_stints_so_far(monkeypatch):
    def stop_at_the_third(climb, tallies):
        if len(tallies) == 2:
            raise KeyboardInterrupt
        return next_stint(climb, tallies)

    next_stint = evaluate.Climb.next_stint
    monkeypatch.setattr(evaluate.Climb, "next_stint", stop_at_the_third)
    with pytest.raises(cp.Interrupted) as stop:
        cp.evaluate("best", "kuhn", version=2)
    assert len(stop.value.partial.results) == 2


@pytest.mark.parametrize(("game", "has_newer"), [("kuhn", True), ("rps", False), ("puyo", True)])
def test_a_version_one_report_names_a_newer_ladder_where_there_is_one(game, has_newer):
    text = str(cp.evaluate("random", game, games=2, rungs=["random"], exploit=False))
    assert ("A newer one exists: ask for version=2" in text) == has_newer


@pytest.mark.parametrize(
    ("options", "opponent"),
    [
        ([], "medium:version=2"),
        (["--opponent", "hard"], "hard:version=2"),
        (["--opponent", "hard:version=1"], "hard:version=1"),
        (["--opponent", "random"], "random"),
    ],
)
def test_play_takes_its_rungs_from_the_version(options, opponent, run, monkeypatch):  # noqa: F811
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\nquit\n"))
    printed = run("play", "kuhn", "--version", 2, *options)
    assert f"kuhn against {opponent}." in printed
    assert "best:version=2 would play" in printed


def test_evaluate_takes_a_version_on_the_command_line(run):  # noqa: F811
    printed = run("evaluate", "kuhn", "easy:version=2", "--version", 2, "--games", 1000)
    assert re.search(r"Its rating is .* on ladder version 2", printed)
