"""`Recording`: a game from an SGF or a PHH file, position by position."""

import contextlib
import itertools
from dataclasses import dataclass, field
from pathlib import Path

from counterplay.arena.live import words
from counterplay.core.game import Game
from counterplay.core.state import Move, State
from counterplay.envs.holdem.cards import UNKNOWN, card_names
from counterplay.envs.holdem.game import Holdem
from counterplay.formats import phh, sgf
from counterplay.formats.collection import Skipped
from counterplay.kernels.jit import Record

HAND_HISTORIES = ".phh", ".phhs"


@dataclass
class Recording:
    """The lists run from the start, so that index n is the position after move n."""

    players: list[str]
    states: list[State]  # with stand-ins for the cards that the file does not tell
    shown: list[Record]  # without those
    ending: str
    remarks: list[str] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    games: int = 1  # in its file

    def is_known(self, number: int, seat: int) -> bool:
        """Whether the file tells all that the seat saw in this position."""
        game = self.states[0].game
        if not isinstance(game, Holdem):
            return True
        position = self.shown[number]
        return UNKNOWN not in game.hand(position, seat) + game.board(position)


def last_move(before: State, after: State) -> dict[int, str]:
    """By seat: what it played between two positions, in words."""
    moves = zip(before.to_move, after.played[-1], strict=True)
    return {seat: words.spoken(before.game, before.record, action) for seat, action in moves}


def states_along(start: State, played: tuple[Move, ...]) -> list[State]:
    states = [start]
    for move in played:
        state = states[-1].copy()
        state.step(*move)
        states.append(state)
    return states


def read_recording(path: Path, number: int = 1, game: Game | None = None) -> Recording:
    """The game with this number, from 1. `game` is the board of an SGF file that names none."""
    if path.suffix.lower() not in HAND_HISTORIES:
        return recording_of(sgf.read_one(path, number, game))
    skipped: list[Skipped] = []
    hands = phh.read_phh(path, skipped.append)
    if not 1 <= number <= len(hands):
        raise ValueError(f"{path} has no hand {number}; choose from 1 to {len(hands):,}")
    recording = _of_hand(hands[number - 1])
    recording.games = len(hands)
    if skipped:
        recording.remarks.append(f"{len(skipped):,} cannot be played; {skipped[0]}")
    return recording


def first_playable(path: Path) -> int:
    """The number of a game that `read_recording` can give; it leaves bad hands out by itself."""
    if path.suffix.lower() in HAND_HISTORIES:
        return 1
    with contextlib.suppress(ValueError):
        sgf.read_one(path)
        return 1
    skipped: list[Skipped] = []
    sgf.read_sgf(path, on_skip=skipped.append)
    names = {skip.name for skip in skipped}
    return next(number for number in itertools.count(1) if f"game {number}" not in names)


def recording_of(record: sgf.Record) -> Recording:
    states = states_along(record.state.game.new_state(0), record.state.played)
    return Recording(
        players=[name or side for name, side in zip(record.players, sgf.SIDES, strict=True)],
        states=states,
        shown=[state.record for state in states],
        ending=record.ending,
        remarks=record.remarks + record.doubts,
        comments=record.comments,
        games=record.games,
    )


def _of_hand(hand: phh.Hand) -> Recording:
    game = hand.state.game
    assert isinstance(game, Holdem)
    last = hand.state.record
    held = [card_names(game.hand(last, seat)) for seat in range(game.num_players)]
    start = game.new_state(0, hands=held, board=card_names(game.board(last)))
    states = states_along(start, hand.state.played)

    shown = [state.record for state in states]
    for position in shown:
        position["cards"] = hand.shown["cards"]
    shown[-1] = hand.shown
    remarks = [f"a chip is {hand.chip}"] if hand.chip != 1 else []
    if hand.unknown_stacks:
        remarks.append("the file does not tell every stack, so some are stand-ins")
    return Recording(hand.players, states, shown, hand.ending, remarks + hand.remarks)
