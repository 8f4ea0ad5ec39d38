import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import counterplay as cp
from benchmarks.holdem_strength import river_exploitabilities
from counterplay.agents.holdem import betting_tree
from counterplay.agents.holdem.blueprints import bucketing, buckets, textures, translation
from counterplay.agents.holdem.blueprints.blueprint import SHIPPED
from counterplay.agents.holdem.ranges.position import Position, policies_of
from counterplay.core import storage
from counterplay.envs.holdem.cards import as_set, hand_of, parse_cards
from tests.helpers import slow

SIX = "nolimit-holdem:players=6"
SHORT = "nolimit-holdem:stacks=800"


def at(game, hands, board, *moves):
    state = cp.load(game).new_state(0, hands=hands, board=board)
    for move in moves:
        state.play(move)
    return state.view(state.to_move[0])


def against_copies(game, agent, rival, games, **options):
    rivals = [rival] * (cp.load(game).num_players - 1)
    return cp.match(game, [agent, *rivals], games, equity=True, illegal="raise", **options)


def bucket(hand, board):
    table = bucketing.card_buckets(64)
    return buckets.bucket_of(table, hand_of(*parse_cards(hand)), as_set(parse_cards(board)))


def test_buckets_follow_equity_and_ignore_the_names_of_suits():
    assert bucket("AsKs", "Qs7s2d") == bucket("AhKh", "Qh7h2c") != bucket("AdKh", "Qs7s2d")
    assert bucket("QdQh", "Qs7s2d") > bucket("8d7h", "Qs7s2d") > bucket("4c3h", "Qs7s2d")
    dice = np.random.default_rng(0)
    names = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]
    for size in [5] * 30 + [4, 3] * 10:
        cards = dice.choice(names, 2 + size, replace=False)
        hand, board = "".join(cards[:2]), "".join(cards[2:])
        equity, own = cp.envs.holdem.equity(hand, board=board), bucket(hand, board)
        assert size < 5 or own == int(255 * (equity + equity**4) / 2 + 1e-9) // 4
        assert bucketing.card_buckets(64).equities[size - 2, own, 0] == pytest.approx(
            equity, abs=0.15
        )


@pytest.mark.parametrize("game", ["limit-holdem:rounds=2", "nolimit-holdem:stacks=300+700+500"])
def test_the_betting_tree_is_that_of_the_rules(game):
    def count(state):
        children = [state.copy() for _ in state.legal_actions()]
        for child, action in zip(children, state.legal_actions(), strict=True):
            child.step(action)
        return 1 + sum(map(count, children))

    game = cp.load(game)
    menu = betting_tree.menu_of([0.5, 1, betting_tree.ALL_IN])
    nodes = betting_tree.betting_tree(game.rules, betting_tree.line_of(game).states, menu)
    assert len(nodes) == count(game.new_state(0))


def test_other_sizes_are_translated_pseudo_harmonically():
    assert translation.pseudo_harmonic(0.5, 1, 0.75) == pytest.approx(3 / 7)
    game, blueprint = cp.load("nolimit-holdem"), cp.agent("blueprint", "nolimit-holdem")

    def answers(amount):
        position = Position.of(at(game, None, "Qs7s2d", "cbr 300", "cc", f"cbr {amount}"))
        return blueprint.policies(position, np.arange(190)[::-1].copy())

    half, between, pot = answers(300), answers(450), answers(600)
    is_half, is_pot = (np.isclose(between, other).all(axis=1) for other in (half, pot))
    assert (is_half | is_pot).all()
    assert (is_half & ~is_pot).sum() / (is_half ^ is_pot).sum() == pytest.approx(3 / 7, abs=0.15)
    assert answers(100)[:, 0] == pytest.approx(half[:, 0] * 3 / 7)


def test_textures_tell_boards_apart_and_give_each_its_own_buckets():
    def texture(board):
        return textures.texture_of(as_set(parse_cards(board)))

    flops = "As7d2c", "Ks7d2c", "9s7d2c", "9s7s2c", "9s7s2s", "9s9d2c", "9s8d7c", "9s8s7c"
    assert len({*map(texture, flops)}) == len(flops)
    assert texture("Ks7d2c") == texture("Qh3s8d")
    assert texture("As4d2c") == texture("AsKdTc")  # an ace plays low as well
    later = "Ks7d2c3h", "Ks7d2c2h", "Ks7s2s3h", "Ks7s2s2h", "Ks7s2s3s", "Ks7s2s3s3h"
    assert list(map(texture, later)) == list(range(textures.TEXTURES[2]))

    table = bucketing.card_buckets(64, textures=True)
    for board in "Qs7s2d", "Qs7s2d2h", "Qs7s2d2h9s":
        hands = np.array([hand_of(*parse_cards(hand)) for hand in ("4c3h", "8d7h", "QdQh")])
        found = buckets.buckets_on(table, np.array([as_set(parse_cards(board))]), hands)[0]
        assert (found // 64 == texture(board)).all()
        assert (np.diff(table.equities[len(board) // 2 - 2, found, 0]) > 0).all()


def test_a_blueprint_with_textures_and_further_sizes_learns_and_opens(tmp_path):
    solver = "blueprint:threads=1,textures=true,early_raises=0.5,cap=2"
    trained = cp.solve(SHORT, solver, 100_000)
    trained.save(tmp_path / "textured.safetensors", resumable=False)
    opened = cp.agent(tmp_path / "textured.safetensors", SHORT)
    assert opened.abstraction == ([0.5, 1], [1], 3, False, 64, True, [0.5], 2)
    assert np.array_equal(opened.guide.weights, trained.guide.weights)
    assert against_copies(SHORT, opened, "always-call", 1000).interval[0][0] > 0


def test_a_blueprint_learns_and_resumes_exactly(tmp_path):
    path = tmp_path / "short.safetensors"
    cp.solve(SHORT, "blueprint:threads=1", 50_000, out=path)
    resumed = cp.solve(SHORT, resume=path, iterations=150_000, threads=1)
    whole = cp.solve(SHORT, "blueprint:threads=1", 150_000)
    assert np.array_equal(resumed.guide.weights, whole.guide.weights)
    threaded = cp.solve(SHORT, "blueprint:threads=2", 500_000)  # ample, since runs differ
    assert against_copies(SHORT, threaded, "equity", 6000).interval[0][0] > 0
    whole.save(path, resumable=False)
    assert cp.agent(path, SHORT).table().splitlines()[1:] == whole.table().splitlines()[1:]
    with pytest.raises(ValueError, match="holds no solver's state"):
        cp.solve(SHORT, resume=path)
    with pytest.raises(ValueError, match="is for nolimit-holdem:stacks=800, not"):
        cp.agent(path, "nolimit-holdem:stacks=900")


@pytest.mark.slow
def test_training_that_is_killed_resumes(tmp_path):
    path = tmp_path / "killed.safetensors"
    code = (
        "import counterplay as cp, counterplay.agents.cfr.solver as s; s._SAVE_SECONDS = 0.1; "
        f"cp.solve('{SHORT}', seconds=300, out=r'{path}')"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as training:
        while not path.exists() and training.poll() is None:
            time.sleep(0.05)
        training.send_signal(signal.SIGKILL)
    done = storage.header_of(path)["info"]["iterations"]
    assert cp.solve(SHORT, resume=path, iterations=done + 100).info["iterations"] == done + 100


def test_what_does_not_fit_is_refused():
    for game in "nolimit-holdem:blinds=25+50", "limit-holdem:players=3", SHORT:
        with pytest.raises(ValueError, match="blueprints come trained for limit-holdem, "):
            cp.agent("search", game)
    with pytest.raises(ValueError, match="random is not a blueprint"):
        cp.agent("resolve:blueprint=random", "limit-holdem")
    with pytest.raises(ValueError, match=r"would take about .* and the option memory allows 300"):
        cp.solve(SIX, "blueprint:memory=300")
    with pytest.raises(ValueError, match=r"not in the menu .* 0.5, 1.0"):
        cp.solve(SHORT, "blueprint:bets=3")
    with pytest.raises(ValueError, match="needs a river"):
        cp.agent("resolve", "limit-holdem:rounds=2")
    with pytest.raises(ValueError, match="plays only Holdem"):
        cp.solve("leduc", "blueprint")


@pytest.mark.parametrize("game", [slow(game) if "players" in game else game for game in SHIPPED])
@pytest.mark.parametrize(
    "rival", ["random-amounts", slow("random"), slow("always-call"), slow("always-raise")]
)
def test_shipped_blueprints_beat_the_baselines_and_any_amounts(game, rival):
    assert against_copies(game, "blueprint", rival, 3000).interval[0][0] > 0


def test_off_its_tree_the_blueprint_keeps_aces_in_a_raised_pot_of_six():
    game = cp.load("nolimit-holdem:players=6")
    state = game.new_state(0)
    for move in "cc", "cbr 400", "cbr 1200", "cbr 3000":
        state.play(move)
    position = Position.of(state.view(state.to_move[0]))
    hands = np.array([hand_of(*parse_cards(text)) for text in ("AsAh", "7s2h")])
    assert cp.agent("blueprint", game).policies(position, hands)[:, 0].tolist() == [0, 1]


def test_the_first_ladders_resolving_is_less_exploitable_than_its_blueprint():
    before, after = river_exploitabilities("nolimit-holdem", 4).T
    assert (after < before / 2).all()


def test_there_too_an_odd_bet_is_solved_for_and_concedes_no_more():
    agent, line = cp.agent("best:version=1", "nolimit-holdem"), ["cbr 300", *["cc"] * 5]
    start = Position.of(at(agent.game, None, "KsTh7s4d2s", *line))
    after = Position.of(at(agent.game, None, "KsTh7s4d2s", *line, "cbr 137"))
    (old, _), (new, node) = agent.locate(start, 1), agent.locate(after, 1)
    assert (node, new.nodes["pot"][0]) == (0, 737)
    assert new.value(0, respond=True) < old.value(0, respond=True) + 6


def test_every_way_of_asking_about_a_range_agrees():
    game = cp.load("nolimit-holdem")
    position, hands = Position.of(at(game, None, "AsKsQs", "cbr 250", "cc")), np.arange(0, 700, 37)
    for agent in cp.agent("equity", game), cp.agent("blueprint", game):
        one_by_one = [agent.policy(position.view(hand)) for hand in hands]
        assert policies_of(agent, position, hands) == pytest.approx(np.array(one_by_one))


@pytest.mark.parametrize(
    ("agent", "exact"),
    [("always-fold", 0.75), slow("always-call", 1.16348), slow("always-raise", 3.69769)],
)
def test_local_best_response_stays_below_the_exact_values(agent, exact):
    low, _ = cp.local_best_response("limit-holdem", agent, 500).interval
    assert exact / 3 < low <= exact


@pytest.mark.slow
def test_local_best_response_takes_a_users_function_and_more_seats():
    bound = cp.local_best_response("limit-holdem:players=3", lambda observation, mask: 1, 90)
    assert bound.mean > 0
    assert "lower bound" in str(bound)
    assert cp.local_best_response(SHORT, "random-amounts", 10).result.forfeits == []


def test_only_the_small_blind_limps_and_aces_never_have_to_fold():
    blueprint, others = cp.agent("blueprint:version=1", SIX), ["????"] * 5
    assert not any(policy[1] for policy in blueprint.rows()[1])
    nodes = blueprint.guide.nodes
    assert not (nodes["action"][nodes["first"][nodes["count"] == 1]] == 0).any()
    line = "cbr 10000", "cc", "cc"
    assert blueprint.policy(at(SIX, [*others, "AsAh"], "", *line))[1] == 1
    assert blueprint.policy(at(SIX, [*others, "Ks9h"], "", *line))[0] == 1


def test_a_short_stack_does_not_count_chips_that_it_cannot_win():
    game = "nolimit-holdem:stacks=1000+10000"

    def shoves_big_pairs(observation, mask):
        return 4 if any(observation[4 * rank :][:4].sum() == 2 for rank in (10, 11, 12)) else 0

    view = at(game, ["7s2d", "????"], "", "cbr 10000")
    assert cp.agent("equity", game).act(view) == 0
    responder = cp.agent("lbr", game, against=shoves_big_pairs, street="preflop")
    for hand in "7s2d", "9s5s", "Kd5h", "Ac3d", "JsJd":
        assert responder.act(at(game, [hand, "????"], "", "cbr 10000")) == 0


def test_shipped_blueprints_share_their_tables_and_not_their_dice():
    first, second = (cp.agent("blueprint", "limit-holdem") for _ in range(2))
    assert first.guide is second.guide
    assert first.stream[0] != second.stream[0]


def test_a_file_says_whether_its_blueprint_is_wary_of_small_raises(tmp_path):
    game = "nolimit-holdem:players=3,stacks=500,rounds=2"
    cp.solve(game, "blueprint", iterations=10).save(tmp_path / "three", resumable=False)
    assert cp.agent(tmp_path / "three", game).guide.is_wary
    assert not cp.agent("blueprint:version=1", SIX).guide.is_wary
