"""`steal`: the scripts that most often beat a hold'em agent, as one agent with three options."""

from typing import Annotated, Literal

import numpy as np

from counterplay.core.agent import Agent, checked_batch, require_game
from counterplay.core.game import Game
from counterplay.envs.holdem import observation
from counterplay.envs.holdem.betting import CALL, FOLD, RAISE, HoldemRules
from counterplay.envs.holdem.clues import equity_seen
from counterplay.envs.holdem.game import Holdem
from counterplay.kernels.jit import Array, kernel
from counterplay.support.options import Range

Equity = Annotated[float, Range(0, 1)]
_SAMPLES = 300
_SHARES = {"least": 0.0, "pot": 1.0, "all-in": np.inf}


@kernel(inline=True)
def _is_raised(rules: HoldemRules, seen: Array) -> bool:
    """Whether anybody has bet or raised in this round."""
    street = int(np.argmax(seen[observation.ROUND : observation.ODDS]))
    first = observation.betting_at(rules, street)
    raises = 0.0
    for slot in range(rules.slots):
        raises += seen[first + observation.ACTION_WIDTH * slot + RAISE]
    return raises > 0


@kernel(inline=True)
def _raise_of_size(rules: HoldemRules, share: float, mask: Array) -> int:
    """The least legal raise of at least this share of the pot, or all-in; a call if it has none."""
    for size in range(rules.sizes):
        if mask[RAISE + size] and rules.menu[size] >= share:
            return RAISE + size
    return RAISE + rules.sizes if mask[RAISE + rules.sizes] else CALL


@kernel
def _write_actions(
    rules: HoldemRules,
    share: float,
    needs: float,
    calls: float,
    seen: Array,
    masks: Array,
    out: Array,
) -> None:
    for row, mask in enumerate(masks):
        is_raised = _is_raised(rules, seen[row])
        wanted = calls if is_raised else needs
        if wanted == 0 or equity_seen(rules, seen[row], 1, _SAMPLES) >= wanted:
            action = CALL if is_raised else _raise_of_size(rules, share, mask)
        else:
            action = FOLD if mask[FOLD] and seen[row, observation.ODDS] > 0 else CALL
        out[row, action] = 1


class Steal(Agent):
    """Hold'em: raises if nobody has in this round, and gives up to a raise without a strong hand.

    A hand's strength is its equity against one random hand.

    Args:
        game: A game of hold'em.
        size: Of its raise.
        needs: The strength that it takes to raise. With less, it checks or folds.
        calls: The strength that it takes to call a raise.

    Example:
        >>> cp.match("nolimit-holdem", ["steal", "always-fold"], games=10).mean[0]
        0.75
    """

    def __init__(
        self,
        game: Game,
        size: Literal["least", "pot", "all-in"] = "least",
        needs: Equity = 0.0,
        calls: Equity = 0.8,
    ) -> None:
        super().__init__(require_game("steal", game, Holdem))
        self._style = _SHARES[size], float(needs), float(calls)

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        observations, masks = checked_batch(self.game, observations, masks)
        out = np.zeros(masks.shape)
        _write_actions(self.game.rules, *self._style, observations, masks.astype(np.int8), out)
        return out
