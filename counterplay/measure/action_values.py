"""`ActionValues`: what each action is worth in a small game, if all play on as one agent does."""

import numpy as np

from counterplay.core.agent import Agent
from counterplay.core.view import View
from counterplay.kernels.jit import Array
from counterplay.measure import sequences
from counterplay.measure.exploitability import behaviour_of
from counterplay.measure.tree import tree_of

_TREMBLE = 1e-9  # the chance of any action, so that a line that the agent never plays has a value


class ActionValues:
    """A seat's secrets are weighed by how likely the agent was to come here with each."""

    def __init__(self, agent: Agent) -> None:
        self._tree = tree = tree_of(agent.game)
        self._behaviour = behaviour_of(tree, agent) + _TREMBLE
        chances = np.tile(tree.nodes["chance"][tree.endings], (agent.game.num_players, 1))
        earned = sequences.expected_values(tree.form, self._behaviour)
        reached = sequences.expected_values(tree.form._replace(payoff=chances), self._behaviour)
        self._values = earned / reached  # [sequence]

    def at(self, view: View) -> tuple[Array, float]:
        """[action]: the seat's mean return after it, or NaN if it is illegal; and that before."""
        tree = self._tree
        [row] = np.flatnonzero(tree.keys == np.uint64(view.key))
        decision = tree.example[row]
        own = np.arange(tree.form.start[decision], tree.form.start[decision + 1])
        values = np.full(view.game.num_actions, np.nan)
        values[tree.action_of[own - 1]] = self._values[own]
        return values, float(self._values[own] @ self._behaviour[own])
