"""Users' functions, objects and models as agents.

Each `from_...` returns None for what is not its kind of thing. None of them imports torch unless
the user already has.
"""

import inspect
import sys
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from counterplay.core.agent import Agent, action_number, certain, checked_policy
from counterplay.core.game import Game
from counterplay.core.options import built
from counterplay.core.view import View


def _made(kind: Callable[..., Agent], game: Game, thing: Any, options: dict[str, Any]) -> Agent:
    name = getattr(thing, "__name__", type(thing).__name__)
    agent = built(name, kind, options, game=game, thing=thing)
    agent.name = name
    return agent


def _is_instance(thing: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], name))


def from_sb3(game: Game, thing: object, **options: Any) -> Agent | None:
    policy = getattr(thing, "policy", thing)
    if not _is_instance(policy, "stable_baselines3.common.policies", "BasePolicy"):
        return None
    from counterplay.agents.networks import SB3Agent

    return _made(SB3Agent, game, thing, options)


def load_sb3(game: Game, path: str, deterministic: bool = False) -> Agent:
    from counterplay.agents.networks import SB3Agent, read_sb3

    return SB3Agent(game, read_sb3(path), deterministic)


def from_torch(game: Game, thing: object, **options: Any) -> Agent | None:
    if not _is_instance(thing, "torch.nn", "Module"):
        return None
    from counterplay.agents.networks import ModuleAgent

    return _made(ModuleAgent, game, thing, options)


def from_object(game: Game, thing: object, **options: Any) -> Agent | None:
    methods = [getattr(thing, name, None) for name in ("act", "policy", "policy_batch")]
    if isinstance(thing, type) or not any(map(inspect.isroutine, methods)):
        return None
    forward = getattr(type(thing), "forward", None)
    if (
        _is_instance(thing, "torch.nn", "Module")
        and forward != sys.modules["torch.nn"].Module.forward
    ):
        return None  # a network's own act() seldom takes a view
    return _made(ObjectAgent, game, thing, options)


def from_function(game: Game, thing: object, **options: Any) -> Agent | None:
    if isinstance(thing, type) and issubclass(thing, Agent):
        fixed = {"game": game} if "game" in inspect.signature(thing).parameters else {}
        return built(thing.__name__, thing, options, **fixed)
    if isinstance(thing, type) or not callable(thing):
        return None
    return _made(FunctionAgent, game, thing, options)


class FunctionAgent(Agent):
    """`function(observation, mask)`, which returns an action, its name, or probabilities."""

    runs_outside_code = True

    def __init__(self, game: Game, thing: Callable[..., Any]) -> None:
        super().__init__(game)
        self._function = thing

    def _ask(self, view: View) -> tuple[Any, bool]:
        """The function's answer, and whether that is a single action."""
        self.check(view)
        answer = self._function(view.observation, view.action_mask)
        return answer, answer is None or np.isscalar(answer) or getattr(answer, "ndim", 1) == 0

    def act(self, view: View) -> int | str:
        answer, is_action = self._ask(view)
        return action_number(self.game, answer) if is_action else self.draw(view, answer)

    def policy(self, view: View) -> Any:
        answer, is_action = self._ask(view)
        return checked_policy(
            self, certain(view, answer) if is_action else answer, view.action_mask
        )

    def clone(self) -> Self:
        return self.twin()  # a function may hold a model that is still learning


class ObjectAgent(Agent):
    """An object with some of an agent's methods, though it is no subclass of `Agent`."""

    runs_outside_code = True

    def __init__(self, game: Game, thing: Any) -> None:
        super().__init__(game)
        self._thing = thing
        self.policy_batch = getattr(thing, "policy_batch", None)

    def act(self, view: View) -> int | str:
        self.check(view)
        return self._thing.act(view) if hasattr(self._thing, "act") else super().act(view)

    def policy(self, view: View) -> Any:
        self.check(view)
        if hasattr(self._thing, "policy"):
            return checked_policy(self, self._thing.policy(view), view.action_mask)
        return super().policy(view)

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._tell("reset", seed)

    def warm_up(self) -> None:
        self._tell("warm_up")
        super().warm_up()

    def observe(self, view: View) -> None:
        self._tell("observe", view)

    def close(self) -> None:
        self._tell("close")

    @property
    def has_memory(self) -> bool:
        return hasattr(self._thing, "observe")

    def _tell(self, method: str, *args: Any) -> None:
        if hasattr(self._thing, method):
            getattr(self._thing, method)(*args)
