"""Moves as people say them. Only poker's differ from the game's notation.

There one action is a check or a call, and another a bet or a raise, by what has gone before.
"""

import re
from collections.abc import Mapping, Sequence

from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.envs.holdem import betting
from counterplay.envs.holdem.game import Holdem, raise_to
from counterplay.envs.poker.game import Kuhn, Leduc
from counterplay.kernels.jit import Record
from counterplay.support.errors import IllegalActionError, brief

POKER = Holdem, Kuhn, Leduc
_ALL_IN = "allin", "all in", "all-in"
_WITH_AMOUNT = re.compile(r"(raise|bet)( to)? (?P<amount>[0-9]{1,15})")


def spoken(game: Game, state: Record, action: int) -> str:
    """A legal action of the seat that is to move. `understood` reads it back."""
    if not isinstance(game, POKER):
        return game.action_name(action)
    owed = _owed(game, state)
    kind = min(action, betting.RAISE)
    if isinstance(game, Kuhn):  # whose actions are the lower and the higher of those that are legal
        kind += 0 if owed else 1
    if kind == betting.FOLD:
        return "fold"
    if kind == betting.CALL:
        return f"call {owed}" if owed else "check"

    verb = verb_of(state)
    if not isinstance(game, Holdem):
        return verb
    seat = int(state["turn"])
    amount = betting.raise_of(game.rules, state, seat, int(action))
    return "all-in" if amount == state["bet"][seat] + state["left"][seat] else f"{verb} {amount}"


def _owed(game: Game, state: Record) -> int:
    seat = int(state["turn"])
    if isinstance(game, Holdem):
        return betting.owed(state, seat)
    return int(state["stake"] - state["spent"][seat])


def choices(view: View) -> dict[str, int]:
    """The legal actions, by what one says for them."""
    state = view.data()[0]
    return {spoken(view.game, state, action): action for action in view.legal_actions()}


def understood(view: View, text: str) -> int:
    """The action that a person means, in these words or in notation. It may yet be illegal."""
    game = view.game
    if not isinstance(game, POKER):
        return game.parse_action(text)
    words = " ".join(text.lower().replace(",", "").split())
    offered = choices(view)
    if words in offered:
        return offered[words]

    owed = _owed(game, view.data()[0])
    if words == "check":
        raise IllegalActionError(f"you cannot check, since there is {owed:,} to call")
    if words == "call":
        return offered[f"call {owed}" if owed else "check"]
    try:
        if isinstance(game, Holdem):
            return _understood_in_holdem(game, view, words)
        return game.parse_action(text)
    except IllegalActionError:
        raise IllegalActionError(f"{brief(text)} is no move here; {listing(view)}") from None


def listing(view: View) -> str:
    """What a person can say, for an error."""
    names = list(choices(view))
    bounds = view.game.raise_bounds(view.data()[0]) if isinstance(view.game, Holdem) else None
    if bounds and bounds[0] < bounds[1]:
        names.append(f"any {verb_of(view.data()[0])} from {bounds[0]} to {bounds[1]}")
    return f"choose from: {', '.join(names)}"


def verb_of(state: Record) -> str:
    """For putting in more than a call."""
    return "raise" if state["raises"] else "bet"


def _understood_in_holdem(game: Holdem, view: View, words: str) -> int:
    state = view.data()[0]
    seat = view.seat
    if found := _WITH_AMOUNT.fullmatch(words):
        return raise_to(int(found["amount"]))
    if words in _ALL_IN:
        can_only_call = betting.owed(state, seat) == state["left"][seat]
        everything = int(state["bet"][seat] + state["left"][seat])
        return betting.CALL if can_only_call else raise_to(everything)
    least, most = game.raise_bounds(state) or (0, 0)
    if words in ("bet", "raise") and least == most:
        return betting.RAISE + game.rules.sizes  # the one raise that there can be
    return game.parse_action(words)


def unit_of(game: Game) -> str:
    """What returns count; nothing in a game that is just won or lost."""
    if isinstance(game, Holdem):
        return "big blinds"
    return "chips" if isinstance(game, POKER) else ""


def outcome(
    game: Game, players: Sequence[str], returns: Sequence[float], forfeits: Mapping[int, str]
) -> str:
    """How a finished game ended, in a sentence."""
    reasons = [f"{players[seat]}: {reason}. " for seat, reason in forfeits.items()]
    unit = unit_of(game)
    winners = [
        f"{name} ({gain:+g} {unit})" if unit else name
        for name, gain in zip(players, returns, strict=True)
        if gain > 0
    ]
    return "".join(reasons) + (f"Won by {' and '.join(winners)}." if winners else "A draw.")
