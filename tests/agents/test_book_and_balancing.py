import numpy as np
import pytest
from scipy import stats

import counterplay as cp
from counterplay import contract
from counterplay.agents.mcts import balancing, book_building, softmax
from counterplay.agents.mcts.balancing import balance, mean_outcome
from counterplay.agents.mcts.book import Book
from counterplay.kernels import rng
from tests.helpers import played, random_game, slow

SMALL = {"plies": 3, "width": 2, "simulations": 300}


@pytest.mark.parametrize("layout", ["hollow8", "hollow12"])
def test_the_shipped_books_answer_every_first_move_in_every_orientation(layout):
    agent = cp.agent("mcts", f"nogo:layout={layout}")
    game, book = agent.game, agent.book
    for first in played(game).legal_actions():
        keys = set()
        for symmetry in game.symmetries:
            state = played(game)
            state.step(symmetry[first])
            assert agent.act(state.view(1)) == book.moves(state.view(1))[0]
            state.step(book.moves(state.view(1))[0])
            keys.add(book_building.canonical(state.view(0))[0])
        assert len(keys) == 1


def test_an_interrupted_book_resumes_to_the_unbroken_one(tmp_path, monkeypatch):
    whole = book_building.build_book("nogo:size=5", tmp_path / "whole", **SMALL)
    ranked, calls = book_building._ranked, []

    def interrupting(searcher, view):
        calls.append(view)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return ranked(searcher, view)

    monkeypatch.setattr(book_building, "_ranked", interrupting)
    with pytest.raises(cp.Interrupted):
        book_building.build_book("nogo:size=5", tmp_path / "parts", **SMALL)
    assert len(Book.load(whole.game, tmp_path / "parts")) == 4
    book_building.build_book("nogo:size=5", tmp_path / "parts", **SMALL)
    assert len(calls) == len(whole) + 1
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()
    with pytest.raises(ValueError, match="is for nogo:size=5, not nogo:layout=hollow12"):
        cp.agent("mcts", "nogo:layout=hollow12", book=tmp_path / "whole")


@pytest.mark.parametrize(
    ("game", "positions", "simulations"),
    [("nogo:size=5", 400, 600), slow("nogo:size=6", 600, 1500)],
)
def test_balancing_lowers_the_held_out_error(game, positions, simulations, tmp_path):
    info = balance(
        game, tmp_path / "weights", positions=positions, simulations=simulations, epochs=3, rate=4
    )
    assert info["error"] < 0.9 * info["uniform_error"]  # 0.5 to 0.85, by seed and processor
    assert info["weights"][0] > 0.5  # take shared points first
    with pytest.raises(ValueError, match=f"is for {game}, not nogo"):
        cp.agent("mcts:playout=balanced", "nogo", weights=tmp_path / "weights")


@cp.kernel
def feature_sets(rules, states):
    sets = np.zeros(1024, np.uint16)
    contract.features(rules, states[0], sets)
    return sets


def test_features_predict_how_many_legal_moves_each_side_has_after_a_move():
    right = []
    for seed in range(3):
        for state in random_game("nogo", seed):
            for seat in state.to_move:
                sets = feature_sets(state.game.rules, state.view(seat).data())
                before = state.observation(seat)[3:].sum(axis=(1, 2))
                for action in state.legal_actions():
                    after = state.copy()
                    after.step(action)
                    _, theirs = before - after.observation(seat)[3:].sum(axis=(1, 2))
                    shared, encloses, self_atari = (sets[action] >> bit & 1 for bit in range(3))
                    assert shared == state.observation(seat)[4].flat[action]
                    right.append((theirs > shared) == bool(encloses or self_atari))
    assert np.mean(right) > 0.95


def test_moves_are_drawn_by_the_softmax_of_their_features():
    state = next(s for s in random_game("nogo", 0) if len(s.history) == 40)
    weights, stream = np.linspace(-1, 1, len(state.game.features)), rng.new_stream(0)
    table, legal, sets = (
        softmax.table_of(weights),
        np.array(state.legal_actions()),
        np.zeros(1024, np.uint16),
    )
    draws = [
        softmax.choose(state.game.rules, state.record, table, legal, sets, stream)
        for _ in range(20000)
    ]
    expected = np.exp(softmax.feature_sets(len(weights))[sets[legal]] @ weights)
    counts = np.bincount(draws, minlength=81)[legal]
    assert stats.chisquare(counts, 20000 * expected / expected.sum()).pvalue > 0.001


def test_the_gradient_points_the_way_in_which_the_mean_outcome_moves():
    state = next(s for s in random_game("nogo:size=4", 1) if len(s.history) == 7)
    states, stream = np.array([state.record] * 2), rng.new_stream(0)
    zero, gradient = np.zeros(len(state.game.features)), np.zeros(len(state.game.features))

    def value(weights, gradient):
        return mean_outcome(
            state.game.rules, states, softmax.table_of(weights), 100_000, stream, gradient
        )

    base = value(zero, gradient)
    step = gradient / np.linalg.norm(gradient)
    assert value(-step, zero[:0]) + 0.02 < base < value(step, zero[:0]) - 0.02


def test_fused_playouts_keep_private_points_for_last():
    @cp.kernel
    def play_out(rules, states, stream, moves):
        contract.playout(rules, states[0], stream, moves)

    state = next(
        s
        for seed in range(200)
        for s in random_game("nogo:size=4", seed)
        if s.to_move == (0,)
        and (seen := s.observation(0))[3].sum() > 2
        and (seen[3] * seen[4]).sum() == 1
    )
    shared = int((state.observation(0)[3] * state.observation(0)[4]).argmax())
    for seed in range(20):
        moves = np.zeros((2, 16), np.float32)
        play_out(state.game.rules, np.array([state.record]), rng.new_stream(seed), moves)
        assert moves[0, shared] == 1


@pytest.mark.parametrize("found", [5, 25])
def test_ctrl_c_balances_on_the_positions_found_if_there_are_enough(found, tmp_path, monkeypatch):
    judged = balancing._judged
    calls = []

    def interrupting(view, judge):
        if len(calls) == found:
            raise KeyboardInterrupt
        calls.append(view)
        return judged(view, judge)

    monkeypatch.setattr(balancing, "_judged", interrupting)
    with pytest.raises(KeyboardInterrupt) as stop:
        balance("nogo:size=5", tmp_path / "weights", simulations=100)
    if found == 5:
        assert not isinstance(stop.value, cp.Interrupted)
        assert not (tmp_path / "weights").exists()
    else:
        info = stop.value.partial
        assert (info["positions"], info["epochs"]) == (25, 1)
        saved = softmax.load_weights(cp.load("nogo:size=5"), tmp_path / "weights")
        assert saved.any()
        assert saved.tolist() == info["weights"]
