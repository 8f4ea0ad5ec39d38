"""The package's exceptions, and the wording that its errors share."""

import contextlib
import difflib
import signal
import threading
from collections.abc import Iterable, Iterator
from typing import Any


class IllegalActionError(ValueError):
    """The rules do not allow this action here. Nothing was changed."""


class OutOfRangeError(ValueError):
    """There is no action, seat or the like with this number."""


STOP_SIGNALS = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
RESIGNED, OUT_OF_TIME = "resigned", "ran out of time"  # the ordinary reasons for a forfeit


class ForfeitError(RuntimeError):
    """An agent cannot or will not play on, and loses the game. The message is the reason."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped long work. `partial` is the result of what was finished."""

    def __init__(self, partial: Any) -> None:
        super().__init__()
        self.partial = partial


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the end of a short step that must not be left half done."""
    is_main = threading.current_thread() is threading.main_thread()
    stopping = [getattr(signal, name) for name in STOP_SIGNALS if is_main]
    held = [number for number in stopping if signal.getsignal(number) is signal.default_int_handler]
    received = []
    for number in held:
        signal.signal(number, lambda *_: received.append(True))
    try:
        yield
    finally:
        for number in held:
            signal.signal(number, signal.default_int_handler)
    if received:
        raise KeyboardInterrupt


def brief(value: object) -> str:
    """A value's repr, cut to a length that suits a message."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def unknown(what: str, name: object, valid: Iterable[object]) -> ValueError:
    """The error for a name that is not one of the valid ones."""
    choices = [str(choice) for choice in valid]
    close = difflib.get_close_matches(str(name)[:80].lower(), choices, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    listing = f"choose from: {', '.join(choices)}" if choices else "there are none"
    return ValueError(f"unknown {what} {brief(name)}{hint}; {listing}")
