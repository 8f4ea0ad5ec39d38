"""Policy-value networks. Each maps observations to (logits, the observer's value from -1 to 1).

A logit is an action's score, whose softmax is its probability. Stored files name the arrays by
these modules' attributes, and a seed's weights depend on the order in which the layers are made.
"""

import copy
import math
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from counterplay.agents.alphazero.former import Former as Evaluator  # noqa: F401
from counterplay.agents.compiled.module import CompiledModule
from counterplay.agents.compiled.sides.module import SidesModule
from counterplay.agents.compiled.weights import DESIGN
from counterplay.agents.nets import forking  # noqa: F401
from counterplay.core.game import Game
from counterplay.support.errors import unknown
from counterplay.support.names import resolved

Outputs = tuple[torch.Tensor, torch.Tensor]  # logits [batch, action], and values [batch]

_DENSE = 128  # the width of the last hidden layer in `resnet` and `cnn`


class _Convolution(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, size: int = 3) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False), nn.BatchNorm2d(outputs)
        )


class _Residual(nn.Module):
    def __init__(self, filters: int) -> None:
        super().__init__()
        self.first = _Convolution(filters, filters)
        self.second = _Convolution(filters, filters)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        change = self.second(self.first(planes).relu_())
        return change.add_(planes).relu_()


def _tower(game: Game, filters: int, blocks: int) -> nn.Sequential:
    stem = _Convolution(game.observation_shape[0], filters)
    return nn.Sequential(stem, nn.ReLU(inplace=True), *(_Residual(filters) for _ in range(blocks)))


class _DenseHeads(nn.Module):
    """One layer on a body's features gives the value, and then the logits."""

    def __init__(self, body: nn.Module, features: int, game: Game) -> None:
        super().__init__()
        self.body = body
        self.heads = nn.Linear(features, 1 + game.num_actions)

    def forward(self, observations: torch.Tensor) -> Outputs:
        outputs = self.heads(self.body(observations))
        return outputs[:, 1:], outputs[:, 0].tanh()


class _Spatial(nn.Module):
    """A ResNet whose policy keeps track of where things are, which average pooling forgets."""

    def __init__(self, game: Game, filters: int, blocks: int) -> None:
        super().__init__()
        area = game.observation_size // game.observation_shape[0]
        self.tower = _tower(game, filters, blocks)
        if game.num_actions == area:  # an action for each point
            self.policy = nn.Sequential(nn.Conv2d(filters, 1, 1), nn.Flatten())
        else:
            self.policy = nn.Sequential(
                _Convolution(filters, 8, 1),
                nn.ReLU(),
                nn.Flatten(),
                nn.Linear(8 * area, game.num_actions),
            )
        self.value = nn.Sequential(nn.Linear(filters, 64), nn.ReLU(), nn.Linear(64, 1), nn.Tanh())

    def forward(self, observations: torch.Tensor) -> Outputs:
        planes = self.tower(observations)
        return self.policy(planes), self.value(planes.mean(dim=(2, 3)))[:, 0]


class _Clues(nn.Module):
    """Small dense layers on a game's clues. All actions are judged by the same weights."""

    def __init__(self, game: Game, filters: int, blocks: int) -> None:
        super().__init__()
        self.game = game
        wide = 2 * filters
        of_position, of_actions = game.clues(np.zeros((0, *game.observation_shape)))
        self.position = nn.Sequential(nn.Linear(of_position.shape[1], 2 * wide), nn.ReLU())
        self.context = nn.Linear(2 * wide, wide)
        self.action = nn.Linear(of_actions.shape[2], wide)
        self.merit = nn.Linear(wide, filters)
        self.policy = nn.Linear(filters, 1)
        self.value = nn.Sequential(
            nn.Linear(2 * wide + filters, 2 * wide),
            nn.ReLU(),
            nn.Linear(2 * wide, wide),
            nn.ReLU(),
            nn.Linear(wide, 1),
            nn.Tanh(),
        )

    def forward(self, observations: torch.Tensor) -> Outputs:
        clues = self.game.clues(observations.float().cpu().numpy())
        of_position, of_actions = (torch.from_numpy(part).to(self.policy.weight) for part in clues)
        position = self.position(of_position)  # [batch, feature]
        actions = (self.action(of_actions) + self.context(position)[:, None]).relu_()
        merits = self.merit(actions).relu_()  # [batch, action, feature]
        logits = self.policy(merits)[:, :, 0]
        policy = logits.detach().softmax(dim=1)
        expected_merits = (policy[:, None] @ merits)[:, 0]  # [batch, feature]
        return logits, self.value(torch.cat([position, expected_merits], dim=1))[:, 0]


def _compiled(game: Game, filters: int, blocks: int) -> nn.Module:
    return (SidesModule if game.side_words else CompiledModule)(game, filters, blocks)


def _resnet(game: Game, filters: int, blocks: int) -> nn.Module:
    pooling = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(filters, _DENSE), nn.ReLU()]
    return _DenseHeads(nn.Sequential(_tower(game, filters, blocks), *pooling), _DENSE, game)


def _cnn(game: Game, filters: int, blocks: int) -> nn.Module:
    planes, height, width = game.observation_shape
    pooled_area = math.ceil(height / 2) * math.ceil(width / 2)
    body = nn.Sequential(
        nn.Conv2d(planes, filters, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(filters, 2 * filters, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.Dropout(0.25),
        nn.Flatten(),
        nn.Linear(2 * filters * pooled_area, _DENSE),
        nn.ReLU(),
    )
    return _DenseHeads(body, _DENSE, game)


def _mlp(game: Game, filters: int, blocks: int) -> nn.Module:
    width = 4 * filters
    body = nn.Sequential(
        nn.Flatten(),
        nn.Linear(game.observation_size, width),
        nn.ReLU(),
        nn.Linear(width, width),
        nn.ReLU(),
    )
    return _DenseHeads(body, width, game)


NETWORKS = {
    DESIGN: _compiled,
    "spatial": _Spatial,
    "resnet": _resnet,
    "cnn": _cnn,
    "mlp": _mlp,
    "clues": _Clues,
}


def is_design(network: Any) -> bool:
    """Whether this is the name of one of ours."""
    return isinstance(network, str) and network in NETWORKS


def has_planes(game: Game) -> bool:
    """Whether its observation is [plane, row, column], which convolutions need."""
    return len(game.observation_shape) == 3


def build(game: Game, network: Any, filters: int, blocks: int) -> nn.Module:
    """A new network, by its name, or from a user's module or `f(game)`."""
    network = resolved(network)
    if isinstance(network, nn.Module):
        module = copy.deepcopy(network)
    elif callable(network):
        module = network(game)
    elif not is_design(network):
        raise unknown("network", network, [*NETWORKS, "py:module.function"])
    elif network not in (DESIGN, "mlp", "clues") and not has_planes(game):
        raise ValueError(f"{game.spec} is not observed as planes, so it needs network=mlp")
    else:
        module = NETWORKS[network](game, filters, blocks)
    _check_outputs(game, module)
    return module


def _check_outputs(game: Game, module: nn.Module) -> None:
    with torch.no_grad():
        outputs = module.eval()(torch.zeros(2, *game.observation_shape))
    shapes = [tuple(part.shape) for part in outputs] if isinstance(outputs, tuple) else "one tensor"
    if shapes not in ([(2, game.num_actions), (2,)], [(2, game.num_actions), (2, 1)]):
        raise ValueError(
            f"for 2 observations a network must return logits of shape (2, {game.num_actions}) "
            f"and values of shape (2,), not {shapes}"
        )


def checked_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from None


def is_convolutional(network: nn.Module) -> bool:
    """Whether it is one of ours with convolutions, which are faster in fewer bits and laid out."""
    has_them = any(isinstance(part, nn.Conv2d) for part in network.modules())
    return has_them and type(network).__module__ == __name__


def laid_out(tensor: torch.Tensor) -> torch.Tensor:
    """Planes with their channels last, which convolutions run faster on."""
    return tensor.contiguous(memory_format=torch.channels_last)


def fold_batch_norms(network: nn.Module) -> None:
    """Make each of our convolutions do the work of the batch norm that follows it."""
    for part in network.modules():
        if isinstance(part, _Convolution):
            layers: Any = list(part)
            convolution, norm = layers
            part[0] = fuse_conv_bn_eval(convolution, norm)
            part[1] = nn.Identity()
