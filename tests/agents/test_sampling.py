"""The solvers and the search that sample: MCCFR, Deep CFR and information-set MCTS."""

import numpy as np
import pytest

import counterplay as cp
from counterplay.agents.cfr import mccfr, sampling
from counterplay.agents.cfr.traversals import traverse
from counterplay.agents.nets.reservoir import Reservoir
from counterplay.kernels import rng
from counterplay.kernels.hashing import observation_keys
from counterplay.measure.tree import tree_of
from tests.helpers import BIASED, dealt, played, slow


@pytest.mark.parametrize(
    ("game", "spec", "iterations", "bound"),
    [
        ("leduc", "mccfr", 1_500_000, 0.02),
        slow("leduc", "mccfr:prune=3000", 1_500_000, 0.03),
        ("kuhn", "mccfr:linear=false", 100_000, 0.01),
        ("kuhn", "mccfr:sampling=outcome", 500_000, 0.01),
        slow("leduc", "mccfr:sampling=outcome", 1_500_000, 0.15),
        ("kuhn:players=3", "mccfr", 500_000, 0.01),
        (BIASED, "mccfr", 100_000, 0.01),
        (BIASED, "mccfr:sampling=outcome", 500_000, 0.02),
    ],
)
def test_mccfr_converges(game, spec, iterations, bound):
    assert cp.exploitability(game, cp.solve(game, spec, iterations)) < bound


def test_pruning_skips_a_hopeless_action_in_most_traversals():
    game = cp.load("rps", matrix=[[1], [0]])  # each try costs the second action 1 in regret
    plain, pruned = (
        cp.solve(game, "mccfr:linear=false", 10_000, prune=prune).solver_state["regrets"].min()
        for prune in (None, 10)
    )
    assert plain == -9999.5
    assert -600 < pruned < -420


def test_no_information_set_is_dropped_while_there_is_memory():
    solver = mccfr.MCCFR(cp.load("rps:rounds=5"), mccfr.Options())
    solver.iterate(1)
    assert solver.counts[sampling.ROWS] > 2 * (1 + 3 + 9 + 27 + 81)


def test_mccfr_needs_no_tree_and_keeps_to_its_memory():
    game = "leduc:players=6"
    with pytest.warns(UserWarning, match="table is full"):
        agent = cp.solve(game, "mccfr:memory=4", 3000)
    assert 1000 < len(agent.rows()[0]) < 4 * 2**20 / 300
    assert cp.match(game, [agent, *["random"] * 5], 6000).interval[0][0] > 0


def test_batched_traversals_estimate_the_exact_regrets():
    game = cp.load("kuhn")
    tree, exact = tree_of(game), cp.solve(game, "cfr:updates=simultaneous", 1)
    layout = exact.solver_state["regrets 0"][1:].reshape(-1, 2)  # by seat, then by row
    for seat in range(2):
        regrets, strategies = traverse(
            game, seat, 40_000, lambda _, seen, masks: masks / 2, rng.new_stream(0)
        )
        assert (strategies.observations[:, 1 - seat] == 1).all()
        keys, own = observation_keys(regrets.observations), tree.rows[0][tree.rows[0][:, seat] == 1]
        means = [regrets.targets[keys == key].sum(axis=0) / 40_000 for key in observation_keys(own)]
        assert means == pytest.approx(layout[6 * seat : 6 * seat + 6], abs=0.01)


def test_a_reservoir_sums_repeats_and_keeps_an_even_sample_of_the_rest():
    game = cp.load("rps")
    reservoir = Reservoir(game, 100, 3)
    dice = np.random.default_rng(0)
    for first in range(0, 1000, 50):
        observations = np.repeat(first + np.arange(50.0), 4).reshape(100, 2)
        reservoir.add(observations, np.ones((100, 3), np.int8), np.full((100, 3), 0.25), dice)
    observations, _, sums = reservoir.rows(np.arange(reservoir.size))
    assert len(set(observations[:, 0])) == 100
    assert observations.mean() == pytest.approx(500, abs=80)
    assert (sums == 0.5).all()


@pytest.mark.parametrize(
    ("game", "bound"), [("kuhn", 0.03), slow(BIASED, 0.05), slow("kuhn:players=3", 0.05)]
)
def test_deep_cfr_learns(game, bound, tmp_path):
    spec = "deep-cfr:traversals=1000,steps=40,average_steps=500,hidden=32,rate=0.01"
    score = cp.exploitability(game, cp.solve(game, spec, 30, out=tmp_path / "deep"))
    assert score < bound
    assert cp.exploitability(game, tmp_path / "deep") == score


def test_information_set_search_beats_random_and_cannot_peek():
    assert cp.match("leduc", ["ismcts:simulations=300", "random"], 600).interval[0][0] > 0.3
    policies = [
        cp.agent("ismcts", "kuhn", seed=0).policy(dealt("kuhn", 1, c).view(0)) for c in (0, 2)
    ]
    assert np.array_equal(*policies)
    for card, answer in (2, 1), (0, 0):  # call with the king, and fold the jack
        state = dealt("kuhn", 1, card)
        state.play("bet")
        assert cp.agent("ismcts", "kuhn", seed=0).policy(state.view(1))[answer] > 0.95


def test_information_set_search_plays_either_seat_of_a_simultaneous_game():
    game = cp.load("rps", matrix=[[0, -2, 1], [1, 0, 2]])
    assert (
        min(cp.agent("ismcts", game).policy(played(game).view(seat))[1] for seat in range(2)) > 0.9
    )
