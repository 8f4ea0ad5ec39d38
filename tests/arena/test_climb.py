"""The search for an agent's level, on made-up players whose true level is known."""

from collections import defaultdict

import numpy as np
import pytest

from counterplay.arena.climb import Climb, Tally, rating_from
from counterplay.arena.ratings import Rating
from counterplay.measure.intervals import mean_interval
from tests.helpers import slow

TOP = 16
LEVELS = np.arange(TOP + 1)


class Board:
    """Each level wins three games of four against the one below."""

    climb = Climb(TOP, fewest=4, most=2000)
    most_won = 1

    def __init__(self, strength):
        self.means = np.tanh(np.log(3) / 2 * (strength - LEVELS))

    def deals(self, level, count, dice):
        return dice.binomial(2, (1 + self.means[level]) / 2, count) - 1.0

    def narrowed(self, tally):
        return tally.narrowed_as_wins(tally.games)


class Dice(Board):
    """The same, in a game whose deal makes one agent win from both seats."""

    def deals(self, level, count, dice):
        return 2 * dice.binomial(1, (1 + self.means[level]) / 2, count) - 1.0

    def narrowed(self, tally):
        return tally.narrowed_as_wins(tally.games // 2)


class Cards:
    """Each level wins a little more than the one below, and luck hides that for long."""

    climb = Climb(TOP, fewest=400, most=200_000)
    most_won = 13

    def __init__(self, strength):
        self.means = 0.08 * (strength - LEVELS)

    def deals(self, level, count, dice):
        pots = dice.choice([0, 1, 3, 11], count, p=[0.5, 0.3, 0.17, 0.03])
        return self.means[level] + pots * dice.choice([-1, 1], count)

    def narrowed(self, tally):
        return tally


def climbed(player, budget, dice):
    deals = defaultdict(list)
    tallies = {}
    while budget > 0 and (stint := player.climb.next_stint(tallies)):
        deals[stint.level].append(player.deals(stint.level, (stint.games + 1) // 2, dice))
        all_deals = np.concatenate(deals[stint.level])
        interval = mean_interval(all_deals, -player.most_won, player.most_won)
        tally = Tally(2 * len(all_deals), Rating(all_deals.mean(), *interval))
        tallies[stint.level] = player.narrowed(tally)
        budget -= stint.games
    return tallies


@pytest.mark.parametrize(
    ("kind", "budget", "runs", "widest"),
    [
        (Board, 150, 60, 1.4),
        slow(Dice, 150, 60, 2),
        slow(Cards, 10_000, 60, 3.2),
        slow(Board, 150, 1000, 1.4),
        slow(Cards, 10_000, 1000, 3.2),
        slow(Board, 1500, 500, 0.25),
    ],
)
def test_the_interval_is_honest_though_the_results_chose_the_levels(kind, budget, runs, widest):
    dice = np.random.default_rng(0)
    covered = []
    widths = []
    for strength in dice.uniform(0, TOP, runs):
        player = kind(strength)
        truth = np.interp(0, -player.means, LEVELS)
        rating = rating_from(climbed(player, budget, dice), TOP)
        covered.append(rating.low <= truth <= rating.high)
        widths.append(rating.high - rating.low)
    assert np.mean(covered) >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / runs)
    assert np.median(widths) < widest


@pytest.mark.parametrize("strength", [0.3, 5.5, 11, 15.6])
def test_most_games_are_against_the_nearest_levels(strength):
    tallies = climbed(Board(strength), 1000, np.random.default_rng(0))
    near = sum(tally.games for level, tally in tallies.items() if abs(level - strength) <= 1)
    assert near > 0.75 * sum(tally.games for tally in tallies.values())


@pytest.mark.parametrize(("strength", "end"), [(-9, 0), (TOP + 9, TOP)])
def test_a_player_off_the_ladder_is_placed_at_its_end(strength, end):
    tallies = climbed(Board(strength), np.inf, np.random.default_rng(0))
    assert rating_from(tallies, TOP) == (end, end, end)


def test_a_few_unlucky_games_far_below_do_not_decide_the_rating():
    tallies = {
        2: Tally(4, Rating(-0.5, -1, 0.9)),
        7: Tally(1000, Rating(0.25, 0.2, 0.3)),
        8: Tally(1000, Rating(-0.25, -0.3, -0.2)),
    }
    assert rating_from(tallies, TOP) == pytest.approx((7.5, 7.43, 7.57), abs=0.01)
