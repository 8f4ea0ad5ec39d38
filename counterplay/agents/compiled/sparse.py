"""Torch layers over the live cells alone. Torch's own would work on whole grids, and take five
times as long.

Vectors are [live cell, channel]. `neighbours` is [live cell, tap]: the number of that live cell,
or -1 if it is none. Taps go row by row, so a cell is at the opposite tap of its neighbour.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from counterplay.agents.compiled.weights import TAPS
from counterplay.kernels.jit import Array, kernel
from counterplay.kernels.memory import flat
from counterplay.kernels.simd import LANES, load, multiply_add, splat, store


@kernel
def _mix(vectors: Array, neighbours: Array, by_tap: Array, out: Array) -> None:
    packs = vectors.shape[1] // LANES
    for live in range(len(neighbours)):
        for pack in range(packs):
            sums = splat(0)
            for tap in range(TAPS):
                other = neighbours[live, tap]
                weight = load(flat(by_tap), tap * packs + pack) * splat(other >= 0)
                sums = multiply_add(weight, load(flat(vectors), max(other, 0) * packs + pack), sums)
            store(flat(out), live * packs + pack, sums)


@kernel
def _add_tap_gradients(vectors: Array, neighbours: Array, gradients: Array, out: Array) -> None:
    packs = vectors.shape[1] // LANES
    for live in range(len(neighbours)):
        for pack in range(packs):
            gradient = load(flat(gradients), live * packs + pack)
            for tap in range(TAPS):
                other = neighbours[live, tap]
                seen = load(flat(vectors), max(other, 0) * packs + pack) * splat(other >= 0)
                index = tap * packs + pack
                store(flat(out), index, multiply_add(gradient, seen, load(flat(out), index)))


@kernel
def _add_row_gradients(rows: Array, gradients: Array, out: Array) -> None:
    packs = gradients.shape[1] // LANES
    for live in range(len(rows)):
        for pack in range(packs):
            gradient = load(flat(gradients), live * packs + pack)
            for row in rows[live]:
                index = row * packs + pack
                store(flat(out), index, load(flat(out), index) + gradient)


def as_array(tensor: Tensor) -> Array:
    return tensor.detach().float().cpu().contiguous().numpy()


def _mixed(vectors: Tensor, neighbours: Array, by_tap: Tensor) -> Tensor:
    out = torch.empty(vectors.shape)
    _mix(as_array(vectors), neighbours, as_array(by_tap), out.numpy())
    return out.to(vectors)


class Depthwise(torch.autograd.Function):
    """Each channel becomes the sum of the neighbours' same channel, weighted by `by_tap`."""

    @staticmethod
    def forward(context: Any, vectors: Tensor, neighbours: Array, by_tap: Tensor) -> Tensor:
        context.save_for_backward(vectors, by_tap)
        context.neighbours = neighbours
        return _mixed(vectors, neighbours, by_tap)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor]:
        (gradient,) = gradients
        vectors, by_tap = context.saved_tensors
        of_taps = np.zeros(by_tap.shape, np.float32)
        _add_tap_gradients(as_array(vectors), context.neighbours, as_array(gradient), of_taps)
        of_vectors = _mixed(gradient, context.neighbours, by_tap.flip(0))
        return of_vectors, None, torch.from_numpy(of_taps).to(by_tap)


class SumOfRows(torch.autograd.Function):
    """For each live cell, the sum of the rows of a table that `rows[live cell]` lists."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Array) -> Tensor:
        context.table_shape = table.shape
        context.rows = rows
        return functional.embedding_bag(torch.from_numpy(rows).to(table.device), table, mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        (gradient,) = gradients
        of_table = np.zeros(context.table_shape, np.float32)
        _add_row_gradients(context.rows, as_array(gradient), of_table)
        return torch.from_numpy(of_table).to(gradient), None
