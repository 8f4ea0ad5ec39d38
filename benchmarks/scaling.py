"""Time and memory at ten times the usual size. Each size runs in a process of its own."""

import multiprocessing
import re
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

import counterplay as cp
from benchmarks.timing import Row
from counterplay.formats.phh import read_phh


def _batch(games: int) -> None:
    env = cp.batch_env("nogo", games, threads=1)
    env.reset(seed=0)
    for _ in range(100):
        env.step(env.sample_actions())


def _search(simulations: int) -> None:
    agent = cp.agent("mcts", "nogo", simulations=simulations, book=False, early_stop=0)
    agent.act(agent.game.new_state(0).view(0))


def _match(hands: int) -> None:
    cp.match("leduc", ["medium", "random"], hands)


def _tournament(pairings: int) -> None:
    agents = [f"cfr:iterations={n + 1}" for n in range(round(0.5 + (0.25 + 2 * pairings) ** 0.5))]
    cp.tournament("kuhn", agents, 2000, workers=1)


def _histories(hands: int) -> None:
    played: list[cp.PlayedGame] = []
    cp.match("nolimit-holdem", ["random"] * 2, hands, on_game=played.append)
    with tempfile.TemporaryDirectory() as folder:
        cp.save_phh(played, path := Path(folder, "hands.phhs"))
        read_phh(path)


def _self_play(games: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        cp.train("nogo:size=5", out=folder, rounds=1, games=games, network="mlp", workers=1)


WORKS = {
    "NoGo games in a batch": (_batch, 1024),
    "simulations in one NoGo search": (_search, 100_000),
    "Leduc hands in a match": (_match, 1_000_000),
    "pairings in a tournament": (_tournament, 28),
    "hands written and replayed": (_histories, 500),
    "games in a round of AlphaZero": (_self_play, 256),
}


def _mebibytes(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _cost(work: Callable[[int], None], size: int) -> tuple[float, float]:
    """Seconds, and the MiB by which the peak exceeds what was held before."""
    work(2)  # compile
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    held, began = _mebibytes("VmRSS"), time.perf_counter()
    work(size)
    return time.perf_counter() - began, _mebibytes("VmHWM") - held


def run(arguments: Namespace) -> Iterator[Row]:
    for name, (work, size) in WORKS.items() if Path("/proc/self").exists() else ():
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            usual, large = (pool.apply(_cost, (work, n)) for n in (size, 10 * size))
        cells = ("{:.2g} s, {:.0f} MiB".format(*cost) for cost in (large, usual))
        label, ratio = f"{10 * size:,} {name}", f"{large[0] / usual[0]:.1f}x the time"
        yield Row(label, next(cells), f"a tenth of them: {next(cells)}", ratio, "in line")
