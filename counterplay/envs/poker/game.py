"""Kuhn and Leduc poker as games: their options and notation."""

from typing import TYPE_CHECKING, Annotated

from counterplay.core.contract import MAX_PLAYERS
from counterplay.core.game import Game
from counterplay.envs.poker import rules
from counterplay.envs.poker.table import Seat, Table
from counterplay.kernels.jit import Record
from counterplay.support.options import Range

if TYPE_CHECKING:
    from PIL.Image import Image

Players = Annotated[int, Range(2, MAX_PLAYERS)]

_RANKS = "789TJQK"  # a deck has the highest of these
_SUITS = "sh"


class _SmallPoker(Game):
    state_dtype = rules.STATE
    luck_estimator = "small-poker"

    def __init__(self, chosen: rules.LeducRules) -> None:
        longest = rules.longest_round(chosen)
        per_round = rules.deck_size(chosen) + rules.ACTIONS * longest  # of an observation
        bets = [chosen.first_bet << street for street in range(chosen.rounds)]
        most_bet = chosen.max_raises * sum(bets)
        self.rules = chosen
        self.num_players = chosen.players
        self.num_actions = len(self.action_names)
        self.observation_shape = (chosen.players + chosen.rounds * per_round,)
        self.max_length = chosen.rounds * longest
        self.min_return = -float(rules.ANTE + most_bet)
        self.max_return = -self.min_return * (chosen.players - 1)

    def card_name(self, card: int) -> str:
        if card == rules.UNKNOWN:
            return "?"
        rank, suit = divmod(int(card), self.rules.suits)
        ranks = _RANKS[-(self.num_players + 1) :]
        return ranks[rank] + _SUITS[suit] if self.rules.suits > 1 else ranks[rank]

    def _betting(self, state: Record) -> str:
        """A letter an action (fold, check or call, bet or raise), and a slash between rounds."""
        rounds = []
        for street in range(state["round"] + 1):
            packed = int(state["betting"][street])
            actions = [(packed >> 2 * index) & 3 for index in range(state["length"][street])]
            rounds.append("".join("fcr"[action] for action in actions))
        return "/".join(rounds)

    def _board(self, state: Record) -> list[str]:
        return [self.card_name(card) for card in state["cards"][self.num_players : state["dealt"]]]

    def describe_infoset(self, state: Record, seat: int) -> str:
        cards = "".join([self.card_name(state["cards"][seat]), *self._board(state)])
        return f"{seat}:{cards}:{self._betting(state)}"

    def table(self, state: Record) -> Table:
        seats = [
            Seat(
                cards=[self.card_name(state["cards"][seat])],
                spent=int(state["spent"][seat]),
                folded=bool(state["folded"] >> seat & 1),
                to_move=state["turn"] == seat,
            )
            for seat in range(self.num_players)
        ]
        return Table(seats, self._board(state), self._betting(state))

    def text(self, state: Record) -> str:
        return self.table(state).text()

    def picture(self, state: Record) -> "Image":
        return self.table(state).picture()


class Kuhn(_SmallPoker):
    """Kuhn poker: one card each, and one bet.

    Each player puts in one chip, and may bet one more. To pass after a bet is to fold, and to bet
    after one is to call. The highest card that has not folded wins.

    Args:
        players: From 2 to 6. The deck has one card more than that.

    Example:
        >>> state = cp.load("kuhn").new_state(seed=0)
        >>> state.play("bet")
        >>> state.play("pass")
        >>> state.returns
        (1.0, -1.0)
    """

    action_names = ("pass", "bet")

    def __init__(self, players: Players = 2) -> None:
        super().__init__(rules.KuhnRules(players, suits=1, rounds=1, first_bet=1, max_raises=1))


class Leduc(_SmallPoker):
    """Leduc poker: one card each, one on the board, and two rounds of betting.

    Each player puts in one chip. A round has at most two bets, of 2 chips in the first round and 4
    in the second. A pair with the board wins, or else the highest card.

    Args:
        players: From 2 to 6. The deck has two suits, each with one rank more than that.

    Example:
        >>> state = cp.load("leduc").new_state(seed=0)
        >>> state.play("raise")
        >>> state.play("fold")
        >>> state.returns
        (1.0, -1.0)
    """

    probes = ("always-raise", "always-call")

    action_names = ("fold", "call", "raise")

    def __init__(self, players: Players = 2) -> None:
        super().__init__(rules.LeducRules(players, suits=2, rounds=2, first_bet=2, max_raises=2))

    def parse_action(self, text: str) -> int:
        synonyms = {"f": "fold", "c": "call", "check": "call", "r": "raise", "bet": "raise"}
        return super().parse_action(synonyms.get(text.strip().lower(), text))
