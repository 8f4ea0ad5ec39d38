"""`resolve` and `search`: safe where they solve, sensible where they search, and always legal."""

import numpy as np
import pytest

import counterplay as cp
from counterplay.agents.holdem.betting_tree import betting_tree, child_by, menu_of
from counterplay.agents.holdem.postflop.solver import Point
from counterplay.agents.holdem.ranges.position import Position
from counterplay.agents.holdem.resolving.subgame import Subgame
from counterplay.envs.holdem.betting import CALL, FOLD, RAISE
from counterplay.envs.holdem.cards import HAND_SETS, hand_of, parse_cards
from counterplay.envs.holdem.ranges import parse_range
from tests.agents.test_holdem_agents import SIX, against_copies, at
from tests.helpers import slow

GAME = "nolimit-holdem"
BOARD = "KsTh7d4c2s"
TO_THE_TURN = "cbr 300", "cc", "cbr 600", "cc"


def position_after(*moves, game=GAME, board=BOARD):
    return Position.of(at(game, None, board, *moves))


def possible(position):
    return (HAND_SETS & position.board) == 0


def policy(agent, position, hand):
    return agent.policies(position, np.array([hand_of(*parse_cards(hand))]))[0]


@pytest.mark.parametrize("seat", [0, 1])
def test_on_the_turn_it_concedes_less_than_its_blueprint_and_no_hand_much_more(seat):
    agent = cp.agent("resolve", GAME)
    turn = position_after(*TO_THE_TURN)
    unsolved, bounds = agent._at_start(seat, turn)
    solved, _ = agent.locate(turn, seat)
    pot = turn.state["pot"]
    gain = unsolved.solver.best_value(1 - seat) - solved.solver.best_value(1 - seat)
    assert gain > 0.02 * pot
    assert (solved.solver.bounds() - bounds)[possible(turn)].max() < 0.05 * pot


def test_a_blueprints_bounds_are_those_of_its_policies_asked_one_by_one():
    agent = cp.agent("resolve:street=river", "limit-holdem")
    river = position_after("cbr 4", *["cc"] * 5, game="limit-holdem")
    subgame, _ = agent._at_start(1, river)
    hands = subgame.solver.own_hands
    for node, move in enumerate(subgame.nodes["action"][1:3], start=1):
        later = river.after(move)
        expected = agent.blueprint.policies(later, hands)
        assert subgame.policy(later, node)[hands] == pytest.approx(expected, abs=1e-5)


def test_an_odd_bet_is_solved_with_its_real_size_and_concedes_no_more():
    agent = cp.agent("resolve", GAME)
    line = *TO_THE_TURN, "cc", "cc"
    old, _ = agent.locate(position_after(*line), 1)
    for amount in 137, 1234, 9100:
        after = position_after(*line, f"cbr {amount}")
        new, node = agent.locate(after, 1)
        assert (node, new.nodes["pot"][0]) == (0, 1800 + amount)
        excess = (new.solver.bounds() - old.solver.bounds(Point()))[possible(after)]
        assert np.quantile(excess, 0.99) < 0.1 * 1800


def test_without_its_fears_an_all_in_would_cost_it_dearly(monkeypatch):
    def most_conceded():
        after = position_after(*TO_THE_TURN, "cc", "cc", "cbr 9100")
        subgame, _ = cp.agent("resolve", GAME).locate(after, 1)
        return subgame.solver.bounds()[possible(after)].max()

    safe = most_conceded()
    monkeypatch.setattr("counterplay.agents.holdem.postflop.safe._STEP", 0)
    assert most_conceded() > safe + 200


def test_its_play_depends_on_the_position_alone():
    agent = cp.agent("search:traversals=1000", GAME)
    positions = [position_after(*TO_THE_TURN[:2]), position_after(*TO_THE_TURN, "cbr 333")]
    first = [policy(agent, position, "AhKh") for position in positions]
    other = cp.agent("search:traversals=1000", GAME, seed=1)
    again = [policy(other, position, "AhKh") for position in reversed(positions)]
    assert np.array_equal(first, again[::-1])


def test_the_last_two_of_six_are_solved_for_with_the_chips_of_those_who_folded():
    agent = cp.agent("resolve:traversals=500", SIX, blueprint="blueprint:version=1")
    three_on_the_turn = "cbr 350", "f", "f", "cc", "f", "cc", "cc", "cc", "cc"
    last_two = position_after(*three_on_the_turn, "cbr 1100", "f", game=SIX)
    subgame, node = agent.locate(last_two, last_two.seat)
    assert (last_two.live_seats, node) == ([1, 5], 0)
    pot = last_two.state["pot"]
    assert sum(map(subgame.solver.best_value, (0, 1))) == pytest.approx(pot, rel=0.25)
    assert policy(agent, last_two, "KhKd")[0] < 0.01
    assert policy(agent, last_two, "3h2d")[0] > 0.95


@pytest.mark.parametrize(
    ("game", "agent", "hands"),
    [
        (GAME, "resolve:iterations=6,traversals=200", 40),
        ("limit-holdem", "resolve:iterations=6,street=river", 10),
        ("limit-holdem", "search:traversals=1000", 4),
        (SIX, "resolve:iterations=6,traversals=200", 6),
        slow(SIX, "resolve:iterations=6,traversals=200", 12),
        slow(GAME, "search:traversals=1000", 40),
        slow(SIX, "search:traversals=1000", 36),
    ],
)
def test_they_answer_any_amounts_legally(game, agent, hands):
    assert against_copies(game, agent, "random-amounts", hands).forfeits == []


QUICK_SEARCH = "search:blueprint='blueprint:version=1',traversals=20000"
JUNK = "32o,42o,52o,62o,72o,82o,92o,73o,83o,93o"


def on_the_button(agent, hand, *line):
    return agent.policy(at(SIX, ["????"] * 5 + [hand], "", *line))


@pytest.mark.parametrize("spec", [QUICK_SEARCH, slow("search")])
def test_search_raises_aces_after_limps(spec):
    assert on_the_button(cp.agent(spec, SIX), "AsAd", "cc", "cc", "cc")[2:].sum() > 0.6


def mean_policy(agent, position, hands):
    held = (parse_range(hands) > 0) & possible(position)
    return agent.policies(position, np.flatnonzero(held)).mean(axis=0)


@pytest.mark.parametrize("opening", ["cc", slow("cbr 250"), slow("cbr 350")])
def test_a_few_lucky_deals_do_not_sway_a_search_after_two_callers(opening):
    agent = cp.agent("best:version=2", SIX)
    position = position_after(opening, "cc", "cc", game=SIX, board="")
    assert mean_policy(agent, position, "KK+")[RAISE:].sum() > 0.6
    assert mean_policy(agent, position, JUNK)[RAISE:].sum() < 0.05


def test_a_search_expects_its_bluffs_to_be_answered():
    after_a_huge_raise = position_after("cbr 2000", board="")
    assert mean_policy(cp.agent("search", GAME), after_a_huge_raise, JUNK)[FOLD] > 0.75


def test_a_search_leaves_its_blueprint_for_a_large_gain():
    agent = cp.agent("search", SIX)
    after_a_huge_raise = position_after("cbr 2000", game=SIX, board="")
    by_blueprint = mean_policy(agent.blueprint, after_a_huge_raise, "QQ,AK")
    assert mean_policy(agent, after_a_huge_raise, "QQ,AK")[FOLD] < by_blueprint[FOLD] - 0.15


@pytest.mark.parametrize("spec", [QUICK_SEARCH, slow("search")])
def test_search_is_sensible_after_an_odd_size(spec):
    agent = cp.agent(spec, SIX)
    line = "cc", "cc", "cbr 2345"
    assert on_the_button(agent, "7s2d", *line)[FOLD] > 0.9
    assert on_the_button(agent, "AsAd", *line)[FOLD] < 0.05


def test_search_answers_a_round_of_hundreds_of_actions():
    line = [move for to in range(200, 4400, 100) for move in (f"cbr {to}", *["cc"] * 4)]
    view = at(SIX, None, "", *line)
    assert cp.agent("search:traversals=200", SIX).act(view) in view.legal_actions()


def test_a_big_stack_may_put_a_short_one_all_in():
    def tree(stacks):
        turn = position_after(*TO_THE_TURN, game=f"{GAME}:stacks={stacks}")
        return Subgame(turn, 0, np.ones((2, len(HAND_SETS)))).nodes

    nodes = tree("50000+3000")
    assert nodes["all_in"][nodes["first"][0] + nodes["count"][0] - 1]
    assert not tree("50000")["all_in"][1:4].any()
    assert tree("50000,menu=5")["count"][0] == 2


def test_a_search_has_a_fold_that_was_made_for_nothing():
    game = cp.load(SIX, open_folds=True)
    start = position_after(*["cc"] * 6, game=game)
    menu = menu_of([1], one_round=True)
    nodes = betting_tree(game.rules, start.line.states[-1:], menu, path=[FOLD])
    assert child_by(nodes, child_by(nodes, 0, FOLD), CALL) > 0
    assert child_by(nodes, 0, FOLD) > 0
