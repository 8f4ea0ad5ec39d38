"""Pictures of Puyo, and the animation of a turn."""

import math
from collections.abc import Iterator

from PIL.Image import Image

from counterplay.core.game import Frame
from counterplay.core.state import Move
from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo.field import COLOURS, HEIGHT, NUISANCE, WIDTH
from counterplay.envs.puyo.rules import shown_pairs
from counterplay.envs.puyo.stages import Blob, Stage, at_rest, field_of, stages
from counterplay.kernels.jit import Record
from counterplay.support.canvas import Canvas, Point

# In pixels.
_CELL = 30
_FLOOR = 352
_LEFT = (62, 278)  # [seat]: the edge of its field
_PAIRS_X = (31, 489)  # [seat]

_MIDDLE = (WIDTH - 1) / 2  # as a column

_BACKGROUND = "#1b1e27"
_WELL = "#2b303d"
_HIDDEN_ROW = "#22262f"
_TEXT = "#f1f3f5"
_DIM = "#9aa1b1"
_ALERT = "#ffd43b"
_FILLS = ("#fa5252", "#51cf66", "#4dabf7", "#fcc419", "#adb5bd")  # [kind]
_RED, _GREEN, _BLUE, _YELLOW = range(COLOURS)

_STEP_MILLISECONDS = 70
_FLASH_MILLISECONDS = 6 * _STEP_MILLISECONDS
_REST_MILLISECONDS = 3 * _STEP_MILLISECONDS


def picture(state: Record) -> Image:
    return _draw(state, [at_rest(field_of(state, seat)) for seat in range(2)])


def frames(before: Record, move: Move, after: Record) -> Iterator[Frame]:
    sides = [list(_stills(before, seat, move[seat], after)) for seat in range(2)]
    for step in range(max(map(len, sides))):
        stills = [side[min(step, len(side) - 1)] for side in sides]
        is_flash = any(map(_flashing, stills))
        yield _draw(before, stills), _FLASH_MILLISECONDS if is_flash else _STEP_MILLISECONDS
    yield picture(after), _REST_MILLISECONDS


def _flashing(stage: Stage) -> list[Blob]:
    return [puyo for puyo in stage.puyos if puyo.flashes]


def _stills(before: Record, seat: int, action: int, after: Record) -> Iterator[Stage]:
    """One seat's turn, with each fall cut into a few pictures."""
    yield at_rest(field_of(before, seat))
    for stage in stages(before, seat, action, after):
        for share in (0,) if _flashing(stage) else (1, 0.6, 0):  # of the way that is left
            falling = [puyo._replace(row=puyo.row + share * puyo.fall) for puyo in stage.puyos]
            yield stage._replace(puyos=[puyo for puyo in falling if puyo.row <= HEIGHT])


def _draw(state: Record, scenes: list[Stage]) -> Image:
    canvas = Canvas(520, 400, _BACKGROUND)
    canvas.text((260, 16), f"turn {state['turns']}", 14, _DIM)
    for seat, scene in enumerate(scenes):
        _draw_counts(canvas, state, seat)
        _draw_pairs(canvas, state, seat)
        if state["dead"][seat]:
            scene = scene._replace(banner="buried")
        _draw_field(canvas, seat, scene)
    return canvas.finish()


def _centre(seat: int, column: float, row: float) -> Point:
    return _LEFT[seat] + _CELL * (column + 0.5), _FLOOR - _CELL * (row + 0.5)


def _draw_counts(canvas: Canvas, state: Record, seat: int) -> None:
    middle, _ = _centre(seat, _MIDDLE, 0)
    ready = state["ready"][seat]
    pending = state["pending"][seat]
    colour = _ALERT if ready or pending else _DIM
    canvas.text((middle, 40), f"nuisance: {ready} ready, {pending} pending", 13, colour)

    wait = state["wait"][seat]
    name = f"seat {seat}, waits {wait}" if wait else f"seat {seat}"
    canvas.text((middle, 368), name, 14, _TEXT)
    chains = f"last chain {state['chain'][seat]}, longest {state['longest'][seat]}"
    canvas.text((middle, 386), chains, 12, _DIM)


def _draw_pairs(canvas: Canvas, state: Record, seat: int) -> None:
    x = _PAIRS_X[seat]
    for label, y, pair in zip(("now", "next"), (100, 196), shown_pairs(state, seat), strict=False):
        first, second = divmod(pair, COLOURS)
        canvas.text((x, y - 10), label, 12, _DIM)
        _draw_puyo(canvas, (x, y + 16), second)
        _draw_puyo(canvas, (x, y + 16 + _CELL), first)


def _draw_field(canvas: Canvas, seat: int, scene: Stage) -> None:
    # The well, with the hidden row behind it, and a cross where a player dies.
    for rows, fill, edge in (HEIGHT, _HIDDEN_ROW, None), (HEIGHT - 1, _WELL, _DIM):
        centre = _centre(seat, _MIDDLE, (rows - 1) / 2)
        canvas.box(centre, (WIDTH * _CELL + 4, rows * _CELL + 4), fill, edge, radius=4)
    x, y = _centre(seat, fields.DEATH_COLUMN, fields.DEATH_HEIGHT - 1)
    for side in (-7, 7):
        canvas.line((x - 7, y - side), (x + 7, y + side), "#e8590c", 2)

    for column, row, *_ in _flashing(scene):
        canvas.box(_centre(seat, column, row), (_CELL, _CELL), "white", radius=6)
    for column, row, kind, *_ in scene.puyos:
        _draw_puyo(canvas, _centre(seat, column, row), kind)
    if scene.banner:
        above = _centre(seat, _MIDDLE, HEIGHT)
        canvas.box(above, (110, 26), _BACKGROUND, _ALERT, radius=6)
        canvas.text(above, scene.banner, 18, _ALERT)


def _draw_puyo(canvas: Canvas, at: Point, kind: int) -> None:
    """A red disc, a green square, a blue diamond, a yellow triangle, or a grey ring."""
    x, y = at
    fill = _FILLS[kind]
    if kind == _GREEN:
        canvas.box(at, (24, 24), fill, radius=4)
    elif kind == _BLUE:
        angles = [math.pi / 2 * corner for corner in range(4)]
        corners = [(x + 15 * math.sin(angle), y + 15 * math.cos(angle)) for angle in angles]
        canvas.polygon(corners, fill)
    elif kind == _YELLOW:
        canvas.polygon([(x, y - 13), (x + 14, y + 12), (x - 14, y + 12)], fill)
    else:
        canvas.disc(at, 13, fill)
    if kind == NUISANCE:
        canvas.disc(at, 8, _WELL)
