"""`Opening`: the fields and the pairs with which a game begins, if the user gives any."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from counterplay.envs.puyo import notation
from counterplay.envs.puyo.field import WIDTH, Field
from counterplay.envs.puyo.rules import PAIR_BITS, PAIR_WORDS, PAIRS_IN_WORD

_EMPTY = Field(0, 0, 0)


class Opening(NamedTuple):
    fields: list[Field]  # [seat]
    pairs: list[int]

    @classmethod
    def read(cls, start: Sequence[notation.Rows], first_pairs: str | Sequence[str]) -> "Opening":
        if len(start) not in (0, 2):
            raise ValueError(
                f"start takes a field for each of the 2 seats, not {len(start)}; "
                "an empty one is '......'"
            )
        sides = [notation.tidy_rows(rows) for rows in start or ("", "")]
        pairs = notation.tidy_pairs(first_pairs, PAIR_WORDS * PAIRS_IN_WORD)
        purple = notation.purple_as(*sides[0], *sides[1], *pairs)
        return cls(
            fields=[_field_of(seat, rows, purple) for seat, rows in enumerate(sides)],
            pairs=[notation.parse_pair(pair, purple) for pair in pairs],
        )

    def options(self) -> dict[str, Any]:
        """One spelling for each, so that equal openings are equal games."""
        is_empty = all(field == _EMPTY for field in self.fields)
        return {
            "start": () if is_empty else tuple(map(_in_one_line, self.fields)),
            "first_pairs": tuple(map(notation.pair_name, self.pairs)),
        }

    def planes(self) -> tuple[int, ...]:
        return tuple(int(plane) for field in self.fields for plane in field)

    def packed_pairs(self) -> tuple[int, ...]:
        words = [0] * PAIR_WORDS
        for index, pair in enumerate(self.pairs):
            word, place = divmod(index, PAIRS_IN_WORD)
            words[word] |= pair << PAIR_BITS * place
        return tuple(words)


def _field_of(seat: int, rows: list[str], purple: str) -> Field:
    try:
        return notation.playable_field(rows, purple)
    except ValueError as error:
        raise ValueError(f"start, for seat {seat}: {error}") from None


def _in_one_line(field: Field) -> str:
    empty_row = "." * WIDTH
    return "/".join(row for row in notation.rows_of(field) if row != empty_row) or empty_row
