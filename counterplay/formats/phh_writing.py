"""Writing hands in PHH, the Poker Hand History format (Kim 2024), which is TOML."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from counterplay.core.game import Game
from counterplay.core.state import State
from counterplay.envs.holdem.betting import ROUNDS
from counterplay.envs.holdem.cards import BOARD_SIZES, card_names
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.holdem.rules import shown_seats
from counterplay.support.files import PathLike, write_atomically


def require_supported(game: Game) -> Holdem:
    if not isinstance(game, Holdem) or game.rules.rounds != ROUNDS:
        raise ValueError(f"hand histories are for hold'em with four rounds, not {game.spec}")
    return game


def holds_many(path: PathLike) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix not in (".phh", ".phhs"):
        raise ValueError(f"a hand history is named .phh, or .phhs for many hands, unlike {path}")
    return suffix == ".phhs"


def in_file_order(by_seat: Sequence[Any]) -> list[Any]:
    """With two players, PHH lists antes and blinds from the button, who is the second."""
    return list(by_seat[::-1] if len(by_seat) == 2 else by_seat)


def _actions(game: Holdem, state: State, seen_by: int | None) -> list[str]:
    record = state.record if seen_by is None else state.view(seen_by).data()[0]
    seats = range(game.num_players)
    hands = [card_names(game.hand(record, seat)) for seat in seats]
    board = game.board(record)
    bets = game.bets(state.played)
    last_betting_round = bets[-1].round if bets else 0

    actions = [f"d dh p{seat + 1} {hands[seat]}" for seat in seats]
    for street in range(record["round"] + 1):
        dealt = board[BOARD_SIZES[street - 1] : BOARD_SIZES[street]] if street else []
        if dealt:
            actions.append(f"d db {card_names(dealt)}")
        actions += [f"p{bet.seat + 1} {bet}" for bet in bets if bet.round == street]
        if street == last_betting_round:  # all-in, hands show before the board does
            shown = shown_seats(game.rules, record)
            actions += [f"p{seat + 1} sm {hands[seat]}" for seat in seats if shown >> seat & 1]
    return actions


def to_phh(
    state: State, players: Sequence[str], forfeits: Mapping[int, str], seen_by: int | None = None
) -> str:
    """A forfeited hand is written as far as it went, with the reason in `_forfeit`.

    With the seat `seen_by`, the cards that it did not see are written as unknown.
    """
    game = require_supported(state.game)
    rules = game.rules
    count = game.num_players
    fields: dict[str, Any] = {
        "variant": "FT" if rules.limit else "NT",
        "ante_trimming_status": not rules.dead_antes,
        "antes": in_file_order(rules.antes[:count]),
        "blinds_or_straddles": in_file_order(game.posted),
    }
    if rules.limit:
        fields["small_bet"] = rules.small_bet
        fields["big_bet"] = rules.big_bet
    else:
        fields["min_bet"] = rules.small_bet
    fields["starting_stacks"] = rules.stacks[:count]
    fields["actions"] = _actions(game, state, seen_by)
    fields["players"] = list(players)
    if state.is_terminal:
        fields["finishing_stacks"] = (state.record["won"] + rules.stacks)[:count].tolist()
    if forfeits:
        fields["_forfeit"] = [f"p{seat + 1}: {reason}" for seat, reason in forfeits.items()]
    return _toml(fields)


def _toml(fields: dict[str, Any]) -> str:
    """JSON writes texts, numbers, truth values and lists as TOML does."""
    lines = (
        f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items()
    )
    return "".join(lines).replace("\x7f", r"\u007f")  # the one character that only JSON allows


def write(hands: Sequence[str], path: PathLike) -> None:
    if holds_many(path):
        hands = [f"[{number}]\n{hand}" for number, hand in enumerate(hands, 1)]
    elif len(hands) != 1:
        raise ValueError(f"{path} can hold one hand, not {len(hands)}; name it .phhs")
    write_atomically(path, "\n".join(hands).encode(errors="replace"))
