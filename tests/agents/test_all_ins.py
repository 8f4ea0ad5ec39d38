"""Calls of an all-in before the flop."""

import numpy as np
import pytest

import counterplay as cp
from counterplay.agents.holdem.blueprints import all_ins
from counterplay.envs.holdem.ranges import CLASS_OF_HAND, CLASSES, parse_range
from tests.agents.test_holdem_agents import SIX, at
from tests.helpers import slow


def test_ten_big_blinds_are_called_as_in_the_published_tables():
    """In the equilibrium of push or fold at that depth, the big blind calls with 37% of hands."""
    anything = np.ones(CLASSES)
    (calls,) = all_ins.solved_calls(150, 950, np.array([900]), anything, anything[None])
    by_hand = calls[CLASS_OF_HAND]
    assert by_hand.mean() == pytest.approx(0.37, abs=0.025)
    assert by_hand[parse_range("22+,A2+,K9+,QJ") > 0].min() > 0.95
    assert by_hand[parse_range("Q2o,J5o,T6o,76o,54s") > 0].max() < 0.05


def test_the_solver_writes_them_in_place_of_what_it_sampled():
    game = "nolimit-holdem:stacks=1000"
    blueprint = cp.solve(game, "blueprint:exact_calls=true,threads=1", iterations=10)
    assert blueprint.policy(at(game, ["Ks9h", "????"], "", "cbr 1000"))[1] == 1
    assert blueprint.policy(at(game, ["Js5h", "????"], "", "cbr 1000"))[0] == 1


@pytest.mark.parametrize(
    "game", ["limit-holdem", "nolimit-holdem:stacks=900+1000", "nolimit-holdem:antes=100+0"]
)
def test_other_tables_are_refused(game):
    with pytest.raises(ValueError, match="no-limit with equal stacks"):
        cp.solve(game, "blueprint:exact_calls=true", iterations=1)


@pytest.mark.parametrize("line", [["cbr 10000"], slow(["cbr 225", "cbr 10000"])])
def test_the_shipped_six_call_a_hundred_blinds_from_early_seats_with_the_best_pairs_alone(line):
    blueprint = cp.agent("blueprint", SIX)
    seat = at(SIX, None, "", *line).seat

    def calls(hand):
        hands = [hand if other == seat else "????" for other in range(6)]
        return blueprint.policy(at(SIX, hands, "", *line))[1]

    assert calls("AsAh") == 1
    assert max(map(calls, ["4s3s", "9s7s", "AsJs", "9s9h"])) == 0
