from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import counterplay as cp
from counterplay.measure import referee
from counterplay.measure.intervals import mean_interval
from tests.helpers import first_legal, played


def always_raise(observation, mask):
    return 2 if mask[2] else 1


class Batched:
    def __init__(self, function):
        self.function = function

    def policy_batch(self, observations, masks):
        return np.eye(masks.shape[1])[[self.function(None, mask) for mask in masks]]


def test_a_deterministic_agent_against_itself_scores_exactly_zero():
    result = cp.match("leduc", [always_raise, always_raise], games=400)
    assert result.mean == [0, 0]
    assert (
        -0.3 < result.interval[0][0] < 0 < result.interval[0][1] < 0.3
    )  # a rare deal could differ
    assert cp.match("nogo", [first_legal, first_legal], games=10).distinct == 1


@pytest.mark.parametrize("spec", ["leduc", "leduc:players=3"])
def test_games_side_by_side_equal_games_one_by_one(spec):
    agents = [always_raise, first_legal, always_raise][: cp.load(spec).num_players]
    slow, fast = cp.match(spec, agents, 300, 5), cp.match(spec, [*map(Batched, agents)], 300, 5)
    assert np.array_equal(slow.returns, fast.returns)
    assert slow.distinct == fast.distinct


def test_every_agent_gets_every_seat_on_the_same_cards_and_is_reset():
    class Spy(cp.Agent):
        resets = 0

        def act(self, view):
            return 1

        def reset(self, seed=None):
            self.resets += 1

    spy, games = Spy(cp.load("kuhn:players=3")), []
    result = cp.match(spy.game, [spy, "random", first_legal], games=5, on_game=games.append)
    assert result.games == spy.resets == 6
    assert [game.players.index("Spy") for game in games] == [0, 2, 1] * 2
    assert len({game.state.record["cards"].tobytes() for game in games[:3]}) == 1


@pytest.mark.parametrize(
    ("spec", "agents", "games"),
    [
        ("leduc", ["cfr+:iterations=20", "random"], 400),
        ("nogo:size=3", ["cfr:iterations=1", "random"], 100),
    ],
)
@pytest.mark.slow  # it plays all 1,000 matches, where test_coverage.py draws them from one
def test_intervals_cover_the_truth(spec, agents, games):
    agents = [cp.agent(agent, spec) for agent in agents]
    truth = cp.match(spec, agents, 400_000, seed=10**6).mean[0]
    intervals = [cp.match(spec, agents, games, seed).interval[0] for seed in range(1000)]
    assert 0.93 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.97


def test_the_interval_is_students_in_the_middle_and_stays_honest_at_a_sweep():
    samples = np.random.default_rng(0).normal(size=50_000)
    student = stats.t.interval(0.95, 49_999, samples.mean(), stats.sem(samples))
    assert mean_interval(samples, -13, 13) == pytest.approx(student, abs=1e-4)
    exact = stats.binomtest(10, 10).proportion_ci()
    assert mean_interval(np.ones(10), 0, 1) == pytest.approx((exact.low, 1))


def test_matches_repeat_with_a_seed():
    first, again, other = (
        cp.match("nogo:size=4", ["uct:simulations=20", "random"], 20, s) for s in (1, 1, 2)
    )
    assert np.array_equal(first.fingerprints, again.fingerprints)
    assert not np.array_equal(first.fingerprints, other.fingerprints)


def test_an_illegal_action_forfeits_visibly():
    with pytest.warns(UserWarning, match="forfeits"):
        result = cp.match("nogo", [lambda *_: 0, "random"], games=4)
    assert result.mean == [-1, 1]
    assert "forfeited 4" in str(result)
    assert "A1" in result.forfeits[0].reason
    with pytest.raises(cp.IllegalActionError):
        cp.match("nogo", [lambda *_: 0, "random"], illegal="raise")


def test_ctrl_c_keeps_the_finished_deals():
    def stop_after_five(game, seen=[]):  # noqa: B006
        seen.append(game)
        if len(seen) == 5:
            raise KeyboardInterrupt

    with pytest.raises(cp.Interrupted) as stop:
        cp.match("kuhn", ["random", "random"], on_game=stop_after_five)
    assert stop.value.partial.games == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["random"],), "list of 2 agents"),
        ((["random"] * 2, 0), "games must be"),
        ((["random"] * 2, 2, -1), "seed"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cp.match("kuhn", *arguments)


def test_looking_at_the_games_does_not_change_them():
    games, agents = [], ["cfr+:iterations=5", "random"]
    watched = cp.match("leduc", agents, 200, on_game=games.append)
    assert np.array_equal(watched.returns, cp.match("leduc", agents, 200).returns)
    assert [game.returns[game.players.index("random")] for game in games] == watched.returns[
        ..., 1
    ].ravel().tolist()
    assert (
        played("leduc", *games[7].state.history, seed=games[7].seed).record == games[7].state.record
    )


def test_a_clock_is_shown_to_the_agents_and_enforced(monkeypatch):
    now, shown = [0.0], []
    monkeypatch.setattr(referee, "time", SimpleNamespace(perf_counter=lambda: now[0]))

    class Slow(cp.Agent):
        def act(self, view):
            shown.append(view.time_left)
            now[0] += 4
            return view.legal_actions()[0]

    with pytest.warns(UserWarning, match="ran out of time"):
        result = cp.match("nogo", [Slow, "random"], 2, clock=10)
    assert (shown, result.mean, result.seconds.tolist()) == ([10, 6, 2] * 2, [-1, 1], [24, 0])
