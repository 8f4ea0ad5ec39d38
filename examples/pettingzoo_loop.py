"""A reference agent inside an ordinary PettingZoo loop, against random legal moves."""

import counterplay as cp

env = cp.aec_env("nogo", render_mode="ansi")
bot = cp.agent("mcts:simulations=2000", env.game, seed=0)

env.reset(seed=0)
env.action_space("player_1").seed(0)
for name in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{name} ends with {reward:+.0f}")
        env.step(None)
    elif name == "player_0":
        env.step(bot.act(env.view(name)))
    else:
        env.step(env.action_space(name).sample(observation["action_mask"]))
print(env.render())
