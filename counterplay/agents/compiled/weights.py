"""The weights of a compiled network: their shapes in a file, and their layout for the kernels."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from counterplay.core.encoding import FACTS, MAX_CELLS
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.kernels.memory import aligned_zeros
from counterplay.kernels.simd import LANES

DESIGN = "compiled"  # its name among the networks
TAPS = 9  # a cell and the eight around it
HIDDEN = 32  # the width of the head's layers
# What is kept of a negative sum. With none, a channel that is always negative learns no more, and a
# small network loses a third of its channels that way.
LEAK = 0.125
POOLING = 0.125  # the weight of each cell in the head's sum
MAX_CHANNELS = 128
MAX_FRAME = 256  # cells, with a border all round
BITS = ((np.arange(256)[:, None] >> np.arange(8)) & 1).astype(np.float32)  # [a byte's value, bit]


class Weights(NamedTuple):
    """Each array of weights is flat, with its rows in whole packs.

    Where a layer has a bias, that is one more row after those of its inputs.
    """

    rows: int  # of the grid
    columns: int
    kinds: int
    packs: int  # in a cell's vector
    blocks: int
    head_logits: int  # 0 if the cells give them
    steps: Array  # [way of turning the grid, tap]: from a cell of the frame to that neighbour
    by_kind: Array  # [tap, kind, channel]
    by_facts: Array  # [byte, its value, channel]
    depthwise: Array  # [block, tap or bias, channel]
    pointwise: Array  # [block, channel or bias, channel]
    policy: Array  # [channel]
    first_hidden: Array  # [channel or bias, HIDDEN]
    second_hidden: Array  # [HIDDEN or bias, HIDDEN]
    outputs: Array  # [HIDDEN or bias, the value and then any logits]


def fits(game: Game, channels: int) -> bool:
    """Whether the game can have a compiled network of this width."""
    if game.encoding is None:
        return False
    _, rows, columns = game.observation_shape
    frame = (rows + 2) * (columns + 2)
    return rows * columns <= MAX_CELLS and frame <= MAX_FRAME and channels <= MAX_CHANNELS


def shapes(game: Game, channels: int, blocks: int) -> dict[str, tuple[int, ...]]:
    """Of the arrays in a file, which are the parameters of the torch module."""
    if game.encoding is None or not fits(game, channels):
        raise ValueError(
            f"network={DESIGN} is for NoGo and Puyo with at most {MAX_CHANNELS} filters, "
            f"not {game.spec} with {channels}"
        )
    channels = in_whole_packs(channels)
    has_action_for_each_cell = game.num_actions == math.prod(game.observation_shape[1:])
    head_logits = 0 if has_action_for_each_cell else game.num_actions
    return {
        "by_kind": (TAPS, game.encoding.kinds, channels),
        "by_fact": (FACTS, channels),
        "depthwise": (blocks, TAPS + 1, channels),
        "pointwise": (blocks, channels + 1, channels),
        "policy": (channels,),
        "first_hidden": (channels + 1, HIDDEN),
        "second_hidden": (HIDDEN + 1, HIDDEN),
        "outputs": (HIDDEN + 1, 1 + head_logits),
    }


def steps_of(game: Game) -> Array:
    """[way of turning the grid, tap]: the step to that neighbour, on the grid with its border.

    Looking at the neighbours in another order is the same as turning the whole grid.
    """
    width = game.observation_shape[2] + 2
    square = np.add.outer([-width, 0, width], [-1, 0, 1])
    turned = [np.rot90(side, quarters) for side in (square, square.T) for quarters in range(4)]
    can_turn = game.encoding is not None and game.encoding.can_turn
    return np.array(turned if can_turn else turned[:1], np.int64).reshape(-1, TAPS)


def laid_out(game: Game, arrays: Mapping[str, Array]) -> Weights:
    """From arrays that have the `shapes` for this game."""
    _, rows, columns = game.observation_shape
    _, kinds, channels = arrays["by_kind"].shape
    by_facts = BITS @ arrays["by_fact"].reshape(2, 8, channels)
    return Weights(
        rows=rows,
        columns=columns,
        kinds=kinds,
        packs=channels // LANES,
        blocks=len(arrays["depthwise"]),
        head_logits=arrays["outputs"].shape[1] - 1,
        steps=steps_of(game),
        by_kind=packed(arrays["by_kind"]),
        by_facts=packed(by_facts),
        depthwise=packed(arrays["depthwise"]),
        pointwise=packed(arrays["pointwise"]),
        policy=packed(arrays["policy"]),
        first_hidden=packed(arrays["first_hidden"]),
        second_hidden=packed(arrays["second_hidden"]),
        outputs=packed(arrays["outputs"]),
    )


def in_whole_packs(count: int) -> int:
    return math.ceil(count / LANES) * LANES


def packed(array: Array) -> Array:
    """Flat, with each row filled up to whole packs."""
    *outer, width = array.shape
    shape = (*outer, in_whole_packs(width))
    flat = aligned_zeros(math.prod(shape), np.float32)
    flat.reshape(shape)[..., :width] = array
    return flat
