"""The batched env: many games with every seat exposed, for self-play code."""

from typing import Any, NamedTuple

import numpy as np

from counterplay.core import contract, lanes, moves
from counterplay.core.batch import Batch, action_array
from counterplay.core.contract import TERMINAL
from counterplay.core.lanes import Lanes
from counterplay.core.registry import GameLike
from counterplay.core.view import View
from counterplay.envs.faces import common
from counterplay.envs.faces.common import Illegal, RenderMode
from counterplay.kernels.jit import Array, Rules, kernel
from counterplay.kernels.memory import flat
from counterplay.support.options import checked
from counterplay.support.threads import in_slices


class BatchStep(NamedTuple):
    """What a batched env returns. Where a game has ended, the first three show the next one.

    With `mover_only`, the first two are the mover's, and have no axis for the seat.

    Attributes:
        observations: [env, seat, ...] float32, what each seat sees.
        action_masks: [env, seat, action] int8, 1 for a legal action, and all 0 off turn.
        to_move: [env, seat] bool, whether the seat must act in the next step.
        rewards: [env, seat] float32, what this step paid.
        terminated: [env] bool, whether this step ended the game.
        illegal_action: [env, seat] bool, whether the seat forfeited in this step.

    Example:
        >>> cp.batch_env("kuhn", num_envs=2).reset(seed=0).to_move.tolist()
        [[True, False], [True, False]]
    """

    observations: Array
    action_masks: Array
    to_move: Array
    rewards: Array
    terminated: Array
    illegal_action: Array


@kernel
def _step(rules: Rules, games: Lanes, actions: Array, out: BatchStep, first: int, end: int) -> None:
    """Step the games from `first` up to `end`, and restart those that finish.

    Each game is in a lane of its own. With no actions, this only observes.
    """
    has_all_seats = out.observations.shape[1] > 1
    for lane in range(first, end):
        state = games.states[lane]
        slot = games.slots[lane]
        if len(actions):
            lanes.take_callers_actions(rules, games, lane, actions)
            for seat in range(games.players):
                out.rewards[lane, seat] = lanes.pay(rules, games, lane, seat)
                out.illegal_action[lane, seat] = slot.offenders >> seat & 1
            if slot.turn == TERMINAL:
                out.terminated[lane] = True
                lanes.restart(rules, state, slot)

        flat(out.observations[lane])[:] = 0  # faster in one piece than seat by seat
        for place in range(out.observations.shape[1]):
            seat = place if has_all_seats else max(slot.turn, 0)
            contract.observe(rules, state, seat, flat(out.observations[lane, place]))
        for seat in lanes.movers(slot.turn, games.players):
            mask = out.action_masks[lane, seat if has_all_seats else 0]
            moves.write_mask(rules, state, slot.turn, seat, mask)
            out.to_move[lane, seat] = True


@kernel
def _sample(rules: Rules, games: Lanes, actions: Array) -> None:
    for lane in range(len(actions)):
        state = games.states[lane]
        slot = games.slots[lane]
        for seat in lanes.movers(slot.turn, games.players):
            actions[lane, seat] = moves.random_action(rules, state, seat, slot.dice)


class BatchEnv(common.Face):
    """Many games, with all their seats, stepped at once. One that ends restarts in the same step.

    Args:
        game: A spec such as "leduc", or a `Game`.
        num_envs: How many games to play side by side.
        illegal: "forfeit" lets an illegal action lose the game; "raise" makes it an error.
        render_mode: "ansi" for text, "rgb_array" for pictures, or "human" to print.
        threads: By default one for a small batch, and all cores for a big one. It never changes
            a result.
        mover_only: Whether observations and masks are only the mover's, as [env, ...]. That is
            quicker, and needs a game in which one seat moves at a time.
        **options: The game's options.

    Attributes:
        game: The `Game`.
        num_envs: The number of games.

    Example:
        >>> env = cp.batch_env("kuhn", num_envs=4)
        >>> step = env.reset(seed=0)
        >>> step = env.step(env.sample_actions())
        >>> step.rewards.shape
        (4, 2)
    """

    metadata = common.metadata()
    _mover_only = False
    _where_masks_are = "the last step's action_masks"

    def __init__(
        self,
        game: GameLike,
        num_envs: int = 1,
        illegal: Illegal = "forfeit",
        render_mode: RenderMode = None,
        threads: int | None = None,
        mover_only: bool = False,
        **options: Any,
    ) -> None:
        self._configure(game, illegal, render_mode, options)
        self._mover_only = checked("mover_only", mover_only, bool)
        if self._mover_only and self.game.simultaneous:
            raise ValueError(f"all seats move at once in {self.game.spec}, so leave out mover_only")
        self._batch = Batch(self.game, num_envs, threads)
        self.num_envs = self._batch.size
        self._running = False

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start a new game in every env.

        Args:
            seed: A whole number of any size, from 0 up, for the batch as a whole. With None, the
                deals go on from those before.

        Returns:
            A `BatchStep`, with no rewards.

        Example:
            >>> cp.batch_env("kuhn", num_envs=4).reset(seed=0).action_masks.shape
            (4, 2, 2)
        """
        if seed is not None:
            self._batch.seed(common.folded_seed(seed))
        lanes.restart_all(self.game.rules, self._batch.lanes)
        self._running = True
        no_actions = np.empty((0, 1), np.int64)
        return self._advance(no_actions)

    def step(self, actions: Any) -> BatchStep:
        """Play one turn of every game.

        Args:
            actions: Whole numbers as [env, seat], of which those off turn are ignored. If one seat
                moves at a time, the mover's alone will do, as [env].

        Returns:
            A `BatchStep`.

        Example:
            >>> env = cp.batch_env("rps", num_envs=2)
            >>> _ = env.reset()
            >>> env.step([[1, 0], [2, 2]]).rewards.tolist()
            [[1.0, -1.0], [0.0, 0.0]]
        """
        is_one_per_env = action_array(actions).ndim == 1 and not self.game.simultaneous
        columns = 1 if is_one_per_env else self.game.num_players
        is_strict = self.illegal == "raise"
        step = self._advance(self._live.checked_actions(actions, columns, is_strict))
        if step.illegal_action.any():
            self._warn_of_forfeit()
        return step

    def sample_actions(self) -> Array:
        """Draw a legal action, uniformly, for every seat that is to move.

        Returns:
            The actions as [env, seat], with 0 off turn.

        Example:
            >>> env = cp.batch_env("kuhn", num_envs=4)
            >>> _ = env.reset(seed=0)
            >>> env.sample_actions().shape
            (4, 2)
        """
        actions = np.zeros((self.num_envs, self.game.num_players), np.int64)
        self.game.call(_sample, self._live.lanes, actions)
        return actions

    def view(self, env: int, seat: int) -> View:
        """What one seat of one game may know, as an agent takes it.

        Args:
            env: The game's number in the batch.
            seat: The seat's number.

        Returns:
            A `View`.

        Example:
            >>> env = cp.batch_env("kuhn", num_envs=4)
            >>> _ = env.reset(seed=0)
            >>> env.view(3, 0).legal_actions()
            [0, 1]
        """
        return self._live.view(env, seat)

    def render(self) -> list[Any]:
        """Show every game as a spectator sees it.

        Returns:
            For each env, text, an RGB array or None, as `render_mode` says.

        Example:
            >>> env = cp.batch_env("rps", render_mode="ansi")
            >>> _ = env.reset()
            >>> env.render()
            ['0 of 1 played, seat 0 has +0']
        """
        return [self._rendered(state) for state in self._live.lanes.states]

    def close(self) -> None:
        """Do nothing, since the env holds nothing that needs closing."""

    @property
    def _live(self) -> Batch:
        if not self._running:
            raise common.not_running()
        return self._batch

    def _advance(self, actions: Array) -> BatchStep:
        game = self.game
        batch = self._batch
        by_seat = (self.num_envs, game.num_players)
        shown = (self.num_envs, 1) if self._mover_only else by_seat
        out = BatchStep(
            observations=np.empty((*shown, *game.observation_shape), np.float32),
            action_masks=np.zeros((*shown, game.num_actions), np.int8),
            to_move=np.zeros(by_seat, bool),
            rewards=np.zeros(by_seat, np.float32),
            terminated=np.zeros(self.num_envs, bool),
            illegal_action=np.zeros(by_seat, bool),
        )
        in_slices(game.call, batch.size, batch.threads, _step, batch.lanes, actions, out)
        if self._mover_only:
            return BatchStep(out.observations[:, 0], out.action_masks[:, 0], *out[2:])
        return out
