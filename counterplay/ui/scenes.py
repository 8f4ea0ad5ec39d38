"""Positions as the page draws them. A scene is made only from the record that it is given."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from counterplay.arena.live import words
from counterplay.arena.live.advice import Advice
from counterplay.arena.live.recording import last_move
from counterplay.core.game import Game
from counterplay.core.state import Move, State
from counterplay.core.view import View
from counterplay.envs.holdem import betting
from counterplay.envs.holdem.analysis import category
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.nogo.board import COLUMNS
from counterplay.envs.nogo.game import NoGo
from counterplay.envs.poker.game import Kuhn, Leduc
from counterplay.envs.puyo import stages
from counterplay.envs.puyo.field import COLOURS, DEATH_COLUMN, DEATH_HEIGHT, HEIGHT, WIDTH
from counterplay.envs.puyo.game import Puyo
from counterplay.envs.puyo.rules import has_all_clear, shown_pairs
from counterplay.envs.rps import RockPaperScissors
from counterplay.kernels.jit import Record
from counterplay.ui.rooms import Json

_POT_SHARES = {"⅓": 1 / 3, "½": 1 / 2, "¾": 3 / 4, "Pot": 1.0, "2 pots": 2.0}
_ROUNDS_SHOWN = 8  # of rock-paper-scissors
_HAND_SIZE = 5


class Reel:
    """A game's frames, and the log of its moves."""

    def __init__(self) -> None:
        self.frames: list[Json] = []
        self.log: list[Json] = []

    def catch_up(self, states: Sequence[State], shown: Callable[[int], Record]) -> None:
        """`shown` gives what may be drawn of the position after so many moves."""
        for number in range(len(self.frames), len(states)):
            if number:
                said = last_move(states[number - 1], states[number])
                moves = [{"seat": seat, "name": name} for seat, name in said.items()]
                self.log.append({"moves": moves, "board": self.frames[-1].get("cards", [])})
            self.frames.append(_frame(states, number, shown(number)))


def _frame(states: Sequence[State], number: int, shown: Record) -> Json:
    state = states[number]
    game = state.game
    move = state.played[-1] if number else ()
    if isinstance(game, NoGo):
        scene = _nogo(game, shown, move)
    elif isinstance(game, words.POKER):
        scene = _poker(game, shown)
    elif isinstance(game, Puyo):
        scene = _puyo(states[max(number - 1, 0)].record, move, shown)
    elif isinstance(game, RockPaperScissors):
        scene = _rock_paper_scissors(game, shown)
    else:
        scene = {"board": "text", "text": game.text(shown)}
    return scene | {"number": number}


def offer(view: View) -> Json:
    """What the person may do."""
    game = view.game
    state = view.data()[0]
    choices = words.choices(view)
    found: Json = {"moves": list(choices)}
    if isinstance(game, Puyo):
        landings = {name: stages.landing(state, view.seat, move) for name, move in choices.items()}
        found["landings"] = landings
    if isinstance(game, Holdem) and not game.rules.limit and (bounds := game.raise_bounds(state)):
        found["moves"] = [name for name, action in choices.items() if action < betting.RAISE]
        found["sizing"] = _sizing(game, state, view.seat, *bounds)
    return found


def advice_json(advice: Advice) -> Json:
    return advice._asdict() | {"options": [option._asdict() for option in advice.options]}


def seat_names(game: Game) -> list[str]:
    if isinstance(game, NoGo):
        return ["Black", "White"]
    return [f"seat {seat}" for seat in range(game.num_players)]


def told_apart(players: Sequence[str]) -> list[str]:
    """Those who share a name get their seats."""
    return [
        f"#{seat} {name}" if players.count(name) > 1 else name for seat, name in enumerate(players)
    ]


def _sizing(game: Holdem, state: Record, seat: int, least: int, most: int) -> Json:
    shares = {
        label: betting.raise_by_share(game.rules, state, seat, share)
        for label, share in _POT_SHARES.items()
    }
    return {
        "verb": words.verb_of(state),
        "least": least,
        "most": most,
        "presets": [("Min", least), *shares.items(), ("All-in", most)],
    }


def _nogo(game: NoGo, state: Record, move: Move) -> Json:
    return {
        "board": "nogo",
        "rows": game.rows(state),
        "columns": COLUMNS[: game.board.width],
        "last": game.action_name(move[0]) if move else None,
        "turn": int(state["ply"] % 2),
    }


def _poker(game: Holdem | Kuhn | Leduc, state: Record) -> Json:
    table = game.table(state)
    seats: list[Json] = [asdict(seat) | {"bet": seat.spent} for seat in table.seats]
    for number, seat in enumerate(seats if isinstance(game, Holdem) else ()):
        seat["bet"] = int(state["bet"][number]) if seat["gain"] is None else 0
        cards = seat["cards"] + table.board
        if len(cards) >= _HAND_SIZE and "?" not in cards:
            seat["holds"] = category("".join(cards))
    return {
        "board": "poker",
        "seats": [seat | {"to_move": bool(seat["to_move"])} for seat in seats],
        "cards": table.board,
        "pot": table.pot,
    }


def _puyo(before: Record, move: Move, state: Record) -> Json:
    counts = "ready", "pending", "wait", "longest", "dead"
    sides = [
        {name: int(state[name][seat]) for name in counts}
        | {
            "all_clear": has_all_clear(state, seat),
            "puyos": stages.at_rest(stages.field_of(state, seat)).puyos,
            "pairs": [divmod(pair, COLOURS) for pair in shown_pairs(state, seat)[:2]],
            "stages": list(stages.stages(before, seat, move[seat], state)) if move else [],
        }
        for seat in range(2)
    ]
    death = DEATH_COLUMN, DEATH_HEIGHT - 1
    return {"board": "puyo", "sides": sides, "size": (WIDTH, HEIGHT), "death": death}


def _rock_paper_scissors(game: RockPaperScissors, state: Record) -> Json:
    played = int(state["round"])
    latest = state["played"][max(played - _ROUNDS_SHOWN, 0) : played].tolist()
    matrix = game.rules.matrix
    return {
        "board": "rps",
        "latest": [
            {"throws": list(map(game.action_name, both)), "gain": float(matrix[*both])}
            for both in latest
        ],
        "played": played,
        "rounds": game.rules.rounds,
        "score": float(state["score"]),
    }
