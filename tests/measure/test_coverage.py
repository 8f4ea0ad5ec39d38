"""Intervals hold the truth as often as they say, even where it rests on rare, large payoffs."""

import functools

import numpy as np
import pytest
from scipy import optimize, stats

import counterplay as cp
from benchmarks.coverage import RUNS, SIX, SIZES, Matchup, coverage, coverage_of_matches, long_match
from counterplay.arena import ratings
from counterplay.envs.holdem.betting import CALL, FOLD
from counterplay.measure.intervals import mean_interval
from tests.helpers import slow


def aces():
    return long_match(Matchup("nolimit-holdem", ("A", FOLD), "always-call", equity=True))


CASES = [
    ("nolimit-holdem", ("A", FOLD), "always-call", False),
    ("nolimit-holdem", ("A", FOLD), "always-call", True),
    ("leduc", "cfr+:iterations=20", "random", False),
    slow("nolimit-holdem", ("A", CALL), "always-call", False),
    slow("nolimit-holdem", ("A", CALL), "always-call", True),
    slow("nolimit-holdem", ("K", FOLD), "always-call", False),
    slow(SIX, ("A", FOLD), "always-call", False),
    slow(SIX, ("A", FOLD), "always-call", True),
    slow("nogo:size=5", "contested", "random", False),
]


@pytest.mark.parametrize(("game", "agent", "rival", "equity"), CASES, ids=str)
def test_a_match_covers_the_truth_at_every_size(game, agent, rival, equity):
    for games in SIZES:
        assert coverage_of_matches(Matchup(game, agent, rival, equity), games) >= 0.93, games


def test_hands_without_duplicates_are_covered_too():
    """As at an ACPC dealer."""
    hands, dice = aces().returns[:, :, 0].ravel(), np.random.default_rng(0)
    for size in SIZES:
        intervals = [mean_interval(dice.choice(hands, size), -100, 100) for _ in range(RUNS)]
        assert coverage(intervals, hands.mean()) >= 0.93, size


@pytest.mark.parametrize(
    ("game", "agent", "rival"),
    [
        ("leduc", "cfr+:iterations=20", "random"),
        ("limit-holdem", "equity:samples=20", "always-call"),
        ("nolimit-holdem", "equity:samples=20", "always-call"),
        (SIX, "equity:samples=2", "always-call"),
        ("nogo:size=5", "contested", "random"),
    ],
)
def test_an_ordinary_match_has_about_students_interval(game, agent, rival):
    result = cp.match(game, [agent] + [rival] * (cp.load(game).num_players - 1), 10_000)
    deals = result.returns[:, :, 0].mean(axis=1)
    student = stats.t.interval(0.95, len(deals) - 1, scale=stats.sem(deals))
    assert 0.99 < np.ptp(result.interval[0]) / np.ptp(student) < 1.1


@pytest.mark.parametrize(("wins", "games"), [(1, 10), (9, 10), (15, 20), (260, 400)])
def test_wins_and_losses_get_wilsons_interval(wins, games):
    level = 2 * stats.norm.cdf(stats.t.ppf(0.975, games - 1)) - 1
    wilson = stats.binomtest(wins, games).proportion_ci(level, "wilson")
    found = mean_interval(1.0 * (np.arange(games) < wins), 0, 1)
    assert found == pytest.approx(tuple(wilson), abs=1e-5)


@pytest.mark.parametrize("counts", [(0, 12, 5, 3, 0), (0, 900, 90, 10, 0), (1, 30, 0, 8, 1)])
def test_the_ends_are_the_extreme_means_that_pearsons_test_accepts(counts):
    outcomes, size = np.array([-5.0, -1, 0.5, 4, 5]), sum(counts)
    shares, allowed = np.array(counts) / size, stats.t.ppf(0.975, size - 1) ** 2 / size
    accepted = [
        {"type": "eq", "fun": lambda q: q.sum() - 1},
        {"type": "ineq", "fun": lambda q: allowed - ((shares - q) ** 2 / q).sum()},
    ]
    solved = [
        optimize.minimize(
            functools.partial(np.dot, sign * outcomes),
            np.full(5, 0.2),
            bounds=[(1e-7, 1)] * 5,
            constraints=accepted,
            tol=1e-10,
        )
        for sign in (1, -1)
    ]
    ends = [solution.x @ outcomes for solution in solved]
    assert mean_interval(np.repeat(outcomes, counts), -5, 5) == pytest.approx(ends, abs=1e-4)


@pytest.mark.parametrize("games", SIZES)
def test_ratings_allow_for_rare_payoffs(games):
    """The aces against two callers, who always tie with each other."""
    deals, dice = aces().returns[:, :, 0].mean(axis=1), np.random.default_rng(0)
    found = []
    for _ in range(RUNS // 2):
        first, second = dice.choice(deals, (2, games // 2))
        results = [(0, 1, first), (0, 2, second), (1, 2, np.zeros(games // 2))]
        found.append(ratings.fit(3, results, by_wins=False, most=100).of(0)[1:])
    assert coverage(found, deals.mean() * 2 / 3) >= 0.93


def test_a_few_drawn_deals_do_not_pin_a_rating_down():
    """Ten deals are all drawn once in ten times if one deal in five is won, which is 70 Elo."""
    rating = ratings.fit(2, [(0, 1, np.zeros(10))], by_wins=True).of(0)
    assert 70 < 2 * rating.high < 150


@pytest.mark.parametrize("games", SIZES)
def test_the_place_on_a_ladder_allows_for_rare_payoffs(games):
    """Only its aces put the agent ahead of rung 0."""
    deals, dice = aces().returns[:, :, 0].mean(axis=1), np.random.default_rng(0)
    found = []
    for _ in range(RUNS // 4):
        played = [dice.choice(deals, games // 2) - deals.mean() + mean for mean in (0.1, -0.1)]
        results = [ratings.Rating(x.mean(), *mean_interval(x, -100, 100)) for x in played]
        found.append(ratings.level([0, 1], results, top=1)[1:])
    assert coverage(found, 0.5) >= 0.93


@pytest.mark.parametrize("is_better", [False, True])
def test_the_sequential_test_waits_for_rare_payoffs(is_better):
    """The better agent owes its lead to its aces, and the equal one gives it all back to them."""
    deals, dice = aces().returns[:, :, 0].mean(axis=1), np.random.default_rng(0)
    luck = deals - deals.mean()
    deals = 0.1 + luck if is_better else -luck
    verdicts = [
        ratings.sequential_test(dice.choice(deals, 20_000), 0.1, by_wins=False, most=100)[0]
        for _ in range(600)
    ]
    assert verdicts.count(is_better) / 600 > 0.925
