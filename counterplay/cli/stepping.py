"""`counterplay replay --step`"""

import contextlib

from counterplay.arena.live.recording import Recording, last_move
from counterplay.formats.collection import printable

_PROMPT = "Enter for the next move, back, a move's number, or quit: "


def step_through(recording: Recording) -> None:
    last = len(recording.states) - 1
    number = 0
    with contextlib.suppress(EOFError):
        while number <= last:
            print(f"\n{_position(recording, number)}")
            answer = input(_PROMPT).strip().lower()
            if answer in ("q", "quit", "exit"):
                return
            if answer in ("", "n", "next"):
                number += 1
            elif answer in ("b", "back"):
                number = max(number - 1, 0)
            elif answer in map(str, range(last + 1)):
                number = int(answer)
            else:
                print(f"the moves run from 0 to {last}")


def _position(recording: Recording, number: int) -> str:
    states = recording.states
    last = len(states) - 1
    heading = f"the start of {states[0].game.spec}: {', '.join(recording.players)}"
    if number:
        [(seat, name)] = last_move(states[number - 1], states[number]).items()
        heading = f"move {number} of {last}, {recording.players[seat]}: {name}"
    notes = [recording.comments[number]] if number in recording.comments else []
    if number == last:
        notes += [recording.ending, *recording.remarks]
    drawing = states[0].game.text(recording.shown[number])
    return "\n".join([printable(heading), drawing, *map(printable, notes)])
