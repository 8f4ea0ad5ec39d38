"""Cards that play alike because their suits can make no flush.

On the turn Ks 9s 5d 2c only spades matter, so the aces of clubs, diamonds and hearts form a *pool*.
Its lowest card is its *leader*. One slot can then stand for all the hands that take their cards
from the same two pools, and one deal for all the cards of a pool. That is about an eighth of the
work. It is exact if each range gives all the hands of a slot one weight.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.envs.holdem.cards import BOARD_SIZES, DECK, HAND_CARDS, HANDS, SUITS
from counterplay.kernels.jit import Array

_FLUSH = 5  # cards
_HOLE_CARDS = 2


class Pools(NamedTuple):
    leaders: Array  # [card]: that of its pool
    stand_ins: Array  # [hand]: the one that stands for its slot

    @property
    def sizes(self) -> Array:
        """[card]: the cards that it leads."""
        return np.bincount(self.leaders, minlength=DECK)

    def totals(self, by_hand: Array) -> Array:
        """[hand]: the sum over the hands that it stands for."""
        return np.bincount(self.stand_ins, by_hand, HANDS)

    def evened(self, by_hand: Array) -> Array:
        """[hand]: the mean over its slot."""
        return self.totals(by_hand)[self.stand_ins] / np.bincount(self.stand_ins)[self.stand_ins]

    def left_by(self, card: int) -> Array:
        """[hand]: the share of its slot's hands that lack this card; 1 if that is none."""
        leader = self.leaders[card]
        held = np.count_nonzero(self.leaders[HAND_CARDS] == leader, axis=1)
        shares = 1 - held / self.sizes[leader]
        return np.where(shares > 0, shares, 1)


NO_POOLS = Pools(leaders=np.arange(DECK), stand_ins=np.arange(HANDS))


def pools_on(board: Sequence[int]) -> Pools:
    """Those of a turn or a river."""
    to_come = BOARD_SIZES[-1] - len(board)
    if to_come > 1:
        raise ValueError("suits are pooled on a turn or a river only")
    shown = np.bincount(np.array(board) % len(SUITS), minlength=len(SUITS))  # [suit]
    idle_suits = np.flatnonzero(shown + to_come + _HOLE_CARDS < _FLUSH).tolist()

    # A stand-in has the last cards of its pools. So it clashes with a leader that is dealt only if
    # all the hands of its slot would.
    leaders, lasts, last_but_ones = np.tile(np.arange(DECK), (3, 1))
    for lowest in range(0, DECK, len(SUITS)):
        pool = [lowest + suit for suit in idle_suits if lowest + suit not in board]
        if len(pool) > 1:
            leaders[pool] = pool[0]
            lasts[pool] = pool[-1]
            last_but_ones[pool] = pool[-2]
    lower, higher = HAND_CARDS.T
    is_from_one_pool = leaders[lower] == leaders[higher]
    first = np.where(is_from_one_pool, last_but_ones[lower], lasts[lower])
    low = np.minimum(first, lasts[higher])
    high = np.maximum(first, lasts[higher])
    return Pools(leaders, stand_ins=high * (high - 1) // 2 + low)
