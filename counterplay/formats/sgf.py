"""NoGo games as SGF.

SGF has no holes. We write the game's spec in the private property `SPEC`, and mark the holes
with crosses for other viewers. A file without it gets the layout that its moves fit best.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sgfmill import sgf_grammar

from counterplay.core.errors import IllegalActionError, brief
from counterplay.core.files import PathLike, read_limited
from counterplay.core.game import Game
from counterplay.core.registry import load
from counterplay.core.state import State
from counterplay.envs.nogo.board import LAYOUTS, Board
from counterplay.envs.nogo.game import NoGo

MAX_BYTES = 10_000_000
_COLOURS = "BW"
_SPEC = "SPEC"


@dataclass
class Record:
    state: State  # after the last move
    players: list[str]
    result: str  # as the file has it, such as "B+R"


def board_of(game: Game) -> Board:
    if not isinstance(game, NoGo):
        raise ValueError(f"SGF and GTP are for NoGo, not {game.spec}")
    return game.board


def to_sgf(record: Record, comment: str = "") -> bytes:
    game = record.state.game
    board = board_of(game)

    def point(action: int) -> str:
        row, column = divmod(action, board.width)
        return chr(ord("a") + column) + chr(ord("a") + board.height - 1 - row)

    def encoded(properties: dict[str, Sequence[str]]) -> dict[str, list[bytes]]:
        return {
            name: [sgf_grammar.escape_text(value.encode()) for value in values]
            for name, values in properties.items()
            if any(values)
        }

    size = f"{board.width}:{board.height}" if board.width != board.height else str(board.width)
    root = {
        "FF": "4",
        "GM": "1",
        "CA": "UTF-8",
        "SZ": size,
        "KM": "0",
        "RU": "NoGo",
        _SPEC: game.spec,
    }
    root |= {"PB": record.players[0], "PW": record.players[1], "RE": record.result, "C": comment}
    holes = [point(hole) for hole in sorted(board.holes)]
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [encoded({name: [value] for name, value in root.items()} | {"MA": holes})]
    for ply, (action,) in enumerate(record.state.played):
        tree.sequence.append(encoded({_COLOURS[ply % 2]: [point(action)]}))
    return sgf_grammar.serialise_game_tree(tree)


def read_sgf(path: PathLike, game: Game | None = None) -> list[Record]:
    """Every game in a file, along its main line, checked move by move."""
    content = read_limited(path, MAX_BYTES)
    try:
        trees = sgf_grammar.parse_sgf_collection(_upper_case_names(content))
    except ValueError as error:
        raise ValueError(f"{path} is not SGF: {error}") from None
    records = []
    for number, tree in enumerate(trees, 1):
        try:
            records.append(_record(list(sgf_grammar.main_sequence_iter(tree)), game))
        except ValueError as error:
            raise ValueError(f"{path}, game {number}: {error}") from None
    return records


def _upper_case_names(content: bytes) -> bytes:
    """Raise property names that are wholly in lower case, which the parser would drop."""
    tokens = rb"(?s)\[(?:[^\\\]]|\\.)*+\]?|[A-Za-z]+"
    return re.sub(
        tokens, lambda m: m[0].upper() if m[0].isalpha() and m[0].islower() else m[0], content
    )


def _record(nodes: list[dict[str, Any]], game: Game | None) -> Record:
    def text(node: dict[str, Any], name: str) -> str:
        raw = sgf_grammar.simpletext_value(node.get(name, [b""])[0])
        try:
            return raw.decode().strip()
        except UnicodeDecodeError:
            return raw.decode("latin-1").strip()  # SGF's default

    root = nodes[0]
    if any(name in node for node in nodes for name in ("AB", "AW", "AE")):
        raise ValueError("it sets stones up (AB, AW or AE), and only played moves can be replayed")
    moves = [
        (seat, text(n, name)) for n in nodes for seat, name in enumerate(_COLOURS) if name in n
    ]
    while moves and moves[-1][1].lower() in ("", "tt"):  # a pass, in place of resigning
        moves.pop()
    width, _, height = text(root, "SZ").partition(":")
    plain = load("nogo", width=width or 9, height=height or width or 9)
    if game is None and text(root, _SPEC):
        game = load(text(root, _SPEC))
    state = _replayed(game, plain, moves) if game else _best_fit(plain, moves)
    return Record(state, [text(root, "PB"), text(root, "PW")], text(root, "RE"))


def _best_fit(plain: Game, moves: list[tuple[int, str]]) -> State:
    """The moves on the first layout on which they are a whole game, or else are at least legal."""
    if plain != load("nogo", layout="plain"):
        return _replayed(plain, plain, moves)
    fits, errors = [], []
    for layout in LAYOUTS:
        try:
            fits.append(_replayed(load("nogo", layout=layout), plain, moves))
        except IllegalActionError as error:
            errors.append(str(error))
    if not fits:
        raise ValueError(f"it fits no layout, so name the game with its holes; {'; '.join(errors)}")
    return max(fits, key=lambda state: state.is_terminal)


def _replayed(game: Game, plain: Game, moves: list[tuple[int, str]]) -> State:
    board, state = board_of(game), game.new_state(0)
    if game.observation_shape != plain.observation_shape:
        raise ValueError(f"its size is that of {plain.spec}, not of {game.spec}")
    for ply, (seat, point) in enumerate(moves):
        where = f"move {ply + 1}, {_COLOURS[seat]}[{brief(point)[1:-1]}],"
        offsets = [ord(letter) - ord("a") for letter in point.lower()]
        if len(offsets) != 2 or not (
            0 <= offsets[0] < board.width and 0 <= offsets[1] < board.height
        ):
            raise ValueError(f"{where} is not on the board")
        if seat != ply % 2:
            raise ValueError(f"{where} is out of turn")
        action = (board.height - 1 - offsets[1]) * board.width + offsets[0]
        if action not in state.legal_actions():
            raise IllegalActionError(f"{where} {board.name(action)}, is illegal on {game.spec}")
        state.step(action)
    return state
