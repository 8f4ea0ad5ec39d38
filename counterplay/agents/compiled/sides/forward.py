"""The kernels that run a network of sides. Read them from `value_of` and `write_logits`."""

import math

import numpy as np

from counterplay.agents.compiled.forward import activated
from counterplay.agents.compiled.sides.weights import WIDEST, SideWeights
from counterplay.core import contract
from counterplay.core.contract import MAX_ACTIONS
from counterplay.core.encoding import AS_IT_IS, MAX_WORDS, WORD_BITS
from counterplay.kernels.bits import list_bits
from counterplay.kernels.jit import Array, Record, Rules, kernel
from counterplay.kernels.memory import scratch, window
from counterplay.kernels.simd import LANES, load, multiply_add, splat, store, total

MAX_BITS = MAX_WORDS * WORD_BITS
NO_LOGIT = -1e4  # that of an action that is illegal, or the same as an earlier one


@kernel(inline=True)
def list_set_bits(words: Array, bits: Array) -> int:
    """Write their numbers, and return how many there are."""
    count = 0
    for index in range(len(words)):
        rest = window(bits, count, WORD_BITS)
        count += list_bits(np.uint64(words[index]), index * WORD_BITS, rest)
    return count


@kernel
def add_rows(table: Array, words: Array, sums: Array) -> None:
    """A first layer: add the row of each bit that is set. It takes two packs at a time."""
    room = scratch(MAX_BITS, np.int64)
    bits = window(room, 0, list_set_bits(words, room))
    packs = len(sums) // LANES
    for pack in range(0, packs, 2):
        left = load(sums, pack)
        right = load(sums, pack + 1)
        for bit in bits:
            left = left + load(table, bit * packs + pack)
            right = right + load(table, bit * packs + pack + 1)
        store(sums, pack, left)
        store(sums, pack + 1, right)


@kernel(inline=True)
def _activate(sums: Array) -> None:
    for pack in range(len(sums) // LANES):
        store(sums, pack, activated(load(sums, pack)))


@kernel
def _dense(layer: Array, inputs: Array, out: Array) -> None:
    """Four sums take turns, so that none has to wait for its last product."""
    packs = len(out) // LANES
    for pack in range(packs):
        sum0 = load(layer, len(inputs) * packs + pack)
        sum1 = sum2 = sum3 = splat(0)
        for first in range(0, len(inputs), 4):
            four = window(inputs, first, 4)
            row = first * packs + pack
            sum0 = multiply_add(splat(four[0]), load(layer, row), sum0)
            sum1 = multiply_add(splat(four[1]), load(layer, row + packs), sum1)
            sum2 = multiply_add(splat(four[2]), load(layer, row + 2 * packs), sum2)
            sum3 = multiply_add(splat(four[3]), load(layer, row + 3 * packs), sum3)
        store(out, pack, (sum0 + sum1) + (sum2 + sum3))


@kernel(inline=True)
def _dot(weights: Array, inputs: Array) -> np.float32:
    sums = splat(0)
    for pack in range(len(inputs) // LANES):
        sums = multiply_add(load(weights, pack), load(inputs, pack), sums)
    return total(sums)


@kernel
def _write_summaries(rules: Rules, net: SideWeights, state: Record, out: Array) -> None:
    """Seat 0's, seat 1's, and seat 0's again. So each seat finds its own before the other's."""
    words = window(scratch(MAX_WORDS, np.int64), 0, net.words)
    first = window(scratch(WIDEST, np.float32), 0, 4 * net.filters)
    for seat in range(2):
        contract.describe(rules, state, seat, AS_IT_IS, words)
        first[:] = 0
        add_rows(net.of_side, words, first)
        _activate(first)
        summary = window(out, seat * net.filters, net.filters)
        _dense(net.summary, first, summary)
        _activate(summary)
    for index in range(net.filters):
        out[2 * net.filters + index] = out[index]


@kernel(inline=True)
def _write_outlook(net: SideWeights, summaries: Array, seat: int, outlook: Array) -> None:
    _dense(net.outlook, window(summaries, seat * net.filters, 2 * net.filters), outlook)
    _activate(outlook)


@kernel
def value_of(rules: Rules, net: SideWeights, state: Record) -> float:
    """Seat 0's, from -1 to 1."""
    summaries = scratch(WIDEST, np.float32)
    outlook = window(scratch(WIDEST, np.float32), 0, 2 * net.filters)
    hidden = window(scratch(WIDEST, np.float32), 0, net.filters)
    _write_summaries(rules, net, state, summaries)
    lead = 0.0
    for seat in range(2):
        _write_outlook(net, summaries, seat, outlook)
        _dense(net.hidden, outlook, hidden)
        _activate(hidden)
        merit = float(_dot(net.merit, hidden))
        lead += merit if seat == 0 else -merit
    return math.tanh(lead)


@kernel
def write_logits(rules: Rules, net: SideWeights, state: Record, seat: int, logits: Array) -> None:
    """Fill `logits[action]` for the seat's `distinct` actions."""
    summaries = scratch(WIDEST, np.float32)
    outlook = window(scratch(WIDEST, np.float32), 0, 2 * net.filters)
    context = window(scratch(WIDEST, np.float32), 0, 2 * net.filters)
    _write_summaries(rules, net, state, summaries)
    _write_outlook(net, summaries, seat, outlook)
    _dense(net.context, outlook, context)

    words = window(scratch(MAX_WORDS, np.int64), 0, net.words)
    first = window(scratch(WIDEST, np.float32), 0, 2 * net.filters)
    hidden = scratch(LANES, np.float32)
    actions = scratch(MAX_ACTIONS, np.int64)
    for action in window(actions, 0, contract.distinct(rules, state, seat, actions)):
        contract.describe(rules, state, seat, action, words)
        for pack in range(len(first) // LANES):
            store(first, pack, load(context, pack))
        add_rows(net.of_action, words, first)
        _activate(first)
        _dense(net.action_hidden, first, hidden)
        _activate(hidden)
        logits[action] = _dot(net.logit, hidden)


@kernel
def judge_all(rules: Rules, net: SideWeights, states: Array, logits: Array, values: Array) -> None:
    """Both, for seat 0 in each state."""
    for row in range(len(states)):
        logits[row] = NO_LOGIT
        write_logits(rules, net, states[row], 0, logits[row])
        values[row] = value_of(rules, net, states[row])
