"""`review_game`: search every position of a game, and find its mistakes.

Two searches of neighbouring positions often disagree, so a fall in the win rate is only a
suspicion. The position after the search's own choice is then searched too, just as the one after
the played move was. The move is a mistake if both looks at that choice find it clearly better.
A choice that turns out to be proven lost gives way to the next best.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from counterplay.agents.analyst import searcher_in
from counterplay.agents.mcts.analysis import Analysis
from counterplay.agents.mcts.symmetry import symmetries_of
from counterplay.arena.live.recording import states_along
from counterplay.arena.review.findings import Chances, Mistake, Review
from counterplay.core.sources import AgentLike, make_agent
from counterplay.core.state import State
from counterplay.formats.sgf import Record
from counterplay.support.run_loop import Limits, RunLoop, run_then_finish

USUAL_AGENT = "alphazero:simulations=10000,early_stop=0"
LEAST_COST = 0.1  # of a mistake, in win rate
_TRIES_AT_A_PROOF = 4  # searches, which build on each other if the agent keeps its tree


class _Option(NamedTuple):
    """A move that is not known to lose."""

    action: int
    chances: Chances  # after it


@dataclass
class _Look:
    """One search of a position."""

    seat: int
    options: list[_Option]  # the best first, which is the search's choice
    lines: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # by action

    @property
    def chances(self) -> Chances:
        return self.options[0].chances if self.options else Chances.won_by(1 - self.seat)

    @property
    def main_line(self) -> tuple[str, ...]:
        """Where all is lost, it is the line that was searched most."""
        if self.options:
            return self.lines.get(self.options[0].action, ())
        return next(iter(self.lines.values()), ())

    def chances_after(self, action: int) -> Chances:
        return dict(self.options).get(action, Chances.won_by(1 - self.seat))


def review_game(
    record: Record, agent: AgentLike = USUAL_AGENT, seed: int = 0, progress: bool | None = None
) -> Review:
    """Find the win rate after each move of a game, and the mistakes.

    Args:
        record: The game, as `read_sgf` gives it.
        agent: One that has `search()`. Its budget is that of each position.
        seed: Of the agent's dice.
        progress: Whether to show it; with None, only on a terminal.

    Returns:
        A `Review`, which `text.py` and `plot.py` show.

    Raises:
        Interrupted: After Ctrl-C. Its `partial` is the review of the moves so far.

    Example:
        >>> state = cp.load("nogo:width=3,height=1").new_state()
        >>> state.play("A1")
        >>> state.play("C1")
        >>> mistake = review_game(Record(state, ["Ada", "Bo"], "W+R")).losing_move
        >>> mistake.played, mistake.better
        ('A1', 'B1')
    """
    reviewer = _Reviewer(record, agent, seed)
    return run_then_finish(lambda: reviewer.work(progress), reviewer.review)


class _Reviewer:
    """A *ply* counts the moves before a position, and also names the move that is played in it."""

    def __init__(self, record: Record, agent: AgentLike, seed: int) -> None:
        self._record = record
        self._game = record.state.game
        self._agent = make_agent(agent, self._game, seed)
        self._searcher = searcher_in(self._agent)
        self._actions = [action for (action,) in record.state.played]

        self._states = states_along(self._game.new_state(0), record.state.played)  # [ply]
        self._looks: list[_Look] = []  # [ply], as far as the work has come
        self._second_looks: dict[int, _Look] = {}  # by ply: after the search's choice there

    def work(self, progress: bool | None) -> None:
        try:
            with RunLoop("analysing", Limits(steps=len(self._states)), progress) as loop:
                for ply, state in enumerate(self._states):
                    self._looks.append(self._look_at(state))
                    self._follow_up_suspicions()
                    loop.advance(note=f"move {ply} of {len(self._actions)}")
        finally:
            self._agent.close()

    def review(self) -> Review:
        if not self._looks:
            raise KeyboardInterrupt
        chances = self._chances()
        suspects = [ply for ply in sorted(self._second_looks) if self._is_suspect(ply, chances)]
        compared = [self._compared(ply, chances) for ply in suspects]
        name = self._game.action_name
        return Review(
            record=self._record,
            agent=str(self._agent),
            chances=chances,
            choices=[
                name(look.options[0].action) if look.options else None for look in self._looks
            ],
            mistakes=[mistake for mistake in compared if mistake.cost >= LEAST_COST],
        )

    def _look_at(self, state: State) -> _Look:
        seat = len(state.played) % 2
        if state.is_terminal:
            return _Look(seat, options=[])
        analysis: Analysis = self._searcher.search(state.view(seat))
        untried = [action for action in state.legal_actions() if action not in analysis.ranking]
        win_rates = np.nan_to_num(analysis.win_rates).tolist()  # an untried move is thought bad
        proofs = analysis.proofs.tolist()
        options = [
            _Option(action, Chances.of(seat, win_rates[action], is_proven=proofs[action] > 0))
            for action in [*analysis.ranking, *untried]
            if proofs[action] >= 0
        ]
        return _Look(seat, options, analysis.lines_by_action())

    def _choice(self, ply: int) -> int:
        return self._looks[ply].options[0].action

    def _chances(self) -> list[Chances]:
        """[ply]: what its own search found, unless a neighbour's has proven more."""
        chances = [look.chances for look in self._looks]
        for ply, look in enumerate(self._looks[:-1]):
            foreseen = look.chances_after(self._actions[ply])
            if foreseen.is_proven:
                chances[ply + 1] = foreseen
            if chances[ply].is_won_by(1 - look.seat):  # whatever is played
                chances[ply + 1] = chances[ply]

        for ply in reversed(range(len(chances) - 1)):
            seat = ply % 2
            second_look = self._second_looks.get(ply)
            choice_wins = second_look and second_look.chances.is_won_by(seat)
            if choice_wins or chances[ply + 1].is_won_by(seat):
                chances[ply] = Chances.won_by(seat)
        return chances

    def _is_suspect(self, ply: int, chances: list[Chances]) -> bool:
        seat = ply % 2
        fall = chances[ply].win_rate(seat) - chances[ply + 1].win_rate(seat)
        return fall >= LEAST_COST and self._actions[ply] not in self._twins(ply, self._choice(ply))

    def _twins(self, ply: int, action: int) -> list[int]:
        """The action, and those that a symmetry of the position makes equal to it."""
        return symmetries_of(self._states[ply].view(ply % 2))[:, action].tolist()

    def _rule_out(self, ply: int, action: int) -> None:
        """Take note that this move is proven to lose."""
        look = self._looks[ply]
        if action in dict(look.options):
            twins = self._twins(ply, action)
            look.options = [option for option in look.options if option.action not in twins]

    def _follow_up_suspicions(self) -> None:
        """A new proof can cast suspicion on earlier moves too, so these are gone through again."""
        chances = self._chances()
        for ply in reversed(range(len(self._looks) - 1)):
            if chances[ply + 1].is_won_by(1 - ply % 2):
                self._rule_out(ply, self._actions[ply])
                chances = self._chances()
            while ply not in self._second_looks and self._is_suspect(ply, chances):
                self._look_again(ply, wants_proof=chances[ply + 1].is_proven)
                chances = self._chances()

    def _look_again(self, ply: int, wants_proof: bool) -> None:
        """Search after the choice. If that is proven to lose, the next best becomes the choice.

        A mere estimate always looks better than a proven loss, so that case gets more searches.
        """
        choice = self._choice(ply)
        instead = _after(self._states[ply], choice)
        for _ in range(_TRIES_AT_A_PROOF if wants_proof else 1):
            second_look = self._look_at(instead)
            if second_look.chances.is_proven:
                break
        if second_look.chances.is_won_by(1 - ply % 2):
            self._rule_out(ply, choice)
        else:
            self._second_looks[ply] = second_look

    def _compared(self, ply: int, chances: list[Chances]) -> Mistake:
        """The played move against the search's choice, by a proof or by the less hopeful look."""
        seat = ply % 2
        second_look = self._second_looks[ply]
        opinions = [self._looks[ply].chances, second_look.chances]
        proofs = [opinion for opinion in opinions if opinion.is_proven]
        name = self._game.action_name
        return Mistake(
            number=ply + 1,
            played=name(self._actions[ply]),
            after_played=chances[ply + 1],
            line=(name(self._choice(ply)), *second_look.main_line),
            after_better=min(proofs or opinions, key=lambda opinion: opinion.win_rate(seat)),
        )


def _after(state: State, action: int) -> State:
    later = state.copy()
    later.step(action)
    return later
