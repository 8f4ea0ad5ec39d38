"""The speed of Puyo."""

import shlex
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np

import counterplay as cp
from benchmarks.envs import batched_rate, filling_meter
from benchmarks.timing import Row, counting, per_second, rate, versus
from counterplay import contract
from counterplay.core import moves
from counterplay.envs.puyo import field as fields
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Rules

STEPS = 2_000_000
PAIR_BITS = 4  # two for the colour of each puyo
PAIRS = 1 << PAIR_BITS


@cp.kernel
def place_pairs(stream: Array, count: int) -> int:
    """Place random pairs at random and resolve them, starting again whenever the player dies."""
    field = fields.Field(0, 0, 0)
    total = 0  # returned so that the compiler cannot leave the work out
    while count:
        dice = rng.below(stream, fields.PLACEMENTS * PAIRS)
        placement = dice >> PAIR_BITS
        pair = dice & (PAIRS - 1)
        if (fields.fitting(field) >> placement) & 1:
            field, _, score = fields.resolved(fields.with_pair(field, placement, pair), 0)
            total += score
            count -= 1
            if fields.is_buried(field):
                field = fields.Field(0, 0, 0)
    return total


@cp.kernel
def play_turns(rules: Rules, states: Array, stream: Array, count: int) -> int:
    state = states[0]
    turn = contract.TERMINAL
    for _ in range(count):
        if turn == contract.TERMINAL:
            moves.restart(rules, state)
            turn = moves.settle(rules, state, stream)
        contract.apply(rules, state, moves.random_move(rules, state, turn, 2, stream))
        turn = moves.settle(rules, state, stream)
    return count


def run(arguments: Namespace) -> Iterator[Row]:
    game = cp.load("puyo")
    stream = rng.new_stream(0)
    work = "Puyo placements, resolved"
    ours = partial(rate, counting(lambda: place_pairs(stream, STEPS), STEPS))
    if arguments.puyoai:
        command = shlex.split(arguments.puyoai)
        yield versus(work, ours, "puyoai", lambda: float(subprocess.check_output(command)))
    else:
        yield Row(work, per_second(ours()))

    states = np.zeros(1, game.state_dtype)
    turns = rate(lambda: play_turns(game.rules, states, stream, STEPS))
    yield Row("Puyo turns, without observations", per_second(turns))

    batched = partial(batched_rate, "puyo")
    yield versus("Puyo batched", batched, "filling the array", filling_meter("puyo"))
