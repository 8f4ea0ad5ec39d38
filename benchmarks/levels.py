"""Play each level of NoGo's or Puyo's ladder version 2 against the one below, and space them.

A level should score 65% to 85%. If one does not, a new table is proposed: the scores give each
level a strength, and the new levels lie at equal steps of that, up to the same top. To calibrate,
run this with --write until it proposes nothing. A released ladder must never be rewritten.
"""

import argparse
import itertools
import math
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

import counterplay as cp
from benchmarks.strength import row, share_of, share_text
from counterplay.agents.alphazero.search_settings import HOTTEST
from counterplay.agents.ladders import network_levels
from counterplay.agents.ladders.network_levels import Level
from counterplay.arena.ratings import Rating

LOWEST = 0.65
AIM = 0.75
HIGHEST = 0.85
_FIRST_LOT = 20  # games; each later lot doubles those so far
_BORROWED_GAMES = 20  # the weight that a search's score takes from the step below
_COLDEST = 0.1  # the temperature below which a search takes over from the bare policy
_FEWEST_SIMULATIONS = 2  # which play about as that coldest policy does


class Step(NamedTuple):
    """How a level did against the one below."""

    share: Rating
    games: int
    distinct: int

    @property
    def is_right(self) -> bool:
        return LOWEST <= self.share.value <= HIGHEST

    @property
    def is_wrong(self) -> bool:
        """Not right, and not just for want of games."""
        return not self.is_right and not self.share.low <= AIM <= self.share.high

    @property
    def is_surely_right(self) -> bool:
        return self.share.low >= LOWEST and self.share.high <= HIGHEST


def measured(game: str, pair: list[str], most_games: int, seconds: float, seed: int) -> Step:
    """Play until the score is surely right, or the games or the seconds run out."""
    agents = [cp.agent(spec, game) for spec in pair]
    for agent in agents:
        agent.warm_up()
    deadline = time.monotonic() + seconds
    results: list[cp.MatchResult] = []
    games = 0
    while games < most_games and (left := deadline - time.monotonic()) > 0:
        lot = min(max(games, _FIRST_LOT), most_games - games)
        lot_seed = seed * most_games + games
        results.append(cp.match(game, agents, lot, lot_seed, seconds=left, progress=True))
        games += results[-1].games
        fingerprints = np.concatenate([result.fingerprints for result in results])
        step = Step(share_of(*results), games, distinct=len(np.unique(fingerprints)))
        if step.is_surely_right:
            break
    return step


def dial_of(level: Level) -> float:
    """One number for all levels: from 0 for random play, past the coldest policy, to the top."""
    if level.simulations:
        return math.log(1 + 1 / _COLDEST) + math.log(level.simulations / _FEWEST_SIMULATIONS)
    return math.log(1 + 1 / level.temperature)


def level_at(dial: float) -> Level:
    """With two significant digits."""
    past_the_policy = dial - dial_of(Level(0, _COLDEST))
    if past_the_policy <= 0:
        return Level(0, min(float(f"{1 / math.expm1(dial):.2g}"), HOTTEST))
    simulations = _FEWEST_SIMULATIONS * math.exp(past_the_policy)
    return Level(round(float(f"{simulations:.2g}")), 0)


def gains_of(levels: Sequence[Level], steps: Sequence[Step]) -> list[float]:
    """The log-odds of each level's win. Slow searches have few games, so they borrow some."""
    dials = [0, *map(dial_of, levels)]
    turns = np.diff(dials)
    gains: list[float] = []
    for number, step in enumerate(steps):
        follows_searches = number >= 2 and levels[number - 2].simulations > 0
        if follows_searches:
            expected = expit(gains[-1] * turns[number] / turns[number - 1])
            borrowed = _BORROWED_GAMES
        else:
            expected = AIM
            borrowed = 1  # which keeps a clean sweep finite
        wins = step.share.value * step.games + expected * borrowed
        gains.append(max(float(logit(wins / (step.games + borrowed))), 0.01))
    return gains


def respaced(levels: Sequence[Level], steps: Sequence[Step]) -> list[Level]:
    strengths = np.cumsum([0, *gains_of(levels, steps)])
    count = max(round(strengths[-1] / logit(AIM)), 1)
    wanted = np.linspace(0, strengths[-1], count + 1)[1:]
    dials = np.interp(wanted, strengths, [0, *map(dial_of, levels)])
    return list(dict.fromkeys(map(level_at, dials)))


def as_source(name: str, levels: Sequence[Level]) -> str:
    lines = [f"    Level({level.simulations}, {level.temperature:g})," for level in levels]
    return "\n".join([f"{name} = (", *lines, ")"])


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", help="nogo, which is the default, or puyo; with any options")
    parser.add_argument("--games", type=int, default=1000, help="the most for each level")
    parser.add_argument("--seconds", type=float, default=60, help="the most for each level")
    parser.add_argument("--only", type=int, nargs="+", help="just measure these levels, by number")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", action="store_true", help="put the proposal in the source")
    arguments = parser.parse_args()
    if arguments.games < 1 or arguments.seconds <= 0:
        parser.error("--games and --seconds must be above 0")
    if arguments.write and arguments.game is None:
        parser.error("--write needs --game, so that it rewrites no other game's levels")
    arguments.game = arguments.game or "nogo"
    arguments.name = cp.load(arguments.game).name
    if arguments.name not in network_levels.LEVELS:
        parser.error(f"--game takes {' or '.join(network_levels.LEVELS)}")
    top = len(network_levels.LEVELS[arguments.name])
    if not all(1 <= number <= top for number in arguments.only or ()):
        parser.error(f"--only takes numbers from 1 to {top}")
    return arguments


def main() -> None:
    arguments = _arguments()
    levels = network_levels.LEVELS[arguments.name]
    specs = cp.ladder(arguments.game, version=2).values()
    limits = arguments.games, arguments.seconds, arguments.seed
    print(row("level", "simulations", "temperature", "score", "games", "distinct"))
    print(row(*["---"] * 6))
    steps = []
    for number, (lower, higher) in enumerate(itertools.pairwise(specs), start=1):
        if arguments.only and number not in arguments.only:
            continue
        step = measured(arguments.game, [higher, lower], *limits)
        cells = share_text(step.share), f"{step.games:,}", f"{step.distinct:,}"
        print(row(number, *levels[number - 1], *cells), flush=True)
        if not step.is_right and not step.is_wrong:
            print(f"level{number} needs more games: try --only {number}", file=sys.stderr)
        steps.append(step)

    if arguments.only or not any(step.is_wrong for step in steps):
        return
    constant = f"_{arguments.name.upper()}"
    proposal = as_source(constant, respaced(levels, steps))
    print(f"\nNot all score {LOWEST:.0%} to {HIGHEST:.0%}. These would be more even:\n{proposal}")
    if arguments.write:
        path = Path(network_levels.__file__)
        path.write_text(re.sub(rf"(?ms)^{constant} = \(.*?^\)", proposal, path.read_text()))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("interrupted")
