"""`Forest`: the trees of one agent, their memory, and the threads that search them."""

import threading
from typing import Any

import numpy as np

from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts import search
from counterplay.agents.mcts.pool import BEGIN, END, NEXT
from counterplay.agents.mcts.settings import Settings
from counterplay.core import rng
from counterplay.core.game import Game
from counterplay.core.jit import Array, Rules, kernel
from counterplay.core.view import View

_APART = 32  # words between the threads' counters, so that no two share a cache line


@kernel
def _plant(rules: Rules, pool: rows.Pool, plan: search.Plan, worker: search.Worker) -> int:
    return search.new_node(rules, pool, plan, worker.space, worker.states[0])


@kernel
def _add_rows(pool: rows.Pool, roots: Array, seat: int, out: Array) -> None:
    """Sum the seat's rows of reals over the roots, as [row, action]."""
    for root in roots:
        node = int(root)
        while pool.ints[node + rows.SEAT] != seat:
            node = rows.next_block(pool, node)
        actions = rows.int_row(pool, node, rows.ACTION)
        for which in range(rows.VISITS, rows.ROWS):
            values = rows.row(pool, node, which)
            for edge in range(len(actions)):
                out[which, actions[edge]] += values[edge]


class Forest:
    """Worker 0 is the caller's thread; the others run in the background."""

    def __init__(self, game: Game, settings: Settings, most_nodes: float) -> None:
        self.game, self.settings, self.plan = game, settings, settings.plan(game)
        self.size = count = settings.trees * settings.threads
        node = rows.block_size(game.num_actions) * (game.num_players if game.simultaneous else 1)
        share = int(min(settings.memory * 2**18 - 1, (most_nodes + 2 * count) * node)) // count
        if share < 2 * node:
            raise ValueError(f"memory={settings.memory} MiB is too little for {count} threads")
        self._spaces = np.zeros((count, _APART), np.int64)
        self._spaces[:, BEGIN] = self._spaces[:, NEXT] = 1 + share * np.arange(count)
        self._spaces[:, END] = self._spaces[:, BEGIN] + share
        self._streams = np.zeros((count, _APART), np.uint64)
        self._states = np.zeros((count, 2 + _APART), game.state_dtype)
        self.roots = np.zeros(settings.trees, np.int64)
        self._build()

    def _build(self) -> None:
        game = self.game
        self.pool = rows.new_pool(self._spaces[-1, END])
        self._done = np.zeros((self.size, _APART), np.int64)
        self._stop = np.zeros(1, np.int64)
        self._threads: list[threading.Thread] = []
        self._errors: list[Exception] = []
        depth = game.max_length * (game.num_players if game.simultaneous else 1)
        self.workers = [
            search.Worker(
                self._states[number],
                self._streams[number],
                self._spaces[number],
                np.zeros((depth + _APART, 2), np.int64),
                np.zeros((game.num_players, game.num_actions + _APART), np.float32),
                self._done[number],
            )
            for number in range(self.size)
        ]

    def plant(self, view: View, seed: int) -> None:
        """Get ready to search from this view, with new trees."""
        self.stop()
        self._states[:, 0] = view.data()
        self._streams[:, 0] = rng.seeds(seed, self.size)
        self._spaces[:, NEXT] = self._spaces[:, BEGIN]
        self._done[:] = 0
        for tree in range(len(self.roots)):
            worker = self.workers[tree * self.settings.threads]
            self.roots[tree] = _plant(self.game.rules, self.pool, self.plan, worker)

    def run(self, count: int, worker: int = 0) -> None:
        root = self.roots[worker // self.settings.threads]
        arguments = self.pool, self.plan, self.workers[worker], root, count, self._stop
        search.simulate(self.game.rules, *arguments)

    def start(self, counts: dict[int, int]) -> None:
        """Have these workers run so many simulations each, in the background."""

        def work(worker: int, count: int) -> None:
            try:
                self.run(count, worker)
            except Exception as error:
                self._errors.append(error)

        for job in counts.items():
            self._threads.append(threading.Thread(target=work, args=job, name="mcts", daemon=True))
            self._threads[-1].start()

    @property
    def is_running(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def wait(self, seconds: float) -> None:
        for thread in self._threads:
            thread.join(seconds / len(self._threads))

    def stop(self) -> None:
        self._stop[0] = 1
        while self._threads:
            self._threads[-1].join()
            self._threads.pop()
        self._stop[0] = 0
        if self._errors:
            raise self._errors.pop()

    @property
    def simulations(self) -> int:
        """Those run since `plant`."""
        return int(self._done[:, 0].sum())

    def root_rows(self, seat: int) -> Array:
        """[row, action], summed over the trees."""
        out = np.zeros((rows.ROWS, self.game.num_actions))
        _add_rows(self.pool, self.roots, seat, out)
        return out

    def __getstate__(self) -> dict[str, Any]:
        """Only the part of the pool that is in use."""
        self.stop()
        kept = "game", "settings", "plan", "size", "roots", "_spaces", "_streams", "_states"
        used = [self.pool.ints[space[BEGIN] : space[NEXT]].copy() for space in self._spaces]
        return {name: getattr(self, name) for name in kept} | {"used": used}

    def __setstate__(self, state: dict[str, Any]) -> None:
        used = state.pop("used")
        vars(self).update(state)
        self._build()
        for space, words in zip(self._spaces, used, strict=True):
            self.pool.ints[space[BEGIN] : space[NEXT]] = words
