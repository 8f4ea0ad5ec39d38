"""The agent contract, and the checks on what an agent answers."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from counterplay.core.capabilities import METHODS, Capabilities
from counterplay.core.game import Game
from counterplay.core.origins import FromFile, FromSpec
from counterplay.core.state import Exact, whole_number
from counterplay.core.view import View
from counterplay.kernels import rng
from counterplay.kernels.jit import Array
from counterplay.support.copying import separate_copy
from counterplay.support.errors import brief


class Lottery(NamedTuple):
    """The agents of which one is drawn to play a seat for a game. None of them `mixes` itself."""

    members: Sequence[Agent]
    names: Sequence[str]
    chances: Array  # [member], all above 0


class Agent:
    """A player of one game. A subclass defines `act`, `policy` or `policy_batch`.

    `policy_batch(observations, masks)` returns probabilities for each row of its arguments. It
    suits an agent that needs no more than those, and lets envs and matches ask about many games at
    once.

    Args:
        game: The `Game` that it plays. If it is left out, `cp.agent` sets it.

    Attributes:
        game: That game.
        policy_batch: That method, or None if the agent does not define it.

    Example:
        >>> class Timid(cp.Agent):
        ...     def act(self, view):
        ...         return min(view.legal_actions())
        >>> cp.exploitability("kuhn", Timid) > 0.9
        True
    """

    game: Game
    name: str = ""  # the spec or file that it came from, for reports

    #: `policy_batch(observations, masks)`, for an agent that needs no more than those. Envs and
    #: matches then sample its moves themselves, for many games at once.
    policy_batch: Callable[[Array, Array], Array] | None = None
    #: Why it cannot play this game, if its `reset` failed under a guard.
    reset_fault = ""
    #: Whether its `act`, `policy` and `policy_batch` have been found to agree.
    methods_agree = False
    #: What it was made from, if that is enough to make it again.
    _origin: FromSpec | FromFile | None = None

    def __init__(self, game: Game | None = None) -> None:
        if game is not None:  # otherwise `cp.agent` sets it
            self.game = game

    def policy(self, view: View) -> Array:
        """Say how likely each action is.

        Args:
            view: Of a seat that is to move.

        Returns:
            An array with a probability for each of the game's actions.

        Example:
            >>> view = cp.load("kuhn").new_state(0).view(0)
            >>> cp.agent("random", "kuhn").policy(view).tolist()
            [0.5, 0.5]
        """
        self.check(view)
        if self.policy_batch:
            return policies(self, view.observation[None], view.action_mask[None])[0]
        if "act" not in self.capabilities.methods:
            raise NotImplementedError(f"{self} must define act(), policy() or policy_batch()")
        return checked_policy(self, certain(view, self.act(view)), view.action_mask)

    def act(self, view: View) -> int | str:
        """Choose a move. Unless a subclass says otherwise, it is drawn from `policy`.

        Args:
            view: Of a seat that is to move.

        Returns:
            An action number, or a move in notation.

        Example:
            >>> view = cp.load("kuhn").new_state(0).view(0)
            >>> cp.agent("best", "kuhn").act(view) in view.legal_actions()
            True
        """
        self.check(view)
        return self.draw(view, self.policy(view))

    def draw(self, view: View, policy: Any) -> int:
        """An action drawn from a policy, with the agent's own random numbers."""
        return rng.pick(self.stream, checked_policy(self, policy, view.action_mask))

    def reset(self, seed: int | None = None) -> None:
        """Get ready for a new game. A subclass calls `super().reset(seed)` to seed its draws.

        Args:
            seed: With one, the agent plays that game reproducibly.

        Returns:
            None.

        Example:
            >>> cp.agent("random", "kuhn").reset(seed=0)
        """
        if seed is not None:
            self.stream = rng.new_stream(seed, rng.ACTING)

    def observe(self, view: View) -> None:
        """Follow the game. Defining this marks the agent as having memory.

        Args:
            view: Its seat's, after each move of anyone, the last one too.

        Returns:
            None.

        Example:
            >>> class Listener(cp.Agent):
            ...     def observe(self, view):
            ...         self.last_move = view.history[-1]
        """

    def close(self) -> None:
        """Release threads and processes, at the end of a match. The agent may be used again.

        Returns:
            None.

        Example:
            >>> cp.agent("random", "kuhn").close()
        """

    def clone(self) -> Self:
        """An agent like this one, for another seat or game that is played at the same time."""
        return separate_copy(self) if self.capabilities.guarded else copy.deepcopy(self)

    def for_another_seat(self) -> Self:
        """A clone for use while nothing is learning, which therefore need share nothing."""
        return self.clone()

    def twin(self) -> Self:
        """A copy that shares all but its dice, for an agent with big tables to clone by."""
        twin = copy.copy(self)
        twin.stream = self.stream.copy()
        return twin

    def memory_holder(self) -> object:
        """The object that holds what it remembers. Two seats must never share one."""
        return self

    @cached_property
    def capabilities(self) -> Capabilities:
        return self._declared()

    def _declared(self) -> Capabilities:
        """What the methods of its class show. A subclass replaces what it knows better."""
        own = {name for name in ("act", "policy", "observe", "reset") if self._overrides(name)}
        if self.policy_batch:
            own.add("policy_batch")
        is_users = type(self).__module__.partition(".")[0] != "counterplay"
        found = Capabilities(
            methods=tuple(name for name in METHODS if name in own),
            memory="observe" in own,
            keeps_state="observe" in own or "reset" in own,
            guarded=is_users,
        )
        return found._replace(reading=found.described()) if is_users else found

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Agent, method)

    def policy_after(self, memory: Any, view: View) -> tuple[Array, Any]:
        """With `explicit_memory`: the policy, and the next memory. The first memory is None."""
        raise NotImplementedError

    def states_probabilities(self, view: View) -> bool:
        """Whether `policy` gives its own probabilities here, and not just a chosen action."""
        return True

    def visits_at(self, view: View) -> Array | None:
        """[action]: those of the tree search that `policy` has just made for this view, if any."""
        return None

    def outside_play(self) -> Agent | None:
        """Whom to ask about positions that are no part of a game; None if that is not safe."""
        return self

    def lottery(self, seat: int) -> Lottery:
        """For an agent that `mixes`."""
        raise NotImplementedError

    def exact_exploitability(self) -> float:
        """For an agent that `scores_itself`."""
        raise NotImplementedError

    @cached_property
    def stream(self) -> Array:
        """The agent's own random numbers."""
        return rng.new_stream(None)

    def warm_up(self) -> None:
        """Compile or load what `act` needs. This is called before a clock starts.

        Returns:
            None.

        Example:
            >>> cp.agent("random", "kuhn").warm_up()
        """
        rng.pick(rng.new_stream(0), np.ones(1))
        view = self.first_view() if self.policy_batch else None
        if view:
            self.policy(view)

    def first_view(self) -> View | None:
        state = self.game.new_state(0)
        return state.view(state.to_move[0]) if state.to_move else None

    def check(self, view: View, to_move: bool = True) -> None:
        """Refuse anything but a view of this agent's game, in which it is to move."""
        if not isinstance(view, View):
            raise TypeError(f"an agent takes a view, such as state.view(seat), not {brief(view)}")
        if view.game != getattr(self, "game", view.game):
            raise ValueError(f"{self} plays {self.game.spec}, not {view.game.spec}")
        if to_move and not view.is_to_move:
            reason = "the game is over" if view.is_terminal else f"seat {view.seat} is not to move"
            raise ValueError(f"{self} has no action to choose: {reason}")

    def __str__(self) -> str:
        return self.name or type(self).__name__

    def __repr__(self) -> str:
        return f"<agent {self}>"


def require_game(agent: str, game: Game, kind: type[Game]) -> Game:
    if not isinstance(game, kind):
        raise ValueError(f"{agent} plays only {kind.__name__}, not {game.spec}")
    return game


def checked_batch(game: Game, observations: Any, masks: Any) -> tuple[Array, Array]:
    """The arguments of `policy_batch`, fit for a kernel."""
    observations = np.ascontiguousarray(observations, np.float32)
    masks = np.asarray(masks)
    wanted = (len(masks), *game.observation_shape), (len(masks), game.num_actions)
    if (observations.shape, masks.shape) != wanted:
        raise ValueError(
            f"policy_batch takes shapes {wanted}, not {observations.shape, masks.shape}"
        )
    return observations, masks


def action_number(game: Game, answer: Any) -> int:
    """An agent's answer to `act` as an action of the game, which may yet be illegal."""
    if isinstance(answer, str):
        return game.parse_action(answer)
    if isinstance(answer, Exact):
        return answer
    return whole_number(answer, "action", game.num_actions)


def certain(view: View, answer: Any) -> Array:
    """The policy that always gives this answer."""
    policy = np.zeros(view.game.num_actions)
    action = action_number(view.game, answer)
    if isinstance(action, Exact):
        raise ValueError(f"{answer!r} is not a numbered action, so a policy has no place for it")
    policy[action] = 1
    return policy


def policies(agent: Agent, observations: Array, masks: Array) -> Array:
    """The agent's checked answer to `policy_batch`."""
    assert agent.policy_batch is not None
    return checked_policy(agent, agent.policy_batch(observations, masks.copy()), masks)


def checked_policy(agent: Agent, answer: Any, masks: Array) -> Array:
    """One policy or a batch of them, cut down to the legal actions and scaled to sum to 1."""
    if hasattr(answer, "detach"):  # a torch tensor
        answer = answer.detach().cpu().double().numpy()
    try:
        weights = np.asarray(answer, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{agent} gave {brief(answer)}, not an action or probabilities") from None
    if weights.shape != masks.shape:
        raise ValueError(f"{agent} gave probabilities of shape {weights.shape}, not {masks.shape}")
    if not np.isfinite(weights).all():
        raise ValueError(f"{agent} gave NaN or infinite probabilities")
    if (weights < 0).any():
        raise ValueError(f"{agent} gave negative probabilities; logits need a softmax first")
    weights = weights * masks
    if weights.max(initial=0) > 1e300:  # whose sum may overflow
        weights = weights / weights.max(axis=-1, keepdims=True).clip(1)
    totals = weights.sum(axis=-1, keepdims=True)
    if not totals.all():
        raise ValueError(f"{agent} gave no probability to any legal action; use the action mask")
    return weights / totals
