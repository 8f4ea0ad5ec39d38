"""Deep CFR (Brown, Lerer, Gross and Sandholm 2019): networks in place of tables.

In each iteration every seat runs traversals, and adds their regrets to a *reservoir*, which keeps
their sums for a sample of the observations. The seat's *advantage network* is fitted to their
means, and so predicts regrets. The policies met on the way go into another reservoir, to which the
average-strategy network is fitted. Iteration t has the weight t.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import torch

from counterplay.agents.cfr.mccfr import check_traversal
from counterplay.agents.cfr.solution import Solution
from counterplay.agents.cfr.solver import Solver, Stopping, restore_array
from counterplay.agents.cfr.traversals import Samples, traverse
from counterplay.agents.nets import forking  # noqa: F401
from counterplay.agents.nets.reservoir import Reservoir, row_bytes
from counterplay.core import storage
from counterplay.core.agent import checked_batch
from counterplay.core.game import Game
from counterplay.core.storage import Parts
from counterplay.kernels import rng
from counterplay.kernels.hashing import distinct_rows
from counterplay.kernels.jit import Array
from counterplay.measure.tree import tree_of
from counterplay.support.interrupts import uninterrupted
from counterplay.support.options import Range

MAX_BYTES = 8 << 30  # of the reservoirs and of one iteration's traversals


@dataclass(frozen=True)
class Options(Stopping):
    traversals: Annotated[int, Range(1, 10**7)] = 3000  # for each seat in an iteration
    reservoir: Annotated[int, Range(1, 10**9)] = 500_000  # the observations that each one holds
    hidden: Annotated[int, Range(1, 4096)] = 128  # the width of a network's two hidden layers
    # The paper trains each advantage network from scratch. Going on from the last takes far fewer.
    steps: Annotated[int, Range(1, 10**6)] = 150
    average_steps: Annotated[int, Range(1, 10**6)] = 2000
    batch: Annotated[int, Range(1, 10**6)] = 1024
    rate: Annotated[float, Range(0, 1)] = 0.003  # Adam's; it falls to zero in each fit
    seed: Annotated[int, Range(0)] = 0


def dense_network(game: Game, hidden: int, seed: int, outputs: int = 0) -> torch.nn.Sequential:
    """By default it has an output for each action."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return torch.nn.Sequential(
            torch.nn.Flatten(),
            torch.nn.Linear(game.observation_size, hidden),
            torch.nn.ReLU(),
            torch.nn.Linear(hidden, hidden),
            torch.nn.ReLU(),
            torch.nn.Linear(hidden, outputs or game.num_actions),
        )


def _weights(networks: Sequence[torch.nn.Module]) -> dict[str, Array]:
    """Arrays that share the networks' memory."""
    tensors = torch.nn.ModuleList(networks).state_dict()
    return {name: tensor.numpy() for name, tensor in tensors.items()}


def _softmax(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    return logits.masked_fill(masks == 0, -torch.inf).softmax(dim=1)


@torch.no_grad()
def _match_regrets(network: torch.nn.Module, observations: Array, masks: Array) -> Array:
    """Play in proportion to the positive advantages. With none, the paper plays the best."""
    firsts, groups = distinct_rows(observations, masks)
    outputs = network(torch.tensor(observations[firsts])).double().numpy()
    advantages = np.where(masks[firsts], outputs, -np.inf)
    is_best = advantages == advantages.max(axis=1, keepdims=True)
    any_positive = (advantages > 0).any(axis=1, keepdims=True)
    weights = np.where(any_positive, advantages.clip(0), is_best)
    return (weights / weights.sum(axis=1, keepdims=True))[groups]


class NetworkStrategy(Solution):
    """One network of logits; or, for the current strategy, a network of advantages a seat."""

    kind = "network strategy"

    def __init__(self, game: Game, networks: Sequence[torch.nn.Module]) -> None:
        super().__init__(game)
        self._networks = networks
        if len(networks) == 1:
            self.policy_batch = self._policy_batch

    def policy(self, view: Any) -> Array:
        if self.policy_batch:
            return super().policy(view)
        self.check(view)
        network = self._networks[view.seat]
        return _match_regrets(network, view.observation[None], view.action_mask[None])[0]

    @torch.no_grad()
    def _policy_batch(self, observations: Array, masks: Array) -> Array:
        observations, masks = checked_batch(self.game, observations, masks)
        logits = self._networks[0](torch.tensor(observations)).double()
        return _softmax(logits, torch.tensor(masks)).numpy()

    def rows(self) -> tuple[Sequence[str], Array]:
        tree = tree_of(self.game)
        views = [view for _, view in tree.views(tree.example, "asking the network")]
        return [view.infoset for view in views], np.array([self.policy(view) for view in views])

    def arrays(self) -> dict[str, Array]:
        return _weights(self._networks)

    @classmethod
    def from_arrays(cls, game: Game, arrays: Parts) -> Self:
        # An array's name is its network's number, its layer's number, and its part of the layer.
        count = game.num_players if "1.1.bias" in arrays else 1
        hidden = arrays.array("0.1.weight", "f4", None, game.observation_size).shape[0]
        networks = [dense_network(game, max(hidden, 1), seed=0) for _ in range(count)]
        for name, array in _weights(networks).items():
            restore_array(array, arrays, name)
        return cls(game, networks)


def _weighted(targets: Array, weights: Array | float) -> Array:
    """What a reservoir sums: the targets times their weight, and last that weight."""
    return np.column_stack([targets, np.ones(len(targets))]) * np.reshape(weights, (-1, 1))


def _refill(reservoir: Reservoir, game: Game, state: Parts, number: int) -> None:
    """From a file of version 0.1.0, whose single samples each stand for their share of all."""
    weights = state.array(f"weights {number}", "f4", None)
    count = len(weights)
    observations = state.array(f"observations {number}", "f2", count, *game.observation_shape)
    masks = state.array(f"masks {number}", "i1", count, game.num_actions)
    targets = state.array(f"targets {number}", "f4", count, game.num_actions)
    seen = state.array(f"seen {number}", "i8", 1)
    if seen < count:
        raise state.damaged(f"its seen {number} is less than its number of samples")
    if count:
        sums = _weighted(targets, weights * seen / count)
        reservoir.add(observations, masks, sums, np.random.default_rng(0))


def _check_memory(game: Game, options: Options) -> None:
    nodes = check_traversal(game, "try mccfr:sampling=outcome")
    sample_bytes = row_bytes(game, game.num_actions + 1)
    node_bytes = 4 * sample_bytes + game.state_dtype.itemsize
    in_reservoirs = (game.num_players + 1) * options.reservoir * sample_bytes
    needed = in_reservoirs + options.traversals * nodes * node_bytes
    if needed > MAX_BYTES:
        raise ValueError(
            f"deep-cfr would need {needed / 2**30:.3g} GiB for {game.spec}, and the limit is "
            f"{MAX_BYTES >> 30}; lower reservoir or traversals, or use mccfr"
        )


class DeepCFR(Solver):
    """Deep CFR, with networks in place of tables (Brown et al. 2019).

    Args:
        game: A game in which one seat can try all of its actions in a traversal.
        options: The limits, and `traversals`, `reservoir`, `hidden`, `steps`, `average_steps`,
            `batch`, `rate` and `seed`.

    Example:
        >>> small = "deep-cfr:traversals=200,steps=20,average_steps=100,hidden=32,rate=0.01"
        >>> cp.exploitability("kuhn", cp.solve("kuhn", small, iterations=10)) < 0.2
        True
    """

    name = "deep-cfr"
    Options = Options
    default_iterations = 100
    measuring_step = 0.4

    def __init__(self, game: Game, options: Any) -> None:
        super().__init__(game, options)
        _check_memory(game, options)
        seats = game.num_players
        self._advantages = [dense_network(game, options.hidden, options.seed) for _ in range(seats)]
        for network in self._advantages:  # so that the first strategy is uniform
            for parameter in network[-1].parameters():
                torch.nn.init.zeros_(parameter)
        # One for each seat's regrets, and last the one for the policies.
        width = game.num_actions + 1
        self._reservoirs = [Reservoir(game, options.reservoir, width) for _ in range(seats + 1)]
        self._average: torch.nn.Module | None = None
        self._average_iteration = 0  # after which that was fitted

    def iterate(self, count: int) -> None:
        for _ in range(count):
            with uninterrupted():
                self._iterate_once(self.iterations + 1)
                self.counts[0] += 1

    def _iterate_once(self, t: int) -> None:
        options = self.options
        scale = self.game.max_return / 4 or 1  # keeps a network's targets small in any game
        dice = np.random.default_rng([options.seed, t])

        def policy(seat: int, observations: Array, masks: Array) -> Array:
            return _match_regrets(self._advantages[seat], observations, masks)

        def keep(samples: Samples, reservoir: Reservoir) -> None:
            reservoir.add(samples.observations, samples.masks, _weighted(samples.targets, t), dice)

        for seat, network in enumerate(self._advantages):
            stream = rng.new_stream(int(dice.integers(2**63)))
            regrets, strategies = traverse(self.game, seat, options.traversals, policy, stream)
            keep(regrets._replace(targets=regrets.targets / scale), self._reservoirs[seat])
            keep(strategies, self._reservoirs[-1])
            self._fit(network, self._reservoirs[seat], options.steps, dice, is_average=False)

    def _fit(
        self,
        network: torch.nn.Module,
        data: Reservoir,
        steps: int,
        dice: np.random.Generator,
        is_average: bool,
    ) -> None:
        """A squared error has the same gradient on the means as on the samples, with no noise."""
        if not data.size:
            return
        observations, masks, sums = map(torch.from_numpy, data.rows(np.arange(data.size)))
        weights = sums[:, -1]
        targets = sums[:, :-1] / weights[:, None]
        # The square root gives rare information sets more say. It moves no set's own optimum.
        weights = weights.sqrt() / weights.sqrt().mean()
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = self.options.rate * (1 - step / steps)
            rows: slice | torch.Tensor = slice(None)
            if len(weights) > self.options.batch:
                rows = torch.tensor(dice.integers(len(weights), size=self.options.batch))
            outputs = network(observations[rows])
            if is_average:
                outputs = _softmax(outputs, masks[rows])
            loss = (weights[rows, None] * masks[rows] * (outputs - targets[rows]) ** 2).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        if not torch.isfinite(loss):
            raise ValueError("the network's loss is no longer finite; lower the option rate")

    def strategy(self, current: bool) -> NetworkStrategy:
        if current:
            return NetworkStrategy(self.game, copy.deepcopy(self._advantages))
        if self._average is None or self._average_iteration != self.iterations:
            self._average = self._fit_average()
            self._average_iteration = self.iterations
        return NetworkStrategy(self.game, [self._average])

    def _fit_average(self) -> torch.nn.Module:
        options = self.options
        network = dense_network(self.game, options.hidden, options.seed)
        dice = np.random.default_rng(options.seed)
        self._fit(network, self._reservoirs[-1], options.average_steps, dice, is_average=True)
        return network

    def state(self) -> dict[str, Array]:
        state = _weights(self._advantages)
        for number, reservoir in enumerate(self._reservoirs):
            state |= storage.under(f"reservoir {number}/", reservoir.arrays())
        return state

    def restore(self, state: dict[str, Array]) -> None:
        for name, array in _weights(self._advantages).items():
            restore_array(array, state, name)
        parts = Parts("the solver's state", state)
        for number, reservoir in enumerate(self._reservoirs):
            if "seen 0" in state:
                _refill(reservoir, self.game, parts, number)
            else:
                reservoir.restore(parts.below(f"reservoir {number}/"))
