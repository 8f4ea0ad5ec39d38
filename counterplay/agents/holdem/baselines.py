"""Simple poker players."""

from typing import Annotated

import numpy as np

from counterplay.core.agent import Agent, checked_batch, require_game
from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.envs.holdem import observation
from counterplay.envs.holdem.betting import CALL, FOLD, RAISE, HoldemRules
from counterplay.envs.holdem.clues import equity_seen
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.poker.game import Leduc
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, kernel
from counterplay.support.options import Range

# Of `RandomAmounts`: it raises if its dice are below the first, and folds if above the second.
_RAISES_BELOW = 0.4
_FOLDS_ABOVE = 0.85


class _CardBlind(Agent):
    """Plays the first legal action from `wanted` up, or else calls."""

    wanted: int

    def __init__(self, game: Game) -> None:
        if not isinstance(game, Holdem | Leduc):
            raise ValueError(f"this agent plays hold'em and Leduc poker, not {game.spec}")
        super().__init__(game)

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        _, masks = checked_batch(self.game, observations, masks)
        choices = masks[:, self.wanted :]
        actions = np.where(choices.any(axis=1), self.wanted + choices.argmax(axis=1), CALL)
        return np.eye(self.game.num_actions)[actions]


class AlwaysFold(_CardBlind):
    """Poker: folds to any bet.

    Args:
        game: A game of hold'em, or Leduc poker.

    Example:
        >>> cp.match("leduc", ["always-fold", "always-raise"], games=10).mean
        [-1.0, 1.0]
    """

    wanted = FOLD


class AlwaysCall(_CardBlind):
    """Poker: checks and calls.

    Args:
        game: A game of hold'em, or Leduc poker.

    Example:
        >>> game = cp.load("leduc")
        >>> game.action_name(cp.agent("always-call", game).act(game.new_state().view(0)))
        'call'
    """

    wanted = CALL


class AlwaysRaise(_CardBlind):
    """Poker: raises whenever it may, by the menu's least size.

    Args:
        game: A game of hold'em, or Leduc poker.

    Example:
        >>> game = cp.load("leduc")
        >>> game.action_name(cp.agent("always-raise", game).act(game.new_state().view(0)))
        'raise'
    """

    wanted = RAISE


class RandomAmounts(Agent):
    """Hold'em: a random player whose raises are of any legal amount, to test an agent with.

    Args:
        game: A game of hold'em.

    Example:
        >>> cp.match("nolimit-holdem", ["always-call", "random-amounts"], games=20).forfeits
        []
    """

    game: Holdem

    def __init__(self, game: Game) -> None:
        super().__init__(require_game("random-amounts", game, Holdem))

    def act(self, view: View) -> int | str:
        self.check(view)
        bounds = self.game.raise_bounds(view.data()[0])
        dice = rng.uniform(self.stream)
        if bounds and dice < _RAISES_BELOW:
            least, most = bounds
            amount = least * (most / least) ** rng.uniform(self.stream)  # evenly on a log scale
            return f"cbr {round(amount)}"
        return FOLD if view.action_mask[FOLD] and dice > _FOLDS_ABOVE else CALL


@kernel
def by_equity(rules: HoldemRules, equity: float, live: int, odds: float, mask: Array) -> int:
    """Raise by about the pot with well over a fair share, and call at the right price.

    `equity` is the share of the pot that the hand wins at a showdown of the `live` players, and
    `odds` is a call's share of the pot.
    """
    best = CALL if equity >= odds else FOLD
    if equity > max((1 / live) ** 0.62, 1.6 * odds):  # 0.65 heads-up, 0.33 among six
        for action in range(RAISE, len(mask)):
            is_modest = action - RAISE < rules.sizes and rules.menu[action - RAISE] <= 1
            if mask[action] and (is_modest or best < RAISE):
                best = action
    return best


@kernel
def _equity_actions(
    rules: HoldemRules, samples: int, observations: Array, masks: Array, out: Array
) -> None:
    for row, seen in enumerate(observations):
        live = rules.players
        for seat in range(rules.players):
            has_folded = seen[observation.seats_at(rules) + observation.SEAT_WIDTH * seat] > 0
            if has_folded:
                live -= 1
        equity = equity_seen(rules, seen, live - 1, samples)
        action = by_equity(rules, equity, max(live, 2), seen[observation.ODDS], masks[row])
        out[row, action] = 1


class EquityPlayer(Agent):
    """Hold'em: plays by its equity against random hands, and by the pot odds.

    A hand's equity is the share of the pot that it wins on average if nobody folds.

    Args:
        game: A game of hold'em.
        samples: The random deals from which it estimates that share.

    Example:
        >>> cp.match("limit-holdem", ["equity:samples=50", "always-call"], games=500).mean[0] > 0
        True
    """

    def __init__(self, game: Game, samples: Annotated[int, Range(1, 100_000)] = 200) -> None:
        super().__init__(require_game("equity", game, Holdem))
        self.samples = samples

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        observations, masks = checked_batch(self.game, observations, masks)
        out = np.zeros(masks.shape)
        _equity_actions(self.game.rules, self.samples, observations, masks.astype(np.int8), out)
        return out
