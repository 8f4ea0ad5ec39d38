"""Version 2 of the ladders: its names, its spacing, and its frozen play."""

import itertools
import json

import numpy as np
import pytest

import counterplay as cp
from benchmarks import levels as calibration
from benchmarks.ladders import SITTING
from benchmarks.strength import share_of, share_of_sittings
from counterplay.agents.ladders.network_levels import Level
from counterplay.arena.ratings import Rating
from counterplay.core import registry
from counterplay.support import options, spec
from tests.agents.test_ladder_version_one import IDLE
from tests.frozen import levels, rungs
from tests.helpers import slow

FROZEN = sorted(levels.FOLDER.glob("*.jsonl"))
# A network refuses the options of playouts, and these are for a Gumbel root or without RAVE.
IDLE_WITH_NETWORK = {"playout", "priors", "expand_after", "considered", "worlds", "rave_bias"}


@pytest.mark.parametrize(
    "path",
    [slow(path) if "nolimit" in path.stem else path for path in FROZEN],
    ids=lambda path: path.stem,
)
def test_the_levels_play_as_they_did(path):
    game = levels.GAMES[path.stem]
    frozen = json.loads(path.read_text().splitlines()[1])["policies"]
    assert list(cp.ladder(game, version=2)) == ["level0", *frozen]
    for level in frozen:
        rungs.assert_plays_as_frozen(path, game, level, version=2)


@pytest.mark.parametrize("game", [*levels.GAMES.values(), "limit-holdem:players=3"])
def test_a_level_leaves_no_option_to_its_default(game):
    for written in cp.ladder(game, version=2).values():
        name, given = spec.parse(written)
        if name == "noisy":
            assert set(given) == {"agent", "noise"}
            name, given = spec.parse(given["agent"])
        if name == "mixture":  # of random play and a higher level
            assert set(given["agents"]) <= set(cp.ladder(game, version=2).values())
            continue
        left_out = set(options.parameters(registry.AGENTS[name])) - set(given)
        if given.get("simulations") == "0":
            assert {"version", "temperature"} <= set(given)
        else:
            assert left_out <= IDLE | (IDLE_WITH_NETWORK if name == "alphazero" else {"rave_bias"})


def test_four_levels_have_names_and_best_is_the_top():
    ladder = cp.ladder("leduc", version=2)
    assert list(ladder) == [f"level{number}" for number in range(11)]
    assert list(ladder.aliases.values()) == ["level0", "level3", "level5", "level8", "level10"]
    assert ladder["random"] == "random"
    by_name, by_number = (cp.exploitability("leduc", name) for name in ("hard:version=2", "level8"))
    assert by_name == by_number != cp.exploitability("leduc", "hard")


@pytest.mark.parametrize(
    ("agent", "game", "message"),
    [
        ("level8", "kuhn", "has level0 to level7 only"),
        ("level1:version=1", "kuhn", "has no levels, only random, easy"),
        ("best:version=3", "puyo", "has version 1 and 2 only, not 3"),
        ("level8", "limit-holdem", "has level0 to level7 only"),
        ("level1", "rps", "go by exploitability; it has level0"),
        ("noisy:noise=2", "kuhn", "noise"),
    ],
)
def test_a_level_that_does_not_exist_is_refused(agent, game, message):
    with pytest.raises(ValueError, match=message):
        cp.agent(agent, game)


def test_a_levels_name_cannot_be_taken():
    with pytest.raises(ValueError, match="built-in"):
        cp.register_agent("level3", cp.Agent)


@pytest.mark.parametrize("game", ["kuhn", "leduc", "kuhn:players=3"])
def test_each_poker_level_is_less_exploitable(game):
    steps = np.diff([cp.exploitability(game, level) for level in cp.ladder(game, version=2)])
    assert (steps < 0).all()


@pytest.mark.parametrize("game", ["kuhn", "leduc"])
def test_a_poker_level_wins_about_three_sittings_of_four(game):
    for lower, higher in itertools.pairwise(cp.ladder(game, version=2)):
        result = cp.match(game, [higher, lower], 1000 * SITTING)
        assert 0.65 < share_of_sittings(result, SITTING).value < 0.85


def test_always_raising_loses_to_hard():
    def raises(observation, mask):
        return int(np.flatnonzero(mask)[-1])

    assert cp.match("leduc", [raises, "hard:version=2"], 4000).interval[0][1] < 0


@pytest.mark.slow  # the quick tests hold the levels to their frozen play
@pytest.mark.parametrize("game", ["limit-holdem", "nolimit-holdem:stacks=1000"])
def test_a_script_does_worse_and_worse_up_the_levels_of_holdem(game):
    def won_from(level):
        return cp.match(game, ["equity:samples=20", level], 10_000, variance="equity").interval[0]

    first, middle, last = map(won_from, ["level0", "level2", "level6"])
    assert first[0] > middle[1] > middle[0] > last[1]


@pytest.mark.slow
def test_each_habit_in_rock_paper_scissors_is_found_by_the_next_level():
    game = "rps:rounds=100"
    _, *with_habits = cp.ladder(game, version=2)
    for lower, higher in itertools.pairwise(with_habits):
        assert 0.65 < share_of(cp.match(game, [higher, lower], 400)).value < 0.85


@pytest.mark.parametrize("level", ["level1", "medium:version=2", "hard:version=2"])
def test_nogo_levels_vary_their_play_on_any_board(level):
    def first_legal(observation, mask):
        return int(mask.argmax())

    result = cp.match(levels.GAMES["own-holes"], [level, first_legal], 10)
    assert result.distinct >= 7


@pytest.mark.parametrize("game", ["puyo", "puyo:offset=true"])
def test_each_of_puyos_quick_levels_beats_the_one_below(game):
    above_random = list(cp.ladder(game, version=2).values())[1:]
    bare = ["random", *(level for level in above_random if "simulations=0," in level)]
    assert len(bare) == 4
    for lower, higher in itertools.pairwise(bare):
        assert 0.55 < share_of(cp.match(game, [higher, lower], 100)).value < 0.95


def test_noise_is_apart_from_the_inner_agents_own_draws():
    class Coin(cp.Agent):
        def act(self, view):
            return self.draw(view, [0.5, 0.5, 0])

    agent = cp.agent("noisy", "rps", agent=Coin(), noise=0.6)
    view = agent.game.new_state().view(0)
    moves = []
    for seed in range(2000):
        agent.reset(seed)
        moves.append(agent.act(view))
    assert np.bincount(moves) / 2000 == pytest.approx([0.4, 0.4, 0.2], abs=0.03)


def test_calibration_spaces_levels_evenly():
    def steps_of(table):
        strengths = [6 * np.log1p(calibration.dial_of(level)) for level in table]
        shares = calibration.expit(np.diff([0, *strengths]))
        return [calibration.Step(Rating(share, share, share), 1000, 1000) for share in shares]

    top = Level(3200, 0)
    table = [Level(0, 4), Level(0, 1), Level(50, 0), top]
    assert any(step.is_wrong for step in steps_of(table))
    for _ in range(3):
        table = calibration.respaced(table, steps_of(table))
    assert all(step.is_right for step in steps_of(table))
    assert table[-1] == top
