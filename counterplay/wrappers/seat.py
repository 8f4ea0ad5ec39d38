"""One learner's seat in each of many games: the engine of the Gymnasium and SB3 faces."""

import contextlib
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from counterplay.core import lanes, rng
from counterplay.core.batch import Batch
from counterplay.core.contract import TERMINAL
from counterplay.core.errors import brief
from counterplay.core.jit import Array, Rules, kernel
from counterplay.core.lanes import CALLER, Lanes
from counterplay.core.registry import GameLike
from counterplay.core.sources import AgentLike
from counterplay.core.state import whole_number
from counterplay.core.threads import in_slices
from counterplay.core.view import View
from counterplay.envs.faces import common
from counterplay.envs.faces.common import Illegal, RenderMode
from counterplay.wrappers.opponents import Opponents

SeatChoice = int | Literal["random"]
_ANY_SEAT = -1


class SeatStep(NamedTuple):
    observations: Array  # [env, ...] float32
    masks: Array  # [env, action] int8
    seats: Array  # [env] int64
    rewards: Array  # [env] float64
    terminated: Array  # [env] bool
    forfeits: Array  # [env, 2] int8: by the learner, by an opponent

    def infos(self) -> dict[str, Array]:
        return {
            "action_mask": self.masks,
            "seat": self.seats,
            "illegal_action": self.forfeits[:, 0],
            "opponent_forfeit": self.forfeits[:, 1],
        }


@kernel
def _advance(
    rules: Rules,
    games: Lanes,
    actions: Array,
    fresh: Array,
    seat: int,
    opponent: int,
    first: int,
    end: int,
) -> None:
    """Start a game in each fresh lane, and play the learner's action, if any, in the others."""
    for lane in range(first, end):
        slot = games.slots[lane]
        if fresh[lane]:
            slot.owner[: games.players] = opponent
            slot.owner[rng.below(slot.dice, games.players) if seat == _ANY_SEAT else seat] = CALLER
            lanes.restart(rules, games.states[lane], slot)
        if len(actions) and not fresh[lane]:
            lanes.take_callers_actions(rules, games, lane, actions)
        else:
            lanes.run(rules, games, lane)


@kernel
def _report(
    rules: Rules, games: Lanes, out: SeatStep, shown: Array, paid: Array, first: int, end: int
) -> None:
    """Write the learner's view of the lanes that are `shown`, and settle up in those `paid`."""
    for lane in range(first, end):
        if not shown[lane]:
            continue
        slot, mask = games.slots[lane], out.masks[lane]
        seat = 0
        while slot.owner[seat] != CALLER:
            seat += 1
        out.seats[lane] = seat
        lanes.show(rules, games.states[lane], slot.turn, seat, out.observations[lane], mask)
        if slot.turn == TERMINAL:
            mask[0] = 1
        if paid[lane]:
            out.rewards[lane] = lanes.pay(rules, games, lane, seat)
            out.terminated[lane] = slot.turn == TERMINAL
            out.forfeits[lane, 0] = slot.offenders >> seat & 1
            out.forfeits[lane, 1] = slot.offenders & ~(1 << seat) != 0


class Seats(common.Face):
    """Games that always stand at the learner's turn, or at their end.

    A game that is over offers action 0 alone, and ignores what is played. So one that ends before
    the learner acts is still an episode, of one step, and counts towards the learner's results.
    """

    def __init__(
        self,
        game: GameLike,
        num_envs: int,
        opponent: AgentLike = "random",
        seat: SeatChoice = "random",
        illegal: Illegal = "forfeit",
        render_mode: RenderMode = None,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self._configure(game, illegal, render_mode, options)
        if isinstance(seat, str) and seat != "random":
            raise ValueError(f"seat is a seat's number or 'random', not {brief(seat)}")
        players = self.game.num_players
        self._seat = _ANY_SEAT if seat == "random" else whole_number(seat, "seat", players)
        self._batch = Batch(self.game, num_envs, threads)
        self._opponents = Opponents(opponent, self._batch)
        self.size = self._batch.size
        self._all, self._none = np.ones(self.size, bool), np.zeros(self.size, bool)
        self._masks: Array | None = None
        self.ended = self._none  # the lanes whose last step has been reported

    def reset(self, seed: int | None) -> SeatStep:
        if seed is not None:
            self._batch.seed(seed)
        with self._all_or_nothing():
            self._play(None, self._all)
        self.ended = self._none
        return self._finished(self._report(self._blank(), self._all, self._none))

    def step(self, actions: Any) -> SeatStep:
        """Play the actions. A game that ended in the previous step restarts instead."""
        actions = self._checked(actions)
        with self._all_or_nothing():
            self._play(actions, self.ended)
        step = self._report(self._blank(), self._all, ~self.ended)
        self.ended = step.terminated.copy()
        return self._finished(step)

    def step_and_restart(self, actions: Any) -> tuple[SeatStep, SeatStep]:
        """Play the actions, and restart the games that end at once.

        The first result has a row for each game that ended. The second shows the new games.
        """
        actions = self._checked(actions)
        with self._all_or_nothing():
            self._play(actions, self._none)
            step = self._report(self._blank(), self._all, self._all)
            last = SeatStep(*(field[step.terminated] for field in step))
            if len(last.seats):
                self._play(None, step.terminated)
                self._report(step, step.terminated, self._none)
        return last, self._finished(step)

    def action_masks(self) -> Array:
        if self._masks is None:
            raise common.not_running()
        return self._masks.astype(bool)

    def view(self, env: int) -> View:
        self.action_masks()
        env = whole_number(env, "env", self.size)
        return self._batch.view(env, list(self._batch.owners[env]).index(CALLER))

    def render(self, env: int) -> Any:
        self.action_masks()
        return self._rendered(self._batch.lanes.states[env])

    def close(self) -> None:
        self._opponents.close()

    def _checked(self, actions: Any) -> Array:
        if self._masks is None:
            raise common.not_running()
        return self._batch.checked_actions(actions, 1, self.illegal == "raise")

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put the games back as they were if an opponent raises."""
        arrays = () if self._opponents.agent.is_uniform else self._batch.lanes[:3]
        saved = [array.view(np.uint8).copy() for array in arrays]
        try:
            yield
        except BaseException:
            for array, before in zip(arrays, saved, strict=True):
                array.view(np.uint8)[:] = before
            raise

    def _play(self, actions: Array | None, fresh: Array) -> None:
        actions = np.empty((0, 1), np.int64) if actions is None else actions
        self._in_slices(_advance, actions, fresh, self._seat, self._opponents.owner)
        self._opponents.play(fresh, self.illegal == "raise")

    def _report(self, out: SeatStep, shown: Array, paid: Array) -> SeatStep:
        self._in_slices(_report, out, shown, paid)
        return out

    def _in_slices(self, work: Any, *args: Any) -> None:
        in_slices(work, self.size, self._batch.threads, self.game.rules, self._batch.lanes, *args)

    def _blank(self) -> SeatStep:
        return SeatStep(
            np.empty((self.size, *self.game.observation_shape), np.float32),
            np.empty((self.size, self.game.num_actions), np.int8),
            np.empty(self.size, np.int64),
            np.zeros(self.size),
            np.zeros(self.size, bool),
            np.zeros((self.size, 2), np.int8),
        )

    def _finished(self, step: SeatStep) -> SeatStep:
        self._masks = step.masks.copy()
        if step.forfeits.any():
            self._warn_of_forfeit(by_opponent=not step.forfeits[:, 0].any())
        if self.render_mode == "human":
            self.render(0)
        return step
