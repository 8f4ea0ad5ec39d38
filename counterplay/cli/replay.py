"""`counterplay replay`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from counterplay.arena.live.recording import HAND_HISTORIES, read_recording
from counterplay.cli.common import AsJson, show
from counterplay.cli.stepping import step_through
from counterplay.core.game import Game
from counterplay.core.registry import load
from counterplay.formats.collection import Skipped, printable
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
    step: Annotated[bool, typer.Option("--step", help="Go through one, move by move.")] = False,
    number: Annotated[int | None, typer.Option(help="Which one, with --step.")] = None,
) -> None:
    """Play a recorded game on our rules, and show how it ended."""
    has_hands = file.suffix.lower() in HAND_HISTORIES
    if has_hands and game:
        raise ValueError("a hand history names its own game, so leave out --game")
    if step and as_json:
        raise ValueError("--step is for a person to read, so leave out --json")
    if number is not None and not step:
        raise ValueError("--number chooses the game to step through, so add --step")
    board = load(game) if game else None
    if step:
        step_through(read_recording(file, 1 if number is None else number, board))
    elif has_hands:
        _show_hands(file, as_json)
    else:
        _show_games(file, board, as_json)


def _show_hands(file: Path, as_json: bool) -> None:
    skipped: list[Skipped] = []
    hands = read_phh(file, skipped.append)
    if not holds_many(file):
        show(as_json, hands[0].to_dict(), str(hands[0]))
        return
    data = {
        "hands": [hand.to_dict() for hand in hands],
        "skipped": [skip._asdict() for skip in skipped],
    }
    disputed = [hand.name for hand in hands if hand.is_disputed]
    show(as_json, data, _listing(list(map(str, hands)), skipped, disputed))


def _show_games(file: Path, game: Game | None, as_json: bool) -> None:
    skipped: list[Skipped] = []
    records = read_sgf(file, game, skipped.append)
    data = {
        "games": list(map(_summary, records)),
        "skipped": [skip._asdict() for skip in skipped],
    }
    disputed = [record.name for record in records if record.remarks]
    show(as_json, data, _listing(list(map(_text, records)), skipped, disputed))


def _listing(texts: list[str], skipped: list[Skipped], disputed: list[str]) -> str:
    """What went wrong comes last, where it is still on the screen after a long file."""
    ending = list(map(str, skipped))
    if disputed and len(texts) > 1:
        ending.append(f"the file records another result for {', '.join(disputed)}")
    if skipped:
        ending.append(f"read {len(texts):,} of {len(texts) + len(skipped):,}")
    paragraphs = [*texts, "\n".join(ending)] if ending else texts
    return "\n\n".join(paragraphs)


def _players(record: Record) -> list[str]:
    return [name or "?" for name in record.players]


def _summary(record: Record) -> dict[str, Any]:
    state = record.state
    return {
        "name": record.name,
        "game": state.game.spec,
        "players": _players(record),
        "moves": state.history,
        "is_terminal": state.is_terminal,
        "returns": state.returns,
        "recorded_result": record.result,
        "remarks": record.remarks,
    }


def _text(record: Record) -> str:
    state = record.state
    heading = (
        f"{state.game.spec}: {' against '.join(_players(record))}, {len(state.played)} moves, "
        f"recorded as {record.result or 'unfinished'}"
    )
    return "\n".join([printable(heading), str(state), *record.remarks])
