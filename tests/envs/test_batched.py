"""What only the batched env offers."""

import numpy as np
import pytest

import counterplay as cp


def test_a_batch_of_one_takes_an_exact_bet():
    env = cp.batch_env("nolimit-holdem", 1, illegal="raise")
    env.reset()
    env.step([env.game.parse_action("cbr 345")])
    assert "345" in str(env.view(0, 0))


@pytest.mark.parametrize("spec", ["leduc", "nolimit-holdem:players=6", "nogo:size=4"])
def test_mover_only_shows_the_movers_rows_of_the_whole_step(spec):
    whole = cp.batch_env(spec, 8)
    lean = cp.batch_env(spec, 8, mover_only=True)
    steps = whole.reset(seed=3), lean.reset(seed=3)
    for _ in range(40):
        everyones, movers = steps
        np.testing.assert_array_equal(movers.observations, everyones.observations[movers.to_move])
        np.testing.assert_array_equal(movers.action_masks, everyones.action_masks[movers.to_move])
        np.testing.assert_equal(movers[2:], everyones[2:])
        actions = whole.sample_actions()
        steps = whole.step(actions), lean.step(actions.max(axis=1))


def test_mover_only_is_refused_where_all_move_at_once():
    with pytest.raises(ValueError, match="all seats move at once"):
        cp.batch_env("rps", mover_only=True)
