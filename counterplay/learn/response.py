"""Learning a best response to one frozen agent, by PPO (Schulman et al. 2017) in the batched env.

A policy network plays some steps in many games. A value network then says which actions turned out
better than expected, and the policy moves a little towards those.
"""

import copy
import time
from typing import NamedTuple

import torch
from torch import Tensor

from counterplay.agents.cfr.deep import NetworkStrategy, dense_network
from counterplay.agents.learned.policy import legal_only
from counterplay.core.agent import Agent
from counterplay.wrappers.gym import SeatVectorEnv

_HIDDEN = 64
_ENVS = 512  # against an agent that answers in batches
_FEW_ENVS = 64  # against any other
_STEPS = 8  # in each env, between updates
_EPOCHS = 2
_BATCH = 1024
_RATE = 0.003  # it falls to nothing in each call of `train`
_CLIP = 0.2  # how far one update may change an action's probability, as a share of it
_ENTROPY = 0.02  # the bonus that keeps the policy trying other actions
_LOOK_AHEAD = 0.9  # GAE's lambda: how much an action is judged by rewards, against the values
_SHARPNESS = 100  # the logits are multiplied by this, so that the agent plays its best action


class _Steps(NamedTuple):
    """Each is [step, ...]."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probabilities: Tensor
    values: Tensor
    advantages: Tensor  # how much better than its value each step turned out


class ResponseLearner:
    def __init__(self, opponent: Agent, seed: int) -> None:
        game = self._game = opponent.game
        self._policy = dense_network(game, _HIDDEN, seed)
        self._value = dense_network(game, _HIDDEN, seed + 1, outputs=1)
        parameters = [*self._policy.parameters(), *self._value.parameters()]
        self._optimiser = torch.optim.Adam(parameters, fused=True)
        self._dice = torch.Generator().manual_seed(seed)

        envs = _ENVS if opponent.capabilities.batched else _FEW_ENVS
        self._envs = SeatVectorEnv(game, envs, "SameStep", opponent=opponent, threads=1)
        self._observations, _ = self._envs.reset(seed=seed)
        self._scale = 0.0  # of the rewards, once some have been seen

    def train(self, seconds: float) -> None:
        began = time.monotonic()
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # more only slow such small networks down
        try:
            while (share_left := 1 - (time.monotonic() - began) / seconds) > 0:
                self.train_once(_RATE * share_left)
        finally:
            torch.set_num_threads(threads)
            self._envs.close_extras()

    def train_once(self, rate: float = _RATE) -> None:
        self._optimiser.param_groups[0]["lr"] = rate
        steps = self._play()
        for _ in range(_EPOCHS):
            for rows in torch.randperm(len(steps.actions), generator=self._dice).split(_BATCH):
                self._optimiser.zero_grad()
                self._loss(_Steps(*(column[rows] for column in steps))).backward()
                self._optimiser.step()

    def agent(self) -> NetworkStrategy:
        """A copy of the policy, which all but always plays its likeliest action."""
        network = copy.deepcopy(self._policy).requires_grad_(False)
        for parameter in network[-1].parameters():
            parameter.mul_(_SHARPNESS)
        return NetworkStrategy(self._game, [network])

    def _log_policies(self, observations: Tensor, masks: Tensor) -> Tensor:
        return legal_only(self._policy(observations), masks).log_softmax(dim=1)

    @torch.no_grad()
    def _play(self) -> _Steps:
        played = []
        for _ in range(_STEPS):
            observations = torch.tensor(self._observations)
            masks = torch.tensor(self._envs.action_masks()).bool()
            log_policies = self._log_policies(observations, masks)
            actions = torch.multinomial(log_policies.exp(), 1, generator=self._dice)
            self._observations, paid, is_over, _, _ = self._envs.step(actions.ravel())
            chosen = log_policies.gather(1, actions).ravel()
            outcome = torch.tensor(paid).float(), torch.tensor(is_over)
            played.append((observations, masks, actions, chosen, *outcome))

        by_name = zip(*played, strict=True)
        observations, masks, actions, chosen, rewards, ended = map(torch.stack, by_name)
        self._scale = self._scale or float(rewards.std())
        seen = torch.cat([observations, torch.tensor(self._observations)[None]])
        values = self._value(seen.flatten(0, 1)).reshape(_STEPS + 1, -1)
        advantages = _advantages(rewards / (self._scale or 1), values, ended)
        columns = observations, masks, actions, chosen, values[:-1], advantages
        return _Steps(*(column.flatten(0, 1) for column in columns))

    def _loss(self, steps: _Steps) -> Tensor:
        log_policies = self._log_policies(steps.observations, steps.masks)
        ratios = (log_policies.gather(1, steps.actions).ravel() - steps.log_probabilities).exp()
        clipped = ratios.clamp(1 - _CLIP, 1 + _CLIP)
        gain = torch.minimum(ratios * steps.advantages, clipped * steps.advantages).mean()
        entropy = -(log_policies.exp() * log_policies).sum(dim=1).mean()

        targets = steps.values + steps.advantages
        value_error = (self._value(steps.observations).ravel() - targets).square().mean()
        return value_error - gain - _ENTROPY * entropy


def _advantages(rewards: Tensor, values: Tensor, ended: Tensor) -> Tensor:
    """Generalised advantage estimation. Each is [step, env]; `values` has one more step."""
    advantages = torch.zeros_like(rewards)
    later = torch.zeros(rewards.shape[1])
    for step in reversed(range(len(rewards))):
        to_come = torch.where(ended[step], 0, values[step + 1] + _LOOK_AHEAD * later)
        later = advantages[step] = rewards[step] + to_come - values[step]
    return advantages
