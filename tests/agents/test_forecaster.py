import numpy as np
import pytest

import counterplay as cp

GAME = "rps:rounds=100"


def test_its_policy_depends_on_the_rounds_alone():
    game = cp.load(GAME)
    follower = cp.agent("forecaster", game)
    for seed in range(2):
        state = game.new_state()
        for throws in np.random.default_rng(seed).integers(3, size=(30, 2)).tolist():
            follower.policy(state.view(1))
            state.step(*throws)
        view = state.view(1)
        assert np.array_equal(follower.policy(view), cp.agent("forecaster", game).policy(view))


@pytest.mark.parametrize("rival", ["biased", "predictor:order=0", "best:version=1"])
def test_it_beats_the_simple_opponents(rival):
    assert cp.match(GAME, ["forecaster", rival], 40).mean[0] > 4
