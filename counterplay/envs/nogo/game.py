"""Hollow NoGo as a game: its options, notation and drawing."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np

from counterplay.core.game import Game
from counterplay.envs.nogo import encoding, playouts, rules, variants
from counterplay.envs.nogo.board import COLUMNS, LAYOUTS, USUAL_SIDE, Board
from counterplay.kernels.bitboard import points_of
from counterplay.kernels.jit import Array, Record
from counterplay.support.errors import IllegalActionError
from counterplay.support.options import Range

if TYPE_CHECKING:
    from PIL.Image import Image

Side = Annotated[int, Range(1, len(COLUMNS))]
DEFAULT_LAYOUT = "hollow8"

# In pixels: from one line of the grid to the next, and where the first ones are.
_CELL = 40
_LEFT = 50
_TOP = 30
_WOOD = "#e3bf7f"
_HOLE = "#8a6534"


class NoGo(Game):
    """Hollow NoGo: Go where capturing is forbidden, and who cannot move loses.

    Black and White place stones in turn, and every group of stones must go on touching an empty
    point. Give a layout, or else a size (or width and height) and any holes.

    Args:
        layout: A board of 9 by 9 with a known set of holes; by default "hollow8".
        size: The side of a square board. A board has at most 128 points.
        width: The number of columns; by default 9.
        height: The number of rows; by default 9.
        holes: Points that take no stone and do not count as empty, such as ["C3"].

    Example:
        >>> state = cp.load("nogo", size=3, holes=["B2"]).new_state()
        >>> state.play("A1")
        >>> print(state)
         3 . . .
         2 . # .
         1 X . .
           A B C
        White to move
    """

    state_dtype = rules.STATE
    features = playouts.FEATURES
    encoding = encoding.ENCODING
    baselines = ("random", "uct:simulations=100")
    probes = ("mirror",)
    search_defaults = {  # noqa: RUF012
        "rave": True,
        "exploration": 0.0,
        "playout": "fused",
        "expand_after": 2,
        "solver": True,
        "reuse": True,
        "early_stop": 0.5,
        "book": "auto",
    }

    def __init__(
        self,
        layout: Literal["hollow8", "hollow12", "centre9", "plain"] | None = None,
        size: Side | None = None,
        width: Side | None = None,
        height: Side | None = None,
        holes: Sequence[str] | None = None,
    ) -> None:
        if all(option is None for option in (size, width, height, holes)):
            board = Board.of_layout(layout or DEFAULT_LAYOUT)
        elif layout or (size and (width or height)):
            raise ValueError("give a layout, or else a size (or width and height) and any holes")
        else:
            side = size or USUAL_SIDE
            board = Board(width or side, height or side).with_holes(holes or ())
        self.board = board
        self.options = _shortest_options(board)
        self.rules = board.rules()
        self.symmetries = board.symmetries()
        self.num_actions = board.points
        self.max_length = board.points
        self.observation_shape = (rules.PLANES, board.height, board.width)
        self.action_names = [board.name(point) for point in range(board.points)]

    def parse_action(self, text: str) -> int:
        try:
            return self.board.point(text)
        except ValueError as error:
            raise IllegalActionError(error) from None

    def rule_against(self, state: Record, action: int) -> str:
        seat = state["ply"] % 2
        if action in points_of(state["legal"][seat]):  # so it was another seat that tried it
            return ""
        if action in self.board.holes:
            return "the point is a hole"
        if action not in points_of(state["empty"]):
            return "the point is taken"

        theirs = points_of(state["stones"][1 - seat])
        for neighbour in self.rules.neighbours[action].tolist():
            liberties = points_of(state["liberties"][state["group"][neighbour]])
            if neighbour in theirs and liberties == [action]:
                return f"it captures the group at {self.board.name(neighbour)}"
        return "it is suicide, leaving its own group no liberty"

    @cached_property
    def _plain_rules(self) -> rules.NoGoRules:
        return Board(self.board.width, self.board.height).rules()

    def encoded(self, observations: Array) -> tuple[Array, Array]:
        return encoding.encoded(self._plain_rules, self.state_dtype, observations)

    def variant(self, dice: np.random.Generator) -> "NoGo":
        board = variants.with_random_holes(Board(self.board.width, self.board.height), dice)
        holes = [board.name(hole) for hole in board.holes]
        return NoGo(width=board.width, height=board.height, holes=holes)

    def rows(self, state: Record) -> list[str]:
        """The board's rows, top first: X black, O white, # a hole."""
        marks = dict.fromkeys(self.board.holes, "#")
        for words, mark in zip(state["stones"], "XO", strict=True):
            marks |= dict.fromkeys(points_of(words), mark)
        cells = "".join(marks.get(point, ".") for point in range(self.board.points))
        width = self.board.width
        starts = range(0, len(cells), width)
        return [cells[start : start + width] for start in reversed(starts)]

    def _status(self, state: Record) -> str:
        seat = state["ply"] % 2
        mover = ("Black", "White")[seat]
        return f"{mover} to move" if state["legal"][seat].any() else f"{mover} is stuck, and loses"

    def describe_infoset(self, state: Record, seat: int) -> str:
        return f"{seat}:" + "/".join(self.rows(state))

    def text(self, state: Record) -> str:
        rows = self.rows(state)
        lines = [f"{len(rows) - index:2} {' '.join(row)}" for index, row in enumerate(rows)]
        letters = "   " + " ".join(COLUMNS[: self.board.width])
        return "\n".join([*lines, letters, self._status(state)])

    def picture(self, state: Record) -> "Image":
        from counterplay.support.canvas import INK, Canvas

        rows = self.rows(state)
        right = _LEFT + _CELL * (self.board.width - 1)
        bottom = _TOP + _CELL * (len(rows) - 1)
        canvas = Canvas(max(right + 40, 200), bottom + 72, _WOOD)

        columns = range(_LEFT, right + 1, _CELL)
        for x, letter in zip(columns, COLUMNS, strict=False):
            canvas.line((x, _TOP), (x, bottom))
            canvas.text((x, bottom + 31), letter, 13)

        for index, row in enumerate(rows):
            y = _TOP + _CELL * index
            canvas.line((_LEFT, y), (right, y))
            canvas.text((17, y), str(len(rows) - index), 13)
            for x, mark in zip(columns, row, strict=True):
                if mark == "#":
                    canvas.box((x, y), (_CELL, _CELL), _HOLE)
                elif mark != ".":
                    canvas.disc((x, y), 18, INK if mark == "X" else "white", INK)
        canvas.text((12, bottom + 56), self._status(state), 14, anchor="lm")
        return canvas.finish()


def _shortest_options(board: Board) -> dict[str, Any]:
    """One spelling for each board, so that equal boards are equal games."""
    for layout in LAYOUTS:
        if board == Board.of_layout(layout):
            return {} if layout == DEFAULT_LAYOUT else {"layout": layout}
    options: dict[str, Any] = {"width": board.width, "height": board.height}
    if board.width == board.height:
        options = {"size": board.width}
    if board.holes:
        options["holes"] = [board.name(hole) for hole in sorted(board.holes)]
    return options
