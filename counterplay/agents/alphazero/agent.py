"""The trained agent: the tree search of `mcts`, with a network for its evaluator."""

import copy
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from counterplay.agents import shipped
from counterplay.agents.alphazero import choosing, files
from counterplay.agents.alphazero.brains import Brain, CompiledBrain, SidesBrain
from counterplay.agents.alphazero.perfect import PerfectPlay, is_small
from counterplay.agents.alphazero.search_settings import SearchSettings, SidesSettings
from counterplay.agents.mcts import pool as rows
from counterplay.agents.mcts.agent import UCT, among_best_proven
from counterplay.agents.mcts.analysis import means_of
from counterplay.agents.mcts.forest import Forest
from counterplay.core.agent import Agent, certain, checked_batch
from counterplay.core.capabilities import Capabilities
from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.kernels import rng
from counterplay.kernels.jit import Array
from counterplay.support.files import PathLike
from counterplay.support.options import Count

if TYPE_CHECKING:
    from torch import nn

_CACHE_SIZE = 4096  # of a torch network's answers, in one search
_PACE_SIMULATIONS = 32  # that are timed before the first search
_EQUAL_VALUES = 0.01  # a gap between two moves' win rates that is taken for none
_LEAST_VISITS = 0.05  # as a share of the best move's, for a win rate to be believed


class AlphaZero(UCT):
    """A policy-value network with tree search; with no simulations, the policy alone."""

    Options = SearchSettings
    settings: SearchSettings
    perfect_play: PerfectPlay | None = None  # for the shipped network, on a small board
    history: list[dict[str, float]]  # of each round, for the agent that `train` returns

    def __init__(self, game: Game, brain: Brain, **options: Any) -> None:
        Agent.__init__(self, game)
        kind = SidesSettings if isinstance(brain, SidesBrain) else SearchSettings
        settings = kind.for_game(game, options)
        self.brain = brain
        self._set_up(Forest(game, settings, brain.evaluator(settings.leaves, _CACHE_SIZE)))
        self._pace = 0.001  # seconds for a simulation, in the latest search
        if settings.simulations == 0:
            self.policy_batch = self._policy_batch

    @property
    def network(self) -> "nn.Module":
        """In torch. It maps observations to (logits, values)."""
        return self.brain.module

    # Without a search

    def _policy_batch(self, observations: Array, masks: Array) -> Array:
        priors, _ = self.brain(*checked_batch(self.game, observations, masks))
        temperature = self.settings.temperature
        return priors if temperature is None else _tempered(priors, temperature)

    def _declared(self) -> Capabilities:
        if self.settings.simulations == 0:
            return Capabilities(methods=("policy", "policy_batch"), interleaves=True)
        return super()._declared()

    def warm_up(self) -> None:
        if self.settings.simulations == 0:
            Agent.warm_up(self)
        elif not self.forest.is_warm and (view := self.first_view()):
            super().warm_up()
            self._find_pace(view)
            self._policy_found(view)  # which has kernels of its own
            self.forest.forget()
            if self.perfect_play:
                self.perfect_play.warm_up(view)

    def policy(self, view: View) -> Array:
        if self.settings.simulations == 0:
            return Agent.policy(self, view)
        if self.perfect_play:
            self.check(view)
            began = time.perf_counter()
            action = self.perfect_play.winning_move(view)
            if action is not None:
                return certain(view, action)
            if view.time_left is not None:
                time_left = view.time_left - (time.perf_counter() - began)
                view = copy.copy(view)
                view.time_left = time_left
        return super().policy(view)

    # With one

    def _think(self, view: View) -> float:
        if self.settings.simulations == 0:
            raise ValueError(f"{self} has simulations=0, and so does not search")
        seconds = super()._think(view)
        self._pace = seconds / max(self.forest.simulations, 1)
        return seconds

    def _find_pace(self, view: View) -> None:
        began = time.perf_counter()
        self.forest.plant(view, seed=0)
        if self.settings.root == "gumbel":
            self.forest.allow(min(_PACE_SIMULATIONS, self.forest.room), threads=1)
            self.forest.run()
            self._pace = (time.perf_counter() - began) / max(self.forest.simulations, 1)

    def _budget(self, view: View) -> tuple[int, float]:
        """A Gumbel root must know its simulations in advance, and so goes by its latest pace."""
        simulations, seconds = super()._budget(view)
        if self.settings.root == "gumbel" and seconds < math.inf:
            simulations = max(min(simulations, int(seconds / self._pace)), self.forest.size)
        return simulations, seconds

    def _plant(self, view: View) -> None:
        super()._plant(view)
        if self.settings.root == "gumbel" and self.game.simultaneous:
            dice = np.random.default_rng(rng.next_seed(self.stream))
            choosing.set_gumbel_noise(self.forest, np.array([view.seat]), self._no_noise(), dice)

    def _no_noise(self) -> Array:
        return np.zeros((1, self.game.num_actions))

    def _policy_found(self, view: View) -> Array:
        temperature = self.settings.temperature
        if self.settings.root == "puct":
            policy = super()._policy_found(view)
            varies = temperature is None and isinstance(self.brain, CompiledBrain)
            if varies and self.game.is_alternating:
                return _among_equals(self.forest.root_rows(view.seat), int(policy.argmax()))
            return policy
        found = choosing.choices(self.forest, np.array([view.seat]), self._no_noise())
        if temperature:  # not by visits, which a Gumbel root shares equally among its favourites
            root = self.forest.root_rows(view.seat)
            return _tempered(among_best_proven(root, found.policies.astype(float)), temperature)[0]
        if self.game.simultaneous and temperature is None:
            return found.policies[0].astype(float)  # the search's own mixed strategy
        return certain(view, found.actions[0])

    def _tie_breaks(self, view: View, root: Array) -> Array:
        return choosing.improved_logits(self.forest, np.array([view.seat]))[0]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """One that version 0.1.0 pickled has no brain yet, and goes on searching as it did."""
        if "brain" in state:
            vars(self).update(state)
            return
        from counterplay.agents.alphazero.torch_brain import brain_of

        brain = brain_of(state["game"], state["network"], precision="float32")
        plain = {"solver": False, "reuse": False, "early_stop": 0.0}
        AlphaZero.__init__(self, state["game"], brain, simulations=state["_simulations"], **plain)
        vars(self).update({name: state[name] for name in ("name", "stream") if name in state})


def _tempered(policies: Array, temperature: float) -> Array:
    """[position, action]: sharper below a temperature of 1, and flatter above it."""
    odds = policies / policies.max(axis=1, keepdims=True)
    weights = odds ** (1 / temperature) if temperature else odds == 1
    return weights / weights.sum(axis=1, keepdims=True)


def _among_equals(root: Array, best: int) -> Array:
    """A policy by visits, over the moves that the search found to be as good as the best.

    So no opponent can win again by repeating a game.
    """
    visits = root[rows.VISITS].astype(float)
    means = np.nan_to_num(means_of(root))
    proofs = np.sign(root[rows.PROOF])
    is_equal = (
        (proofs == proofs[best])
        & (means >= means[best] - _EQUAL_VALUES)
        & (visits >= _LEAST_VISITS * visits[best])
    )
    weights = np.where(is_equal, np.minimum(visits, visits[best]), 0)
    weights[best] += 1  # so that it stays the likeliest
    return weights / weights.sum()


def _takes_options(factory: Callable[..., AlphaZero]) -> Callable[..., AlphaZero]:
    vars(factory)["Options"] = SearchSettings
    return factory


@_takes_options
def load(game: Game, path: PathLike, *, network: Any = None, **options: Any) -> AlphaZero:
    """The agent in a file of a training run. A `network` of your own must be given again."""
    brain = files.read_brain(game, path, network, options.get("device", "cpu"))
    return AlphaZero(game, brain, **options)


@_takes_options
def trained(
    game: Game, version: Count | None = None, *, perfect: bool = True, **options: Any
) -> AlphaZero:
    """NoGo and Puyo: a trained network with tree search."""
    versions = files.shipped_files(game)
    if not versions:
        raise ValueError(
            f"alphazero comes trained for nogo and for puyo, not {game.spec}; "
            "`counterplay train alphazero` makes one"
        )
    agent = load(game, shipped.chosen("alphazero", versions, version), **options)
    is_varied = bool(agent.settings.temperature)  # which a certain win would override
    if perfect and not is_varied and isinstance(agent.brain, CompiledBrain) and is_small(game):
        agent.perfect_play = PerfectPlay(game, agent.brain.weights)
    return agent
