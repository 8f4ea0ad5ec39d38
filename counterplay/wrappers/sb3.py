"""The Stable-Baselines3 face: a native VecEnv, since SB3 takes no Gymnasium vector env."""

from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from counterplay.core.jit import Array
from counterplay.core.registry import GameLike
from counterplay.envs.faces import common
from counterplay.wrappers.seat import Seats, SeatStep


def _infos(step: SeatStep) -> list[dict[str, Any]]:
    columns = {key: list(c) if c.ndim > 1 else c.tolist() for key, c in step.infos().items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class SeatVecEnv(VecEnv):
    """Many games, each restarted in the step that ends it. All share one set of attributes."""

    def __init__(self, game: GameLike, num_envs: int, **settings: Any) -> None:
        self._seats = Seats(game, num_envs, **settings)
        self.game, self.render_mode = self._seats.game, self._seats.render_mode
        actions = gymnasium.spaces.Discrete(self.game.num_actions)
        super().__init__(self._seats.size, common.observation_box(self.game), actions)
        self.metadata = common.metadata()

    def reset(self) -> Array:
        step = self._seats.reset(self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = _infos(step)
        return step.observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        last, step = self._seats.step_and_restart(self._actions)
        infos = _infos(step)
        for env, observation in zip(step.terminated.nonzero()[0], last.observations, strict=True):
            infos[env] |= {"terminal_observation": observation, "TimeLimit.truncated": False}
        return step.observations, step.rewards.astype(np.float32), step.terminated, infos

    def action_masks(self) -> Array:
        return self._seats.action_masks()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        envs = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self.action_masks()[envs])
        if method_name in ("view", "render"):
            return [getattr(self._seats, method_name)(env) for env in envs]
        raise AttributeError(f"the envs have action_masks, view and render, not {method_name}")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Array | None]:
        return self.env_method("render")

    def render(self, mode: str | None = None) -> Any:
        """All games tiled into one picture, as SB3 does; as text, the first game."""
        return super().render(mode) if self.render_mode == "rgb_array" else self._seats.render(0)

    def close(self) -> None:
        self._seats.close()
