"""`evaluate`: how good an agent is, against its game's ladder and against a best response."""

import contextlib
import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from counterplay.agents import ladders
from counterplay.agents.ladders import ByRung
from counterplay.arena import ratings
from counterplay.arena.climb import Climb
from counterplay.arena.conclusions import conclude, tallies_of, top_of
from counterplay.arena.examination import (
    CANDIDATE,
    Examination,
    Exploitability,
    Exploitation,
    RungMatch,
    WarmUp,
    Weakness,
)
from counterplay.arena.pairing import LEAST_SECONDS, GameRecord, Pairing
from counterplay.arena.ratings import Rating
from counterplay.arena.report.report import RUNG, Report, readings
from counterplay.arena.venue import Venue
from counterplay.core.game import Game
from counterplay.core.registry import GAMES, GameLike, load
from counterplay.core.sources import AgentLike
from counterplay.kernels import rng
from counterplay.measure.match import MAX_GAMES
from counterplay.measure.nodes import is_small
from counterplay.support.errors import ForfeitError, unknown
from counterplay.support.interrupts import Interrupted
from counterplay.support.names import distinct_names
from counterplay.support.options import Range, Seconds, checked

# The shares of the budget that are kept for exploitability, even if the rungs overrun.
_EXACT_SHARE = 0.1
_RACE_SHARE = 0.25
_LEAST_RACE_SECONDS = 2.0  # beside so many `games`, however quick those were
_LONGEST_STINT = 0.1  # as a share of the budget, so that a slow agent still meets several levels


class _Sample(NamedTuple):
    """Numbers of games against one rung."""

    stint: int  # the fewest at a time, in the search for the agent's level
    too_few: int  # below this, the report says so
    enough: int  # after this, the rung's time goes to the others


_FOR_WINS = _Sample(stint=4, too_few=30, enough=2000)
_FOR_CHIPS = _Sample(stint=400, too_few=1000, enough=200_000)


@dataclass(repr=False, eq=False)
class Evaluation(Report):
    """What `evaluate` found. It prints as text, and has all that any `Report` has.

    Attributes:
        results: By rung, the agent's mean return as `(value, low, high)`, with a 95% interval.
            From version 2 on, it has only the levels that the agent met.
        rating: Likewise, its place on the ladder; None where there is no ladder.
        exploitability: `(value, exact, interval)`, or None if it was not measured. Unless it is
            exact, it is a lower bound.
        illegal_rate: The share of its moves that were illegal.
        seconds_per_move: The mean time of its moves; for a network, its share of a batch.

    Example:
        >>> report = cp.evaluate("best", "kuhn", games=2000, rungs=["random"])
        >>> report.results["random"].low > 0, report.illegal_rate
        (True, 0.0)
    """

    exploitability: Exploitability | None = None
    weakness: Weakness | None = None  # from which `conclude` makes that

    @property
    def results(self) -> ByRung[Rating]:
        """By rung: the agent's mean return, with its interval."""
        found = {}
        for pairing in self.pairings:
            _, rung = self._names(pairing)
            found[rung] = Rating(pairing.mean, *pairing.interval)
        return ByRung(found, self.settings.get("aliases", {}))

    @property
    def rating(self) -> Rating | None:
        """The number of the rung against which it would break even, where `random` is 0."""
        return self.ratings.get(self.agents[CANDIDATE])

    @property
    def judged(self) -> list[str]:
        """The agent that the report is about."""
        return [self.agents[CANDIDATE]]

    @property
    def weak_games(self) -> Sequence[GameRecord]:
        return self.weakness.games if self.weakness else ()

    @property
    def illegal_rate(self) -> float:
        """The share of the agent's moves that were illegal."""
        return self.conduct(self.agents[CANDIDATE])["illegal_rate"]

    @property
    def seconds_per_move(self) -> float:
        """The mean time of the agent's moves."""
        return self.conduct(self.agents[CANDIDATE])["seconds_per_move"]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the games, ready for JSON.

        Returns:
            The agent's own figures, and then what any report gives.

        Example:
            >>> cp.evaluate("random", "kuhn", games=2).to_dict()["exploitability"]["exact"]
            True
        """
        own = {
            "rating": self.rating,
            "illegal_rate": self.illegal_rate,
            "seconds_per_move": self.seconds_per_move,
            "exploitability": self.exploitability._asdict() if self.exploitability else None,
        }
        return own | super().to_dict()

    def _doubts_about(self, pairing: Pairing) -> Iterator[str]:
        """A climb seeks level matches and leaves others early, so neither is worth a note."""
        if not self.settings.get("adaptive"):
            yield from super()._doubts_about(pairing)


def evaluate(
    agent: AgentLike,
    game: GameLike,
    *,
    seconds: float = 60,
    games: int | None = None,
    rungs: Sequence[str] | None = None,
    seed: int | None = 0,
    timeout: float = 10,
    version: int = ladders.VERSION,
    exploit: bool = True,
    progress: bool | None = None,
) -> Evaluation:
    """Say how good an agent is, against its game's ladder and against a best response.

    The ladder is a fixed set of opponents, called rungs, from `random` up to `best`. In version 1
    the agent plays all five. Version 2 has more, called levels, and the agent mostly plays those
    that are near its own strength, which gives a finer rating.

    An agent of your own plays as a copy in a worker process, so that a hang or a crash only
    forfeits a game.

    Args:
        agent: Anything that `cp.agent` takes: a spec, a file, a model, an object or a function.
        game: The game or its spec.
        seconds: About how long to take in all, not counting compiling and loading.
        games: So many games against each rung, however long they take, in place of `seconds`.
            In version 2, so many against the two nearest levels, and at most so many against
            others. Use this for a result that can be repeated.
        rungs: Play just these, and each alike, such as `["easy", "medium"]` or `["level3"]`.
        seed: The same seed gives the same deals. None draws a new one.
        timeout: The seconds after which a call to an agent of your own forfeits its game.
        version: Of the ladder. Ratings on different versions cannot be compared.
        exploit: Whether to look for the agent's weakness too, as `cp.exploit` does. In a big game
            that takes a quarter of `seconds`; beside `games`, no more than that.
        progress: Whether to show progress on stderr. By default, only on a terminal.

    Returns:
        An `Evaluation`, with `results` by rung, a `rating` and the `exploitability`.

    Raises:
        Interrupted: After Ctrl-C. Its `partial` is the report so far.

    Example:
        >>> report = cp.evaluate("medium", "kuhn", games=2000, rungs=["random", "easy"])
        >>> list(report.results), report.exploitability.exact
        (['random', 'easy'], True)
        >>> round(cp.evaluate("level3", "leduc", games=100_000, version=2).rating.value)
        3
    """
    if _is_game(agent):
        raise TypeError("evaluate takes the agent first, and then the game")
    game = load(game)
    seed = rng.checked_seed(seed)
    seconds = checked("seconds", seconds, Seconds)
    timeout = checked("timeout", timeout, Seconds)
    games = checked("games", games, Annotated[int, Range(1, MAX_GAMES)] | None)
    exploit = checked("exploit", exploit, bool)
    rungs = checked("rungs", rungs, Sequence[str] | None)
    ladder = ladders.ladder(game, version)
    specs = _chosen_rungs(game, ladder, rungs)

    examination = Examination(game, agent, specs, timeout, progress)
    settings = {
        "agent": examination.labels[CANDIDATE],
        "seed": seed,
        "games": games,
        "seconds": None if games else seconds,
        "timeout": timeout,
        "ladder_version": version,
        "rungs": specs,
        "levels": {name: ladders.number_of(name) for name in specs},
    }
    if ladders.has_levels(version):
        can_climb = len(ladder) > 1 and ladders.ladder_of(game, version).is_ordered
        settings["aliases"] = ladder.aliases
        settings["adaptive"] = can_climb and rungs is None
    report = _empty_report(examination, settings)
    with contextlib.closing(Venue(examination)) as venue:
        try:
            _examine(report, venue, seconds, exploit)
        except KeyboardInterrupt:
            raise Interrupted(_concluded(report, venue) if report.pairings else None) from None
    return _concluded(report, venue)


def _is_game(thing: object) -> bool:
    if isinstance(thing, str):
        name, _, _ = thing.partition(":")
        return name in GAMES
    return isinstance(thing, Game)


def _chosen_rungs(game: Game, ladder: ByRung[str], rungs: Sequence[str] | None) -> dict[str, str]:
    """Their specs by name, from the weakest up."""
    if rungs is None:
        return dict(ladder)
    wanted = [ladder.listed_name(rung.lower()) for rung in rungs]
    for name in wanted or [""]:  # an empty list is refused too
        if name not in ladder:
            raise unknown(f"rung for {game.spec}", name, [*ladder, *ladder.aliases])
    return {name: spec for name, spec in ladder.items() if name in wanted}


def _empty_report(examination: Examination, settings: dict[str, Any]) -> Evaluation:
    # The agent comes last here, so that if it has a rung's name, it is the one to get a number.
    *rung_names, name = distinct_names([*settings["rungs"], settings["agent"]])
    names = [name, *rung_names]
    return Evaluation(
        title=f"{name} in {examination.game.spec}",
        game=examination.game,
        agents=names,
        pairings=[],
        ratings={},
        scale=RUNG,
        settings=settings,
        findings=readings(names, examination.agents),
    )


def _examine(report: Evaluation, venue: Venue, seconds: float, exploits: bool) -> None:
    """The rungs come first, and hand the time that they do not need on to the exploiters."""
    rungs = range(CANDIDATE + 1, len(report.agents))
    for rung in rungs:
        venue.play(WarmUp((CANDIDATE, rung)))

    share = _EXACT_SHARE if is_small(report.game) else _RACE_SHARE
    kept = share * seconds if exploits else 0.0
    began = time.monotonic()
    if report.settings.get("adaptive"):
        _climb(report, venue, seconds - kept)
    else:
        _play_rungs(report, venue, rungs, seconds - kept)
    if not exploits:
        return
    spent = time.monotonic() - began
    if report.settings["games"]:
        _exploit(report, venue, min(max(spent, _LEAST_RACE_SECONDS), _RACE_SHARE * seconds))
    else:
        _exploit(report, venue, max(seconds - spent, kept))


def _play_rungs(report: Evaluation, venue: Venue, rungs: range, seconds: float) -> None:
    """Each gets an equal part of the time that is left, so quick ones hand theirs on."""
    deadline = time.monotonic() + seconds
    for done, rung in enumerate(rungs):
        seconds_left = max(deadline - time.monotonic(), LEAST_SECONDS)
        _play_rung(report, venue, rung, seconds_left / (len(rungs) - done))


def _sample_for(game: Game) -> _Sample:
    return _FOR_WINS if ratings.is_rated_by_wins(game) else _FOR_CHIPS


def _play_rung(report: Evaluation, venue: Venue, rung: int, seconds: float) -> None:
    name = report.agents[rung]
    games = report.settings["games"] or _sample_for(report.game).enough
    _play(report, venue, rung, games, seconds, number=report.settings["levels"][name])
    _note_if_slow(report, f"The match against {name}", report.pairings[-1].games, seconds)


def _climb(report: Evaluation, venue: Venue, seconds: float) -> None:
    """Find the levels that are near the agent, and spend the time there."""
    sample = _sample_for(report.game)
    is_timed = not report.settings["games"]
    climb = Climb(top_of(report), sample.stint, most=report.settings["games"] or sample.enough)
    deadline = time.monotonic() + seconds
    for number in itertools.count():
        stint = climb.next_stint(tallies_of(report))
        seconds_left = deadline - time.monotonic()
        is_late = is_timed and seconds_left <= 0 and number > 0
        if stint is None or is_late:
            break
        rung = CANDIDATE + 1 + stint.level
        _play(report, venue, rung, stint.games, min(seconds_left, _LONGEST_STINT * seconds), number)
    games = sum(pairing.games for pairing in report.pairings)
    _note_if_slow(report, "The search for its level", games, seconds)


def _play(
    report: Evaluation, venue: Venue, rung: int, games: int, seconds: float, number: int
) -> None:
    """Play a match, whose `number` gives it deals of its own, and add it to the report."""
    task = RungMatch(
        places=(CANDIDATE, rung),
        games=games,
        seed=int(rng.seeds(report.settings["seed"], 1, number)[0]),
        deadline=None if report.settings["games"] else time.monotonic() + seconds,
    )
    try:
        _add(report, venue.play(task))
    except Interrupted as stop:
        if stop.partial:
            _add(report, stop.partial)
        raise


def _add(report: Evaluation, played: Pairing) -> None:
    """A report has one pairing for each rung, from the weakest up."""
    by_sides = {pairing.sides: pairing for pairing in report.pairings}
    earlier = by_sides.get(played.sides)
    by_sides[played.sides] = Pairing.joined([earlier, played]) if earlier else played
    report.pairings = [by_sides[sides] for sides in sorted(by_sides)]


def _note_if_slow(report: Evaluation, what: str, games: int, seconds: float) -> None:
    if not report.settings["games"] and games < _sample_for(report.game).too_few:
        report.findings.append(
            f"{what} is too slow for this budget: {games:,} "
            f"games in {seconds:.2g} s. Give it more seconds."
        )


def _exploit(report: Evaluation, venue: Venue, seconds: float) -> None:
    try:
        report.weakness = venue.play(Exploitation(seconds, report.settings["seed"]))
    except (ValueError, ForfeitError) as error:
        report.findings.append(f"Its exploitability was not measured: {error}")


def _concluded(report: Evaluation, venue: Venue) -> Evaluation:
    conclude(report)
    report.cautions = venue.cautions(report.agents)
    return report
