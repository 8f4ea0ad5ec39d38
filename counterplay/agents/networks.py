"""Torch modules and Stable-Baselines3 models as agents. They share the model's live weights."""

import contextlib
import inspect
import json
import zipfile
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import torch

from counterplay.agents import forking  # noqa: F401
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.jit import Array


@contextlib.contextmanager
def _evaluating(module: torch.nn.Module) -> Iterator[torch.Tensor]:
    """Switch off dropout and gradients for a while; yield a tensor to copy device and type from."""
    training = [part for part in module.modules() if part.training]
    if training:
        module.eval()
    try:
        with torch.no_grad():
            yield next(module.parameters(), torch.zeros(0))
    finally:
        for part in training:
            part.training = True


class _NetworkAgent(Agent):
    deterministic: bool
    runs_outside_code = True

    def _scores(self, observations: Array, masks: Array) -> torch.Tensor:
        """Logits, as [row, action]."""
        raise NotImplementedError

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        logits = self._scores(observations, masks).cpu().double().numpy()
        if logits.shape != masks.shape:
            raise ValueError(
                f"{self} gave outputs of shape {logits.shape}, but {self.game.spec} needs one for "
                f"each action: {masks.shape}"
            )
        logits = np.where(masks, logits, -np.inf)
        if np.isnan(logits).any() or np.isposinf(logits).any():
            raise ValueError(f"{self} gave NaN or infinite outputs")
        if np.isneginf(logits).all(axis=1).any():
            raise ValueError(f"{self} gave no probability to any legal action; use the action mask")
        if self.deterministic:
            return np.eye(masks.shape[1])[logits.argmax(axis=1)]
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)


class ModuleAgent(_NetworkAgent):
    """`module(observations)` or `module(observations, masks)`, in batches.

    It returns logits or probabilities, alone or first in a tuple, or a Categorical. With
    `outputs="auto"`, a trial on the positions of some random games decides which, once.
    """

    def __init__(
        self,
        game: Game,
        thing: torch.nn.Module,
        deterministic: bool = False,
        outputs: Literal["auto", "logits", "probabilities"] = "auto",
    ) -> None:
        super().__init__(game)
        self.name, self.deterministic, self._module = type(thing).__name__, deterministic, thing
        self._takes_masks = False
        with contextlib.suppress(ValueError):  # a traced module has no signature
            for second in list(inspect.signature(thing.forward).parameters.values())[1:2]:
                needed = (
                    second.default is second.empty and second.kind <= second.POSITIONAL_OR_KEYWORD
                )
                self._takes_masks = needed or "mask" in second.name
        self._gives_logits = outputs == "logits" or (outputs == "auto" and not self._sums_to_one())

    def _sums_to_one(self) -> bool:
        views = []
        for seed in range(4):
            state, dice = self.game.new_state(seed), np.random.default_rng(seed)
            while not state.is_terminal and len(state.played) < 8:
                views.append(state.view(state.to_move[-1]))
                state.step(*(dice.choice(state.legal_actions(seat)) for seat in state.to_move))
        if not views:
            return False
        masks = np.array([view.action_mask for view in views])
        outputs = self._outputs(np.array([view.observation for view in views]), masks)
        slack = max(1e-4, 4 * torch.finfo(outputs.dtype).eps)
        return bool((outputs >= 0).all() and ((outputs.double().sum(-1) - 1).abs() < slack).all())

    def _outputs(self, observations: Array, masks: Array) -> torch.Tensor:
        with _evaluating(self._module) as like:
            inputs = [torch.tensor(observations).to(like)]
            if self._takes_masks:
                inputs.append(torch.tensor(masks, dtype=torch.bool, device=like.device))
            try:
                outputs = self._module(*inputs)
            except RuntimeError as error:
                raise ValueError(
                    f"{self} failed on {self.game.spec}'s observations, each of shape "
                    f"{observations.shape[1:]}: {error}"
                ) from error
        outputs = outputs[0] if isinstance(outputs, tuple | list) else outputs
        return getattr(outputs, "logits", outputs).detach()

    def _scores(self, observations: Array, masks: Array) -> torch.Tensor:
        outputs = self._outputs(observations, masks)
        return outputs if self._gives_logits else outputs.cpu().double().log()


class SB3Agent(_NetworkAgent):
    """A model's action distribution, over the legal actions. A DQN plays its best legal action."""

    def __init__(self, game: Game, thing: Any, deterministic: bool = False) -> None:
        super().__init__(game)
        self._policy = policy = getattr(thing, "policy", thing)
        sees, plays = policy.observation_space.shape, getattr(policy.action_space, "n", None)
        if (sees, plays) != (game.observation_shape, game.num_actions):
            raise ValueError(
                f"the model has observations of shape {sees or policy.observation_space} and the "
                f"actions {policy.action_space}, but {game.spec} has observations of shape "
                f"{game.observation_shape} and the actions Discrete({game.num_actions})"
            )
        if hasattr(policy, "lstm_actor"):
            raise ValueError("a recurrent model needs an Agent of your own that keeps its state")
        self._by_value = not hasattr(policy, "get_distribution")
        self.deterministic = deterministic or self._by_value

    def _scores(self, observations: Array, masks: Array) -> torch.Tensor:
        policy = self._policy
        with _evaluating(policy) as like:
            inputs = torch.tensor(observations, device=like.device)
            if hasattr(policy, "quantile_net"):
                return policy.quantile_net(inputs).mean(dim=1)
            if self._by_value:
                return policy.q_net(inputs)
            try:
                return policy.get_distribution(inputs).distribution.logits
            except ValueError as error:  # torch's own check of the logits
                raise ValueError(f"{self} gave NaN or infinite outputs") from error


def read_sb3(path: str) -> Any:
    """The model in an SB3 `.zip`. Like all of SB3's loading, this runs code from the file."""
    import sb3_contrib
    import stable_baselines3

    try:
        with zipfile.ZipFile(path) as archive:
            module = json.loads(archive.read("data"))["policy_class"]["__module__"]
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise ValueError(f"{path} is not a whole Stable-Baselines3 model ({error})") from None
    kinds = {
        "maskable": sb3_contrib.MaskablePPO,
        "recurrent": sb3_contrib.RecurrentPPO,
        "qrdqn": sb3_contrib.QRDQN,
        "dqn": stable_baselines3.DQN,
    }
    kind: Any = next((kinds[word] for word in kinds if word in module), stable_baselines3.PPO)
    return kind.load(path, device="cpu")
