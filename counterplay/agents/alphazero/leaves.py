"""The kernels of a search whose leaves are judged by a network, for many trees at once.

They use the tree search's own pool, descent and backup. `gather` runs simulations until each
waits at a new node, the network answers for all of those nodes, and `finish` backs them up.
"""

from typing import NamedTuple

import numpy as np

from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts import search
from counterplay.agents.mcts.pool import NO_NODE, Pool, int_row, row
from counterplay.agents.mcts.search import NOTES
from counterplay.core import contract, lanes, rng
from counterplay.core.contract import EVERYONE, MAX_ACTIONS, MAX_PLAYERS
from counterplay.core.jit import Array, Record, Rules, kernel
from counterplay.core.memory import copy_record, scratch

_C_VISIT, _C_SCALE = 50.0, 1.0  # Danihelka et al. (2022), for values from 0 to 1


class Trees(NamedTuple):
    roots: Array  # [tree]
    states: Array  # [tree]: the root's, and the one being played on
    streams: Array  # [tree]
    spaces: Array  # [tree]
    begun: Array  # [tree]: its simulations so far
    gumbels: Array  # [tree, seat, action]
    schedule: Array  # [actions considered, simulation]: the visits of the next one; empty for PUCT


class Waiting(NamedTuple):
    """The simulations that wait for the network, and the questions for it."""

    paths: Array  # [simulation, depth]
    about: Array  # [simulation]: (depth, node, its blocks, its first question)
    observations: Array  # [question]
    masks: Array  # [question, action]
    counts: Array  # simulations, questions


@kernel(inline=True)
def _blocks(rules: Rules, state: Record, players: int) -> int:
    return players if contract.turn(rules, state) == EVERYONE else 1


@kernel
def _ask(rules: Rules, pool: Pool, state: Record, node: int, blocks: int, waiting: Waiting) -> None:
    """Add a question for each seat that has a choice at the node."""
    for _ in range(blocks):
        if pool.ints[node + rows.COUNT] > 1:
            seat, index = pool.ints[node + rows.SEAT], waiting.counts[1]
            lanes.show(rules, state, seat, seat, waiting.observations[index], waiting.masks[index])
            waiting.counts[1] += 1
        node = rows.next_block(pool, node)


@kernel(inline=True)
def _wait(
    rules: Rules, pool: Pool, state: Record, players: int, node: int, depth: int, waiting: Waiting
) -> None:
    about, blocks = waiting.about[waiting.counts[0]], _blocks(rules, state, players)
    about[0], about[1], about[2], about[3] = depth, node, blocks, waiting.counts[1]
    waiting.counts[0] += 1
    _ask(rules, pool, state, node, blocks, waiting)


@kernel
def plant(rules: Rules, pool: Pool, plan: search.Plan, trees: Trees, waiting: Waiting) -> None:
    waiting.counts[:] = 0
    for tree in range(len(trees.roots)):
        space, state = trees.spaces[tree], trees.states[tree, 0]
        space[rows.NEXT], trees.begun[tree] = space[rows.BEGIN], 0
        trees.roots[tree] = search.new_node(rules, pool, plan, space, state)
        _wait(rules, pool, state, plan.players, trees.roots[tree], 0, waiting)


@kernel(fastmath=True)
def _improved_logits(pool: Pool, node: int, out: Array) -> None:
    """Each edge's logit plus its scaled value; one not yet tried gets the node's own value."""
    visits, totals, priors = (
        row(pool, node, rows.VISITS),
        row(pool, node, rows.TOTAL),
        row(pool, node, rows.PRIOR),
    )
    count = most = weight = mean = 0.0
    for edge in range(len(visits)):
        if visits[edge]:
            count, most = count + visits[edge], max(most, visits[edge])
            weight, mean = weight + priors[edge], mean + priors[edge] * totals[edge] / visits[edge]
    mixed = (pool.reals[node + rows.VALUE] + count * mean / max(weight, 1e-30)) / (count + 1)
    for edge in range(len(visits)):
        value = totals[edge] / visits[edge] if visits[edge] else mixed
        out[edge] = np.log(priors[edge] + 1e-30) + (_C_VISIT + most) * _C_SCALE * value


@kernel
def _best_with_visits(pool: Pool, node: int, gumbels: Array, wanted: float, rank: int) -> int:
    """Of the edges whose visits are closest to those wanted, that of a rank by Gumbel score."""
    scores, visits = scratch(MAX_ACTIONS, np.float64), row(pool, node, rows.VISITS)
    _improved_logits(pool, node, scores)
    for edge, action in enumerate(int_row(pool, node, rows.ACTION)):
        scores[edge] += gumbels[action] - 1e7 * abs(visits[edge] - wanted)
    best = 0
    for _ in range(rank + 1):
        for edge in range(len(visits)):
            best = edge if scores[edge] > scores[best] else best
        scores[best] = -np.inf
    return best


@kernel
def _halving_edge(pool: Pool, trees: Trees, tree: int, node: int) -> int:
    """Any of the edges still due in this pass of sequential halving.

    In order of merit, two seats that move at once would only ever meet their equals in rank.
    """
    count, begun = pool.ints[node + rows.COUNT], trees.begun[tree]
    schedule, due = trees.schedule[min(count, len(trees.schedule) - 1)], 1
    while begun + due < len(schedule) and schedule[begun + due] == schedule[begun]:
        due += 1
    gumbels, rank = (
        trees.gumbels[tree, pool.ints[node + rows.SEAT]],
        rng.below(trees.streams[tree], due),
    )
    return _best_with_visits(pool, node, gumbels, schedule[begun], rank)


@kernel
def gather(
    rules: Rules,
    pool: Pool,
    plan: search.Plan,
    trees: Trees,
    waiting: Waiting,
    played: Array,
    budget: int,
    leaves: int,
) -> None:
    """Begin simulations until each tree has so many `leaves` waiting, or has spent its budget."""
    notes, values = scratch(NOTES, np.int64), scratch(MAX_PLAYERS, np.float64)
    waiting.counts[:] = 0
    for tree in range(len(trees.roots)):
        state, before = trees.states[tree, 1], waiting.counts[0]
        while trees.begun[tree] < budget and waiting.counts[0] < before + leaves:
            copy_record(state, trees.states[tree, 0])
            notes[:], node = 0, trees.roots[tree]
            for block in range(_blocks(rules, state, plan.players) if len(trees.schedule) else 0):
                edge = _halving_edge(pool, trees, tree, node)
                notes[search.FIRST_EDGES + block], node = edge + 1, rows.next_block(pool, node)
            trees.begun[tree] += 1
            path = waiting.paths[waiting.counts[0]]
            worker = search.Worker(
                trees.states[tree], trees.streams[tree], trees.spaces[tree], path, played, notes
            )
            depth = search.descend(rules, pool, plan, worker, trees.roots[tree])
            if notes[search.LEAF] == search.UNJUDGED:  # take it back, and wait for the network
                for step in range(depth):
                    row(pool, path[step, 0], rows.VISITS)[path[step, 1]] -= 1
                trees.begun[tree] -= 1
                break
            if notes[search.LEAF] != NO_NODE:
                pool.ints[notes[search.LEAF] + rows.MARK] = 1
                _wait(rules, pool, state, plan.players, notes[search.LEAF], depth, waiting)
            else:  # the game is over, or a long run of forced moves has filled the tree's range
                search.play_out(rules, plan, state, worker.stream, played)
                search.scaled_returns(rules, plan, state, values)
                search.back_up(pool, plan, path[:depth], played, values, 0)


@kernel
def finish(
    pool: Pool, plan: search.Plan, waiting: Waiting, played: Array, priors: Array, judged: Array
) -> None:
    """Give the waiting nodes their priors, and back up their values. The game has two players."""
    values = scratch(MAX_PLAYERS, np.float64)
    for simulation in range(waiting.counts[0]):
        depth, first, blocks, question = waiting.about[simulation]
        node, lead, answers, pool.ints[first + rows.MARK] = first, 0.0, 0, 0
        for _ in range(blocks):
            actions, own = int_row(pool, node, rows.ACTION), row(pool, node, rows.PRIOR)
            if len(actions) > 1:
                total = 1e-30
                for action in actions:
                    total += priors[question, action]
                for edge in range(len(actions)):
                    own[edge] = priors[question, actions[edge]] / total
                lead += -judged[question] if pool.ints[node + rows.SEAT] else judged[question]
                question, answers = question + 1, answers + 1
            node = rows.next_block(pool, node)
        values[0] = 0.5 + 0.5 * lead / max(answers, 1)
        values[1], node = 1 - values[0], first
        for _ in range(blocks):
            pool.reals[node + rows.VALUE] = values[pool.ints[node + rows.SEAT]]
            node = rows.next_block(pool, node)
        search.back_up(pool, plan, waiting.paths[simulation, :depth], played, values, 0)


@kernel
def add_noise(
    rules: Rules, pool: Pool, players: int, trees: Trees, gammas: Array, share: float
) -> None:
    """Mix Dirichlet noise, made of these Gamma draws, into the roots' priors."""
    for tree, root in enumerate(trees.roots):
        node = int(root)
        for _ in range(_blocks(rules, trees.states[tree, 0], players)):
            priors, draws = row(pool, node, rows.PRIOR), gammas[tree, pool.ints[node + rows.SEAT]]
            total = 1e-30
            for edge in range(len(priors)):
                total += draws[edge]
            for edge in range(len(priors)):
                priors[edge] += share * (draws[edge] / total - priors[edge])
            node = rows.next_block(pool, node)


@kernel
def conclude(
    rules: Rules,
    pool: Pool,
    players: int,
    trees: Trees,
    policies: Array,
    actions: Array,
    values: Array,
) -> None:
    """For each seat to move: the policy to learn, the best action, and its value from -1 to 1."""
    scores = scratch(MAX_ACTIONS, np.float64)
    for tree, root in enumerate(trees.roots):
        node = int(root)
        for _ in range(_blocks(rules, trees.states[tree, 0], players)):
            seat, visits = pool.ints[node + rows.SEAT], row(pool, node, rows.VISITS)
            edges, most, top = int_row(pool, node, rows.ACTION), 0.0, -np.inf
            _improved_logits(pool, node, scores)
            for edge in range(len(edges)):
                most, top = max(most, visits[edge]), max(top, scores[edge])
            for edge in range(len(edges)):
                weight = np.exp(scores[edge] - top) if len(trees.schedule) else visits[edge]
                policies[tree, seat, edges[edge]] = weight
            best = _best_with_visits(pool, node, trees.gumbels[tree, seat], most, 0)
            actions[tree, seat] = edges[best]
            values[tree, seat] = 2 * row(pool, node, rows.TOTAL)[best] / max(visits[best], 1) - 1
            node = rows.next_block(pool, node)
