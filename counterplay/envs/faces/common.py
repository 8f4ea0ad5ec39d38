"""What all faces share: spaces, seeds, rendering, and the handling of illegal actions.

A *face* shows any game through one library's interface, such as PettingZoo's or Gymnasium's.
"""

import warnings
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from counterplay.core.game import Game
from counterplay.core.registry import GameLike, load
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Record
from counterplay.support.errors import unknown
from counterplay.support.options import checked, parameters

Illegal = Literal["forfeit", "raise"]
RenderMode = Literal["ansi", "rgb_array", "human"] | None


def metadata(**extra: Any) -> dict[str, Any]:
    return {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2, **extra}


def observation_box(game: Game) -> spaces.Box:
    return spaces.Box(0, 1, game.observation_shape, np.float32)


def not_running() -> RuntimeError:
    return RuntimeError("no game is in progress, so call reset() first")


def folded_seed(seed: Any) -> int:
    """An env's seed may be of any size, so one of over 64 bits is hashed down to those."""
    if isinstance(seed, int) and seed >= 2**64:
        return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
    return rng.checked_seed(seed)


def rendered(game: Game, state: Record, mode: RenderMode) -> str | Array | None:
    if mode == "rgb_array":
        return np.array(game.picture(state))
    if mode == "ansi":
        return game.text(state)
    if mode == "human":
        print(game.text(state), end="\n\n")
    else:
        warnings.warn("render() needs an env made with a render_mode", stacklevel=2)
    return None


class _Checked:
    """An attribute that refuses a value of another type. It is read as quickly as a plain one."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, face: "Face", value: Any) -> None:
        vars(face)[self._name] = checked(self._name, value, self._kind)


class Face:
    """The settings that every face takes."""

    illegal: Any = _Checked(Illegal)
    render_mode: Any = _Checked(RenderMode)
    _where_masks_are = (
        "info['action_mask'] (with SB3, train with MaskablePPO, "
        "and evaluate with sb3_contrib's MaskableEvalCallback or its evaluate_policy)"
    )

    def _configure(
        self, game: GameLike, illegal: Illegal, render_mode: Any, options: dict[str, Any]
    ) -> None:
        self.game = load(game)
        if options:
            self._refuse_unknown(options)
            self.game = load(game, **options)
        self.illegal = illegal
        self.render_mode = render_mode
        self._warned = False

    def _refuse_unknown(self, options: dict[str, Any]) -> None:
        """A misspelt keyword may be meant for the game or for the face, so the error names both."""
        classes: list[Any] = [type(self.game), type(self)]
        known = [name for kind in classes for name in parameters(kind)]
        for name in options:
            if name not in known:
                raise unknown("setting", name, known)

    def _warn_of_forfeit(self, by_opponent: bool = False) -> None:
        if self._warned:
            return
        self._warned = True
        if by_opponent:
            advice = "the opponent played it, as info['opponent_forfeit'] shows"
        else:
            advice = f"choose among those in {self._where_masks_are}"
        remedy = "illegal='raise' would raise an error that says why it is illegal"
        warnings.warn(f"an illegal action forfeited a game: {advice}; {remedy}", stacklevel=2)

    def _rendered(self, state: Record) -> str | Array | None:
        return rendered(self.game, state, self.render_mode)
