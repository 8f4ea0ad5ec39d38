"""Local best response (Lisý and Bowling 2017): a lower bound on exploitability in hold'em.

The responder knows how its opponent plays, so the betting tells it the opponent's *range*: how
likely each hand is. It takes the action that would be best if nobody bet again afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from counterplay.agents.holdem.betting_tree import ALL_IN, amount_of
from counterplay.agents.holdem.ranges.position import (
    Position,
    RangeAgent,
    hand_in,
    policies_of,
    ranges_at,
)
from counterplay.agents.holdem.reach import unblocked
from counterplay.core.agent import Agent, require_game
from counterplay.core.game import Game
from counterplay.core.registry import GameLike, load
from counterplay.core.sources import AgentLike, make_agent
from counterplay.core.view import View
from counterplay.envs.holdem.betting import CALL, EXACT, FOLD
from counterplay.envs.holdem.cards import BOARD_SIZES, HAND_SETS, HANDS
from counterplay.envs.holdem.equities import drawn
from counterplay.envs.holdem.evaluator import evaluate
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.holdem.shares import Size, pot_shares
from counterplay.kernels.bits import popcount
from counterplay.kernels.jit import Array, kernel
from counterplay.measure.match import match
from counterplay.measure.result import MatchResult
from counterplay.support.errors import unknown
from counterplay.support.interrupts import Interrupted

Round = Literal["preflop", "flop", "turn", "river"]
_RUNOUTS = 64  # samples of the board's remaining cards
_SAMPLED_HANDS = 100  # about which a slow agent is asked first
_LEAST_HANDS = 5  # of those, that must be left in a range for the sample to do
_FLOOR = 1e-4  # of any action's probability, so that no range is ever empty
_CHEAP = 0.05  # of its chips
_REMEMBERED = 200  # positions, with the agent's answers there


@kernel
def _showdowns(hand: int, board: int, size: int, stream: Array, won: Array, met: Array) -> None:
    """[runout, other hand]: the share that a hand wins, and whether that meeting is possible."""
    for runout in range(len(won)):
        full = board | drawn(size - popcount(board), hand | board, stream)
        own = evaluate(hand | full)
        for other in range(HANDS):
            if not HAND_SETS[other] & (hand | full):
                strength = evaluate(HAND_SETS[other] | full)
                met[runout, other] = 1
                # 1, 0.5 or 0, with no branch in the hot loop
                won[runout, other] = (own > strength) + 0.5 * (own == strength)


class _Showdowns(NamedTuple):
    """How the responder's hand fares if it is shown."""

    won: Array  # [runout, other hand]: its share of the pot
    met: Array  # [runout, other hand]: 1 if the cards allow that meeting


class LocalBestResponse(Agent):
    """The agent `lbr` in hold'em, whose options `agents/exploiters/local.py` explains."""

    game: Holdem

    def __init__(
        self, game: Game, against: Any, street: Round | None = None, sizes: Sequence[Size] = ()
    ) -> None:
        super().__init__(require_game("lbr", game, Holdem))
        rules = self.game.rules
        self._model = make_agent(against, game).clone()
        if self._model.capabilities.memory:
            raise ValueError(
                f"{self._model} follows the game, so cannot be asked about other hands"
            )
        # In no-limit, betting early gives up the chance to win more later; the paper waits too.
        usual = 0 if rules.limit or rules.players > 2 else max(rules.rounds - 2, 0)
        self._street = usual if street is None else get_args(Round).index(street)
        if self._street >= rules.rounds:
            raise unknown(f"street for {game.spec}", street, get_args(Round)[: rules.rounds])
        self._sizes = [*(pot_shares("sizes", sizes) or rules.menu[: rules.sizes]), ALL_IN]
        self._asked: dict[tuple[int, ...], Array] = {}  # by position: [hand, action]

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._model.reset(seed)
        self._asked.clear()

    def _ask(self, position: Position, hands: Array) -> Array:
        """The model's policies, each of which it is asked for once."""
        if position.key not in self._asked:
            if len(self._asked) > _REMEMBERED:
                self._asked.clear()
            self._asked[position.key] = np.zeros((HANDS, self.game.num_actions))
        known = self._asked[position.key]
        new = hands[~known[hands].any(axis=1)]
        if len(new):
            known[new] = policies_of(self._model, position, new)
        return known[hands]

    def _ranges(self, position: Position, hand: int) -> Array:
        """[seat, hand]. An agent that answers one hand at a time is asked about a sample first."""
        possible = unblocked(HAND_SETS[hand])
        floors = np.full(self.game.num_players, _FLOOR)
        floors[position.seat] = 1  # its own range is not needed
        if not (self._model.policy_batch or isinstance(self._model, RangeAgent)):
            sample = np.random.default_rng(hand).random(HANDS) < _SAMPLED_HANDS / HANDS
            ranges = ranges_at(position, self._ask, floors, possible & sample)
            hands_left = (ranges > 2 * _FLOOR).sum(axis=1)  # [seat]
            if hands_left.min() >= _LEAST_HANDS:
                return ranges
        return ranges_at(position, self._ask, floors, possible)

    def act(self, view: View) -> int | str:
        self.check(view)
        position = Position.of(view)
        hand = hand_in(view)
        is_waiting = position.round < self._street
        if is_waiting and _is_cheap_to_call(position):
            return CALL
        ranges = self._ranges(position, hand)
        ranges /= ranges.max(axis=1, keepdims=True)
        showdowns = self._sample_showdowns(position, hand)
        values = {
            action: self._value(position, action, ranges, showdowns)
            for action in ([CALL] if is_waiting else self._candidates(position))
        }
        best = max(values, key=values.__getitem__)
        if values[best] < 0 and view.action_mask[FOLD]:
            return FOLD
        return best if best < EXACT else f"cbr {best - EXACT}"

    def _sample_showdowns(self, position: Position, hand: int) -> _Showdowns:
        final_size = BOARD_SIZES[self.game.rules.rounds - 1]
        runouts = _RUNOUTS if final_size > BOARD_SIZES[position.round] else 1
        won = np.zeros((runouts, HANDS))
        met = np.zeros((runouts, HANDS))
        _showdowns(HAND_SETS[hand], position.board, final_size, self.stream, won, met)
        return _Showdowns(won, met)

    def _candidates(self, position: Position) -> list[int]:
        """A call, and a raise of each size if it may raise."""
        rules = self.game.rules
        state = position.state
        if not self.game.raise_bounds(state):
            return [CALL]
        amounts = {amount_of(rules, state, position.seat, share) for share in self._sizes}
        return [CALL, *(EXACT + amount for amount in sorted(amounts))]

    def _fold_chances(
        self, position: Position, action: int, ranges: Array, others: list[int]
    ) -> Array:
        """[opponent, hand]: how often it folds to the action, if those before it have."""
        folds = np.zeros_like(ranges)
        if action != CALL:
            hands = np.flatnonzero(ranges[others[0]])
            answering = position.after(action)
            while answering.round == position.round and answering.seat in others:
                folds[answering.seat, hands] = self._ask(answering, hands)[:, FOLD]
                answering = answering.after(FOLD)
        return folds[others]

    def _value(
        self, position: Position, action: int, ranges: Array, showdowns: _Showdowns
    ) -> float:
        """What an action gains over folding. Opponents' ranges are taken to be independent."""
        seat = position.seat
        others = [other for other in position.live_seats if other != seat]
        pot, costs = _at_stake(position, action, others)
        folds = self._fold_chances(position, action, ranges, others)
        ranges = ranges[others]

        # It wins the pot if every opponent folds or is beaten.
        folded_out = showdowns.met @ (ranges * folds).T  # [runout, opponent]
        beaten = showdowns.won @ (ranges * (1 - folds)).T
        possible = showdowns.met @ ranges.T
        winning = (folded_out + beaten).prod(axis=1).sum()
        winning /= max(possible.prod(axis=1).sum(), 1e-300)

        # Either all fold, or there is a showdown for a pot that the callers have added to.
        folding = (ranges * folds).sum(axis=1) / ranges.sum(axis=1)  # [opponent]
        all_fold = folding.prod()
        called = (1 - folding) @ costs[others] / max(1 - all_fold, 1e-9)
        contested = (winning - all_fold) * (pot + costs[seat] + called)
        return float(all_fold * pot + contested - (1 - all_fold) * costs[seat])


def _is_cheap_to_call(position: Position) -> bool:
    """Then what it may win later is worth more than a call can lose."""
    state = position.state
    others_have_chips = np.count_nonzero(state["left"][: position.game.num_players]) > 1
    cost = state["stake"] - state["bet"][position.seat]
    return bool(cost == 0 or (others_have_chips and cost <= _CHEAP * state["left"][position.seat]))


def _at_stake(position: Position, action: int, others: list[int]) -> tuple[int, Array]:
    """The part of the pot that the seat to move can win, and what its action costs each seat."""
    state = position.state
    stake = state["stake"] if action == CALL else action - EXACT
    costs = np.minimum(stake - state["bet"], state["left"])
    # Nobody can win more from another than both put in.
    totals = state["spent"] + costs
    most = min(totals[position.seat], totals[others].max())
    out_of_reach = (state["spent"] - most).clip(0).sum()
    return state["pot"] - out_of_reach, (most - state["spent"]).clip(0, costs)


@dataclass(frozen=True, repr=False)
class LowerBound:
    """What local best response won, in big blinds a hand. A true best response wins no less.

    Attributes:
        mean: What it won on average.
        interval: The 95% confidence interval of that, as (low, high).
        result: The `MatchResult`, in which the responder is the first agent.

    Example:
        >>> bound = cp.local_best_response("limit-holdem", "always-fold", games=20)
        >>> bound.mean, bound.result.games
        (0.75, 20)
    """

    result: MatchResult

    @property
    def mean(self) -> float:
        return self.result.mean[0]

    @property
    def interval(self) -> tuple[float, float]:
        return self.result.interval[0]

    def __repr__(self) -> str:
        return (
            f"a lower bound on exploitability: local best response wins "
            f"{self.result.game.unit.written(self.mean, *self.interval)}, "
            f"over {self.result.games:,} hands against {self.result.agents[1]}"
        )


def local_best_response(
    game: GameLike,
    agent: AgentLike,
    games: int | None = None,
    seed: int | None = 0,
    *,
    seconds: float | None = None,
    progress: bool | None = None,
    **options: Any,
) -> LowerBound:
    """Find how much a simple opponent who knows a poker agent's strategy wins from it.

    The agent is at least that exploitable. A small or negative figure proves nothing. The agent
    `lbr` plays against a table of its copies, and each deal is repeated with the seats rotated.

    Args:
        game: A game of hold'em, Leduc or Kuhn poker, or its spec.
        agent: Anything that `cp.agent` takes, if it has no memory.
        games: How many hands to play; 1,000 if `seconds` is not given either.
        seed: Of the deals and of the agents' random choices.
        seconds: A limit on the time.
        progress: Whether to show progress. By default it is shown on a terminal only.
        **options: Those of `lbr`: the `street` until which it does not raise, and the `sizes`
            that it tries, as shares of the pot.

    Returns:
        A `LowerBound`.

    Raises:
        Interrupted: At Ctrl-C. Its `partial` is the bound from the hands played so far.

    Example:
        >>> bound = cp.local_best_response("limit-holdem", "always-call", games=200)
        >>> low, high = bound.interval
        >>> low > 0
        True
    """
    game = load(game)
    target = make_agent(agent, game)
    responder = make_agent("lbr", game, against=target, **options)
    responder.name = "lbr"
    table = [responder] + [target] * (game.num_players - 1)
    try:
        result = match(game, table, games, seed, seconds=seconds, equity=True, progress=progress)
    except Interrupted as stop:
        raise Interrupted(LowerBound(stop.partial) if stop.partial else None) from None
    return LowerBound(result)
