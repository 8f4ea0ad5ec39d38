"""The luck that AIVAT finds in hold'em is 0 on average, and is most of what varies."""

import numpy as np
import pytest

import counterplay as cp
from counterplay.agents.holdem.betting_tree import line_of
from counterplay.agents.luck import holdem, outlooks
from counterplay.agents.luck.holdem_values import heed_of_cards, weights_against
from counterplay.agents.luck.outlooks import OUTLOOK, Cards
from counterplay.envs.holdem.betting import CALL, FOLD, RAISE
from counterplay.envs.holdem.cards import DECK, as_set, parse_cards, set_of
from counterplay.envs.holdem.evaluator import evaluate
from counterplay.kernels import rng
from tests.helpers import slow
from tests.measure.test_aivat import Unknown, coverage_of_samples

GAME = "nolimit-holdem"
TO_THE_TURN = [CALL] * 4
RIVAL = as_set(parse_cards("QhQd"))
BOARD = as_set(parse_cards("Ks7h2d9c"))
HANDS = [as_set(parse_cards(hand)) for hand in ("AhKd", "JsTs", "3c3d", "QhJh")]
WEIGHTS = [0.5, 0.3, 0.2, 1.0]  # the last hand is ruled out by the rival's


def listed_equity(board):
    """Of the weighted hands, over every river that they leave."""
    won = total = 0.0
    for hand, weight in zip(HANDS, WEIGHTS, strict=True):
        if hand & RIVAL:
            continue
        for river in map(set_of, range(DECK)):
            if not river & (hand | RIVAL | board):
                own = evaluate(hand | board | river)
                other = evaluate(RIVAL | board | river)
                won += weight * (1 + np.sign(own - other)) / 2
                total += weight
    return won / total


def estimated(write, actions, samples, count):
    game = cp.load(GAME)
    cards = Cards(0, np.array(HANDS), np.array(WEIGHTS), np.array([0, RIVAL]), BOARD)
    out = np.zeros(count, OUTLOOK)
    game.call(write, line_of(game, actions).states[-1:], cards, samples, rng.new_stream(0), out)
    return out


def test_an_outlook_agrees_with_a_list_of_all_showdowns():
    found = estimated(outlooks.write_outlooks, TO_THE_TURN, 1000, 50)
    equity = listed_equity(BOARD)
    assert found["equity"].mean() == pytest.approx(equity, abs=0.005)
    assert found["gains"].mean(axis=0)[:2] == pytest.approx(
        [2 * equity - 1, 1 - 2 * equity], abs=0.01
    )
    assert found[["rival", "pot", "owed", "behind", "to_come"]][0].tolist() == (1, 2, 0, 99, 1)


def test_other_rivers_average_to_the_outlook_on_the_turn():
    found = estimated(outlooks.write_other_deals, [*TO_THE_TURN, CALL, CALL], 32, 4000)
    assert found["equity"].mean() == pytest.approx(listed_equity(BOARD), abs=0.01)
    assert found["equity"].std() > 0.05


class HighCards(cp.Agent):
    """The higher its cards, the more often it raises, and the less often it folds."""

    def policy_batch(self, observations, masks):
        height = observations[:, :DECK] @ np.arange(DECK) / (2 * DECK)
        weights = np.zeros(masks.shape)
        weights[:, FOLD] = (1 - height) ** 3
        weights[:, CALL] = 0.1
        weights[:, RAISE:] = height[:, None] ** 3
        return weights * masks


@pytest.mark.parametrize(
    ("spec", "known", "is_bad", "hands"),
    [
        ("limit-holdem:rounds=2", 1, False, 400),
        ("limit-holdem:rounds=2", 1, True, 400),
        ("nolimit-holdem:stacks=900+40+2500,antes=10", 2, False, 150),
        slow("limit-holdem", 2, False, 3000),
        slow("nolimit-holdem", 1, False, 6000),
        slow("nolimit-holdem", 1, True, 6000),
        slow("nolimit-holdem:players=6", 2, False, 1800),
    ],
)
def test_each_seats_luck_is_nothing_on_average(spec, known, is_bad, hands, monkeypatch):
    game = cp.load(spec)
    if is_bad:
        nonsense = np.random.default_rng(0).normal(size=weights_against(game, [1]).shape)
        monkeypatch.setattr(holdem, "weights_against", lambda *_: nonsense)
    table = [HighCards(game) for _ in range(game.num_players)]
    table[known:] = map(Unknown, table[known:])
    result = cp.match(game, table, hands, variance="aivat")
    luck = result.real_returns - result.returns  # [deal, rotation, agent]
    errors = luck.std(axis=0) / np.sqrt(len(luck))
    assert sum(result.known) == known
    assert (np.abs(luck.mean(axis=0)) <= 3.5 * errors).all()
    assert luck.sum(axis=2) == pytest.approx(0, abs=1e-6)
    assert is_bad or result.returns[:, :, 0].var() < result.real_returns[:, :, 0].var()


@pytest.mark.parametrize(
    ("rival", "hands", "least"), [("random-amounts", 200, 4), slow("equity", 4000, 10)]
)
def test_the_blueprint_needs_far_fewer_hands_for_an_honest_interval(rival, hands, least):
    rival = cp.agent(rival, GAME)
    table = ["blueprint", Unknown(rival) if rival.policy_batch else rival]
    result = cp.match(GAME, table, hands, variance="aivat")
    assert result.known == [True, False]
    assert result.real_returns.mean(axis=1).var() > least * result.returns.mean(axis=1).var()
    assert min(coverage_of_samples(result, deals) for deals in (20, 200, 5000)) >= 0.92


def test_a_function_is_asked_about_each_imagined_hand():
    def calls(observation, mask):
        return np.eye(len(mask))[CALL]

    result = cp.match("limit-holdem:rounds=1", [calls, lambda *_: CALL], 40, variance="aivat")
    assert result.known == [True, False]
    assert result.returns[:, 0, 0].std() < result.real_returns[:, 0, 0].std() / 2


def test_the_value_function_goes_by_whether_the_rival_heeds_its_cards():
    game = cp.load(GAME)

    def weights(rival):
        return weights_against(game, [heed_of_cards(game, rival and cp.agent(rival, game))])

    assert weights("equity") is weights(None)
    assert weights("random") is weights("always-call")
    assert weights("equity") is not weights("random")
