"""Self-play on the batched env, in plain torch: an actor-critic that learns 5x5 NoGo.

python examples/batched_loop.py [UPDATES]
"""

import sys

import torch
from torch import nn

import counterplay as cp

updates = int(sys.argv[1]) if len(sys.argv) > 1 else 400
torch.set_num_threads(1)
torch.manual_seed(0)

game, games, horizon = cp.load("nogo:size=5"), 256, 4
env, every = cp.batch_env(game, games), torch.arange(games)
body = nn.Sequential(
    nn.Conv2d(5, 24, 3, padding=1), nn.ReLU(), nn.Conv2d(24, 24, 3, padding=1), nn.ReLU()
)
actor = nn.Sequential(nn.Conv2d(24, 1, 1), nn.Flatten())
critic = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(24, 1), nn.Flatten(0))
optimiser = torch.optim.Adam(nn.ModuleList([body, actor, critic]).parameters(), 5e-3)


def judge(step):
    """The seat to move in each game, its policy, and the value of its position."""
    seats = torch.from_numpy(step.to_move).int().argmax(dim=1)
    features = body(torch.from_numpy(step.observations)[every, seats])
    illegal = torch.from_numpy(step.action_masks)[every, seats] == 0
    logits = actor(features).masked_fill(illegal, -1e9)
    return seats, torch.distributions.Categorical(logits=logits), critic(features)


step = env.reset(seed=0)
for _ in range(updates):
    played = []
    for _ in range(horizon):
        seats, policy, values = judge(step)
        actions = policy.sample()
        step = env.step(actions)
        rewards, ended = (
            torch.from_numpy(step.rewards)[every, seats],
            torch.from_numpy(step.terminated),
        )
        played.append((policy.log_prob(actions), policy.entropy(), values, rewards, ended))

    returns, loss = judge(step)[2].detach(), 0
    for log_probabilities, entropy, values, rewards, ended in reversed(played):
        returns = torch.where(ended, rewards, -returns)  # the next position is the opponent's
        advantages = returns - values
        loss += (advantages**2 - advantages.detach() * log_probabilities - 0.01 * entropy).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

print(cp.evaluate(nn.Sequential(body, actor), game, games=400, rungs=["random", "easy", "medium"]))
