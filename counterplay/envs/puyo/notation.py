"""Moves, fields and pairs as text, written in any of the usual ways."""

import re
from collections.abc import Sequence

from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo.field import COLOURS, HEIGHT, NUISANCE, STRIDE, WIDTH, Field
from counterplay.support.errors import brief

LETTERS = "RGBYO"  # by kind
PURPLE = "P"
# The first puyo's column, and where the second is: right, left, up or down.
ACTION_NAMES = (
    *(f"{column}R" for column in "12345"),
    *(f"{column}L" for column in "23456"),
    *(f"{column}{side}" for side in "UD" for column in "123456"),
    "pass",
)
Rows = str | Sequence[str]
_SYNONYMS = str.maketrans("N#@_-", "OOO..", " \t|:\ufeff")
_MAX_CHARACTERS = 10_000


def tidy_rows(rows: Rows) -> list[str]:
    """Top first, with a capital or a dot for each cell."""
    if isinstance(rows, str):
        if len(rows) > _MAX_CHARACTERS:
            raise ValueError(f"a field has at most {_MAX_CHARACTERS:,} characters")
        rows = re.findall(r"[^\r\n/]+", rows.translate(_SYNONYMS))
    if not isinstance(rows, list | tuple) or not all(isinstance(row, str) for row in rows):
        raise TypeError(f"a field is a text or a list of them, top row first, not {brief(rows)}")
    if len(rows) > HEIGHT:
        raise ValueError(f"a field has at most {HEIGHT} rows, not {len(rows)}")
    return [row.strip().upper().translate(_SYNONYMS) for row in rows]


def tidy_pairs(pairs: str | Sequence[str], most: int) -> list[str]:
    """Each as two capitals."""
    if not isinstance(pairs, str | list | tuple) or not all(isinstance(p, str) for p in pairs):
        raise TypeError(f"pairs are a text such as 'RG BB', not {brief(pairs)}")
    letters = re.sub(r"[\s,+]", "", "".join(pairs)).upper()
    if len(letters) > 2 * most:
        raise ValueError(f"give at most {most} pairs, not {len(letters) // 2}")
    if not re.fullmatch(r"([RGBYP]{2})*", letters):
        raise ValueError(f"a pair is two of R, G, B, Y and P, as in 'RG BB', unlike {brief(pairs)}")
    return re.findall("..", letters)


def purple_as(*texts: str) -> str:
    """The game has four colours, so purple takes the place of one that these tidy texts lack."""
    used = set("".join(texts))
    if PURPLE not in used:
        return PURPLE
    for letter in LETTERS[:COLOURS]:
        if letter not in used:
            return letter
    raise ValueError(f"there are {COLOURS} colours, so use at most so many of R, G, B, Y and P")


def parse_pair(pair: str, purple: str = PURPLE) -> int:
    first, second = map(LETTERS.index, pair.replace(PURPLE, purple))
    return COLOURS * first + second


def pair_name(pair: int) -> str:
    return "".join(LETTERS[colour] for colour in divmod(pair, COLOURS))


def parse_field(rows: Sequence[str], purple: str = PURPLE) -> Field:
    """From tidy rows."""
    field = Field(low=0, high=0, coloured=0)
    for level, row in enumerate(reversed(rows)):
        where = f"row {level + 1} from the bottom, {brief(row)},"
        if len(row) != WIDTH:
            raise ValueError(f"{where} has {len(row)} cells, but a field is {WIDTH} wide")
        for column, letter in enumerate(row.replace(PURPLE, purple)):
            if letter == ".":
                continue
            if letter not in LETTERS:
                raise ValueError(
                    f"{where} has the unknown letter {letter!r}; use R, G, B, Y or P for a colour, "
                    "O for nuisance and a dot for an empty cell"
                )
            cell = 1 << (STRIDE * column + level)
            occupied = field.low | field.coloured
            if level > 0 and not occupied & (cell >> 1):
                raise ValueError(f"{where} has a floating puyo in column {column + 1}")
            field = _with_cell(field, cell, LETTERS.index(letter))
    return field


def playable_field(rows: Sequence[str], purple: str) -> Field:
    """One on which a pair can be placed next."""
    field = parse_field(rows, purple)
    if fields.clearing(field):
        raise ValueError("the field has four of a colour that touch, which would have cleared")
    if fields.is_buried(field):
        raise ValueError("the field is lost already, since its column 3 reaches row 8")
    return field


def _with_cell(field: Field, cell: int, kind: int) -> Field:
    if kind == NUISANCE:
        return field._replace(low=field.low | cell)
    return Field(
        low=field.low | (cell if kind & 1 else 0),
        high=field.high | (cell if kind & 2 else 0),
        coloured=field.coloured | cell,
    )


def puyos_of(field: Field) -> dict[tuple[int, int], int]:
    """The kind at each occupied (column, row), counted from 0 at the bottom left."""
    planes = [fields.cells_of(field, kind) for kind in range(len(LETTERS))]
    return {
        divmod(bit, STRIDE): kind
        for kind, plane in enumerate(planes)
        for bit in range(WIDTH * STRIDE)
        if plane >> bit & 1
    }


def rows_of(field: Field) -> list[str]:
    letters = {cell: LETTERS[kind] for cell, kind in puyos_of(field).items()}
    return [
        "".join(letters.get((column, row), ".") for column in range(WIDTH))
        for row in reversed(range(HEIGHT))
    ]
