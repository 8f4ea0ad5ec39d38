"""How gradients become new weights: by AdamW, and for a compiled network's matrices by Muon.

Muon (Jordan et al. 2024) moves a matrix equally far in every direction that its gradients have
taken of late, the rare ones too. A small network learns more from the same positions that way.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from counterplay.agents.alphazero.torch_brain import arrays_of, fill
from counterplay.agents.compiled.module import Compilable
from counterplay.core import storage
from counterplay.kernels.jit import Array

_MOMENTUM = 0.95
_STEP = 0.3  # the usual size of one weight's step, in rates; AdamW's is about the same
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # of x, x**3 and x**5; repeated, it takes (0, 1] near to 1
_REPEATS = 5


class Optimiser:
    def __init__(self, network: nn.Module, weight_decay: float, **adam: Any) -> None:
        """The keywords are further options of AdamW."""
        self.rate = 0.0
        self._network = network
        self._weight_decay = weight_decay
        self._adam = torch.optim.AdamW(network.parameters(), weight_decay=weight_decay, **adam)
        compiled = [part for part in network.modules() if isinstance(part, Compilable)]
        matrices = [matrix for part in compiled for matrix in part.matrices()]
        self._momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}

    @torch.no_grad()
    def step(self) -> None:
        """Use the gradients that the network holds."""
        for matrix, momentum in self._momenta.items():
            if matrix.grad is None:  # the network has no blocks
                continue
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = evened_out(matrix.grad.lerp(momentum, _MOMENTUM))
            matrix *= 1 - self.rate * self._weight_decay
            matrix -= self.rate * _STEP * math.sqrt(matrix.shape[-1]) * direction
            matrix.grad = None  # so that AdamW leaves it alone
        self._adam.param_groups[0]["lr"] = self.rate
        self._adam.step()

    def arrays(self) -> dict[str, Array]:
        """What it remembers, under names such as "3/step" for the network's fourth parameter."""
        arrays = {}
        for number, parameter in enumerate(self._network.parameters()):
            state = self._adam.state.get(parameter, {})
            if parameter in self._momenta:
                state = {"momentum": self._momenta[parameter]}
            for name, tensor in state.items():
                arrays[f"{number}/{name}"] = tensor.cpu().numpy().ravel()
        return arrays

    def restore(self, arrays: storage.Parts) -> None:
        fused = self._adam.defaults["fused"]  # which counts its steps beside the weights
        for number, parameter in enumerate(self._network.parameters()):
            stored = arrays.below(f"{number}/")
            if parameter in self._momenta:
                self._momenta[parameter] = _shaped_like(parameter, stored, "momentum")
            elif stored:
                (steps,) = stored.array("step", "f4", 1)
                self._adam.state[parameter] = {
                    "step": torch.tensor(steps.clip(1), device=parameter.device if fused else None),
                    "exp_avg": _shaped_like(parameter, stored, "exp_avg"),
                    "exp_avg_sq": _shaped_like(parameter, stored, "exp_avg_sq"),
                }


class Trainee:
    """A module with its optimiser."""

    def __init__(self, module: nn.Module, momentum: float = 0.9) -> None:
        self.module = module
        self._optimiser = Optimiser(module, weight_decay=0, fused=True, betas=(momentum, 0.999))
        self._parameters = list(module.parameters())

    def descend(self, loss: Tensor, rate: float) -> None:
        if not math.isfinite(loss.item()):
            raise ValueError(
                "the loss is no longer finite; the last round's checkpoint is kept, and a lower "
                "rate may help"
            )
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        self._optimiser.rate = rate
        self._optimiser.step()

    def arrays(self, name: str) -> dict[str, Array]:
        weights = storage.under(f"{name}/weights/", arrays_of(self.module))
        return weights | storage.under(f"{name}/optimiser/", self._optimiser.arrays())

    def restore(self, name: str, arrays: storage.Parts) -> None:
        fill(self.module, arrays.below(f"{name}/weights/"), arrays.path)
        self._optimiser.restore(arrays.below(f"{name}/optimiser/"))


def evened_out(matrices: Tensor) -> Tensor:
    """[..., row, column]: each with its own singular vectors, and singular values near to 1."""
    linear, cubic, quintic = _POLYNOMIAL
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-9)
    for _ in range(_REPEATS):
        square = matrices.mT @ matrices
        matrices = linear * matrices + matrices @ (cubic * square + quintic * square @ square)
    return matrices


def _shaped_like(parameter: Tensor, stored: storage.Parts, name: str) -> Tensor:
    flat = torch.tensor(stored.array(name, stored[name].dtype, parameter.numel()))
    return flat.reshape(parameter.shape).to(parameter)
