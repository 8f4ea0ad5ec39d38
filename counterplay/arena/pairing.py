"""`Pairing`: all that two agents' games against each other came to."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from counterplay.arena.alarms import alarms
from counterplay.arena.journal import Journal, Journaled
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.measure.aivat import aivat_pays
from counterplay.measure.intervals import mean_interval
from counterplay.measure.match import match
from counterplay.measure.referee import PlayedGame
from counterplay.measure.result import MatchResult, interval_of_separate_games
from counterplay.support.errors import RESIGNED, ForfeitError
from counterplay.support.interrupts import Interrupted

GameRecord = dict[str, Any]  # the seed, players, moves and returns, by seat, and any forfeits
EXAMPLE_GAMES = 2  # of each pairing, which a report's page can step through
LEAST_SECONDS = 0.01  # that a match is given, even when the time is up


class SideForfeit(NamedTuple):
    side: int
    reason: str
    illegal: bool  # whether that is an illegal action


def record_of(played: PlayedGame) -> GameRecord:
    return {
        "seed": played.seed,
        "players": played.players,
        "moves": played.state.history,
        "returns": played.returns,
        "forfeits": [f"seat {seat}: {reason}" for seat, reason in played.forfeits.items()],
    }


@dataclass(frozen=True, eq=False)
class Pairing:
    """Side 0 is the first agent, and side 1 the second. A score is the first's return in a game.

    Each deal is played once for each rotation of the agents around the table.
    """

    game: Game
    sides: tuple[int, int]  # their places among a report's agents
    ratio: float  # what a seat of the second loses for each unit of the score
    scores: Array  # [deal, rotation]
    fingerprints: Array  # [deal, rotation]: a hash of all that happened in the game
    seconds: Array  # [side]
    moves: Array  # [side]
    forfeits: list[SideForfeit]
    records: list[GameRecord]  # of the first deal, or of all
    mishap: str  # the failure in a batch, if one had to be played again game by game
    real_scores: Array | None = None  # with AIVAT: `scores`, before the luck was taken out

    @classmethod
    def joined(cls, parts: Sequence[Pairing]) -> Pairing:
        real = [part.real_scores for part in parts if part.real_scores is not None]
        return replace(
            parts[0],
            real_scores=np.concatenate(real) if real else None,
            scores=np.concatenate([part.scores for part in parts]),
            fingerprints=np.concatenate([part.fingerprints for part in parts]),
            seconds=np.sum([part.seconds for part in parts], axis=0),
            moves=np.sum([part.moves for part in parts], axis=0),
            forfeits=[lost for part in parts for lost in part.forfeits],
            records=[record for part in parts for record in part.records],
            mishap=max(part.mishap for part in parts),
        )

    @property
    def games(self) -> int:
        return self.scores.size

    @property
    def is_by_aivat(self) -> bool:
        return self.real_scores is not None

    @cached_property
    def deals(self) -> Array:
        """The mean of each deal. These are independent, which the games of one deal are not."""
        return self.scores.mean(axis=1)

    @property
    def mean(self) -> float:
        return float(self.deals.mean())

    @cached_property
    def interval(self) -> tuple[float, float]:
        if self.is_by_aivat:
            return interval_of_separate_games(self.game, self.deals)
        bounds = self.game.min_return, self.game.max_return
        return mean_interval(self.deals, *bounds, reach=min(self.ratio, 1))

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.fingerprints))

    @property
    def record(self) -> tuple[int, int, int]:
        """The games won, drawn and lost."""
        outcomes = self.scores if self.real_scores is None else self.real_scores
        won = int(np.count_nonzero(outcomes > 0))
        lost = int(np.count_nonzero(outcomes < 0))
        return won, self.games - won - lost, lost

    def faults(self, side: int) -> Counter[str]:
        """How often a side forfeited for each reason, other than by resigning."""
        reasons = [lost.reason for lost in self.forfeits if lost.side == side]
        return Counter(reason for reason in reasons if reason != RESIGNED)

    def illegal_moves(self, side: int) -> int:
        return len([lost for lost in self.forfeits if lost.side == side and lost.illegal])


@dataclass
class Meeting:
    """A match between two sides, which may each fill several seats.

    The score is the mean return of the first side's seats; or `as_lead`, half the gap between that
    and the second's. With equally many seats, the two are the same.
    """

    game: Game
    agents: Sequence[Agent]  # by side
    sides: tuple[int, int]  # their places among a report's agents
    seating: Sequence[int]  # the side that fills each place at the table
    games: int
    seed: int
    deadline: float | None = None  # by `time.monotonic`
    as_lead: bool = False
    record_all: bool = False
    progress: bool | None = False
    journal: Journal | None = None
    may_use_aivat: bool = False  # where it pays; not together with `as_lead`

    def play(self) -> Pairing:
        """Ctrl-C raises `Interrupted`, with the pairing so far."""
        mishap = self.journal.earlier.mishap if self.journal else ""
        with alarms():
            if not mishap:
                try:
                    return self._play_in_time(mishap="")
                except ForfeitError as error:  # in a batch, where no one game can be blamed
                    mishap = str(error)
            return self._play_in_time(mishap)

    def _play_in_time(self, mishap: str) -> Pairing:
        """The games that a lost worker had begun all count, however little time is left."""
        if self.deadline is None:
            return self._match(self.games, None, mishap)
        seconds = self.deadline - time.monotonic()
        begun = self.journal.earlier.games(len(self.seating)) if self.journal else 0
        if seconds > 0 or not begun:
            pairing = self._match(self.games, max(seconds, LEAST_SECONDS), mishap)
            if pairing.games >= begun:
                return pairing
        return self._match(begun, None, mishap)

    def _match(self, games: int, seconds: float | None, mishap: str) -> Pairing:
        """After a mishap, the games are played one at a time."""
        agents = self.agents
        if self.journal:
            self.journal.start(mishap)
            agents = [Journaled(agent, self.journal, side) for side, agent in enumerate(agents)]
        table = [agents[side] for side in self.seating]
        is_timed = self.deadline is not None
        uses_aivat = self.may_use_aivat and aivat_pays(self.game, table, is_timed)
        records: list[GameRecord] = []

        def record(played: PlayedGame) -> None:
            records.append(record_of(played))

        try:
            result = match(
                self.game,
                table,
                games,
                self.seed,
                seconds=seconds,
                variance="aivat" if uses_aivat else "equity",
                on_game=record if self.record_all else None,
                batches=not mishap,
                warn=False,
                progress=self.progress,
            )
        except Interrupted as stop:
            so_far = self._pairing(stop.partial, records, mishap) if stop.partial else None
            raise Interrupted(so_far) from None
        return self._pairing(result, records, mishap)

    def _pairing(self, result: MatchResult, records: list[GameRecord], mishap: str) -> Pairing:
        ratio = self.seating.count(0) / self.seating.count(1)
        is_first_side = np.array(self.seating) == 0
        scores = result.returns[:, :, is_first_side].mean(axis=2)
        real = result.real_returns
        if self.as_lead:
            scores = scores * (1 + ratio) / 2
            ratio = 1.0
        seconds = np.bincount(self.seating, result.seconds)
        if self.journal:
            seconds = seconds + np.array(self.journal.replayed_seconds)
        return Pairing(
            game=self.game,
            sides=self.sides,
            ratio=ratio,
            scores=scores,
            fingerprints=result.fingerprints.copy(),
            seconds=seconds,
            moves=np.bincount(self.seating, result.moves),
            forfeits=[
                SideForfeit(self.seating[lost.agent], lost.reason, lost.illegal)
                for lost in result.forfeits
            ],
            records=records or [record_of(played) for played in result.first_deal],
            mishap=mishap,
            real_scores=None if real is None else real[:, :, is_first_side].mean(axis=2),
        )
