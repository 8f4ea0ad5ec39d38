import pytest
from sgfmill import sgf as sgfmill

import counterplay as cp
from counterplay.formats.sgf import read_sgf
from tests.helpers import records


def judge_style(record):
    """A recorded game as the course's judge writes it: no holes, and a comment on each move."""
    columns = dict(zip("ABCDEFGHJ", "abcdefghi", strict=True))
    points = [columns[move[0]] + "ihgfedcba"[int(move[1]) - 1] for move in record["moves"]]
    nodes = [f";{'BW'[ply % 2]}[{point}]C[3]" for ply, point in enumerate(points)]
    result = record["winner"][0].upper()
    return f"(;FF[4]CA[UTF-8]SZ[9]KM[0]PB[Zoë]PW[b]RE[{result}+R]\n{''.join(nodes)})\n"


@pytest.mark.parametrize("spec", ["nogo", "nogo:layout=hollow12", "nogo:width=5,height=3,holes=B1"])
def test_saved_games_read_back_whole(spec, tmp_path):
    games, path = [], tmp_path / "game.sgf"
    cp.match(spec, ["random", "random"], 2, on_game=games.append)
    games[0].players = ["a]b\\;W[aa", "ü"]
    cp.save_sgf(games[0], path)
    (record,) = read_sgf(path)
    assert (record.state.game, record.state.history) == (cp.load(spec), games[0].state.history)
    assert (record.players, record.result) == (
        games[0].players,
        "B+R" if games[0].returns[0] > 0 else "W+R",
    )
    if "width" not in spec:
        moves = [
            node.get_move()[1]
            for node in sgfmill.Sgf_game.from_bytes(path.read_bytes()).get_main_sequence()[1:]
        ]
        assert moves == [divmod(action, 9) for (action,) in games[0].state.played]


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("latin-1"),
        lambda text: text.replace(";B[", ";b[").replace("SZ", "sz").encode(),
    ],
)
def test_the_judges_files_get_their_layout_however_they_were_saved(save, tmp_path):
    games = records("nogo-hollow8-games.jsonl")[:10]
    (tmp_path / "games.sgf").write_bytes(save("".join(map(judge_style, games))))
    for record, game in zip(read_sgf(tmp_path / "games.sgf"), games, strict=True):
        assert (record.state.game.spec, record.state.is_terminal) == ("nogo", True)
        assert (list(record.state.history), record.players) == (game["moves"], ["Zoë", "b"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "is not SGF"),
        ("(;SZ[9];B[aa]", "is not SGF"),
        ("(;SZ[9];B[aa];B[bb])", r"game 1: move 2, B\[bb\], is out of turn"),
        ("(;SZ[9];B[az])", "not on the board"),
        ("(;SZ[9];B[aa];W[aa])", r"fits no layout.*move 2, W\[aa\], A9, is illegal"),
        ("(;SZ[9]AB[aa])", "sets stones up"),
        ("(;SZ[19];B[aa])", "at most 128 points"),
        ("(;SZ[5]SPEC[nogo])", "its size"),
        ("(;SPEC[kuhn])", "for NoGo, not kuhn"),
        ("(;C[" + "x" * 10**7 + "])", "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_refused_with_the_place_and_the_reason(text, message, tmp_path):
    (tmp_path / "bad.sgf").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_sgf(tmp_path / "bad.sgf")
