"""The agent `alphazero`, which has all that the search of `mcts` has."""

import pickle
import threading
import time

import numpy as np
import pytest

import counterplay as cp
from counterplay.agents.alphazero.prover import Prover
from counterplay.agents.mcts import pool
from counterplay.agents.nogo import Mirror
from tests.agents.test_mcts import minimax, rows_of
from tests.helpers import played, python, random_game, slow

COMPILED = "alphazero:version=2"
IN_TORCH = "alphazero:version=1"
BOTH = pytest.mark.parametrize("network", [COMPILED, IN_TORCH])


def test_it_plays_nogo_on_a_clock_without_torch():
    script = """
import sys, counterplay as cp
agents = ["alphazero:seconds=0.05,simulations=50", "random"]
result = cp.match("nogo:holes=C3+F7", agents, 2, clock=60)
print(result.wins[0], "torch" in sys.modules)
"""
    assert python("-c", script).split() == ["2", "False"]


def assert_visits_add_up(memory, node):
    """No edge has fewer visits than the node that it leads to. Returns the node's."""
    visits = rows_of(memory.reals, node, pool.VISITS)
    for child, count in zip(rows_of(memory.ints, node, pool.CHILD), visits, strict=True):
        assert not child or assert_visits_add_up(memory, child) <= count
    assert rows_of(memory.reals, node, pool.PRIOR).sum() == pytest.approx(1, abs=1e-4)
    return visits.sum()


@BOTH
@pytest.mark.parametrize("options", ["threads=4", "trees=2"])
def test_threads_share_the_simulations(network, options):
    agent = cp.agent(f"{network},simulations=600,early_stop=0,{options}", "nogo", seed=0)
    analysis = agent.search(played("nogo", "D4").view(1))
    in_trees = sum(assert_visits_add_up(agent.forest.pool, root) for root in agent.forest.roots[0])
    assert analysis.simulations == analysis.visits.sum() == in_trees == 600
    assert not [thread for thread in threading.enumerate() if thread.name == "mcts"]


@BOTH
def test_a_reused_tree_keeps_its_subtree_and_survives_pickling(network):
    agent = cp.agent(f"{network},simulations=300,early_stop=0,reuse=true", "nogo", seed=0)
    state = played("nogo", "D4", "C7")
    first = agent.search(state.view(0))
    state.step(first.policy.argmax())
    twin = pickle.loads(pickle.dumps(agent))
    second = agent.search(state.view(1))
    assert second.visits.sum() == 300 + first.visits.max() - 1
    assert np.array_equal(twin.search(state.view(1)).visits, second.visits)


@BOTH
def test_pondering_adds_to_the_tree(network):
    agent = cp.agent(f"{network},simulations=50,ponder=true", "nogo", seed=0)
    state = played("nogo", "D4")
    agent.observe(state.view(0))
    while agent.forest.root_rows(1)[pool.VISITS].max() < 100:
        agent.forest.wait(0.01)
    state.step(agent.forest.root_rows(1)[pool.VISITS].argmax())
    assert agent.search(state.view(0)).visits.sum() > 90
    assert not agent.forest.is_running


@BOTH
def test_proofs_agree_with_minimax(network):
    agent = cp.agent(f"{network},simulations=20000", "nogo", seed=0)
    results = []
    for seed in range(12):
        positions = [state.copy() for state in random_game("nogo", seed)]
        late = positions[-4]
        results.append(agent.search(late.view(late.to_move[0])).proven)
        assert results[-1] == minimax(late)
    assert set(results) == {1, -1}


@pytest.mark.parametrize("rival", [slow("random"), "mcts:simulations=20000"])
@pytest.mark.parametrize(("size", "seat"), [(3, 0), (4, 1), (5, 0)])
def test_it_wins_the_solved_boards_from_the_winning_side(size, seat, rival):
    game = cp.load("nogo", size=size)
    players = [cp.agent(rival, game)] * 2
    players[seat] = cp.agent("alphazero", game)
    for seed in range(6):
        state = game.new_state()
        for player in players:
            player.reset(seed)
        while not state.is_terminal:
            (mover,) = state.to_move
            state.step(players[mover].act(state.view(mover)))
        assert state.returns[seat] == 1


def test_a_failed_proof_is_charged_to_the_clock(monkeypatch):
    agent = cp.agent("alphazero:seconds=0.01", "nogo:size=3")
    budgets = []
    monkeypatch.setattr(agent.perfect_play, "winning_move", lambda view: time.sleep(0.05))
    monkeypatch.setattr(agent, "_budget", lambda view: budgets.append(view.time_left) or (8, 1))
    agent.policy(agent.game.new_state().view(0, 1.0))
    assert budgets[-1] <= 0.95
    assert cp.agent("alphazero:temperature=1", "nogo:size=3").perfect_play is None


def winning_move(state, table_bits=16, positions=10**7):
    prover = Prover(state.game, cp.agent(COMPILED, state.game).brain.weights, table_bits)
    return prover.winning_move(state.view(state.to_move[0]), positions)


def test_the_prover_finds_the_published_winners():
    won_by_black = {"size=2", "size=3"} | {f"width={n},height=1" for n in (2, 3, *range(5, 13))}
    for board in won_by_black | {"width=4,height=1"}:
        assert (winning_move(played(f"nogo:{board}")) is not None) == (board in won_by_black), board
    assert winning_move(played("nogo:size=4", "A1"), table_bits=20) is not None
    assert winning_move(played("nogo:size=4", "A1"), positions=10) is None


@pytest.mark.parametrize("table_bits", [1, 16])
def test_the_prover_agrees_with_minimax(table_bits):
    results = set()
    for seed in range(20):
        state = [state.copy() for state in random_game("nogo:size=4,holes=B2", seed)][-6]
        action = winning_move(state, table_bits)
        results.add(action is None)
        assert (action is not None) == (minimax(state) == 1)
        if action is not None:
            state.step(action)
            assert state.is_terminal or minimax(state) == -1
    assert results == {True, False}


@pytest.mark.parametrize("games", [20, slow(100)])
def test_it_varies_its_play_by_seed(games):
    def lowest_point(observation, mask):
        return int(mask.argmax())

    result = cp.match("nogo", ["alphazero:simulations=120", lowest_point], games)
    assert result.distinct >= 0.9 * games
    assert result.wins[0] == games


@pytest.mark.slow  # the quick tests hold the shipped network to its frozen play
@pytest.mark.parametrize("layout", ["hollow8", "plain"])
def test_mirroring_beats_a_careless_player_and_not_the_network(layout):
    game = cp.load("nogo", layout=layout)
    assert cp.match(game, [Mirror, "random"], 100).wins[0] > 55
    assert cp.match(game, ["alphazero:simulations=1000", Mirror], 20).wins[0] >= 19


@pytest.mark.parametrize(
    "board", [slow("holes=A1+B7+C3+F4+G8+H2+J5"), "width=11,height=6,holes=C3"]
)
def test_one_network_beats_playouts_on_any_board(board):
    agents = ["alphazero:simulations=30", "mcts:simulations=1000"]
    assert cp.match(f"nogo:{board}", agents, 20).interval[0][0] > 0


def test_with_few_options_it_has_no_memory_and_so_an_exact_score():
    assert cp.exploitability("nogo:width=3,height=2", "alphazero") == pytest.approx(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("playout=fused", "the network takes the playouts' place"),
        ("root=gumbel,ponder=true", "needs root=puct"),
        ("root=gumbel,threads=2", "needs root=puct"),
        ("version=9", "1, 2"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cp.agent(f"alphazero:{options}", "nogo")
