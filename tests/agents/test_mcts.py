import pickle
import threading

import numpy as np
import pytest

import counterplay as cp
from counterplay.agents.mcts import pool
from counterplay.agents.mcts.settings import Settings
from tests.helpers import played, random_game, slow


def minimax(state):
    """The value of a win-or-lose position for the seat to move."""
    for action in state.legal_actions():
        after = state.copy()
        after.step(action)
        if after.is_terminal or minimax(after) < 0:
            return 1
    return -1


@pytest.mark.slow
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
    view = played("nogo", "A2", "C4").view(0)
    analysis = cp.agent("uct:simulations=3000", "nogo", seed=0).search(view)
    assert analysis.simulations == analysis.visits.sum() == 3000
    assert analysis.visits[analysis.policy.argmax()] == analysis.visits.max()
    assert np.array_equal(analysis.visits > 0, view.action_mask)
    assert cp.agent("uct:simulations=3000", "nogo", seed=0).act(view) == analysis.policy.argmax()


@pytest.mark.parametrize(
    "options",
    [
        "rave=true,exploration=0",
        slow("playout=fused"),
        slow("playout=balanced"),
        slow("selection=tuned,playout=fused"),
    ],
)
def test_each_technique_beats_plain_uct_at_equal_simulations(options):
    agents = [f"uct:simulations=400,{options}", "uct:simulations=400"]
    assert cp.match("nogo:size=6", agents, 100).interval[0][0] > 0


@pytest.mark.parametrize(
    ("board", "winner"),
    [
        ("size=2", 1),
        ("size=3", 1),
        *((f"width={n},height=1", -1 if n == 4 else 1) for n in range(2, 10)),
    ],
)
def test_the_known_winners_are_proven(board, winner):
    game = cp.load(f"nogo:{board}")
    analysis = cp.agent("mcts:simulations=1000000,early_stop=0", game, seed=0).search(
        played(game).view(0)
    )
    assert (analysis.proven, analysis.value) == (winner, winner)
    assert played("nogo:size=1").returns == (-1, 1)


@pytest.mark.parametrize("layout", ["plain", "hollow8"])
def test_proofs_agree_with_minimax_on_late_positions(layout):
    game, results = cp.load("nogo", layout=layout), []
    agent = cp.agent("mcts:simulations=1000000,early_stop=0", game, seed=0)
    for seed in range(25):
        state = next(
            s for s in random_game(game, seed) if s.observation(0)[3:].any(axis=0).sum() <= 9
        )
        if not state.is_terminal:
            analysis = agent.search(state.view(state.to_move[0]))
            assert analysis.proven == minimax(state)
            results.append(analysis.proven)
            state.step(analysis.policy.argmax())
            assert analysis.proven < 0 or state.is_terminal or minimax(state) < 0
    assert set(results) == {1, -1}


def check_tree(memory, node, state):
    """Assert that a subtree fits its positions and that its counts add up; return its visits."""
    actions, children = (rows_of(memory.ints, node, r) for r in (pool.ACTION, pool.CHILD))
    visits, totals = (rows_of(memory.reals, node, r) for r in (pool.VISITS, pool.TOTAL))
    assert (actions.tolist(), memory.ints[node + pool.SEAT]) == (
        state.legal_actions(),
        state.to_move[0],
    )
    assert ((totals >= 0) & (totals <= visits)).all()
    for action, child, count in zip(actions, children, visits, strict=True):
        if child:
            after = state.copy()
            after.step(action)
            assert check_tree(memory, child, after) < count
    return visits.sum()


def rows_of(words, node, which):
    count = words.view(np.int32)[node + pool.COUNT]
    return words[node + pool.HEADER + which * count :][:count]


@pytest.mark.parametrize(
    "options",
    [
        slow("threads=8"),
        slow("threads=8,virtual_loss=false"),
        "trees=2,threads=4",
        "threads=8,memory=0.5",
    ],
)
def test_eight_threads_keep_the_trees_consistent(options):
    agent = cp.agent(
        f"mcts:simulations=40000,early_stop=0,solver=false,{options}", "nogo:size=6", seed=0
    )
    state = played(agent.game)
    for _ in range(3):
        analysis, forest = agent.search(state.view(state.to_move[0])), agent.forest
        total = sum(check_tree(forest.pool, root, state) for root in forest.roots[0])
        assert analysis.simulations == 40000
        assert total == analysis.visits.sum()
        assert total > 40000 if state.history else total == 40000
        state.step(analysis.policy.argmax())
    assert not [thread for thread in threading.enumerate() if thread.name == "mcts"]


def test_a_full_pool_ends_growth_but_not_the_search():
    agent = cp.agent("mcts:simulations=30000,early_stop=0,memory=0.25", "nogo", seed=0)
    assert agent.search(played("nogo").view(0)).visits.sum() == 30000
    assert agent.forest.pool.ints.nbytes <= 2**18
    assert cp.match("nogo", ["mcts:simulations=2000,memory=0.25,trees=2", "random"], 4).mean[0] == 1


def test_one_thread_with_a_seed_and_a_budget_repeats_exactly():
    games = [
        cp.match("nogo", ["mcts:simulations=500"] * 2, 2, seed=3).fingerprints for _ in range(2)
    ]
    assert np.array_equal(*games)


def test_a_reused_tree_keeps_its_subtree_and_survives_pickling():
    agent, state = (
        cp.agent("mcts:simulations=20000,early_stop=0", "nogo:size=5", seed=0),
        played("nogo:size=5", "B2", "C4"),
    )
    first = agent.search(state.view(0))
    state.step(first.policy.argmax())
    twin = pickle.loads(pickle.dumps(agent))
    second = agent.search(state.view(1))
    assert second.visits.sum() == 20000 + first.visits.max() - agent.settings.expand_after
    assert np.array_equal(twin.search(state.view(1)).visits, second.visits)
    assert agent.search(played("nogo:size=5", "A1").view(1)).visits.sum() == 20000


def test_pondering_adds_to_the_tree_and_leaves_no_thread():
    agent, state = (
        cp.agent("mcts:simulations=100,ponder=true,book=false", "nogo", seed=0),
        played("nogo", "D4"),
    )
    agent.observe(state.view(0))
    while agent.forest.simulations < 20000:
        agent.forest.wait(0.01)
    with pytest.raises(ValueError, match="plays nogo, not nogo:size=11"):
        agent.observe(played("nogo:size=11", "L11").view(0))
    state.step(agent.forest.root_rows(1)[pool.VISITS].argmax())
    agent.observe(state.view(0))
    assert not agent.forest.is_running
    assert agent.search(state.view(0)).visits.sum() > 300
    cp.match("nogo:size=5", ["mcts:simulations=200,ponder=true,threads=2", "random"], 4)
    assert not [thread for thread in threading.enumerate() if thread.name == "mcts"]


def test_symmetric_moves_count_as_one_and_a_clear_best_stops_early():
    agent = cp.agent("mcts:simulations=3000,rave=false", "nogo:layout=plain")
    agent.search(played("nogo:layout=plain").view(0))
    assert np.count_nonzero(agent.forest.root_rows(0)[pool.VISITS]) == 15
    assert [
        len(cp.load(f"nogo:{board}").symmetries)
        for board in ("", "holes=A1", "holes=B1", "width=3,height=1")
    ] == [8, 2, 1, 2]
    agent = cp.agent("mcts:simulations=50000", "nogo", seed=0)
    analysis = agent.search(played("nogo").view(0))
    second, best = np.sort(agent.forest.root_rows(0)[pool.VISITS])[-2:]
    assert second + 0.5 * (50000 - analysis.simulations) < best
    assert analysis.simulations < 50000


def test_the_clock_gives_the_middle_game_most():
    settings, left, shares = Settings(clock_c=10, clock_max_ply=30), 300.0, []
    for state in random_game("nogo", 0):
        if state.to_move == (0,):
            shares.append(settings.budget(state.view(0, left))[1])
            assert shares[-1] == pytest.approx(
                left / (10 + max(30 - len(state.history), 0)), rel=0.01
            )
            left -= shares[-1]
    assert np.argmax(shares) == 15


@pytest.mark.parametrize(
    ("spec", "game", "message"),
    [
        ("mcts:rave=true", "puyo", "rave needs turns"),
        ("mcts:solver=true", "rps", "solver needs two players who take turns"),
        ("mcts:ponder=true", "puyo", "ponder needs turns without chance"),
        ("mcts:playout=fused", "rps", "a playout of its own"),
        ("mcts:playout=balanced", "puyo", "move features"),
        ("mcts:book=true", "nogo:size=5", "no book is shipped for nogo:size=5"),
        ("mcts:threads=200,memory=0.25", "nogo", "too little"),
        ("mcts:priors=true", "nogo", "only with selection=puct"),
        ("mcts:threads=0", "nogo", "threads must be from 1"),
    ],
)
def test_options_that_do_not_fit_are_refused(spec, game, message):
    with pytest.raises(ValueError, match=message):
        cp.agent(spec, game)


@pytest.mark.parametrize("options", ["selection=regret-matching", "selection=puct,priors=true"])
def test_other_rules_lose_no_simulation_or_prior_to_symmetry(options):
    agent = cp.agent(f"mcts:simulations=500,early_stop=0,{options}", "nogo", seed=0)
    assert agent.search(played("nogo").view(0)).visits.sum() == 500
    assert agent.forest.root_rows(0)[pool.PRIOR].sum() == pytest.approx(1)
    assert agent.book is None
