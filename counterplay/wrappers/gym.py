"""The Gymnasium faces: one seat against opponents, in one game or in many."""

from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from counterplay.core.agent import action_number
from counterplay.core.jit import Array
from counterplay.core.options import checked
from counterplay.core.registry import GameLike
from counterplay.core.view import View
from counterplay.envs.faces import common
from counterplay.wrappers.seat import Seats, SeatStep


def info_of(step: SeatStep, row: int) -> dict[str, Any]:
    """One game's info."""
    columns = step.infos().items()
    return {key: rows[row].copy() if rows.ndim > 1 else int(rows[row]) for key, rows in columns}


class SeatEnv(gymnasium.Env[Array, Any]):
    """One game. Takes `opponent`, `seat`, `illegal`, `render_mode` and the game's options."""

    metadata = common.metadata()

    def __init__(self, game: GameLike, **settings: Any) -> None:
        if "num_envs" in settings:
            raise TypeError("this env is one game; for num_envs, use make_vec or gym_vector_env")
        self._seats = Seats(game, 1, **settings)
        self.game, self.render_mode = self._seats.game, self._seats.render_mode
        self.observation_space = common.observation_box(self.game)
        self.action_space = gymnasium.spaces.Discrete(self.game.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        step = self._seats.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return step.observations[0], info_of(step, 0)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._seats.ended[0]:
            raise common.not_running()
        step = self._seats.step([action_number(self.game, action)])
        reward, terminated = float(step.rewards[0]), bool(step.terminated[0])
        return step.observations[0], reward, terminated, False, info_of(step, 0)

    def action_masks(self) -> Array:
        return self._seats.action_masks()[0]

    def view(self) -> View:
        """What the learner may know, as reference agents take it."""
        return self._seats.view(0)

    def render(self) -> Any:
        return self._seats.render(0)

    def close(self) -> None:
        self._seats.close()


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """Many games. Takes what `SeatEnv` does, and `threads` and `autoreset_mode`."""

    def __init__(
        self,
        game: GameLike,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        mode = checked("autoreset_mode", str(name).lower(), Literal["nextstep", "samestep"])
        self._same_step = mode == "samestep"
        self.metadata = common.metadata(
            autoreset_mode=AutoresetMode.SAME_STEP if self._same_step else AutoresetMode.NEXT_STEP
        )
        self._seats = Seats(game, num_envs, **settings)
        self.game, self.render_mode = self._seats.game, self._seats.render_mode
        self.num_envs = self._seats.size
        self.single_observation_space = common.observation_box(self.game)
        self.single_action_space = gymnasium.spaces.Discrete(self.game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise ValueError("games restart by themselves, so reset() takes no reset_mask")
        step = self._seats.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return step.observations, self._infos(step)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self._same_step:
            last, step = self._seats.step_and_restart(actions)
            infos = self._infos(step) | self._final_infos(last, step.terminated)
        else:
            step = self._seats.step(actions)
            infos = self._infos(step)
        truncated = np.zeros(self.num_envs, bool)
        return step.observations, step.rewards, step.terminated, truncated, infos

    def action_masks(self) -> Array:
        return self._seats.action_masks()

    def view(self, env: int) -> View:
        return self._seats.view(env)

    def render(self) -> tuple[Any, ...]:
        return tuple(self._seats.render(env) for env in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self._seats.close()

    def _infos(self, step: SeatStep) -> dict[str, Any]:
        infos = step.infos()
        return infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}

    def _final_infos(self, last: SeatStep, ended: Array) -> dict[str, Any]:
        if not ended.any():
            return {}
        observations = np.full(self.num_envs, None, object)
        for env, observation in zip(ended.nonzero()[0], last.observations, strict=True):
            observations[env] = observation
        infos = {}
        for key, rows in last.infos().items():
            infos[key] = np.zeros((self.num_envs, *rows.shape[1:]), rows.dtype)
            infos[key][ended], infos[f"_{key}"] = rows, ended.copy()
        finals = {"final_obs": observations, "final_info": infos}
        return finals | {f"_{key}": ended.copy() for key in finals}
