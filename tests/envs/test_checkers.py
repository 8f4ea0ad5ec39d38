"""The ecosystem's own conformance checks, and real training on each kind of VecEnv."""

import functools

import gymnasium
import pettingzoo
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo_test
from sb3_contrib import MaskablePPO
from stable_baselines3.common import env_checker
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

import counterplay as cp
from tests.helpers import ENV_IDS, GAMES, slow

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # checkers play unmasked actions


@pytest.mark.parametrize("spec", GAMES)
def test_pettingzoo_accepts_both_faces(spec):
    zoo_test.api_test(cp.aec_env(spec), num_cycles=200)
    zoo_test.seed_test(functools.partial(cp.aec_env, spec), num_cycles=100)
    zoo_test.parallel_api_test(cp.parallel_env(spec), num_cycles=200)
    zoo_test.parallel_seed_test(functools.partial(cp.parallel_env, spec), num_cycles=100)


@pytest.mark.parametrize("name", ENV_IDS)
def test_registered_envs_pass_the_checkers(name):
    check_env(gymnasium.make(f"counterplay:{ENV_IDS[name]}"))
    env_checker.check_env(gymnasium.make(ENV_IDS[name]))
    assert gymnasium.make_vec(ENV_IDS[name], num_envs=3).game.name == name
    zoo_test.render_test(functools.partial(cp.aec_env, name))
    if hasattr(pettingzoo, "make"):
        assert isinstance(pettingzoo.make("aec", ENV_IDS[name]), pettingzoo.AECEnv)
        assert isinstance(pettingzoo.make("parallel", ENV_IDS[name]), pettingzoo.ParallelEnv)


def trained(kind, steps):
    if kind == "native":
        env = VecMonitor(cp.sb3_vec_env("leduc", num_envs=2))
    else:
        factory = functools.partial(gymnasium.make, "counterplay:counterplay/LeducPoker-v0")
        env = make_vec_env(factory, 2, vec_env_cls=kind)
    model = MaskablePPO(
        "MlpPolicy", env, n_steps=256, batch_size=256, n_epochs=6, learning_rate=2e-3, seed=0
    ).learn(steps)
    env.close()
    return model


@pytest.mark.parametrize("kind", [slow(DummyVecEnv), slow(SubprocVecEnv), "native"])
def test_maskable_ppo_learns_to_beat_random(kind):
    assert cp.match("leduc", [trained(kind, 3000), "random"], 4000).interval[0][0] > 0.3


@pytest.mark.parametrize("kind", [DummyVecEnv, "native"])
def test_seeded_training_repeats(kind):
    first, second = (trained(kind, 512).policy.state_dict() for _ in range(2))
    assert all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("face", [cp.aec_env, cp.parallel_env])
def test_the_state_is_what_all_the_players_see(face):
    env = face("leduc:players=3")
    env.reset(seed=0)
    seen = [env.observe(name)["observation"].tolist() for name in env.agents]
    assert env.state().reshape(3, -1).tolist() == seen
    assert env.state_space.contains(env.state())
