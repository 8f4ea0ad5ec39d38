"""The options of a spot, and the betting tree that they describe."""

import itertools
import json
import math
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal

import numpy as np

from counterplay.agents.holdem.betting_tree import ALL_IN, Menu, betting_tree, menu_of
from counterplay.core.registry import load
from counterplay.envs.holdem import betting, cards
from counterplay.envs.holdem.game import MAX_DEPTH as MOST_BETS_A_STACK
from counterplay.envs.holdem.shares import Size, pot_shares
from counterplay.kernels.jit import Array
from counterplay.support.errors import brief, unknown
from counterplay.support.memory import MEMORY, Memory
from counterplay.support.options import Range, checked
from counterplay.support.threads import Threads

PLAYERS = "first", "second"
ALL_IN_WORDS = "all-in", "allin"
_STREETS = "flop", "turn", "river"
_EVERYWHERE = "all"
_LEAST_SHARE = 0.01  # of the pot, in a bet
_USUAL_DECIMALS = 2
_MOST_DECIMALS = 6
_MOST_CHIPS = 10**12
_LEAST_FINE_POT = 30  # in whole chips

Amount = Annotated[float, Range(10**-_MOST_DECIMALS, _MOST_CHIPS)]
Multiple = Annotated[float, Range(1, 1000)]
Target = Annotated[float, Range(0, 1)]
Iterations = Annotated[int, Range(0)]
Sizes = Sequence[Size] | Mapping[str, Sequence[Size]]


@dataclass(frozen=True)
class SpotOptions:
    """The options of `solve_spot`, which explains them."""

    pot: Amount = 1000
    stack: Amount = 9500  # that each player has left
    bets: Sizes = (1.0, "all-in")
    raises: Sizes = ("all-in",)
    target: Target = 0.001  # an exploitability, as a share of the pot
    iterations: Iterations = 10_000  # at most
    threads: Threads = 1
    memory: Memory = MEMORY
    bits: Literal[16, 32] = 32
    decimals: Annotated[int, Range(0, _MOST_DECIMALS)] | None = None
    locks: Mapping[str, str] | None = None

    @property
    def unit(self) -> Decimal:
        """The least chip, in which the tree counts."""
        needed = max(_decimals_of(self.pot), _decimals_of(self.stack))
        decimals = self.decimals
        if decimals is None:
            decimals = min(max(needed, _USUAL_DECIMALS), _MOST_DECIMALS) if needed else 0
        if decimals < needed or max(self.pot, self.stack) * 10**decimals > _MOST_CHIPS:
            raise ValueError(
                f"a pot of {self.pot} and a stack of {self.stack} do not fit {decimals} decimals "
                "and 12 digits; round them, or change the option decimals"
            )
        return Decimal(1).scaleb(-decimals)

    def as_json(self) -> dict[str, Any]:
        """A copy, with lists and dicts in place of such things as sets and arrays."""

        def plain(option: Any) -> Any:
            return (
                dict(option)
                if isinstance(option, Mapping)
                else checked("a list", option, list[Any])
            )

        return json.loads(json.dumps(vars(self), default=plain))

    def warn_of_rounding(self) -> None:
        if self.decimals is None and self.unit == 1 and self.pot < _LEAST_FINE_POT:
            warnings.warn(
                f"bets are rounded to whole chips, which is rough for a pot of {self.pot:g}; "
                "if those are big blinds, say decimals=2",
                stacklevel=1,
            )


def _decimals_of(amount: float) -> int:
    written = Decimal(f"{amount:.13g}")  # without the stray digits of a sum such as 0.1 + 0.2
    return max(-int(written.normalize().as_tuple().exponent), 0)


def tree_of(board: Sequence[int], options: SpotOptions) -> Array:
    """The nodes of all the betting that can follow, from the start of this board's round."""
    menu = menu_of([])
    _fill(menu, "bets", options.bets)
    _fill(menu, "raises", options.raises)
    unit = float(options.unit)
    stack = round(options.stack / unit)
    least_bet = math.ceil(stack / MOST_BETS_A_STACK)
    game = load("nolimit-holdem", stacks=stack, min_bet=least_bet)
    state = np.zeros(1, game.state_dtype)
    state["left"][0, :2] = stack
    state["pot"] = round(options.pot / unit)
    state["round"] = cards.BOARD_SIZES.index(len(board))
    state["dealt"] = cards.HEADS_UP_CARDS + len(board)
    state["turn"] = betting.open_round(game.rules, state[0])
    return betting_tree(game.rules, state, menu)


def _fill(menu: Menu, name: str, given: Any) -> None:
    """Where several keys cover a place, the narrowest gives its sizes."""
    by_key = given if isinstance(given, Mapping) else {_EVERYWHERE: given}
    by_place = {_place(name, key): sizes for key, sizes in by_key.items()}  # by street and seat
    if len(by_place) < len(by_key):
        raise ValueError(f"{name} has two keys for one place: {brief(list(by_key))}")
    by_place.setdefault((None, None), getattr(SpotOptions, name))
    for street, seat in itertools.product([None, *range(len(_STREETS))], [None, 0, 1]):
        if (street, seat) in by_place:
            rounds = slice(None) if street is None else street + 1
            seats = slice(None) if seat is None else seat
            where = rounds, seats, int(name == "raises")
            menu.allow(where, *shares_and_multiples(name, by_place[street, seat]))


def _place(name: str, key: object) -> tuple[int | None, int | None]:
    """The street and the seat that a key such as "second river" names, with None for all."""
    words = re.findall(r"[^\s_-]+", str(key).lower())
    streets = [_STREETS.index(word) for word in words if word in _STREETS]
    seats = [PLAYERS.index(word) for word in words if word in PLAYERS]
    is_understood = len(streets) <= 1 and len(seats) <= 1 and len(streets + seats) == len(words)
    if not (words and is_understood) and words != [_EVERYWHERE]:
        both = map(" ".join, itertools.product(PLAYERS, _STREETS))
        raise unknown(f"key of {name}", key, [_EVERYWHERE, *_STREETS, *PLAYERS, *both])
    return streets[0] if streets else None, seats[0] if seats else None


def shares_and_multiples(name: str, sizes: Any) -> tuple[list[float], list[float]]:
    """Sizes such as 33% and all-in, and those such as 2.5x."""
    shares = []
    multiples = []
    if isinstance(sizes, str):
        sizes = re.sub(r"(?<!\d),|,(?!\d)", "+", sizes)  # but 1,5 may be one and a half
    for size in checked(name, sizes, Sequence[Size]):
        text = str(size).strip().lower()
        if text in ALL_IN_WORDS:
            shares.append(ALL_IN)
        elif not text.endswith("x"):
            shares += pot_shares(name, [size], _LEAST_SHARE)
        elif name == "raises":
            multiples.append(checked(f"the multiple in {brief(size)}", text[:-1], Multiple))
        else:
            raise ValueError(
                f"{brief(size)} is a multiple of the bet before, so it is for raises; "
                "bets are shares of the pot, such as 33%, or all-in"
            )
    return shares, multiples
