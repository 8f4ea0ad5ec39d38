"""The network of sides in torch, for training. It gives the same outputs as `forward.py`."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from counterplay.agents.compiled.module import SMALL, Compilable, activated, dense
from counterplay.agents.compiled.sides import weights
from counterplay.agents.compiled.sides.forward import MAX_BITS, NO_LOGIT, add_rows, list_set_bits
from counterplay.agents.compiled.sparse import as_array
from counterplay.core import contract
from counterplay.core.contract import MAX_ACTIONS
from counterplay.core.encoding import AS_IT_IS
from counterplay.core.game import Game
from counterplay.kernels.jit import Array, Rules, kernel
from counterplay.kernels.memory import flat, scratch, window
from counterplay.kernels.simd import LANES, load, store

_USUAL_BITS = 100  # that are set in a description


class SidesModule(Compilable):
    """Maps observations to (logits, values)."""

    of_side: Tensor
    summary: Tensor
    outlook: Tensor
    hidden: Tensor
    merit: Tensor
    of_action: Tensor
    context: Tensor
    action_hidden: Tensor
    logit: Tensor

    def __init__(self, game: Game, filters: int, blocks: int = 0) -> None:
        shapes = weights.shapes(game, filters)
        super().__init__(game, {name: _first_weights(name, shapes[name]) for name in shapes})

    def matrices(self) -> list[Tensor]:
        return [self.summary, self.outlook, self.hidden, self.context, self.action_hidden]

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        states = self.game.states_shown(as_array(observations))
        return self.judge(self.game, states, np.zeros(len(states), np.int64))

    def judge(self, game: Game, states: Array, seats: Array) -> tuple[Tensor, Tensor]:
        """For each state's seat, under these rules. A *choice* is one of its distinct actions."""
        count = len(states)
        sides = np.empty((count, 2, game.side_words), np.int64)
        results = np.empty((count * game.num_actions, game.side_words), np.int64)  # [choice, word]
        cells = np.empty(len(results), np.int64)  # [choice]: position * actions + action
        choices = game.call(_describe_all, states, seats, game.num_actions, sides, results, cells)

        first = activated(_SumOfBits.apply(self.of_side, sides.reshape(2 * count, -1)))
        summaries = activated(dense(self.summary, first)).view(count, 2, -1)  # the seat's first
        both = torch.cat([summaries, summaries.flip(1)], dim=2).flatten(0, 1)
        outlooks = activated(dense(self.outlook, both))
        merits = (activated(dense(self.hidden, outlooks)) @ self.merit).view(count, 2)

        where = torch.from_numpy(cells[:choices]).to(merits.device)
        contexts = dense(self.context, outlooks[::2]).index_select(0, where // game.num_actions)
        first = activated(_SumOfBits.apply(self.of_action, results[:choices]) + contexts)
        found = activated(dense(self.action_hidden, first)) @ self.logit
        logits = found.new_full([len(results)], NO_LOGIT).index_copy_(0, where, found)
        return logits.view(count, game.num_actions), (merits[:, 0] - merits[:, 1]).tanh()


@kernel
def _describe_all(
    rules: Rules,
    states: Array,
    seats: Array,
    width: int,
    sides: Array,
    results: Array,
    cells: Array,
) -> int:
    """Fill the last three, and return the number of choices."""
    actions = scratch(MAX_ACTIONS, np.int64)
    choices = 0
    for row, seat in enumerate(seats):
        state = states[row]
        contract.describe(rules, state, seat, AS_IT_IS, sides[row, 0])
        contract.describe(rules, state, 1 - seat, AS_IT_IS, sides[row, 1])
        for action in window(actions, 0, contract.distinct(rules, state, seat, actions)):
            contract.describe(rules, state, seat, action, results[choices])
            cells[choices] = row * width + action
            choices += 1
    return choices


@kernel
def _sum_rows(table: Array, words: Array, out: Array) -> None:
    for row in range(len(words)):
        add_rows(flat(table), words[row], out[row])


@kernel
def _add_gradients(words: Array, gradients: Array, out: Array) -> None:
    bits = scratch(MAX_BITS, np.int64)
    packs = gradients.shape[1] // LANES
    for row in range(len(words)):
        for bit in window(bits, 0, list_set_bits(words[row], bits)):
            for pack in range(packs):
                index = bit * packs + pack
                store(flat(out), index, load(flat(out), index) + load(gradients[row], pack))


class _SumOfBits(torch.autograd.Function):
    """For each row of `words[row, word]`, the sum of a table's rows for the bits that are set."""

    @staticmethod
    def forward(context: Any, table: Tensor, words: Array) -> Tensor:
        context.table_shape = table.shape
        context.words = words
        out = torch.zeros(len(words), table.shape[1])
        _sum_rows(as_array(table), words, out.numpy())
        return out.to(table)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        (gradient,) = gradients
        of_table = torch.zeros(context.table_shape)
        _add_gradients(context.words, as_array(gradient), of_table.numpy())
        return of_table.to(gradient), None


def _first_weights(name: str, shape: tuple[int, ...]) -> Tensor:
    """Random, and of a size that keeps each layer's outputs about as large as its inputs."""
    noise = torch.randn(shape)
    if name in ("of_side", "of_action"):
        return noise * SMALL / math.sqrt(_USUAL_BITS)  # so that a rare bit's row does little harm
    if len(shape) == 1:
        return noise * SMALL / math.sqrt(shape[0])
    noise[-1] = 0  # the bias
    return noise * math.sqrt(2 / shape[0])
