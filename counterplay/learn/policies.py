"""What the learners of a policy network share: some settings, their files, and merging steps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from counterplay.agents.alphazero import networks
from counterplay.agents.alphazero.files import OWN_NETWORK
from counterplay.agents.alphazero.torch_brain import arrays_of, fill
from counterplay.agents.learned import policy
from counterplay.agents.learned.policy import Blocks, Design, Width
from counterplay.core import storage
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.sources import make_agent
from counterplay.kernels.hashing import distinct_rows
from counterplay.kernels.jit import Array
from counterplay.learn.learner import Learner
from counterplay.learn.optimiser import Optimiser
from counterplay.learn.run_folder import RunFolder
from counterplay.measure.nodes import is_small
from counterplay.measure.rollouts import Rollouts, rollouts
from counterplay.support.options import Range

Share = Annotated[float, Range(0, 1)]
Weight = Annotated[float, Range(0, 100)]
Times = Annotated[int, Range(1, 10**6)]

_TRIAL_GAMES = 32
_UPDATE_BYTES = 32 << 20  # of the observations, by default
_GAMES = 8, 8192  # the least and the most by default
_UPDATES_IF_SMALL = 50


@dataclass(frozen=True)
class Settings:
    """Those of every such learner."""

    #: "mlp", another of AlphaZero's designs, or a module, `f(game) -> module`, or its py: name.
    network: Any = "mlp"
    #: Of an mlp's two hidden layers. The other designs have a quarter as many filters.
    width: Width = 128
    #: The residual blocks of those designs.
    blocks: Blocks = 2
    #: The games between two updates. By default, as many as have 32 MiB of observations.
    games: Times = _GAMES[1]
    #: The updates of a round, after which it is checked and saved; 50 in a small game.
    updates: Times = 10
    #: The games against each rival, after each round.
    check_games: Annotated[int, Range(2, 10**6)] = 200
    #: Those rivals, as specs. By default, the game's own.
    baselines: Sequence[str] | None = None
    #: Where torch runs the networks, such as "cuda".
    device: str = "cpu"
    #: With the same settings and rounds, the same seed gives the same weights.
    seed: Annotated[int, Range(0)] = 0


class Merged(NamedTuple):
    """Steps with one *row* for all that saw the same. In Leduc there are 936, however many steps.

    A loss that sums over steps has the same gradient on the rows' sums, for far less work.
    """

    observations: Tensor  # [row, ...]
    masks: Tensor  # [row, action]
    rows: Array  # [step]
    actions: Array  # [step]

    @classmethod
    def of(cls, played: Rollouts, device: torch.device, steps: Any = slice(None)) -> "Merged":
        observations = played.observations[steps]
        masks = played.masks[steps]
        firsts, rows = distinct_rows(observations, masks)
        seen = (torch.from_numpy(column[firsts]).to(device) for column in (observations, masks))
        return cls(next(seen), next(seen), rows, played.actions[steps])

    def sums(self, by_step: Array | None = None) -> Tensor:
        """[row, action]: the sum over its steps; by default, their number."""
        cells = self.rows * self.masks.shape[1] + self.actions
        sums = np.bincount(cells, by_step, self.masks.numel()).reshape(self.masks.shape)
        return torch.from_numpy(sums.astype(np.float32)).to(self.masks.device)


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


class PolicyLearner(Learner):
    """A round is some updates, each of which plays games and then learns from them."""

    kind = policy.KIND
    settings: Any

    @classmethod
    def adjusted(cls, game: Game, options: dict[str, Any]) -> dict[str, Any]:
        bytes_a_game = rollouts(game, "random", _TRIAL_GAMES).observations.nbytes / _TRIAL_GAMES
        defaults = {"games": int(np.clip(_UPDATE_BYTES / bytes_a_game, *_GAMES))}
        if is_small(game):
            defaults["updates"] = _UPDATES_IF_SMALL
        return defaults | options

    @classmethod
    def fixed_settings(cls, stored: Mapping[str, Any]) -> Sequence[str]:
        is_given_again = stored["network"] == OWN_NETWORK
        return ("width", "blocks") if is_given_again else Design._fields

    def __init__(self, game: Game, settings: Any, folder: RunFolder) -> None:
        super().__init__(game, settings, folder)
        self.repeats = settings.updates
        self.design = Design(settings.network, settings.width, settings.blocks)
        self.device = networks.checked_device(settings.device)
        #: The usual size of a return. The networks count values in this unit.
        self.scale = float(np.abs(rollouts(game, "random", _TRIAL_GAMES).outcomes).mean()) or 1.0

    def new_network(self) -> nn.Module:
        return self.design.built(self.game).to(self.device)

    def agent_in(self, path: Path) -> Agent:
        own = {} if networks.is_design(self.design.network) else {"network": self.design.network}
        return make_agent(path, self.game, **own)

    def info(self) -> dict[str, Any]:
        design = self.design.stored()
        return {"learner": self.name, "settings": vars(self.settings) | design, **design}
