"""`Brain`: a network with fixed weights, as play and self-play use it, compiled or in torch."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from counterplay.agents.compiled import forward, weights
from counterplay.agents.compiled.sides import forward as side_forward
from counterplay.agents.compiled.sides import weights as side_weights
from counterplay.agents.mcts.evaluators import Compiled, CompiledSides, Evaluator
from counterplay.core.game import Game
from counterplay.kernels.jit import Array

if TYPE_CHECKING:
    from torch import nn

    from counterplay.agents.compiled.module import Compilable

_LARGEST_LOGIT = 1e30  # infinite ones would give NaN


class Brain(Protocol):
    @property
    def module(self) -> "nn.Module":
        """The network in torch."""

    def __call__(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Priors [observation, action] over the legal actions, and values [observation]."""

    def evaluator(self, leaves: int, cache: int) -> Evaluator:
        """For a search. The arguments are those of `Batched`."""


def priors_and_values(logits: Array, values: Array, masks: Array) -> tuple[Array, Array]:
    """A brain's answer, from a network's outputs."""
    if np.isnan(logits).any() or not np.isfinite(values).all():
        raise ValueError("the network gave NaN")
    logits = np.where(masks, logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT), -np.inf)
    priors = np.exp(logits - logits.max(axis=1, keepdims=True))
    return priors / priors.sum(axis=1, keepdims=True), values.reshape(len(masks)).clip(-1, 1)


class _InKernels:
    """The brain of a compiled network. It imports torch only if its `module` is asked for."""

    layout: Any  # the file of its design that has `fits`, `shapes` and `laid_out`

    def __init__(self, game: Game, arrays: Mapping[str, Array]) -> None:
        self._game = game
        self._arrays = arrays
        self.weights = self.layout.laid_out(game, arrays)

    @cached_property
    def module(self) -> "nn.Module":
        import torch

        with torch.random.fork_rng(devices=[]):
            return self._new_module().holding(self._arrays)

    def _new_module(self) -> "Compilable":
        raise NotImplementedError

    def _judge_all(self, observations: Array, logits: Array, values: Array) -> None:
        raise NotImplementedError

    def __call__(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        logits = np.empty(masks.shape, np.float32)
        values = np.empty(len(masks), np.float32)
        self._judge_all(observations, logits, values)
        return priors_and_values(logits, values, masks)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it never changes


class CompiledBrain(_InKernels):
    """For a game that shows a board."""

    layout = weights

    def _new_module(self) -> "Compilable":
        from counterplay.agents.compiled.module import CompiledModule

        return CompiledModule(self._game, len(self._arrays["policy"]), self.weights.blocks)

    def _judge_all(self, observations: Array, logits: Array, values: Array) -> None:
        forward.judge_all(self.weights, *self._game.encoded(observations), logits, values)

    def evaluator(self, leaves: int, cache: int) -> Evaluator:
        return Compiled(self.weights)


class SidesBrain(_InKernels):
    """For a game that shows two sides."""

    layout = side_weights

    def _new_module(self) -> "Compilable":
        from counterplay.agents.compiled.sides.module import SidesModule

        return SidesModule(self._game, self.weights.filters)

    def _judge_all(self, observations: Array, logits: Array, values: Array) -> None:
        states = self._game.states_shown(observations)
        self._game.call(side_forward.judge_all, self.weights, states, logits, values)

    def evaluator(self, leaves: int, cache: int) -> Evaluator:
        return CompiledSides(self.weights)


def compiled_brain(game: Game) -> type[CompiledBrain | SidesBrain]:
    """The kind that `network=compiled` means in this game."""
    return SidesBrain if game.side_words else CompiledBrain
