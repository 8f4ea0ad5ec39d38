"""The two forms in which the replay keeps a position, as a row of bytes."""

import numpy as np
import torch
from torch import Tensor, nn

from counterplay.agents.alphazero import networks
from counterplay.agents.alphazero.settings import Settings
from counterplay.agents.compiled.sides.module import SidesModule
from counterplay.agents.compiled.weights import DESIGN as COMPILED
from counterplay.core.game import Game
from counterplay.kernels.jit import Array

_LEVELS = 255


class AsObservations:
    """Each number of the observation is kept in a byte."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.size = game.observation_size

    @property
    def symmetries(self) -> tuple[Array, Array]:
        """Where each byte goes under each, and where each action does."""
        return self.game.observed_symmetries

    def packed(self, states: Array, seats: Array, observations: Array) -> Array:
        return np.rint(observations * _LEVELS).astype(np.uint8).reshape(-1, self.size)

    def outputs_of(self, network: nn.Module, rows: Array) -> tuple[Tensor, Tensor]:
        """The network's logits and values for these rows."""
        levels = rows.reshape(-1, *self.game.observation_shape)
        observations = torch.from_numpy(levels / np.float32(_LEVELS))
        observations = observations.to(next(network.parameters()).device)
        if networks.is_convolutional(network):
            observations = networks.laid_out(observations)
        outputs: tuple[Tensor, Tensor] = network(observations)
        return outputs


class AsStates:
    """The state and then the seat. A network of sides sees more than an observation shows."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.size = game.state_dtype.itemsize + 1
        self.symmetries = np.arange(self.size)[None], np.arange(game.num_actions)[None]

    def packed(self, states: Array, seats: Array, observations: Array) -> Array:
        as_bytes = states.view(np.uint8).reshape(len(states), -1)
        return np.column_stack([as_bytes, seats.astype(np.uint8)])

    def outputs_of(self, network: nn.Module, rows: Array) -> tuple[Tensor, Tensor]:
        assert isinstance(network, SidesModule)
        states = rows[:, :-1].copy().view(self.game.state_dtype).ravel()
        return network.judge(states, seats=(rows[:, -1] & 1).astype(np.int64))


Form = AsObservations | AsStates


def form_for(game: Game, settings: Settings) -> Form:
    has_sides = game.side_words and settings.network == COMPILED
    return AsStates(game) if has_sides else AsObservations(game)
