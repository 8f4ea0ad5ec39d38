"""The speed of judging agents, and the env's share of training time."""

import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import torch
from sb3_contrib import MaskablePPO

import counterplay as cp
from benchmarks.timing import Row, rate, versus


def _games_a_second(workers: int) -> float:
    """With the time in which the workers start."""
    began, games = time.perf_counter(), 1000
    cp.tournament("nogo", ["mcts:simulations=200,book=false", "easy"], games, workers=workers)
    return games / (time.perf_counter() - began)


def _env_share(game: str, opponent: str) -> float:
    env, spent = cp.sb3_vec_env(game, 64, opponent=opponent), [0.0]
    step = env.step_wait

    def timed_step() -> object:
        began, result = time.perf_counter(), step()
        spent[0] += time.perf_counter() - began
        return result

    env.step_wait = timed_step
    model = MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=256, seed=0).learn(4096)
    spent[0], began = 0.0, time.perf_counter()
    model.learn(4096)
    return spent[0] / (time.perf_counter() - began)


def run(arguments: Namespace) -> Iterator[Row]:
    tables = [cp.agent(rung, "leduc") for rung in ("best", "medium")]
    seconds = 1 / rate(lambda: len([cp.match("leduc", tables, 1_000_000).interval]))
    yield Row("a million Leduc hands between two tables", f"{seconds:.2f} s", target="2 s")
    meters = partial(_games_a_second, 2), "one worker", partial(_games_a_second, 1)
    yield versus("tournament games on two workers", *meters, "1.8x")
    torch.set_num_threads(1)
    for game in "leduc", "nogo", "puyo", "nolimit-holdem":
        shares = ", ".join(f"{_env_share(game, rung):.0%}" for rung in ("random", "easy"))
        work = f"the env's share of MaskablePPO's time in `{game}`, against `random` and `easy`"
        yield Row(work, shares, target="20%")
