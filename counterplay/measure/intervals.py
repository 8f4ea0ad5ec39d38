"""Confidence intervals."""

import math

from counterplay.core.jit import Array

TAIL = 0.025  # on each side of a 95% interval


def mean_interval(samples: Array, low: float, high: float) -> tuple[float, float]:
    """A 95% interval for the mean of independent samples that lie between `low` and `high`.

    It is Wilson's interval, with the sample size at which a two-valued outcome would be as
    precise as these samples are (Korn and Graubard's effective size). Away from the bounds that
    is Student's interval. Near one, where Student's is too narrow, it leans towards the middle.
    """
    from scipy.special import stdtrit

    count, span = len(samples), high - low
    if count < 2 or span == 0:
        return low, high
    mean, variance = float(samples.mean()), float(samples.var(ddof=1))
    if variance <= (1e-12 * span) ** 2:
        unseen = 1 - TAIL ** (1 / count)  # how likely another outcome can be, if none showed up
        return mean - unseen * (mean - low), mean + unseen * (high - mean)
    share = (mean - low) / span
    if not 0 < share < 1:
        raise ValueError("returns lie outside the game's min_return and max_return")
    pull = float(stdtrit(count - 1, 1 - TAIL)) ** 2 * variance / count / span**2
    pull /= share * (1 - share)  # the squared quantile over the effective size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return low + span * (centre - half), low + span * (centre + half)


def elo_of(mean: float) -> float:
    """The difference in Elo that a mean return from -1 to 1 stands for."""
    if abs(mean) >= 1 - 1e-9:
        return math.copysign(math.inf, mean)
    return 400 * math.log10((1 + mean) / (1 - mean))
