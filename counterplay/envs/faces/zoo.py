"""The PettingZoo faces: AEC, in which players act one at a time, and Parallel."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.env import AECIterable

from counterplay.core.registry import GameLike
from counterplay.core.state import State
from counterplay.core.view import View
from counterplay.envs.faces import common
from counterplay.envs.faces.common import Illegal, RenderMode
from counterplay.kernels.jit import Array
from counterplay.support.errors import IllegalActionError, unknown

Observation = dict[str, Array]


class _Table(common.Face):
    """One game with named players, some of whom may have forfeited it."""

    def __init__(
        self,
        game: GameLike,
        illegal: Illegal = "forfeit",
        render_mode: RenderMode = None,
        **options: Any,
    ) -> None:
        self._configure(game, illegal, render_mode, options)
        game = self.game
        self.metadata = common.metadata(name=game.name, is_parallelizable=game.simultaneous)
        self.possible_agents = [f"player_{seat}" for seat in range(game.num_players)]
        self.agents: list[str] = []
        self.action_spaces = {
            name: spaces.Discrete(game.num_actions) for name in self.possible_agents
        }
        self.observation_spaces = {
            name: spaces.Dict(
                observation=common.observation_box(game),
                action_mask=spaces.Box(0, 1, (game.num_actions,), np.int8),
            )
            for name in self.possible_agents
        }
        self._seats = {name: seat for seat, name in enumerate(self.possible_agents)}
        self._no_returns = (0.0,) * game.num_players
        self._no_actions = np.zeros(game.num_actions, np.int8)

    def observation_space(self, agent: str) -> spaces.Dict:
        """The space of a player's observations, a Dict of "observation" and "action_mask"."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        """The space of a player's actions, legal or not."""
        return self.action_spaces[agent]

    def view(self, agent: str) -> View:
        """What a player may know, as the package's agents take it.

        Args:
            agent: The player's name, such as "player_0".

        Returns:
            A `View`.

        Example:
            >>> env = cp.aec_env("kuhn")
            >>> env.reset(seed=0)
            >>> env.step(cp.agent("random", env.game).act(env.view("player_0")))
        """
        view = self._state.view(self._seat(agent))
        return view.ended() if self._offenders else view

    def observe(self, agent: str) -> Observation:
        """What a player sees, as a network takes it.

        Args:
            agent: The player's name, such as "player_0".

        Returns:
            A dict of new arrays: "observation" is float32, and "action_mask" is int8, with 1 for
            a legal action and all 0 off turn.

        Example:
            >>> env = cp.aec_env("leduc")
            >>> env.reset(seed=0)
            >>> env.observe("player_0")["action_mask"].tolist()
            [0, 1, 1]
        """
        seat = self._seat(agent)
        return {"observation": self._state.observation(seat), "action_mask": self._mask(seat)}

    def state(self) -> Array:
        """What all the players see together, for a critic that is used only in training.

        Returns:
            A new float32 vector in `state_space`: every player's observation, one after another.

        Example:
            >>> env = cp.aec_env("leduc")
            >>> env.reset(seed=0)
            >>> env.state().shape
            (76,)
        """
        return np.concatenate([*map(self._state.observation, self._seats.values())], axis=None)

    @cached_property
    def state_space(self) -> spaces.Box:
        return spaces.Box(0, 1, (self.game.num_players * self.game.observation_size,), np.float32)

    def render(self) -> str | Array | None:
        """Show the game as a spectator sees it, with every card.

        Returns:
            Text for the `render_mode` "ansi", an RGB array for "rgb_array", and otherwise None.

        Example:
            >>> env = cp.aec_env("rps", render_mode="ansi")
            >>> env.reset()
            >>> env.render()
            '0 of 1 played, seat 0 has +0'
        """
        return self._rendered(self._state.record)

    def close(self) -> None:
        """Do nothing, since the env holds nothing that needs closing."""

    @cached_property
    def _state(self) -> State:
        raise common.not_running()  # until reset() sets it

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise unknown("agent", agent, self._seats)
        return self._seats[agent]

    def _begin(self, seed: int | None) -> None:
        if seed is None and "_state" in vars(self):
            self._state.restart()
        else:
            self._state = self.game.new_state(common.folded_seed(seed))
        self._offenders = 0  # a bit for each seat that has played an illegal action
        self._paid = self._no_returns  # the part of the returns that rewards have handed out
        self._returns = self._state.returns
        self._movers = self._state.to_move  # those yet to act in this turn; none after the end
        self.agents = self.possible_agents.copy()
        if self.render_mode == "human":
            self.render()

    def _checked(self, seat: int, action: Any) -> int | None:
        """The action as a number, or None if it forfeits."""
        if isinstance(action, str):
            action = self.game.parse_action(action)
        try:
            return self._state.checked_action(seat, action)
        except IllegalActionError:
            if self.illegal == "raise":
                raise
            return None

    def _play(self, actions: tuple[Any, ...]) -> None:
        """Play a whole turn of checked actions."""
        state = self._state
        if None in actions:
            self._warn_of_forfeit()
            pairs = zip(state.to_move, actions, strict=True)
            self._offenders = sum(1 << seat for seat, action in pairs if action is None)
            self._movers = ()
            self._returns = self.game.forfeit_returns(self._offenders)
        else:
            state._commit(actions)
            self._movers = state.to_move
            self._returns = state.returns
        if self.render_mode == "human":
            self.render()

    def _pay(self) -> dict[str, float]:
        """What each player has gained since the last call."""
        before = self._paid
        self._paid = self._returns
        return {name: self._returns[seat] - before[seat] for name, seat in self._seats.items()}

    def _may_act(self, seat: int) -> bool:
        return seat in self._movers

    def _mask(self, seat: int) -> Array:
        masks = self._state._masks
        return masks[seat].copy() if self._may_act(seat) else self._no_actions.copy()

    def _info(self, seat: int, mask: Array) -> dict[str, Any]:
        return {"action_mask": mask, "illegal_action": self._offenders >> seat & 1}

    def _infos(self, agents: list[str]) -> dict[str, dict[str, Any]]:
        seats = self._seats
        return {name: self._info(seats[name], self._mask(seats[name])) for name in agents}


class _Turns(AECIterable):
    """What `agent_iter` returns. A generator is quicker than PettingZoo's own iterator."""

    def __iter__(self) -> Iterator[str]:
        env = self.env
        turns_left = self.max_iter
        while env.agents and turns_left > 0:
            turns_left -= 1
            yield env.agent_selection


class AECFace(_Table, AECEnv):
    """A PettingZoo AEC env: the players, "player_0" and up, act one at a time.

    In a simultaneous turn, nothing shows until all have acted.

    Args:
        game: A spec such as "leduc", or a `Game`.
        illegal: "forfeit" lets an illegal action lose the game; "raise" makes it an error.
        render_mode: "ansi" for text, "rgb_array" for a picture, or "human" to print each step.
        **options: The game's options.

    Attributes:
        game: The `Game`. The other attributes are PettingZoo's.

    Example:
        >>> env = cp.aec_env("kuhn")
        >>> env.reset(seed=0)
        >>> env.step("bet")
        >>> env.step("pass")
        >>> env.rewards
        {'player_0': 1.0, 'player_1': -1.0}
    """

    _shown: dict[str, dict[str, Any]]  # the infos that have been asked for since the last step

    # A step costs little more than its Python calls, so `last` and `step` make few, and the dicts
    # are rebuilt only when they change.

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game.

        Args:
            seed: A whole number of any size, from 0 up. With None, the deals go on from those
                before.
            options: Ignored; a game's options are given when the env is made.

        Example:
            >>> env = cp.aec_env("kuhn")
            >>> env.reset(seed=0)
            >>> env.agent_selection
            'player_0'
        """
        self._begin(seed)
        self._pending: tuple[int | None, ...] = ()  # the actions so far of a simultaneous turn
        nobody, nothing = self._blanks
        self.terminations = nobody.copy()
        self.truncations = nobody.copy()
        self.rewards = nothing.copy()
        self._cumulative_rewards = nothing.copy()
        self._select()

    @cached_property
    def _blanks(self) -> tuple[dict[str, bool], dict[str, float]]:
        """To be copied, which is quicker than making them."""
        return dict.fromkeys(self.possible_agents, False), dict.fromkeys(self.possible_agents, 0.0)

    def agent_iter(self, max_iter: int = 2**63) -> _Turns:
        """Go through the turns of a game, for a loop that steps once in each.

        Args:
            max_iter: The most turns to give.

        Returns:
            An iterable of the names of the players to act, which ends when all have left.

        Example:
            >>> env = cp.aec_env("kuhn")
            >>> env.reset(seed=0)
            >>> for name in env.agent_iter():
            ...     env.step(None if env.terminations[name] else "bet")
            >>> env.agents
            []
        """
        return _Turns(self, max_iter)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Where the player stands who is to act.

        Args:
            observe: Whether to make the observation, or to give None in its place.

        Returns:
            The observation, the reward since the player last acted, whether the game is over,
            whether it was cut short, and the info, with "action_mask" and "illegal_action".

        Example:
            >>> env = cp.aec_env("kuhn")
            >>> env.reset(seed=0)
            >>> observation, reward, terminated, truncated, info = env.last()
            >>> reward, terminated
            (0.0, False)
        """
        if not self.agents:
            raise common.not_running()
        state = self._state
        agent = self.agent_selection
        seat = self._seats[agent]
        mask = state._masks[seat] if self._movers else self._no_actions
        seen = None
        if observe:
            seen = {"observation": state._observation(seat), "action_mask": mask.copy()}
        shown = self._shown
        if agent not in shown:
            shown[agent] = self._info(seat, mask.copy())
        reward = self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], shown[agent]

    @property
    def infos(self) -> dict[str, dict[str, Any]]:
        """Every player's info. It is made only when asked for, and kept until the next step."""
        if not self.agents:
            return {}
        if any(agent not in self._shown for agent in self.agents):
            self._shown = self._infos(self.agents) | self._shown
        return self._shown

    @infos.setter
    def infos(self, infos: dict[str, dict[str, Any]]) -> None:
        self._shown = infos

    def step(self, action: Any) -> None:
        """Act for the player in `agent_selection`.

        Args:
            action: A number, or a move in the game's notation. Once the game is over, each player
                steps once more, with None.

        Example:
            >>> env = cp.aec_env("kuhn")
            >>> env.reset(seed=0)
            >>> env.step(1)
            >>> env.agent_selection
            'player_1'
        """
        if not self.agents:
            raise common.not_running()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._remove(agent, action)
            return

        movers = self._movers
        actions: tuple[int | None, ...] = (self._checked(movers[0], action),)
        if len(movers) > 1:
            self._pending += actions
            self._movers = movers[1:]
        else:
            if self._pending:
                actions = self._pending + actions
                self._pending = ()
            self._play(actions)
        self._cumulative_rewards[agent] = 0.0
        self._select()

    def _select(self) -> None:
        """Hand out what the last step paid, and move on to the next agent."""
        self._shown = {}
        if self._returns != self._paid or any(self.rewards.values()):
            self.rewards = self._pay()
            self._accumulate_rewards()
        if self._movers:
            self.agent_selection = self.agents[self._movers[0]]
        else:
            self.agent_selection = self.agents[0]
            self.terminations = dict.fromkeys(self.agents, True)

    def _remove(self, agent: str, action: Any) -> None:
        if action is not None:
            raise IllegalActionError(f"the game is over, so {agent}'s only action is None")
        self.agents.remove(agent)
        del self.terminations[agent]
        del self.truncations[agent]
        del self._cumulative_rewards[agent]
        self._shown = {}
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def _may_act(self, seat: int) -> bool:
        return seat in self._movers[:1]


class ParallelFace(_Table, ParallelEnv):
    """A PettingZoo Parallel env: each step takes the actions of all players, "player_0" and up.

    Args:
        game: A spec such as "rps", or a `Game`.
        illegal: "forfeit" lets an illegal action lose the game; "raise" makes it an error.
        render_mode: "ansi" for text, "rgb_array" for a picture, or "human" to print each step.
        **options: The game's options.

    Attributes:
        game: The `Game`. The other attributes are PettingZoo's.

    Example:
        >>> env = cp.parallel_env("rps", rounds=3)
        >>> observations, infos = env.reset(seed=0)
        >>> env.agents
        ['player_0', 'player_1']
    """

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        """Start a new game.

        Args:
            seed: A whole number of any size, from 0 up. With None, the deals go on from those
                before.
            options: Ignored; a game's options are given when the env is made.

        Returns:
            The observations and the infos, each a dict by player.

        Example:
            >>> observations, infos = cp.parallel_env("kuhn").reset(seed=0)
            >>> infos["player_1"]["action_mask"].tolist()
            [0, 0]
        """
        self._begin(seed)
        return self._observations(), self._infos(self.possible_agents)

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        """Play one turn.

        Args:
            actions: By player, a number or a move in the game's notation. Those of players off
                turn are ignored, and may be left out.

        Returns:
            The observations, rewards, terminations, truncations and infos, each a dict by player.

        Example:
            >>> env = cp.parallel_env("rps")
            >>> _ = env.reset()
            >>> _, rewards, _, _, _ = env.step({"player_0": "rock", "player_1": "paper"})
            >>> rewards
            {'player_0': -1.0, 'player_1': 1.0}
        """
        if not self.agents:
            raise common.not_running()
        by_seat = self._by_seat(actions)
        if self._movers:  # a game can be over before anyone acts
            self._play(tuple(self._checked(seat, by_seat[seat]) for seat in self._movers))

        is_over = not self._movers
        terminations = dict.fromkeys(self.agents, is_over)
        truncations = dict.fromkeys(self.agents, False)
        if is_over:
            self.agents = []
        infos = self._infos(self.possible_agents)
        return self._observations(), self._pay(), terminations, truncations, infos

    def _by_seat(self, actions: dict[str, Any]) -> dict[int, Any]:
        """The actions by seat, if everyone who must act has one."""
        if not isinstance(actions, dict):
            raise TypeError(f"step() takes a dict of actions by agent: {', '.join(self.agents)}")
        by_seat = {self._seat(agent): action for agent, action in actions.items()}
        missing = [self.agents[seat] for seat in self._movers if seat not in by_seat]
        if missing:
            raise ValueError(f"{' and '.join(missing)} must act in this turn")
        return by_seat

    def _observations(self) -> dict[str, Observation]:
        return {agent: self.observe(agent) for agent in self.possible_agents}
