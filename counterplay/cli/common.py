"""What the commands share: arguments, output, and stopping at Ctrl-C."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from counterplay.support.interrupts import Interrupted

GameArgument = Annotated[str, typer.Argument(help="A game's spec, such as nogo:layout=hollow12.")]
AgentArgument = Annotated[str, typer.Argument(help="A spec, a file or py:module.function.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Ray = Annotated[str | None, typer.Option(help="Work on the Ray cluster at this address.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

T = TypeVar("T")

_PIPED_WIDTH = 140  # of a table that goes to a file or a pipe, and so has no terminal to fit


def name_and_agent(argument: str) -> tuple[str, str]:
    """An equals sign may also be in a spec's options or in a path, as in lr=0.1/model.zip."""
    name, equals, agent = argument.partition("=")
    is_file = os.path.isfile(argument.partition(":")[0])
    if not equals or is_file or re.search(r"[:/\\]", name):
        return argument, argument
    return name, agent


def show(as_json: bool, data: dict[str, Any], text: str) -> None:
    """Print a result: the data for `--json`, and otherwise the text."""
    print(json.dumps(data, indent=2) if as_json else text)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))  # text, never markup
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(table)


def run_then_report(work: Callable[[], T], report: Callable[[T], None]) -> None:
    """Report the result of some work, or after Ctrl-C the part of it that was finished."""
    try:
        result = work()
    except Interrupted as stop:
        if stop.partial is not None:
            print("interrupted; this is the work so far", file=sys.stderr)
            report(stop.partial)
        raise
    report(result)
