"""The statistics, in simulation, against strengths that are known."""

import itertools

import numpy as np
import pytest

import counterplay as cp
from counterplay.arena import ratings
from counterplay.arena.schedule import swiss_pairs
from counterplay.arena.table import Table
from counterplay.measure.intervals import mean_interval
from tests.helpers import slow

RUNS = 1500
ELOS = np.array([-250.0, -40, 60, 230])


def wins(dice, elo, deals):
    """Each deal is a game in each seat, and the first seat is worth 60 Elo."""
    chances = 1 / (1 + 10 ** (-(elo + np.array([60, -60])) / 400))
    return (2.0 * (dice.random((deals, 2)) < chances) - 1).mean(axis=1)


def even_wins(dice, elo, deals):
    return (2.0 * (dice.random((deals, 2)) < 1 / (1 + 10 ** (-elo / 400))) - 1).mean(axis=1)


def chips(dice, lead, deals):
    """Mostly small pots, and a few big ones."""
    return lead + dice.normal(size=deals) * np.where(dice.random(deals) < 0.1, 8, 1)


@pytest.mark.parametrize(
    ("play", "truth", "deals"), [(even_wins, ELOS, 50), slow(chips, ELOS / 500, 300)]
)
def test_ratings_recover_known_strengths_with_honest_intervals(play, truth, deals):
    dice, found = np.random.default_rng(0), []
    for _ in range(RUNS):
        pairs = itertools.combinations(range(4), 2)
        results = [(a, b, play(dice, truth[a] - truth[b], deals)) for a, b in pairs]
        fitted = ratings.fit(4, results, play is even_wins)
        found.append([fitted.of(agent) for agent in range(4)])
    values, lows, highs = np.transpose(found, (2, 0, 1))
    assert values.mean(axis=0) == pytest.approx(truth, abs=0.02 * truth.max())
    coverage = ((lows <= truth) & (truth <= highs)).mean(axis=0)
    assert coverage == pytest.approx(0.95, abs=0.02)


def test_a_clean_sweep_stays_finite_and_grows_with_the_games():
    short, long = (ratings.fit(2, [(0, 1, np.ones(deals))], True).of(0) for deals in (10, 1000))
    assert 0 < short.low < short.value < long.value < long.high < 2000


@pytest.mark.slow
def test_the_place_on_a_ladder_has_an_honest_interval():
    dice, gaps = np.random.default_rng(0), 240 - 150 * np.arange(5)
    means = np.tanh(gaps * np.log(10) / 800)
    truth, covered = 1 + means[1] / (means[1] - means[2]), 0
    for _ in range(RUNS):
        played = [even_wins(dice, gap, 100) for gap in gaps]
        results = [ratings.Rating(x.mean(), *mean_interval(x, -1, 1)) for x in played]
        found = ratings.level(range(5), results, 4)
        covered += found.low <= truth <= found.high
    assert covered / RUNS == pytest.approx(0.95, abs=0.02)
    won = ratings.Rating(1, 0.9, 1)
    lost = ratings.Rating(-1, -1, -0.9)
    assert ratings.level([0, 2], [won, won], 4) == (2, 2, 4)
    assert ratings.level([0, 4], [won, lost], 4) == (2, 0, 4)


@pytest.mark.parametrize(("play", "margin"), [(wins, 50), (chips, 0.3)])
def test_the_sequential_test_errs_no_more_than_it_says(play, margin):
    dice = np.random.default_rng(0)
    for truth in False, True:
        verdicts = [
            ratings.sequential_test(play(dice, truth * margin, 5000), margin, play is wins)[0]
            for _ in range(600)
        ]
        assert verdicts.count(truth) / 600 > 0.925


def test_swiss_pairs_neighbours_who_have_not_met_and_shares_the_byes():
    points, met = np.array([3.0, 2, 1, 0, -1]), np.array([2, 2, 2, 2, 1])
    assert swiss_pairs(points, met, {(0, 1)}) == [(0, 2), (1, 4)]
    assert swiss_pairs(points[:4], met[:4], {(2, 3)}) == [(0, 2), (1, 3)]


def test_an_agent_that_only_had_a_bye_has_no_rating(tmp_path):
    agents = ["random", "easy", "hard"]
    table = cp.tournament("kuhn", agents, 40, format="swiss", rounds=1, workers=1)
    assert set(table.ratings) == {"random", "easy"}
    assert table.ratings == cp.tournament("kuhn", agents[:2], 40, workers=1).ratings
    assert "hard played no game, so it has no rating." in table.findings
    assert table.to_dict()["agents"][2]["rating"] is None
    table.save(tmp_path / "report.html")
    assert "<th>hard</th>" in (tmp_path / "report.html").read_text("utf-8")


def test_agents_that_no_games_link_are_not_put_on_one_scale():
    agents = ["random", "easy", "hard", "best"]
    table = cp.tournament("kuhn", agents, 40, format="swiss", rounds=1, workers=1)
    assert set(table.ratings) == {"random", "easy"}
    assert "best is linked by no games to the rated agents" in str(table)
    assert table.result("hard", "best").low < 0
    assert ratings.linked(6, [(0, 1), (2, 5), (3, 5)]) == [2, 3, 5]


def test_an_interrupted_tournament_rates_only_those_who_played(monkeypatch):
    play = Table.play

    def stopping(table, job):
        if job.second == 2:
            raise KeyboardInterrupt
        return play(table, job)

    monkeypatch.setattr(Table, "play", stopping)
    with pytest.raises(cp.Interrupted) as stop:
        cp.tournament("nogo:size=4", ["random", "easy", "medium"], 20, workers=1)
    assert set(stop.value.partial.ratings) == {"random", "easy"}
