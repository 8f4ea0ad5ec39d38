"""What the learners of a policy network share: some settings, and their files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from torch import nn

from counterplay.agents.alphazero import networks
from counterplay.agents.alphazero.files import OWN_NETWORK
from counterplay.agents.learned import policy
from counterplay.agents.learned.policy import Blocks, Design, Width
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.sources import make_agent
from counterplay.learn.learner import Learner
from counterplay.learn.run_folder import RunFolder
from counterplay.measure.nodes import is_small
from counterplay.measure.rollouts import rollouts
from counterplay.support.options import Range

Share = Annotated[float, Range(0, 1)]
Weight = Annotated[float, Range(0, 100)]
Times = Annotated[int, Range(1, 10**6)]

_TRIAL_GAMES = 32
_UPDATE_BYTES = 32 << 20  # of the observations, by default
_UPDATE_STEPS = 4096  # by default, unless the game is small
_GAMES = 8, 4096  # the least and the most by default


@dataclass(frozen=True)
class Settings:
    """Those of every such learner."""

    #: "mlp", another of AlphaZero's designs, or a module, `f(game) -> module`, or its py: name.
    network: Any = "mlp"
    #: Of an mlp's two hidden layers. The other designs have a quarter as many filters.
    width: Width = 128
    #: The residual blocks of those designs.
    blocks: Blocks = 2
    #: The games between two updates. In a big game, by default, as many as have 4,096 moves.
    games: Times = _GAMES[1]
    #: The updates of a round, after which it is checked and saved.
    updates: Times = 50
    #: The games against each rival, after each round.
    check_games: Annotated[int, Range(2, 10**6)] = 200
    #: Those rivals, as specs. By default, the game's own.
    baselines: Sequence[str] | None = None
    #: Where torch runs the networks, such as "cuda".
    device: str = "cpu"
    #: With the same settings and rounds, the same seed gives the same weights.
    seed: Annotated[int, Range(0)] = 0


class PolicyLearner(Learner):
    """A round is some updates, each of which plays games and then learns from them."""

    kind = policy.KIND
    settings: Any

    @classmethod
    def adjusted(cls, game: Game, options: dict[str, Any]) -> dict[str, Any]:
        trial = rollouts(game, "random", _TRIAL_GAMES)
        games = _TRIAL_GAMES * _UPDATE_BYTES / trial.observations.nbytes
        if not is_small(game):
            games = min(games, _TRIAL_GAMES * _UPDATE_STEPS / len(trial))
        return {"games": int(np.clip(games, *_GAMES))} | options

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
