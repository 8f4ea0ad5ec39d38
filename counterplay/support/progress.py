"""Progress of long work, on stderr."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, Self

_QUIET_SECONDS = 0.5  # quick work shows nothing
_LOG_SECONDS = 10.0
_WATCH_SECONDS = 1.0

Listener = Callable[[float | None, str], None]  # of the share done, if that is known, and a note
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextlib.contextmanager
def heard_by(listener: Listener) -> Iterator[None]:
    """Tell it of all progress on this thread, shown or not. It may raise KeyboardInterrupt."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Progress:
    """A bar on a terminal, or a line every ten seconds in a log.

    With `show=None` it appears on a terminal only.
    """

    def __init__(self, label: str, total: float | None, show: bool | None = None) -> None:
        self._label, self._total = label, total
        self._terminal = sys.stderr is not None and sys.stderr.isatty()
        self._show = self._terminal if show is None else show
        self._due = time.monotonic() + (_QUIET_SECONDS if self._terminal else _LOG_SECONDS)
        self._bar: Any = None

    def update(self, done: float, note: str = "") -> None:
        if listener := _listener.get():
            listener(min(done / self._total, 1) if self._total else None, note)
        if not self._show or (now := time.monotonic()) < self._due:
            return
        self._due = now + (0.1 if self._terminal else _LOG_SECONDS)
        if self._terminal:
            self._draw(done, note)
        else:
            amount = f"{done:,.0f} " * (done > 0)
            amount = f"{min(done / self._total, 1):.0%} " if self._total else amount
            print(f"{self._label}: {amount}{note}".rstrip(), file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def following(self, look: Callable[[], tuple[float, str]]) -> Iterator[None]:
        """For work that is done elsewhere: ask now and then what is done, and for a note."""
        is_over = threading.Event()

        def watch() -> None:
            while self._show and not is_over.wait(_WATCH_SECONDS):
                self.update(*look())

        watcher = threading.Thread(target=watch, name="progress", daemon=True)
        with self:
            watcher.start()
            try:
                yield
            finally:
                is_over.set()
                watcher.join()

    def _draw(self, done: float, note: str) -> None:
        from rich import console, progress

        if self._bar is None:
            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeRemainingColumn(),
                progress.TextColumn("{task.fields[note]}", markup=False),
                console=console.Console(stderr=True),
                transient=True,
                auto_refresh=False,  # no thread of its own, to disturb a timed search
                redirect_stdout=False,
            )
            self._task = self._bar.add_task(self._label, total=self._total, note=note)
            self._bar.start()
        self._bar.update(self._task, completed=done, note=note, refresh=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.stop()
