import pytest

import counterplay as cp
from counterplay.measure import sequences
from counterplay.measure.exploitability import behaviour_of
from counterplay.measure.tree import tree_of
from tests.helpers import BIASED, played


@pytest.mark.parametrize(
    ("spec", "solver", "after_10", "after_100"),
    [
        ("kuhn", "cfr", 0.068698794, 0.008225977),
        ("kuhn", "cfr+", 0.032687091, 0.001194404),
        ("leduc", "cfr", 0.888578983, 0.095716353),
        ("leduc", "cfr+", 0.610438902, 0.013415995),
    ],
)
def test_convergence_equals_openspiels(spec, solver, after_10, after_100):
    for iterations, value in (10, after_10), (100, after_100):
        agent = cp.solve(spec, solver, iterations=iterations)
        assert cp.exploitability(spec, agent) == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(("spec", "value"), [("kuhn", -1 / 18), ("leduc", -0.085606424078)])
def test_the_first_players_value(spec, value):
    tree = tree_of(cp.load(spec))
    behaviour = behaviour_of(tree, cp.solve(spec, "cfr+", iterations=20_000))
    assert sequences.expected_returns(tree.form, behaviour)[0] == pytest.approx(value, abs=1e-6)


def test_simultaneous_and_board_games_are_solved_too():
    policy = cp.solve(BIASED, "cfr+", iterations=5000).policy(played(BIASED).view(1))
    assert policy == pytest.approx([1 / 16, 10 / 16, 5 / 16], abs=1e-3)
    assert cp.exploitability("nogo:width=3,height=2", "cfr+:iterations=300") < 1e-3


def test_single_and_batched_lookups_agree():
    agent, view = cp.solve("leduc", iterations=50), played("leduc", "raise").view(1)
    batched = agent.policy_batch(view.observation[None], view.action_mask[None])
    assert batched[0].tolist() == agent.policy(view).tolist()


def test_unknown_solvers_are_named():
    with pytest.raises(ValueError, match=r"unknown solver 'cfr-'.*cfr\+"):
        cp.solve("kuhn", "cfr-")
