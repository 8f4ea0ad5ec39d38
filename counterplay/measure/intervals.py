"""Confidence intervals."""

import math

import numpy as np

from counterplay.kernels.jit import Array

TAIL = 0.025  # on each side of a 95% interval
Z = 1.959964  # its half-width, in standard errors


def mean_interval(
    samples: Array, low: float, high: float, *, reach: float = 1
) -> tuple[float, float]:
    """A 95% interval for the mean of independent samples that lie between `low` and `high`.

    It holds the mean of every distribution on that range which Pearson's chi-squared test accepts
    for these samples. So it allows for a large outcome that is too rare to have shown up, and leans
    towards one that has shown up a few times. For wins and losses it is Wilson's interval, and
    with many samples it is Student's.

    `reach` is the share of the way from the mean to a bound that an unseen outcome may go.
    """
    from scipy.special import stdtrit

    count = len(samples)
    span = high - low
    if count < 2 or span == 0:
        return low, high
    mean = float(samples.mean())
    rounding = 1e-12 * span
    if not low - rounding <= mean <= high + rounding:
        raise ValueError("returns lie outside the game's min_return and max_return")
    room_below = reach * max(mean - low, 0)
    room_above = reach * max(high - mean, 0)
    if np.ptp(samples) <= rounding:
        unseen = 1 - TAIL ** (1 / count)  # how likely another outcome can be, if none showed up
        return mean - unseen * room_below, mean + unseen * room_above
    deviations, counts = np.unique(samples - mean, return_counts=True)
    shares = counts / count
    allowance = float(stdtrit(count - 1, 1 - TAIL)) ** 2 / count
    return (
        mean - _greatest_mean(-deviations, shares, room_below, allowance),
        mean + _greatest_mean(deviations, shares, room_above, allowance),
    )


def _greatest_mean(outcomes: Array, shares: Array, bound: float, allowance: float) -> float:
    """Among the distributions q up to `bound` with sum((shares - q)**2 / q) <= allowance.

    By Lagrange, the best q is in proportion to shares / sqrt(pole - outcomes), for the pole at
    which it uses up the allowance. If that would lie below the bound, the pole is the bound, and
    the rest of the allowance goes to an unseen outcome there.
    """
    from scipy.optimize import brentq

    def excess(pole: float) -> float:
        roots = np.sqrt(pole - outcomes)
        return float((shares @ roots) * (shares @ (1 / roots)) - 1 - allowance)

    width = float(np.ptp(outcomes))
    pole = max(bound, outcomes.max() + 1e-12 * width)
    if excess(pole) > 0:
        too_far = outcomes.max() + width / math.sqrt(allowance)
        pole = brentq(excess, pole, too_far, xtol=1e-9 * width)
    return float(pole - (shares @ np.sqrt(pole - outcomes)) ** 2 / (1 + allowance))


def wilson_interval(rate: float, trials: float) -> tuple[float, float]:
    """A 95% interval for a chance, from the rate of success in so many trials."""
    doubt = Z**2 / trials
    centre = (rate + doubt / 2) / (1 + doubt)
    margin = math.sqrt(doubt * max(rate * (1 - rate), 0) + doubt**2 / 4) / (1 + doubt)
    return max(centre - margin, 0), min(centre + margin, 1)


def elo_of(mean: float) -> float:
    """The difference in Elo that a mean return from -1 to 1 stands for."""
    if abs(mean) >= 1 - 1e-9:
        return math.copysign(math.inf, mean)
    return 400 * math.log10((1 + mean) / (1 - mean))
