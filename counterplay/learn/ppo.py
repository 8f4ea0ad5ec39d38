"""Self-play PPO: proximal policy optimisation (Schulman et al. 2017).

One network plays every seat. A second, the *critic*, guesses what each position is worth, and an
action's *advantage* is how much better than that it turned out. The policy then moves towards the
actions with an advantage, but only a little, since the games say nothing about other policies.
"""

import copy
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from counterplay.agents.alphazero.brains import compiled_brain
from counterplay.agents.alphazero.torch_brain import arrays_of, fill
from counterplay.agents.learned.policy import PolicyNetwork, legal_only, new_mlp, outputs_of
from counterplay.core import storage
from counterplay.core.game import Game
from counterplay.kernels.jit import Array, kernel
from counterplay.learn import policies
from counterplay.learn.learner import Round
from counterplay.learn.merged import Merged
from counterplay.learn.optimiser import Trainee
from counterplay.learn.policies import PolicyLearner, Share, Times, Weight
from counterplay.learn.run_folder import Record, RunFolder
from counterplay.measure import rollouts
from counterplay.measure.nodes import is_small
from counterplay.measure.rollouts import NO_ROW, Rollouts
from counterplay.support.options import Range

_AVERAGED = "averaged/"  # how the names of its arrays begin
# The logarithm of a probability that no learning can raise. A compiled network gives such a one to
# each action that does the same as another.
_RULED_OUT = -1000


@dataclass(frozen=True)
class Settings(policies.Settings):
    """The options of `cp.train(game, "ppo")`. A small game has those of `PPO.if_small`."""

    #: The learning rate. It falls to nothing, with the square of the share of the run that is left.
    rate: Share = 0.003
    #: Adam's. It makes the policy lag behind its opponent, which widens the circles of self-play.
    momentum: Annotated[float, Range(0, 0.99)] = 0.0
    #: The share by which one update may change an action's probability.
    clip: Share = 0.2
    #: The weight of the bonus for playing at random, without which self-play goes in circles.
    entropy: Weight = 0.08
    #: How often an update goes through its games,
    epochs: Times = 1
    #: and in how many parts.
    minibatches: Times = 8
    #: GAE's lambda. At 1 an action is judged by the rewards alone, and at 0 by the critic alone.
    look_ahead: Share = 0.9
    #: At 0 each step counts alike, as in the paper, and at 1 each different observation does.
    evenness: Share = 0.25
    #: The agent's weights are the network's mean over about this last share of the updates, which
    #: evens out the circles. At 0 they are the latest.
    averaging: Share = 0.0
    #: How much an error of the critic counts.
    value_weight: Weight = 0.5


def suitable_network(game: Game, options: dict[str, Any]) -> str:
    """One that is told what the game knows of its positions learns from far fewer games."""
    is_on_cpu = options.get("device", Settings.device) == "cpu"
    if is_on_cpu and compiled_brain(game).layout.fits(game, Settings.width // 4):
        return "compiled"
    return "clues" if game.has_clues else "mlp"


class Batch(NamedTuple):
    """An update's games, with a row for each observation."""

    observations: Tensor
    masks: Tensor  # [row, action]: the legal ones that the network can choose
    old: Tensor  # [row, action]: the logarithms of the policy that played
    gains: Tensor  # [row, action]: the sum of the advantages above 0,
    setbacks: Tensor  # and of those below
    targets: Tensor  # [row]: what the critic should have said
    weights: Tensor  # [row]: that of all its steps


@kernel
def _add_later(next_rows: Array, look_ahead: float, surprises: Array) -> None:
    """Turn each step's surprise into its advantage, by adding a share of the seat's later ones."""
    for row in range(len(next_rows) - 1, -1, -1):
        if next_rows[row] != NO_ROW:
            surprises[row] += look_ahead * surprises[next_rows[row]]


class PPO(PolicyLearner):
    """Self-play by proximal policy optimisation."""

    name = "PPO"
    Options: ClassVar[type] = Settings
    #: Other defaults in a small game. An update's games cover most of it, and make one step.
    if_small: ClassVar[dict[str, Any]] = {"width": 64, "minibatches": 1, "averaging": 0.12}

    @classmethod
    def adjusted(cls, game: Game, options: dict[str, Any]) -> dict[str, Any]:
        if is_small(game):
            return super().adjusted(game, cls.if_small | options)
        return super().adjusted(game, {"network": suitable_network(game, options)} | options)

    def __init__(self, game: Game, settings: Any, folder: RunFolder) -> None:
        super().__init__(game, settings, folder)
        self.network = self.new_network()
        blank = torch.zeros(2, *game.observation_shape, device=self.device)
        _, values = outputs_of(self.network, blank)  # one that has values is its own critic
        self.critic = new_mlp(game, settings.width, 1) if values is None else nn.Identity()
        self.trainee = Trainee(
            nn.ModuleList([self.network, self.critic]).to(self.device), settings.momentum
        )
        self.averaged = copy.deepcopy(self.network)
        self._updates = 0

    def play(self, this_round: Round) -> Record:
        seating = np.zeros((self.settings.games, self.game.num_players), int)
        self.played = rollouts.play([self.latest_policy()], seating, this_round.new_seed())
        return {"games": self.settings.games, "steps": len(self.played)}

    def learn(self, this_round: Round) -> Record:
        return self.improve(self.played, slice(None), this_round.share_done)

    def improve(self, played: Rollouts, steps: Array | slice, share_done: float) -> Record:
        """One update, from those `steps` of the games that the network played."""
        settings = self.settings
        batch = self._batch(played, steps)
        for _ in range(settings.epochs):
            order = torch.randperm(len(batch.weights))
            for rows in order.tensor_split(min(settings.minibatches, len(order))):
                losses = self._losses(Batch(*(column[rows] for column in batch)), share_done)
                share = rows.numel() / len(order)  # of the steps, on average
                means = {
                    name: loss / (share * batch.weights.sum()) for name, loss in losses.items()
                }
                total = torch.stack([*means.values()]).sum()
                self.trainee.descend(total, settings.rate * (1 - share_done) ** 2)
        self._average()
        return {f"loss/{name}": mean.item() for name, mean in means.items()}

    @torch.no_grad()
    def _average(self) -> None:
        self._updates += 1
        share = 1 / max(self.settings.averaging * self._updates, 1)
        for mean, latest in zip(self.averaged.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(latest, share)

    def _outputs(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The logarithms of the policy, and the values."""
        logits, values = outputs_of(self.network, observations)
        if values is None:
            values = self.critic(observations).ravel()
        return legal_only(logits, masks).log_softmax(dim=1), values

    @torch.no_grad()
    def _batch(self, played: Rollouts, steps: Array | slice) -> Batch:
        merged = Merged.of(played, self.device, steps)
        old, values = self._outputs(merged.observations, merged.masks)

        # A step's surprise is its reward and the next value, less its own value.
        guesses = np.zeros(len(played) + 1)  # the last is for NO_ROW
        guesses[:-1][steps] = values.cpu().numpy()[merged.rows]
        advantages = played.rewards / self.scale + guesses[played.next_rows] - guesses[:-1]
        _add_later(played.next_rows, self.settings.look_ahead, advantages)
        advantages = advantages[steps]

        counts = merged.sums().sum(dim=1)
        targets = values + merged.sums(advantages).sum(dim=1) / counts
        scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        of_step = counts**-self.settings.evenness  # [row]: the weight of each of its steps
        gains = of_step[:, None] * merged.sums(scaled.clip(min=0))
        setbacks = of_step[:, None] * merged.sums(scaled.clip(max=0))
        weights = of_step * counts
        masks = merged.masks * (old > _RULED_OUT)
        return Batch(merged.observations, masks, old, gains, setbacks, targets, weights)

    def _losses(self, batch: Batch, share_done: float) -> dict[str, Tensor]:
        """Each is a sum over the steps."""
        clip = self.settings.clip
        new, values = self._outputs(batch.observations, batch.masks)
        ratios = ((new - batch.old) * batch.masks).exp()
        gained = (
            ratios.clamp(max=1 + clip) * batch.gains + ratios.clamp(min=1 - clip) * batch.setbacks
        )
        return {
            "policy": -gained.sum(),
            "value": self.settings.value_weight * batch.weights @ (values - batch.targets).square(),
            "penalty": batch.weights @ self.penalty(batch, new, share_done),
        }

    def penalty(self, batch: Batch, new: Tensor, share_done: float) -> Tensor:
        """[row]: what keeps the policy from being too sure. `new` has its logarithms."""
        return self.settings.entropy * (new.exp() * new).sum(dim=1)

    # Saving and resuming

    def latest_policy(self) -> PolicyNetwork:
        return PolicyNetwork(self.game, self.network, self.design)

    def current_policy(self) -> PolicyNetwork:
        return PolicyNetwork(self.game, self.averaged, self.design)

    def weights(self) -> dict[str, Array]:
        return self.current_policy().arrays()

    def training_state(self) -> dict[str, Array]:
        averaged = storage.under(_AVERAGED, arrays_of(self.averaged))
        return self.trainee.arrays("ppo") | averaged | {"updates": np.array([self._updates])}

    def restore(self, arrays: storage.Parts) -> None:
        self.trainee.restore("ppo", arrays)
        fill(self.averaged, arrays.below(_AVERAGED), arrays.path)
        self._updates = int(arrays.array("updates", "i8", 1)[0])
