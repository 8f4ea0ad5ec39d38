"""The luck in a hand of hold'em.

One known seat's cards are left open, and the hand is gone through from the deal to the showdown.
With several known seats, the luck is the mean of doing so for each.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from counterplay.agents.holdem.betting_tree import line_of
from counterplay.agents.holdem.ranges.position import Position, RangeAgent, policies_of
from counterplay.agents.holdem.resolving.agent import Thinker
from counterplay.agents.holdem.resolving.version_one import Resolver
from counterplay.agents.luck import outlooks
from counterplay.agents.luck.holdem_values import heed_of_cards, values_by, weights_against
from counterplay.agents.luck.outlooks import MOST_SAMPLES, OUTLOOK, Cards
from counterplay.core.agent import Agent, checked_policy
from counterplay.core.contract import TERMINAL
from counterplay.core.view import View
from counterplay.envs.holdem.cards import HAND_SETS, HANDS, hand_of
from counterplay.envs.holdem.game import Holdem
from counterplay.kernels import rng
from counterplay.kernels.jit import Array
from counterplay.measure.aivat import Estimator, require_possible
from counterplay.measure.known import TOLERANCE, NotKnownError
from counterplay.measure.referee import PlayedGame

# More of any of these would take out a little more luck, and take longer. None can cause a bias.
_HANDS_IN_BATCHES = 256  # that are imagined for an agent with `policy_batch`
_HANDS_ONE_BY_ONE = 64  # and for one that must be asked about each
_OTHER_DEALS = 32  # with which the real cards are compared
_REPEATS = 4  # of the estimate of any other outlook
_SAMPLES_PER_BLIND = 4  # showdowns for an outlook, for each big blind in the pot
_LEAST_SAMPLES = 32


class HoldemEstimator(Estimator):
    game: Holdem

    @staticmethod
    def pays_with(known: Sequence[Agent], is_timed: bool) -> bool:
        """Beside an agent that thinks, it is cheap to ask any that answers for many hands at once.

        A blueprint's hands take five times as long, which pays only heads-up. Before a deadline
        they may be so few that the large pots which did not come up widen the interval.
        """
        if any(isinstance(agent, Thinker | Resolver) for agent in known):
            return all(isinstance(agent, RangeAgent) or agent.policy_batch for agent in known)
        are_quick = all(isinstance(agent, RangeAgent) for agent in known)
        return are_quick and known[0].game.num_players == 2 and not is_timed

    def prepare(self, notes: dict[Any, Any]) -> None:
        self.weights = {}  # of the value function, by the open seat
        for seat in self.known:
            rivals = self.askable[:seat] + self.askable[seat + 1 :]
            for rival in rivals:
                if id(rival) not in notes:
                    notes[id(rival)] = heed_of_cards(self.game, rival)
            self.weights[seat] = weights_against(self.game, [notes[id(rival)] for rival in rivals])

    def luck(self, played: PlayedGame) -> Array:
        accounts = self.accounts(played).items()
        return np.mean([account.luck(self.weights[seat]) for seat, account in accounts], axis=0)

    def accounts(self, played: PlayedGame) -> dict[int, "Account"]:
        """By the known seat whose cards are open."""
        game = self.game
        record = played.state.record
        end = Position(game, line_of(game, played.state.played), tuple(game.board(record)))
        held = [hand_of(*game.hand(record, seat)) for seat in range(game.num_players)]
        stream = rng.new_stream(played.seed, rng.SAMPLING)
        accounts = {}
        for seat, agent in self.known.items():
            accounts[seat] = Account(game, seat, _imagined_hands(agent, held[seat], stream), stream)

        replay = game.new_state(played.seed)
        for account in accounts.values():
            account.deal_holes(end.before(0), HAND_SETS[held])
        for step, (action,) in enumerate(played.state.played):
            position = end.before(step)
            if position.seat in self.known:
                agent = self.known[position.seat]
                mover = accounts[position.seat]
                policies = _policies(agent, position, mover, replay.view(position.seat))
                require_possible(agent, policies[0, action])
                for account in accounts.values():
                    # Where the mover's cards are not the open ones, only its real hand counts.
                    account.move(position, policies if account is mover else policies[:1], action)
            replay.step(action)
            for account in accounts.values():
                account.deal_board(end.before(step + 1))
        if played.state.is_terminal:
            for account in accounts.values():
                account.settle(end, np.array(played.state.returns))
        return accounts


def _imagined_hands(agent: Agent, real: int, stream: Array) -> Array:
    """The real hand, and then others. They are drawn evenly, so the list does not give it away."""
    others = np.delete(np.arange(HANDS), real)
    if not isinstance(agent, RangeAgent):
        count = _HANDS_IN_BATCHES if agent.policy_batch else _HANDS_ONE_BY_ONE
        dice = np.random.default_rng(rng.next_seed(stream))
        others = dice.choice(others, count - 1, replace=False)
    return np.append(real, others)


def _policies(agent: Agent, position: Position, account: "Account", real: View) -> Array:
    """[hand, action], for the account's hands; zeros for those that the seat cannot hold."""
    possible = account.cards.weights > 0
    policies = np.zeros((len(possible), position.game.num_actions))
    policies[possible] = policies_of(agent, position, account.hands[possible])
    if agent.capabilities.guarded:
        stated = checked_policy(agent, agent.policy(real), real.action_mask)
        if np.abs(stated - policies[0]).max() > TOLERANCE:
            raise NotKnownError(agent, f"gave two different policies at {real.infoset}")
    return policies


class Account:
    """The luck of one hand with one seat's cards open, as a sum of outlooks' values."""

    def __init__(self, game: Holdem, seat: int, hands: Array, stream: Array) -> None:
        self._game = game
        self._stream = stream
        self.hands = hands  # by their numbers
        no_holes = np.zeros(game.num_players, np.int64)
        self.cards = Cards(seat, HAND_SETS[hands], np.ones(len(hands)), no_holes, board=0)
        self._outlooks: list[bytes] = []
        self.factors: list[float] = []  # [outlook]: by which its value counts
        self._at_showdown = np.zeros(game.num_players)

    def _estimate(
        self, write: Callable[..., None], at: Position, cards: Cards, count: int
    ) -> Array:
        blinds = int(at.state["pot"]) // self._game.rules.big_blind
        samples = min(max(_SAMPLES_PER_BLIND * blinds, _LEAST_SAMPLES), MOST_SAMPLES)
        out = np.zeros(count, OUTLOOK)
        self._game.call(write, at.line.states[-1:], cards, samples, self._stream, out)
        return out

    def _enter(self, estimates: Array, factor: float) -> None:
        """Add the mean value of these outlooks, times the factor."""
        self._outlooks.append(estimates.tobytes())  # which are far quicker to join than records
        self.factors += [factor / len(estimates)] * len(estimates)

    def _deal(self, position: Position, dealt: Cards) -> None:
        """The luck of new cards is their value, less that of others in their place."""
        if position.seat != TERMINAL:  # or else the blinds were all-in, and they are let pass
            others = self._estimate(outlooks.write_other_deals, position, self.cards, _OTHER_DEALS)
            self._enter(others, -1)
            self._enter(self._estimate(outlooks.write_outlooks, position, dealt, _REPEATS), 1)
        is_possible = dealt.hands & (dealt.board | dealt.holes.sum()) == 0
        self.cards = dealt._replace(weights=dealt.weights * is_possible)

    def deal_holes(self, start: Position, holes: Array) -> None:
        holes[self.cards.seat] = 0
        self._deal(start, self.cards._replace(holes=holes))

    def deal_board(self, position: Position) -> None:
        """Cards that no move follows are left to `settle`."""
        if position.seat != TERMINAL and position.board != self.cards.board:
            self._deal(position, self.cards._replace(board=position.board))

    def move(self, position: Position, policies: Array, action: int) -> None:
        """The luck of a move is its value, less the mean value of the policy's moves."""
        reaches = self.cards.weights * policies.T  # [action, hand]
        chances = reaches.sum(axis=1) / reaches.sum()
        if chances[action] < 1:
            for other in np.flatnonzero(chances).tolist():
                cards = self.cards._replace(weights=reaches[other].copy())
                after = self._estimate(
                    outlooks.write_outlooks, position.after(other), cards, _REPEATS
                )
                self._enter(after, (other == action) - chances[other])
        self.cards = self.cards._replace(weights=reaches[action] / reaches[action].max())

    def settle(self, end: Position, returns: Array) -> None:
        """The last luck is that of the open cards, and of any that came after the last move."""
        expected = self._estimate(outlooks.write_outlooks, end, self.cards, _REPEATS)
        self._at_showdown = returns - expected["gains"][:, : len(returns)].mean(axis=0)

    @property
    def outlooks(self) -> Array:
        return np.frombuffer(b"".join(self._outlooks), OUTLOOK)

    def luck(self, weights: Array) -> Array:
        """[seat], by the value function with these weights."""
        guesses = values_by(weights, self.outlooks, self.cards.seat)
        return self._at_showdown + self.factors @ guesses[:, : self._game.num_players]
