"""Each rung of each ladder against the one below it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import counterplay as cp
from benchmarks.strength import (
    against_copies,
    main,
    row,
    score,
    share_of,
    share_of_sittings,
    share_text,
)
from counterplay.agents.holdem.blueprints.blueprint import SHIPPED
from counterplay.agents.ladders import RUNGS, version_two

SITTING = 100  # hands of poker


def _steps(game: str, *games: int) -> str:
    """A row with so many games for each step up the ladder; 0 leaves a step out."""
    cells = []
    for (lower, higher), count in zip(itertools.pairwise(RUNGS), games, strict=True):
        if count:
            cells.append(f"{score(against_copies(game, higher, lower, count))}, {count:,}")
        else:
            cells.append("")
    return row(f"`{game}`", *cells)


def solved() -> Iterator[str]:
    yield row("exploitability", *RUNGS)
    for game in "kuhn", "leduc":
        yield row(f"`{game}`", *(f"{cp.exploitability(game, rung):.2g}" for rung in RUNGS))


def boards() -> Iterator[str]:
    yield row("mean return, games", *RUNGS[1:])
    yield _steps("rps:rounds=100", 2000, 2000, 2000, 2000)
    for game in "nogo", "nogo:layout=hollow12":
        yield _steps(game, 400, 400, 200, 60)
    yield _steps("puyo", 400, 400, 200, 200)


def holdem() -> Iterator[str]:
    """`resolve` differs from its blueprint on rivers only, where `holdem_strength` scores it."""
    yield row("mbb a hand, hands", *RUNGS[1:])
    for game in "limit-holdem", "nolimit-holdem":
        yield _steps(game, 20_000, 20_000, 20_000, 0)
    yield _steps("nolimit-holdem:players=6", 120_000, 60_000, 60_000, 60_000)


def poker_levels() -> Iterator[str]:
    """Version 2, where one hand says so little that a sitting of many stands for a game."""
    yield row("game", "level", "exploitability", "score in 4,000 sittings")
    for game in "kuhn", "leduc":
        for lower, higher in itertools.pairwise(cp.ladder(game, version=2)):
            result = cp.match(game, [higher, lower], 4000 * SITTING, progress=True)
            share = share_text(share_of_sittings(result, SITTING))
            yield row(f"`{game}`", higher, f"{cp.exploitability(game, higher):.2g}", share)


def holdem_levels(games: Sequence[str] = tuple(SHIPPED), hands: int = 60_000) -> Iterator[str]:
    """Version 2, up to the blueprint. `holdem_best` scores the level that thinks."""
    yield row("game", "level", "against the one below, mbb a hand", "hands")
    for game in games:
        for lower, higher in itertools.pairwise(list(cp.ladder(game, version=2))[:7]):
            result = against_copies(game, higher, lower, hands)
            yield row(f"`{game}`", higher, score(result), f"{hands:,}")


def other_levels() -> Iterator[str]:
    """Version 2. A small NoGo stands in for a user's game; see also `benchmarks.levels`."""
    yield row("score, games", "each level against the one below")
    rps = cp.load("rps:rounds=100")
    yield _shares(rps, list(cp.ladder(rps, version=2)), games=2000)
    board = cp.load("nogo:size=6")
    yield _shares(board, ["random", *version_two.any_game(board).specs], games=200, seconds=15)


def _shares(game: cp.Game, levels: list[str], **limits: Any) -> str:
    cells = []
    for lower, higher in itertools.pairwise(levels):
        agents = [cp.agent(spec, game) for spec in (higher, lower)]
        cp.match(game, agents, games=2)  # compiles, off the clock
        result = cp.match(game, agents, progress=True, **limits)
        cells.append(f"{share_text(share_of(result))}, {result.games:,}")
    return row(f"`{game.spec}`", *cells)


def ordering(seconds: float = 60) -> Iterator[str]:
    """Whether a minute on NoGo's version 2 tells apart searches that are four times as long."""
    yield row("`mcts` simulations", "rating", "games", "levels met", "clear of the one before")
    yield row(*["---"] * 5)
    highest = -1.0
    for simulations in 100, 400, 1600, 6400:
        agent = f"mcts:simulations={simulations}"
        report = cp.evaluate(agent, "nogo", seconds=seconds, version=2, progress=True)
        assert report.rating is not None
        value, low, high = report.rating
        games = sum(pairing.games for pairing in report.pairings)
        rating = f"{value:.2f} [{low:.2f}, {high:.2f}]"
        is_clear = "yes" if low > highest else "no"
        yield row(f"{simulations:,}", rating, f"{games:,}", len(report.results), is_clear)
        highest = high


if __name__ == "__main__":
    main(__doc__, solved, boards, holdem, poker_levels, holdem_levels, other_levels, ordering)
