"""A hand of hold'em as people read it: its cards, its betting and its table."""

from counterplay.core.contract import TERMINAL
from counterplay.envs.holdem import betting, cards
from counterplay.envs.holdem.betting import RAISE, HoldemRules
from counterplay.envs.poker.table import Seat, Table
from counterplay.kernels.jit import Record

_FLOP = cards.BOARD_SIZES[1]  # the first cards of the board, which come together


def board(rules: HoldemRules, state: Record) -> list[int]:
    return state["cards"][2 * rules.players : state["dealt"]].tolist()


def hand(state: Record, seat: int) -> list[int]:
    return state["cards"][2 * seat : 2 * seat + 2].tolist()


def infoset(rules: HoldemRules, state: Record, seat: int) -> str:
    """What a seat knows. Cards that came together are sorted, since their order says nothing."""
    shown = board(rules, state)
    own = sorted(hand(state, seat), reverse=True)
    flop = sorted(shown[:_FLOP], reverse=True)
    return f"{seat}:{cards.card_names(own + flop + shown[_FLOP:])}:{_betting(rules, state)}"


def table(rules: HoldemRules, state: Record) -> Table:
    is_over = state["turn"] == TERMINAL
    seats = [
        Seat(
            cards=_named(hand(state, seat)),
            spent=rules.stacks[seat] - int(state["left"][seat]),
            folded=bool(state["folded"] >> seat & 1),
            to_move=state["turn"] == seat,
            left=int(state["left"][seat]),
            gain=int(state["won"][seat]) if is_over else None,
            has_button=seat == rules.players - 1,
        )
        for seat in range(rules.players)
    ]
    return Table(seats, _named(board(rules, state)), _betting(rules, state))


def _named(numbers: list[int]) -> list[str]:
    return [cards.card_name(card).replace("??", "?") for card in numbers]


def _betting(rules: HoldemRules, state: Record) -> str:
    """A letter an action, with the amounts of no-limit raises, and a slash between rounds."""
    return "/".join(_round(rules, state, street) for street in range(state["round"] + 1))


def _round(rules: HoldemRules, state: Record, street: int) -> str:
    log = state["log"][street]
    length = state["length"][street]
    text = ""
    for logged in log[:length].tolist():
        kind, _, bet = betting.parts_of(logged)
        text += "fcr"[kind]
        if kind == RAISE and not rules.limit:
            text += str(bet)
    if length > len(log):  # the hash stands for the actions that had no room
        text += f"...{state['key']:x}"
    return text
