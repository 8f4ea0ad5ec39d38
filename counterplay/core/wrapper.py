"""Agents around another agent."""

from collections.abc import Callable
from typing import Any, Self

from counterplay.core.agent import Agent, Lottery
from counterplay.core.capabilities import Capabilities
from counterplay.core.view import View
from counterplay.kernels.jit import Array
from counterplay.support.errors import unknown


class Wrapper(Agent):
    """It has all the capabilities of the agent inside, and sends it each call through `_call`."""

    def __init__(self, inner: Agent) -> None:
        super().__init__(inner.game)
        self.name = str(inner)
        self.inner = inner

    def _declared(self) -> Capabilities:
        return self.inner.capabilities

    def _call(self, method: Callable[..., Any], *args: Any) -> Any:
        return method(*args)

    @property
    def policy_batch(self) -> Callable[[Array, Array], Array] | None:  # type: ignore[override]
        return self._policy_batch if "policy_batch" in self.capabilities.methods else None

    def _policy_batch(self, observations: Array, masks: Array) -> Array:
        assert self.inner.policy_batch
        return self._call(self.inner.policy_batch, observations, masks)

    def act(self, view: View) -> int | str:
        return self._call(self.inner.act, view)

    def policy(self, view: View) -> Array:
        return self._call(self.inner.policy, view)

    def policy_after(self, memory: Any, view: View) -> tuple[Array, Any]:
        return self._call(self.inner.policy_after, memory, view)

    def states_probabilities(self, view: View) -> bool:
        return self._call(self.inner.states_probabilities, view)

    def visits_at(self, view: View) -> Array | None:
        return self.inner.visits_at(view)

    def lottery(self, seat: int) -> Lottery:
        """Each member is wrapped as the whole is."""
        lottery = self.inner.lottery(seat)
        wrapped = [self._around(member) for member in lottery.members]
        for wrapper, name in zip(wrapped, lottery.names, strict=True):
            wrapper.name = name
            vars(wrapper).pop("capabilities", None)  # which were those of the whole
        return lottery._replace(members=wrapped)

    def exact_exploitability(self) -> float:
        return self.inner.exact_exploitability()

    def reset(self, seed: int | None = None) -> None:
        self._call(self.inner.reset, seed)

    def observe(self, view: View) -> None:
        self._call(self.inner.observe, view)

    def warm_up(self) -> None:
        self._call(self.inner.warm_up)

    def close(self) -> None:
        self._call(self.inner.close)

    def memory_holder(self) -> object:
        return self.inner.memory_holder()

    def clone(self) -> Self:
        return self._around(self.inner.clone())

    def for_another_seat(self) -> Self:
        return self._around(self.inner.for_another_seat())

    def _around(self, inner: Agent) -> Self:
        twin = self.twin()
        twin.inner = inner
        return twin


class OneMethod(Wrapper):
    """What the option `play_by` makes: the other two ways of asking are derived from this one."""

    def __init__(self, inner: Agent, method: str) -> None:
        if method not in inner.capabilities.methods:
            raise unknown(f"play_by for {inner}", method, inner.capabilities.methods)
        super().__init__(inner)
        self._method = method

    def _declared(self) -> Capabilities:
        reading = f"by its {self._method}() alone"
        return super()._declared()._replace(methods=(self._method,), reading=reading)

    def act(self, view: View) -> int | str:
        return self.inner.act(view) if self._method == "act" else Agent.act(self, view)

    def policy(self, view: View) -> Array:
        return self.inner.policy(view) if self._method == "policy" else Agent.policy(self, view)

    def reset(self, seed: int | None = None) -> None:
        Agent.reset(self, seed)
        self.inner.reset(seed)
