"""`Forest`: the trees of a search, their memory, and the threads that search them."""

import threading
from typing import Any

import numpy as np

from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts import roots
from counterplay.agents.mcts.evaluators import Evaluator, Share
from counterplay.agents.mcts.pool import BEGIN, END, MAX_VISITS, NEXT, NO_NODE
from counterplay.agents.mcts.roots import MOVER, Standing
from counterplay.agents.mcts.settings import Settings
from counterplay.agents.mcts.worker import AT_ROOT, BUDGET, DONE, OWNER, WORLD, Worker
from counterplay.core.contract import EVERYONE
from counterplay.core.game import Game
from counterplay.core.state import Move
from counterplay.core.view import View
from counterplay.kernels import rng
from counterplay.kernels.jit import Array

_COMPACTING = 3e8  # the words of the pool that can be kept for each second of a move's time
_APART = 32  # words between the threads' counters, so that no two share a cache line
_WORDS_A_MIB = 2**18


class Forest:
    """Each thread has a *crew*: a worker for each of its trees, with a range of the one pool.

    An agent's crew has one tree, or one for each world. In self-play it has those of many
    positions. There are `settings.trees` sets of such trees, and `settings.threads` threads share
    each set. Thread 0 is the caller's, except while pondering; the others run in the background.
    """

    def __init__(
        self, game: Game, settings: Settings, evaluator: Evaluator | None = None, positions: int = 1
    ) -> None:
        """It has room to search up to so many `positions` at once."""
        self.game = game
        self.settings = settings
        self.evaluator = evaluator or Evaluator()
        self.plan = settings.plan(game)
        self.size = settings.trees * settings.threads  # how many threads there are
        self.worlds = settings.worlds_in(game)  # the trees of one position, in each set
        self.is_warm = False

        most_trees = positions * self.worlds  # of a crew
        self._blocks_a_node = game.num_players if game.simultaneous else 1
        self._node_size = self._blocks_a_node * rows.block_size(game.num_actions)  # at most
        self._played: tuple[Move, ...] | None = None  # the moves that lead to the roots
        self._roots = np.zeros((settings.trees, most_trees), np.int64)  # [set, tree]
        self._spaces = self._divide_pool(self.size * most_trees)
        self.equal = game.symmetries[0]  # [action]: the one that stands for it at the roots
        self._make_workers()

    def _divide_pool(self, workers: int) -> Array:
        """[worker, BEGIN or NEXT or END]: equal ranges, which leave word 0 to mean NO_NODE."""
        settings = self.settings
        words = settings.memory * _WORDS_A_MIB - 1
        if nodes := settings.most_nodes(self.game):
            positions = workers // (self.size * self.worlds)
            words = min(words, positions * nodes * self._node_size)
        share = int(words) // workers
        if share < 2 * self._node_size:
            raise ValueError(f"memory={settings.memory} MiB is too little for {workers} threads")
        return rows.new_spaces(workers, share, width=_APART)

    def _make_workers(self) -> None:
        """Make all that a pickle leaves out."""
        game = self.game
        self.pool = rows.new_pool(self._spaces[-1, END])
        self._stop = np.zeros(1, np.int64)  # a flag, which the kernels look at
        self._threads: list[threading.Thread] = []
        self._errors: list[Exception] = []

        each = self.size, self._roots.shape[1]  # [thread, tree]
        apart = _APART if self.size > 1 else 0
        by_action = game.num_players, game.num_actions + apart
        self.workers = Worker(
            states=np.zeros((*each, 2 + apart), game.state_dtype),
            stream=np.zeros((*each, _APART), np.uint64),
            space=self._spaces.reshape(*each, _APART),
            path=np.zeros((*each, game.max_length * self._blocks_a_node + _APART, 2), np.int64),
            played=np.zeros((*each, *by_action), np.float32),
            notes=np.zeros((*each, _APART), np.int64),
            noise=np.zeros((*each, *by_action)),
        )
        self._share_out(positions=1)

    def _share_out(self, positions: int) -> None:
        trees = positions * self.worlds
        self.shares = [
            Share(
                rules=self.game.rules,
                pool=self.pool,
                plan=self.plan,
                crew=Worker(*(array[thread, :trees] for array in self.workers)),
                roots=self._roots[thread // self.settings.threads, :trees],
                thread=thread,
                worlds=self.worlds,
            )
            for thread in range(self.size)
        ]

    @property
    def roots(self) -> Array:
        """[position, tree]: the roots of all the trees in use."""
        in_use = self._roots[:, : len(self.shares[0].roots)]
        return in_use.reshape(-1, self.settings.trees * self.worlds)

    def warm_up(self, view: View) -> None:
        """Run every kernel once, so that it is compiled."""
        self.forget()
        self.plant(view, seed=0)
        self.allow(1, threads=1)
        self.run(1)
        self.standing(view.seat)
        any_move = (view.legal_actions()[0],)
        self._advance((*view.played, any_move))
        self.forget()
        self.is_warm = True

    # Getting the roots ready

    def forget(self, unless_freed_in: float = 0) -> None:
        """Drop the trees, which takes no time, unless sorting them out fits in so many seconds."""
        self.stop()
        words_in_use = (self._spaces[:, NEXT] - self._spaces[:, BEGIN]).sum()
        if words_in_use >= unless_freed_in * _COMPACTING:
            self._played = None

    def clear(self, view: View, seed: int) -> None:
        """Give the workers this view, and free all that the settings do not keep of the trees."""
        self._take_up(view.data(), np.array([view.seat]), seed)
        self.equal = self.settings.equal_actions(view)
        self._advance(view.played)

    def plant(self, view: View, seed: int) -> None:
        """Get ready to search from this view: each tree keeps its root, or gets a new one."""
        self.clear(view, seed)
        self.evaluator.begin()
        played, self._played = self._played, None  # until the roots are whole
        for share in self.shares[:: self.settings.threads]:
            if share.roots[0] == NO_NODE:
                self._make_roots(share)
                roots.close_equal_edges(self.pool, share.roots[0], self.equal)
        self._played = played

    def plant_many(self, states: Array, seats: Array, seed: int) -> None:
        """Get ready to search each state for its seat, from a new root and on one thread."""
        self._share_out(positions=len(states))
        self._take_up(states, seats, seed)
        self._free_all()
        self._make_roots(self.shares[0])

    def _take_up(self, states: Array, seats: Array, seed: int) -> None:
        self.stop()
        trees = len(states) * self.worlds
        workers = self.workers
        workers.states[:, :trees, AT_ROOT] = states.repeat(self.worlds)
        workers.stream[:, :trees, 0] = rng.seeds(seed, self.size * trees).reshape(self.size, trees)
        workers.notes[:] = 0
        workers.notes[:, :, OWNER] = EVERYONE
        if self.plan.considered and self.game.simultaneous:
            workers.notes[:, :trees, OWNER] = seats.repeat(self.worlds)
            workers.stream[:, :, WORLD] = workers.stream[:, :, 0]

    def _make_roots(self, share: Share) -> None:
        roots.make(*share.trees)
        self.evaluator.judge_roots(share)

    def _advance(self, played: tuple[Move, ...]) -> None:
        """Move the roots on to a later position, and free the rest of the trees."""
        known = self._played
        self._played = None  # so that Ctrl-C leaves no half-moved tree in use
        keeps_trees = self.settings.reuse or self.settings.ponder
        if keeps_trees and known is not None and played[: len(known)] == known:
            for (action,) in played[len(known) :]:
                roots.follow(self.pool, self._roots.ravel(), action)
            rows.compact(self.pool, self._spaces, self._roots.ravel())
            if not self._lost_roots_fit():
                self._free_all()
        else:
            self._free_all()
        self._played = played

    def _lost_roots_fit(self) -> bool:
        """Whether each tree that has no root has room for one, in its first worker's range."""
        first_spaces = self._spaces[:: self.settings.threads]
        free = first_spaces[:, END] - first_spaces[:, NEXT]
        return bool((free[self._roots.ravel() == NO_NODE] >= self._node_size).all())

    def _free_all(self) -> None:
        self._roots[:] = NO_NODE
        self._spaces[:, NEXT] = self._spaces[:, BEGIN]

    # Searching

    def allow(self, simulations: int | Array, threads: int) -> None:
        """Share the simulations of a position, or of each, among its worlds and so many threads."""
        of_each_world = np.repeat(-(-simulations // self.worlds), self.worlds)
        budgets = self.workers.notes[:threads, : len(of_each_world), BUDGET]
        budgets[:] = of_each_world // threads
        budgets[0] += of_each_world % threads

    def run(self, count: int = MAX_VISITS, thread: int = 0) -> None:
        """Run about so many simulations in each of this thread's trees, within their budgets."""
        try:
            self.evaluator.run(self.shares[thread], count, self._stop)
        except BaseException:
            self._played = None  # simulations may be left half done
            self._stop[0] = 1  # and no other thread must wait for them
            raise

    def start(self, threads: range) -> None:
        """Let these threads spend their budgets in the background."""

        def work(number: int) -> None:
            try:
                self.run(thread=number)
            except Exception as error:
                self._errors.append(error)

        for number in threads:
            thread = threading.Thread(target=work, args=[number], name="mcts", daemon=True)
            self._threads.append(thread)
            thread.start()

    @property
    def is_running(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    @property
    def is_stopping(self) -> bool:
        """Whether a thread has met an error, which `stop` will raise."""
        return bool(self._stop[0])

    def wait(self, seconds: float) -> None:
        """Wait for the background's threads, but no longer than this."""
        for thread in self._threads:
            thread.join(seconds / len(self._threads))

    def stop(self) -> None:
        """End the background's threads, and raise any error that one has met."""
        self._stop[0] = 1
        while self._threads:
            self._threads[-1].join()
            self._threads.pop()
        self._stop[0] = 0
        if self._errors:
            raise self._errors.pop()

    # Reading the result

    @property
    def room(self) -> int:
        """The simulations that the trees can still count."""
        visits = int(self.root_rows(MOVER)[rows.VISITS].sum())
        return max(MAX_VISITS - visits, 1)

    @property
    def simulations(self) -> int:
        """Those run since the roots were planted."""
        return int(self.workers.notes[:, :, DONE].sum())

    def rows_at_roots(self, seats: Array) -> Array:
        """[position, row, action], summed over each position's trees."""
        out = np.zeros((len(seats), rows.ROWS, self.game.num_actions))
        roots.add_rows(self.pool, self.roots, seats, self.equal, out)
        return out

    def root_rows(self, seat: int) -> Array:
        """[row, action], for a search of one position."""
        return self.rows_at_roots(np.array([seat]))[0]

    def standing(self, seat: int) -> Standing:
        return Standing(*roots.standing(self.root_rows(seat)))

    # Copying

    def __getstate__(self) -> dict[str, Any]:
        """Of the pool, only the part that is in use."""
        self.stop()
        rebuilt = "pool", "workers", "shares", "_stop", "_threads", "_errors"
        state = {name: value for name, value in vars(self).items() if name not in rebuilt}
        state["used"] = [
            self.pool.ints[space[BEGIN] : space[NEXT]].copy() for space in self._spaces
        ]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        used = state.pop("used")
        if "evaluator" not in state:  # version 0.1.0 pickled it
            Forest.__init__(self, state["game"], state["settings"])
            self._roots[:, 0] = state["roots"]
            state = {name: state[name] for name in ("_spaces", "_played")}
        vars(self).update(state)
        self._make_workers()
        for space, words in zip(self._spaces, used, strict=True):
            self.pool.ints[space[BEGIN] : space[NEXT]] = words
