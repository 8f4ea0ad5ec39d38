"""The two forms in which the replay keeps a position, as a row of bytes."""

from collections.abc import Sequence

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
_MAX_GAMES = 128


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

    def for_batch(self, rows: Array) -> Array:
        """Rows that were drawn, ready to be mixed with those of other games."""
        return rows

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
    """The state and then the seat. A network of sides sees more than an observation shows.

    It also sees the rules, and a batch may mix `games` with different ones. So in a batch the last
    byte is the seat plus twice the game's place among those.
    """

    def __init__(self, game: Game, games: Sequence[Game]) -> None:
        if len(games) > _MAX_GAMES:
            raise ValueError(f"this network trains on at most {_MAX_GAMES} games at once")
        self.game = game
        self.size = game.state_dtype.itemsize + 1
        self.symmetries = np.arange(self.size)[None], np.arange(game.num_actions)[None]
        self._games = games

    def packed(self, states: Array, seats: Array, observations: Array) -> Array:
        as_bytes = states.view(np.uint8).reshape(len(states), -1)
        return np.column_stack([as_bytes, seats.astype(np.uint8)])

    def for_batch(self, rows: Array) -> Array:
        rows[:, -1] = rows[:, -1] % 2 + 2 * self._games.index(self.game)
        return rows

    def outputs_of(self, network: nn.Module, rows: Array) -> tuple[Tensor, Tensor]:
        assert isinstance(network, SidesModule)
        places, seats = np.divmod(rows[:, -1].astype(np.int64), 2)
        groups = {place: np.flatnonzero(places == place) for place in np.unique(places)}
        outputs = []
        for place, group in groups.items():
            states = rows[group, :-1].copy().view(self.game.state_dtype).ravel()
            outputs.append(network.judge(self._games[place], states, seats[group]))
        order = torch.from_numpy(np.concatenate([*groups.values()]).argsort())
        logits, values = (torch.cat(parts)[order] for parts in zip(*outputs, strict=True))
        return logits, values


Form = AsObservations | AsStates


def form_for(game: Game, settings: Settings, among: Sequence[Game] = ()) -> Form:
    """`among` lists all the games whose positions share batches, if there are several."""
    has_sides = game.side_words and settings.network == COMPILED
    return AsStates(game, among or [game]) if has_sides else AsObservations(game)
