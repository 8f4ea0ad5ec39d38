"""PSRO: policy-space response oracles (Lanctot et al. 2017).

It keeps a *population* of agents, and a mixture of them for each seat. In each iteration an
*oracle* finds a best response to the mixtures, which joins the population. The new mixtures are an
equilibrium of the *meta-game*, in which each seat only picks a member. They are the agent.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from counterplay.agents.cfr.strategy import best_policies
from counterplay.agents.learned import population
from counterplay.agents.learned.policy import PolicyNetwork
from counterplay.core import storage
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.learn import ppo
from counterplay.learn.learner import Round
from counterplay.learn.policies import PolicyLearner, Times, Weight
from counterplay.learn.run_folder import Record, RunFolder
from counterplay.measure import rollouts
from counterplay.measure.nodes import is_small
from counterplay.measure.sequences import reach_of, sequences_of
from counterplay.measure.tree import tree_of

_TREMBLE = 1e-4  # the weight of random play in what is answered, so that no position is left out
_LEAST_CHANCE = 1e-9
_EXACT_ITERATIONS = 20  # in a round


@dataclass(frozen=True)
class Settings(ppo.Settings):
    """The options of `cp.train(game, "psro")`.

    The learned oracle has those of PPO, except `averaging`.
    """

    #: "exact" works the best response out, and is the default in a small game. "learned" trains a
    #: network by PPO, for `updates` updates, and starts from the one before.
    oracle: Literal["exact", "learned"] = "learned"
    #: The mixtures: "nash" needs two players, and is then the default. "uniform" weighs all alike.
    meta: Literal["nash", "uniform"] = "uniform"
    #: The members that a round adds; 20 with the exact oracle.
    iterations: Times = 1
    #: The games between two learned members, from which their payoff is estimated.
    payoff_games: Times = 1000
    #: A best response needs little of PPO's bonus.
    entropy: Weight = 0.02


def equilibrium(payoffs: Array) -> Array:
    """[seat, member], for what seat 0 wins from seat 1 with each pair of members."""
    count = len(payoffs)
    # The unknowns are seat 0's chances, and then the least that they win from any member.
    found = linprog(
        c=[0] * count + [-1],
        A_ub=np.hstack([-payoffs.T, np.ones((count, 1))]),
        b_ub=np.zeros(count),
        A_eq=[[1] * count + [0]],
        b_eq=[1],
        bounds=[(0, None)] * count + [(None, None)],
    )
    chances = np.array([found.x[:count], -found.ineqlin.marginals])  # seat 1's are the duals
    chances[chances < _LEAST_CHANCE] = 0
    return chances / chances.sum(axis=1, keepdims=True)


class _ExactOracle:
    """Its members are tables. Each has a *reach*: how often it plays each sequence of moves."""

    def __init__(self, game: Game) -> None:
        self._tree = tree = tree_of(game)
        self._tables: list[Array] = []
        self._reaches: list[Array] = []
        self._join(np.full(len(tree.keys), population.ANY_ACTION, np.int16))

    def _join(self, actions: Array) -> None:
        tree = self._tree
        is_any = actions[:, None] == population.ANY_ACTION
        policies = tree.masks * (is_any | (actions[:, None] == np.arange(tree.game.num_actions)))
        behaviour = tree.behaviour(policies / policies.sum(axis=1, keepdims=True))
        self._tables.append(actions)
        self._reaches.append(reach_of(tree.form, behaviour))

    def respond(self, chances: Array, this_round: Round) -> Record:
        tree = self._tree
        by_seat = chances @ self._reaches + _TREMBLE * self._reaches[0]  # [seat, sequence]
        reach = by_seat[0].copy()  # [sequence], each from the mixture of its own seat
        for seat, own in enumerate(by_seat):
            reach[sequences_of(tree.form, seat)] = own[sequences_of(tree.form, seat)]
        behaviour = np.append(1, reach[1:] / reach[tree.form.parent[tree.decision_of]])
        self._join(best_policies(tree, behaviour).argmax(axis=1).astype(np.int16))
        return {"games": 0, "steps": 1}

    def payoffs(self, pairs: Array, this_round: Round) -> Array:
        """What the first member of each pair wins in seat 0."""
        form = self._tree.form
        reaches = np.array(self._reaches)
        by_sequences = sparse.csr_array((form.payoff[0], tuple(form.last)), [reaches.shape[1]] * 2)
        first, second = reaches[pairs.T]  # each is [pair, sequence]
        return (first @ by_sequences * second).sum(axis=1)

    def member(self, number: int) -> Agent:
        return population.table_member(self._tree, self._tables[number])

    def arrays(self, number: int) -> dict[str, Array]:
        return {"actions": self._tables[number]}

    def clear(self) -> None:
        self._tables.clear()
        self._reaches.clear()

    def add_stored(self, arrays: storage.Parts) -> None:
        self._join(population.stored_table(self._tree, arrays))


class _LearnedOracle:
    """Its members are copies of one network, which goes on learning."""

    def __init__(self, learner: ppo.PPO) -> None:
        self.learner = learner
        self._members = [copy.deepcopy(learner.latest_policy())]

    def respond(self, chances: Array, this_round: Round) -> Record:
        """The network takes each seat in turn, and the others are drawn from their mixtures."""
        learner = self.learner
        games = learner.settings.games
        updates = learner.settings.updates
        agents = [*self._members, learner.latest_policy()]
        own = len(self._members)
        steps = 0
        for update in range(updates):
            drawn = [this_round.dice.choice(own, games, p=row) for row in chances]
            seating = np.stack(drawn, axis=1)
            seating[np.arange(games), (update + np.arange(games)) % len(chances)] = own
            played = rollouts.play(agents, seating, this_round.new_seed())
            is_own = seating[played.games, played.seats] == own
            if is_own.any():
                learner.improve(played, is_own, update / updates)
            steps += len(played)
        self._members.append(copy.deepcopy(learner.latest_policy()))
        return {"games": games * updates, "steps": steps}

    def payoffs(self, pairs: Array, this_round: Round) -> Array:
        """Every pair gets the same deals."""
        games = self.learner.settings.payoff_games
        seed = this_round.new_seed()
        seatings = (np.tile(pair, (games, 1)) for pair in pairs)
        outcomes = (rollouts.outcomes_of(self._members, seating, seed) for seating in seatings)
        return np.array([by_game[:, 0].mean() for by_game in outcomes])

    def member(self, number: int) -> Agent:
        return self._members[number]

    def arrays(self, number: int) -> dict[str, Array]:
        return self._members[number].arrays()

    def clear(self) -> None:
        self._members.clear()

    def add_stored(self, arrays: storage.Parts) -> None:
        member = PolicyNetwork.from_arrays(self.learner.game, self.learner.design, arrays)
        member.network.to(self.learner.device)
        self._members.append(member)


class PSRO(PolicyLearner):
    """A population of best responses, mixed as in an equilibrium between them."""

    name = "PSRO"
    kind = population.KIND
    Options = Settings

    @classmethod
    def adjusted(cls, game: Game, options: dict[str, Any]) -> dict[str, Any]:
        defaults: dict[str, Any] = {"oracle": "exact" if is_small(game) else "learned"}
        if options.get("oracle", defaults["oracle"]) == "exact":
            defaults["iterations"] = _EXACT_ITERATIONS
        elif not is_small(game):
            defaults["network"] = ppo.suitable_network(game, options)
        if game.num_players == 2:
            defaults["meta"] = "nash"
        return super().adjusted(game, defaults | options)

    @classmethod
    def fixed_settings(cls, stored: Mapping[str, Any]) -> Sequence[str]:
        return [*super().fixed_settings(stored), "oracle", "meta", "seed"]

    def __init__(self, game: Game, settings: Any, folder: RunFolder) -> None:
        super().__init__(game, settings, folder)
        if settings.meta == "nash" and game.num_players != 2:
            raise ValueError(f"meta=nash needs two players, unlike {game.spec}; use meta=uniform")
        self.repeats = settings.iterations
        self.responder = ppo.PPO(game, settings, folder) if settings.oracle == "learned" else None
        self.oracle = _LearnedOracle(self.responder) if self.responder else _ExactOracle(game)
        self.chances = np.ones((game.num_players, 1))  # [seat, member]
        self.payoffs = np.zeros((0, 0))  # [seat 0's member, seat 1's], with a Nash meta-solver

    def play(self, this_round: Round) -> Record:
        return self.oracle.respond(self.chances, this_round)

    def learn(self, this_round: Round) -> Record:
        seats, count = self.chances.shape
        count += 1
        if self.settings.meta == "uniform":
            self.chances = np.full((seats, count), 1 / count)
        else:
            self.payoffs = np.pad(
                self.payoffs, (0, count - len(self.payoffs)), constant_values=np.nan
            )
            pairs = np.argwhere(np.isnan(self.payoffs))
            self.payoffs[tuple(pairs.T)] = self.oracle.payoffs(pairs, this_round)
            self.chances = equilibrium(self.payoffs)
        return {"members/all": count, "members/in use": len(population.in_use(self.chances))}

    # Saving and resuming

    def current_policy(self) -> Agent:
        members = {number: self.oracle.member(number) for number in population.in_use(self.chances)}
        return population.mixture_of(self.game, members, self.chances)

    def _members(self, numbers: Sequence[int]) -> dict[str, Array]:
        arrays: dict[str, Array] = {}
        for number in numbers:
            arrays |= storage.under(f"member {number}/", self.oracle.arrays(number))
        return arrays

    def weights(self) -> dict[str, Array]:
        return {"chances": self.chances} | self._members(population.in_use(self.chances))

    def training_state(self) -> dict[str, Array]:
        state = {"payoffs": self.payoffs} | self._members(range(self.chances.shape[1]))
        return state | (self.responder.training_state() if self.responder else {})

    def restore(self, arrays: storage.Parts) -> None:
        self.chances = arrays.array("chances", "f8", self.game.num_players, None)
        self.payoffs = arrays.array("payoffs", "f8", None, None)
        if len(set(self.payoffs.shape)) > 1 or len(self.payoffs) > self.chances.shape[1]:
            raise arrays.damaged("its payoffs do not fit its members")
        self.oracle.clear()
        for number in range(self.chances.shape[1]):
            self.oracle.add_stored(arrays.below(f"member {number}/"))
        if self.responder:
            self.responder.restore(arrays)
