"""Playing a task in a worker process, and what follows from losing that worker."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from counterplay.arena.dice import GlobalDice
from counterplay.arena.guard import Call
from counterplay.arena.journal import Answer, Transcript, transcripts_in
from counterplay.arena.lineup import Lineup, Records, Task
from counterplay.arena.pairing import Pairing
from counterplay.core.parcel import Parcel
from counterplay.core.registry import load
from counterplay.support.errors import ForfeitError
from counterplay.support.executors.base import Lost
from counterplay.support.executors.black_box import BlackBox
from counterplay.support.executors.processes import InProcesses
from counterplay.support.interrupts import Interrupted

_MAX_BLAMELESS_LOSSES = 3  # in one task, after which the run ends
_WARMED_UP = "warmed up"  # the first note in the black box


class Attempt(NamedTuple):
    """A task, with what is known from the workers that were lost so far."""

    task: Task
    records: Records
    transcripts: dict[int, Transcript]  # by match
    blameless_losses: int = 0  # of workers that were in no call to a user's agent
    dice: GlobalDice | None = None


def with_game(result: Any, game: Any) -> Any:
    """A pairing travels back without its game, and is given it again."""
    return replace(result, game=game) if isinstance(result, Pairing) else result


def _make_agents(lineup: Lineup) -> None:
    load(lineup.game)
    assert lineup.agents


class Player:
    """The work of a worker: it plays attempts."""

    def __init__(self, parcel: Parcel) -> None:
        self._parcel = parcel

    @cached_property
    def lineup(self) -> Lineup:
        lineup: Lineup = self._parcel.unpacked(check=_make_agents)
        return lineup

    def __call__(self, attempt: Attempt) -> Any:
        lineup = self.lineup
        if attempt.dice:
            attempt.dice.restore()
        lineup.heed(attempt.records)
        lineup.transcripts = attempt.transcripts
        lineup.warm_up(attempt.task)
        if BlackBox.current:
            BlackBox.current.note(_WARMED_UP)
        try:
            return with_game(lineup.play(attempt.task), None)
        except Interrupted as stop:
            raise Interrupted(with_game(stop.partial, None)) from None


class Judge:
    """Finds who is to blame for a lost worker, and says how to go on."""

    def __init__(self, lineup: Lineup) -> None:
        self._labels = lineup.labels
        self._timeout = lineup.timeout
        self.records = Records()

    def retry(self, attempt: Attempt, lost: Lost) -> Attempt:
        """The attempt to make next. Raises `ForfeitError` if the fault was in no game."""
        attempt = attempt._replace(records=self.records, dice=None)
        step, notes = lost.remains
        if step is None:
            return self._once_more(attempt, lost)
        call = Call(step.what)
        if lost.was_overdue:
            reason = call.reason(call.lateness(self._timeout))
        else:
            reason = call.reason(f"crashed its process ({lost.cause})")
        if not notes:  # it was still warming up
            if call is Call.WARM_UP:
                self.records.broken[step.who] = reason
            else:  # in the trial of its methods; such a fault shows in play
                self.records.not_to_try.add(step.who)
            return attempt
        transcripts = transcripts_in(note for note in notes if note != _WARMED_UP)
        if not transcripts:
            raise ForfeitError(reason)
        last = max(transcripts)
        transcripts[last] = self._with_fault(transcripts[last], step.who, call, reason)
        return attempt._replace(transcripts=attempt.transcripts | transcripts)

    def _with_fault(self, so_far: Transcript, place: int, call: Call, reason: str) -> Transcript:
        if call is Call.BATCH:  # where no one game can be blamed
            return so_far._replace(mishap=f"{self._labels[place]} {reason}", entries=[])
        if call is Call.CLOSE:  # after the last game
            warnings.warn(f"{self._labels[place]} {reason}", stacklevel=2)
            self.records.not_to_close.add(place)
            return so_far
        answer: Answer = reason if call is Call.RESET else ForfeitError(reason)
        return so_far._replace(entries=[*so_far.entries, (answer, 0.0)])

    def _once_more(self, attempt: Attempt, lost: Lost) -> Attempt:
        if attempt.blameless_losses == _MAX_BLAMELESS_LOSSES:
            names = " and ".join(self._labels[place] for place in attempt.task.places)
            raise lost.once_too_often(names)
        return attempt._replace(blameless_losses=attempt.blameless_losses + 1)


class ClusterPlayer(Player):
    """The work of a Ray worker, whose black box nobody could read from another machine.

    So it plays a user's agent in a process of its own, and is the judge of that.
    """

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.lineup)

    @cached_property
    def _inner_player(self) -> Player:
        return Player(self._parcel)

    @cached_property
    def _executor(self) -> InProcesses:
        return InProcesses(1)

    def __call__(self, attempt: Attempt) -> Any:
        if not self.lineup.has_users_agent(attempt.task):
            return super().__call__(attempt)
        attempt = attempt._replace(records=self._judge.records)
        ((_, result),) = self._executor.run(self._inner_player, [attempt], self._judge.retry)
        return result
