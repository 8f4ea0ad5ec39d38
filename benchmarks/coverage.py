"""How often a match's 95% interval holds the truth.

One long match stands for each matchup: its mean is the truth, and short matches are drawn from its
deals.
"""

import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import counterplay as cp
from benchmarks.strength import main, row
from counterplay.envs.holdem.betting import CALL, FOLD
from counterplay.envs.holdem.cards import parse_cards
from counterplay.kernels.jit import Array

RUNS = 1000
SIZES = 20, 100, 400, 4000
SIX = "nolimit-holdem:players=6"


class OnePair(cp.Agent):
    """All-in with one pair in the hand; otherwise it checks, and folds or calls."""

    def __init__(self, rank: str, otherwise: int) -> None:
        self.cards = parse_cards("".join(rank + suit for suit in "cdhs"))
        self.otherwise = otherwise

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        has_pair = observations[:, self.cards].sum(axis=1) == 2
        all_in = masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
        quiet = np.where(masks[:, self.otherwise], self.otherwise, CALL)
        return np.eye(masks.shape[1])[np.where(has_pair, all_in, quiet)]


class Matchup(NamedTuple):
    game: str
    agent: str | tuple[str, int]  # a spec, or the arguments of `OnePair`
    rival: str
    equity: bool = False


MATCHUPS = {
    "no-limit, aces": Matchup("nolimit-holdem", ("A", FOLD), "always-call"),
    "the same, with `equity=True`": Matchup("nolimit-holdem", ("A", FOLD), "always-call", True),
    "the same with kings, without `equity`": Matchup("nolimit-holdem", ("K", FOLD), "always-call"),
    "no-limit for six, aces": Matchup(SIX, ("A", FOLD), "always-call"),
    "Leduc, `cfr+:iterations=20` against `random`": Matchup(
        "leduc", "cfr+:iterations=20", "random"
    ),
    "5x5 NoGo, `contested` against `random`": Matchup("nogo:size=5", "contested", "random"),
}


@functools.cache
def long_match(matchup: Matchup) -> cp.MatchResult:
    game, agent, rival, equity = matchup
    first = OnePair(*agent) if isinstance(agent, tuple) else agent
    rivals = [rival] * (cp.load(game).num_players - 1)
    return cp.match(game, [first, *rivals], 60_000, equity=equity)


def coverage(intervals: Iterable[tuple[float, float]], truth: float) -> float:
    return float(np.mean([low <= truth <= high for low, high in intervals]))


def coverage_of_matches(matchup: Matchup, games: int) -> float:
    long = long_match(matchup)
    dice = np.random.default_rng(games)
    deals = math.ceil(games / long.game.num_players)
    intervals = []
    for _ in range(RUNS):
        drawn = dice.integers(len(long.returns), size=deals)
        intervals.append(replace(long, returns=long.returns[drawn]).interval[0])
    return coverage(intervals, long.mean[0])


def matches() -> Iterator[str]:
    yield row("match", *(f"{games:,} games" for games in SIZES))
    for name, matchup in MATCHUPS.items():
        yield row(name, *(f"{coverage_of_matches(matchup, games):.1%}" for games in SIZES))


if __name__ == "__main__":
    main(__doc__, matches)
