"""Ratings from pairings, the place on a ladder, and the sequential test."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.core.game import Game
from counterplay.core.jit import Array

_Z = 1.959964  # the half-width of a 95% interval, in standard errors
_ELO = 400 / math.log(10)  # for each unit of log-odds
_PRIOR_DRAWS = 0.5  # in each pairing, which keep a clean sweep finite
ERROR_RATE = 0.05  # of either kind, in the sequential test


class Rating(NamedTuple):
    value: float
    low: float
    high: float


class Ratings(NamedTuple):
    values: Array  # [agent], with a mean of 0
    covariance: Array
    quantile: float  # the half-width of a 95% interval, in standard errors

    def of(self, agent: int) -> Rating:
        value, half = (
            self.values[agent],
            self.quantile * max(self.covariance[agent, agent], 0) ** 0.5,
        )
        return Rating(float(value), float(value - half), float(value + half))

    def differ(self, first: int, second: int) -> bool:
        contrast = np.eye(len(self.values))[first] - np.eye(len(self.values))[second]
        variance = contrast @ self.covariance @ contrast
        return bool((contrast @ self.values) ** 2 > self.quantile**2 * variance + 1e-18)


def is_rated_by_wins(game: Game) -> bool:
    """Poker is not: a player can lose most hands and still win the chips."""
    return (game.min_return, game.max_return) == (-1, 1) and not game.has_hidden_information


def fit(
    count: int, results: Sequence[tuple[int, int, Array]], by_wins: bool, most: float = 1
) -> Ratings:
    """From (first agent, second agent, the first's mean return in each deal).

    By wins it is Bradley-Terry, in Elo. Otherwise differences of ratings are the least-squares fit
    to mean returns. The covariance is the sandwich estimate from the deals themselves, so it knows
    that draws and duplicate deals vary less than coin tosses do. A few deals may all have
    missed the returns near `most`, so they are given some spread in any case.
    """
    from scipy.special import stdtrit

    design = np.array(
        [np.eye(count)[first] - np.eye(count)[second] for first, second, _ in results]
    )
    sizes, totals, squares = np.array([(len(x), x.sum(), x @ x) for _, _, x in results]).T
    quantile = float(stdtrit(max((sizes - 1).sum(), 1), 0.975))
    squares += _PRIOR_DRAWS / 10 if by_wins else (most / sizes) ** 2
    sizes += _PRIOR_DRAWS * by_wins
    spread = np.maximum(squares - totals**2 / sizes, 0) * sizes / np.maximum(sizes - 1, 1)
    values = np.zeros(count)
    for _ in range(100):
        expected, slope = design @ values, np.ones(len(sizes))
        if by_wins:
            expected = np.tanh(expected / 2)
            slope = (1 - expected**2) / 2
        inverse = np.linalg.pinv(design.T * sizes * slope @ design, hermitian=True)
        step = inverse @ design.T @ (totals - sizes * expected)
        values += step / max(np.abs(step).max() * by_wins, 1)
        if np.abs(step).max() < 1e-10:
            break
    scale = _ELO if by_wins else 1
    return Ratings(
        scale * values, scale**2 * inverse @ (design.T * spread @ design) @ inverse, quantile
    )


def _crossing(levels: Array, means: Array) -> Array:
    """[draw]: the level at which the means [draw, rung] first fall to 0, between two rungs."""
    first = np.where((means > 0).all(axis=1), len(levels), (means <= 0).argmax(axis=1))
    below, above = np.maximum(first - 1, 0), np.minimum(first, len(levels) - 1)
    before, after = (means[np.arange(len(means)), rung] for rung in (below, above))
    share = np.divide(before, before - after, np.zeros(len(means)), where=below < above)
    return levels[below] + share * (levels[above] - levels[below])


def level(levels: Sequence[int], results: Sequence[Rating], top: int) -> Rating:
    """The place on a ladder at which an agent would break even, from its mean against each rung.

    The interval holds 95% of the places that come of drawing each mean from its own interval.
    Where rungs from 0 to `top` were left out, it takes in all of that gap.
    """
    means, lows, highs = np.array(results).T
    noise = np.random.default_rng(0).normal(size=(4000, len(means))) / _Z
    drawn = means + noise * np.where(noise > 0, highs - means, means - lows)
    places = _crossing(np.array(levels), np.vstack([means, drawn]))
    low, high = np.quantile(places[1:], [0.025, 0.975])
    low, high = min(low, places[0]), max(high, places[0])
    for below, above in itertools.pairwise(levels):
        if above - below > 1:
            low, high = (
                below if below < low < above else low,
                above if below < high < above else high,
            )
    low, high = 0 if low == levels[0] else low, top if high == levels[-1] else high
    return Rating(float(places[0]), float(low), float(high))


def sequential_test(deals: Array, margin: float, by_wins: bool) -> tuple[bool | None, int]:
    """Whether the mean is `margin` (True) or 0 (False), or None if undecided; and the deals used.

    It is Wald's test with the variance estimated as it goes. That estimate needs some deals first,
    and more in poker, where a rare big pot can outweigh many hands.
    """
    wanted = math.tanh(margin / _ELO / 2) if by_wins else margin
    counts = np.arange(1, len(deals) + 1)
    means = deals.cumsum() / counts
    prior = 1 if by_wins else wanted**2
    variances = ((deals**2).cumsum() + prior) / counts - means**2
    ratios = counts * wanted * (means - wanted / 2) / variances
    bound = math.log((1 - ERROR_RATE) / ERROR_RATE)
    decided = np.flatnonzero((np.abs(ratios) >= bound) & (counts >= (10 if by_wins else 200)))
    return (
        (bool(ratios[decided[0]] > 0), int(decided[0]) + 1) if len(decided) else (None, len(deals))
    )
