"""NoGo games as SGF, the Smart Game Format, in which Go programs keep their games.

SGF has no holes. We write the game's spec in the private property `SPEC`, and mark the holes
with crosses for other viewers. A file without it gets the layout that its moves fit best.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from sgfmill import sgf_grammar, sgf_properties

from counterplay.core.game import Game
from counterplay.core.registry import load
from counterplay.core.state import State
from counterplay.envs.nogo.board import LAYOUTS, Board
from counterplay.envs.nogo.game import NoGo
from counterplay.formats.collection import OnSkip, read_each
from counterplay.support.errors import IllegalActionError, brief
from counterplay.support.files import PathLike, read_limited
from counterplay.support.spec import parse

MAX_BYTES = 10_000_000
SIDES = ("Black", "White")
_COLOURS = "BW"
_GIVEN_UP = r"(?P<winner>[BW])[A-Z]*\s*\+\s*(?P<way>[RTF])"  # as a result, such as B+Resign
_WAYS_TO_GIVE_UP = {"R": "resigned", "T": "lost on time", "F": "forfeited"}
_SPEC = "SPEC"
_GO = "1"  # as a GM, the property that names the game; NoGo has no number of its own
_PASSES = ("", "tt")
_NAME_A_BOARD = "name the board with --game (in Python, game=), such as nogo:size=5,holes=C3"

Node = dict[str, list[bytes]]  # the values of each property


class _Move(NamedTuple):
    seat: int
    letters: str  # its point, as the file has it


Moves = list[_Move]


@dataclass
class Record:
    state: State  # after the last move
    players: list[str]
    result: str  # as the file has it, such as "B+R"
    name: str = ""  # its place in the file, such as "game 2"
    is_board_named: bool = True  # or else it was chosen to fit the moves
    comments: dict[int, str] = field(default_factory=dict)  # by the number of moves before each
    games: int = 1  # in its file, if it was read alone

    @property
    def loser(self) -> int | None:
        """The seat that is stuck, or else that the file says gave up; None if neither did."""
        if self.state.is_terminal:
            return len(self.state.played) % 2
        return 1 - _COLOURS.index(self._given_up["winner"]) if self._given_up else None

    @property
    def ending(self) -> str:
        """How the game ended, in words."""
        if self.loser is None:
            return "the game is unfinished"
        if self._given_up and not self.state.is_terminal:
            return f"{SIDES[self.loser]} {_WAYS_TO_GIVE_UP[self._given_up['way']]}"
        return f"{SIDES[self.loser]} has no legal move, and loses"

    @property
    def _given_up(self) -> re.Match[str] | None:
        return re.match(_GIVEN_UP, self.result.upper())

    @property
    def doubts(self) -> list[str]:
        """A game that stops early could have been played with other holes."""
        if self.is_board_named or self.state.is_terminal:
            return []
        board = board_of(self.state.game)
        holes = " ".join(map(board.name, sorted(board.holes))) or "none"
        return [f"the holes are a guess ({holes}); if that is wrong, {_NAME_A_BOARD}"]

    @property
    def remarks(self) -> list[str]:
        """Where the recorded result is not that of the moves."""
        result = self.result.upper()
        if not result.startswith(("B", "W", "0", "DRAW", "JIGO")):  # it claims none
            return []
        remark = f"the file records another result: {brief(self.result)}"
        if self.state.is_terminal:
            winner = "Black" if self.state.returns[0] > 0 else "White"
            return [] if result[0] == winner[0] else [f"{remark}, but {winner} wins"]
        return [f"{remark}, but the game is not over"] if self.loser is None else []


def board_of(game: Game) -> Board:
    if not isinstance(game, NoGo):
        raise ValueError(f"SGF and GTP are for NoGo, not {game.spec}")
    return game.board


def to_sgf(record: Record, comment: str = "") -> bytes:
    game = record.state.game
    board = board_of(game)

    black, white = record.players
    size = f"{board.width}:{board.height}" if board.width != board.height else str(board.width)
    root = {
        "FF": ["4"],  # the format's version
        "GM": [_GO],
        "CA": ["UTF-8"],
        "SZ": [size],
        "KM": ["0"],  # the points that White is given
        "RU": ["NoGo"],
        _SPEC: [game.spec],
        "PB": [black],
        "PW": [white],
        "RE": [record.result],
        "C": [comment],
        "MA": [_letters_of(board, hole) for hole in sorted(board.holes)],  # marked with crosses
    }
    moves = [
        {_COLOURS[ply % 2]: [_letters_of(board, action)]}
        for ply, (action,) in enumerate(record.state.played)
    ]
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [_node(properties) for properties in (root, *moves)]
    return sgf_grammar.serialise_game_tree(tree)


def _node(properties: dict[str, list[str]]) -> Node:
    """Those that say anything, encoded."""
    return {
        name: [sgf_grammar.escape_text(value.encode()) for value in values]
        for name, values in properties.items()
        if any(values)
    }


def _letters_of(board: Board, point: int) -> str:
    """SGF names a point by its column and its row, each from "a", with the top row first."""
    row, column = divmod(point, board.width)
    from_top = board.height - 1 - row
    return chr(ord("a") + column) + chr(ord("a") + from_top)


def _point_of(board: Board, letters: str) -> int | None:
    """The reverse of `_letters_of`; None if the letters name no point of the board."""
    offsets = [ord(letter) - ord("a") for letter in letters.lower()]
    if len(offsets) != 2:
        return None
    column, from_top = offsets
    if not (0 <= column < board.width and 0 <= from_top < board.height):
        return None
    return (board.height - 1 - from_top) * board.width + column


def read_sgf(
    path: PathLike, game: Game | None = None, on_skip: OnSkip | None = None
) -> list[Record]:
    """Every game in a file, along its main line, checked move by move.

    `game` is the board, if the file leaves that open. A game that cannot be played is left out.
    Its name and the reason go to `on_skip`, or without that into a warning. It is an error if no
    game can be played.
    """
    lines = {f"game {number}": nodes for number, nodes in enumerate(_main_lines(path), 1)}
    return read_each(path, lines, lambda name, nodes: _record(name, nodes, game), on_skip)


def read_one(
    path: PathLike, number: int = 1, game: Game | None = None, usual: Game | None = None
) -> Record:
    """The game with this number in a file, from 1. It has a `name` only if there are several.

    `game` is as in `read_sgf`. `usual` is the board for a file of its size that names none.
    """
    lines = _main_lines(path)
    if not 1 <= number <= len(lines):
        choices = f"choose from 1 to {len(lines):,}" if len(lines) > 1 else "it has only game 1"
        raise ValueError(f"{path} has no game {number}; {choices}")
    nodes = lines[number - 1]
    name = f"game {number:,} of {len(lines):,}" if len(lines) > 1 else ""
    try:
        if game is None and usual and _leaves_room_for(usual, nodes[0]):
            game = usual
        record = _record(name, nodes, game)
    except ValueError as error:
        place = f"{path}, {name}" if name else path
        raise ValueError(f"{place}: {error}") from None
    record.games = len(lines)
    return record


def _leaves_room_for(game: Game, root: Node) -> bool:
    """Whether the file names no board, and no other size than this game's."""
    board = board_of(game)
    sizes = ["", f"{board.width}:{board.height}"]
    if board.width == board.height:
        sizes.append(str(board.width))
    return not _text(root, _SPEC) and _text(root, "SZ") in sizes


def _main_lines(path: PathLike) -> list[list[Node]]:
    content = read_limited(path, MAX_BYTES)
    try:
        trees = sgf_grammar.parse_sgf_collection(_upper_case_names(content))
    except ValueError as error:
        raise ValueError(f"{path} is not SGF: {error}") from None
    return [list(sgf_grammar.main_sequence_iter(tree)) for tree in trees]


def _upper_case_names(content: bytes) -> bytes:
    """Raise property names that are wholly in lower case, which the parser would drop."""

    def raised(found: re.Match[bytes]) -> bytes:
        token = found[0]
        return token.upper() if token.isalpha() and token.islower() else token

    value_or_name = rb"(?s)\[(?:[^\\\]]|\\.)*+\]?|[A-Za-z]+"
    return re.sub(value_or_name, raised, content)


def _record(name: str, nodes: list[Node], game: Game | None) -> Record:
    root = nodes[0]
    kind = _text(root, "GM")
    if kind not in ("", _GO):
        raise ValueError(
            f"its GM is {brief(kind)}, another game; NoGo is recorded as Go, GM[{_GO}]"
        )
    if any(setup in node for node in nodes for setup in ("AB", "AW", "AE")):
        raise ValueError("it sets stones up (AB, AW or AE), and only played moves can be replayed")
    state = _on_its_board(root, game, _moves(nodes))
    charset = _text(root, "CA")
    players = [_text(root, "PB", charset), _text(root, "PW", charset)]
    is_board_named = bool(game or _text(root, _SPEC))
    result = _text(root, "RE", charset)
    return Record(state, players, result, name, is_board_named, _comments(nodes, charset))


def _comments(nodes: list[Node], charset: str) -> dict[int, str]:
    found: dict[int, str] = {}
    moves = 0
    for node in nodes:
        moves += sum(colour in node for colour in _COLOURS)
        if comment := _text(node, "C", charset):
            found[moves] = f"{found.get(moves, '')} {comment}".lstrip()
    return found


def _text(node: Node, name: str, charset: str = "") -> str:
    if not charset or charset.upper().startswith("UTF-16"):  # `read_limited` has converted that
        charset = "UTF-8"
    raw = node.get(name, [b""])[0]
    try:
        presenter = sgf_properties.Presenter(size=1, encoding=charset)
        return str(sgf_properties.interpret_simpletext(raw, presenter)).strip()
    except UnicodeDecodeError:
        return _text(node, name, "ISO-8859-1")  # SGF's default
    except (ValueError, LookupError):
        raise ValueError(f"its CA, {brief(charset)}, is no character set, as UTF-8 is") from None


def _moves(nodes: list[Node]) -> Moves:
    moves = [
        _Move(seat, _text(node, colour))
        for node in nodes
        for seat, colour in enumerate(_COLOURS)
        if colour in node
    ]
    while moves and moves[-1].letters.lower() in _PASSES:  # in place of resigning
        moves.pop()
    return moves


def _on_its_board(root: Node, game: Game | None, moves: Moves) -> State:
    """On the board that the caller names, or else that the file does, or else that fits."""
    try:
        plain = _plain_board(_text(root, "SZ"))
    except ValueError as error:
        if game is None:
            raise ValueError(f"its SZ is no board of ours ({error}); {_NAME_A_BOARD}") from None
        plain = None
    if game is None and (spec := _text(root, _SPEC)):
        game = _game_named(spec)
    if game is None:
        return _best_fit(plain or load("nogo", layout="plain"), moves)
    board_of(game)  # which refuses any game but NoGo
    if plain and plain.observation_shape != game.observation_shape:
        raise ValueError(f"its size is that of {plain.spec}, not of {game.spec}")
    return _replayed(game, moves)


def _game_named(spec: str) -> Game:
    try:
        name, _ = parse(spec)
        if name != "nogo":  # before loading it, since a file must not name code to run
            raise ValueError(f"SGF and GTP are for NoGo, not {brief(spec)}")
        return load(spec)
    except ValueError as error:
        raise ValueError(f"its SPEC is no board of ours ({error}); {_NAME_A_BOARD}") from None


def _plain_board(size: str) -> Game | None:
    """The game on a board of this SZ with no holes; None if the file gives no size."""
    width, _, height = size.partition(":")
    return load("nogo", width=width, height=height or width) if size else None


def _best_fit(plain: Game, moves: Moves) -> State:
    """The moves on the first layout on which they are a whole game, or else are at least legal."""
    if plain != load("nogo", layout="plain"):
        return _replayed(plain, moves)
    fits = []
    errors = []
    for layout in LAYOUTS:
        try:
            fits.append(_replayed(load("nogo", layout=layout), moves))
        except IllegalActionError as error:
            errors.append(str(error))
    if not fits:
        raise ValueError(f"it fits no layout, so {_NAME_A_BOARD}; {'; '.join(errors)}")
    return max(fits, key=lambda state: state.is_terminal)


def _replayed(game: Game, moves: Moves) -> State:
    board = board_of(game)
    state = game.new_state(0)
    for ply, (seat, letters) in enumerate(moves):
        unquoted = brief(letters)[1:-1]
        where = f"move {ply + 1}, {_COLOURS[seat]}[{unquoted}],"
        action = _point_of(board, letters)
        if action is None:
            raise ValueError(f"{where} is not on the board of {game.spec}")
        if seat != ply % 2:
            raise ValueError(f"{where} is out of turn")
        if action not in state.legal_actions():
            rule = game.rule_against(state.record, action)
            raise IllegalActionError(
                f"{where} {board.name(action)}, is illegal on {game.spec}: {rule}"
            )
        state.step(action)
    return state
