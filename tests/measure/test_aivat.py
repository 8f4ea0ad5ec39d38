"""AIVAT keeps the true mean, its intervals hold that mean, and it refuses what it cannot score."""

import functools

import numpy as np
import pytest

import counterplay as cp
from benchmarks.coverage import coverage
from counterplay.agents.luck.small_poker import SmallPokerEstimator
from counterplay.measure.aivat import aivat_pays
from counterplay.measure.known import NotKnownError
from counterplay.measure.result import interval_of_separate_games
from counterplay.support.errors import ForfeitError
from tests.helpers import first_legal, slow


class Quirky(cp.Agent):
    """It has a mixed policy of its own for every view, and never plays some actions there."""

    def __init__(self, game, seed):
        super().__init__(cp.load(game))
        self.seed = seed
        self.table = {}

    def policy(self, view):
        if view.infoset not in self.table:
            dice = np.random.default_rng([self.seed, *view.infoset.encode()])
            weights = dice.random(len(view.action_mask)) * view.action_mask
            weights[weights < 0.2 * weights.max()] = 0
            self.table[view.infoset] = weights / weights.sum()
        return self.table[view.infoset]


class Unknown(cp.Agent):
    """It plays as another agent does, and shows only its moves."""

    def __init__(self, inner):
        super().__init__(inner.game)
        self.inner = inner

    def act(self, view):
        return self.draw(view, self.inner.policy(view))


def endings(state, players, chance=1.0):
    """Every way in which the game can end, with its probability."""
    if state.is_terminal:
        yield state, chance
        return
    if state.is_chance:
        branches = state.chance_outcomes()
    else:
        (seat,) = state.to_move
        branches = enumerate(players[seat].policy(state.view(seat)))
    for edge, probability in branches:
        if probability:
            child = state.copy()
            child.apply_chance(edge) if state.is_chance else child.step(edge)
            yield from endings(child, players, chance * probability)


@functools.cache
def listed(spec):
    """A table of quirky agents, all of its games, and their probabilities."""
    game = cp.load(spec)
    players = [Quirky(game, seat) for seat in range(game.num_players)]
    states, chances = zip(*endings(game.new_state(explicit_chance=True), players), strict=True)
    return players, [cp.PlayedGame(0, [], state, [], []) for state in states], np.array(chances)


def nonsense(deals, actions):
    """A value function that is large, and has nothing to do with the returns."""
    position = deals @ np.arange(1, deals.shape[1] + 1) + 7 * sum(actions) + len(actions)
    return 50 * np.sin(position[:, None] * np.arange(1, deals.shape[1]))


def variance_of(scores, chances):
    return chances @ (scores - chances @ scores) ** 2


def all_scores(spec, known, values=None):
    """[game, seat]"""
    players, games, _ = listed(spec)
    estimator = SmallPokerEstimator(players[0].game, players, known)
    estimator.prepare({})
    estimator.values = values or estimator.values
    return np.array([played.returns - estimator.luck(played) for played in games])


@pytest.mark.parametrize("values", [None, nonsense])
@pytest.mark.parametrize(
    ("spec", "known"),
    [
        ("leduc", (True, False)),
        ("leduc", (False, True)),
        ("kuhn", (True, True)),
        ("kuhn:players=3", (False, True, False)),
        ("kuhn:players=3", (True, False, True)),
    ],
    ids=str,
)
def test_the_mean_over_all_games_is_exactly_the_true_one(spec, known, values):
    _, games, chances = listed(spec)
    returns = np.array([played.returns for played in games])
    scores = all_scores(spec, known, values)
    assert chances @ scores == pytest.approx(chances @ returns, abs=1e-9)
    ratios = variance_of(returns, chances) / (variance_of(scores, chances) + 1e-12)
    assert ratios[known.index(True)] < 1 if values else ratios[known.index(True)] > 3


def true_mean(game, players):
    """Of the first of two agents, over both seats."""
    means = []
    for seat, table in enumerate([players, players[::-1]]):
        games = endings(game.new_state(explicit_chance=True), table)
        means.append(sum(chance * state.returns[seat] for state, chance in games))
    return np.mean(means)


@functools.cache
def leduc_match():
    """The solved agent against an unknown one, and the true mean."""
    game = cp.load("leduc")
    solved = cp.agent("best", game)
    rival = cp.agent("medium", game)
    result = cp.match(game, [solved, Unknown(rival)], 4000, variance="aivat")
    return result, true_mean(game, [solved, rival])


def test_leduc_needs_a_tenth_of_the_hands():
    result, truth = leduc_match()
    low, high = result.interval[0]
    assert result.known == [True, False]
    assert low < truth < high
    assert result.real_returns.mean(axis=1).var() > 10 * result.returns.mean(axis=1).var()


def coverage_of_samples(result, deals):
    """Of the intervals of shorter matches, which are drawn from this one's deals."""
    scores = result.returns[:, :, 0].mean(axis=1)
    samples = np.random.default_rng(deals).choice(scores, (300, deals))
    intervals = [interval_of_separate_games(result.game, sample) for sample in samples]
    return coverage(intervals, scores.mean())


@pytest.mark.parametrize("deals", [10, 50, 200, 2000])
def test_intervals_cover_the_truth_at_every_size(deals):
    result, _ = leduc_match()
    assert coverage_of_samples(result, deals) >= 0.92


def test_an_interval_allows_for_scores_beyond_any_return():
    low, high = interval_of_separate_games(cp.load("kuhn"), np.array([5.0, 7.0, 6.0, 9.0]))
    assert low < 6.75 < high


@pytest.mark.parametrize("batches", [True, False])
def test_two_known_policies_give_the_exact_value(batches):
    game = cp.load("kuhn")
    players = [cp.agent("best", game), cp.agent("random", game)]
    result = cp.match(game, players, 10, variance="aivat", batches=batches)
    low, high = result.interval[0]
    assert result.mean[0] == pytest.approx(true_mean(game, players))
    assert high - low < 1e-3
    assert "AIVAT with the policy of best and random" in str(result)


def test_the_games_are_those_of_plain_play():
    games = []
    table = ["medium", first_legal]
    plain = cp.match("leduc", table, 60, variance="none")
    aivat = cp.match("leduc", table, 60, variance="aivat", on_game=games.append)
    assert (aivat.real_returns == plain.returns).all()
    assert (aivat.wins, aivat.losses) == (plain.wins, plain.losses)
    assert len({played.seed for played in games}) == 60
    assert aivat.returns.sum(axis=2) == pytest.approx(0, abs=1e-9)
    assert (cp.match("leduc", table, 60, variance="aivat").returns == aivat.returns).all()


@pytest.mark.parametrize(
    "spec", ["leduc:players=4", slow("leduc:players=3"), slow("kuhn:players=6")]
)
def test_a_bigger_table_agrees_with_a_long_plain_match(spec):
    game = cp.load(spec)
    rivals = [Unknown(cp.agent("always-call" if "leduc" in spec else "random", game))]
    rivals *= game.num_players - 1
    result = cp.match(game, ["random", *rivals], 300, variance="aivat")
    long = cp.match(game, ["random", *(rival.inner for rival in rivals)], 100_000)
    low, high = result.interval[0]
    assert low < long.mean[0] < high
    assert result.returns[:, :, 0].var() < result.real_returns[:, :, 0].var()


def test_equity_is_the_same_by_either_name():
    table = ["always-raise", "always-call"]
    old = cp.match("nolimit-holdem:stacks=300", table, 20, equity=True)
    new = cp.match("nolimit-holdem:stacks=300", table, 20, variance="equity")
    assert old.equity
    assert (old.returns == new.returns).all()


def test_a_forfeit_of_the_unknown_agent_counts_in_full():
    class Quitter(cp.Agent):
        def act(self, view):
            raise ForfeitError("gave up")

    result = cp.match("kuhn", ["best", Quitter], 400, variance="aivat", warn=False)
    low, high = result.interval[1]
    assert len(result.forfeits) == 400
    assert low <= result.game.min_return <= high


def sampling(observation, mask, dice=np.random.default_rng(0)):  # noqa: B008
    return np.eye(len(mask))[dice.choice(np.flatnonzero(mask))]


@pytest.mark.parametrize(
    ("game", "agents", "options", "message"),
    [
        ("rps", ["random"] * 2, {}, "is for the poker games, not rps"),
        ("kuhn", [first_legal] * 2, {}, "gives actions, not probabilities"),
        ("kuhn", [sampling] * 2, {}, "gives different answers for the same view"),
        ("kuhn", ["ismcts"] * 2, {}, "searches at random"),
        ("kuhn", ["random"] * 2, {"variance": "avat"}, "aivat"),
        ("kuhn", ["random"] * 2, {"variance": "none", "equity": True}, "give one"),
    ],
)
def test_what_cannot_be_scored_is_refused(game, agents, options, message):
    with pytest.raises(ValueError, match=message):
        cp.match(game, agents, 2, **{"variance": "aivat"} | options)


def test_an_agent_that_learns_during_the_match_is_refused():
    games = []

    def learner(observation, mask):
        return [1, 1 + len(games)]

    with pytest.raises(NotKnownError, match="changed that policy during the match"):
        cp.match("kuhn", [learner, first_legal], 10, variance="aivat", on_game=games.append)


@pytest.mark.parametrize(
    ("spec", "agents", "is_timed", "pays"),
    [
        ("leduc", [first_legal, "easy"], True, True),
        ("leduc", ["random", "easy"], False, False),  # in batches
        ("leduc", [first_legal, first_legal], False, False),
        ("kuhn:players=3", [first_legal, "random", "random"], False, False),
        ("limit-holdem", [first_legal, "blueprint"], False, True),
        ("limit-holdem", [first_legal, "blueprint"], True, False),
        ("limit-holdem", [first_legal, "resolve"], True, True),
        ("limit-holdem", [first_legal, "equity"], False, False),
        ("rps", [first_legal, "random"], False, False),
    ],
)
def test_where_it_pays(spec, agents, is_timed, pays):
    game = cp.load(spec)
    assert aivat_pays(game, [cp.agent(agent, game) for agent in agents], is_timed) == pays


def test_evaluate_uses_it_for_an_agent_that_plays_one_game_at_a_time():
    game = cp.load("kuhn")
    agent = Unknown(cp.agent("medium", game))
    truth = true_mean(game, [agent.inner, cp.agent("hard", game)])
    report = cp.evaluate(agent, game, games=1000, rungs=["hard"])
    _, low, high = report.results["hard"]
    duplicate_low, duplicate_high = cp.match(game, [agent, "hard"], 1000).interval[0]
    won, drawn, lost = report.pairings[0].record
    assert low < truth < high
    assert high - low < (duplicate_high - duplicate_low) / 2
    assert (won + lost, drawn) == (1000, 0)
    assert abs(won - lost) < 300
    assert "AIVAT took luck out of the results against hard." in report.notes
