"""`Venue`: where a lineup's tasks are played, which is in workers or in this process."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from counterplay.arena.alarms import can_ring
from counterplay.arena.attempts import Attempt, ClusterPlayer, Judge, Player, with_game
from counterplay.arena.dice import GlobalDice
from counterplay.arena.lineup import Lineup, Task
from counterplay.core.errands import executor_for
from counterplay.core.parcel import CannotUnpackError, Parcel, pickles_of
from counterplay.support.executors.base import Here, Results
from counterplay.support.executors.worker import CannotStartError
from counterplay.support.interrupts import Interrupted


class Venue:
    """With one worker, only the tasks of a user's agent go to it, where a fault can do no harm.

    The tasks of an agent that cannot be sent are played here, however many workers there are.
    """

    def __init__(self, lineup: Lineup, workers: int | None = 1, ray: str | None = None) -> None:
        self._lineup = lineup
        self._judge = Judge(lineup)
        self._is_on_ray = bool(ray)
        self._left_behind: dict[int, str] = {}  # by place: why that agent cannot be sent
        self._exposed: dict[int, str] = {}  # likewise, for users' agents that have played here
        self._player: Player | None = None
        self._executor = executor_for(workers, ray)
        self.count = self._executor.count
        self._is_parallel = self._is_on_ray or self.count > 1
        # A lone worker takes the place of this process, so it goes on with its random numbers.
        self._dice = None if self._is_parallel else GlobalDice()

    def run(self, tasks: Sequence[Task]) -> Results:
        """Yield each task with its result, as they finish."""
        if self._player is None and any(map(self._goes_to_worker, tasks)):
            self._pack()
        unfinished = dict.fromkeys(tasks)
        try:
            for task, result in self._in_workers(list(filter(self._goes_to_worker, tasks))):
                del unfinished[task]
                yield task, result
        except (CannotUnpackError, CannotStartError) as error:
            self._leave_all_behind(error)
        yield from Here().run(self._play_here, unfinished)

    def play(self, task: Task) -> Any:
        """The result of one task."""
        ((_, result),) = self.run([task])
        return result

    def close(self) -> None:
        self._executor.close()

    def cautions(self, names: Sequence[str]) -> list[str]:
        """A note on each of a user's agents that has played in this process."""
        if can_ring():
            danger = "A crash, or a hang in native code, would have ended the run."
        else:
            danger = "No timeout could be enforced."
        return [
            f"{names[place]} played in this process, as its games could not be sent to a worker "
            f"({reason}). {danger}"
            for place, reason in sorted(self._exposed.items())
        ]

    def _goes_to_worker(self, task: Task) -> bool:
        if any(place in self._left_behind for place in task.places):
            return False
        return self._is_parallel or self._lineup.has_users_agent(task)

    def _pack(self) -> None:
        """Pack the lineup, without the agents that cannot be pickled."""
        try:
            parcel = self._parcel_without(())
        except Exception:
            self._find_who_cannot_travel()
            try:
                parcel = self._parcel_without(self._left_behind)
            except Exception as error:  # it is the game
                self._leave_all_behind(error)
                return
        self._player = ClusterPlayer(parcel) if self._is_on_ray else Player(parcel)

    def _parcel_without(self, places: Collection[int]) -> Parcel:
        return Parcel(self._lineup.for_travel(places), self._lineup.game)

    def _find_who_cannot_travel(self) -> None:
        for place, source in enumerate(self._lineup.sources):
            try:
                pickles_of(source, self._lineup.game)
            except Exception as error:
                self._leave_behind(place, error)

    def _leave_behind(self, place: int, error: Exception) -> None:
        if self._is_on_ray:
            raise ValueError(
                f"the agents cannot be sent to workers ({error}); use one worker"
            ) from None
        self._left_behind.setdefault(place, str(error))

    def _leave_all_behind(self, error: Exception) -> None:
        for place in range(len(self._lineup.sources)):
            self._leave_behind(place, error)

    def _in_workers(self, tasks: list[Task]) -> Results:
        if not tasks or self._player is None:
            return
        game = self._lineup.game
        finished = self._executor.run(self._player, self._attempts(tasks), self._judge.retry)
        try:
            for attempt, result in finished:
                yield attempt.task, with_game(result, game)
        except Interrupted as stop:
            raise Interrupted(with_game(stop.partial, game)) from None

    def _attempts(self, tasks: list[Task]) -> Iterator[Attempt]:
        for task in tasks:
            dice = self._dice
            self._dice = None
            yield Attempt(task, self._judge.records, transcripts={}, dice=dice)

    def _play_here(self, task: Task) -> Any:
        reasons = [self._left_behind[place] for place in task.places if place in self._left_behind]
        for place in task.places:
            if self._lineup.agents[place].capabilities.guarded:
                self._exposed.setdefault(place, reasons[0])
        self._lineup.heed(self._judge.records)
        self._lineup.warm_up(task)
        return self._lineup.play(task)
