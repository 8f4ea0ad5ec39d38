"""Reading PHH hand histories, by playing them on our rules."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from counterplay.core.errors import brief
from counterplay.core.files import PathLike, read_toml
from counterplay.core.progress import Progress
from counterplay.core.registry import load
from counterplay.core.state import State
from counterplay.envs.holdem import cards, showdown
from counterplay.envs.holdem.betting import CALL, FOLD
from counterplay.envs.holdem.cards import UNKNOWN
from counterplay.envs.holdem.game import Holdem, raise_to
from counterplay.formats.phh_writing import holds_many, in_file_order, require_supported

MAX_BYTES = 100_000_000
_MAX_DECIMALS = 6
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]{0,15})?|\.[0-9]{1,15}"
_ACTION = re.compile(
    rf"d (?P<deal>dh p(?P<to>[0-9])|db) (?P<cards>.+)"
    rf"|p(?P<by>[0-9]) (?:(?P<plain>f|cc)|cbr (?P<amount>{_NUMBER})"
    r"|(?P<show>sm)(?: (?P<shown>.+))?)"
)
_AMOUNTS = "antes", "blinds_or_straddles", "starting_stacks", "min_bet", "small_bet", "big_bet"
_NOT_SHOWN = 10  # as a strength: above the mucked hands, and below any real one


@dataclass
class Hand:
    state: State  # in whole chips, with stand-ins for the cards that the file does not know
    table: str  # its drawing, without those
    players: list[str]
    chip: Decimal  # in the file's money
    gains: list[int] | None  # in chips; None if the file stops before the hand does

    @property
    def finishing_stacks(self) -> list[int | float] | None:
        if self.gains is None:
            return None
        stacks = zip(self.state.game.rules.stacks, self.gains, strict=False)
        amounts = [(stack + gain) * self.chip for stack, gain in stacks]
        return [int(amount) if amount % 1 == 0 else float(amount) for amount in amounts]

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.state.game.spec,
            "chip": float(self.chip),
            "players": self.players,
            "moves": self.state.history,
            "is_terminal": self.gains is not None,
            "finishing_stacks": self.finishing_stacks,
        }

    def __str__(self) -> str:
        names = "".join(c if c.isprintable() else "?" for c in ", ".join(self.players))
        stacks = self.finishing_stacks
        ending = f"finishing stacks {stacks}" if stacks else "the hand is unfinished"
        unit = f", in chips of {self.chip}" * (self.chip != 1)
        return f"{self.state.game.spec}{unit}: {names}\n{self.table}\n{ending}"


@contextlib.contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # a file has no use for seat numbers or the menu
        reason = re.sub(r"^.* is illegal for seat \d: (.*); legal: .*", r"\1", str(error))
        raise type(error)(f"{place}: {reason}") from None


def read_phh(path: PathLike) -> list[Hand]:
    """The hand of a `.phh` file, or those of a `.phhs` file."""
    many, content = holds_many(path), read_toml(path, MAX_BYTES, Decimal)
    tables = {f"{path}, hand {brief(name)}": table for name, table in content.items()}
    hands: list[Hand] = []
    if many and not (tables and all(isinstance(table, dict) for table in tables.values())):
        raise ValueError(f"{path} must have its hands under headings, such as [1]")
    with Progress("replaying", len(tables)) as progress:
        for place, table in tables.items() if many else [(str(path), content)]:
            with _at(place):
                hands.append(_hand({name.lower(): value for name, value in table.items()}))
            progress.update(len(hands))
    return hands


def _hand(fields: dict[str, Any]) -> Hand:
    variant = str(_field(fields, "variant")).upper()
    if variant not in ("FT", "NT"):
        raise ValueError(
            f"the variant {brief(variant)} is not played here; limit (FT) and no-limit (NT) "
            "Texas hold'em are"
        )
    written = _field(fields, "actions")
    if not isinstance(written, list) or not all(isinstance(action, str) for action in written):
        raise ValueError("actions must be a list of texts")
    actions = {}
    for number, text in enumerate(written, 1):
        place = f"action {number}, {brief(text)}"
        if words := " ".join(text.partition("#")[0].lower().split()):
            if not (found := _ACTION.fullmatch(words)):
                raise ValueError(f"{place}: hold'em has d dh, d db, f, cc, cbr AMOUNT and sm")
            actions[place] = found
    amounts = {name: _amounts(name, fields[name]) for name in _AMOUNTS if name in fields}
    raises = [Decimal(action["amount"]) for action in actions.values() if action["amount"]]
    chip = _chip_for([*raises, *(amount for some in amounts.values() for amount in some)])
    chips = {name: [int(amount / chip) for amount in some] for name, some in amounts.items()}
    if not isinstance(trims_antes := fields.get("ante_trimming_status", False), bool):
        raise ValueError("ante_trimming_status must be true or false, without quotes")
    replay = _Replay(_game(variant, chips, trims_antes), chip)
    for step in replay.note_cards, replay.play:
        for place, action in actions.items():
            with _at(place):
                step(action)
    names = fields.get("players")
    if not isinstance(names, list) or len(names) != replay.game.num_players:
        names = [f"p{seat + 1}" for seat in range(replay.game.num_players)]
    return replay.finished(list(map(str, names)))


def _field(fields: dict[str, Any], name: str) -> Any:
    if name not in fields:
        raise ValueError(f"the field {name} is missing")
    return fields[name]


def _amounts(name: str, value: Any) -> list[Decimal]:
    values = value if isinstance(value, list) and value else [value]
    for amount in values:
        if type(amount) not in (int, Decimal) or not Decimal(amount).is_finite():
            raise ValueError(f"{name} must have known amounts, not {brief(str(amount))}")
        if not 0 <= amount <= 10**12:
            raise ValueError(f"the amounts of {name} are from 0 to {10**12:,}")
    return list(map(Decimal, values))


def _chip_for(amounts: list[Decimal]) -> Decimal:
    """1 if all are whole; otherwise a cent, or less if it takes that."""
    for decimals in 0, *range(2, _MAX_DECIMALS + 1):
        if all(amount == round(amount, decimals) for amount in amounts):
            return Decimal(10) ** -decimals
    raise ValueError(f"amounts have at most {_MAX_DECIMALS} decimals")


def _game(variant: str, chips: dict[str, list[int]], trims_antes: bool) -> Holdem:
    antes, blinds, stacks = (_field(chips, name) for name in _AMOUNTS[:3])
    if not 2 <= len(stacks) <= 6:
        raise ValueError(f"hold'em is played here by 2 to 6 players, not {len(stacks)}")
    if any(blinds[2:]) or len(blinds) < 2 or blinds[0] > blinds[1]:
        raise ValueError(
            "straddles and extra blinds are not played here, only a small and a big one"
        )
    if not blinds[1]:
        raise ValueError(
            "blinds_or_straddles has no big blind, and antes alone are not played here"
        )
    if len(antes) not in (1, len(stacks)):
        raise ValueError(f"antes has {len(antes)} amounts, for {len(stacks)} players")
    if trims_antes and len(antes) > 1:
        antes = [min(ante, sorted(antes)[-2]) for ante in antes]
    is_even = len(set(antes)) == 1
    if trims_antes != is_even and (trims_antes or min(stacks) < antes[0]):
        raise ValueError(
            "this ante_trimming_status is not played here: equal antes are trimmed, and others not"
        )
    options: dict[str, Any] = {"blinds": blinds[:2], "stacks": stacks, "players": len(stacks)}
    options["antes"] = antes[:1] if is_even else in_file_order(antes)
    if variant == "FT":
        bets = _field(chips, "small_bet") + _field(chips, "big_bet")
        return require_supported(load("limit-holdem", bets=bets, **options))
    return require_supported(load("nolimit-holdem", min_bet=_field(chips, "min_bet")[0], **options))


class _Replay:
    """Two passes: a hand that is dealt as unknown may be shown only at the end."""

    def __init__(self, game: Holdem, chip: Decimal) -> None:
        self.game, self._chip = game, chip
        self._state = game.new_state(explicit_chance=True)
        self._hands: dict[int, list[int]] = {}
        self._board: list[int] = []
        self._dealt = 0  # hands, in the second pass
        self._mucked: list[int] = []

    def _seat(self, action: re.Match[str]) -> int:
        if not 1 <= (number := int(action["to"] or action["by"])) <= self.game.num_players:
            raise ValueError(f"the players are p1 to p{self.game.num_players}")
        return number - 1

    def _known(self) -> list[int]:
        hands = (self._hands.get(seat, [UNKNOWN] * 2) for seat in range(self.game.num_players))
        return [card for hand in hands for card in hand] + self._board

    def note_cards(self, action: re.Match[str]) -> None:
        if action["to"]:
            if self._seat(action) in self._hands:
                raise ValueError("this player has cards already")
            self._hands[self._seat(action)] = cards.parse_hand(action["cards"], unknown=True)
        elif action["deal"]:
            self._board += cards.parse_cards(action["cards"], unknown=True)
            if len(self._board) > cards.BOARD_SIZES[-1]:
                raise ValueError("there is one board, of five cards")
        elif action["shown"] not in (None, "-"):
            held = self._hands.get(self._seat(action), [])
            both = dict.fromkeys(held + cards.parse_hand(action["shown"], unknown=True))
            if len(known := [card for card in both if card != UNKNOWN]) > 2:
                raise ValueError(f"this player was dealt {cards.card_names(held)}")
            held[:] = [*known, UNKNOWN, UNKNOWN][:2]
        cards.all_different(self._known())

    def play(self, action: re.Match[str]) -> None:
        state, players = self._state, self.game.num_players
        if action["to"]:
            self._dealt += 1
            self._deal(2 * players * (self._dealt == players))
        elif self._dealt < players:
            raise ValueError("every player is dealt two cards first")
        elif action["deal"]:
            if not state.is_chance:
                raise ValueError(f"no cards are due: {self._waiting()}")
            record = state.record
            due = 2 * players + cards.BOARD_SIZES[record["round"]] - int(record["dealt"])
            count = len(cards.parse_cards(action["cards"], unknown=True))
            if count > due:
                raise ValueError(f"the board takes {due} here, not {count} cards")
            self._deal(count)
        elif action["show"]:
            if state.to_move:
                raise ValueError(f"cards are shown after the betting, and {self._waiting()}")
            self._mucked += [self._seat(action)] * (not action["shown"])
        elif state.to_move != (self._seat(action),):
            raise ValueError(f"this is out of turn: {self._waiting()}")
        elif action["plain"]:
            state.step(FOLD if action["plain"] == "f" else CALL)
        else:
            with _at(f"in chips of {self._chip}") if self._chip != 1 else contextlib.nullcontext():
                state.step(raise_to(int(Decimal(action["amount"]) / self._chip)))

    def _waiting(self) -> str:
        if self._state.to_move:
            return f"p{self._state.to_move[0] + 1} is to act"
        return "the hand is over" if self._state.is_terminal else "the board is to be dealt"

    def _deal(self, count: int) -> None:
        known, first = self._known(), self._state.record["dealt"]
        spare = (card for card in range(cards.DECK) if card not in known)
        filled = [next(spare) if card == UNKNOWN else card for card in known]
        for card in filled[first : first + count]:
            self._state.apply_chance(card)

    def finished(self, players: list[str]) -> Hand:
        record, known = self._state.record, self._known()
        gains = self._gains(record) if self._state.is_terminal else None
        record["cards"][: len(known)] = known
        if gains:
            record["won"][: len(gains)] = gains
        return Hand(self._state, self.game.text(record), players, self._chip, gains)

    def _gains(self, record: Any) -> list[int]:
        """As the rules have them, except that a mucked hand loses, and so does an unknown one."""
        rules, seats = self.game.rules, range(self.game.num_players)
        strengths, gains = np.zeros((2, len(seats)), np.int64)
        showdown.rank_hands(rules, record, showdown.board_set(rules, record), strengths)
        live = [seat for seat in seats if strengths[seat] != showdown.FOLDED]
        standing = [seat for seat in live if seat not in self._mucked]
        hidden = [seat for seat in standing if UNKNOWN in self._hands[seat]]
        for order, seat in enumerate(dict.fromkeys(s for s in self._mucked if s in live)):
            strengths[seat] = order
        outcomes = []
        for ranked in hidden, hidden[::-1]:  # the result must not depend on which is the better
            strengths[ranked] = _NOT_SHOWN + np.arange(len(ranked))
            showdown.gains_with(rules, record, strengths, gains)
            outcomes.append(gains.tolist())
        if outcomes[0] != outcomes[1] or (len(standing) > 1 and UNKNOWN in self._board):
            raise ValueError("the showdown cannot be judged, because its cards are unknown")
        return outcomes[0]
