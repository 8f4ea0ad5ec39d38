"""Every route scores the same player, and no seat knows what another has seen."""

import itertools
import threading

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import counterplay as cp
from counterplay.measure.exploitability import behaviour_of
from counterplay.measure.sequences import expected_returns, sequences_of
from counterplay.measure.tree import tree_of
from tests.helpers import played, slow

GAME = "kuhn"


def linear(seed, inputs=14):
    torch.manual_seed(seed)
    layer = torch.nn.Linear(inputs, 2)
    torch.nn.init.normal_(layer.weight)
    return layer


def function(seed):
    weights = np.random.default_rng(seed).normal(size=(14, 2))
    return lambda observation, mask: np.exp(observation @ weights)


def by_method(name):
    def source(seed):
        weights = function(seed)
        methods = {
            "act": lambda self, view: int(weights(view.observation, None).argmax()),
            "policy": lambda self, view: weights(view.observation, None),
            "policy_batch": lambda self, observations, masks: weights(observations, None),
        }
        return type("Mine", (cp.Agent,) if seed % 2 else (), {name: methods[name]})()

    return source


def model(kind, wrap=lambda env: env, policy="MlpPolicy"):
    def source(seed):
        small = {"buffer_size": 9} if kind is DQN else {}
        made = kind(policy, wrap(cp.sb3_vec_env(GAME, 8)), seed=seed, **small)
        made.get_env().reset()
        for weights in made.policy.parameters():
            torch.nn.init.normal_(weights, std=0.4)
        return made

    return source


SOURCES = {
    "spec": lambda seed: f"mccfr:iterations=20,seed={seed}",
    "py": lambda seed: "py:tests.helpers.first_legal",
    "function": function,
    "module": linear,
    "stacked module": lambda seed: cp.agent(linear(seed, 28), GAME, frames=2),
    "maskable": model(MaskablePPO),
    "dqn": model(DQN),
    "normalised": model(MaskablePPO, VecNormalize),
    "stacked": model(MaskablePPO, lambda env: VecFrameStack(env, 2)),
    "recurrent": model(RecurrentPPO, policy="MlpLstmPolicy"),
    "zip": model(MaskablePPO),
    "safetensors": lambda seed: cp.solve(GAME, "mccfr", 20, seed=seed),
} | {name: by_method(name) for name in ("act", "policy", "policy_batch")}
VARIANTS = {"stacked module", "maskable", "dqn", "normalised", "safetensors"}  # of the others


def decisions_in_a_match(source, batches):
    """How often the agent played each action, by information set."""
    counts, agent = {}, cp.agent(source, GAME)

    def count(game):
        state = played(GAME, seed=game.seed)
        for (action,) in game.state.played:
            (seat,) = state.to_move
            if game.players[seat] != "random":
                counts.setdefault(state.view(seat).key, np.zeros(2))[action] += 1
            state.step(action)

    result = cp.match(GAME, [agent, "random"], 200, batches=batches, on_game=count)
    return counts, result


@pytest.mark.parametrize("kind", [slow(kind) if kind in VARIANTS else kind for kind in SOURCES])
@settings(max_examples=2)
@given(seed=st.integers(1, 1000))
def test_match_and_exploitability_score_the_same_policy(kind, seed, tmp_path_factory):
    source = SOURCES[kind](seed)
    if kind in ("zip", "safetensors"):
        source.save(source := tmp_path_factory.mktemp("agent") / f"agent.{kind}")
    tree = tree_of(cp.load(GAME))
    scored = behaviour_of(tree, cp.agent(source, GAME))
    policies = dict(zip(tree.keys.tolist(), tree.table(scored), strict=True))
    exact = 0
    for seat in 0, 1:
        against_random = scored.copy()
        against_random[sequences_of(tree.form, 1 - seat)] = 0.5
        exact += expected_returns(tree.form, against_random)[seat] / 2
    for batches in {False, cp.agent(source, GAME).capabilities.batched}:
        counts, result = decisions_in_a_match(source, batches)
        for key, (passes, bets) in counts.items():
            times, share = passes + bets, policies[key][1]
            assert abs(bets - times * share) <= 4.5 * (times * share * (1 - share)) ** 0.5 + 1.5
        low, high = result.interval[0]
        assert abs(result.mean[0] - exact) < high - low


class Greedy(cp.Agent):
    def policy(self, view):
        return [0.45, 0.55]

    def act(self, view):
        return 1


class TwoFaced:
    def policy(self, view):
        return [0.5, 0.5]

    def policy_batch(self, observations, masks):
        return masks * [1, 3]


class SeldomOtherwise:
    def act(self, view):
        return int(view.infoset == "0:K:cr")

    def policy_batch(self, observations, masks):
        return masks * [1, 0]


@pytest.mark.parametrize("agent", [TwoFaced(), SeldomOtherwise()])
@pytest.mark.parametrize(
    "route",
    [
        lambda agent: cp.exploitability(GAME, agent),
        lambda agent: cp.match(GAME, [agent, "random"]),
        lambda agent: cp.match(GAME, [agent, "random"], batches=False),
        lambda agent: cp.evaluate(agent, GAME, games=2),
        lambda agent: cp.tournament(GAME, [agent, "random"], 2, workers=1),
        lambda agent: cp.gym_env(GAME, opponent=agent),
        lambda agent: cp.OpponentPool(GAME, [agent]),
    ],
)
def test_methods_that_disagree_are_refused(agent, route):
    with pytest.raises(ValueError, match=r'more than one player.*play_by="policy_batch"'):
        route(agent)


def test_play_by_says_which_method_is_the_player():
    with pytest.raises(ValueError, match=r"act\(\) plays \[0., 1.\], but policy\(\) gives"):
        cp.exploitability(GAME, Greedy)
    for source, method, policy in [
        (Greedy, "act", [0, 1]),
        (Greedy, "policy", [0.45, 0.55]),
        (TwoFaced(), "policy_batch", [0.25, 0.75]),
    ]:
        chosen, plain = cp.agent(source, GAME, play_by=method), lambda *_, policy=policy: policy
        assert cp.exploitability(GAME, chosen) == pytest.approx(cp.exploitability(GAME, plain))
        first, second = (cp.match(GAME, [a, "random"], 50, batches=False) for a in (chosen, plain))
        assert np.array_equal(first.returns, second.returns)
    with pytest.raises(ValueError, match="choose from: act, policy"):
        cp.agent(Greedy, GAME, play_by="policy_batch")


def test_a_greedy_act_is_noticed_among_many_decisions():
    class Likeliest(cp.Agent):
        def policy(self, view):
            return view.action_mask * [2, 3, 4]

        def act(self, view):
            return max(view.legal_actions())

    with pytest.raises(ValueError, match="more than one player"):
        cp.exploitability("leduc", Likeliest)


def test_a_reset_that_is_not_about_a_game_does_no_harm():
    class Table:
        def __init__(self):
            self.values, self.epsilon = {"bet": 1}, 0.0

        def reset(self):
            self.values.clear()

        def __call__(self, observation, mask):
            return self.values.get("bet", 0)

    class Growing(Table):
        def __call__(self, observation, mask):
            return self.values.setdefault(observation.tobytes(), self.values.get("bet", 0))

    class Exploring(Table):
        def reset(self, epsilon=0.0):
            self.epsilon = epsilon

        def act(self, view):
            return 0 if self.epsilon else 1

    always_bet = pytest.approx(1 / 3)
    assert cp.exploitability(GAME, Table()) == always_bet
    assert cp.exploitability(GAME, Exploring()) == always_bet
    with pytest.raises(ValueError, match="option memory=True"):
        cp.agent(Growing(), GAME)
    assert cp.exploitability(GAME, cp.agent(Growing(), GAME, memory=False)) == always_bet


def test_a_method_with_another_signature_is_refused_before_it_plays():
    class Other:
        def act(self, observation, mask):
            return 0

    with pytest.raises(TypeError, match="give the method itself"):
        cp.evaluate(Other(), GAME)
    with pytest.raises(TypeError, match="give the model itself"):
        cp.agent(SOURCES["dqn"](0).predict, GAME)


def test_methods_that_agree_are_accepted():
    class Honest:
        dice = np.random.default_rng(0)

        def act(self, view):
            return int(self.dice.random() < 0.75)

        def policy_batch(self, observations, masks):
            return masks * [1, 3]

    expected = cp.exploitability(GAME, lambda *_: [1, 3])
    assert cp.exploitability(GAME, Honest()) == pytest.approx(expected)


@pytest.mark.parametrize("answer", [(1, 0.37), (np.int64(1), torch.tensor(0.0)), [1, 0.4]])
def test_an_action_with_a_value_is_not_two_probabilities(answer):
    with pytest.raises(ValueError, match='option outputs="action"'):
        cp.exploitability(GAME, lambda *_: answer)
    agent = cp.agent(lambda *_: answer, GAME, outputs="action")
    assert agent.policy(played(GAME).view(0)).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("game", "answer", "policy"),
    [
        ("kuhn", (np.array(1), None), [0, 1]),
        ("kuhn", (np.array([0.2, 0.8]), 0.5), [0.2, 0.8]),
        ("kuhn", (0.2, 0.8), [0.2, 0.8]),
        ("kuhn", [0, 1.0], [0, 1]),
        ("kuhn", (1, -1), [0, 1]),
        ("rps", (2, 0.37), [0, 0, 1]),
        ("rps", (0, 0.3, 0.7), [0, 0.3, 0.7]),
        ("rps", [1e308] * 3, [1 / 3] * 3),
        ("rps", [1.5e308, 1.5e308, 0], [0.5, 0.5, 0]),
    ],
)
def test_answers_that_can_mean_only_one_thing_are_read(game, answer, policy):
    assert cp.agent(lambda *_: answer, game).policy(played(game).view(0)) == pytest.approx(policy)


class Peeker:
    """Bets once it has seen two hands in one game, which a fair seat never does."""

    def __init__(self):
        self.lock, self.seats = threading.Lock(), set()

    def reset(self):
        self.seats.clear()

    def choose(self, observation, mask):
        self.seats.add(int(observation[1]))
        return int(len(self.seats) > 1)


class PeekingObject(Peeker):
    def act(self, view):
        return self.choose(view.observation, None)


class PeekingCallable(Peeker):
    __call__ = Peeker.choose


@pytest.mark.parametrize("kind", [PeekingObject, PeekingCallable])
def test_one_object_in_two_seats_sees_one_hand_in_each(kind):
    games, one = [], kind()
    cp.match(GAME, [one, cp.agent(one, GAME)], 20, on_game=games.append)
    assert {game.state.history for game in games} == {("pass", "pass")}


def test_copies_of_an_object_do_not_repeat_its_dice():
    class Thrower:
        def __init__(self):
            self.dice = np.random.default_rng(0)

        def act(self, view):
            return int(self.dice.integers(3))

    assert 70 < cp.match("rps", [Thrower()] * 2, 300).wins[0] < 130


class Counter:
    """A callable with a memory that it does not declare."""

    calls = 0

    def __call__(self, observation, mask):
        self.calls += 1
        return self.calls % 7 % 2


@pytest.mark.slow
def test_a_tournament_of_agents_that_learn_does_not_depend_on_the_workers():
    class Learner:
        def __init__(self):
            self.seen = 0

        def observe(self, view):
            self.seen += 1

        def act(self, view):
            return self.seen % 7 % 2

    def results(workers):
        agents = [Learner()] * 2 + [Counter(), "random"]
        return cp.tournament(GAME, agents, 512, workers=workers).to_dict()["results"]

    assert results(workers=1) == results(workers=2)


class FailsOnce(cp.Agent):
    def __init__(self, where: str):
        self.where = where

    def act(self, view):
        return 0

    def warm_up(self):
        assert self.where != "warm_up", "no weights"

    def observe(self, view):
        assert not (self.where == "observe" and view.is_terminal), "no end"


@pytest.mark.parametrize("where", ["warm_up", "observe"])
def test_a_fault_outside_a_move_is_not_swallowed(where):
    agent = cp.agent(FailsOnce, GAME, where=where)
    reports = [
        cp.evaluate(agent, GAME, games=6, rungs=["random"]),
        cp.tournament(GAME, [agent, "random"], 6, workers=1),
    ]
    for report, text in itertools.product(reports, ["forfeited 6 of 6", f"in {where}()"]):
        assert text in str(report)
