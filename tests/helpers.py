import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import counterplay as cp

ROOT = Path(__file__).parents[1]
BIASED = "rps:matrix=[[0,-0.5,1],[0.5,0,-0.1],[-1,0.1,0]]"
ENV_IDS = {
    "rps": "counterplay/RPS-v0",
    "kuhn": "counterplay/KuhnPoker-v0",
    "leduc": "counterplay/LeducPoker-v0",
    "limit-holdem": "counterplay/LimitHoldem-v0",
    "nolimit-holdem": "counterplay/NoLimitHoldem-v0",
    "nogo": "counterplay/HollowNoGo-v0",
    "puyo": "counterplay/Puyo-v0",
}
GAMES = [*ENV_IDS, "rps:rounds=4", "kuhn:players=6", "leduc:players=3", "nogo:width=2,height=1"]
GAMES += ["nolimit-holdem:stacks=900+40+2500+130,antes=10"]


def slow(*values):
    """One case of a test, marked slow."""
    return pytest.param(*values, marks=pytest.mark.slow)


def records(name):
    return [json.loads(line) for line in (ROOT / "tests/data" / name).read_text().splitlines()]


def random_actions(state, rng):
    return [int(rng.choice(state.legal_actions(seat))) for seat in state.to_move]


def random_game(game, seed):
    """Yield a state at each point of a random game, the end included."""
    rng, state = np.random.default_rng(seed), cp.load(game).new_state(seed)
    yield state
    while not state.is_terminal:
        state.step(*random_actions(state, rng))
        yield state


def dealt(game, *outcomes):
    state = cp.load(game).new_state(explicit_chance=True)
    for outcome in outcomes:
        state.apply_chance(outcome)
    return state


def played(game, *moves, seed=0):
    state = cp.load(game).new_state(seed)
    for move in moves:
        state.play(move)
    return state


def first_legal(observation, mask):
    return int(mask.argmax())


def masked_choice(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(axis=-1)


def python(*args, cwd=ROOT, **env):
    """Run Python in a new process, and return what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, args)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in env.items()},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
