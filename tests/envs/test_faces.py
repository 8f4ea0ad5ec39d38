"""What every face promises, tested through one driver for each."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from pettingzoo import AECEnv

import counterplay as cp
from counterplay.measure import sequences
from counterplay.measure.exploitability import behaviour_of
from counterplay.measure.tree import tree_of
from tests.helpers import GAMES, first_legal, masked_choice


class Driver:
    """Plays a face at random. `step` returns all that the face did."""

    def __init__(self, spec, seed, **settings):
        self.rng = np.random.default_rng(0)
        self.env = self.make(spec, **settings)
        self.last = self.reset(seed)

    def reset(self, seed):
        return self.env.reset(seed=seed)

    def step(self):
        self.last = self.advance()
        return self.last

    def choose(self, masks):
        return masked_choice(np.asarray(masks), self.rng)


class AEC(Driver):
    make = cp.aec_env

    def advance(self):
        if not self.env.agents:
            self.env.reset()
        seen = self.env.last()
        self.env.step(None if seen[2] else self.choose(seen[4]["action_mask"]))
        return seen


class Parallel(Driver):
    make = cp.parallel_env

    def advance(self):
        infos = (self.last if self.env.agents else self.env.reset())[-1]
        return self.env.step({name: self.choose(infos[name]["action_mask"]) for name in infos})


class Gym(Driver):
    make = cp.gym_env

    def advance(self):
        if len(self.last) == 5 and self.last[2]:
            return self.env.reset()
        return self.env.step(self.choose(self.env.action_masks()))


class Vector(Driver):
    def make(self, spec, **settings):
        return cp.gym_vector_env(spec, num_envs=5, **settings)

    def advance(self):
        return self.env.step(self.choose(self.env.action_masks()))


class SB3(Vector):
    def make(self, spec, **settings):
        return cp.sb3_vec_env(spec, num_envs=5, **settings)

    def reset(self, seed):
        self.env.seed(seed)
        return self.env.reset()


class Batched(Driver):
    def make(self, spec, **settings):
        return cp.batch_env(spec, num_envs=5, **settings)

    def advance(self):
        return self.env.step(self.choose(self.last.action_masks))


DRIVERS = [AEC, Parallel, Gym, Vector, SB3, Batched]


def leaves(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def contents(leaf):
    array = np.asarray(leaf)
    return array.tolist() if array.dtype == object else (array.dtype, array.shape, array.tobytes())


def trace(driver, steps=90):
    return [contents(leaf) for _ in range(steps) for leaf in leaves(driver.step())]


@pytest.mark.parametrize("spec", GAMES)
@pytest.mark.parametrize("face", DRIVERS)
def test_faces_are_seeded_and_survive_copying_in_mid_game(face, spec):
    driver, again = face(spec, seed=1), face(spec, seed=1)
    assert trace(driver, 3) == trace(again, 3)
    twins = [again, copy.deepcopy(driver), pickle.loads(pickle.dumps(driver))]
    expected = trace(driver)
    assert all(trace(twin) == expected for twin in twins)


@pytest.mark.parametrize("face", DRIVERS)
def test_seeds_matter_and_returned_arrays_are_the_callers_own(face):
    assert trace(face("leduc", seed=1)) != trace(face("leduc", seed=2))
    driver = face("leduc", seed=1)
    steps = [[x for x in leaves(driver.step()) if isinstance(x, np.ndarray)] for _ in range(12)]
    for number, arrays in enumerate(steps):
        earlier = [array for step in steps[:number] for array in step]
        assert not any(np.shares_memory(a, b) for a in arrays for b in earlier)


@pytest.mark.parametrize("face", DRIVERS)
def test_seeds_may_be_of_any_size(face):
    seeds = 0, 2**64 - 1, 2**64, 2**128 + 2**64
    traces = [trace(face("leduc", seed)) for seed in seeds]
    assert [trace(face("leduc", seed)) for seed in seeds] == traces
    assert all(one != other for one, other in itertools.combinations(traces, 2))


@pytest.mark.parametrize("face", [AEC, Parallel, Batched])
@pytest.mark.parametrize(("seed", "error"), [(-1, ValueError), (1e30, TypeError), ("7", TypeError)])
def test_a_bad_seed_is_refused_and_changes_nothing(face, seed, error):
    driver = face("leduc", seed=1)
    with pytest.raises(error, match="a seed is"):
        driver.reset(seed)
    assert trace(driver) == trace(face("leduc", seed=1))


@pytest.mark.parametrize("face", [Gym, Vector, SB3])
@pytest.mark.parametrize(
    ("spec", "opponent"), [("leduc", "cfr+:iterations=5"), ("nogo:size=4", "mcts:simulations=30")]
)
def test_opponents_are_reseeded_and_copied_too(face, spec, opponent):
    driver = face(spec, seed=1, opponent=opponent)
    expected = trace(driver, 20)
    driver.rng, driver.last = np.random.default_rng(0), driver.reset(1)
    assert trace(driver, 20) == expected
    twin = pickle.loads(pickle.dumps(driver))
    assert trace(twin, 20) == trace(driver, 20)


@pytest.mark.parametrize("limit", [0, 3, 2**63])
def test_agent_iter_gives_the_turns_that_pettingzoos_own_does(limit):
    def names(env, turns):
        env.reset(seed=0)
        for name in turns:
            yield name
            env.step(None if env.terminations[name] else "call")

    env = cp.aec_env("leduc", players=3)
    expected = list(names(env, AECEnv.agent_iter(env, limit)))
    turns = env.agent_iter(limit)
    assert list(names(env, turns)) == expected
    assert list(names(env, turns)) == expected  # it can be used again


@pytest.mark.parametrize("face", [Vector, Batched])
def test_threads_change_no_result(face):
    assert trace(face("leduc", seed=0, threads=3)) == trace(face("leduc", seed=0, threads=1))


@pytest.mark.parametrize("spec", GAMES)
def test_pettingzoo_rewards_add_up_to_the_returns(spec):
    for seed in range(10):
        driver = AEC(spec, seed)
        totals = dict.fromkeys(driver.env.agents, 0)
        while driver.env.agents:
            name = driver.env.agent_selection
            totals[name] += driver.step()[1]
        assert list(totals.values()) == pytest.approx(driver.env._state.returns)

        driver, total = Parallel(spec, seed), 0
        while driver.env.agents:
            total = total + np.array(list(driver.step()[1].values()))
        assert total == pytest.approx(driver.env._state.returns)


@pytest.mark.parametrize("spec", GAMES)
@pytest.mark.parametrize("face", [Gym, Vector])
def test_gymnasium_rewards_add_up_to_the_returns(spec, face):
    driver, total, games = face(spec, seed=0), 0, 0
    while games < 10:
        if len(step := driver.step()) == 5:
            total += np.ravel(step[1])[0]
            if np.ravel(step[2])[0]:
                returns = driver.env._seats._batch.state(0).returns
                assert total == pytest.approx(returns[np.ravel(step[4]["seat"])[0]])
                total, games = 0, games + 1


@pytest.mark.parametrize("spec", GAMES)
def test_batched_rewards_follow_a_state_played_alongside(spec):
    env, games = cp.batch_env(spec, 3), 0
    env.reset(seed=0)
    while games < 10:
        state, actions = env._batch.state(1), env.sample_actions()
        state.step(*actions[1, list(state.to_move)])
        step = env.step(actions)
        assert step.rewards[1] == pytest.approx(state.rewards)
        assert step.terminated[1] == state.is_terminal
        games += state.is_terminal
        if not state.is_terminal:
            assert np.array_equal(step.observations[1, 0], state.observation(0))
            assert np.array_equal(step.action_masks[1, 0], state.action_mask(0))
            assert env.view(1, 0).history == state.history


@pytest.mark.parametrize("spec", ["leduc:players=3", "rps:rounds=4", "nogo:size=3"])
def test_sb3_rewards_and_final_observations_follow_a_state_played_alongside(spec):
    env, games = cp.sb3_vec_env(spec, 3, opponent=first_legal), 0
    env.seed(0)
    env.reset()
    while games < 10:
        state, seat = env._seats._batch.state(1), env.env_method("view", indices=1)[0].seat
        actions, before = (
            masked_choice(env.action_masks(), np.random.default_rng(games)),
            state.returns,
        )
        state.step(*[actions[1] if s == seat else state.legal_actions(s)[0] for s in state.to_move])
        while not state.is_terminal and seat not in state.to_move:
            state.step(state.legal_actions()[0])
        observations, rewards, dones, infos = env.step(actions)
        assert (rewards[1], dones[1]) == (
            pytest.approx(state.returns[seat] - before[seat]),
            state.is_terminal,
        )
        seen = infos[1]["terminal_observation"] if dones[1] else observations[1]
        assert np.array_equal(seen, state.observation(seat))
        games += dones[1]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_mean_reward_is_the_exact_value(mode):
    tree, nash = tree_of(cp.load("leduc")), cp.solve("leduc", "cfr+", 200)
    mixed = behaviour_of(tree, nash)
    second = tree.form.start[tree.form.seat_start[1]]
    mixed[second:] = behaviour_of(tree, cp.agent("random", "leduc"))[second:]
    env = cp.gym_vector_env("leduc", 2000, opponent=nash, seat=1, autoreset_mode=mode)
    env.reset(seed=0)
    rng, finished, total = np.random.default_rng(0), np.zeros(2000, int), 0
    while finished.min() < 20:
        _, rewards, ended, _, infos = env.step(masked_choice(env.action_masks(), rng))
        total += rewards[finished < 20].sum()
        finished += ended
        if mode == AutoresetMode.SAME_STEP:
            assert np.array_equal(infos.get("_final_obs", ended), ended)
    assert total / 40_000 == pytest.approx(
        sequences.expected_returns(tree.form, mixed)[1], abs=0.06
    )


@pytest.mark.parametrize(
    ("spec", "seat", "reward"), [("nogo:width=2,height=1", 1, -1), ("nogo:size=1", 1, 1)]
)
def test_a_game_that_ends_before_the_learner_acts_still_counts(spec, seat, reward):
    env = cp.gym_env(spec, seat=seat, illegal="raise")
    assert env.reset(seed=0)[1]["action_mask"].sum() == 1
    assert env.step(env.action_space.n - 1)[1:3] == (reward, True)


def test_a_game_with_no_moves_is_paid_in_the_other_faces():
    aec, parallel = cp.aec_env("nogo:size=1"), cp.parallel_env("nogo:size=1")
    aec.reset()
    parallel.reset()
    assert aec.last()[1:3] == (-1, True)
    assert parallel.step({})[1] == {"player_0": -1, "player_1": 1}
    batched = cp.batch_env("nogo:size=1", 1)
    batched.reset()
    assert batched.step([0]).rewards.tolist() == [[-1, 1]]


@pytest.mark.parametrize("make", [cp.aec_env, cp.parallel_env, cp.batch_env, cp.gym_env])
@pytest.mark.parametrize(("name", "choice"), [("illegal", "raise"), ("render_mode", "ansi")])
def test_a_setting_is_checked_when_it_is_changed(make, name, choice):
    env = make("kuhn")
    setattr(env, name, choice)
    with pytest.raises(ValueError, match=choice):
        setattr(env, name, choice[:-1])
    assert getattr(pickle.loads(pickle.dumps(env)), name) == choice


def test_last_says_when_everyone_has_left():
    env = cp.aec_env("kuhn")
    env.reset()
    for name in env.agent_iter():
        env.step(None if env.terminations[name] else "bet")
    with pytest.raises(RuntimeError, match="reset"):
        env.last()


def test_an_illegal_action_forfeits_with_one_warning():
    aec = cp.aec_env("leduc:players=3")
    aec.reset()
    with pytest.warns(UserWarning, match="action_mask"):
        aec.step(0)
    assert list(aec.rewards.values()) == [-13, 6.5, 6.5]
    assert aec.view("player_1").is_terminal
    assert [info["illegal_action"] for info in aec.infos.values()] == [1, 0, 0]

    batched = cp.batch_env("leduc:players=3", 2)
    batched.reset()
    with pytest.warns(UserWarning, match="action_mask") as warned:
        steps = [batched.step([0, 1]), batched.step([0, 1])]
    assert len(warned) == 1
    assert steps[0].rewards.tolist() == [[-13, 6.5, 6.5], [0, 0, 0]]

    env = cp.gym_env("leduc", seat=0)
    env.reset()
    with pytest.warns(UserWarning, match="action_mask"):
        _, reward, ended, _, info = env.step(0)
    assert (reward, ended, info["illegal_action"]) == (-13, True, 1)


@pytest.mark.parametrize(
    ("face", "wrap"),
    [
        (AEC, lambda a: a),
        (Parallel, lambda a: {"player_0": a}),
        (Gym, lambda a: a),
        (Vector, lambda a: [1, 1, 1, 1, a]),
        (SB3, lambda a: np.array([1, 1, 1, 1, a])),
        (Batched, lambda a: [1, 1, 1, 1, a]),
    ],
)
@pytest.mark.parametrize(
    ("action", "illegal", "error"),
    [
        (0, "raise", cp.IllegalActionError),
        (3, "forfeit", ValueError),
        (-1, "forfeit", ValueError),
        (1.5, "forfeit", TypeError),
    ],
)
def test_a_refused_action_changes_nothing(face, wrap, action, illegal, error):
    settings = {"seat": 0} if face in (Gym, Vector, SB3) else {}
    driver, twin = (face("leduc", 0, illegal=illegal, **settings) for _ in range(2))
    with pytest.raises(error):
        driver.env.step(wrap(action))
    assert trace(driver) == trace(twin)


@pytest.mark.parametrize("face", [Batched, Vector])
def test_ragged_actions_are_refused_by_name(face):
    with pytest.raises(ValueError, match="same number of actions"):
        face("rps", 0).env.step([[0, 1], [0]])


def test_an_opponent_that_fails_leaves_the_game_as_it_was():
    env = cp.gym_env("leduc", seat=0, opponent=lambda observation, mask: [np.nan] * 3)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="NaN"):
        env.step(2)
    assert env.view().history == ()


def test_stepping_without_a_game_is_refused():
    env = cp.gym_env("rps")
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    env.reset()
    env.step(0)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    for make, action in (cp.aec_env, 0), (cp.parallel_env, {}):
        with pytest.raises(RuntimeError, match="reset"):
            make("rps").step(action)
    with pytest.raises(ValueError, match="num_envs must be from 1"):
        cp.batch_env("nogo", 10**9)


def test_batch_opponents_are_asked_once_for_all_games():
    class Counting:
        sizes = ()

        def policy_batch(self, observations, masks):
            self.sizes += (len(masks),)
            return masks

    opponent = Counting()
    cp.gym_vector_env("leduc", 100, opponent=opponent, seat=1).reset(seed=0)
    assert opponent.sizes == (100,)


def test_an_opponent_with_memory_sees_every_move():
    class Follower(cp.Agent):
        def reset(self, seed=None):
            self.seen = []

        def observe(self, view):
            self.seen.append(view.history[-1])

        def act(self, view):
            assert tuple(self.seen) == view.history
            return view.legal_actions()[-1]

    shared = Follower()
    drivers = [Vector("leduc:players=3", seed, opponent=shared) for seed in range(2)]
    assert all(trace(driver, 1) for _ in range(30) for driver in drivers)
