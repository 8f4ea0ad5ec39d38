"""MMD: magnetic mirror descent (Sokota et al. 2023), which is PPO with two pulls on the policy.

Self-play circles round an equilibrium. A pull towards a fixed policy, the *magnet*, turns those
circles into a spiral. It ends near the equilibrium, and the nearer the weaker the pull is. So the
pull fades, or else the magnet is moved to the policy from time to time, as in NashPG (arXiv
2510.18183). The second pull, towards the policy before the update, keeps each step short.

A weak pull lets bad actions die out, and an action that nobody plays is slow to come back when it
turns good. A *barrier* keeps every action in play.
"""

import copy
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from counterplay.agents.alphazero.torch_brain import arrays_of, fill
from counterplay.agents.learned.policy import legal_only, outputs_of
from counterplay.core import storage
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.learn import ppo
from counterplay.learn.learner import Round
from counterplay.learn.policies import Times, Weight
from counterplay.learn.run_folder import Record, RunFolder

_MAGNET = "magnet/"  # how the names of its arrays begin


@dataclass(frozen=True)
class Settings(ppo.Settings):
    """The options of `cp.train(game, "mmd")`: those of PPO, and these."""

    #: PPO's bonus is a pull towards random play, which `pull` replaces.
    entropy: Weight = 0.0
    #: "fixed" is random play. "refreshed" is the policy as it was some rounds ago.
    magnet: Literal["fixed", "refreshed"] = "fixed"
    #: The weight of the divergence (KL) from the magnet, in standard deviations of the advantages.
    pull: Weight = 0.02
    #: What that falls to over the run, with a fixed magnet.
    last_pull: Weight = 0.003
    #: The rounds after which a refreshed magnet is moved.
    refresh: Times = 10
    #: The weight of a cost that soars as an action's probability nears 0. The paper has none.
    barrier: Weight = 0.001
    #: The weight of the divergence from the policy before the update.
    proximity: Weight = 0.05


def _divergence(new: Tensor, other: Tensor) -> Tensor:
    """[row]: Kullback and Leibler's, from the logarithms of two policies."""
    return (new.exp() * (new - other)).sum(dim=1)


class MMD(ppo.PPO):
    """Self-play by magnetic mirror descent."""

    name = "MMD"
    Options = Settings
    #: A small game is learned so well that the circles matter more than the pull's cost.
    if_small = ppo.PPO.if_small | {"pull": 0.05, "last_pull": 0.013, "barrier": 0.008}

    def __init__(self, game: Game, settings: Any, folder: RunFolder) -> None:
        super().__init__(game, settings, folder)
        self.magnet = copy.deepcopy(self.network)
        self._moved_in = 0  # the latest round that began by moving it

    def play(self, this_round: Round) -> Record:
        is_due = (this_round.number - 1) % self.settings.refresh == 0
        if is_due and self._moved_in != this_round.number:
            self.magnet.load_state_dict(self.network.state_dict())
            self._moved_in = this_round.number
        return super().play(this_round)

    def penalty(self, batch: ppo.Batch, new: Tensor, share_done: float) -> Tensor:
        settings = self.settings
        if settings.magnet == "fixed":
            logits = torch.zeros_like(new)
            pull = settings.pull + share_done * (settings.last_pull - settings.pull)
        else:
            with torch.no_grad():
                logits, _ = outputs_of(self.magnet, batch.observations)
            pull = settings.pull
        magnet = legal_only(logits, batch.masks).log_softmax(dim=1)
        pulls = pull * _divergence(new, magnet) + settings.proximity * _divergence(new, batch.old)
        barrier = -settings.barrier * (new * batch.masks).sum(dim=1) / batch.masks.sum(dim=1)
        return pulls + barrier + super().penalty(batch, new, share_done)

    def training_state(self) -> dict[str, Array]:
        return super().training_state() | storage.under(_MAGNET, arrays_of(self.magnet))

    def restore(self, arrays: storage.Parts) -> None:
        super().restore(arrays)
        fill(self.magnet, arrays.below(_MAGNET), arrays.path)
