"""The speed of the faces, of starting up, and memory over a long run."""

import itertools
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import pettingzoo

import counterplay as cp
from benchmarks.timing import ROUNDS, Meter, Row, counting, per_second, rate, versus

BATCH = 1024


def aec_rate(env: Any) -> float:
    """Moves a second in PettingZoo's usual loop, resets and observations included."""

    def episode() -> int:
        env.reset()
        moves = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(int(random.choice(observation["action_mask"].nonzero()[0])))
                moves += 1
        return moves

    env.reset(seed=0)
    return rate(episode)


class IdleEnv:
    """The floor of an AEC env: it goes through the turns of a real game, and does no work."""

    def __init__(self, game: str) -> None:
        env = cp.aec_env(game)
        env.reset(seed=0)
        self._games = []
        for _ in range(1000):
            env.reset()
            turns = []
            for _ in env.agent_iter():
                turns.append(env.last())
                seen, _, is_over, _, _ = turns[-1]
                env.step(None if is_over else random.choice(seen["action_mask"].nonzero()[0]))
            self._games.append(turns)
        self._coming = itertools.cycle(self._games)

    def reset(self, seed: int | None = None) -> None:
        self._turns = next(self._coming)

    def agent_iter(self) -> Iterator[str]:
        for self._turn in self._turns:  # noqa: B020
            yield "player_0"

    def last(self) -> Any:
        return self._turn

    def step(self, action: int | None) -> None:
        pass


def aec_rows(game: str, their_id: str) -> Iterator[Row]:
    theirs = partial(aec_rate, pettingzoo.make("aec", f"classic/{their_id}"))
    yield versus(f"`{game}` through AEC", partial(aec_rate, cp.aec_env(game)), "PettingZoo", theirs)
    floor = partial(aec_rate, IdleEnv(game))
    yield versus("its floor, an env that does no work", floor, "PettingZoo", theirs)


def batched_rate(game: str, mover_only: bool = False) -> float:
    """Steps per CPU second, with observations and masks, and choosing actions."""
    env = cp.batch_env(game, BATCH, threads=1, mover_only=mover_only)
    env.reset(seed=0)
    return rate(lambda: len(env.step(env.sample_actions()).rewards), clock=time.process_time)


def filling_meter(game: str) -> Meter:
    """The floor of a batched step: writing each number of its observations once."""
    array = cp.batch_env(game, BATCH).reset().observations
    return partial(rate, counting(lambda: array.fill(1), BATCH))


def threads_row(game: str) -> Row:
    def on(threads: int) -> Meter:
        env = cp.batch_env(game, 4 * BATCH, threads=threads)
        env.reset(seed=0)
        return partial(rate, lambda: len(env.step(env.sample_actions()).rewards))

    return versus(f"`{game}`, 4,096 games with `threads=2`", on(2), "one thread", on(1))


def pgx_meter(name: str) -> Meter:
    """The same for pgx, with the whole step and 100 of them in a row compiled as one."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        choosing, stepping = jax.random.split(key)
        actions = act_randomly(choosing, state.legal_action_mask)
        state = step(state, actions, jax.random.split(stepping, BATCH))
        return state, state.observation

    keys = jax.random.split(jax.random.PRNGKey(0), BATCH)
    first = jax.vmap(env.init)(keys)
    many = jax.jit(lambda state: jax.lax.scan(advance, state, keys[:100]))

    def play() -> int:
        _, observations = jax.block_until_ready(many(first))
        return len(observations) * BATCH

    return partial(rate, play, clock=time.process_time)


def vector_rate(game: str, opponent: Any) -> float:
    env = cp.gym_vector_env(game, BATCH, opponent=opponent, threads=1)
    env.reset(seed=0)

    def step() -> int:
        env.step(env.action_masks().argmax(axis=1))
        return BATCH

    return rate(step)


def first_step_seconds() -> float:
    """In a new process: the median, after one run that warms the cache."""
    code = "import counterplay as cp; e = cp.gym_env('leduc'); e.reset(seed=0); e.step(1)"
    times = []
    for _ in range(ROUNDS + 1):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        times.append(time.perf_counter() - began)
    return sorted(times[1:])[ROUNDS // 2]


def first_demo_seconds() -> float:
    """As after a new install: with no compiled kernels, and no bytecode of any library."""
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"COUNTERPLAY_CACHE": empty, "PYTHONPYCACHEPREFIX": empty}
        command = sys.executable, "-m", "counterplay", "demo"
        began = time.perf_counter()
        subprocess.run(command, env=variables, check=True, capture_output=True)
        return time.perf_counter() - began


def memory_growth(steps: int) -> float:
    """The MiB by which resident memory grows, from the first tenth of a run to its end."""

    def resident() -> float:
        with open("/proc/self/statm") as file:
            _total_pages, resident_pages, *_ = file.read().split()
        return int(resident_pages) * resource.getpagesize() / 2**20

    env = cp.gym_vector_env("leduc", 64, opponent="cfr+:iterations=10")
    env.reset(seed=0)
    sizes = []
    for _ in range(10):
        for _ in range(steps // 10 // env.num_envs):
            env.step(env.action_masks().argmax(axis=1))
        sizes.append(resident())
    return sizes[-1] - sizes[0]


def run(arguments: Namespace) -> Iterator[Row]:
    yield from aec_rows("leduc", "leduc_holdem-v4")
    pgx = pgx_meter("leduc_holdem")
    yield versus("Leduc batched", partial(batched_rate, "leduc"), "pgx", pgx)
    yield versus("the same with `mover_only`", partial(batched_rate, "leduc", True), "pgx", pgx)
    yield versus("its floor, filling the array", filling_meter("leduc"), "pgx", pgx)
    yield Row("NoGo batched", per_second(batched_rate("nogo")))
    yield threads_row("nogo")
    for opponent in "random", "cfr+":
        work = f"Leduc vector env against `{opponent}`"
        yield Row(work, per_second(vector_rate("leduc", opponent)))
    yield Row("import and first step, warm cache", f"{first_step_seconds():.2f} s")
    yield Row("the first `counterplay demo`, on two cores", f"{first_demo_seconds():.0f} s")
    if sys.platform == "linux":
        yield Row("memory growth over 10M steps", f"{memory_growth(10**7):.1f} MiB")
