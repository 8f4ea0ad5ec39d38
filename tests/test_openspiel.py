"""Both libraries play each other's agents, and give them the same exploitability."""

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as their_policies
from open_spiel.python.algorithms import cfr, exploitability

import counterplay as cp
from counterplay import openspiel
from counterplay.arena import roshambo
from counterplay.measure.referee import play_game
from counterplay.protocols.openspiel import dictionary
from tests.helpers import slow


@pytest.mark.parametrize("game", ["kuhn", "rps", slow("leduc"), slow("kuhn:players=3")])
def test_their_policy_has_its_own_exploitability_here(game):
    theirs = openspiel.load_game(game)
    policy = their_policies.TabularPolicy(theirs).copy_with_noise(1, 1, np.random.RandomState(0))
    expected = exploitability.nash_conv(theirs, policy) / theirs.num_players()
    assert cp.exploitability(game, policy) == pytest.approx(expected)


def test_their_solvers_in_both_languages_play_here():
    theirs = pyspiel.load_game("kuhn_poker")
    in_python, in_cpp = cfr.CFRSolver(theirs), pyspiel.CFRSolver(theirs)
    for _ in range(10):
        in_python.evaluate_and_update_policy()
        in_cpp.evaluate_and_update_policy()
    for solver in in_python, in_cpp:
        policy = solver.average_policy()
        assert cp.exploitability("kuhn", policy) == pytest.approx(0.068698794)
        assert cp.match("kuhn", [policy, policy], 10).forfeits == []


@pytest.mark.parametrize(
    ("game", "agent"),
    [
        ("rps", "biased"),
        ("kuhn", 'mixture:agents=["easy","random"]'),
        ("leduc", "medium"),
    ],
)
def test_our_agent_has_its_own_exploitability_there(game, agent):
    policy = openspiel.policy(game, agent)
    found = exploitability.exploitability(policy.game, policy)
    assert found == pytest.approx(cp.exploitability(game, agent))


@pytest.mark.parametrize(
    "game", ["limit-holdem", "nolimit-holdem", "limit-holdem:players=3", "nolimit-holdem:players=6"]
)
def test_a_hand_of_holdem_is_the_same_in_both(game):
    game = cp.load(game)
    policy = openspiel.policy(game, "random")
    dice = np.random.default_rng(0)
    for _ in range(25):
        theirs = policy.game.new_initial_state()
        while not theirs.is_terminal():
            if theirs.is_chance_node():
                theirs.apply_action(dice.choice(theirs.legal_actions()))
                continue
            view = dictionary.our_state(game, theirs).view(theirs.current_player())
            again = dictionary.their_state(policy.game, view)
            assert again.information_state_string() == theirs.information_state_string()
            chances = policy.action_probabilities(theirs)
            action = dice.choice(list(chances), p=list(chances.values()))
            theirs.apply_action(action if dice.random() < 0.5 else 1)
        chips = np.array(dictionary.our_state(game, theirs).returns) * game.rules.big_blind
        assert chips == pytest.approx(theirs.returns(), abs=1)  # but for odd chips


@pytest.mark.parametrize("game", ["leduc", "limit-holdem", "nolimit-holdem"])
def test_their_policies_and_bots_play_legally(game):
    policy = their_policies.UniformRandomPolicy(openspiel.load_game(game))
    bots = {seat: pyspiel.make_uniform_random_bot(seat, seat) for seat in (0, 1)}
    assert cp.match(game, [policy, bots], 6, illegal="raise").forfeits == []


def test_a_bot_is_kept_to_its_seat():
    bot = cp.agent(pyspiel.make_uniform_random_bot(0, 1), "kuhn")
    state = bot.game.new_state(0)
    state.step(bot.act(state.view(0)))
    with pytest.raises(ValueError, match="give one for each"):
        bot.act(state.view(1))


def test_what_would_give_a_false_score_there_is_refused():
    class Coin(cp.Agent):
        def act(self, view):
            return int(dice.integers(2))

    dice = np.random.default_rng(0)
    with pytest.raises(ValueError, match="different answers for the same view"):
        openspiel.policy("kuhn", Coin(cp.load("kuhn")))
    leduc = openspiel.load_game("leduc").new_initial_state().child(0).child(1)
    with pytest.raises(ValueError, match="this is for OpenSpiel's leduc_poker"):
        openspiel.policy("kuhn", "random").action_probabilities(leduc)


def test_a_bot_is_told_of_each_move_of_the_other_seat_once():
    class Listener(pyspiel.Bot):
        def restart(self):
            self.told = []

        def inform_action(self, state, player, action):
            self.told.append((player, action))

        def step(self, state):
            return 1

    game = cp.load("leduc")
    bot = Listener()
    play_game(game, [cp.agent("always-raise", game), cp.agent(bot, game)], seed=0, strict=True)
    assert [told for told in bot.told if told[0] >= 0] == [(0, 2), (0, 2)]


def test_other_games_are_refused():
    with pytest.raises(ValueError, match="OpenSpiel has no nogo; the bridge knows kuhn"):
        openspiel.policy("nogo", "random")
    with pytest.raises(ValueError, match="this is for OpenSpiel's kuhn_poker"):
        cp.agent(their_policies.TabularPolicy(pyspiel.load_game("kuhn_poker")), "leduc")


def test_the_roshambo_score_is_the_mean_less_the_worst_loss(monkeypatch):
    monkeypatch.setattr(pyspiel, "roshambo_bot_names", lambda: ["rockbot", "copybot"])
    found = openspiel.roshambo(lambda *_: "paper", games=2)
    assert found.returns == {"rockbot": 1000, "copybot": pytest.approx(-999, abs=2)}
    assert found.score == pytest.approx(-999, abs=3)
    with pytest.raises(ValueError, match="action"):
        openspiel.roshambo(lambda *_: 7, games=2)
    assert openspiel.roshambo("rockbot", games=2).returns["rockbot"] == 0


@pytest.mark.parametrize(
    ("name", "least"), [("rotatebot", 980), ("foxtrotbot", 400), ("marble", 200)]
)
def test_the_forecaster_finds_a_bots_habit(name, least):
    game = cp.load(roshambo.GAME)
    players = [roshambo.bot(name, 0), cp.agent("forecaster", game, seed=0)]
    assert play_game(game, players, seed=0, strict=True).returns[1] > least
