"""Ratings from pairings, the place on a ladder, and the sequential test."""

import itertools
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.measure.intervals import TAIL, Z, mean_interval

_ELO = 400 / math.log(10)  # for each unit of log-odds
_PRIOR_DRAWS = 0.5  # in each pairing, which keep a clean sweep finite
_PRIOR_SQUARES = _PRIOR_DRAWS / 10  # added to the sum of squares, so that no spread is ever 0
_MAX_NEWTON_STEPS = 100
_CONVERGED = 1e-10  # the length of a step at which the fit stops
_LADDER_DRAWS = 4000  # for the interval of a place on a ladder
ERROR_RATE = 0.05  # of either kind, in the sequential test
_MOST_STAKED = 0.9  # the share of its wealth that a bet of that test may lose in one deal


class Rating(NamedTuple):
    """An estimate with its 95% interval.

    Attributes:
        value: The estimate.
        low: The lower end of the interval.
        high: Its upper end.

    Example:
        >>> table = cp.tournament("kuhn", ["random", "best"], games=2000, workers=1)
        >>> value, low, high = table.result("best", "random")
        >>> 0 < low < value < high
        True
    """

    value: float
    low: float
    high: float


class Ratings(NamedTuple):
    """The errors of a pairing are those of its mean return, on the scale of a 95% interval."""

    values: Array  # [agent], with a mean of 0
    influence: Array  # [agent, pairing]: how far the rating moves with the pairing's mean return
    usual_error: Array  # [pairing]: by the spread of its deals
    error_below: Array  # [pairing]: by its own interval, which allows for rare outcomes
    error_above: Array  # [pairing]: likewise

    def of(self, agent: int) -> Rating:
        value = float(self.values[agent])
        influence = self.influence[agent]
        return Rating(value, value - self._margin(-influence), value + self._margin(influence))

    def differ(self, first: int, second: int) -> bool:
        """Whether the interval of the gap between two ratings is clear of zero."""
        lead = self.values[first] - self.values[second]
        influence = self.influence[first] - self.influence[second]
        return bool(abs(lead) > self._margin(-np.sign(lead) * influence) + 1e-9)

    def _margin(self, influence: Array) -> float:
        """How far above its estimate a weighted sum of the pairings' means may be.

        A rare outcome that stayed unseen in one pairing is less likely to have in several, so
        only the pairing in which it would matter most counts with its own interval.
        """
        usual = (influence * self.usual_error) ** 2
        own = (influence * np.where(influence > 0, self.error_above, self.error_below)) ** 2
        return math.sqrt(usual.sum() + (own - usual).max(initial=0))


def is_rated_by_wins(game: Game) -> bool:
    """Poker is not: a player can lose most hands and still win the chips."""
    return (game.min_return, game.max_return) == (-1, 1) and not game.has_hidden_information


def greatest_lead(game: Game) -> float:
    """The most that half the gap between two agents' seats can be, if they share a table evenly."""
    seats = game.num_players
    return -game.min_return * seats / (2 * (seats // 2))


def linked(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """The biggest group of agents that games link, directly or through others."""
    from scipy.sparse.csgraph import connected_components

    met = np.zeros((count, count))
    for pair in pairs:
        met[pair] = 1
    _, group_of = connected_components(met, directed=False)
    biggest = np.bincount(group_of).argmax()
    return np.flatnonzero(group_of == biggest).tolist()


def fit(
    count: int, results: Sequence[tuple[int, int, Array]], by_wins: bool, most: float = 1
) -> Ratings:
    """From (first agent, second agent, the first's mean return in each deal), which link them all.

    By wins, the gap between two ratings gives the odds of a win, in Elo: the Bradley-Terry model.
    Otherwise the gaps are the least-squares fit to mean returns. The errors come from the deals
    themselves, so they know that draws and duplicate deals vary less than coin tosses do. They
    allow for returns up to `most`, either way, which the deals may all have missed.
    """
    from scipy.special import stdtrit

    # [pairing, agent]: 1 for its first agent and -1 for its second
    design = np.zeros((len(results), count))
    for row, (first, second, _) in zip(design, results, strict=True):
        row[first] = 1
        row[second] = -1
    samples = [deals for _, _, deals in results]
    sizes = np.array([len(deals) for deals in samples], float)  # [pairing], like the next two
    totals = np.array([deals.sum() for deals in samples], float)
    squares = np.array([deals @ deals for deals in samples], float)
    degrees_of_freedom = max((sizes - 1).sum(), 1)
    quantile = float(stdtrit(degrees_of_freedom, 1 - TAIL))
    if by_wins:
        squares += _PRIOR_SQUARES
        sizes += _PRIOR_DRAWS

    values, inverse = _solve(design, sizes, totals, by_wins)
    scale = _ELO if by_wins else 1
    spread = np.maximum(squares - totals**2 / sizes, 0) * sizes / np.maximum(sizes - 1, 1)
    below, above = np.array([_errors(deals, by_wins, most) for deals in samples]).T
    return Ratings(
        values=scale * values,
        influence=scale * inverse @ design.T * sizes,
        usual_error=quantile * np.sqrt(spread) / sizes,
        error_below=below,
        error_above=above,
    )


def _solve(design: Array, sizes: Array, totals: Array, by_wins: bool) -> tuple[Array, Array]:
    """Newton's method, for the ratings at which each agent's expected total is its real one.

    Returns them [agent], and how they move with those totals [agent, agent].
    """
    pairings, agents = design.shape
    values = np.zeros(agents)
    for _ in range(_MAX_NEWTON_STEPS):
        gaps = design @ values
        if by_wins:
            expected = np.tanh(gaps / 2)
            slope = (1 - expected**2) / 2
        else:
            expected = gaps
            slope = np.ones(pairings)
        inverse = np.linalg.pinv(design.T * sizes * slope @ design, hermitian=True)
        step = inverse @ design.T @ (totals - sizes * expected)
        length = np.abs(step).max()
        values += step / max(length, 1) if by_wins else step  # a long step could overshoot
        if length < _CONVERGED:
            break
    return values, inverse


def _errors(deals: Array, by_wins: bool, most: float) -> tuple[float, float]:
    """How far the interval of a pairing's mean return goes below it and above it."""
    most = max(most, np.abs(deals).max())
    low, high = mean_interval(deals, -most, most)
    mean = deals.mean()
    if by_wins:  # ratings follow the log-odds, so measure in those, and go back by the slope
        shrunk = np.array([low, mean, high]) * len(deals) / (len(deals) + _PRIOR_DRAWS)
        _, shrunk_mean, _ = shrunk
        low, mean, high = np.arctanh(shrunk) * (1 - shrunk_mean**2)
    return mean - low, high - mean


def _crossing(levels: Array, means: Array, games: Sequence[int] | None) -> Array:
    """[draw]: the level at which the means [draw, rung] fall to 0, between two rungs.

    If they do so more than once, the first counts; or given the `games` against each rung, the one
    below which the agent won the most in all, so that a few unlucky games cannot decide.
    """
    if games is None:
        beats_all = (means > 0).all(axis=1)
        first_unbeaten = np.where(beats_all, len(levels), (means <= 0).argmax(axis=1))
    else:
        won_below = np.pad((means * games).cumsum(axis=1), [(0, 0), (1, 0)])
        first_unbeaten = won_below.argmax(axis=1)
    below = np.maximum(first_unbeaten - 1, 0)
    above = np.minimum(first_unbeaten, len(levels) - 1)
    draws = np.arange(len(means))
    before = means[draws, below]
    after = means[draws, above]
    share = np.divide(before, before - after, np.zeros(len(means)), where=below < above)
    return levels[below] + share * (levels[above] - levels[below])


def plausible_places(
    levels: Sequence[int], results: Sequence[Rating], games: Sequence[int] | None
) -> Array:
    """[draw]: the places on a ladder that come of drawing each mean from its own interval."""
    means, lows, highs = np.array(results).T
    noise = _ladder_noise(len(means))
    drawn = means + noise * np.where(noise > 0, highs - means, means - lows)
    return _crossing(np.array(levels), drawn, games)


@cache
def _ladder_noise(rungs: int) -> Array:
    """[draw, rung]: 95% of it is within 1 of 0."""
    return np.random.default_rng(0).normal(size=(_LADDER_DRAWS, rungs)) / Z


def level(
    levels: Sequence[int],
    results: Sequence[Rating],
    top: int,
    games: Sequence[int] | None = None,
    tail: float = TAIL,
) -> Rating:
    """The place on a ladder at which an agent would break even, from its mean against each rung.

    The interval holds the plausible places but for a `tail` on each side. Where rungs from 0 to
    `top` were left out, it takes in all of that gap.
    """
    means = np.array([result.value for result in results])
    (place,) = _crossing(np.array(levels), means[None], games)
    low, high = np.quantile(plausible_places(levels, results, games), [tail, 1 - tail])
    low = min(low, place)
    high = max(high, place)
    for below, above in itertools.pairwise(levels):
        has_gap = above - below > 1
        if has_gap and below < low < above:
            low = below
        if has_gap and below < high < above:
            high = above
    if low == levels[0]:
        low = 0
    if high == levels[-1]:
        high = top
    return Rating(float(place), float(low), float(high))


def sequential_test(
    deals: Array, margin: float, by_wins: bool, most: float = 1
) -> tuple[bool | None, int]:
    """Whether the mean is `margin` (True) or 0 (False), or None if undecided; and the deals used.

    One gambler bets on each deal that the mean is above 0, and another that it is below the
    margin. By Ville's inequality, one who is wrong multiplies its wealth by 1 / ERROR_RATE with at
    most that probability, for any returns up to `most` either way, however rare. The stakes follow
    the variance so far, which makes it as quick as Wald's test where returns are ordinary.
    """
    wanted = math.tanh(margin / _ELO / 2) if by_wins else margin
    # The arrays are all [deal]. A stake depends on no later deal's return.
    limits = np.maximum(most, np.maximum.accumulate(np.abs(deals)))
    counts = np.arange(1, len(deals) + 1)  # the earlier deals, and an imagined one at the limit
    means = (deals.cumsum() - deals) / counts
    variances = ((deals**2).cumsum() - deals**2 + limits**2) / counts - means**2
    stakes = np.minimum(wanted / (variances + wanted**2), _MOST_STAKED / limits)
    for_margin = np.log1p(stakes * deals).cumsum()  # the logarithm of a gambler's wealth
    for_zero = np.log1p(stakes * (wanted - deals)).cumsum()
    decided = np.flatnonzero(np.maximum(for_margin, for_zero) >= -math.log(ERROR_RATE))
    if not len(decided):
        return None, len(deals)
    last = int(decided[0])
    return bool(for_margin[last] > for_zero[last]), last + 1
