"""Which hands can be held together. A *reach* is how often a seat comes here with each hand."""

import numpy as np

from counterplay.envs.holdem.cards import DECK, HAND_CARDS, HAND_SETS
from counterplay.kernels.jit import Array


def unblocked(cards: int) -> Array:
    """[hand]: whether it has none of a set of cards."""
    return (HAND_SETS & cards) == 0


def reach_met(reach: Array) -> Array:
    """[hand]: the total reach of the hands that share no card with it."""
    by_card = np.bincount(HAND_CARDS.ravel(), reach.repeat(2), DECK)
    return reach.sum() + reach - by_card[HAND_CARDS].sum(axis=1)
