"""Pooling the cards of suits that make no flush changes nothing but the work."""

import numpy as np
import pytest

from counterplay.agents.holdem.postflop.pools import pools_on
from counterplay.agents.holdem.postflop.solver import Point, Solver
from counterplay.agents.holdem.spots.options import SpotOptions, tree_of
from counterplay.envs.holdem.cards import HANDS, parse_cards

BETS = SpotOptions(pot=100, stack=300, bets=[1], raises=["allin"])


def solved_both_ways(board):
    board = parse_cards(board)
    pools = pools_on(board)
    ranges = np.random.default_rng(0).random((2, HANDS))[:, pools.stand_ins] ** 3
    plain = Solver(tree_of(board, BETS), board, ranges)
    pooled = Solver(plain.nodes, board, ranges, pools=pools)
    for _ in range(3):
        plain.iterate()
        pooled.iterate()
    return plain, pooled


@pytest.mark.parametrize(
    ("board", "saving"),
    [
        ("Ks9s5d2c", 7),
        ("KsKd9h9c", 10),
        ("AsAd7s7d", 1.1),
        ("Qh8h3h3c", 6),
        ("KsTh7s4d2s", 3),
        ("KsKhKd4d2s", 9),
    ],
)
def test_best_responses_are_those_of_all_hands_told_apart(board, saving):
    plain, pooled = solved_both_ways(board)
    for seat in 0, 1:
        assert pooled.best_value(seat) == pytest.approx(plain.best_value(seat), abs=0.01)
    assert pooled.regrets.size * saving < plain.regrets.size


@pytest.mark.parametrize("river", ["Ah", "Kd", "5h", "As"])
def test_each_hand_has_its_value_and_its_policy_after_a_pooled_card(river):
    plain, pooled = solved_both_ways("Ks9s5d2c")
    after_checks = plain.nodes["first"][plain.nodes["first"][0]]
    point = Point(after_checks, tuple(parse_cards(river)))
    for seat, reach in enumerate(plain.ranges_at(point)):
        expected, found = (each.values(seat, point, responds=True)[0] for each in (plain, pooled))
        assert found[reach > 0] == pytest.approx(expected[reach > 0], abs=0.05)
    assert pooled.ranges_at(point) == pytest.approx(plain.ranges_at(point), abs=0.01)
