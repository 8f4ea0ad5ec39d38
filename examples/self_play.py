"""Train MaskablePPO on a board game by self-play, and evaluate it.

python examples/self_play.py nogo|puyo [STEPS] [SECONDS OF EVALUATION]
"""

import sys

import torch
from sb3_contrib import MaskablePPO

import counterplay as cp
from counterplay.sb3 import BoardCNN, SelfPlay

game = sys.argv[1] if len(sys.argv) > 1 else "nogo"
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 300_000
seconds = float(sys.argv[3]) if len(sys.argv) > 3 else 60
torch.set_num_threads(1)  # the network is too small to gain from more

pool = cp.OpponentPool(game, ["random", "easy"], size=4)
model = MaskablePPO(
    "MlpPolicy",
    cp.sb3_vec_env(game, num_envs=128, opponent=pool),
    policy_kwargs={"features_extractor_class": BoardCNN, "net_arch": []},
    n_steps=32,
    batch_size=256,
    n_epochs=2,
    learning_rate=2e-3,
    gae_lambda=0.9,
    seed=0,
)
self_play = SelfPlay(pool, every=steps // 6)
model.learn(steps, callback=self_play)
print(*self_play.history, sep="\n")

model.save(f"{game}.zip")
report = cp.evaluate(model, game, seconds=seconds, version=2)
report.save(f"{game}.html")
print(report)
