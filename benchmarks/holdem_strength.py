"""The strength of the hold'em agents."""

import itertools
from collections.abc import Iterator

import numpy as np

import counterplay as cp
from benchmarks.strength import against_copies, main, row, score
from counterplay.agents.holdem.blueprints.blueprint import SHIPPED
from counterplay.agents.holdem.ranges.position import Position
from counterplay.agents.holdem.resolving.version_one import played_by_blueprint
from counterplay.kernels.jit import Array

SIX = "nolimit-holdem:players=6"
FIRST = "blueprint:version=1"
SECOND = "blueprint:version=2"
RIVER = 3  # the number of the last round
BASELINES = "random", "always-call", "always-raise", "equity"


def second_blueprints() -> Iterator[str]:
    yield row("game", "hands", "local best response wins", f"against `{FIRST}`")
    for game, hands in ("limit-holdem", 8000), ("nolimit-holdem", 12_000):
        bound = cp.local_best_response(game, SECOND, hands, progress=True)
        result = cp.match(game, [SECOND, FIRST], 8000, variance="aivat", progress=True)
        yield row(f"`{game}`", f"{hands:,}", score(bound.result), score(result))


def baselines() -> Iterator[str]:
    yield row("`blueprint` in", *(f"`{name}`" for name in BASELINES))
    for game in SHIPPED:
        blueprint = cp.agent(FIRST, game)
        results = (against_copies(game, blueprint, rival, 60_000) for rival in BASELINES)
        yield row(f"`{game}`", *map(score, results))


def lbr() -> Iterator[str]:
    yield row("game", "agent", "hands", "local best response wins")
    cases = [("limit-holdem", f"always-{action}", 6000) for action in ("fold", "call", "raise")]
    cases += [(game, FIRST, 24_000) for game in SHIPPED]
    for game, agent, hands in cases:
        bound = cp.local_best_response(game, agent, hands, progress=True)
        yield row(f"`{game}`", f"`{agent}`", f"{hands:,}", score(bound.result))


def _rivers_reached(blueprint: cp.Agent) -> Iterator[Position]:
    """Where the river begins, in each hand of the blueprint against itself that gets so far."""
    for seed in itertools.count():
        state = blueprint.game.new_state(seed)
        blueprint.reset(seed + 1)
        while not state.is_terminal and state.record["round"] < RIVER:
            state.step(blueprint.act(state.view(state.to_move[0])))
        if not state.is_terminal:
            yield Position.of(state.view(0))


def river_exploitabilities(game: str, spots: int) -> Array:
    """[spot, (blueprint, resolve)]: what a best response gains over an equilibrium, in mbb.

    The spots are the rivers that the blueprint reaches against itself, with its own ranges.
    """
    agent = cp.agent("best:version=1", game)
    found = []
    for number, position in enumerate(itertools.islice(_rivers_reached(agent.blueprint), spots)):
        seat = number % 2
        opponent = 1 - seat
        spot = played_by_blueprint(agent.blueprint, position, seat)
        resolved = agent.locate(position, seat)[0]
        best_responses = [solver.value(opponent, True) for solver in (spot, resolved)]
        for _ in range(300):  # to an equilibrium
            spot.iterate()
        found.append(np.array(best_responses) - spot.value(opponent))
    return 1000 * np.array(found) / agent.game.rules.big_blind


def rivers() -> Iterator[str]:
    yield row("game", "`blueprint`", "version 1's `best`", "spots in which that is lower")
    for game in "limit-holdem", "nolimit-holdem":
        spots = river_exploitabilities(game, 50)
        means = (f"{mean:,.0f}" for mean in spots.mean(axis=0))
        blueprint, resolve = spots.T
        yield row(f"`{game}`", *means, f"{np.count_nonzero(resolve < blueprint)} of {len(spots)}")


def amounts() -> Iterator[str]:
    yield row("game", "agent", "hands", "against `random-amounts`", "illegal", "seconds a hand")
    cases = [(game, FIRST, 10_002) for game in SHIPPED]
    cases += [("nolimit-holdem", "resolve", 1000), ("nolimit-holdem", "search", 100)]
    cases += [(SIX, "search", 120)]
    for game, agent, hands in cases:
        result = against_copies(game, agent, "random-amounts", hands)
        time = f"{result.seconds[0] / result.games:.2g}"
        yield row(
            f"`{game}`", f"`{agent}`", f"{hands:,}", score(result), len(result.forfeits), time
        )


if __name__ == "__main__":
    main(__doc__, second_blueprints, baselines, lbr, rivers, amounts)
