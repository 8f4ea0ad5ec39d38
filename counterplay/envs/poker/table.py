"""A poker table, as text and as a picture."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

    from counterplay.support.canvas import Canvas, Point

_SUIT_COLOURS = {"h": "#c92a2a", "d": "#1864ab", "c": "#2b8a3e"}
_FELT = "#2f6f4f"
_CARD_BACK = "#5c7cba"
_BETTING_LETTERS = 72  # the most that fit in the picture


@dataclass
class Seat:
    cards: list[str]  # "?" for one that is face down
    spent: int
    folded: bool
    to_move: bool
    left: int | None = None  # in a game with stacks
    gain: int | None = None  # once such a hand is over
    has_button: bool = False

    def status(self) -> list[str]:
        spent = f"in for {self.spent:,}"
        lines = [f"{spent}, folded" if self.folded else spent]
        if self.gain is not None:
            lines.append(f"ends {self.gain:+,}")
        elif self.left is not None:
            lines.append(f"{self.left:,} left" if self.left else "all-in")
        return lines


@dataclass
class Table:
    seats: list[Seat]
    board: list[str]
    betting: str

    @property
    def pot(self) -> int:
        return sum(seat.spent for seat in self.seats)

    def text(self) -> str:
        lines = [_line_of(number, seat) for number, seat in enumerate(self.seats)]
        board = f"  board {' '.join(self.board)}" if self.board else ""
        return "\n".join([*lines, f"pot {self.pot:,}{board}  betting {self.betting or '-'}"])

    def picture(self) -> "Image":
        from counterplay.support.canvas import FAINT, INK, Canvas

        canvas = Canvas(640, 450)
        canvas.box((320, 205), (330, 170), _FELT, INK, radius=85)
        canvas.text((320, 245), f"pot {self.pot:,}", 16, "white")
        canvas.text((320, 438), self.betting[-_BETTING_LETTERS:], 13, FAINT)
        _draw_cards(canvas, (320, 195), self.board)
        for number, seat in enumerate(self.seats):
            angle = 2 * math.pi * number / len(self.seats)  # clockwise from the bottom
            x = 320 - 262 * math.sin(angle)
            y = 192 + 156 * math.cos(angle)
            _draw_seat(canvas, (x, y), number, seat)
        return canvas.finish()


def _line_of(number: int, seat: Seat) -> str:
    marker = ">" if seat.to_move else " "
    status = seat.status()
    if seat.has_button:
        status.append("button")
    return f"{marker} seat {number}  {' '.join(seat.cards)}  {', '.join(status)}"


def _draw_seat(canvas: "Canvas", centre: "Point", number: int, seat: Seat) -> None:
    from counterplay.support.canvas import ACCENT, FAINT, INK

    name = f"seat {number}"
    colour = FAINT if seat.folded else INK
    if seat.has_button:
        name += ", button"
    if seat.to_move:
        name += " to move"
        colour = ACCENT

    x, y = centre
    _draw_cards(canvas, centre, seat.cards)
    canvas.text((x, y + 38), name, 13, colour)
    for line, words in enumerate(seat.status(), 1):
        canvas.text((x, y + 38 + 14 * line), words, 12, colour)


def _draw_cards(canvas: "Canvas", centre: "Point", cards: list[str]) -> None:
    x, y = centre
    middle = (len(cards) - 1) / 2
    for index, card in enumerate(cards):
        at = (x + 42 * (index - middle), y)
        canvas.box(at, (38, 52), _CARD_BACK if card == "?" else "white", "black", radius=5)
        if card != "?":
            canvas.text(at, card, 20, _SUIT_COLOURS.get(card[-1], "black"))
