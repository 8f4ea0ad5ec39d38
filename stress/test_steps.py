"""Ten million random steps of each game, with what must always hold checked at every one."""

import numpy as np
import pytest

import counterplay as cp
from tests.helpers import ENV_IDS

STEPS, GAMES = 10_000_000, 250


def nogo_holds(seen, masks):
    black, white = seen[:, 0], seen[:, 1]
    assert (black[:, [1, 0, 2, 4, 3]] == white).all()
    assert (black[:, :3].sum(axis=1) + black[:, 3:].max(axis=1)).max() == 1
    assert np.isin(black[:, 0].sum(axis=(1, 2)) - black[:, 1].sum(axis=(1, 2)), [0, 1]).all()
    assert (masks <= seen[:, :, 3].reshape(masks.shape)).all()


def puyo_holds(seen, masks):
    filled = seen[:, :, :5].sum(axis=2)
    assert filled.max() <= 1
    assert (filled[:, :, 1:] <= filled[:, :, :-1]).all()  # nothing floats
    assert (seen[:, 0, :5] == seen[:, 1, 5:10]).all()
    assert (masks[:, :, -1] != masks[:, :, :-1].any(axis=2)).all()  # it passes or it places


def holdem_holds(seen, masks):
    cards = seen[:, :, :208].reshape(*seen.shape[:2], 4, 52)
    assert (cards[:, :, 0].sum(axis=2) == 2).all()
    assert (cards[:, :, 1:] == cards[:, :1, 1:]).all()
    assert (cards[:, :, 0].sum(axis=1) + cards[:, 0, 1:].sum(axis=1)).max() == 1
    assert (masks[:, :, 1] == masks.any(axis=2)).all()  # one can always call


OWN = {"nogo": nogo_holds, "puyo": puyo_holds, "limit-holdem": holdem_holds}
OWN["nolimit-holdem"] = holdem_holds


@pytest.mark.parametrize("spec", [*ENV_IDS, "nolimit-holdem:stacks=900+40+2500+130+7+60,antes=10"])
def test_random_steps(spec):
    env = cp.batch_env(spec, GAMES, illegal="raise", threads=1)
    game, step = env.game, env.reset(seed=0)
    returns, lengths = np.zeros((GAMES, game.num_players)), np.zeros(GAMES, int)
    for _ in range(STEPS // GAMES):
        assert 0 <= step.observations.min() <= step.observations.max() <= 1
        assert (step.action_masks.any(axis=2) >= step.to_move).all()
        assert game.simultaneous or step.to_move.sum(axis=1).max() <= 1
        if game.name in OWN:
            OWN[game.name](step.observations, step.action_masks)
        step = env.step(env.sample_actions())
        returns, lengths = returns + step.rewards, lengths + 1
        assert np.abs(step.rewards.sum(axis=1)).max() < 1e-4
        assert game.min_return - 1e-4 <= returns.min() <= returns.max() <= game.max_return + 1e-4
        assert lengths.max() <= game.max_length
        returns[step.terminated], lengths[step.terminated] = 0, 0
