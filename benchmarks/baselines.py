"""The strength of `mmd` in the big games, and the RoShamBo scores."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import counterplay as cp
from benchmarks.strength import row, score

SEED = 2026
RIVALS = {"nogo": ("medium", 400), "nolimit-holdem": ("medium", 40_000), "puyo": ("easy", 400)}
CHAMPIONS = "forecaster", "greenberg", "iocainebot"


def big_games(arguments: argparse.Namespace) -> Iterator[str]:
    yield row("game", "minutes", "games of training", "against", "it wins", "games")
    for game in arguments.games:
        out = arguments.folder / game
        agent = cp.train(game, "mmd", out=out, minutes=arguments.minutes, resume=out.exists())
        rival, games = RIVALS[game]
        result = cp.match(game, [agent, f"{rival}:version=1"], games, SEED)
        training = f"{arguments.minutes:g}", f"{agent.history[-1]['games']:,.0f}"
        yield row(f"`{game}`", *training, f"`{rival}`", score(result), f"{games:,}")


def roshambo(arguments: argparse.Namespace) -> Iterator[str]:
    """The other bots play few games, so they go by their mean, which their score cannot pass."""
    import pyspiel

    from counterplay import openspiel

    yield row("agent", "score", "mean return", "against its hardest opponent")
    for name in CHAMPIONS:
        found = openspiel.roshambo(name, games=20, seed=SEED)
        low, high = found.interval
        mean = f"{found.mean:.0f} [{low:.0f}, {high:.0f}]"
        yield row(f"`{name}`", f"{found.score:.0f}", mean, f"{min(found.returns.values()):+.0f}")
    others = [name for name in pyspiel.roshambo_bot_names() if name not in CHAMPIONS]
    best = max((openspiel.roshambo(name, games=2) for name in others), key=lambda found: found.mean)
    yield row(f"the best of the others, `{best.agent}`", "", f"{best.mean:.0f}", "")


def main() -> None:
    sections = {section.__name__: section for section in (big_games, roshambo)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("mmd-runs"), help="for the runs")
    parser.add_argument("--games", nargs="+", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    arguments = parser.parse_args()
    for name in arguments.only:
        for line in sections[name](arguments):
            print(line, flush=True)


if __name__ == "__main__":
    main()
