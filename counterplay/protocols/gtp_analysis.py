"""A search's findings, as boards on a screen read them: Leela Zero's lines, and GoGui's labels."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from counterplay.agents.analyst import Analyst
from counterplay.agents.mcts.analysis import Analysis
from counterplay.measure.intervals import wilson_interval
from counterplay.protocols.gtp_server import Wait

# Each is the kind of reply, the label in GoGui's menu, and the command. GoGui draws `pspairs` as
# labels on points, `var` as numbered moves, and `plist` as marks on points.
GOGUI_MENU = (
    "pspairs/Win Rates/counterplay-win_rates",
    "pspairs/Visits/counterplay-visits",
    "var/Main Line/counterplay-main_line",
    "plist/Legal Moves of Black/counterplay-legal_moves black",
    "plist/Legal Moves of White/counterplay-legal_moves white",
)
GOGUI_VISITS = 10_000  # the least that a position is given before it is shown

_USUAL_INTERVAL = 100  # centiseconds
_WHOLE = 10_000  # a share of 1, in an info line
_REQUEST = re.compile(
    r"( (?P<colour>b|w|black|white))?"
    r"(( interval)? (?P<interval>[0-9]{1,7}))?"
    r"( (?P<late_colour>b|w|black|white))?"
)


class Request(NamedTuple):
    """What `lz-analyze` was asked for."""

    colour: str | None
    seconds: float  # from one line to the next


def parse_request(words: Sequence[str]) -> Request:
    found = _REQUEST.fullmatch("".join(f" {word.lower()}" for word in words))
    if not found or (found["colour"] and found["late_colour"]):
        raise ValueError("syntax error: lz-analyze [COLOUR] [[interval] CENTISECONDS]")
    centiseconds = int(found["interval"] or 0) or _USUAL_INTERVAL
    return Request(found["colour"] or found["late_colour"], seconds=centiseconds / 100)


def info_lines(analyst: Analyst, seconds: float, wait: Wait) -> Iterator[str]:
    """A line every so many seconds, and a last one when more input comes."""
    is_over = False
    while not is_over:
        with analyst.thinking():
            is_over = wait(seconds)
        yield info_line(analyst.analysis())


def no_lines(wait: Wait) -> Iterator[str]:
    """For a finished game."""
    while not wait(1):
        pass
    yield from ()


def info_line(analysis: Analysis) -> str:
    entries = []
    for order, (action, line) in enumerate(analysis.lines_by_action().items()):
        fields = {
            "move": line[0],
            "visits": analysis.visits[action],
            "winrate": round(_WHOLE * analysis.win_rates[action]),
            "prior": round(_WHOLE * analysis.priors[action]),
            "lcb": round(_WHOLE * _lower_bound(analysis, action)),
            "order": order,
            "pv": " ".join(line),
        }
        entries.append("info " + " ".join(f"{key} {value}" for key, value in fields.items()))
    return " ".join(entries)


def win_rate_labels(analysis: Analysis) -> str:
    """In percent, but W or L where a win or a loss is proven."""
    labels = []
    for action, (name, *_) in analysis.lines_by_action().items():
        if analysis.proofs[action]:
            labels.append(f"{name} {'W' if analysis.proofs[action] > 0 else 'L'}")
        else:
            labels.append(f"{name} {100 * analysis.win_rates[action]:.0f}")
    return "\n".join(labels)


def visit_labels(analysis: Analysis) -> str:
    lines = analysis.lines_by_action()
    return "\n".join(f"{line[0]} {analysis.visits[action]}" for action, line in lines.items())


def _lower_bound(analysis: Analysis, action: int) -> float:
    """Wilson's, as if each visit were a game of its own."""
    rate = float(analysis.win_rates[action])
    if analysis.proofs[action]:
        return rate
    low, _ = wilson_interval(rate, max(analysis.visits[action], 1))
    return low
