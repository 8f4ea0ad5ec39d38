"""Freeze the play of ladder version 2: `python -m tests.frozen.levels NAME ...`.

A file of `rungs-v2/` is like one of `rungs/`. It is written only when named, since a game's levels
and their weights must be final first, and after that it never changes.
"""

import argparse
from pathlib import Path

from counterplay.support.progress import Progress
from tests.frozen import rungs

FOLDER = Path(__file__).with_name("rungs-v2")
GAMES = {  # by the name of the file
    "rps": "rps:rounds=30",
    "kuhn": "kuhn",
    "kuhn-3": "kuhn:players=3",
    "leduc": "leduc",
    "limit-holdem": "limit-holdem",
    "nolimit-holdem": "nolimit-holdem",
    "nolimit-holdem-6": "nolimit-holdem:players=6",
    "tictactoe": "tictactoe",
    "hollow8": "nogo",
    "own-holes": "nogo:width=7,height=6,holes=B2+C5+F3",
    "puyo": "puyo",
    "puyo-offset": "puyo:offset=true",
}
POSITIONS = 16  # of each game


def freeze(name):
    lines = []
    with Progress(f"freezing {name}", POSITIONS, show=True) as progress:
        for done, line in enumerate(rungs.lines(GAMES[name], version=2, count=POSITIONS)):
            lines.append(line + "\n")
            progress.update(done)
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.jsonl").write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=GAMES)
    for name in parser.parse_args().names:
        if (FOLDER / f"{name}.jsonl").exists():
            parser.error(f"{name} is frozen already")
        freeze(name)
