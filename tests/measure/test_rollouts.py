"""`rollouts` has every move of every game, with each seat's rewards at its own moves."""

import numpy as np
import pytest

import counterplay as cp
from counterplay.measure import rollouts as module
from tests.helpers import slow


def first_legal(observation, mask):
    return int(np.flatnonzero(mask)[0])


@pytest.mark.parametrize(
    ("game", "agents"),
    [
        ("leduc", "medium"),
        ("leduc", ["medium", first_legal]),
        ("kuhn:players=3", "random"),
        ("rps:rounds=5", ["biased", "predictor"]),
        ("rps:rounds=5", ["biased", "forecaster"]),
        slow("nolimit-holdem:players=6", "always-fold"),
        slow("puyo", "random"),
    ],
)
def test_each_seats_rewards_add_up_to_its_outcome(game, agents):
    played = cp.rollouts(game, agents, games=40)
    totals = np.zeros(played.outcomes.shape)
    np.add.at(totals, (played.games, played.seats), played.rewards)
    moved = played.games, played.seats
    assert totals[moved] == pytest.approx(played.outcomes[moved])
    assert played.outcomes.shape == (40, cp.load(game).num_players)
    assert (np.diff(played.games) >= 0).all()
    assert played.masks[np.arange(len(played)), played.actions].all()
    assert played.policies.sum(axis=1) == pytest.approx(1)

    for row, (number, seat) in enumerate(zip(*moved, strict=True)):
        own = np.flatnonzero((played.games == number) & (played.seats == seat))
        later = own[own > row]
        assert played.next_rows[row] == (later[0] if len(later) else -1)
        assert played.returns[row] == pytest.approx(played.rewards[own[own >= row]].sum())


@pytest.mark.parametrize("second", ["random", first_legal])
def test_a_repeated_game_pays_each_throw_for_itself_and_shows_what_the_seat_saw(second):
    game = cp.load("rps:rounds=4")
    played = cp.rollouts(game, ["random", second], games=20)
    throws = played.actions.reshape(20, 4, 2)
    won = (throws[..., 0] - throws[..., 1] + 1) % 3 - 1
    assert played.rewards.tolist() == np.stack([won, -won], axis=2).ravel().tolist()
    state = game.new_state()
    for turn, both in enumerate(throws[0].tolist()):
        for seat in 0, 1:
            assert np.array_equal(played.observations[2 * turn + seat], state.observation(seat))
        state.step(*both)


def test_a_search_gives_its_visits_and_plays_its_best_move():
    played = cp.rollouts("nogo:size=4", "mcts:simulations=200,early_stop=0,solver=false", games=1)
    assert np.count_nonzero(played.policies[1]) > 1
    assert played.policies[1, played.actions[1]] == played.policies[1].max()


def test_a_seed_repeats_the_games_and_every_block_has_new_ones():
    first, again, other = (cp.rollouts("leduc", "random", 200, seed) for seed in (1, 1, 2))
    assert np.array_equal(first.observations, again.observations)
    assert not np.array_equal(first.outcomes, other.outcomes)
    assert not np.array_equal(first.outcomes[:16], first.outcomes[16:32])


def test_what_cannot_be_recorded_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="has 2 seats, so give one agent or a list of so many"):
        cp.rollouts("kuhn", ["random"] * 3)
    with pytest.raises(ValueError, match="is not a numbered action"):
        cp.rollouts("nolimit-holdem", "random-amounts")
    monkeypatch.setattr(module, "MAX_BYTES", 10**5)
    with pytest.raises(ValueError, match=r"10,000,000 games would take about .* ask for"):
        cp.rollouts("kuhn", "random", 10**7)
