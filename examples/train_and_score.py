"""Train MaskablePPO on Leduc poker, then ask how good it really is."""

import sys

import gymnasium
from sb3_contrib import MaskablePPO

import counterplay as cp

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000

env = gymnasium.make("counterplay/LeducPoker-v0", opponent="random")
model = MaskablePPO("MlpPolicy", env, batch_size=256, seed=0).learn(steps)

game = cp.load("leduc")
nash = cp.solve(game, "cfr+", iterations=1000)
print(f"exploitability: {cp.exploitability(game, model):.3f} chips a hand")
for rival in ("random", nash):
    print(cp.match(game, [model, rival], games=20_000, seed=0))
