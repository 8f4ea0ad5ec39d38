"""Judging a leaf by the network that is compiled into the search. The game has two players."""

import math

import numpy as np

from counterplay.agents.compiled import forward
from counterplay.agents.compiled.sides import forward as of_sides
from counterplay.agents.compiled.sides.weights import SideWeights
from counterplay.agents.compiled.weights import Weights
from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts.pool import NO_NODE, Pool, int_row, row
from counterplay.agents.mcts.worker import AT_ROOT, Worker, blocks_in
from counterplay.core import contract
from counterplay.core.contract import MAX_ACTIONS, MAX_PLAYERS
from counterplay.core.encoding import MAX_CELLS
from counterplay.core.moves import is_to_move
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Record, Rules, kernel
from counterplay.kernels.memory import scratch

_LEAST_LOGIT = np.float32(-30)  # below the best; so that no prior is 0, or slow to compute with
_NO_PRIORS_YET = -1.0  # in place of a block's first prior


@kernel(inline=True)
def _set_priors(pool: Pool, block: int, logits: Array) -> None:
    """The softmax of the logits of its actions."""
    actions = int_row(pool, block, rows.ACTION)
    weights = scratch(MAX_ACTIONS, np.float32)
    best = np.float32(-np.inf)
    for edge in range(len(actions)):
        weights[edge] = logits[np.uint32(actions[edge])]
        best = max(best, weights[edge])
    total = np.float32(0)
    for edge in range(len(actions)):
        weights[edge] = math.exp(max(weights[edge] - best, _LEAST_LOGIT))
        total += weights[edge]
    if not math.isfinite(total + best):
        raise ValueError("the network gave NaN")
    priors = row(pool, block, rows.PRIOR)
    for edge in range(len(actions)):
        priors[edge] = weights[edge] / total


@kernel(inline=True)
def set_values(pool: Pool, node: int, blocks: int, lead: float, values: Array) -> None:
    """Fill `values[seat]` and the node's own from seat 0's `lead`, which is from -1 to 1."""
    if math.isnan(lead):
        raise ValueError("the network gave NaN")
    values[0] = 0.5 + 0.5 * lead
    values[1] = 1 - values[0]
    if node != NO_NODE:
        for _ in range(blocks):
            pool.reals[node + rows.VALUE] = values[pool.ints[node + rows.SEAT]]
            node = rows.next_block(pool, node)


# A network of a board gives priors and a value at once.


@kernel
def judge(
    rules: Rules, pool: Pool, net: Weights, state: Record, node: int, stream: Array, values: Array
) -> None:
    """Fill `values[seat]`, and give the state's node its priors, if it has one.

    The grid is turned at random. So the network's errors average out, and play varies by seed.
    """
    kinds = scratch(MAX_CELLS, np.uint16)
    facts = scratch(MAX_CELLS, np.uint16)
    logits = scratch(MAX_ACTIONS, np.float32)
    turn = contract.turn(rules, state)
    blocks = blocks_in(turn, 2)
    block = node
    lead = 0.0  # of seat 0, as the mean of the movers' opinions
    for seat in range(2):
        if is_to_move(turn, seat):
            contract.encode(rules, state, seat, kinds, facts)
            value = forward.judge(net, kinds, facts, rng.below(stream, len(net.steps)), logits)
            lead += (value if seat == 0 else -value) / blocks
            if node != NO_NODE:
                _set_priors(pool, block, logits)
                block = rows.next_block(pool, block)
    set_values(pool, node, blocks, lead, values)


@kernel
def judge_roots(rules: Rules, pool: Pool, net: Weights, crew: Worker, roots: Array) -> None:
    values = scratch(MAX_PLAYERS, np.float64)
    for tree, root in enumerate(roots):
        judge(rules, pool, net, crew.states[tree, AT_ROOT], root, crew.stream[tree], values)


# For a network of sides, priors are most of the work, and most leaves never need them.


@kernel
def give_value(
    rules: Rules, pool: Pool, net: SideWeights, state: Record, node: int, values: Array
) -> None:
    """Fill `values[seat]`. The state's node, if it has one, is left to wait for its priors."""
    blocks = blocks_in(contract.turn(rules, state), 2)
    set_values(pool, node, blocks, of_sides.value_of(rules, net, state), values)
    if node != NO_NODE:
        for _ in range(blocks):
            priors = row(pool, node, rows.PRIOR)
            if len(priors) > 1:
                priors[0] = _NO_PRIORS_YET
            node = rows.next_block(pool, node)


@kernel
def supply_priors(rules: Rules, pool: Pool, net: SideWeights, state: Record, node: int) -> None:
    """Give the state's node any priors that it waits for."""
    logits = scratch(MAX_ACTIONS, np.float32)
    for _ in range(blocks_in(contract.turn(rules, state), 2)):
        if row(pool, node, rows.PRIOR)[0] == _NO_PRIORS_YET:
            of_sides.write_logits(rules, net, state, pool.ints[node + rows.SEAT], logits)
            _set_priors(pool, node, logits)
        node = rows.next_block(pool, node)


@kernel
def value_roots(
    rules: Rules, pool: Pool, net: SideWeights, crew: Worker, roots: Array, worlds: int
) -> None:
    """With their priors. Each position has so many trees in a row, whose roots are all alike."""
    values = scratch(MAX_PLAYERS, np.float64)
    for first in range(0, len(roots), worlds):
        state = crew.states[first, AT_ROOT]
        model = roots[first]
        give_value(rules, pool, net, state, model, values)
        supply_priors(rules, pool, net, state, model)
        size = crew.space[first, rows.NEXT] - model
        for root in roots[first + 1 : first + worlds]:
            for word in range(size):
                pool.ints[root + word] = pool.ints[model + word]
