"""What all long work shares: its limits, its progress, saving on the way, and Ctrl-C.

def work():
    with RunLoop("solving", Limits(steps=1000, seconds=60), show) as loop:
        while not loop.is_over:
            with loop.working():  # only this uses up the seconds
                iterate()
            loop.advance(note=f"error {measure()}")

result = run_then_finish(work, finish)  # after Ctrl-C, raises Interrupted(result)
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self, TypeVar

from numba.core import event

from counterplay.support.interrupts import Interrupted, uninterrupted
from counterplay.support.progress import Progress

_WAIT_PER_SAVE = 10  # the wait between saves is at least so many times what one takes

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    """When to stop. The first limit reached ends the loop, and with none it goes on for ever."""

    steps: int | None = None
    seconds: float | None = None  # of working, without compiling, measuring or saving

    def share_used(self, steps: float, seconds: float) -> float:
        """How much of the nearest limit these use up: 1 or more once it is reached."""
        shares = [0.0]
        for used, limit in (steps, self.steps), (seconds, self.seconds):
            if limit is not None:
                shares.append(used / limit if limit else 1.0)
        return max(shares)


@dataclass
class Lap:
    """One stretch of work. Its seconds are known when it has ended."""

    seconds: float = 0.0


class PeriodicSave:
    """Calls `save` every so many seconds, or less often if saving is slow."""

    def __init__(self, save: Callable[[], object], seconds: float) -> None:
        self._save = save
        self._seconds = seconds
        self._due = time.perf_counter() + seconds

    def save_if_due(self) -> None:
        began = time.perf_counter()
        if began >= self._due:
            self._save()
            taken = time.perf_counter() - began
            self._due = began + max(self._seconds, _WAIT_PER_SAVE * taken)


class RunLoop:
    """Counts the steps and the seconds of some work, shows them, and says when it is over.

    Args:
        label: The words in front of the progress bar.
        limits: When it is over. Work that has a goal of its own also leaves the loop by itself.
        show: Whether to show progress; with None, only on a terminal.
        saving: What to save on the way. The last save is the caller's.
        steps: The steps done before, which count towards the limit.
        seconds: Likewise, the seconds of work done before.
        shows_share: False where the limits are only a cap, so that their share would mislead.
    """

    def __init__(
        self,
        label: str,
        limits: Limits,
        show: bool | None = None,
        *,
        saving: PeriodicSave | None = None,
        steps: int = 0,
        seconds: float = 0.0,
        shows_share: bool = True,
    ) -> None:
        self.limits = limits
        self.steps = steps
        self.seconds = seconds
        self._saving = saving
        self._shows_share = shows_share and limits != Limits()
        self._bar = Progress(label, 1 if self._shows_share else None, show)

    @property
    def share_done(self) -> float:
        return self.limits.share_used(self.steps, self.seconds)

    @property
    def is_over(self) -> bool:
        return self.share_done >= 1

    @contextlib.contextmanager
    def working(self) -> Iterator[Lap]:
        """Count the time inside towards the limit, except that of compiling or loading kernels."""
        lap = Lap()
        compiling: list[float] = []
        began = time.perf_counter()
        with event.install_timer("numba:compiler_lock", compiling.append):
            yield lap
        lap.seconds = time.perf_counter() - began - sum(compiling)
        self.seconds += lap.seconds

    def advance(self, steps: int = 1, note: str = "") -> None:
        """Count finished steps, save if that is due, and show the progress with this note."""
        self.steps += steps
        if self._saving and not self.is_over:
            self._saving.save_if_due()
        self._bar.update(self.share_done if self._shows_share else 0, note)

    def __enter__(self) -> Self:
        self._bar.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._bar.__exit__(*error)


def run_then_finish(work: Callable[[], object], finish: Callable[[], T]) -> T:
    """Do the work, and return what `finish` makes of it; after Ctrl-C, raise that in `Interrupted`.

    Ctrl-C is held back during `finish`, so that an impatient second one does not cost the work.
    If there is too little work for a result, `finish` raises a plain KeyboardInterrupt.
    """
    was_stopped = False
    try:
        work()
    except KeyboardInterrupt:
        was_stopped = True

    has_result = False
    try:
        with uninterrupted():
            result = finish()
            has_result = True
    except KeyboardInterrupt:
        if not has_result:
            raise
        was_stopped = True

    if was_stopped:
        raise Interrupted(result)
    return result
