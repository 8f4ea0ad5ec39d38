"""What all faces share: spaces, rendering, and the handling of illegal actions."""

import warnings
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from counterplay.core.errors import unknown
from counterplay.core.game import Game
from counterplay.core.jit import Array, Record
from counterplay.core.options import checked, parameters
from counterplay.core.registry import GameLike, load

Illegal = Literal["forfeit", "raise"]
RenderMode = Literal["ansi", "rgb_array", "human"] | None


def metadata(**extra: Any) -> dict[str, Any]:
    return {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2, **extra}


def observation_box(game: Game) -> spaces.Box:
    return spaces.Box(0, 1, game.observation_shape, np.float32)


def not_running() -> RuntimeError:
    return RuntimeError("no game is in progress, so call reset() first")


class Face:
    """The settings that every face takes."""

    def _configure(
        self, game: GameLike, illegal: Illegal, render_mode: Any, options: dict[str, Any]
    ) -> None:
        self.game = load(game)
        if options:
            owners: list[Any] = [type(self.game), type(self)]
            known = [name for owner in owners for name in parameters(owner)]
            for name in options.keys() - known:
                raise unknown("setting", name, known)
            self.game = load(game, **options)
        self.illegal = checked("illegal", illegal, Illegal)
        self.render_mode = checked("render_mode", render_mode, RenderMode)
        self._warned = False

    def _warn_of_forfeit(self, by_opponent: bool = False) -> None:
        if not self._warned:
            self._warned = True
            advice = (
                "the opponent played it, as info['opponent_forfeit'] shows"
                if by_opponent
                else "choose among those in info['action_mask'] (with SB3, use MaskablePPO)"
            )
            message = f"an illegal action forfeited a game: {advice}; illegal='raise' would raise"
            warnings.warn(message, stacklevel=2)

    def _rendered(self, state: Record) -> str | Array | None:
        if self.render_mode == "rgb_array":
            return np.array(self.game.picture(state))
        if self.render_mode == "ansi":
            return self.game.text(state)
        if self.render_mode == "human":
            print(self.game.text(state), end="\n\n")
        else:
            warnings.warn("render() needs an env made with a render_mode", stacklevel=2)
        return None
