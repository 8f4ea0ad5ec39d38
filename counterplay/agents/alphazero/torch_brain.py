"""The `Brain` of a torch module, and the arrays in which a file holds one."""

import copy
from typing import Any, Self

import torch
from torch import nn

from counterplay.agents.alphazero import networks
from counterplay.agents.alphazero.brains import Brain, compiled_brain, priors_and_values
from counterplay.agents.compiled.module import Compilable
from counterplay.agents.mcts.evaluators import Batched, Evaluator
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.support.files import PathLike


def brain_of(game: Game, module: nn.Module, device: str = "cpu", precision: str = "auto") -> Brain:
    """With the module's weights as they are now."""
    if isinstance(module, Compilable):
        return compiled_brain(game)(game, module.arrays())
    return TorchBrain(game, module, device, precision)


class TorchBrain:
    """A frozen copy of a network, made cheap to run: batch norm folded in, and fewer bits."""

    def __init__(self, game: Game, module: nn.Module, device: str, precision: str) -> None:
        self.module = module
        self._game = game
        self._device = networks.checked_device(device)
        self._channels_last = networks.is_convolutional(module)
        if precision == "auto":
            is_native = self._device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
            precision = "bfloat16" if is_native and self._channels_last else "float32"
        self._type = getattr(torch, precision)

        self._network = copy.deepcopy(module).eval()
        networks.fold_batch_norms(self._network)
        self._network.to(self._device, self._type)
        if self._channels_last:
            self._network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def __call__(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        count = len(observations)
        inputs = torch.from_numpy(observations).to(self._device, self._type)
        if self._channels_last:
            inputs = networks.laid_out(_padded(inputs))
        logits, values = (part[:count].float().cpu().numpy() for part in self._network(inputs))
        return priors_and_values(logits, values, masks)

    def evaluator(self, leaves: int, cache: int) -> Evaluator:
        return Batched(self._game, self, leaves, cache)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it never changes


def _padded(batch: torch.Tensor) -> torch.Tensor:
    """The batch filled up to one of a few sizes, since convolutions plan anew for each size."""
    count = len(batch)
    step = 1 << max(count.bit_length() - 3, 0)  # four sizes between one power of two and the next
    return torch.cat([batch, batch[: -count % step]])


def arrays_of(module: nn.Module) -> dict[str, Array]:
    """Its weights, as a file holds them. A single number becomes an array of one."""
    return {
        name: tensor.cpu().numpy().reshape(tensor.shape or 1)
        for name, tensor in module.state_dict().items()
    }


def fill(module: nn.Module, stored: dict[str, Array], path: PathLike) -> None:
    """Give the module the weights that were read from a file."""
    own = arrays_of(module)
    for name in sorted({*stored, *own}):
        if name not in stored or name not in own or stored[name].shape != own[name].shape:
            raise ValueError(f"{path} does not fit this network: they differ in {name}")
    for name, tensor in module.state_dict().items():
        tensor.copy_(torch.from_numpy(stored[name]).reshape(tensor.shape))
