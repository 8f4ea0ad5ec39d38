import numpy as np

import counterplay as cp
from tests.helpers import played, random_game


def minimax(state):
    """The value of a win-or-lose position for the seat to move."""
    for action in state.legal_actions():
        after = state.copy()
        after.step(action)
        if after.is_terminal or minimax(after) < 0:
            return 1
    return -1


def test_more_simulations_play_better():
    assert cp.match("nogo:size=5", ["uct:simulations=200", "random"], 60).interval[0][0] > 0.5
    assert (
        cp.match("nogo:size=5", ["uct:simulations=2000", "uct:simulations=50"], 60).interval[0][0]
        > 0.3
    )


def test_each_side_finds_its_own_winning_moves():
    agent, tested = cp.agent("uct:simulations=20000", "nogo:size=4", seed=0), set()
    for seed in range(12):
        for state in random_game("nogo:size=4", seed):
            if len(state.history) == 7 + seed % 2 and minimax(state) > 0:
                state.step(agent.act(state.view(state.to_move[0])))
                assert state.is_terminal or minimax(state) < 0
                tested.add(seed % 2)
                break
    assert tested == {0, 1}


def test_the_most_visited_move_is_played():
    view = played("nogo").view(0)
    analysis = cp.agent("uct:simulations=3000", "nogo", seed=0).search(view)
    assert analysis.simulations == analysis.visits.sum() == 3000
    assert analysis.visits[analysis.policy.argmax()] == analysis.visits.max()
    assert np.array_equal(analysis.visits > 0, view.action_mask)
    assert cp.agent("uct:simulations=3000", "nogo", seed=0).act(view) == analysis.policy.argmax()
