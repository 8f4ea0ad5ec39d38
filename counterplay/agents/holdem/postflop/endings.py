"""From the other seat's reach at the endings to the walker's values there.

A hand wins from all weaker hands, so a showdown is one sweep from the weakest hand up, with a
running sum of the reach. A sum for each card takes out the hands that share a card with ours. Each
step of that sweep needs the one before, so the lanes of a pack hold 16 endings, and not 16 hands.
A *block* is such a pack for each slot.

Where cards are pooled, a slot has the reach of all its hands together, and the value of any one.
"""

import numpy as np

from counterplay.agents.holdem.postflop.deals import BLOCKED
from counterplay.agents.holdem.postflop.tables import MOST_SLOTS, Seat, Space
from counterplay.core.contract import TERMINAL
from counterplay.envs.holdem.cards import DECK
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import scratch, window
from counterplay.kernels.simd import (
    LANES,
    SQUARE,
    Pack,
    load,
    multiply_add,
    splat,
    store,
    transpose,
)

_BLOCK = MOST_SLOTS * LANES
_BY_CARD = DECK * LANES
_TWO_PACKS = 2 * LANES


@kernel(inline=True)
def _add(entry: Record, deal: Record, reach: Array, by_card: Array, total: Pack) -> Pack:
    """Count one of the other seat's hands in the running sums, and return the new total."""
    own = load(reach, entry.slot)
    low = np.int64(entry.low)
    high = np.int64(entry.high)
    store(by_card, low, multiply_add(own, splat(deal.shares[low]), load(by_card, low)))
    store(by_card, high, multiply_add(own, splat(deal.shares[high]), load(by_card, high)))
    return total + own


@kernel(inline=True)
def _met(entry: Record, by_card: Array, total: Pack) -> Pack:
    """Of the reach so far, that which this hand can meet. Its twin is taken off twice."""
    return total - load(by_card, entry.low) - load(by_card, entry.high)


@kernel(inline=True)
def _share_of_slot(entry: Record, deal: Record) -> Pack:
    """One over the number of its hands."""
    share = deal.shares[entry.low]
    if entry.low == entry.high:
        return splat(2 * share * share / (1 - share))
    return splat(share * deal.shares[entry.high])


@kernel
def _take_out_card(entries: Array, deal: Record, block: Array) -> None:
    """Scale each slot by the share of its hands that lack the pooled card which was dealt."""
    if deal.copies > 1:
        for entry in entries:
            held = int(entry.low == deal.card) + int(entry.high == deal.card)
            if held:
                store(block, entry.slot, load(block, entry.slot) * splat(1 - held / deal.copies))


@kernel
def _sweep(
    deal: Record, walker: Seat, rival: Seat, stakes: Array, reach: Array, values: Array
) -> None:
    """Fill a block of values from one of reach. `stakes` has a pack of swings, and one of gains."""
    own = walker.entries[deal.number]
    others = rival.entries[deal.number]
    by_card = scratch(_BY_CARD, np.float32)
    by_card[:] = 0
    total = splat(0)

    # For each of our hands, add the reach that it beats to the reach that it beats or ties.
    rank = np.uint64(0)
    other = np.uint64(0)
    one = np.uint64(1)
    while own[rank].strength != BLOCKED:
        strength = own[rank].strength
        while others[other].strength < strength:
            total = _add(others[other], deal, reach, by_card, total)
            other += one
        tied = rank
        while own[rank].strength == strength:
            store(values, own[rank].slot, _met(own[rank], by_card, total))
            rank += one
        while others[other].strength == strength:
            total = _add(others[other], deal, reach, by_card, total)
            other += one
        for entry in window(own, tied, rank - tied):
            store(values, entry.slot, load(values, entry.slot) + _met(entry, by_card, total))
    while others[other].strength != BLOCKED:
        total = _add(others[other], deal, reach, by_card, total)
        other += one

    # Less all the reach that it meets, that leaves its wins minus its losses.
    swing = load(stakes, 0)
    gain = load(stakes, 1)
    for entry in own[:rank]:
        met = _met(entry, by_card, total)
        margin = load(values, entry.slot) - met
        twin = load(reach, walker.twins[entry.slot]) * _share_of_slot(entry, deal)
        store(values, entry.slot, swing * margin + gain * (met + twin))
    for entry in own[rank:]:
        store(values, entry.slot, splat(0))


@kernel
def _settle_lanes(
    deal: Record, walker: Seat, other: Seat, space: Space, starts: Array, stakes: Array
) -> None:
    """`starts[lane]` is where that ending's reach is, and `starts[LANES + lane]` its values."""
    reach = scratch(_BLOCK, np.float32)
    values = scratch(_BLOCK, np.float32)
    in_block = scratch(SQUARE, np.int64)
    for row in range(SQUARE):
        in_block[row] = row * LANES

    for lane in range(0, LANES, SQUARE):
        rows = window(starts, lane, SQUARE)
        for slot in range(0, other.packs * LANES, SQUARE):
            transpose(space.reach, (rows, slot), reach, (in_block, slot * LANES + lane))
    for slot in range(len(walker.twins), walker.packs * LANES):
        store(values, slot, splat(0))
    _take_out_card(other.entries[deal.number], deal, reach)
    _sweep(deal, walker, other, stakes, reach, values)
    _take_out_card(walker.entries[deal.number], deal, values)
    for lane in range(0, LANES, SQUARE):
        rows = window(starts, LANES + lane, SQUARE)
        for slot in range(0, walker.packs * LANES, SQUARE):
            transpose(values, (in_block, slot * LANES + lane), space.values, (rows, slot))


@kernel
def settle(steps: Array, deal: Record, walker: Seat, other: Seat, space: Space) -> None:
    """Find the walker's values at the endings among these steps."""
    starts = scratch(_TWO_PACKS, np.int64)
    stakes = scratch(_TWO_PACKS, np.float32)
    width = space.stride * LANES
    lane = 0
    for index, step in enumerate(steps):
        if step.seat == TERMINAL:
            if lane == 0:  # the lanes that stay idle work on the spare place
                starts[:] = len(space.reach) - width
                stakes[:] = 0
            starts[lane] = space.sources[step.place] * width
            starts[LANES + lane] = step.place * width
            stakes[lane] = step.swing
            stakes[LANES + lane] = -step.gain if walker.number else step.gain
            lane += 1
        if lane == LANES or (lane and index == len(steps) - 1):
            _settle_lanes(deal, walker, other, space, starts, stakes)
            lane = 0
