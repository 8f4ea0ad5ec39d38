"""A temperature varies a network's play, but not against what its search has proven."""

import numpy as np

import counterplay as cp
from counterplay.agents.mcts import pool


def test_a_hot_gumbel_root_draws_only_among_the_moves_with_the_best_proof():
    game = cp.load("nogo:size=3")
    agent = cp.agent("alphazero:version=2,simulations=64,temperature=50", game, seed=0)
    with_worse_moves = 0
    for seed in range(10):
        state = game.new_state(seed)
        dice = np.random.default_rng(seed)
        while not state.is_terminal:
            view = state.view(state.to_move[0])
            legal = list(view.legal_actions())
            if len(legal) > 1:
                policy = agent.policy(view)[legal]
                proofs = np.sign(agent.forest.root_rows(view.seat)[pool.PROOF])[legal]
                assert not policy[proofs < proofs.max()].any()
                with_worse_moves += proofs.min() < proofs.max()
            state.step(dice.choice(legal))
    assert with_worse_moves > 3
