"""How many fewer hands AIVAT needs for the same interval, and what a hand then costs."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import counterplay as cp
from benchmarks.strength import main, row
from counterplay.kernels.jit import Array

BLUEPRINT = "blueprint:version=1"
SIX = "nolimit-holdem:players=6"
RESAMPLES = 1000


class Unknown(cp.Agent):
    """It plays as another agent does, and shows only its moves."""

    def __init__(self, inner: cp.Agent) -> None:
        super().__init__(inner.game)
        self.inner = inner

    def act(self, view: cp.View) -> int | str:
        return self.inner.act(view)

    def reset(self, seed: int | None = None) -> None:
        self.inner.reset(seed)

    def clone(self) -> "Unknown":
        return Unknown(self.inner.clone())


class Unasked(Unknown):
    """One with a memory, which AIVAT does not try before the match."""

    def observe(self, view: cp.View) -> None:
        pass

    def clone(self) -> "Unasked":
        return Unasked(self.inner.clone())


def _timed(game: cp.Game, table: list[Any], hands: int, **options: Any) -> tuple[Any, float]:
    """A match, and its CPU milliseconds a hand from the end of the first."""
    ends: list[float] = []
    result = cp.match(
        game, table, hands, on_game=lambda _: ends.append(time.process_time()), **options
    )
    return result, 1000 * (ends[-1] - ends[0]) / (hands - 1)


def _deals(returns: Array) -> Array:
    return returns[:, :, 0].mean(axis=1)


def _saving(before: Array, after: Array) -> str:
    """The ratio of the deals' variances, with a 95% interval from resampling them."""
    draws = np.random.default_rng(0).integers(len(after), size=(RESAMPLES, len(after)))
    ratios = before[draws].var(axis=1) / after[draws].var(axis=1)
    low, high = np.quantile(ratios, [0.025, 0.975])
    return f"{before.var() / after.var():,.1f} [{low:,.1f}, {high:,.1f}]"


def compared(spec: str, known: str, rival: str, hands: int, kind: type[Unknown] = Unknown) -> str:
    game = cp.load(spec)
    table = [cp.agent(known, game)]
    table += [kind(cp.agent(rival, game)) for _ in range(game.num_players - 1)]
    cp.match(game, table, 20, seed=1, variance="aivat")  # which compiles
    aivat, aivat_time = _timed(game, table, hands, variance="aivat")
    equity, equity_time = _timed(game, table, hands, variance="equity")
    scores = _deals(aivat.returns)
    return row(
        f"`{spec}`",
        f"`{known}`",
        f"`{rival}`" + (", with a memory" if kind is Unasked else ""),
        f"{hands:,}",
        _saving(_deals(aivat.real_returns), scores),
        _saving(_deals(equity.returns), scores),
        f"{equity_time:.2g}, {aivat_time:.2g}",
    )


def _heading() -> str:
    return row("game", "known", "unknown", "hands", "plain", "duplicate, equity", "ms a hand")


def leduc() -> Iterator[str]:
    yield _heading()
    for rival in "hard", "medium", "easy", "random":
        yield compared("leduc", "best", rival, 8000)
    for rival in "hard", "medium", "random":
        yield compared("leduc", "best", rival, 8000, Unasked)


def nolimit() -> Iterator[str]:
    yield _heading()
    for rival in BLUEPRINT, "equity", "equity:samples=2", "always-call", "random-amounts":
        yield compared("nolimit-holdem", BLUEPRINT, rival, 6000)


def others() -> Iterator[str]:
    yield _heading()
    yield compared("kuhn", "best", "medium", 4000)
    yield compared("limit-holdem", BLUEPRINT, "equity", 2000)
    yield compared(SIX, BLUEPRINT, BLUEPRINT, 2400)


if __name__ == "__main__":
    main(__doc__, leduc, nolimit, others)
