"""The strongest hold'em agents against exploiters, scripts, the first ladders and blueprints."""

import argparse
from collections.abc import Iterator

import counterplay as cp
from benchmarks.poker_scripts import STYLES, Script
from benchmarks.strength import row, score
from counterplay.agents.holdem.blueprints.blueprint import SHIPPED


def _against(game: str, agent: object, rival: object, seconds: float) -> list[str]:
    """The agent's result against a table of the rival, the hands, and the slower one's time."""
    table = [cp.agent(agent, game), *[cp.agent(rival, game)] * (cp.load(game).num_players - 1)]
    for player in table[:2]:
        player.warm_up()
    result = cp.match(game, table, seconds=seconds, variance="aivat", illegal="raise")
    return [score(result), f"{result.games:,}", f"{result.seconds.max() / result.games:.2g}"]


def exploiters(game: str, agent: str, seconds: float) -> Iterator[str]:
    yield str(cp.exploit(game, agent, seconds, progress=True))


def ladder(game: str, agent: str, seconds: float) -> Iterator[str]:
    yield row(f"`{game}`", "version 1's `best`", *_against(game, agent, "best:version=1", seconds))


def blueprint(game: str, agent: str, seconds: float) -> Iterator[str]:
    own = getattr(cp.agent(agent, game), "blueprint", agent)
    yield row(f"`{game}`", "its blueprint", *_against(game, agent, own, seconds))


def scripts(game: str, agent: str, seconds: float) -> Iterator[str]:
    """What each script wins."""
    for name in STYLES:
        script = Script(cp.load(game), name)
        yield row(f"`{game}`", name, *_against(game, script, agent, seconds / len(STYLES)))


def main() -> None:
    sections = {section.__name__: section for section in (ladder, blueprint, scripts, exploiters)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", default=list(SHIPPED))
    parser.add_argument("--agent", default="resolve")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--seconds", type=float, default=1800, help="for a section of a game")
    arguments = parser.parse_args()
    print(row("game", "opponent", "result", "hands", "seconds a hand"))
    for name in arguments.only:
        for game in arguments.games:
            for line in sections[name](game, arguments.agent, arguments.seconds):
                print(line, flush=True)


if __name__ == "__main__":
    main()
