"""The tasks of an evaluation: a match against each rung, and measuring exploitability."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from counterplay.arena.alarms import alarms
from counterplay.arena.exploit.exploit import METHODS, exploit
from counterplay.arena.exploit.found import Score
from counterplay.arena.lineup import Lineup
from counterplay.arena.pairing import GameRecord, Meeting, Pairing, record_of
from counterplay.core.game import Game
from counterplay.core.sources import AgentLike, make_agent
from counterplay.measure.aivat import aivat_pays
from counterplay.measure.known import Statement
from counterplay.measure.match import match

CANDIDATE = 0  # the place of the agent that is evaluated; the rungs follow it
_LEAST_SECONDS_TO_LEARN = 10  # with fewer, importing torch would take longer than the learning


class Exploitability(NamedTuple):
    """What an opponent who knew the agent's strategy would win from it, in a game.

    Attributes:
        value: That amount, in the game's returns. It is 0 at an equilibrium.
        exact: If False, it is a lower bound: the most that `exploit` or any rung won.
        interval: Its 95% interval, which for an exact value is that value twice.

    Example:
        >>> found = cp.evaluate("random", "kuhn", games=2).exploitability
        >>> round(found.value, 3), found.exact
        (0.458, True)
    """

    value: float
    exact: bool
    interval: tuple[float, float]


class Weakness(NamedTuple):
    """What `exploit` found, in a form that a worker can send back."""

    score: Score
    exploiter: str | None  # its name; None if the score is exact
    notes: list[str]
    games: Sequence[GameRecord] = ()  # a few that show it


class WarmUp(NamedTuple):
    """Only get these agents ready, before the clock starts."""

    places: tuple[int, ...]


class RungMatch(NamedTuple):
    places: tuple[int, int]  # the candidate's and the rung's
    games: int
    seed: int
    deadline: float | None  # by `time.monotonic`


class Exploitation(NamedTuple):
    seconds: float
    seed: int
    places: tuple[int] = (CANDIDATE,)


class Examination(Lineup):
    """The lineup of an evaluation. `rungs` has each rung's spec, by name."""

    def __init__(
        self,
        game: Game,
        candidate: AgentLike,
        rungs: Mapping[str, str],
        timeout: float,
        progress: bool | None,
    ) -> None:
        made = [make_agent(candidate, game)]
        for name, spec in rungs.items():
            rung = make_agent(spec, game)
            rung.name = name
            made.append(rung)
        super().__init__(game, [candidate, *rungs.values()], made, timeout)
        self._progress = progress

    def play(self, task: WarmUp | RungMatch | Exploitation) -> Pairing | Weakness | None:
        if isinstance(task, RungMatch):
            return self._play_rung(task)
        if isinstance(task, Exploitation):
            with alarms():
                return self._exploit(task)
        self._warm_up_aivat(task)
        return None

    def _warm_up_aivat(self, task: WarmUp) -> None:
        """Compile or load its kernels, in a deal of the rung against itself."""
        table = [self.agents[place] for place in task.places]
        rung = table[-1]
        if aivat_pays(self.game, table, is_timed=False) and not Statement(rung).doubt:
            match(self.game, [rung, rung], 1, variance="aivat", progress=False)

    def _play_rung(self, task: RungMatch) -> Pairing:
        """With more than two seats, the candidate plays a table of copies of the rung."""
        meeting = Meeting(
            game=self.game,
            agents=[self.agents[place] for place in task.places],
            sides=task.places,
            seating=[0] + [1] * (self.game.num_players - 1),
            games=task.games,
            seed=task.seed,
            deadline=task.deadline,
            progress=self._progress,
            journal=self.journal(task),
            may_use_aivat=True,
        )
        return meeting.play()

    def _exploit(self, task: Exploitation) -> Weakness:
        agent = self.agents[CANDIDATE]
        if agent.capabilities.scores_itself:
            exact = agent.exact_exploitability()
            return Weakness(Score(exact, exact, exact), exploiter=None, notes=[])
        can_learn = task.seconds >= _LEAST_SECONDS_TO_LEARN
        methods = [method for method in METHODS if can_learn or method != "learning"]
        found = exploit(self.game, agent, task.seconds, methods, task.seed, progress=self._progress)
        exploiter = None if found.exact else str(found.agent)
        games = [record_of(played) for played in found.games]
        return Weakness(Score(found.value, *found.interval), exploiter, found.notes, games)
