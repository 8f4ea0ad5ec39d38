"""A board's *texture*: a few things that all players see in it, and that change how they play."""

import numpy as np

from counterplay.envs.holdem.cards import ALL_RANKS, RANKS, SUIT_STRIDE, SUITS
from counterplay.kernels.bits import popcount
from counterplay.kernels.jit import kernel

_FLOP = 3  # cards
_SUITS = len(SUITS)
_HEIGHTS = tuple(map(RANKS.index, "TQA"))  # the ranks from which a flop counts as higher
_PAIRED, _ONE_SUIT, _THREE_SUITS, _TWO_SUITS = 0, 1, 2, 4  # the last two count 1 more if connected
_KINDS = 6  # of flops of one height, and of later boards
#: [round]: how many there are.
TEXTURES = np.array([1, _KINDS * (len(_HEIGHTS) + 1), _KINDS, _KINDS])


@kernel(inline=True)
def _is_connected(ranks: int) -> bool:
    """Whether two more cards can make a straight."""
    with_low_ace = ranks << 1 | ranks >> 12
    found = False
    for lowest in range(10):
        found |= popcount(with_low_ace >> lowest & 0b11111) >= _FLOP
    return found


@kernel
def texture_of(board: int) -> int:
    """It goes by pairs and suits, and on the flop by height and straights too."""
    ranks = 0
    of_one_suit = 0
    for suit in range(_SUITS):
        own = board >> (SUIT_STRIDE * suit) & ALL_RANKS
        ranks |= own
        of_one_suit = max(of_one_suit, popcount(own))
    is_paired = popcount(ranks) < popcount(board)
    if popcount(board) > _FLOP:
        flush = min(max(of_one_suit, 2), 4) - 2  # none, with two more cards, or with one
        return 2 * flush + is_paired

    height = 0
    for rank in _HEIGHTS:
        height += ranks >> rank > 0
    if is_paired:
        kind = _PAIRED
    elif of_one_suit == _FLOP:
        kind = _ONE_SUIT
    else:
        kind = (_TWO_SUITS if of_one_suit == 2 else _THREE_SUITS) + _is_connected(ranks)
    return _KINDS * height + kind
