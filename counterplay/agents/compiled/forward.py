"""The kernels that run a compiled network. Read them from `judge`, near the end.

The *frame* is the grid with a border all round, so that every cell has its neighbours at the same
steps. A cell's *place* is its number in the frame. `vectors` is [place, channel], and stays zero
wherever no cell is live. Indices into weights and vectors count packs, not numbers.
"""

import math

import numpy as np

from counterplay.agents.compiled.weights import (
    HIDDEN,
    LEAK,
    MAX_CHANNELS,
    MAX_FRAME,
    POOLING,
    TAPS,
    Weights,
)
from counterplay.core.contract import MAX_ACTIONS
from counterplay.core.encoding import MAX_CELLS
from counterplay.kernels.jit import Array, kernel
from counterplay.kernels.memory import scratch, window
from counterplay.kernels.simd import LANES, Pack, greater, load, multiply_add, splat, store, total

# The pointwise layer takes six cells at once. That is enough sums to keep the multipliers busy, and
# few enough for the registers of any processor.
_TILE = 6
_FRAME_NUMBERS = MAX_FRAME * MAX_CHANNELS
_CELL_NUMBERS = (MAX_CELLS + _TILE) * MAX_CHANNELS
_TAP_NUMBERS = TAPS * LANES
_OUTPUTS = MAX_ACTIONS + LANES


@kernel(inline=True)
def activated(sums: Pack) -> Pack:
    return greater(sums, sums * splat(LEAK))


@kernel(inline=True)
def _frame(
    net: Weights, kinds: Array, facts: Array, framed: Array, cells: Array, places: Array
) -> int:
    """Copy the kinds into the frame, and list the live cells and their places. Returns how many."""
    width = net.columns + 2
    framed[:] = 0
    count = 0
    for row in range(net.rows):
        for column in range(net.columns):
            cell = np.uint64(row * net.columns + column)
            place = np.uint64((row + 1) * width + column + 1)
            framed[place] = min(kinds[cell], net.kinds - 1)
            cells[np.uint64(count)] = cell
            places[np.uint64(count)] = place
            count += facts[cell] != 0  # counting spares a branch
    return count


@kernel(inline=True)
def _first_layer(
    net: Weights, steps: Array, framed: Array, facts: int, place: int, vectors: Array
) -> None:
    rows = scratch(TAPS, np.int64)  # of `by_kind`
    for tap in range(TAPS):
        rows[tap] = (tap * net.kinds + framed[np.uint64(place + steps[tap])]) * net.packs
    low_row = (facts & 255) * net.packs
    high_row = (256 + (facts >> 8)) * net.packs
    for pack in range(net.packs):
        sums = load(net.by_facts, low_row + pack) + load(net.by_facts, high_row + pack)
        for tap in range(TAPS):
            sums = sums + load(net.by_kind, rows[tap] + pack)
        store(vectors, place * net.packs + pack, activated(sums))


@kernel
def _depthwise(
    weights: Array, packs: int, steps: Array, places: Array, vectors: Array, mixed: Array
) -> None:
    """Fill `mixed[live cell, channel]`."""
    own = scratch(_TAP_NUMBERS, np.float32)  # a copy, which LLVM can keep in registers
    jumps = scratch(TAPS, np.int64)
    for tap in range(TAPS):
        jumps[tap] = steps[tap] * packs
    for pack in range(packs):
        for tap in range(TAPS):
            store(own, tap, load(weights, tap * packs + pack))
        bias = load(weights, TAPS * packs + pack)
        for live in range(len(places)):
            centre = places[live] * packs + pack
            sums = bias
            for tap in range(TAPS):
                sums = multiply_add(load(own, tap), load(vectors, centre + jumps[tap]), sums)
            store(mixed, live * packs + pack, activated(sums))


@kernel
def _pointwise(weights: Array, packs: int, count: int, mixed: Array, changes: Array) -> None:
    """Fill `changes[live cell, channel]`. Both arrays have room to fill up the last tile."""
    channels = packs * LANES
    for first in range(0, count, _TILE):
        in0 = window(mixed, (first + 0) * channels, channels)
        in1 = window(mixed, (first + 1) * channels, channels)
        in2 = window(mixed, (first + 2) * channels, channels)
        in3 = window(mixed, (first + 3) * channels, channels)
        in4 = window(mixed, (first + 4) * channels, channels)
        in5 = window(mixed, (first + 5) * channels, channels)
        for pack in range(packs):
            sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = load(weights, channels * packs + pack)
            for channel in range(channels):
                row = load(weights, channel * packs + pack)
                sum0 = multiply_add(splat(in0[channel]), row, sum0)
                sum1 = multiply_add(splat(in1[channel]), row, sum1)
                sum2 = multiply_add(splat(in2[channel]), row, sum2)
                sum3 = multiply_add(splat(in3[channel]), row, sum3)
                sum4 = multiply_add(splat(in4[channel]), row, sum4)
                sum5 = multiply_add(splat(in5[channel]), row, sum5)
            store(changes, (first + 0) * packs + pack, sum0)
            store(changes, (first + 1) * packs + pack, sum1)
            store(changes, (first + 2) * packs + pack, sum2)
            store(changes, (first + 3) * packs + pack, sum3)
            store(changes, (first + 4) * packs + pack, sum4)
            store(changes, (first + 5) * packs + pack, sum5)


@kernel(inline=True)
def _blocks(net: Weights, steps: Array, places: Array, vectors: Array) -> None:
    packs = net.packs
    channels = packs * LANES
    mixed = scratch(_CELL_NUMBERS, np.float32)
    changes = scratch(_CELL_NUMBERS, np.float32)
    window(mixed, len(places) * channels, _TILE * channels)[:] = 0  # stray numbers can be slow
    depthwise_size = (TAPS + 1) * channels
    pointwise_size = (channels + 1) * channels
    for block in range(net.blocks):
        depthwise = window(net.depthwise, block * depthwise_size, depthwise_size)
        pointwise = window(net.pointwise, block * pointwise_size, pointwise_size)
        _depthwise(depthwise, packs, steps, places, vectors, mixed)
        _pointwise(pointwise, packs, len(places), mixed, changes)
        for live in range(len(places)):
            for pack in range(packs):
                index = places[live] * packs + pack
                changed = load(vectors, index) + load(changes, live * packs + pack)
                store(vectors, index, activated(changed))


@kernel(inline=True)
def _dense(weights: Array, inputs: Array, packs: int, out: Array) -> None:
    """A layer of the head, with so many packs of outputs. It activates its inputs."""
    for pack in range(packs):
        sums = load(weights, len(inputs) * packs + pack)
        for index in range(len(inputs)):
            strength = activated(splat(inputs[index]))
            sums = multiply_add(strength, load(weights, index * packs + pack), sums)
        store(out, pack, sums)


@kernel(inline=True)
def _head(net: Weights, places: Array, vectors: Array, outputs: Array) -> None:
    pooled = scratch(MAX_CHANNELS, np.float32)
    for pack in range(net.packs):
        sums = splat(0)
        for live in range(len(places)):
            sums = sums + load(vectors, places[live] * net.packs + pack)
        store(pooled, pack, sums * splat(POOLING))
    first = scratch(HIDDEN, np.float32)
    second = scratch(HIDDEN, np.float32)
    _dense(net.first_hidden, window(pooled, 0, net.packs * LANES), HIDDEN // LANES, first)
    _dense(net.second_hidden, first, HIDDEN // LANES, second)
    _dense(net.outputs, second, net.head_logits // LANES + 1, outputs)


@kernel(inline=True)
def _logit_of_cell(net: Weights, place: int, vectors: Array) -> np.float32:
    sums = splat(0)
    for pack in range(net.packs):
        sums = multiply_add(load(net.policy, pack), load(vectors, place * net.packs + pack), sums)
    return total(sums)


@kernel
def judge(net: Weights, kinds: Array, facts: Array, turning: int, logits: Array) -> float:
    """Fill `logits[action]`, and return the value, from -1 to 1. `turning` picks from `steps`."""
    framed = scratch(MAX_FRAME, np.uint16)
    cells = scratch(MAX_FRAME, np.int64)
    all_places = scratch(MAX_FRAME, np.int64)
    places = window(all_places, 0, _frame(net, kinds, facts, framed, cells, all_places))
    steps = net.steps[turning]

    vectors = scratch(_FRAME_NUMBERS, np.float32)
    for index in range((net.rows + 2) * (net.columns + 2) * net.packs):
        store(vectors, index, splat(0))
    for live in range(len(places)):
        _first_layer(net, steps, framed, facts[cells[live]], places[live], vectors)
    _blocks(net, steps, places, vectors)

    outputs = scratch(_OUTPUTS, np.float32)
    _head(net, places, vectors, outputs)
    if net.head_logits:
        for action in range(net.head_logits):
            logits[action] = outputs[1 + action]
    else:
        window(logits, 0, net.rows * net.columns)[:] = 0
        for live in range(len(places)):
            logits[cells[live]] = _logit_of_cell(net, places[live], vectors)
    return math.tanh(outputs[0])


@kernel
def judge_all(net: Weights, kinds: Array, facts: Array, logits: Array, values: Array) -> None:
    """The same for each row of these arrays, with the grid as it is."""
    for row in range(len(kinds)):
        values[row] = judge(net, kinds[row], facts[row], 0, logits[row])
