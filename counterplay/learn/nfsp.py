"""NFSP: neural fictitious self-play (Heinrich and Silver 2016).

In *fictitious play*, each player keeps answering the average of the others' past play as well as it
can, and that average nears an equilibrium. Here one network learns the best response, by
Q-learning, and another learns the average of all those responses, by copying their moves. The
second is the agent.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from counterplay.agents.learned.policy import PolicyNetwork, legal_only, outputs_of
from counterplay.agents.nets.reservoir import Reservoir, row_bytes
from counterplay.core import storage
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.learn import policies
from counterplay.learn.learner import Round
from counterplay.learn.merged import Merged
from counterplay.learn.optimiser import Trainee
from counterplay.learn.policies import PolicyLearner, Share, Times
from counterplay.learn.run_folder import Record, RunFolder
from counterplay.measure import rollouts
from counterplay.support.options import Count, Range

_AVERAGE, _RESPONSE = range(2)  # the two agents of a seating
_RESERVOIR_BYTES = 128 << 20


@dataclass(frozen=True)
class Settings(policies.Settings):
    """The options of `cp.train(game, "nfsp")`."""

    #: The share of games in which a seat plays the best response, and not the average.
    anticipation: Annotated[float, Range(0.001, 1)] = 0.1
    #: How often the best response plays at random. It falls evenly to nothing over the run.
    exploration: Share = 0.06
    #: The latest steps of this round, from which the best response learns.
    replay: Count = 200_000
    #: The most observations whose past responses are kept; fewer if they would pass 128 MiB.
    reservoir: Count = 2_000_000
    #: The learning rate of both networks. It falls evenly to nothing over the run.
    rate: Share = 0.003
    #: The steps of each network's optimiser in an update,
    descents: Times = 4
    #: and the observations of one.
    batch: Times = 1024


class _Response(PolicyNetwork):
    """Its network's outputs are the actions' values, and it mostly plays the best."""

    exploration = 0.0

    def _policies(self, logits: Tensor, masks: Array) -> Array:
        best = np.eye(self.game.num_actions)[logits.argmax(dim=1).numpy()]
        uniform = masks / masks.sum(axis=1, keepdims=True)
        return (1 - self.exploration) * best + self.exploration * uniform


class _Steps(NamedTuple):
    """Those of one update, in the replay."""

    merged: Merged
    rewards: Array  # [step]
    next_rows: Array  # [step]


class NFSP(PolicyLearner):
    """Neural fictitious self-play."""

    name = "NFSP"
    Options = Settings

    @classmethod
    def fixed_settings(cls, stored: Mapping[str, Any]) -> Sequence[str]:
        return [*super().fixed_settings(stored), "reservoir"]

    def __init__(self, game: Game, settings: Any, folder: RunFolder) -> None:
        super().__init__(game, settings, folder)
        self.average = Trainee(self.new_network())
        self.values = Trainee(self.new_network())
        room = max(_RESERVOIR_BYTES // row_bytes(game, game.num_actions), 1)
        self.reservoir = Reservoir(game, min(settings.reservoir, room), game.num_actions)
        self.replay = deque[_Steps]()
        self._replay_round = 0

    def play(self, this_round: Round) -> Record:
        settings = self.settings
        response = _Response(self.game, self.values.module, self.design)
        response.exploration = settings.exploration * (1 - this_round.share_done)
        draws = this_round.dice.random((settings.games, self.game.num_players))
        seating = np.where(draws < settings.anticipation, _RESPONSE, _AVERAGE)
        played = rollouts.play([self.current_policy(), response], seating, this_round.new_seed())

        # Q-learning can use every step, whoever chose it. The average copies only the responses.
        steps = _Steps(
            Merged.of(played, self.device), played.rewards / self.scale, played.next_rows
        )
        self._remember(steps, this_round.number)
        own = seating[played.games, played.seats] == _RESPONSE
        responses = played.observations[own], played.masks[own], played.policies[own]
        self.reservoir.add(*responses, this_round.dice)
        return {"games": settings.games, "steps": len(played)}

    def _remember(self, steps: _Steps, number: int) -> None:
        """Each round begins with an empty replay, so that a checkpoint needs none."""
        if number != self._replay_round:
            self.replay.clear()
            self._replay_round = number
        self.replay.append(steps)
        while sum(len(kept.rewards) for kept in list(self.replay)[1:]) >= self.settings.replay:
            self.replay.popleft()

    def learn(self, this_round: Round) -> Record:
        rate = self.settings.rate * (1 - this_round.share_done)
        losses = {"loss/values": self._learn_values(rate, this_round.dice)}
        if self.reservoir.size:
            losses["loss/average"] = self._learn_average(rate, this_round.dice)
        return losses

    def _drawn(self, size: int, dice: np.random.Generator) -> Array:
        """The rows of a batch."""
        batch = self.settings.batch
        return np.arange(size) if size <= batch else dice.integers(size, size=batch)

    # The best response

    @torch.no_grad()
    def _targets(self, steps: _Steps) -> tuple[Tensor, Tensor, Tensor]:
        """By row: its observation; and by action, the mean of what followed, and its weight."""
        merged = steps.merged
        values, _ = outputs_of(self.values.module, merged.observations)
        best = legal_only(values, merged.masks).amax(dim=1).cpu().numpy()[merged.rows]
        following = steps.rewards + np.append(best, 0)[steps.next_rows]  # the last is for NO_ROW
        counts = merged.sums()
        return merged.observations, merged.sums(following) / counts.clamp(min=1), counts.sqrt()

    def _learn_values(self, rate: float, dice: np.random.Generator) -> float:
        """The targets stay fixed for the update, as with a target network."""
        columns = zip(*map(self._targets, self.replay), strict=True)
        observations, targets, weights = map(torch.cat, columns)
        for _ in range(self.settings.descents):
            rows = torch.from_numpy(self._drawn(len(weights), dice))
            values, _ = outputs_of(self.values.module, observations[rows])
            loss = (weights[rows] * (values - targets[rows]).square()).sum() / weights[rows].sum()
            self.values.descend(loss, rate)
        return loss.item()

    # The average

    def _learn_average(self, rate: float, dice: np.random.Generator) -> float:
        for _ in range(self.settings.descents):
            sample = self.reservoir.rows(self._drawn(self.reservoir.size, dice))
            observations, masks, sums = (torch.from_numpy(part).to(self.device) for part in sample)
            # The root gives rare observations more say. What is best for each stays the same.
            weights = sums / sums.sum(dim=1, keepdim=True).sqrt()
            logits, _ = outputs_of(self.average.module, observations)
            loss = -(weights * legal_only(logits, masks).log_softmax(dim=1)).sum() / weights.sum()
            self.average.descend(loss, rate)
        return loss.item()

    # Saving and resuming

    def current_policy(self) -> PolicyNetwork:
        return PolicyNetwork(self.game, self.average.module, self.design)

    def weights(self) -> dict[str, Array]:
        return self.current_policy().arrays()

    def training_state(self) -> dict[str, Array]:
        networks = self.average.arrays("average") | self.values.arrays("values")
        return networks | storage.under("reservoir/", self.reservoir.arrays())

    def restore(self, arrays: storage.Parts) -> None:
        self.average.restore("average", arrays)
        self.values.restore("values", arrays)
        self.reservoir.restore(arrays.below("reservoir/"))
