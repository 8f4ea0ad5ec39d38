"""Fast competitive multi-agent environments, reference agents, and scores that can be trusted."""

import importlib
from typing import TYPE_CHECKING, Any

from counterplay import catalog
from counterplay.agents.ladders import ladder
from counterplay.core import contract
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.registry import GameLike, load, register_agent
from counterplay.core.sources import make_agent as agent
from counterplay.core.state import State
from counterplay.core.view import View
from counterplay.envs import holdem as _holdem  # noqa: F401  (so that `cp.envs.holdem` is there)
from counterplay.envs import puyo as _puyo  # noqa: F401
from counterplay.envs.faces.batched import BatchEnv as batch_env
from counterplay.envs.faces.zoo import AECFace as aec_env
from counterplay.envs.faces.zoo import ParallelFace as parallel_env
from counterplay.kernels.jit import user_kernel as kernel
from counterplay.measure.exploitability import exploitability
from counterplay.measure.match import match
from counterplay.measure.referee import PlayedGame
from counterplay.measure.result import MatchResult
from counterplay.support.errors import ForfeitError, IllegalActionError
from counterplay.support.interrupts import Interrupted
from counterplay.support.options import Range
from counterplay.wrappers.gym import SeatEnv as gym_env
from counterplay.wrappers.gym import SeatVectorEnv as gym_vector_env
from counterplay.wrappers.pool import OpponentPool
from counterplay.wrappers.registration import register_game

if TYPE_CHECKING:
    from counterplay.agents.cfr.solution import Solution
    from counterplay.agents.cfr.solve import solve
    from counterplay.agents.holdem.lbr import local_best_response
    from counterplay.agents.holdem.spots.opening import load_spot, solve_spot
    from counterplay.agents.mixtures.mixture import mixture
    from counterplay.arena.convergence import plot_convergence
    from counterplay.arena.evaluate import evaluate
    from counterplay.arena.exploit.exploit import exploit
    from counterplay.arena.tournament import tournament
    from counterplay.measure.conformance import check_game
    from counterplay.measure.rollouts import rollouts
    from counterplay.wrappers.recorder import save_gif, save_phh, save_sgf
    from counterplay.wrappers.sb3 import SeatVecEnv

__version__ = "0.2.0"
__all__ = [
    "Agent",
    "ForfeitError",
    "Game",
    "IllegalActionError",
    "Interrupted",
    "MatchResult",
    "OpponentPool",
    "PlayedGame",
    "Range",
    "Solution",
    "State",
    "View",
    "aec_env",
    "agent",
    "batch_env",
    "check_game",
    "contract",
    "evaluate",
    "exploit",
    "exploitability",
    "gym_env",
    "gym_vector_env",
    "kernel",
    "ladder",
    "load",
    "load_spot",
    "local_best_response",
    "match",
    "mixture",
    "parallel_env",
    "plot_convergence",
    "register_agent",
    "register_game",
    "rollouts",
    "save_gif",
    "save_phh",
    "save_sgf",
    "sb3_vec_env",
    "solve",
    "solve_spot",
    "tournament",
    "train",
]

# These are imported at their first use, so that a process that only runs envs starts quickly.
_MODULES = {
    "plot_convergence": "arena.convergence",
    "Solution": "agents.cfr.solution",
    "solve": "agents.cfr.solve",
    "local_best_response": "agents.holdem.lbr",
    "load_spot": "agents.holdem.spots.opening",
    "solve_spot": "agents.holdem.spots.opening",
    "mixture": "agents.mixtures.mixture",
    "evaluate": "arena.evaluate",
    "exploit": "arena.exploit.exploit",
    "tournament": "arena.tournament",
    "check_game": "measure.conformance",
    "rollouts": "measure.rollouts",
    "save_gif": "wrappers.recorder",
    "save_phh": "wrappers.recorder",
    "save_sgf": "wrappers.recorder",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'counterplay' has no attribute {name!r}")
    return getattr(importlib.import_module(f"counterplay.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]


def sb3_vec_env(game: GameLike, num_envs: int = 1, **settings: Any) -> "SeatVecEnv":
    """Make many games as a native Stable-Baselines3 VecEnv, with one learner's seat in each.

    This imports torch.

    Args:
        game: The game or its spec.
        num_envs: How many games are played at once.
        **settings: Those of `gym_env`, such as `opponent` and `seat`; `threads`; and the game's
            options.

    Returns:
        A VecEnv with `action_masks()`, for MaskablePPO.

    Example:
        >>> cp.sb3_vec_env("leduc", num_envs=4, opponent="easy").reset().shape
        (4, 38)
    """
    from counterplay.wrappers.sb3 import SeatVecEnv

    return SeatVecEnv(game, num_envs, **settings)


def train(game: GameLike, algorithm: str = "alphazero", **settings: Any) -> Any:
    """Train an agent by self-play, in rounds, keeping the run in a folder. Imports torch.

    Args:
        game: A spec such as "nogo", or a `Game`.
        algorithm: The learner's name: "alphazero", "ppo", "mmd", "nfsp" or "psro".
        **settings: The learner's own settings, and these, which every learner takes.
            `out` is the run's folder, which must be new or empty. `minutes` and `rounds` are its
            limits; give at least one. `resume=True` goes on with the run in `out`, under its own
            settings, and the limits then count what it has already had. `settings` is a TOML
            file of the learner's settings, which keywords override. `ray` is the address of a
            Ray cluster to play on. `progress` says whether to show progress; by default, only on
            a terminal. `seeds=[0, 1, 2]` makes a run for each, side by side, in `out/seed-0` and
            so on.

    Returns:
        The trained agent, or with `seeds` a list of them. Its `history` has each round's figures,
        and `str(agent)` is the path of its file, which `cp.agent` opens.

    Raises:
        Interrupted: After Ctrl-C. Its `partial` is the agent of the last finished round.

    Example:
        >>> agent = cp.train("rps", "alphazero", out="first-run", rounds=2, games=8, workers=1)
        >>> [record["games"] for record in agent.history]
        [8, 16]
    """
    from counterplay.learn import training

    return training.train(training.learner_named(algorithm), game, **settings)


catalog.register_all()
