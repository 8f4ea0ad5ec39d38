"""Our agents as OpenSpiel's policies."""

from typing import Any

import numpy as np
from open_spiel.python.policy import Policy

from counterplay.agents.cfr.strategy import Strategy
from counterplay.core.agent import Agent, action_number, checked_policy
from counterplay.measure.exploitability import behaviour_of
from counterplay.measure.nodes import is_small
from counterplay.measure.tree import tree_of
from counterplay.protocols.openspiel import dictionary


class OurPolicy(Policy):
    def __init__(self, agent: Agent) -> None:
        game = agent.game
        super().__init__(dictionary.their_game(game), list(range(game.num_players)))
        if agent.capabilities.memory and not is_small(game):
            raise ValueError(f"{agent} has a memory, and one of OpenSpiel's policies has none")
        only_acts = agent.capabilities.methods == ("act",)
        if is_small(game) and (agent.capabilities.memory or only_acts):
            tree = tree_of(game)  # a mixture plays as some table does; one that samples is refused
            agent = Strategy.on_tree(tree, tree.table(behaviour_of(tree, agent)))
        self._agent = agent

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        agent = self._agent
        game = agent.game
        if state.get_game().get_type().short_name != self.game.get_type().short_name:
            dictionary.require_same(game, state.get_game())
        if player_id is None and state.is_simultaneous_node():
            raise ValueError("both players are to move, so give the player_id")
        seat = state.current_player() if player_id is None else player_id
        ours = dictionary.our_state(game, state)
        view = ours.view(seat)
        if agent.capabilities.methods == ("act",):  # which may name an amount
            chances = {action_number(game, agent.act(view)): 1.0}
        else:
            policy = checked_policy(agent, agent.policy(view), view.action_mask)
            chances = {action: policy[action] for action in np.flatnonzero(policy).tolist()}
        found = dict.fromkeys(state.legal_actions(seat), 0.0)
        for action, chance in chances.items():
            found[dictionary.their_action(game, ours.record, action)] += float(chance)
        return found
