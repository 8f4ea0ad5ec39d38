"""`counterplay replay`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from counterplay.cli.common import AsJson, show
from counterplay.core.registry import load
from counterplay.formats.phh import read_phh
from counterplay.formats.phh_writing import holds_many
from counterplay.formats.sgf import Record, read_sgf


def command(
    file: Annotated[
        Path, typer.Argument(help="NoGo games in SGF, or hold'em hands: .phh or .phhs.")
    ],
    game: Annotated[
        str | None,
        typer.Option(help="The board, such as nogo:holes=C3, if the file leaves it open."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play a recorded game on our rules, and show how it ended."""
    if file.suffix.lower() in (".phh", ".phhs"):
        if game:
            raise ValueError("a hand history names its own game, so leave out --game")
        hands = read_phh(file)
        about = [hand.to_dict() for hand in hands]
        data = {"hands": about} if holds_many(file) else about[0]
        show(as_json, data, "\n\n".join(map(str, hands)))
        return
    records = read_sgf(file, load(game) if game else None)
    games = [_summary(record) for record in records]
    texts = [
        f"{about['game']}: {' against '.join(about['players'])}, {len(about['moves'])} moves, "
        f"recorded as {about['recorded_result'] or 'unfinished'}\n{record.state}"
        for about, record in zip(games, records, strict=True)
    ]
    show(as_json, {"games": games}, "\n\n".join(texts))


def _summary(record: Record) -> dict[str, Any]:
    state = record.state
    return {
        "game": state.game.spec,
        "players": [name or "?" for name in record.players],
        "moves": state.history,
        "is_terminal": state.is_terminal,
        "returns": state.returns,
        "recorded_result": record.result,
    }
