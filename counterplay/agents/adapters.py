"""Users' functions, objects and models as agents.

Each `from_...` returns None for what is not its kind of thing. None of them imports torch unless
the user already has.
"""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from counterplay.agents.functions import FunctionAgent, call_reset, needed_arguments, parameters_of
from counterplay.core.agent import Agent, checked_policy
from counterplay.core.capabilities import METHODS, Capabilities
from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.support.options import Count, built


def made(kind: Callable[..., Agent], game: Game, thing: Any, options: dict[str, Any]) -> Agent:
    name = getattr(thing, "__name__", type(thing).__name__)
    agent = built(name, kind, options, game=game, thing=thing)
    agent.name = name
    return agent


def is_instance(thing: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], name))


def _is_network(thing: object) -> bool:
    is_exported = is_instance(thing, "torch.export", "ExportedProgram")
    return is_exported or is_instance(thing, "torch.nn", "Module")


def from_sb3(game: Game, thing: object, **options: Any) -> Agent | None:
    policy = getattr(thing, "policy", thing)
    if not is_instance(policy, "stable_baselines3.common.policies", "BasePolicy"):
        return None
    from counterplay.agents.nets.sb3 import sb3_agent

    return made(sb3_agent, game, thing, options)


def load_sb3(
    game: Game,
    path: str,
    deterministic: bool = False,
    preprocess: Any = None,
    frames: Count | None = None,
) -> Agent:
    from counterplay.agents.nets.sb3 import read_sb3, sb3_agent

    return sb3_agent(game, read_sb3(path), deterministic, preprocess, frames)


def from_torch(game: Game, thing: object, **options: Any) -> Agent | None:
    if not _is_network(thing):
        return None
    from counterplay.agents.nets.module_trial import module_agent

    return made(module_agent, game, thing, options)


def from_object(game: Game, thing: object, **options: Any) -> Agent | None:
    if isinstance(thing, type) or not _methods_of(thing):
        return None
    for_views = [name for name in _methods_of(thing) if _takes_view(getattr(thing, name))]
    if _is_network(thing) and not for_views and _has_forward(thing):
        return None  # a network's own act() seldom takes a view
    for name in {"act", "policy"}.intersection(_methods_of(thing)):
        if needed_arguments(getattr(thing, name)) > 1:
            raise TypeError(
                f"{type(thing).__name__}.{name} must take one argument, a view; if it takes "
                f"(observation, mask), give the method itself as the agent: my_agent.{name}"
            )
    return made(ObjectAgent, game, thing, options)


def _has_forward(module: object) -> bool:
    forward = inspect.getattr_static(module, "forward", None)
    return forward is not sys.modules["torch.nn"].Module.forward


def _takes_view(method: Callable[..., Any]) -> bool:
    return [parameter.name for parameter in parameters_of(method)][:1] == ["view"]


def _methods_of(thing: object) -> tuple[str, ...]:
    """Of an agent's three. An attribute `policy` that is a network or a table is no method."""
    found = {name: getattr(thing, name, None) for name in METHODS}
    return tuple(name for name, it in found.items() if callable(it) and not _is_network(it))


def from_function(game: Game, thing: object, **options: Any) -> Agent | None:
    if isinstance(thing, type) and issubclass(thing, Agent):
        fixed = {"game": game} if "game" in inspect.signature(thing).parameters else {}
        return built(thing.__name__, thing, options, **fixed)
    if isinstance(thing, type) or not callable(thing):
        return None
    if [parameter.name for parameter in parameters_of(thing)][1:3] == ["state", "episode_start"]:
        raise TypeError("an SB3 model's predict() takes no mask; give the model itself")
    return made(FunctionAgent, game, thing, options)


class ObjectAgent(Agent):
    """An object with some of an agent's methods, though it is no subclass of `Agent`."""

    def __init__(self, game: Game, thing: Any) -> None:
        super().__init__(game)
        self._thing = thing
        if "policy_batch" in _methods_of(thing):
            self.policy_batch = thing.policy_batch

    def act(self, view: View) -> int | str:
        self.check(view)
        return self._thing.act(view) if hasattr(self._thing, "act") else super().act(view)

    def policy(self, view: View) -> Any:
        self.check(view)
        if "policy" in self.capabilities.methods:
            return checked_policy(self, self._thing.policy(view), view.action_mask)
        return super().policy(view)

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        if hasattr(self._thing, "reset"):
            call_reset(self._thing.reset, seed)

    def warm_up(self) -> None:
        self._tell("warm_up")
        super().warm_up()

    def observe(self, view: View) -> None:
        self._tell("observe", view)

    def close(self) -> None:
        self._tell("close")

    def memory_holder(self) -> object:
        return self._thing

    def _declared(self) -> Capabilities:
        memory = hasattr(self._thing, "observe")
        keeps_state = memory or hasattr(self._thing, "reset")
        found = Capabilities(
            _methods_of(self._thing), memory, keeps_state=keeps_state, guarded=True
        )
        return found._replace(reading=found.described())

    def _tell(self, method: str, *args: Any) -> None:
        if hasattr(self._thing, method):
            getattr(self._thing, method)(*args)
