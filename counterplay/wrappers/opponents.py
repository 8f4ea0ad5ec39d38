"""The opponents inside a single-seat env."""

import numpy as np

from counterplay.core import lanes, rng
from counterplay.core.agent import Agent, action_number
from counterplay.core.batch import Batch
from counterplay.core.contract import TERMINAL
from counterplay.core.errors import ForfeitError, IllegalActionError
from counterplay.core.jit import Array
from counterplay.core.registry import AgentLike, make_agent

_NO_ACTION = -1  # is illegal everywhere, and so forfeits
_ASKED = 0  # the owner of the opponents' seats, when kernels cannot play them


class Opponents:
    """One agent in every seat but the learner's, asked in the cheapest way that it allows.

    A uniform agent is played inside the kernels, and one with `policy_batch` is asked once for
    all games. Any other is given views, with a clone for each seat that it holds.
    """

    def __init__(self, source: AgentLike, batch: Batch) -> None:
        self.agent = make_agent(source, batch.game)
        self.owner = lanes.AT_RANDOM if self.agent.is_uniform else _ASKED
        self._batch = batch
        self._players: list[Agent] = []  # lane by lane, then seat by seat
        self._seen = np.zeros(batch.size, np.int64)  # the moves that they have observed

    def play(self, fresh: Array, strict: bool) -> None:
        """Make the opponents' moves in all lanes, of which the `fresh` have just restarted."""
        batch, agent = self._batch, self.agent
        if agent.is_uniform:
            return
        if agent.policy_batch and not agent.has_memory:
            while len(asked := batch.questions(_ASKED)):
                batch.ask_in_batch(agent, asked)
            return
        players = self._seated(fresh)
        self._observe(players)
        while len(asked := batch.questions(_ASKED)):
            actions = np.empty(len(asked), np.int64)
            for row, (lane, seat) in enumerate(asked.tolist()):
                try:
                    answer = players[lane, seat].act(batch.view(lane, seat))
                    action = action_number(batch.game, answer)
                    actions[row] = (
                        batch.state(lane).checked_action(seat, action) if strict else action
                    )
                except (IllegalActionError, ForfeitError) as error:
                    if strict and isinstance(error, IllegalActionError):
                        raise
                    actions[row] = _NO_ACTION
            lanes.answer_questions(batch.game.rules, batch.lanes, asked, actions)
            self._observe(players)

    def close(self) -> None:
        for player in self._players:
            player.close()

    def _seated(self, fresh: Array) -> dict[tuple[int, int], Agent]:
        """The player at each (lane, seat), reset where a game has just begun."""
        seats = [(lane, seat) for lane, seat in np.argwhere(self._batch.owners == _ASKED).tolist()]
        if not self._players:
            first = self.agent.clone() if self.agent.has_memory else self.agent  # envs may share it
            self._players = [first, *(self.agent.clone() for _ in seats[1:])]
        players = dict(zip(seats, self._players, strict=True))
        for (lane, _), player in players.items():
            if fresh[lane]:
                player.reset(rng.next_seed(self._batch.slots["dice"][lane]))
        self._seen[fresh] = 0
        return players

    def _observe(self, players: dict[tuple[int, int], Agent]) -> None:
        if self.agent.has_memory:
            slots = self._batch.slots
            lengths = slots["length"] + ((slots["offenders"] > 0) & (slots["turn"] == TERMINAL))
            for (lane, seat), player in players.items():
                if lengths[lane] != self._seen[lane]:
                    player.observe(self._batch.view(lane, seat))
            self._seen[:] = lengths
