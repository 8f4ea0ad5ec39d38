import itertools
import pickle
import random

import numpy as np
import pokerkit
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phevaluator import evaluate_cards

import counterplay as cp
from benchmarks.holdem import count_all_hands
from counterplay.envs import holdem
from counterplay.envs.holdem import cards, evaluator, showdown
from counterplay.envs.holdem.ranges import CLASS_OF_HAND, class_name, parse_range
from tests.envs import holdem_oracle
from tests.helpers import ROOT, played, random_game, slow


def test_random_hands_agree_with_pokerkit():
    seen = holdem_oracle.compare(400)
    assert seen["side pots"] > 20
    assert "a raise after a short all-in that followed a full bet" not in seen


@pytest.mark.parametrize("count", [200, slow(4000)])
def test_random_hands_with_irregular_blinds_and_antes_agree_with_pokerkit(count):
    assert holdem_oracle.compare(count, holdem_oracle.irregular_table)["side pots"] > 20


def test_with_equal_blinds_heads_up_the_first_to_act_is_pokerkits():
    theirs = pokerkit.NoLimitTexasHoldem.create_state(
        tuple(pokerkit.Automation), True, 0, (5, 5), 5, 500, 2
    )
    assert played("nolimit-holdem:blinds=5+5").to_move == (theirs.actor_index,) == (0,)


def test_options_that_change_nothing_stay_out_of_the_spec():
    assert cp.load("limit-holdem:posted=2+1,dead_antes=false,open_folds=no").spec == "limit-holdem"
    assert cp.load("limit-holdem:antes=0+2,dead_antes=true").spec == "limit-holdem:antes=0+2"
    game = cp.load("limit-holdem", posted=[1, 2, 4, -2], antes=1, dead_antes=True, open_folds=True)
    assert cp.load(game.spec).rules == game.rules


def test_an_open_fold_needs_its_option_and_never_leaves_a_side_pot_without_a_winner():
    assert played("limit-holdem:open_folds=true", "cc", "f").returns == (-1, 1)
    with pytest.raises(cp.IllegalActionError, match="nothing is owed"):
        played("limit-holdem", "cc", "f")
    state = played("nolimit-holdem:stacks=900+900+50,open_folds=true", "cc", "cc", "cc", "f")
    assert 0 not in state.legal_actions()


@pytest.mark.parametrize(
    "spec",
    [
        "limit-holdem",
        "limit-holdem:players=4,rounds=2",
        "nolimit-holdem:stacks=900+40+2500+130,antes=10",
        "nolimit-holdem:posted=50+100+200+-100,open_folds=true",
    ],
)
def test_a_sample_of_a_finished_hand_has_its_returns_and_its_showdown(spec):
    showdowns = 0
    for seed in range(100):
        *_, end = random_game(spec, seed)
        game, gains = end.game, np.zeros(end.game.num_players, np.int64)
        showdowns += bin(end.record["folded"]).count("1") < game.num_players - 1
        for seat in range(game.num_players):
            sample = end.view(seat).sample_state(seed + 1)
            assert sample.returns == end.returns
            board = showdown.board_set(game.rules, sample.record)
            showdown.gains_on(game.rules, sample.record, board, gains)  # by the sample's own cards
            assert tuple(gains / game.rules.big_blind) == end.returns
    assert showdowns > 3


def test_the_counts_of_all_seven_card_hands():
    assert count_all_hands()[::-1].tolist() == [
        *(41_584, 224_848, 3_473_184, 4_047_644, 6_180_020),
        *(6_461_620, 31_433_400, 58_627_800, 23_294_460),
    ]


@pytest.mark.parametrize("size", [5, 6, 7])
def test_the_ranking_agrees_with_phevaluator(size):
    dice, ranked = random.Random(size), set()
    for deck in [range(52), range(16), [*range(0, 52, 4), *range(1, 52, 4)]] * 7000:
        hand = dice.sample(deck, size)
        ranked.add((evaluator.evaluate(cards.as_set(hand)), -evaluate_cards(*hand)))
    ours, theirs = np.array(sorted(ranked)).T
    assert (np.diff(ours) > 0).all()
    assert (np.diff(theirs) > 0).all()


def test_strength_and_category_take_text():
    assert holdem.category("As 2d 3c 4h 5s") == "straight"
    assert holdem.strength("2d3c4h5s6s") > holdem.strength("As2d3c4h5s")
    with pytest.raises(ValueError, match="5 to 7"):
        holdem.strength("AsKs")


def test_equity_equals_a_plain_count_and_known_values():
    board, total = ["Qs", "9c", "4s", "2h"], []
    for other in itertools.combinations(["Kc", "Kd", "Kh"], 2):
        for river in set(map(cards.card_name, range(52))) - {"As", "Ks", *other, *board}:
            ours, theirs = (evaluate_cards(*hand, *board, river) for hand in (("As", "Ks"), other))
            total.append((ours < theirs) + (ours == theirs) / 2)
    assert holdem.equity("AsKs", "KK", "".join(board)) == pytest.approx(np.mean(total))
    assert holdem.equity("AsAh", "KdKc") == pytest.approx(0.8126, abs=1e-4)
    assert holdem.equity("AsAh") == pytest.approx(0.8520, abs=0.005)
    with pytest.raises(ValueError, match="leave nothing"):
        holdem.equity("AsAh", "AsKs")


@pytest.mark.parametrize(
    ("text", "classes", "total"),
    [
        ("QQ+,AKs,A5s:0.5", "QQ KK AA AKs A5s", 24),
        ("atS+ 99-77", "ATs AJs AQs AKs 99 88 77", 34),
        ("A2o-A3o, 98s-76s", "A2o A3o 98s 87s 76s", 36),
        ("KA,AKo:0,7h2c : .5", "AKs 72o", 4.5),
    ],
)
def test_ranges(text, classes, total):
    weights = parse_range(text)
    assert set(map(class_name, CLASS_OF_HAND[weights > 0])) == set(classes.split())
    assert weights.sum() == total


@pytest.mark.parametrize(
    "text", ["", "AA:0", "AAs", "AK:2", "AK:", "AsAs", "A5s-K2s", "A5s-A2o", "Z", "76s+"]
)
def test_bad_ranges_are_refused(text):
    with pytest.raises(ValueError, match=r"range|weight|twice"):
        parse_range(text)


def test_heads_up_the_button_acts_first_and_then_last():
    state = played("limit-holdem")
    assert state.to_move == (1,)
    assert played("limit-holdem", "f").returns == (0.5, -0.5)
    assert played("limit-holdem", "cc", "cc").to_move == (0,)


def test_limit_has_four_bets_and_the_big_blind_is_one():
    state = played("limit-holdem", "raise", "raise", "cbr 8")
    with pytest.raises(cp.IllegalActionError, match="at most four bets"):
        state.play("raise")
    while not state.is_terminal:
        state.step(state.legal_actions()[-1])
    assert max(state.returns) in (0, state.game.max_return)
    assert state.record["spent"][0] == 48


def test_short_all_ins_reopen_the_betting_only_if_together_they_make_a_raise():
    lone = played("nolimit-holdem:stacks=900+900+900+150", "cc", "cbr 150", "cc", "cc")
    with pytest.raises(cp.IllegalActionError, match="does not reopen"):
        lone.play("cbr 400")
    both = played("nolimit-holdem:stacks=200+900+900+150", "cc", "cbr 150", "cbr 200", "cc")
    both.play("cbr 300")


def test_any_amount_is_taken_and_the_history_is_exact():
    state = played("nolimit-holdem", "cbr 235", "pot", "cc", "0.5 pot")
    assert state.history == ("cbr 235", "cbr 705", "cc", "cbr 705")
    assert played("nolimit-holdem", *state.history).record == state.record
    for move, rule in [("cbr 1409", "below the minimum"), ("cbr 9296", "more than the seat has")]:
        with pytest.raises(cp.IllegalActionError, match=rule):
            state.play(move)
    with pytest.raises(ValueError, match="out of range"):
        state.step(1024 + 2000)
    assert len(state.history) == 4


def test_sizes_that_come_to_the_same_are_masked():
    state = played("nolimit-holdem:menu=0.1+0.2+1+3+9,stacks=700")
    assert list(map(state.game.action_name, state.legal_actions())) == [
        *("fold", "call", "0.1 pot", "pot", "all-in")
    ]


def test_a_long_war_of_least_raises_keeps_its_information_sets_apart():
    keys = set()
    for last in 9900, 9901:
        state = played("nolimit-holdem", *(f"cbr {to}" for to in [*range(200, 9900, 100), last]))
        keys |= {state.view(0).key, state.view(0).infoset, state.observation(0).tobytes()}
    assert len(keys) == 6
    assert len(state.history) == 98 < state.game.max_length


@pytest.mark.parametrize("spec", ["limit-holdem:players=3,rounds=2", "nolimit-holdem:stacks=1500"])
def test_observations_tell_all_betting_apart(spec):
    todo, seen = [played(spec)], []
    while todo and len(seen) < 3000:
        state = todo.pop()
        seen.append(state.observation(0).tobytes())
        for action in state.legal_actions():
            todo.append(state.copy())
            todo[-1].step(action)
    assert len(set(seen)) == len(seen) > 1000


def test_a_hand_from_given_cards_with_a_side_pot_and_an_odd_chip():
    game = cp.load("nolimit-holdem", stacks=[301, 301, 101, 900], blinds=[1, 2])
    state = game.new_state(hands=["KsQd", "KdQs", "AsAd", "7c2d"], board="Kh9c4s3d8h")
    for move in "cbr 101", "cbr 200", "cbr 301", "cc", "f":
        state.play(move)
    assert state.record["won"][:4].tolist() == [-51, -52, 303, -200]
    assert "As Ad" in str(state.view(3))
    assert "7c" not in str(state.view(0))


def test_flop_holdem_ends_on_the_flop():
    state = played("limit-holdem:rounds=2", "cc", "cc", "cc", "cc")
    assert state.is_terminal
    assert len(state.game.board(state.record)) == 3


@settings(max_examples=100)
@given(
    st.lists(st.integers(1, 3000), min_size=2, max_size=6), st.integers(0, 30), st.integers(0, 999)
)
def test_chips_are_conserved_and_nobody_loses_more_than_a_stack(stacks, ante, seed):
    game = cp.load("nolimit-holdem", stacks=stacks, antes=ante)
    state, bot = game.new_state(seed), cp.agent("random-amounts", game, seed)
    while not state.is_terminal:
        move = bot.act(state.view(state.to_move[0]))
        state.play(move) if isinstance(move, str) else state.step(move)
        assert 0 <= state.observation(0).min() <= state.observation(0).max() <= 1
    won = state.record["won"][: len(stacks)]
    assert won.sum() == 0
    assert (won >= -np.array(stacks)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("players=3,stacks=5+5", "stacks takes one amount, or 3"),
        ("blinds=100+50", "small one and then the big"),
        ("menu=1+0.5", "rising"),
        ("players=3,posted=1+2", "posted takes one amount, or 3"),
        ("posted=0", "nothing to play for"),
        ("stacks=1e12", "100,000 times"),
        ("stacks=1+1+1+1+1+1+1", "2 to 6"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cp.load(f"nolimit-holdem:{options}")


def test_a_gymnasium_env_takes_any_amount():
    env = cp.gym_env("nolimit-holdem", opponent="always-call", seat=1, illegal="raise")
    env.reset(seed=0)
    with pytest.raises(cp.IllegalActionError, match="below the minimum"):
        env.step("cbr 150")
    env.step("cbr 235")
    assert env.view().history[:2] == ("cbr 235", "cc")


def test_a_repeated_card_is_refused():
    with pytest.raises(ValueError, match="As is there twice"):
        cp.load("limit-holdem").new_state(hands=["AsKd", "????"], board="as2c3c")


def test_the_equity_player_beats_the_card_blind_ones():
    for spec, rival in itertools.product(
        ["limit-holdem", "nolimit-holdem"], ["random", "always-call", "always-raise"]
    ):
        assert cp.match(spec, ["equity", rival], 6000).interval[0][0] > 0
    assert cp.match("limit-holdem", ["always-fold", "always-raise"], 2).mean[0] == -0.75


def test_a_single_seat_env_agrees_with_a_match_on_hands_won_without_acting():
    spec, hands = "limit-holdem:players=3", 30_000
    env = cp.gym_vector_env(spec, hands, opponent="always-fold")
    env.reset(seed=0)
    unasked, rewards = (env.action_masks().sum(axis=1) == 1).mean(), np.zeros(hands)
    live = np.ones(hands, bool)
    while live.any():
        _, reward, ended, *_ = env.step(np.ones(hands, int))
        rewards, live = rewards + reward * live, live & ~ended
    result = cp.match(spec, ["always-call", "always-fold", "always-fold"], hands)
    assert unasked == pytest.approx(1 / 3, abs=0.02)
    assert rewards.mean() == pytest.approx(result.mean[0], abs=0.025)


@pytest.mark.parametrize("clock", [None, 100])
def test_all_in_equity_keeps_the_mean_and_cuts_the_variance(clock):
    agents, spec = ["equity", "random"], "nolimit-holdem:menu=[]"
    plain, fair = (cp.match(spec, agents, 1500, equity=e, clock=clock) for e in (False, True))
    assert fair.returns.std() < 0.6 * plain.returns.std()
    assert plain.interval[0][0] < fair.mean[0] < plain.interval[0][1]


def test_an_opponent_in_a_single_seat_env_may_bet_any_amount():
    env, amounts = cp.gym_env("nolimit-holdem", opponent="random-amounts", illegal="raise"), set()
    for seed in range(30):
        env.reset(seed=seed)
        amounts |= set(env.view().history)
    assert len(amounts) > 5


def test_hands_pickled_by_the_first_release_play_on_as_they_did_there():
    hands = pickle.loads((ROOT / "tests/data/holdem_states_0.1.0.pickle").read_bytes())
    assert len(hands) == 2
    for state, spec, ending, returns in hands:
        assert state.game == cp.load(spec)
        assert state.game.rules == cp.load(spec).rules
        while not state.is_terminal:
            state.play("call")
        assert (str(state), state.returns) == (ending, returns)


def test_the_clues_know_a_strong_hand_and_count_the_raises():
    game = cp.load("nolimit-holdem")
    state = game.new_state(hands=["AsAd", "7c2d"])
    state.play("pot")
    state.play("pot")
    of_positions, of_actions = game.clues(np.array([state.observation(seat) for seat in (0, 1)]))
    above_steps = (of_positions[:, :7] > 0).sum(axis=1)  # of 30% to 90%; the two have 85% and 35%
    assert above_steps.tolist() == pytest.approx([6, 1], abs=1)
    assert of_positions[:, -4:].tolist() == [[2, 0, 0, 0]] * 2
    assert of_actions.shape == (2, game.num_actions, game.num_actions)
    with pytest.raises(ValueError, match="reshape"):
        game.clues(np.zeros((2, 7)))
