"""The solver of spots beside a rival: the time to build the same tree and solve it equally well.

The rival's command gets these arguments: the board, the two ranges, the pot, the stack, the bets
and then the raises (each as "FLOP;TURN;RIVER", with commas between a street's sizes), the
exploitability to reach as a share of the pot, the bits of a stored number, and the threads. It
prints JSON with its `seconds`, the first player's `value` and the `bytes` that it needs.
"""

import argparse
import json
import shlex
import subprocess
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import counterplay as cp
from benchmarks.known_spot import FIRST, FLOP, SECOND, TREE
from benchmarks.strength import row

TARGET = 0.001
STREETS = "flop", "turn", "river"
ONE_SIZE = TREE["bets"], dict.fromkeys(STREETS, TREE["raises"])
THREE_SIZES = dict.fromkeys(STREETS, "33%,75%,allin"), dict.fromkeys(STREETS, "2.5x,allin")
_REPEAT_SECONDS = 0.3  # quick work is repeated for so long, and the best time counts


class Case(NamedTuple):
    board: str
    sizes: tuple[Any, Any]  # of bets and of raises, by street
    threads: int
    bits: int = 32


def cases(streets: list[str]) -> Iterator[Case]:
    boards = {"river": FLOP + "8d3c", "turn": FLOP + "8d", "flop": FLOP}
    for street in streets:
        for sizes in [ONE_SIZE] if street == "flop" else [ONE_SIZE, THREE_SIZES]:
            for threads in 1, 2:
                yield Case(boards[street], sizes, threads)
    if "flop" in streets:
        yield Case(FLOP, ONE_SIZE, threads=2, bits=16)


def ours(case: Case) -> dict[str, float]:
    bets, raises = case.sizes
    options = TREE | {"bets": bets, "raises": raises, "threads": case.threads, "bits": case.bits}
    cp.solve_spot(FLOP + "8d", "AA", "KK", **options)  # which loads the kernels
    times: list[float] = []
    while sum(times) < _REPEAT_SECONDS:
        began = time.perf_counter()
        spot = cp.solve_spot(case.board, FIRST, SECOND, target=TARGET, **options)
        times.append(time.perf_counter() - began)
    return {"seconds": min(times), "value": spot.values[0], "bytes": spot.memory * 2**20}


def theirs(command: str, case: Case) -> dict[str, float]:
    spot = case.board, FIRST, SECOND, TREE["pot"], TREE["stack"]
    sizes = [";".join(by_street.values()) for by_street in case.sizes]
    arguments = map(str, [*spot, *sizes, TARGET, case.bits, case.threads])
    return json.loads(subprocess.check_output([*shlex.split(command), *arguments]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rival", metavar="COMMAND")
    parser.add_argument("--only", nargs="+", choices=STREETS, default=STREETS[::-1])
    parser.add_argument("--bits", nargs="+", type=int, choices=(16, 32), default=(16, 32))
    arguments = parser.parse_args()

    heading = "board", "bet sizes", "threads", "bits", "seconds", "ratio", "MiB", "value"
    print(row(*heading))
    print(row(*["---"] * len(heading)))
    for case in cases(arguments.only):
        if case.bits not in arguments.bits:
            continue
        found = [ours(case)]
        ratio = ""
        if arguments.rival:
            found.append(theirs(arguments.rival, case))
            ratio = f"{found[1]['seconds'] / found[0]['seconds']:.1f}x"
        seconds = ", ".join(f"{each['seconds']:.3g}" for each in found)
        mib = ", ".join(f"{each['bytes'] / 2**20:,.1f}" for each in found)
        values = ", ".join(f"{each['value']:.2f}" for each in found)
        sizes = 1 if case.sizes is ONE_SIZE else 3
        print(row(f"`{case.board}`", sizes, case.threads, case.bits, seconds, ratio, mib, values))


if __name__ == "__main__":
    main()
