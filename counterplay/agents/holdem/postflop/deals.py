"""The deals of a spot: its own board, each card that can follow, and each card after that.

If swapping two suits changes neither the board nor the ranges, then cards that it swaps play alike,
and one deal stands for both. A *renaming* is a way to swap suits, as numbered in `boards.py`.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from counterplay.agents.holdem.boards import RENAMED, RENAMED_CARDS
from counterplay.agents.holdem.postflop.pools import Pools
from counterplay.envs.holdem.cards import (
    BOARD_SIZES,
    DECK,
    HAND_CARDS,
    HAND_SETS,
    HANDS,
    HEADS_UP_CARDS,
    set_of,
)
from counterplay.envs.holdem.evaluator import evaluate
from counterplay.kernels.bits import popcount
from counterplay.kernels.jit import Array, kernel

BLOCKED = 2**31 - 1  # as the strength of a hand that shares a card with the board
_FULL_BOARD = BOARD_SIZES[-1]
# As plain Python, so that no kernel is loaded on import.
_CARD_SETS = np.array([set_of.py_func(card) for card in range(DECK)])  # type: ignore[attr-defined]

DEAL = np.dtype(
    [
        ("number", "i8"),
        ("board", "i8"),  # as a set of cards
        ("card", "i4"),  # its last one
        ("street", "i4"),
        ("end", "i4"),  # the deal after all those that follow from this one, which come next
        ("weight", "f4"),  # its probability, and that of those it stands for, given both hands
        ("renamings", "i4"),  # a bit for each that changes nothing so far
        ("copies", "i4"),  # the size that its card's pool had
        ("shares", "f4", (DECK,)),  # [leader]: one over the size that its pool has now
        ("table", "i8", (2,)),  # [seat]: where its rows begin, in packs
    ],
    align=True,
)

# One of a seat's hands on a board, with the leaders of its cards' pools. These sort by their
# strength when they are viewed as int64.
ENTRY = np.dtype([("slot", "u2"), ("low", "u1"), ("high", "u1"), ("strength", "i4")])


class Place(NamedTuple):
    """Where the tables have a board."""

    deal: int
    hands: Array  # [hand]: the one that takes its part there


def renamings_that_keep(cards: Sequence[int], weights: Iterable[Array]) -> Array:
    """[renaming]: whether it keeps this set of cards, and each of these arrays by hand."""
    keeps = _CARD_SETS[RENAMED_CARDS[:, cards]].sum(axis=1) == _CARD_SETS[cards].sum()
    for by_hand in weights:
        keeps[keeps] = [np.array_equal(by_hand[images], by_hand) for images in RENAMED[keeps]]
    return keeps


def deals_of(board: Sequence[int], renamings: Array, pools: Pools) -> Array:
    """`renamings` says of each whether it may be used. With pools, only the first may."""
    unseen = DECK - len(board)
    deals = np.zeros(1 + unseen ** (_FULL_BOARD - len(board)), DEAL)
    deals["shares"] = 1 / pools.sizes.clip(1)
    deals["board"][0] = _CARD_SETS[board].sum()
    deals["renamings"][0] = renamings @ (1 << np.arange(len(renamings)))
    return deals[: _list_deals(deals, len(board), pools.sizes)].copy()


@kernel
def _add_deal(deals: Array, count: int, parent: int, card: int, size: int, pools: Array) -> bool:
    """Write a deal after a board of this size, unless it has the card or a lower one is alike.

    `pools[card]` is the size of the one that it leads.
    """
    if deals[parent].board & _CARD_SETS[card] or not pools[card]:
        return False
    images = 0
    keeping = 0
    for renaming, image in enumerate(RENAMED_CARDS[:, card]):
        if deals[parent].renamings >> renaming & 1:
            if image < card:
                return False
            images |= 1 << (image & 3)
            keeping |= int(image == card) << renaming
    deal = deals[count]
    deal.number = count
    deal.board = deals[parent].board | _CARD_SETS[card]
    deal.card = card
    deal.street = deals[parent].street + 1
    deal.end = count + 1
    deal.weight = popcount(images) * pools[card] / (DECK - size - HEADS_UP_CARDS)
    deal.copies = pools[card]
    deal.shares[card] = 1 / max(pools[card] - 1, 1)
    deal.renamings = keeping
    return True


@kernel
def _list_deals(deals: Array, size: int, pools: Array) -> int:
    count = 1
    for card in range(DECK if size < _FULL_BOARD else 0):
        parent = count
        if _add_deal(deals, count, 0, card, size, pools):
            count += 1
            for next_card in range(DECK if size + 1 < _FULL_BOARD else 0):
                count += _add_deal(deals, count, parent, next_card, size + 1, pools)
            deals[parent].end = count
    deals[0].end = count
    return count


def place_of(deals: Array, cards: Sequence[int]) -> Place:
    """That of the board after these further cards."""
    deal = 0
    names = np.arange(DECK)  # [card]: the one that takes its part
    hands = np.arange(HANDS)
    for card in cards:
        allowed = np.flatnonzero(deals["renamings"][deal] >> np.arange(len(RENAMED)) & 1)
        renaming = allowed[RENAMED_CARDS[allowed, names[card]].argmin()]
        names = RENAMED_CARDS[renaming, names]
        hands = RENAMED[renaming, hands]
        later = deals[deal + 1 : deals["end"][deal]]
        is_wanted = (later["card"] == names[card]) & (later["street"] == later["street"][0])
        deal += 1 + int(is_wanted.argmax())
    return Place(deal, hands)


@kernel
def _enter_hands(deals: Array, hands: Array, leaders: Array, entries: Array) -> None:
    """Fill `entries[deal, slot]`. Before the river, all hands are equally strong."""
    for number, deal in enumerate(deals):
        is_full = popcount(deal.board) == _FULL_BOARD
        for slot, hand in enumerate(hands):
            entry = entries[number, slot]
            entry.slot = slot
            entry.low = leaders[HAND_CARDS[hand, 0]]
            entry.high = leaders[HAND_CARDS[hand, 1]]
            if HAND_SETS[hand] & deal.board:
                entry.strength = BLOCKED
            else:
                entry.strength = evaluate(HAND_SETS[hand] | deal.board) if is_full else 0


def ranked(deals: Array, hands: Array, pools: Pools) -> Array:
    """[deal, rank]: the entries of these hands from the weakest up, and then a blocked one."""
    entries = np.zeros((len(deals), len(hands) + 1), ENTRY)
    _enter_hands(deals, hands, pools.leaders, entries)
    entries[:, -1] = len(hands), 0, 0, BLOCKED
    entries.view(np.int64).sort()
    return entries
