"""Limit and no-limit hold'em as games: their options and notation."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np

from counterplay.core.contract import MAX_PLAYERS
from counterplay.core.game import Game
from counterplay.core.state import Exact, Move, State
from counterplay.envs.holdem import betting, cards, clues, display, forced_bets, observation, rules
from counterplay.envs.holdem.betting import CALL, EXACT, FOLD, MAX_SIZES, RAISE, ROUNDS
from counterplay.envs.holdem.cards import UNKNOWN
from counterplay.envs.holdem.shares import Size, pot_shares
from counterplay.envs.poker.game import Players
from counterplay.envs.poker.table import Table
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Record
from counterplay.support.errors import IllegalActionError
from counterplay.support.options import Range, parameters
from counterplay.support.units import Unit

if TYPE_CHECKING:
    from PIL.Image import Image

Chips = Annotated[int, Range(1, 10**12)]
ChipsOrNone = Annotated[int, Range(0, 10**12)]
Post = Annotated[int, Range(-(10**12), 10**12)]  # negative if it is out of turn
Rounds = Annotated[int, Range(1, ROUNDS)]
MAX_DEPTH = 100_000  # of a stack, in least bets
_USUAL_DEPTH = 100  # in big blinds
_USUAL_MENU = (0.5, 1.0)

_SYNONYMS = {"f": FOLD, "cc": CALL, "c": CALL, "check": CALL}
_BARS = {
    betting.TOO_SHORT: "the seat has no more than it takes to call",
    betting.NOBODY_LEFT: "nobody else in the hand has chips to answer a raise",
    betting.CAPPED: "a round has at most four bets, and the big blind is one",
    betting.NOT_REOPENED: "an all-in of less than a full raise does not reopen the betting",
}

# Stealing with any two cards, loose and tight minimum raises, and all-ins.
_PROBES = "steal", "steal:needs=0.45,calls=0.5", "steal:needs=0.6,calls=0.6", "always-raise"
_NO_LIMIT_PROBES = (
    "steal:size=pot",
    "steal:size=all-in",
    "steal:size=all-in,needs=0.66",
    "steal:size=all-in,needs=0.8",
)


class Bet(NamedTuple):
    """An action that was made."""

    round: int
    seat: int
    kind: int  # FOLD, CALL or RAISE
    amount: int  # what the seat then had in for the round
    total: int  # and for the hand

    def __str__(self) -> str:
        """In the notation of PHH hand histories: fold, check or call, and bet or raise to."""
        if self.kind == RAISE:
            return f"cbr {self.amount}"
        return "f" if self.kind == FOLD else "cc"


def raise_to(amount: int) -> Exact:
    return Exact(EXACT + amount)


def _for_each_seat(name: str, given: Sequence[int], players: int) -> tuple[int, ...]:
    """An amount for each seat, filled up to MAX_PLAYERS with zeros."""
    if len(given) not in (1, players):
        raise ValueError(f"{name} takes one amount, or {players} for the seats, not {len(given)}")
    amounts = tuple(given) * players if len(given) == 1 else tuple(given)
    return amounts + (0,) * (MAX_PLAYERS - players)


def _small_and_big(name: str, given: Sequence[int]) -> Sequence[int]:
    if len(given) != 2 or given[0] > given[1] or not given[1]:
        raise ValueError(f"{name} takes the small one and then the big one, such as {name}=1+2")
    return given


def _all_equal(amounts: Sequence[int]) -> bool:
    return len(set(amounts)) == 1


def _most_in_limit(
    antes: Sequence[int], blinds: Sequence[int], bets: Sequence[int], rounds: int
) -> int:
    """The most that a seat with chips to spare can put in: every round raised to its cap."""
    small_bet, big_bet = bets
    one_bet_a_round = sum((small_bet, small_bet, big_bet, big_bet)[:rounds])
    blind_beyond_a_bet = max(max(blinds) - small_bet, 0)
    return max(antes) + blind_beyond_a_bet + betting.LIMIT_BETS * one_bet_a_round


class Holdem(Game):
    """What limit and no-limit share. Returns are in big blinds."""

    state_dtype = betting.STATE
    luck_estimator = "holdem"
    has_clues = True
    unit = Unit("mbb a hand", 1000, 0)  # thousandths of a big blind

    def __init__(
        self,
        *,
        players: int | None,
        blinds: Sequence[int],
        antes: Sequence[int],
        stacks: Sequence[int],
        rounds: int,
        bets: Sequence[int],
        menu: Sequence[float] | None,  # None in limit
        posted: Sequence[int],
        dead_antes: bool,
        open_folds: bool,
    ) -> None:
        _, big_blind = blinds
        small_bet, big_bet = bets
        is_limit = menu is None
        shares = tuple(menu or ())

        # What each seat has, and must put in.
        players = players or max(len(stacks), len(antes), len(posted), 2)
        if players > MAX_PLAYERS:
            raise ValueError(f"hold'em has 2 to {MAX_PLAYERS} players, not {players}")
        stacks = _for_each_seat("stacks", stacks or [_USUAL_DEPTH * big_blind], players)
        antes = _for_each_seat("antes", antes, players)
        posted = posted or forced_bets.usual_posts(blinds, players)
        posted = _for_each_seat("posted", posted, players)
        if not any(posted) and not any(antes):
            raise ValueError(
                "there is nothing to play for: posted or antes needs an amount above 0"
            )
        self.blinds = tuple(blinds)  # the table's small and big one
        self.posted = posted[:players]  # [seat]
        paid = tuple(map(abs, posted))

        # How far the betting can go.
        most = max(stacks)
        if is_limit:
            most = min(most, _most_in_limit(antes, paid, bets, rounds))
        if most > MAX_DEPTH * small_bet:
            raise ValueError(f"a stack is at most {MAX_DEPTH:,} times the least bet")
        raises = betting.LIMIT_BETS if is_limit else betting.LOGGED_RAISES

        self.rules = betting.HoldemRules(
            players=players,
            rounds=rounds,
            limit=is_limit,
            big_blind=big_blind,
            small_bet=small_bet,
            big_bet=big_bet,
            stacks=stacks,
            antes=antes,
            blinds=paid,
            last_blind=forced_bets.last_blind(self.posted, antes, stacks),
            open_folds=open_folds,
            dead_antes=dead_antes or not _all_equal(antes[:players]),
            sizes=len(shares),
            menu=shares + (0.0,) * (MAX_SIZES - len(shares)),
            most=most,
            slots=players + raises * (players - 1),
        )
        self._describe()

    def _describe(self) -> None:
        """Set the attributes of a `Game` that follow from the rules."""
        table = self.rules
        players = table.players
        self.num_players = players
        self.num_actions = len(self.action_names)
        self.observation_shape = (observation.size(table),)
        self.max_length = players * (table.rounds + players + table.most // table.small_bet)
        self.min_return = -table.most / table.big_blind
        self.max_return = -self.min_return * (players - 1)
        self.options = self._tidy_options()
        is_small = table.limit and players == 2 and table.rounds <= 2
        self.probes = _PROBES if self.rules.limit else _PROBES + _NO_LIMIT_PROBES
        self.default_solver = "range-cfr" if is_small else "blueprint"

    def _tidy_options(self) -> dict[str, Any]:
        """Equal tables get equal specs, however their options were written."""
        players = self.num_players
        big_blind = self.rules.big_blind
        stacks = self.rules.stacks[:players]
        antes = self.rules.antes[:players]
        options = self.options | {
            "players": players,
            "posted": self.posted,
            "stacks": stacks[:1] if _all_equal(stacks) else stacks,
            "antes": antes[:1] if _all_equal(antes) else antes,
        }
        usual = {
            "players": 2,
            "posted": forced_bets.usual_posts(self.blinds, players),
            "stacks": (_USUAL_DEPTH * big_blind,),
            "antes": (0,),
            "dead_antes": not _all_equal(antes),  # unequal ones always are
            "min_bet": big_blind,
            "bets": (big_blind, 2 * big_blind),
            "menu": _USUAL_MENU,
        }
        ordered = (name for name in parameters(type(self).__init__) if name in options)
        return {name: options[name] for name in ordered if options[name] != usual.get(name)}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """A game pickled by version 0.1.0 has rules with other fields, so it is made anew."""
        if "posted" not in attributes:
            anew = type(self)(**attributes["options"])
            attributes = vars(anew) | {"name": attributes["name"]}
        vars(self).update(attributes)

    def new_state(
        self,
        seed: int | None = None,
        *,
        explicit_chance: bool = False,
        hands: Sequence[str] | None = None,
        board: str = "",
    ) -> State:
        """Begin a hand, in which any of the cards may be chosen in advance.

        Args:
            seed: For the cards that are left to chance.
            explicit_chance: Whether the caller deals those, with `apply_chance`.
            hands: Two cards for each seat, such as "AsKd", with "??" for a card that is left to
                chance.
            board: The first cards of the board, in the same way. Each stays hidden until its
                round.

        Returns:
            The `State`, with the antes and blinds paid.

        Example:
            >>> game = cp.load("nolimit-holdem")
            >>> state = game.new_state(hands=["AsAd", "KhKc"], board="2c7d9hJs3c")
            >>> state.play("all-in")
            >>> state.play("call")
            >>> state.returns
            (100.0, -100.0)
        """
        if hands is None and not board:
            return super().new_state(seed, explicit_chance=explicit_chance)
        chosen = self._chosen_cards(hands, board)
        data = State.new(self, None, explicit_chance=True).view(0).data()  # with nothing dealt
        data["cards"][0, : len(chosen)] = chosen
        data["unseen"] -= sum(1 << card for card in chosen if card != UNKNOWN)
        streams = 0 if explicit_chance else 1
        return State(self, data, rng.seeds(seed, streams))

    def _chosen_cards(self, hands: Sequence[str] | None, board: str) -> list[int]:
        """The cards in the order of the deal: two for each seat, and then the board."""
        if hands is None:
            hands = ["????"] * self.num_players
        if isinstance(hands, str) or len(hands) != self.num_players:
            raise ValueError(f"hands takes a list of {self.num_players}, such as 'AsKd' or '????'")
        shown = cards.parse_cards(board, unknown=True)
        most = cards.BOARD_SIZES[self.rules.rounds - 1]
        if len(shown) > most:
            raise ValueError(f"the board of {self.spec} has {most} cards, not {len(shown)}")
        held = [card for hand in hands for card in cards.parse_hand(hand, unknown=True)]
        return cards.all_different(held + shown)

    def bets(self, played: Sequence[Move]) -> list[Bet]:
        """A hand's moves, each with its round, its seat and its amounts."""
        data = np.zeros(1, self.state_dtype)
        actions = np.array(played, np.int64).ravel()
        out = np.empty((len(played), len(Bet._fields)), np.int64)  # [move, field]
        self.call(rules.transcribe, data, actions, out)
        return list(map(Bet._make, out.tolist()))

    def history(self, played: Sequence[Move]) -> tuple[str, ...]:
        return tuple(map(str, self.bets(played)))

    def action_name(self, action: int) -> str:
        if isinstance(action, Exact):
            return f"cbr {action - EXACT}"
        return super().action_name(action)

    def parse_action(self, text: str) -> int:
        """A name from the menu, or PHH's notation: `f`, `cc`, `cbr 235`."""
        name = text.strip().lower()
        if found := re.fullmatch(r"cbr\s+([0-9]{1,15})", name):
            return raise_to(int(found[1]))
        if name in _SYNONYMS:
            return _SYNONYMS[name]
        try:
            return super().parse_action(text)
        except IllegalActionError as error:
            raise IllegalActionError(f"{error}; or f, cc, and cbr with whole chips") from None

    def raise_bounds(self, state: Record) -> tuple[int, int] | None:
        """The least and the most that the seat to move may raise to, if it may raise."""
        seat = int(state["turn"])
        if seat < 0 or betting.bar_to_raising(self.rules, state, seat) != betting.MAY_RAISE:
            return None
        return betting.raise_bounds(self.rules, state, seat)

    def rule_against(self, state: Record, action: int) -> str:
        seat = int(state["turn"])
        if seat < 0:
            return ""
        if action == FOLD:
            return "there is no folding when nothing is owed"
        bounds = self.raise_bounds(state)
        if bounds is None:
            return _BARS[betting.bar_to_raising(self.rules, state, seat)]
        if action < EXACT:
            return "it comes to the same amount as another size"
        least, most = bounds
        if least == most:
            return f"the only raise here is to {least}"
        side = "below the minimum" if action - EXACT < least else "more than the seat has"
        return f"that is {side}: a raise here is to {least} at least, and {most} at most"

    def clues(self, observations: Array) -> tuple[Array, Array]:
        """Of an action they say only which it is."""
        which = np.eye(self.num_actions, dtype=np.float32)
        of_actions = np.tile(which, (len(observations), 1, 1))
        return clues.of_positions(self.rules, observations), of_actions

    def board(self, state: Record) -> list[int]:
        return display.board(self.rules, state)

    def hand(self, state: Record, seat: int) -> list[int]:
        return display.hand(state, seat)

    def describe_infoset(self, state: Record, seat: int) -> str:
        return display.infoset(self.rules, state, seat)

    def table(self, state: Record) -> Table:
        return display.table(self.rules, state)

    def text(self, state: Record) -> str:
        return self.table(state).text()

    def picture(self, state: Record) -> "Image":
        return self.table(state).picture()


class LimitHoldem(Holdem):
    """Limit Texas hold'em: bets of fixed sizes, and at most four in a round.

    Amounts are whole chips, and returns are in big blinds. `antes`, `stacks` and `posted` take one
    amount for all seats, or one for each.

    Args:
        players: From 2 to 6; by default as many as there are amounts for, or else 2.
        blinds: The small and the big blind, the bets that two seats must make before the cards.
        antes: What a seat must put in the pot before the cards, without it counting as a bet.
        stacks: The chips that a seat begins with; by default 100 big blinds.
        rounds: How many rounds of betting there are, from 1 to 4.
        bets: The size of a bet in the first two rounds, and in the last two; by default one big
            blind, and two.
        posted: Each seat's blind, for a table with other than the usual two. A negative one is
            posted out of turn, and has no say in who acts first.
        dead_antes: Whether any winner takes the antes whole, even one who could not pay its own.
            Unequal antes always go that way.
        open_folds: Whether a seat may fold when it owes nothing.

    Example:
        >>> state = cp.load("limit-holdem").new_state(seed=0)
        >>> state.play("raise")
        >>> state.play("fold")
        >>> state.returns
        (-1.0, 1.0)
    """

    action_names = ("fold", "call", "raise")

    def __init__(
        self,
        players: Players | None = None,
        blinds: Sequence[ChipsOrNone] = (1, 2),
        antes: Sequence[ChipsOrNone] = (0,),
        stacks: Sequence[Chips] = (),
        rounds: Rounds = ROUNDS,
        bets: Sequence[Chips] = (),
        posted: Sequence[Post] = (),
        dead_antes: bool = False,
        open_folds: bool = False,
    ) -> None:
        _, big_blind = _small_and_big("blinds", blinds)
        super().__init__(
            players=players,
            blinds=blinds,
            antes=antes,
            stacks=stacks,
            rounds=rounds,
            bets=_small_and_big("bets", bets or (big_blind, 2 * big_blind)),
            menu=None,
            posted=posted,
            dead_antes=dead_antes,
            open_folds=open_folds,
        )


class NoLimitHoldem(Holdem):
    """No-limit Texas hold'em: any amount, with a menu of sizes as the numbered actions.

    Amounts are whole chips, and returns are in big blinds. `antes`, `stacks` and `posted` take one
    amount for all seats, or one for each.

    Args:
        players: From 2 to 6; by default as many as there are amounts for, or else 2.
        blinds: The small and the big blind, the bets that two seats must make before the cards.
        antes: What a seat must put in the pot before the cards, without it counting as a bet.
        stacks: The chips that a seat begins with; by default 100 big blinds.
        rounds: How many rounds of betting there are, from 1 to 4.
        menu: Up to 8 rising shares of the pot, such as 0.5, "75%" or "pot". The numbered actions
            are fold, call, a raise by each of these, and all-in.
        min_bet: The least bet; by default the big blind.
        posted: Each seat's blind, for a table with other than the usual two. A negative one is
            posted out of turn, and has no say in who acts first.
        dead_antes: Whether any winner takes the antes whole, even one who could not pay its own.
            Unequal antes always go that way.
        open_folds: Whether a seat may fold when it owes nothing.

    Example:
        >>> state = cp.load("nolimit-holdem").new_state(seed=0)
        >>> state.play("cbr 235")
        >>> state.play("pot")
        >>> state.history
        ('cbr 235', 'cbr 705')
    """

    def __init__(
        self,
        players: Players | None = None,
        blinds: Sequence[ChipsOrNone] = (50, 100),
        antes: Sequence[ChipsOrNone] = (0,),
        stacks: Sequence[Chips] = (),
        rounds: Rounds = ROUNDS,
        menu: Sequence[Size] = _USUAL_MENU,
        min_bet: Chips | None = None,
        posted: Sequence[Post] = (),
        dead_antes: bool = False,
        open_folds: bool = False,
    ) -> None:
        shares = pot_shares("menu", menu)
        if len(shares) > MAX_SIZES or list(shares) != sorted(set(shares)):
            raise ValueError(f"menu takes up to {MAX_SIZES} rising shares of the pot, as in 0.5+1")
        self.options["menu"] = shares
        sizes = [f"{share:g} pot" if share != 1 else "pot" for share in shares]
        self.action_names = ("fold", "call", *sizes, "all-in")
        _, big_blind = _small_and_big("blinds", blinds)
        least_bet = min_bet or big_blind
        super().__init__(
            players=players,
            blinds=blinds,
            antes=antes,
            stacks=stacks,
            rounds=rounds,
            bets=(least_bet, least_bet),
            menu=shares,
            posted=posted,
            dead_antes=dead_antes,
            open_folds=open_folds,
        )
