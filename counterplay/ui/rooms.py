"""`Room`: what one tab holds, and the thread on which its work is done."""

import contextlib
import secrets
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from counterplay.kernels.compiling import is_compiling
from counterplay.support import progress
from counterplay.support.errors import unknown
from counterplay.ui.fields import FieldError, checked_fields, field
from counterplay.ui.menu import Menu

Json = dict[str, Any]
_QUICK_SECONDS = 0.02
_POLL_SECONDS = 0.25  # after which a waiting page is told how things stand, changed or not


class BusyError(RuntimeError):
    """The request is good, but cannot be met now."""


class Room:
    """A subclass has a method for each of its `verbs`, and says in `content` what the page shows.

    Only the room's thread touches its game. Requests get what that thread last published.
    """

    kind: ClassVar[str]
    most: ClassVar[int]  # that may be open at once
    verbs: ClassVar[tuple[str, ...]]
    uploads: ClassVar[Mapping[str, int]] = {}  # the most bytes, by the ending of the file's name

    def __init__(self, menu: Menu) -> None:
        self.id = secrets.token_hex(8)
        self.title = ""  # empty until there is something to show
        self._menu = menu
        self._closing = contextlib.ExitStack()  # what to end with the room, such as its agents
        folder = tempfile.TemporaryDirectory(prefix="counterplay-")
        self.folder = Path(self._closing.enter_context(folder))
        self._working = threading.Lock()
        self._thread: threading.Thread | None = None
        self._stopping = False
        self._changed = threading.Condition()
        self._shown: Json = {"version": 0, "content": None, "activity": "", "error": None}

    def content(self) -> Json:
        raise NotImplementedError

    def upload(self, path: Path, name: str) -> None:
        """Open the copy, in the room's folder, of the user's file of this name."""
        raise NotImplementedError

    def save(self, folder: Path) -> Path:
        """Write what the room holds, for the user to download."""
        raise NotImplementedError

    def interrupt(self) -> None:
        """The server is stopping."""
        self.close()

    @property
    def is_busy(self) -> bool:
        return self._working.locked()

    def do(self, verb: str, given: Json, seen: int | None = None) -> None:
        """`seen` is the version that the page shows, which another tab may have left behind."""
        is_stale = seen not in (None, self._shown["version"])

        def work() -> None:
            if is_stale:
                raise FieldError("", "another tab had moved on from there, so that was not done")
            if verb == "open" and self.title:
                raise FieldError("", "this is open already")
            if verb not in self.verbs:
                raise FieldError("", str(unknown("request", verb, self.verbs)))
            method = getattr(type(self), verb)
            method(self, **checked_fields(verb, method, given))

        self._start(work)

    def take(self, path: Path, name: str) -> None:
        self._start(partial(self.upload, path, name))

    def _claim(self) -> None:
        if not self._working.acquire(blocking=False):
            raise BusyError("the last request is not finished yet")

    @contextlib.contextmanager
    def at_rest(self) -> Iterator[None]:
        """Keep work from starting, so that another thread may read the game."""
        self._claim()
        try:
            yield
        finally:
            self._working.release()

    def _start(self, work: Callable[[], None]) -> None:
        with self._changed:
            self._claim()
            self._stopping = False
            self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
            self._update(activity="Getting ready", note="", share=None, error=None)
            self._thread.start()

    def _run(self, work: Callable[[], None]) -> None:
        error = None
        try:
            with progress.heard_by(self._hear), contextlib.suppress(KeyboardInterrupt):
                work()
        except FieldError as bad_input:
            error = bad_input.as_json()
        except (Exception, SystemExit) as fault:  # whose message might tell an agent's cards
            traceback.print_exc()
            message = f"{type(fault).__name__}; the server's terminal has the details"
            error = {"field": "", "message": message}
        with self._changed:
            self._working.release()
            self._update(activity="", note="", share=None, error=error)

    def _hear(self, share: float | None, note: str) -> None:
        """Stopping is Ctrl-C for this thread, so long work keeps what it has done."""
        self._update(share=share, note=note)
        self.stop_if_asked()

    def stop_if_asked(self) -> None:
        if self._stopping:
            self._stopping = False
            raise KeyboardInterrupt

    def publish(self, activity: str | None = None) -> None:
        changes = {} if activity is None else {"activity": activity, "note": "", "share": None}
        self._update(content=self.content(), **changes)

    def _update(self, **changes: Any) -> None:
        with self._changed:
            self._shown = self._shown | changes | {"version": self._shown["version"] + 1}
            self._changed.notify_all()

    def snapshot(self, after: int | None = None) -> Json:
        """What the page shows, as soon as that is newer than the version `after`."""
        with self._changed:
            self._changed.wait_for(lambda: self._shown["version"] != after, _POLL_SECONDS)
            compiling = self._thread is not None and is_compiling(self._thread)
            return self._shown | {"id": self.id, "kind": self.kind, "compiling": compiling}

    def first_snapshot(self) -> Json:
        """Quick work is waited for, so that the page draws once."""
        with self._changed:
            self._changed.wait_for(lambda: not self._shown["activity"], _QUICK_SECONDS)
            return self.snapshot()

    def stop(self) -> None:
        self._stopping = True

    def close(self) -> None:
        """Its work is not waited for, since an agent may think for ever."""

        def release_when_idle() -> None:
            with self._working:
                self._closing.close()

        self.stop()
        if self.is_busy:
            threading.Thread(target=release_when_idle, daemon=True).start()
        else:
            release_when_idle()


class Rooms:
    def __init__(self, menu: Menu) -> None:
        self.menu = menu
        self._rooms: dict[str, Room] = {}

    def __iter__(self) -> Iterator[Room]:
        return iter(list(self._rooms.values()))

    def get(self, room_id: str) -> Room | None:
        return self._rooms.get(room_id)

    def add(self, kind: type[Room]) -> Room:
        for room in self:
            if not room.title and not room.is_busy and room.snapshot()["error"]:
                self.close(room)  # it failed to open
        if sum(isinstance(room, kind) for room in self) >= kind.most:
            raise BusyError(
                f"{kind.most} of these are open, which is the limit; close one on the start page"
            )
        room = kind(self.menu)
        self._rooms[room.id] = room
        return room

    def close(self, room: Room) -> None:
        self._rooms.pop(room.id, None)
        room.close()

    def close_all(self) -> None:
        for room in self:
            room.interrupt()


@contextlib.contextmanager
def reading(path: Path, name: str) -> Iterator[None]:
    """Errors belong to the field "file", and have the user's name for it."""
    try:
        with field("file"):
            yield
    except FieldError as error:
        raise FieldError(error.field, str(error).replace(str(path), name)) from None
