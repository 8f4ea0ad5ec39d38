"""`Climb`: choosing the levels of a ladder against which an agent's games tell the most.

A level that wins every game, or loses every game, says little. So the agent plays in short
*stints*, each against a level near the place that all its games so far suggest.
"""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from counterplay.arena import ratings
from counterplay.arena.ratings import Rating
from counterplay.kernels.jit import Array
from counterplay.measure.intervals import wilson_interval

_GROWTH = 0.5  # a stint adds this share to the games against its level
# A level that looks far away by luck gets fewer games to put that right. In simulations, tails of
# 2.5% therefore make the rating's interval a little too narrow, and these make it hold 95%.
_TAIL = 0.015


class Tally(NamedTuple):
    """Of all the games against one level."""

    games: int
    result: Rating  # the agent's mean return

    def narrowed_as_wins(self, trials: int) -> "Tally":
        """For returns from -1 to 1, which vary no more than the tosses of a coin do.

        With few games, Wilson's interval for those is far narrower than a match's own. `trials`
        is how many of the results are independent.
        """
        mean, low, high = self.result
        least, most = (2 * rate - 1 for rate in wilson_interval((mean + 1) / 2, trials))
        return Tally(self.games, Rating(mean, max(low, least), min(high, most)))


class Stint(NamedTuple):
    level: int
    games: int


Tallies = Mapping[int, Tally]  # by level


class Climb(NamedTuple):
    top: int  # the highest level
    fewest: int  # games in a stint
    most: int  # games against one level

    def next_stint(self, tallies: Tallies) -> Stint | None:
        """None once the levels on either side of the agent have had all their games."""
        if not tallies:
            return Stint(self.top // 2, min(self.fewest, self.most))
        played = np.zeros(self.top + 1, int)  # [level], like the other arrays
        for level, tally in tallies.items():
            played[level] = tally.games
        has_room = played < self.most
        if not has_room[self._neighbours(tallies)].any():
            return None

        # Each level is due games by its nearness, and the one that is most behind is next. The
        # root favours the less likely levels, which decide the ends of the rating's interval.
        neglect = np.sqrt(self._nearness(tallies)) / (played + self.fewest)
        level = int(np.where(has_room, neglect, -1).argmax())
        so_far = int(played[level])
        games = max(self.fewest, round(_GROWTH * so_far))
        return Stint(level, min(games, self.most - so_far))

    def _neighbours(self, tallies: Tallies) -> list[int]:
        """The levels below and above the agent."""
        (place,) = self._to_try(tallies, np.array([rating_from(tallies, self.top).value]))
        below = min(int(place), self.top - 1)
        return [below, below + 1]

    def _nearness(self, tallies: Tallies) -> Array:
        """[level]: 1 if the agent is surely there, and 0 if it is surely a level away or more."""
        places = self._to_try(tallies, ratings.plausible_places(*_columns(tallies)))
        distances = np.abs(places[:, None] - np.arange(self.top + 1))
        return np.maximum(1 - distances, 0).mean(axis=0)

    def _to_try(self, tallies: Tallies, places: Array) -> Array:
        """A place among levels that the agent has not met is moved onto one of those."""
        met = sorted(tallies)
        upwards = (met[-1] + self.top + 1) // 2  # halfway to the end of the ladder
        downwards = met[0] // 2
        if len(met) == 1:
            has_won = tallies[met[0]].result.value > 0
            return np.full_like(places, upwards if has_won else downwards)
        moved = np.select([places >= met[-1], places <= met[0]], [upwards, downwards], places)
        for below, above in itertools.pairwise(met):
            if above - below > 1:
                in_gap = (below < places) & (places < above)
                moved[in_gap] = places[in_gap].clip(below + 1, above - 1).round()
        return moved


def rating_from(tallies: Tallies, top: int) -> Rating:
    """The level at which the agent would break even, with its interval."""
    levels, results, games = _columns(tallies)
    return ratings.level(levels, results, top, games, _TAIL)


def _columns(tallies: Tallies) -> tuple[list[int], list[Rating], list[int]]:
    levels = sorted(tallies)
    results = [tallies[level].result for level in levels]
    games = [tallies[level].games for level in levels]
    return levels, results, games
