"""Plot your method beside PPO, MMD, NFSP, PSRO and Deep CFR in Leduc, over three seeds.

    python examples/baselines_figure.py FOLDER [SHARE]

It takes 75 minutes of one core, or that SHARE of them. Run it again to go on after a stop.
"""

import sys
import time
from pathlib import Path

import numpy as np

import counterplay as cp

GAME = "leduc"
MINUTES = {"ppo": 3, "mmd": 4, "nfsp": 12, "psro": 0.5, "deep-cfr": 5, "your method": 0.5}
DEEP_CFR = "deep-cfr:traversals=5000,steps=100,hidden=64"
SEEDS = range(3)


def your_method(seed, minutes):
    """REINFORCE with linear logits. Put yours here: it returns (steps, seconds, exploitability)."""
    game = cp.load(GAME)
    weights = np.zeros((game.observation_size, game.num_actions))

    class Linear(cp.Agent):
        def policy_batch(self, observations, masks):
            return np.exp(observations @ weights) * masks

    agent = Linear(game)
    dice = np.random.default_rng(seed)
    curve = []
    steps = seconds = 0
    while seconds < 60 * minutes:
        began = time.perf_counter()
        played = cp.rollouts(game, agent, games=20_000, seed=int(dice.integers(2**32)))
        surprises = np.eye(game.num_actions)[played.actions] - played.policies
        gradient = played.observations.T @ (played.returns[:, None] * surprises) / len(played)
        weights += 0.3 * (gradient - 0.02 * weights)
        seconds += time.perf_counter() - began
        steps += len(played)
        curve.append((steps, seconds, cp.exploitability(game, agent)))
    return curve


def curve_of(name, seed, minutes, folder):
    if name == "your method":
        return your_method(seed, minutes)
    out = folder / f"{name}-{seed}"
    if name == "deep-cfr":
        if out.exists():
            return cp.agent(out, GAME).curve
        solution = cp.solve(GAME, DEEP_CFR, seconds=60 * minutes, seed=seed, curve=True)
        solution.save(out, resumable=False)
        return solution.curve
    agent = cp.train(GAME, name, out=out, minutes=minutes, seed=seed, resume=out.exists())
    return [
        (record["steps"], 60 * record["minutes"], record["exploitability/policy"])
        for record in agent.history
    ]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    share = float(sys.argv[2]) if len(sys.argv) > 2 else 1
    curves = {}
    for name, minutes in MINUTES.items():
        curves[name] = [curve_of(name, seed, share * minutes, folder) for seed in SEEDS]
        last = [curve[-1][2] for curve in curves[name]]
        print(
            f"{name}: median {np.median(last):.3g}, from {min(last):.3g} to {max(last):.3g}",
            flush=True,
        )
    cp.plot_convergence(curves, folder / "baselines.png", over="seconds", least=0.01)
    print(f"saved {folder / 'baselines.png'}")
