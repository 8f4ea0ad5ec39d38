"""Games as files: SGF for NoGo, PHH for hold'em, and JSON for any other."""

import json
from collections.abc import Sequence
from pathlib import Path

from counterplay.envs.holdem.betting import ROUNDS
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.nogo.game import NoGo
from counterplay.formats import phh_writing, sgf
from counterplay.measure.referee import PlayedGame
from counterplay.support.files import write_atomically
from counterplay.ui.rooms import Json
from counterplay.wrappers.recorder import save_sgf

Witnessed = tuple[int | None, PlayedGame]  # with the seat whose knowledge the file may hold, or all


def save(games: Sequence[Witnessed], folder: Path) -> Path:
    """Of NoGo games, only the last is saved."""
    _, last = games[-1]
    game = last.state.game
    if isinstance(game, NoGo):
        path = folder / "game.sgf"
        if last.is_over:
            save_sgf(last, path)
        else:
            write_atomically(path, sgf.to_sgf(sgf.Record(last.state, last.players, result="")))
    elif isinstance(game, Holdem) and game.rules.rounds == ROUNDS:
        path = folder / ("hands.phhs" if len(games) > 1 else "hand.phh")
        hands = [
            phh_writing.to_phh(played.state, played.players, played.forfeits, seen_by=seat)
            for seat, played in games
        ]
        phh_writing.write(hands, path)
    else:
        path = folder / "games.json"
        content = {"game": game.spec, "games": [_as_json(*witnessed) for witnessed in games]}
        write_atomically(path, json.dumps(content, indent=1).encode())
    return path


def _as_json(seat: int | None, played: PlayedGame) -> Json:
    """The seed replays a game, so it tells every secret, and all that is yet to be dealt."""
    state = played.state
    seen = state if seat is None else state.view(seat)
    has_secrets = state.game.has_hidden_information or not played.is_over
    return {
        "players": played.players,
        "moves": seen.history,
        "position": str(seen),
        "returns": played.returns if played.is_over else None,
        "forfeits": played.forfeits,
        "seed": played.seed if seat is None or not has_secrets else None,
    }
