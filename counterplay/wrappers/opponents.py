"""The opponents inside a single-seat env."""

import numpy as np

from counterplay.core import lanes, rng
from counterplay.core.agent import Agent, action_number
from counterplay.core.batch import Batch
from counterplay.core.contract import TERMINAL
from counterplay.core.errors import ForfeitError, IllegalActionError
from counterplay.core.jit import Array
from counterplay.core.sources import AgentLike, make_agent
from counterplay.wrappers.pool import OpponentPool

_NO_ACTION = -1  # is illegal everywhere, and so forfeits
_ASKED = 0  # the owner of the opponents' seats, when kernels cannot play them


class Opponents:
    """An agent in every seat but the learner's, asked in the cheapest way that it allows.

    A uniform agent is played inside the kernels, and one with `policy_batch` is asked once for
    all its games. Any other is given views, with a clone for each seat that it holds.
    """

    def __init__(self, source: AgentLike, batch: Batch) -> None:
        self.agent = make_agent(source, batch.game)
        self.owner = lanes.AT_RANDOM if self.agent.is_uniform else _ASKED
        self._batch = batch
        self._members = np.full(batch.size, self.agent, object)  # [lane]: a pool's vary
        self._clones: dict[int, tuple[Agent, list[Agent]]] = {}  # by lane: of whom, and they
        self._seen = np.zeros(batch.size, np.int64)  # the moves that they have observed

    def play(self, fresh: Array, strict: bool) -> None:
        """Make the opponents' moves in all lanes, of which the `fresh` have just restarted."""
        batch, agent = self._batch, self.agent
        if agent.is_uniform:
            return
        if agent.is_batched:
            while len(asked := batch.questions(_ASKED)):
                batch.ask_in_batch(agent, asked)
            return
        players = self._seated(fresh)
        self._observe(players)
        while len(asked := batch.questions(_ASKED)):
            members = self._members[asked[:, 0]]
            for member in dict.fromkeys(members):
                own = asked[members == member]
                if member.is_batched:
                    batch.ask_in_batch(member, own)
                else:
                    actions = [
                        self._ask(players[n, seat], n, seat, strict) for n, seat in own.tolist()
                    ]
                    lanes.answer_questions(batch.game.rules, batch.lanes, own, np.array(actions))
            self._observe(players)

    def close(self) -> None:
        for _, clones in self._clones.values():
            for clone in clones:
                clone.close()

    def _ask(self, player: Agent, lane: int, seat: int, strict: bool) -> int:
        batch = self._batch
        try:
            action = action_number(batch.game, player.act(batch.view(lane, seat)))
            return batch.state(lane).checked_action(seat, action) if strict else action
        except (IllegalActionError, ForfeitError) as error:
            if strict and isinstance(error, IllegalActionError):
                raise
            return _NO_ACTION

    def _seated(self, fresh: Array) -> dict[tuple[int, int], Agent]:
        """The clone at each (lane, seat) that needs one, reset where a game has just begun."""
        batch = self._batch
        for lane in np.flatnonzero(fresh).tolist():
            dice = batch.slots["dice"][lane]
            if isinstance(self.agent, OpponentPool):
                self._members[lane] = self.agent.pick(dice)
            for clone in self._clones_for(lane):
                clone.reset(rng.next_seed(dice))
        self._seen[fresh] = 0
        return {
            (lane, seat): clone
            for lane, (_, clones) in self._clones.items()
            for seat, clone in zip(
                np.flatnonzero(batch.owners[lane] == _ASKED).tolist(), clones, strict=True
            )
        }

    def _clones_for(self, lane: int) -> list[Agent]:
        member = self._members[lane]
        if lane in self._clones and self._clones[lane][0] is not member:
            for clone in self._clones.pop(lane)[1]:
                clone.close()
        if member.is_batched:
            return []
        if lane not in self._clones:
            # The agent itself takes the first seat, unless other envs could disturb its memory.
            itself = [member] if lane == 0 and not member.has_memory else []
            others = range(len(itself), self._batch.game.num_players - 1)
            self._clones[lane] = member, itself + [member.clone() for _ in others]
        return self._clones[lane][1]

    def _observe(self, players: dict[tuple[int, int], Agent]) -> None:
        slots = self._batch.slots
        lengths = slots["length"] + ((slots["offenders"] > 0) & (slots["turn"] == TERMINAL))
        for (lane, seat), player in players.items():
            if player.has_memory and lengths[lane] != self._seen[lane]:
                player.observe(self._batch.view(lane, seat))
        self._seen[:] = lengths
