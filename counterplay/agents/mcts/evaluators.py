"""The ways in which a search judges its leaves. `Forest` drives them all alike."""

import time
from collections.abc import Callable
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from counterplay.agents.compiled.sides.weights import SideWeights
from counterplay.agents.compiled.weights import Weights
from counterplay.agents.mcts import batches, judging, search
from counterplay.agents.mcts.pool import Pool
from counterplay.agents.mcts.worker import BUDGET, DONE, Plan, Worker
from counterplay.core.game import Game
from counterplay.kernels.hashing import observation_keys
from counterplay.kernels.jit import Array, Rules

#: From observations and masks to priors [question, action] and values [question].
Evaluate = Callable[[Array, Array], tuple[Array, Array]]
W = TypeVar("W")  # the weights of a compiled network


class Share(NamedTuple):
    """One thread's share of a search."""

    rules: Rules
    pool: Pool
    plan: Plan
    crew: Worker
    roots: Array  # [tree]
    thread: int
    worlds: int  # the trees of each position

    @property
    def trees(self) -> tuple[Rules, Pool, Plan, Worker, Array]:
        """The first arguments of most kernels that work on them."""
        return self.rules, self.pool, self.plan, self.crew, self.roots

    @property
    def left(self) -> int:
        """The most simulations that any of its trees may still run."""
        notes = self.crew.notes
        return int((notes[:, BUDGET] - notes[:, DONE]).max())


class Evaluator:
    """By default a leaf is judged by a playout, and all moves have the same prior."""

    chunk = 128  # simulations between looks at the clock and at the root

    def begin(self) -> None:
        """A new search begins."""

    def judge_roots(self, share: Share) -> None:
        """Give new roots their priors and values."""

    def run(self, share: Share, count: int, stop: Array) -> None:
        """Run about `count` simulations in each tree, unless another thread sets `stop[0]`."""
        search.simulate(*share.trees, None, None, count, stop)

    def counts(self) -> dict[str, float]:
        """Figures of its work since `begin`."""
        return {}


class _InKernels(Evaluator, Generic[W]):
    """A network in the search's own machine code."""

    chunk = 32

    def __init__(self, weights: W) -> None:
        self.weights = weights

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes


class Compiled(_InKernels[Weights]):
    """That of a board, which judges each leaf as it is reached."""

    def judge_roots(self, share: Share) -> None:
        judging.judge_roots(share.rules, share.pool, self.weights, share.crew, share.roots)

    def run(self, share: Share, count: int, stop: Array) -> None:
        search.simulate(*share.trees, self.weights, None, count, stop)


class CompiledSides(_InKernels[SideWeights]):
    """That of two sides. A node gets its priors only once a simulation goes on from it."""

    def judge_roots(self, share: Share) -> None:
        rules, pool, _, crew, roots = share.trees
        judging.value_roots(rules, pool, self.weights, crew, roots, share.worlds)

    def run(self, share: Share, count: int, stop: Array) -> None:
        search.simulate(*share.trees, None, self.weights, count, stop)


class Batched(Evaluator):
    """A network in Python, such as a torch module, which is only quick for many leaves at once."""

    chunk = 1  # and so one batch

    def __init__(self, game: Game, evaluate: Evaluate, leaves: int, cache: int) -> None:
        """Each tree adds up to so many `leaves` to a batch. So many answers are kept in a cache."""
        self._game = game
        self._evaluate = evaluate
        self._leaves = leaves
        self._cache_size = cache
        self._caches: dict[int, CachedNetwork] = {}  # by thread

    def begin(self) -> None:
        self._caches = {}  # a batch's size can change how it is rounded, and so a seed's play

    def judge_roots(self, share: Share) -> None:
        waiting = self._room_to_wait(share)
        batches.gather_roots(share.rules, share.pool, share.crew, share.roots, waiting)
        self._answer(share, waiting)

    def run(self, share: Share, count: int, stop: Array) -> None:
        waiting = self._room_to_wait(share)
        left_at_end = max(share.left - count, 0)
        while share.left > left_at_end and not stop[0]:
            batches.gather(*share.trees, waiting, self._leaves)
            self._answer(share, waiting)

    def counts(self) -> dict[str, float]:
        caches = self._caches.values()
        return {
            "asked": sum(cache.asked for cache in caches),
            "evaluated": sum(cache.evaluated for cache in caches),
            "network_seconds": sum(cache.seconds for cache in caches),
        }

    def _room_to_wait(self, share: Share) -> batches.Waiting:
        game = self._game
        simulations = len(share.roots) * self._leaves
        questions = simulations * (game.num_players if game.simultaneous else 1)
        return batches.Waiting(
            paths=np.empty((simulations, *share.crew.path.shape[1:]), np.int64),
            halts=np.empty(simulations, batches.HALT),
            observations=np.empty((questions, *game.observation_shape), np.float32),
            masks=np.empty((questions, game.num_actions), np.int8),
            counts=np.zeros(2, np.int64),
        )

    def _answer(self, share: Share, waiting: batches.Waiting) -> None:
        """Put the waiting questions to the network, and finish their simulations."""
        if share.thread not in self._caches:
            actions = self._game.num_actions
            self._caches[share.thread] = CachedNetwork(self._evaluate, self._cache_size, actions)
        asked = waiting.counts[batches.QUESTIONS]
        priors, values = self._caches[share.thread](
            waiting.observations[:asked], waiting.masks[:asked]
        )
        batches.finish(share.pool, share.plan, share.crew, waiting, priors, values)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_caches": {}}


class CachedNetwork:
    """A network's latest answers, each in the place that its observation's hash picks.

    New weights get a new one of these.
    """

    def __init__(self, evaluate: Evaluate, size: int, actions: int) -> None:
        self._evaluate = evaluate
        places = max(size, 1)
        self._keys = np.zeros(places, np.uint64)  # [place]: the hash of the observation there
        self._values = np.zeros(places, np.float32)  # [place]
        self._priors = np.zeros((places, actions), np.float32)  # [place, action]
        self.asked = 0  # questions
        self.evaluated = 0  # those that reached the network
        self.seconds = 0.0  # in the network

    def __call__(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        keys = observation_keys(observations)
        places = keys % np.uint64(len(self._keys))
        priors = self._priors[places]
        values = self._values[places]
        self.asked += len(keys)
        missing = np.flatnonzero(self._keys[places] != keys)
        if not len(missing):
            return priors, values

        # Ask the network once for each different observation.
        _, firsts, copies = np.unique(keys[missing], return_index=True, return_inverse=True)
        new = missing[firsts]
        began = time.perf_counter()
        new_priors, new_values = self._evaluate(observations[new], masks[new])
        self.seconds += time.perf_counter() - began
        self.evaluated += len(new)
        priors[missing] = new_priors[copies]
        values[missing] = new_values[copies]

        # Keep its answers; of several for one place, the first.
        taken, firsts = np.unique(places[new], return_index=True)
        kept = new[firsts]
        self._keys[taken] = keys[kept]
        self._priors[taken] = priors[kept]
        self._values[taken] = values[kept]
        return priors, values
