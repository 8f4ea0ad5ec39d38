"""Torch modules and Stable-Baselines3 models as agents. They share the model's live weights."""

import contextlib
import inspect
import json
import zipfile
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import torch

from counterplay.core.agent import BatchAgent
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


class _NetworkAgent(BatchAgent):
    deterministic: bool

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
        logits = np.where(masks, np.maximum(logits, -1e300), -np.inf)
        if np.isnan(logits).any() or np.isposinf(logits).any():
            raise ValueError(f"{self} gave NaN or infinite outputs")
        if self.deterministic:
            return np.eye(masks.shape[1])[logits.argmax(axis=1)]
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)


class ModuleAgent(_NetworkAgent):
    """`module(observations)` or `module(observations, masks)`, in batches.

    It returns logits or probabilities, alone or first in a tuple, or a Categorical. With
    `outputs="auto"`, rows that are all distributions are taken as probabilities.
    """

    def __init__(
        self,
        game: Game,
        module: torch.nn.Module,
        deterministic: bool = False,
        outputs: Literal["auto", "logits", "probabilities"] = "auto",
    ) -> None:
        super().__init__(game)
        self.deterministic, self._module, self._outputs = deterministic, module, outputs
        self._takes_masks = False
        with contextlib.suppress(ValueError):  # a traced module has no signature
            inputs = inspect.signature(module.forward).parameters.values()
            needed = [
                p for p in inputs if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD
            ]
            self._takes_masks = len(needed) == 2

    def _scores(self, observations: Array, masks: Array) -> torch.Tensor:
        with _evaluating(self._module) as like:
            inputs = [torch.tensor(observations).to(like)]
            if self._takes_masks:
                inputs.append(torch.tensor(masks, dtype=torch.bool, device=like.device))
            try:
                scores = self._module(*inputs)
            except RuntimeError as error:
                raise ValueError(
                    f"{self} failed on {self.game.spec}'s observations, of shape "
                    f"{observations.shape}: {error}"
                ) from error
        scores = scores[0] if isinstance(scores, tuple | list) else scores
        scores = getattr(scores, "logits", scores).detach()
        sums_to_one = (scores >= 0).all() and ((scores.sum(-1) - 1).abs() < 1e-4).all()
        if self._outputs == "probabilities" or (self._outputs == "auto" and sums_to_one):
            return scores.log()
        return scores


class SB3Agent(_NetworkAgent):
    """A model's action distribution, over the legal actions. A DQN plays its best legal action."""

    def __init__(self, game: Game, model: Any, deterministic: bool = False) -> None:
        super().__init__(game)
        self._policy = policy = getattr(model, "policy", model)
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
