"""The compiled network in torch, for training. It gives the same outputs as `forward.judge`."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from counterplay.agents.compiled import weights
from counterplay.agents.compiled.sparse import Depthwise, SumOfRows
from counterplay.agents.compiled.weights import BITS, LEAK, POOLING, TAPS
from counterplay.core.encoding import FACTS
from counterplay.core.game import Game
from counterplay.kernels.jit import Array

SMALL = 0.3  # of the usual size, for the first weights of a layer whose outputs are added up


class Compilable(nn.Module):
    """A network that kernels can run too. A subclass is made from `(game, filters, blocks)`."""

    def __init__(self, game: Game, first_weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.game = game
        for name, tensor in first_weights.items():
            self.register_parameter(name, nn.Parameter(tensor))

    def holding(self, arrays: Mapping[str, Array]) -> Self:
        """Itself, with these weights."""
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return self.eval()

    def arrays(self) -> dict[str, Array]:
        """A copy of its weights."""
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def matrices(self) -> list[Tensor]:
        """The weights of the inner layers that connect every channel to every other."""
        raise NotImplementedError


class CompiledModule(Compilable):
    """Maps observations to (logits, values). In training it turns the grid anew for each batch."""

    by_kind: Tensor
    by_fact: Tensor
    depthwise: Tensor
    pointwise: Tensor
    policy: Tensor
    first_hidden: Tensor
    second_hidden: Tensor
    outputs: Tensor

    def __init__(self, game: Game, filters: int, blocks: int) -> None:
        shapes = weights.shapes(game, filters, blocks)
        super().__init__(game, {name: _first_weights(name, shapes[name]) for name in shapes})
        self._steps = weights.steps_of(game)

    def matrices(self) -> list[Tensor]:
        return [self.pointwise, self.first_hidden, self.second_hidden]

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        turning = int(torch.randint(len(self._steps), ())) if self.training else 0
        kinds, facts = self.game.encoded(observations.detach().float().cpu().numpy())
        return self.judge(kinds, facts, turning)

    def judge(self, kinds: Array, facts: Array, turning: int) -> tuple[Tensor, Tensor]:
        """From kinds and facts, each [position, cell]. Vectors here are [live cell, channel]."""
        count, area = kinds.shape
        framed_facts = self._framed(facts)
        places = np.flatnonzero(framed_facts)
        around = places[:, None] + self._steps[turning]  # [live cell, tap]
        vectors = self._first_layer(self._framed(kinds)[around], framed_facts[places])

        numbers = np.full(len(framed_facts), -1)  # [place]: of the live cell there
        numbers[places] = np.arange(len(places))
        neighbours = numbers[around]
        for depthwise, pointwise in zip(self.depthwise, self.pointwise, strict=True):
            mixed = Depthwise.apply(vectors, neighbours, depthwise[:TAPS]) + depthwise[TAPS]
            vectors = activated(dense(pointwise, activated(mixed)).add_(vectors))

        where = torch.from_numpy(np.flatnonzero(facts)).to(vectors.device)  # position * area + cell
        pooled = vectors.new_zeros(count, vectors.shape[1]).index_add_(0, where // area, vectors)
        hidden = dense(self.first_hidden, activated(pooled * POOLING))
        hidden = dense(self.second_hidden, activated(hidden))
        outputs = dense(self.outputs, activated(hidden))
        logits = outputs[:, 1:]
        if not logits.shape[1]:
            logits = vectors.new_zeros(count * area).index_copy_(0, where, vectors @ self.policy)
        return logits.reshape(count, self.game.num_actions), outputs[:, 0].tanh()

    def _framed(self, by_cell: Array) -> Array:
        """All the positions' grids, each with a border of zeros, as one flat array."""
        grids = by_cell.reshape(-1, *self.game.observation_shape[1:])
        return np.pad(grids, [(0, 0), (1, 1), (1, 1)]).ravel()

    def _first_layer(self, kinds_around: Array, facts: Array) -> Tensor:
        """One table holds a row for each tap and kind, and then for each byte and its value."""
        _, kinds, channels = self.by_kind.shape
        by_facts = torch.from_numpy(BITS).to(self.by_fact) @ self.by_fact.view(2, 8, channels)
        table = torch.cat([self.by_kind.flatten(0, 1), by_facts.flatten(0, 1)])
        first_rows = np.append(np.arange(TAPS + 1) * kinds, TAPS * kinds + 256)
        rows = np.column_stack([kinds_around, facts & 255, facts >> 8]) + first_rows
        return activated(SumOfRows.apply(table, rows))


def activated(sums: Tensor) -> Tensor:
    """In place."""
    return nn.functional.leaky_relu_(sums, LEAK)


def dense(layer: Tensor, inputs: Tensor) -> Tensor:
    """The layer's last row is its bias."""
    return torch.addmm(layer[-1], inputs, layer[:-1])


def _first_weights(name: str, shape: tuple[int, ...]) -> Tensor:
    """Random, and of a size that keeps each layer's outputs about as large as its inputs."""
    noise = torch.randn(shape)
    if name in ("by_kind", "by_fact"):
        return noise / math.sqrt(TAPS + FACTS)
    if name == "policy":
        return noise * SMALL / math.sqrt(shape[0])
    noise[..., -1, :] = 0  # the bias
    scale = SMALL if name in ("pointwise", "outputs") else 1
    return noise * scale * math.sqrt(2 / shape[-2])
