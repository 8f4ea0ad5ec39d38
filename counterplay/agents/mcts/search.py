"""One simulation: go down the tree, grow it, judge where it ends, and carry the result back up.

Read it from `simulate`, at the end. The package's docstring explains the four steps.
"""

import numpy as np

from counterplay.agents.compiled.sides.weights import SideWeights
from counterplay.agents.compiled.weights import Weights
from counterplay.agents.mcts import gumbel, judging, softmax
from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts.pool import NO_NODE, Pool, cell, int_row, row
from counterplay.agents.mcts.selection import REGRET_MATCHING, TUNED, select, update_regrets
from counterplay.agents.mcts.worker import (
    AT_ROOT,
    BALANCED,
    BUDGET,
    CURRENT,
    DONE,
    EDGE,
    FIRST_EDGES,
    FUSED,
    LEAF,
    NODE,
    OWNER,
    WORLD,
    Plan,
    Worker,
    blocks_in,
    member,
)
from counterplay.core import contract, moves
from counterplay.core.contract import CHANCE, EVERYONE, MAX_ACTIONS, MAX_PLAYERS, TERMINAL
from counterplay.kernels import atomics
from counterplay.kernels.hashing import combine
from counterplay.kernels.jit import Array, Real, Record, Rules, kernel
from counterplay.kernels.memory import copy_record, scratch

# In a shared tree, a node with more AMAF visits than _BUSY takes one sample in every _THINNING.
_BUSY = 4000
_THINNING = 8


@kernel(inline=True)
def add(pool: Pool, plan: Plan, index: int, amount: Real) -> None:
    if plan.shared:
        atomics.add(pool.reals, index, amount)
    else:
        pool.reals[index] += np.float32(amount)


# 1. Selection


@kernel(inline=True)
def select_move(
    pool: Pool, plan: Plan, worker: Worker, node: int, turn: int, depth: int
) -> tuple[int, int, Real]:
    """Take an edge for each seat that moves at this node, and add those edges to the path.

    Returns the move that they make up, the path's new length, and the last edge's earlier visits.

    With virtual loss, a visit counts on the way down and its value on the way up. In between it
    looks like a loss, which steers other threads elsewhere.
    """
    is_root = depth == 0
    move = 0
    while True:
        seat = pool.ints[node + rows.SEAT]
        if is_root and worker.notes[FIRST_EDGES + depth] > 0:
            edge = worker.notes[FIRST_EDGES + depth] - 1
        else:
            edge = select(pool, node, plan.selection, worker.stream)

        if depth == len(worker.path):
            raise ValueError("a game went on for longer than its max_length")
        worker.path[depth, NODE] = node
        worker.path[depth, EDGE] = edge
        depth += 1

        earlier_visits = pool.reals[cell(pool, node, rows.VISITS, edge)]
        if plan.virtual_loss:
            add(pool, plan, cell(pool, node, rows.VISITS, edge), 1.0)

        action = pool.ints[cell(pool, node, rows.ACTION, edge)]
        move += moves.share_of_move(turn, seat, action)
        if turn != EVERYONE or seat == plan.players - 1:
            return move, depth, earlier_visits
        node = rows.next_block(pool, node)


@kernel(inline=True)
def _play_move(rules: Rules, state: Record, move: int, stream: Array) -> np.uint64:
    """Play a move and draw the chance that follows. Returns the key of the child reached."""
    contract.apply(rules, state, move)
    key = combine(0, move)
    while contract.turn(rules, state) == CHANCE:
        outcome = contract.sample_chance(rules, state, stream)
        contract.apply_chance(rules, state, outcome)
        key = combine(key, outcome)
    return key


# 2. Expansion


@kernel
def new_node(rules: Rules, pool: Pool, plan: Plan, space: Array, state: Record) -> int:
    """An unpublished node for a state in which somebody moves, or NO_NODE if there is no room."""
    turn = contract.turn(rules, state)
    node = space[rows.NEXT]
    actions = scratch(MAX_ACTIONS, np.int64)
    for seat in range(plan.players):
        if moves.is_to_move(turn, seat):
            count = contract.distinct(rules, state, seat, actions)
            if rows.new_block(pool, space, seat, actions[:count]) == NO_NODE:
                space[rows.NEXT] = node  # give back the blocks of the earlier seats
                return NO_NODE
    if plan.priors:
        priors = row(pool, node, rows.PRIOR)
        softmax.fill_priors(rules, state, plan.table, actions[: len(priors)], priors)
    return node


@kernel(inline=True)
def expand(rules: Rules, pool: Pool, plan: Plan, worker: Worker, link: int, key: np.uint64) -> int:
    """Add a node for the worker's current state to the tree, at this link.

    Returns NO_NODE if there is no room, or if another thread got there first.
    """
    node = new_node(rules, pool, plan, worker.space, worker.states[CURRENT])
    if node == NO_NODE:
        return NO_NODE
    if not rows.publish(pool, link, key, node):
        worker.space[rows.NEXT] = node  # give its memory back
        return NO_NODE
    return node


@kernel(inline=True)
def _offers_choice(plan: Plan, worker: Worker, newest: int, turn: int) -> bool:
    """Whether the worker's newest node is bigger than one with a single edge for each seat."""
    size = worker.space[rows.NEXT] - newest
    return size > blocks_in(turn, plan.players) * rows.block_size(1)


@kernel(inline=True)
def descend(
    rules: Rules, pool: Pool, plan: Plan, sides: SideWeights | None, worker: Worker, node: int
) -> int:
    """Go down from the root by selection, and expand the tree where it ends.

    The moves are played on the worker's current state. Returns the length of its path.
    """
    state = worker.states[CURRENT]
    turn = contract.turn(rules, state)
    depth = 0
    while True:
        if sides is not None:
            judging.supply_priors(rules, pool, sides, state, node)
        move, depth, earlier_visits = select_move(pool, plan, worker, node, turn, depth)
        key = _play_move(rules, state, move, worker.stream)
        turn = contract.turn(rules, state)

        parent = worker.path[depth - 1, NODE]
        edge = worker.path[depth - 1, EDGE]
        if turn == TERMINAL or pool.reals[cell(pool, parent, rows.PROOF, edge)]:
            return depth  # the result is known

        link, node = rows.find_link(pool, cell(pool, parent, rows.CHILD, edge), key)
        if node == NO_NODE:
            if earlier_visits < plan.expand_after:
                return depth
            node = expand(rules, pool, plan, worker, link, key)
            if node == NO_NODE:
                return depth
            needs_network = plan.stop_at_leaf and _offers_choice(plan, worker, node, turn)
        else:  # a mark means that the network has not yet judged all of the node
            needs_network = plan.stop_at_leaf and pool.ints[node + rows.MARK] != 0

        if needs_network:
            worker.notes[LEAF] = node
            return depth


# 3. Evaluation, by a playout. For a network, see judging.py and batches.py.


@kernel
def play_out(rules: Rules, plan: Plan, state: Record, stream: Array, played: Array) -> None:
    """Play the game to its end with quick moves, and mark them in `played`."""
    if plan.playout == FUSED:
        contract.playout(rules, state, stream, played)
        return
    if plan.playout == BALANCED:
        softmax.play_out(rules, state, plan.table, stream, played)
        return
    turn = moves.settle(rules, state, stream)
    while turn != TERMINAL:
        move = moves.random_move(rules, state, turn, plan.players, stream)
        if turn != EVERYONE:
            played[turn, move] = 1
        contract.apply(rules, state, move)
        turn = moves.settle(rules, state, stream)


@kernel(inline=True)
def scaled_returns(rules: Rules, plan: Plan, state: Record, values: Array) -> None:
    """Fill `values[seat]` with the returns of a finished game, scaled to run from 0 to 1."""
    for seat in range(plan.players):
        values[seat] = (contract.payoff(rules, state, seat) - plan.worst) / (plan.best - plan.worst)


# 4. Backing up


@kernel(fastmath=True)
def back_up(pool: Pool, plan: Plan, path: Array, played: Array, values: Array, number: int) -> None:
    """Credit every edge of a path with its own seat's value. `number` is the simulation's."""
    for depth in range(len(path) - 1, -1, -1):
        node = path[depth, NODE]
        edge = path[depth, EDGE]
        seat = pool.ints[node + rows.SEAT]
        value = np.float32(values[seat])
        if not plan.virtual_loss:  # with it, `select_move` has counted the visit
            add(pool, plan, cell(pool, node, rows.VISITS, edge), 1.0)
        if plan.selection.rule == REGRET_MATCHING:
            update_regrets(pool, node, plan.selection, edge, value)
        elif plan.selection.rule == TUNED:
            add(pool, plan, cell(pool, node, rows.SQUARES, edge), value * value)
        add(pool, plan, cell(pool, node, rows.TOTAL, edge), value)
        if plan.selection.rave:
            _add_amaf(pool, plan, node, edge, played[seat], value, number)


@kernel(inline=True, fastmath=True)
def _add_amaf(
    pool: Pool, plan: Plan, node: int, edge: int, played: Array, value: Real, number: int
) -> None:
    """Credit every action that the seat played at any time: "all moves as first", or AMAF.

    Threads may lose a sample here. In a shared tree a busy node takes only every so many samples,
    at a greater weight. It has plenty, and threads would otherwise pass all of its rows back and
    forth each time.
    """
    actions = int_row(pool, node, rows.ACTION)
    played[actions[edge]] = 1
    visits = row(pool, node, rows.AMAF_VISITS)
    totals = row(pool, node, rows.AMAF_TOTAL)
    weight = np.float32(1)
    if plan.shared and visits[edge] > _BUSY:
        if number % _THINNING:
            return
        weight = np.float32(_THINNING)
    for other in range(len(actions)):
        hit = played[np.uint32(actions[other])] * weight  # 0 if not played; spares a branch
        visits[other] += hit
        totals[other] += hit * value


@kernel
def _back_up_proof(pool: Pool, path: Array, proof: float) -> bool:
    """Mark the path's last edge won (1) or lost (-1), then those that this decides.

    One won edge decides a node, but lost ones only if they all are. True if the root is decided.
    """
    for depth in range(len(path) - 1, -1, -1):
        node = path[depth, NODE]
        proofs = row(pool, node, rows.PROOF)
        proofs[path[depth, EDGE]] = proof
        if proof < 0:
            for other in proofs:
                if other >= 0:
                    return False
        if depth > 0:
            parent = path[depth - 1, NODE]
            if pool.ints[parent + rows.SEAT] != pool.ints[node + rows.SEAT]:
                proof = -proof
    return True


# The four steps together


@kernel(inline=True)
def set_out(
    rules: Rules, pool: Pool, plan: Plan, sides: SideWeights | None, worker: Worker, root: int
) -> int:
    """Begin a simulation, with selection and expansion. Returns the length of its path."""
    state = worker.states[CURRENT]
    copy_record(state, worker.states[AT_ROOT])
    worker.notes[LEAF] = NO_NODE
    if plan.selection.rave:
        worker.played[:] = 0
    if plan.considered:
        blocks = blocks_in(contract.turn(rules, state), plan.players)
        gumbel.choose_first_edges(pool, plan.considered, worker, root, blocks)
        if worker.notes[OWNER] != EVERYONE:
            worker.stream[0] = worker.stream[WORLD]
    return descend(rules, pool, plan, sides, worker, root)


@kernel(inline=True)
def finish(
    rules: Rules,
    pool: Pool,
    plan: Plan,
    network: Weights | None,
    sides: SideWeights | None,
    worker: Worker,
    depth: int,
) -> None:
    """End a simulation, with evaluation and backing up. A proven root ends the worker's budget."""
    state = worker.states[CURRENT]
    path = worker.path[:depth]
    last_node = path[-1, NODE]
    mover = pool.ints[last_node + rows.SEAT]
    proof = pool.reals[cell(pool, last_node, rows.PROOF, path[-1, EDGE])]
    ended_in_tree = contract.turn(rules, state) == TERMINAL

    values = scratch(MAX_PLAYERS, np.float64)  # [seat]: the simulation's result, from 0 to 1
    if proof:  # which only games for two have
        values[mover] = 1.0 if proof > 0 else 0.0
        values[1 - mover] = 1.0 - values[mover]
    elif ended_in_tree:
        scaled_returns(rules, plan, state, values)
    elif sides is not None:
        judging.give_value(rules, pool, sides, state, worker.notes[LEAF], values)
    elif network is None:
        play_out(rules, plan, state, worker.stream, worker.played)
        scaled_returns(rules, plan, state, values)
    else:
        judging.judge(rules, pool, network, state, worker.notes[LEAF], worker.stream, values)

    back_up(pool, plan, path, worker.played, values, worker.notes[DONE])
    worker.notes[DONE] += 1

    if plan.solver:
        is_certain = proof != 0 or (ended_in_tree and values[mover] in (0.0, 1.0))
        if is_certain and _back_up_proof(pool, path, 2 * values[mover] - 1):
            worker.notes[BUDGET] = 0


@kernel
def simulate(
    rules: Rules,
    pool: Pool,
    plan: Plan,
    crew: Worker,
    roots: Array,
    network: Weights | None,
    sides: SideWeights | None,
    count: int,
    stop: Array,
) -> None:
    """Run `count` simulations in each tree, within its budget, unless a thread sets `stop[0]`.

    Leaves are judged by the `network` of a board, by one of `sides`, or with neither by playouts.
    """
    for tree, root in enumerate(roots):
        worker = member(crew, tree)
        for _ in range(count):
            if worker.notes[DONE] >= worker.notes[BUDGET] or atomics.load(stop, 0):
                break
            depth = set_out(rules, pool, plan, sides, worker, root)
            finish(rules, pool, plan, network, sides, worker, depth)
