"""The strongest hold'em agents against exploiters, scripts, the first ladders and blueprints."""

import argparse
from collections.abc import Iterator

import counterplay as cp
from benchmarks.poker_scripts import STYLES, Script, Spared
from benchmarks.strength import row, score

SEED = 2026
SIX = "nolimit-holdem:players=6"
HANDS = {"limit-holdem": 4000, "nolimit-holdem": 5000, SIX: 2400}  # against a rung or a blueprint
SCRIPT_HANDS = {"limit-holdem": 400, "nolimit-holdem": 1200}


def _against(game: str, agent: object, rival: object, hands: int) -> list[str]:
    """The agent's result against a table of the rival, the hands, and the slower one's time."""
    table = [cp.agent(agent, game), *[cp.agent(rival, game)] * (cp.load(game).num_players - 1)]
    for player in table[:2]:
        player.warm_up()
    result = cp.match(game, table, hands, SEED, variance="aivat", illegal="raise")
    return _cells(result)


def _cells(result: cp.MatchResult) -> list[str]:
    return [score(result), f"{result.games:,}", f"{result.seconds.max() / result.games:.2g}"]


def _at_a_full_table(script: Script, arguments: argparse.Namespace) -> list[str]:
    """It takes many hands, so nobody thinks once the script has folded."""
    agent = cp.agent(arguments.agent, script.game)
    others = [Spared(agent, place) for place in range(1, script.game.num_players)]
    options = {"seconds": arguments.script_seconds, "variance": arguments.script_variance}
    return _cells(cp.match(script.game, [script, *others], seed=SEED, illegal="raise", **options))


def ladder(game: str, arguments: argparse.Namespace) -> Iterator[str]:
    cells = _against(game, arguments.agent, "best:version=1", arguments.hands or HANDS[game])
    yield row(f"`{game}`", arguments.agent, "version 1's `best`", *cells)


def blueprint(game: str, arguments: argparse.Namespace) -> Iterator[str]:
    agent = cp.agent(arguments.agent, game)
    own = getattr(agent, "blueprint", agent)
    cells = _against(game, arguments.agent, own, arguments.hands or HANDS[game])
    yield row(f"`{game}`", arguments.agent, "its blueprint", *cells)


def scripts(game: str, arguments: argparse.Namespace) -> Iterator[str]:
    for name in STYLES:
        script = Script(cp.load(game), name)
        if game == SIX:
            cells = _at_a_full_table(script, arguments)
        else:
            cells = _against(game, script, arguments.agent, SCRIPT_HANDS[game])
        yield row(f"`{game}`", name, arguments.agent, *cells)


def exploiters(game: str, arguments: argparse.Namespace) -> Iterator[str]:
    found = cp.exploit(game, arguments.agent, arguments.seconds, seed=SEED)
    won = found.game.unit.cell(found.value, *found.interval)
    yield row(f"`{game}`", found.agent, arguments.agent, won, "", " ".join(found.notes))


def main() -> None:
    sections = {section.__name__: section for section in (ladder, blueprint, scripts, exploiters)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", choices=HANDS, default=list(HANDS))
    parser.add_argument("--agent", default="best:version=2")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--hands", type=int, help="against a rung or a blueprint")
    parser.add_argument("--seconds", type=float, default=420, help="of the exploiters, in a game")
    parser.add_argument("--script-seconds", type=float, default=100, help="of each, among six")
    parser.add_argument("--script-variance", default="aivat", help="among six, as in a match")
    arguments = parser.parse_args()
    print(row("game", "agent", "against", "the agent wins", "hands", "seconds a hand"))
    print(row(*["---"] * 6))
    for name in arguments.only:
        for game in arguments.games:
            for line in sections[name](game, arguments):
                print(line, flush=True)


if __name__ == "__main__":
    main()
