"""The command's entry point."""

import sys
import warnings
from typing import Any

import typer

from counterplay.cli import demo, listing, match, solve

app = typer.Typer(
    help="Competitive multi-agent environments, reference agents and trustworthy scores.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(listing.command)
app.command("match")(match.command)
app.command("solve")(solve.command)
app.command("demo")(demo.command)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main() -> None:
    """Exit with 2 for bad input, and with 130 after Ctrl-C."""
    warnings.showwarning = _show_warning
    try:
        app(prog_name="counterplay")
    except (ValueError, TypeError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
