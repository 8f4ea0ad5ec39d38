"""A report as one HTML page that needs no other file. Every text goes through `escape`."""

from __future__ import annotations

import json
from html import escape
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from counterplay.arena.pairing import EXAMPLE_GAMES, GameRecord
from counterplay.arena.report import level_plot
from counterplay.arena.report.pictures import shortened
from counterplay.core.game import Game

if TYPE_CHECKING:
    from counterplay.arena.report.report import Report

MAX_GAMES = 100  # to step through
_TICKS = 6
# The plot's layout, in its own pixels.
_WIDTH = 800
_LABELS_END = 225
_AXIS_START = 250
_AXIS_LENGTH = 510
_ROW_HEIGHT = 34
_TEXT_DROP = 5  # from the middle of a row to the baseline of its label
_TICK_DROP = 18  # from the last row to the baseline of the ticks' labels
_FOOT = 26  # below the last row


def render(report: Report) -> str:
    results, agents = report.tables()
    records = [record for pairing in report.pairings for record in pairing.records[:EXAMPLE_GAMES]]
    games = [_replayed(report.game, record, "The weakness: ") for record in report.weak_games]
    games += [_replayed(report.game, record) for record in records[:MAX_GAMES]]
    template = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
    return template.substitute(
        title=escape(report.title),
        findings="".join(f"<p>{escape(line)}</p>" for line in report.findings),
        notes="".join(f"<li>{escape(note)}</li>" for note in report.notes),
        unit=escape(report.game.unit.heading),
        cross=_cross_table(report),
        plot=level_plot.render(report) if _has_levels(report) else _plot(report),
        agents=_table(agents),
        results=_table(results),
        more=_more_sections(report),
        method=_table(_method(report)),
        games=json.dumps(games).replace("<", "\\u003c"),  # so that no name can end the script
    )


def _is_against_ladder(report: Report) -> bool:
    return "rungs" in report.settings


def _has_levels(report: Report) -> bool:
    return "aliases" in report.settings and bool(report.ratings)


def _cells(tag: str, texts: list[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _rows(contents: list[str]) -> str:
    return "".join(f"<tr>{content}</tr>" for content in contents)


def _table(rows: list[list[str]]) -> str:
    headings, *body = rows
    contents = [_cells("th", headings), *(_cells("td", row) for row in body)]
    return f"<table>{_rows(contents)}</table>"


def _more_sections(report: Report) -> str:
    """The cross table already shows the payoffs."""
    return "".join(
        f"<h2>{escape(title)}</h2><section>{_table(rows)}</section>"
        for name, (title, rows) in report.more_tables().items()
        if name != "payoffs"
    )


def _method(report: Report) -> list[list[str]]:
    """The rows of what it takes to repeat the run."""
    data = report.to_dict()
    details = {"game": data["game"]} | data["settings"] | data["versions"]
    rows = [["setting", "value"]]
    for name, value in details.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        rows.append([name, text])
    return rows


def _cross_table(report: Report) -> str:
    """Each agent's result against each other."""
    agents = report.judged
    opponents = agents
    if _is_against_ladder(report):
        opponents = [report.agents[pairing.sides[1]] for pairing in report.pairings]
    contents = [_cells("th", ["", *opponents])]
    reach = max((abs(pairing.mean) for pairing in report.pairings), default=0) or 1
    for agent in agents:
        results = [_result_cell(report, agent, opponent, reach) for opponent in opponents]
        contents.append(_cells("th", [agent]) + "".join(results))
    return f'<table id="cross">{_rows(contents)}</table>'


def _result_cell(report: Report, agent: str, opponent: str, reach: float) -> str:
    """It is bold and tinted only if its interval is clear of zero; most deeply at `reach`."""
    try:
        mean, low, high = report.result(agent, opponent)
    except ValueError:  # they did not meet
        return "<td></td>"
    if low > 0:
        kind = "ahead"
    elif high < 0:
        kind = "behind"
    else:
        kind = "level"
    number = report.game.unit.number
    content = f"{number(mean)}<small>{number(low)} to {number(high)}</small>"
    return f'<td class="{kind}" style="--heat: {min(abs(mean) / reach, 1):.2f}">{content}</td>'


def _ticks(report: Report) -> dict[float, str]:
    """The labels of the plot's axis, by rating: rungs, or round numbers."""
    from matplotlib.ticker import MaxNLocator

    if _is_against_ladder(report):
        return {float(level): name for name, level in report.settings["levels"].items()}
    ends = [end for rating in report.ratings.values() for end in rating]
    marks = MaxNLocator(_TICKS).tick_values(min(ends), max(ends))
    return {float(mark): report.scale.number(mark) for mark in marks}


def _plot(report: Report) -> str:
    """Each rating as a dot on its interval, above an axis."""
    if not report.ratings:
        return "<p>There are no ratings for this game.</p>"
    ticks = _ticks(report)
    lowest = min(ticks)
    span = (max(ticks) - lowest) or 1
    height = _ROW_HEIGHT * len(report.ratings)

    def x(value: float) -> str:
        return f"{_AXIS_START + _AXIS_LENGTH * (value - lowest) / span:.1f}"

    parts = [
        f'<line class="grid" x1="{x(at)}" x2="{x(at)}" y2="{height}"/>'
        f'<text x="{x(at)}" y="{height + _TICK_DROP}" text-anchor="middle">{escape(label)}</text>'
        for at, label in ticks.items()
    ]
    for row, (name, (value, low, high)) in enumerate(report.ratings.items()):
        y = _ROW_HEIGHT * row + _ROW_HEIGHT // 2
        label = shortened(name)
        parts.append(
            f'<text x="{_LABELS_END}" y="{y + _TEXT_DROP}" text-anchor="end">{escape(label)}</text>'
            f'<line class="interval" x1="{x(low)}" x2="{x(high)}" y1="{y}" y2="{y}"/>'
            f'<circle cx="{x(value)}" cy="{y}" r="5"/>'
        )
    size = f"0 0 {_WIDTH} {height + _FOOT}"
    return f'<svg role="img" aria-label="ratings" viewBox="{size}">{"".join(parts)}</svg>'


def _replayed(game: Game, record: GameRecord, label: str = "") -> dict[str, Any]:
    """A game for the page's script: its title, and a caption and a board for each move."""
    state = game.new_state(record["seed"])
    captions = ["the start"]
    boards = [str(state)]
    for move in record["moves"]:
        mover = f"seat {state.to_move[0]}" if len(state.to_move) == 1 else "the seats"
        state.play(move)
        captions.append(f"{mover}: {move}")
        boards.append(str(state))
    captions[-1] += "".join(f"; forfeited by {reason}" for reason in record["forfeits"])
    seats = zip(record["players"], record["returns"], strict=True)
    title = " against ".join(f"{name} ({gain:+.3g})" for name, gain in seats)
    return {"title": label + title, "frames": list(zip(captions, boards, strict=True))}
