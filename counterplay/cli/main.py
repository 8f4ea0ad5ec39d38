"""The command's entry point."""

import contextlib
import io
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import typer

from counterplay.cli import (
    analyse,
    arena,
    demo,
    exploit,
    holdem,
    listing,
    match,
    nogo,
    play,
    replay,
    solve,
    spot,
    train,
    ui,
)
from counterplay.support.executors.user_code import is_users_file
from counterplay.support.interrupts import STOP_SIGNALS

_FAILED = 1
_BAD_INPUT = 2

app = typer.Typer(
    help="Competitive multi-agent environments, reference agents and trustworthy scores.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(listing.command)
app.command("evaluate")(arena.evaluate)
app.command("exploit")(exploit.command)
app.command("tournament")(arena.tournament)
app.command("play")(play.command)
app.command("ui")(ui.command)
app.command("match")(match.command)
app.command("solve")(solve.command)
app.command("train", context_settings=train.EXTRA_FLAGS)(train.command)
app.command("replay")(replay.command)
app.command("analyse")(analyse.command)
app.command("gtp")(nogo.gtp)
app.command("book")(nogo.book)
app.command("balance")(nogo.balance)
app.command("acpc")(holdem.acpc)
app.command("spot")(spot.spot)
app.command("lbr")(holdem.lbr)
app.command("demo")(demo.command)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _files_passed(error: BaseException) -> list[str]:
    return [frame.filename for frame in traceback.extract_tb(error.__traceback__)]


def _came_from_users_code(error: Exception) -> bool:
    """Whether it passed through a `py:` agent, whose author needs the traceback."""
    return any(map(is_users_file, _files_passed(error)))


def _came_from_a_command(error: SystemExit) -> bool:
    """Typer's own exit comes after the command has returned, and no command exits by itself."""
    commands = Path(__file__).parent
    return any(Path(file).parent == commands for file in _files_passed(error) if file != __file__)


def _tell_of_exit(call: str) -> None:
    message = f"error: an agent or a game called {call} before the command was done"
    print(message, file=sys.stderr, flush=True)


@contextlib.contextmanager
def _no_silent_exit() -> Iterator[None]:
    """An agent that plays in this process can end it, which must not look like success."""
    real_exit = os._exit
    process = os.getpid()

    def loud_exit(status: int) -> NoReturn:
        if os.getpid() != process:  # a fork, which ends in this way as a matter of course
            real_exit(status)
        _tell_of_exit(f"os._exit({status})")
        real_exit(_FAILED)

    os._exit = loud_exit
    try:
        yield
    except SystemExit as error:
        if not _came_from_a_command(error):
            raise
        _tell_of_exit(f"sys.exit({error.code!r})")
        sys.exit(_FAILED)
    finally:
        os._exit = real_exit


def _treat_stop_signals_as_ctrl_c() -> None:
    """So that each of them saves the work and ends engines."""
    for name in STOP_SIGNALS:
        number = getattr(signal, name)
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def _print_any_name() -> None:
    """A letter that the output's encoding lacks is escaped, as on stderr, and is no error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main() -> None:
    """Exit with 2 for bad input, with 130 after Ctrl-C, and with 1 if an agent ends the process."""
    warnings.showwarning = _show_warning
    _print_any_name()
    _treat_stop_signals_as_ctrl_c()
    try:
        with _no_silent_exit():
            app(prog_name="counterplay")
    except (ValueError, TypeError, OSError) as error:
        if _came_from_users_code(error):
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(_BAD_INPUT)
