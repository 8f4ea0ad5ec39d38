"""What an evaluation's games come to: the rating, and the answer in sentences."""

from __future__ import annotations

from typing import TYPE_CHECKING

from counterplay.agents import ladders
from counterplay.arena import ratings
from counterplay.arena.climb import Tally, rating_from
from counterplay.arena.examination import CANDIDATE, Exploitability
from counterplay.arena.exploit.found import Score, best_of, verdict_of
from counterplay.arena.ratings import Rating

if TYPE_CHECKING:
    from counterplay.arena.evaluate import Evaluation

_MANY_TIES = 3


def conclude(report: Evaluation) -> None:
    """Add the rating and the exploitability, and put the sentences about them first."""
    about_exploitability = _find_exploitability(report)
    conclusions = _rate(report) + about_exploitability
    version = report.settings["ladder_version"]
    missing_rungs = ladders.why_missing(report.game, version)
    if missing_rungs:
        conclusions.append(f"{missing_rungs}.")
    report.findings = conclusions + report.findings
    newer = ladders.newer_version(report.game, version)
    if newer:
        report.findings.append(
            f"This is ladder version {version}. A newer one exists: ask for version={newer}, "
            f"or --version {newer}."
        )


def tallies_of(report: Evaluation) -> dict[int, Tally]:
    """By the number of each rung that the agent has met."""
    by_wins = ratings.is_rated_by_wins(report.game)
    has_luck = report.game.has_chance
    tallies = {}
    for pairing, (name, result) in zip(report.pairings, report.results.items(), strict=True):
        tally = Tally(pairing.games, result)
        if by_wins:  # the games of one deal share their luck, if there is any
            tally = tally.narrowed_as_wins(len(pairing.deals) if has_luck else pairing.games)
        tallies[report.settings["levels"][name]] = tally
    return tallies


def top_of(report: Evaluation) -> int:
    """The number of the rung `best`."""
    return ladders.number_of(report.settings.get("aliases", {}).get("best", "best"))


def _rate(report: Evaluation) -> list[str]:
    """Give the agent its rating, if it can have one. Returns what there is to say about that."""
    version = report.settings["ladder_version"]
    results = report.results
    if not report.settings.get("adaptive"):
        lowest = next(iter(results))
        if ladders.number_of(lowest) > 0 and results[lowest].value < 0:
            return [f"It is behind {lowest}, the lowest rung that it met, so it has no rating."]
        if not ladders.ladder_of(report.game, version).is_ordered or len(results) < 2:
            return []

    tallies = tallies_of(report)
    top = top_of(report)
    if ladders.has_levels(version):
        rating = rating_from(tallies, top)
        landmarks = report.settings["aliases"]
        where = f"on ladder version {version}, where"
    else:
        rating = ratings.level(list(tallies), list(results.values()), top)
        landmarks = {name: name for name in results}
        where = "where"
    report.ratings[report.agents[CANDIDATE]] = rating
    scale = ", ".join(f"{name} is {ladders.number_of(rung)}" for name, rung in landmarks.items())
    sentences = [
        f"Its rating is {rating.value:.2f}, 95% in [{rating.low:.2f}, {rating.high:.2f}], "
        f"{where} {scale}."
    ]
    return sentences + _about_the_ends(report, rating)


def _about_the_ends(report: Evaluation, rating: Rating) -> list[str]:
    if rating.high == 0:
        return ["It is weaker than random, so the scale begins too late for it."]
    top = top_of(report)
    if report.settings.get("adaptive"):
        is_off_scale = rating.low == top
        beaten = "the top level"
    else:
        is_off_scale = all(result.low > 0 for result in report.results.values())
        beaten = "every rung that it met"
    if is_off_scale:
        return [f"It beats {beaten}, so the scale ends too soon for it."]
    tied = [name for name, result in report.results.items() if result.value == 0]
    if report.settings.get("adaptive") and len(tied) >= _MANY_TIES:
        return [
            f"It is exactly level with {', '.join(tied)}, so this game may not tell those apart. "
            "The rating is the lowest of them."
        ]
    is_solved = report.exploitability is not None and report.exploitability.exact
    if is_solved and rating.high > top - 1:
        return ["Near an equilibrium, matches end about level; exploitability says more."]
    return []


def _find_exploitability(report: Evaluation) -> list[str]:
    """Give the agent its exploitability, if that was sought. Returns what to say about it."""
    if report.weakness is None:
        return []
    score, exploiter, notes, _ = report.weakness
    if exploiter is not None:
        scores = {exploiter: score} | _won_by_rungs(report)
        place, score = best_of(list(scores.values()))
        exploiter = list(scores)[place]
    report.exploitability = Exploitability(score.value, exploiter is None, (score.low, score.high))
    return [verdict_of(report.game, score, exploiter), *notes]


def _won_by_rungs(report: Evaluation) -> dict[str, Score]:
    """With more seats, the rung had all but one of them, which is no measure of exploitability."""
    if report.game.num_players > 2:
        return {}
    return {
        f"the rung {name}": Score(-result.value, -result.high, -result.low)
        for name, result in report.results.items()
    }
