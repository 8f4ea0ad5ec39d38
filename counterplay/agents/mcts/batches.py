"""The kernels of a search whose network lives in Python, and is asked about many leaves at once.

By turns, `gather` runs simulations until each waits at a new node, the network answers for all of
those nodes, and `finish` backs them up.

In a tree that is one seat's world, a new node is judged from that seat's side alone, and from the
other's at its second visit. So a simulation costs one evaluation.

A set of seats is a number with a bit for each.
"""

from typing import NamedTuple

import numpy as np

from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts import search
from counterplay.agents.mcts.judging import set_values
from counterplay.agents.mcts.pool import NO_NODE, Pool, int_row, row
from counterplay.agents.mcts.worker import (
    AT_ROOT,
    BUDGET,
    CURRENT,
    DONE,
    EDGE,
    LEAF,
    NODE,
    OWNER,
    Plan,
    Worker,
    blocks_in,
    member,
)
from counterplay.core import contract, lanes
from counterplay.core.contract import EVERYONE, MAX_PLAYERS
from counterplay.kernels.jit import Array, Record, Rules, kernel
from counterplay.kernels.memory import scratch

_TINY = 1e-30  # keeps a divisor above zero
_MOST_AT_ONCE = 512  # simulations of a tree between looks at the clock, if few reach the network
_BOTH_SEATS = 0b11
_WAITS = -1  # as a node's MARK; otherwise that is the set of seats that are still to be asked

# The two counts of `Waiting`.
SIMULATIONS = 0
QUESTIONS = 1

HALT = np.dtype(  # where a simulation waits
    [
        ("tree", np.int64),
        ("depth", np.int64),  # the length of its path
        ("node", np.int64),
        ("blocks", np.int64),  # of that node
        ("first_question", np.int64),  # there is one for each seat that is asked
        ("seats_asked", np.int64),
        ("seats_left", np.int64),  # to be asked at the next visit
    ]
)


class Waiting(NamedTuple):
    """The simulations that wait for the network, and the questions for it."""

    paths: Array  # [simulation, depth, NODE or EDGE]
    halts: Array  # [simulation], of HALT
    observations: Array  # [question, ...]
    masks: Array  # [question, action]
    counts: Array  # [SIMULATIONS or QUESTIONS]


# Going down, and waiting


@kernel(inline=True)
def _seats_with_a_choice(pool: Pool, node: int, blocks: int) -> int:
    seats = 0
    for _ in range(blocks):
        if pool.ints[node + rows.COUNT] > 1:
            seats |= 1 << pool.ints[node + rows.SEAT]
        node = rows.next_block(pool, node)
    return seats


@kernel(inline=True)
def _new_halt(waiting: Waiting, tree: int, node: int, path: Array) -> Record:
    number = waiting.counts[SIMULATIONS]
    waiting.counts[SIMULATIONS] += 1
    for depth in range(len(path)):
        waiting.paths[number, depth, NODE] = path[depth, NODE]
        waiting.paths[number, depth, EDGE] = path[depth, EDGE]
    halt = waiting.halts[number]
    halt.tree = tree
    halt.node = node
    halt.depth = len(path)
    return halt


@kernel
def _ask(
    rules: Rules, pool: Pool, state: Record, halt: Record, seats: int, waiting: Waiting
) -> None:
    """Ask about a node for these seats, or for the others if none of these has a choice."""
    halt.blocks = blocks_in(contract.turn(rules, state), 2)
    unasked = pool.ints[halt.node + rows.MARK]
    if unasked <= 0:  # the node is new, or another thread has come upon it at the same moment
        unasked = _seats_with_a_choice(pool, halt.node, halt.blocks)
    asked = unasked & seats
    if asked == 0:
        asked = unasked
    pool.ints[halt.node + rows.MARK] = _WAITS
    halt.first_question = waiting.counts[QUESTIONS]
    halt.seats_asked = asked
    halt.seats_left = unasked & ~asked

    for seat in range(2):
        if asked & (1 << seat):
            index = waiting.counts[QUESTIONS]
            lanes.show(rules, state, seat, seat, waiting.observations[index], waiting.masks[index])
            waiting.counts[QUESTIONS] += 1


@kernel
def gather_roots(rules: Rules, pool: Pool, crew: Worker, roots: Array, waiting: Waiting) -> None:
    """Make each root wait for the network."""
    waiting.counts[:] = 0
    for tree, root in enumerate(roots):
        halt = _new_halt(waiting, tree, root, crew.path[tree][:0])
        _ask(rules, pool, crew.states[tree, AT_ROOT], halt, _BOTH_SEATS, waiting)


@kernel(inline=True)
def _take_back_visits(pool: Pool, plan: Plan, path: Array) -> None:
    for depth in range(len(path)):
        index = rows.cell(pool, path[depth, NODE], rows.VISITS, path[depth, EDGE])
        search.add(pool, plan, index, -1.0)


@kernel
def gather(
    rules: Rules, pool: Pool, plan: Plan, crew: Worker, roots: Array, waiting: Waiting, leaves: int
) -> None:
    """Begin simulations until each tree has so many `leaves` waiting, or has spent its budget.

    A tree also stops when a simulation comes to a node that already waits. That one is taken back.
    """
    waiting.counts[:] = 0
    for tree, root in enumerate(roots):
        worker = member(crew, tree)
        owner = worker.notes[OWNER]
        seats = _BOTH_SEATS if owner == EVERYONE else 1 << owner
        enough = waiting.counts[SIMULATIONS] + leaves
        pause = worker.notes[DONE] + _MOST_AT_ONCE
        while waiting.counts[SIMULATIONS] < enough:
            if worker.notes[DONE] >= min(worker.notes[BUDGET], pause):
                break
            depth = search.set_out(rules, pool, plan, None, worker, root)
            leaf = worker.notes[LEAF]
            if leaf == NO_NODE:  # the result is known, or the pool is full
                search.finish(rules, pool, plan, None, None, worker, depth)
            elif pool.ints[leaf + rows.MARK] == _WAITS:
                _take_back_visits(pool, plan, worker.path[:depth])
                break
            else:
                halt = _new_halt(waiting, tree, leaf, worker.path[:depth])
                _ask(rules, pool, worker.states[CURRENT], halt, seats, waiting)
                worker.notes[DONE] += 1


# Taking the network's answers


@kernel(inline=True)
def _set_priors(pool: Pool, node: int, by_action: Array) -> None:
    """Give a block's edges their actions' probabilities, scaled to add up to 1."""
    actions = int_row(pool, node, rows.ACTION)
    priors = row(pool, node, rows.PRIOR)
    total = _TINY
    for action in actions:
        total += by_action[action]
    for edge in range(len(actions)):
        priors[edge] = max(by_action[actions[edge]] / total, _TINY)  # 0 would mean closed


@kernel(inline=True)
def _take_answers(pool: Pool, halt: Record, priors: Array, judged: Array) -> float:
    """Set the priors of the seats that were asked. Returns seat 0's lead, from -1 to 1."""
    node = halt.node
    answers = 0
    lead = 0.0  # summed over the answers
    for _ in range(halt.blocks):
        seat = pool.ints[node + rows.SEAT]
        if halt.seats_asked & (1 << seat):
            question = halt.first_question + answers
            _set_priors(pool, node, priors[question])
            lead += judged[question] if seat == 0 else -judged[question]
            answers += 1
        node = rows.next_block(pool, node)
    return lead / max(answers, 1)


@kernel
def finish(
    pool: Pool, plan: Plan, crew: Worker, waiting: Waiting, priors: Array, judged: Array
) -> None:
    """Give the waiting nodes their priors, and back up their values. The game has two players.

    The network's answers are `priors[question, action]`, and `judged[question]` from -1 to 1.
    """
    values = scratch(MAX_PLAYERS, np.float64)
    for simulation in range(waiting.counts[SIMULATIONS]):
        halt = waiting.halts[simulation]
        set_values(pool, halt.node, halt.blocks, _take_answers(pool, halt, priors, judged), values)
        pool.ints[halt.node + rows.MARK] = halt.seats_left
        path = waiting.paths[simulation, : halt.depth]
        search.back_up(pool, plan, path, crew.played[halt.tree], values, 0)
