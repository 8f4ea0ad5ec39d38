"""Changing what a seat cannot know changes nothing that it is shown, or that its agent does."""

import pickle

import numpy as np
import pytest

import counterplay as cp
from tests.helpers import random_game, slow

POKER = ["kuhn", "leduc", "leduc:players=3"]
HOLDEM = ["limit-holdem:players=3", "nolimit-holdem"]
SIMULTANEOUS = ["rps:rounds=3", "puyo"]


def same(a, b):
    return pickle.dumps(a) == pickle.dumps(b)


@pytest.mark.parametrize("spec", ["kuhn", "leduc", slow("leduc:players=3"), *HOLDEM])
def test_hidden_cards_leave_no_trace_in_a_view_or_a_decision(spec):
    names = "random", "equity" if spec in HOLDEM else "cfr+:iterations=3"
    bots, changed = [cp.agent(name, spec) for name in names], 0
    for seed in range(20):
        for state in random_game(spec, seed):
            for seat in state.to_move:
                view = state.view(seat)
                other = view.sample_state(seed + 100)
                changed += other.record != state.record
                assert view.data().tobytes() == other.view(seat).data().tobytes()
                assert same(view.sample_state(0).record, other.view(seat).sample_state(0).record)
                assert np.array_equal(state.observation(seat), other.observation(seat))
                assert view.infoset == other.view(seat).infoset
                for bot in bots:
                    choices = [cp.agent(bot, spec, seed).act(s.view(seat)) for s in (state, other)]
                    assert choices[0] == choices[1]
    assert changed > 10


@pytest.mark.parametrize("spec", POKER)
def test_hidden_cards_leave_no_trace_in_the_faces(spec):
    """All seeds that deal seat 0 one card look the same to it, whatever the others hold."""
    aec, parallel, gym = cp.aec_env(spec), cp.parallel_env(spec), cp.gym_env(spec, seat=0)
    batched, seen = cp.batch_env(spec, 1), {}
    for seed in range(60):
        aec.reset(seed=seed)
        observations, infos = parallel.reset(seed=seed)
        shown = {
            "aec": (aec.last(), aec.view("player_0")),
            "parallel": ((observations["player_0"], infos["player_0"]), parallel.view("player_0")),
            "gym": (gym.reset(seed=seed), gym.view()),
            "batched": ([x[0, 0] for x in batched.reset(seed)[:4]], batched.view(0, 0)),
        }
        for face, (everything, view) in shown.items():
            assert same(seen.setdefault((face, view.infoset), everything), everything)
    assert len(seen) <= 4 * 8


@pytest.mark.parametrize("spec", HOLDEM)
def test_chosen_cards_that_are_yet_to_come_leave_no_trace(spec):
    game = cp.load(spec)
    hands = ["AsKd"] + ["????"] * (game.num_players - 1)
    views = [game.new_state(0, hands=hands, board=board).view(0) for board in ("", "2c3c4c5c6c")]
    assert views[0].data().tobytes() == views[1].data().tobytes()
    assert same(views[0].observation, views[1].observation)


@pytest.mark.parametrize("spec", SIMULTANEOUS)
def test_the_second_mover_learns_nothing_of_the_first_ones_move(spec):
    seen = []
    for action in range(3):
        env = cp.aec_env(spec, render_mode="ansi")
        env.reset(seed=0)
        env.step(action)
        view = env.view("player_1")
        choice = cp.agent("mcts:simulations=200", spec, seed=0).search(view).visits
        seen.append(
            (
                env.last(),
                env.rewards,
                env.infos,
                view.data().tobytes(),
                view.history,
                env.render(),
                choice,
            )
        )
    assert same(seen[0], seen[1])
    assert same(seen[0], seen[2])


@pytest.mark.parametrize("spec", SIMULTANEOUS)
def test_an_opponent_in_a_single_seat_env_cannot_see_the_learners_move(spec):
    replies = set()
    for action in range(3):
        env = cp.gym_env(spec, seat=0, opponent="mcts:simulations=200")
        env.reset(seed=0)
        env.step(action)
        replies.add(env.view().played[0][1])
    assert len(replies) == 1


def test_one_seed_for_everything_ties_nothing_together():
    game, bot, guessed, bets = cp.load("kuhn"), cp.agent("random", "kuhn"), 0, np.zeros((3, 2))
    for seed in range(1200):
        state = game.new_state(seed)
        bot.reset(seed)
        bets[state.record["cards"][0], bot.act(state.view(0))] += 1
        guessed += state.view(1).sample_state(seed).record == state.record
    assert 150 < bets.min() <= bets.max() < 250
    assert 530 < guessed < 670
