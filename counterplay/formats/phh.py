"""Reading poker hands in PHH, the Poker Hand History format, by playing them on our rules."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from counterplay.core.state import State
from counterplay.formats.collection import OnSkip, printable, read_each
from counterplay.formats.phh_fields import Fields, set_up
from counterplay.formats.phh_replay import at, replayed
from counterplay.formats.phh_results import result_of
from counterplay.formats.phh_writing import holds_many
from counterplay.kernels import rng
from counterplay.kernels.jit import Record
from counterplay.support.files import PathLike, read_toml

MAX_BYTES = 100_000_000


@dataclass
class Hand:
    state: State  # in whole chips, with stand-ins for the cards and stacks that are unknown
    shown: Record  # its record, without those cards
    players: list[str]
    chip: Decimal  # what one chip is worth, in the file's money
    gains: list[int] | None  # in chips; None if the file stops before the hand does
    name: str = ""  # in a file of many, such as "hand 2"
    unknown_stacks: list[int] = field(default_factory=list)  # as seats
    remarks: list[str] = field(default_factory=list)  # on the result that the file records
    is_disputed: bool = False  # whether that differs from ours by more than the house's fee (rake)

    @property
    def finishing_stacks(self) -> list[int | float | None] | None:
        """In the file's money, with None for one that is unknown."""
        if self.gains is None:
            return None
        stacks = self.state.game.rules.stacks
        return [
            None if seat in self.unknown_stacks else self._money(stacks[seat] + gain)
            for seat, gain in enumerate(self.gains)
        ]

    @property
    def table(self) -> str:
        return self.state.game.text(self.shown)

    def _money(self, chips: int) -> int | float:
        amount = chips * self.chip
        return int(amount) if amount % 1 == 0 else float(amount)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "game": self.state.game.spec,
            "chip": float(self.chip),
            "players": self.players,
            "moves": self.state.history,
            "is_terminal": self.gains is not None,
            "finishing_stacks": self.finishing_stacks,
            "gains": None if self.gains is None else list(map(self._money, self.gains)),
            "remarks": self.remarks,
            "is_disputed": self.is_disputed,
        }

    def __str__(self) -> str:
        heading = self.state.game.spec
        if self.name:
            heading = f"{self.name}, {heading}"
        if self.chip != 1:
            heading += f", in chips of {self.chip}"
        lines = [f"{heading}: {printable(', '.join(self.players))}", self.table]
        if self.unknown_stacks:
            owners = ", ".join(f"p{seat + 1}" for seat in self.unknown_stacks)
            lines.append(f"unknown stacks, with stand-ins above: {owners}")
        return "\n".join([*lines, self.ending, *self.remarks])

    @property
    def ending(self) -> str:
        if self.gains is None:
            return "the hand is unfinished"
        if self.unknown_stacks:
            gains = (f"{self._money(gain):+}" if gain else "0" for gain in self.gains)
            return f"gains [{', '.join(gains)}]"
        return f"finishing stacks {self.finishing_stacks}"


def read_phh(path: PathLike, on_skip: OnSkip | None = None) -> list[Hand]:
    """The hand of a `.phh` file, or those of a `.phhs` file.

    A hand that cannot be played is left out. Its name and the reason go to `on_skip`, or without
    that into a warning. It is an error if no hand can be played.
    """
    many = holds_many(path)
    content = read_toml(path, MAX_BYTES, Decimal)
    if not many:
        with at(path):
            return [_hand("", content)]
    if not (content and all(isinstance(table, dict) for table in content.values())):
        raise ValueError(f"{path} must have its hands under headings, such as [1]")
    tables = {_hand_name(heading): table for heading, table in content.items()}
    return read_each(path, tables, _hand, on_skip)


def _hand_name(heading: str) -> str:
    return f"hand {heading if heading.isalnum() else repr(heading)}"


def _hand(name: str, written: Fields) -> Hand:
    fields = {key.lower(): value for key, value in written.items()}
    setup = set_up(fields)
    replay = replayed(setup)
    result = result_of(replay, setup, fields)

    game = replay.game
    record = replay.state.record
    if result.gains:  # stand-in cards must not decide the state's returns
        record["won"][: game.num_players] = result.gains
    no_stream = rng.seeds(None, count=0)  # so chance deals nothing by itself
    state = State(game, np.array([record]), no_stream, replay.state.played)

    # The state has its own copy of the record. The drawing shows no stand-ins.
    known = replay.known_cards()
    record["cards"][: len(known)] = known

    players = fields.get("players")
    if not isinstance(players, list) or len(players) != game.num_players:
        players = [f"p{seat + 1}" for seat in range(game.num_players)]
    return Hand(
        state=state,
        shown=record,
        players=list(map(str, players)),
        chip=setup.chip,
        gains=result.gains,
        name=name,
        unknown_stacks=setup.unknown_stacks,
        remarks=result.remarks,
        is_disputed=result.is_disputed,
    )
