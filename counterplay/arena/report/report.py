"""`Report`: what an evaluation or a tournament found, as text, JSON, CSV or a page."""

import json
import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from counterplay.arena.pairing import GameRecord, Pairing
from counterplay.arena.ratings import Rating
from counterplay.arena.report import markup, page, pictures
from counterplay.arena.report.markup import Rows, printable
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.support.errors import unknown
from counterplay.support.figures import save_figure
from counterplay.support.files import PathLike, check_writable, csv_text, write_atomically
from counterplay.support.units import Unit

ELO = Unit("Elo", 1, 0)
RUNG = Unit("on the ladder", 1, 2)
_PICTURES = ".pdf", ".png", ".svg"
_FORMATS = ".html", ".json", ".csv", ".md", ".tex", *_PICTURES
_FEW_DISTINCT = 20  # games, which is worth a note if they are also under a quarter of all


def check_path(path: PathLike) -> str:
    """Refuse a path at which no report could be saved. Returns its suffix."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise unknown("kind of report", suffix, _FORMATS)
    check_writable(path)
    return suffix


def _aligned(rows: Rows) -> str:
    """The first column is set to the left, and the others to the right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    first_width, *other_widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = []
    for first, *others in rows:
        cells = [first.ljust(first_width), *map(str.rjust, others, other_widths)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _duration(seconds: float) -> str:
    for size, unit in (1, "s"), (1e-3, "ms"):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


@dataclass(repr=False, eq=False)
class Report:
    """What an evaluation and a tournament have in common. It prints as text.

    Attributes:
        title: Its heading.
        game: The `Game` that was played.
        agents: Their names, which are all different.
        pairings: The games between each two agents that met.
        ratings: By name, `(value, low, high)` with a 95% interval.
        scale: The unit of the ratings.
        settings: What it takes to repeat the run.
        findings: The answer, in sentences.
        notes: What a reader must know before trusting the numbers, in sentences.

    Example:
        >>> report = cp.tournament("kuhn", ["random", "random"], games=20, workers=1)
        >>> report.agents
        ['random', 'random #2']
    """

    title: str
    game: Game
    agents: list[str]
    pairings: list[Pairing]
    ratings: dict[str, Rating]
    scale: Unit
    settings: dict[str, Any]
    findings: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # the notes that are about no one pairing

    @property
    def weak_games(self) -> Sequence[GameRecord]:
        """Those in which an exploiter shows the weakness that it found."""
        return ()

    def result(self, first: str, second: str) -> Rating:
        """Look up how one agent did against another.

        Args:
            first: An agent's name.
            second: The name of one that it met.

        Returns:
            The first's mean return a game as `(value, low, high)`, with a 95% interval.

        Example:
            >>> table = cp.tournament("kuhn", ["random", "best"], games=2000, workers=1)
            >>> table.result("random", "best").high < 0
            True
        """
        for name in first, second:
            if name not in self.agents:
                raise unknown("agent", name, self.agents)
        for pairing in self.pairings:
            if self._names(pairing) in ((first, second), (second, first)):
                return self._both_ways(pairing)[first, second]
        raise ValueError(f"{first} and {second} did not meet")

    def results_by_pair(self) -> dict[tuple[str, str], Rating]:
        """Every `result` that there is."""
        both_ways = map(self._both_ways, self.pairings)
        return {pair: result for found in both_ways for pair, result in found.items()}

    def _both_ways(self, pairing: Pairing) -> dict[tuple[str, str], Rating]:
        first, second = self._names(pairing)
        low, high = pairing.interval
        # Taking them from 0, unlike negating them, never gives -0.0.
        back = Rating(*(0 - pairing.ratio * value for value in (pairing.mean, high, low)))
        return {(first, second): Rating(pairing.mean, low, high), (second, first): back}

    def conduct(self, agent: str) -> dict[str, Any]:
        """Look up how an agent behaved, over all of its games.

        Args:
            agent: Its name.

        Returns:
            Its numbers of `games` and `forfeits`, the share of its moves that were illegal as
            `illegal_rate`, and its `seconds_per_move`.

        Example:
            >>> table = cp.tournament("kuhn", ["random", "best"], games=20, workers=1)
            >>> table.conduct("best")["games"], table.conduct("best")["forfeits"]
            (20, 0)
        """
        own = [
            (pairing, side)
            for pairing in self.pairings
            for side, name in enumerate(self._names(pairing))
            if name == agent
        ]
        moves = max(sum(pairing.moves[side] for pairing, side in own), 1)
        illegal_moves = sum(pairing.illegal_moves(side) for pairing, side in own)
        seconds = sum(pairing.seconds[side] for pairing, side in own)
        return {
            "games": sum(pairing.games for pairing, _ in own),
            "forfeits": sum(pairing.faults(side).total() for pairing, side in own),
            "illegal_rate": float(illegal_moves / moves),
            "seconds_per_move": float(seconds / moves),
        }

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        by_pairing = [note for pairing in self.pairings for note in self._notes_on(pairing)]
        by_aivat = [self._names(pairing)[1] for pairing in self.pairings if pairing.is_by_aivat]
        if by_aivat:
            by_pairing.append(f"AIVAT took luck out of the results against {', '.join(by_aivat)}.")
        return by_pairing + self.cautions

    @property
    def judged(self) -> list[str]:
        """The agents that the report is about: the rated ones from the best down, then the rest."""
        return [*self.ratings, *(name for name in self.agents if name not in self.ratings)]

    def tables(self) -> list[Rows]:
        """The pairings and the agents, each with a row of headings, as people read them."""
        return [self._table_of_pairings(), self._table_of_agents()]

    def more_tables(self) -> dict[str, tuple[str, Rows]]:
        """Those that only this kind of report has: by a file's name, a title and the rows."""
        return {}

    def named_tables(self) -> dict[str, tuple[str, Rows]]:
        """All the tables, in the form of `more_tables`."""
        pairings, agents = self.tables()
        usual = {"pairings": ("Pairings", pairings), "ratings": ("Ratings", agents)}
        return usual | self.more_tables()

    def to_dict(self) -> dict[str, Any]:
        """Everything but the games, ready for JSON.

        Returns:
            The findings, notes, agents and results, with the settings and the software's versions.

        Example:
            >>> table = cp.tournament("kuhn", ["random", "best"], games=20, workers=1)
            >>> table.to_dict()["results"][0]["opponent"]
            'best'
        """
        packages = {name: version(name) for name in ("counterplay", "numpy", "numba")}
        agents = [
            {"name": name, "rating": self.ratings.get(name), **self.conduct(name)}
            for name in self.agents
        ]
        return {
            "game": self.game.spec,
            "findings": self.findings,
            "notes": self.notes,
            "agents": agents,
            "rating_unit": self.scale.name,
            "rating_scale": self.scale.scale,
            "results": [self._summary(pairing) for pairing in self.pairings],
            "settings": self.settings,
            "versions": packages | {"python": platform.python_version()},
        }

    def save(self, path: PathLike) -> None:
        """Write the report to a file.

        Args:
            path: Its ending chooses the kind: `.html` for a page that needs no other file, `.json`
                for `to_dict()`, `.csv` for a row for each pairing, `.md` or `.tex` for the tables
                in Markdown or LaTeX, or `.pdf`, `.png` or `.svg` for a heat map of the results.

        Returns:
            None.

        Example:
            >>> cp.evaluate("random", "kuhn", games=20).save("report.json")
        """
        suffix = check_path(path)
        if suffix in _PICTURES:
            save_figure(pictures.heat_map(self), path, dpi=150)
            return
        if suffix == ".html":
            text = page.render(self)
        elif suffix == ".md":
            tables = dict(self.named_tables().values())
            text = markup.markdown_report(self.title, self.findings + self.notes, tables)
        elif suffix == ".tex":
            text = markup.latex_report(dict(self.named_tables().values()))
        elif suffix == ".json":
            text = json.dumps(self.to_dict(), indent=2)
        else:
            text = self._csv()
        write_atomically(path, text.encode(errors="replace"))

    def __repr__(self) -> str:
        more = [rows for _, rows in self.more_tables().values()]
        shown = self.tables() + (more if len(self.agents) > 2 else [])  # two need no more
        tables = [_aligned(table) for table in shown if len(table) > 1]
        sentences = "\n".join(printable(line).rstrip() for line in self.findings + self.notes)
        return "\n\n".join([printable(self.title).rstrip(), *tables, sentences]).rstrip()

    def _names(self, pairing: Pairing) -> tuple[str, str]:
        first, second = pairing.sides
        return self.agents[first], self.agents[second]

    def _doubts_about(self, pairing: Pairing) -> Iterator[str]:
        first, second = self._names(pairing)
        low, high = pairing.interval
        if low <= 0 <= high:
            yield f"{pairing.games:,} games cannot tell {first} and {second} apart."

    def _notes_on(self, pairing: Pairing) -> Iterator[str]:
        first, second = self._names(pairing)
        yield from self._doubts_about(pairing)
        # In a small game repeats are natural, and chance or dice still sample them fairly.
        if pairing.distinct <= min(pairing.games // 4, _FEW_DISTINCT) and pairing.deals.std() == 0:
            yield (
                f"Only {pairing.distinct} of the {pairing.games:,} games between {first} "
                f"and {second} were distinct, and every deal ended alike, so more add little."
            )
        if pairing.mishap:
            yield (
                f"Games between {first} and {second} were played again one at a time, "
                f"because in a batch {pairing.mishap}"
            )
        for side, (name, opponent) in enumerate([(first, second), (second, first)]):
            faults = pairing.faults(side)
            for reason, _ in faults.most_common(1):
                yield (
                    f"{name} forfeited {faults.total():,} of {pairing.games:,} games "
                    f"against {opponent}; most often: {reason}"
                )

    def _summary(self, pairing: Pairing) -> dict[str, Any]:
        agent, opponent = self._names(pairing)
        low, high = pairing.interval
        won, drawn, lost = pairing.record
        return {
            "agent": agent,
            "opponent": opponent,
            "games": pairing.games,
            "distinct": pairing.distinct,
            "mean": pairing.mean,
            "low": low,
            "high": high,
            "won": won,
            "drawn": drawn,
            "lost": lost,
            "forfeits": pairing.faults(side=0).total(),
            "opponent_forfeits": pairing.faults(side=1).total(),
        }

    def _csv(self) -> str:
        summaries = [self._summary(pairing) for pairing in self.pairings]
        if not summaries:
            return csv_text([])
        headings = list(summaries[0])
        return csv_text([headings, *(summary.values() for summary in summaries)])

    def _table_of_pairings(self) -> Rows:
        unit = self.game.unit
        rows = [["agent", "against", "games", "won / drawn / lost", unit.heading]]
        for pairing in self.pairings:
            record = " / ".join(f"{count:,}" for count in pairing.record)
            score = unit.cell(pairing.mean, *pairing.interval)
            rows.append([*self._names(pairing), f"{pairing.games:,}", record, score])
        return rows

    def _table_of_agents(self) -> Rows:
        rating_heading = f"rating, {self.scale.name}"
        rows = [["agent", rating_heading, "forfeits", "illegal moves", "a move takes"]]
        for name in self.judged:
            conduct = self.conduct(name)
            rating = self.ratings.get(name)
            seconds = conduct["seconds_per_move"]
            rows.append(
                [
                    name,
                    self.scale.cell(*rating) if rating else "none",
                    f"{conduct['forfeits']:,}",
                    f"{conduct['illegal_rate']:.2%}",
                    _duration(seconds) if seconds else "",
                ]
            )
        return rows


def readings(names: list[str], agents: list[Agent]) -> list[str]:
    """A line for each of a user's agents, on how it was understood."""
    return [
        f"{name} was read {agent.capabilities.reading}."
        for name, agent in zip(names, agents, strict=True)
        if agent.capabilities.reading
    ]
