import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import counterplay as cp
from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo import resolve
from counterplay.envs.puyo.notation import parse_field, rows_of
from counterplay.kernels import rng
from tests.envs import plain_puyo
from tests.helpers import played, random_game, records, slow

PASS = 22
STAIRS = {
    3: [".GB...", ".RGB..", ".RGB..", ".RGB.."],
    4: [".GBY..", ".RGBY.", ".RGBY.", ".RGBY."],
    5: [".GBYR.", ".RGBYR", ".RGBYR", ".RGBYR"],
}
FIRE = "1D"  # with the pair YR, it drops the red one beside the stairs


def position(first=(), second=(), pairs="YR", game="puyo", **counts):
    """A state with these fields, in which every pair is the same."""
    game = cp.load(game)
    data = np.array([game.new_state(0).record])
    data["field"][0] = [parse_field(list(rows)) for rows in (first, second)]
    data["pairs"], data["drawn"] = 4 * "RGBY".index(pairs[0]) + "RGBY".index(pairs[1]), 50
    for name, values in counts.items():
        data[name] = values
    return cp.State(game, data, rng.new_stream(0))


def rows(state, seat):
    return rows_of(fields.load(state.record["field"][seat]))


def nuisance(state, seat):
    return "".join(rows(state, seat)).count("O")


def test_recorded_chains():
    cases = records("puyo-chains.jsonl")
    assert len(cases) == 200
    for case in cases:
        assert resolve(case["field"], "tsu") == (case["chains"], case["score"], case["after"])


@given(
    st.lists(st.text("RRGGBYO", max_size=9), min_size=6, max_size=6),
    st.sampled_from(["original", "tsu"]),
)
def test_any_field_resolves_as_by_flood_fill(columns, scoring):
    def as_rows(columns):
        return ["".join("".join(c).ljust(9, ".")[row] for c in columns) for row in range(8, -1, -1)]

    result, columns = resolve(as_rows(columns), scoring), [list(column) for column in columns]
    assert result == (*plain_puyo.resolve(columns, scoring), as_rows(columns))


@pytest.mark.parametrize("scoring", ["original", "tsu"])
@pytest.mark.parametrize("games", [500, slow(5000)])
def test_random_games_match_the_plain_version(scoring, games):
    game, choice = cp.load("puyo", scoring=scoring), random.Random(scoring).choice
    for seed in range(games):
        plain_puyo.compare(game, seed, choice)


def test_nothing_connects_or_clears_in_the_hidden_row_but_it_falls():
    tower = [
        "R.....",
        "R.....",
        "R.....",
        "R.....",
        "G.....",
        "B.....",
        "G.....",
        "B.....",
        "G.....",
    ]
    assert resolve(tower).chains == 0
    assert resolve(["O.....", *tower[:8]]).after[4] == "O....."
    falls_into_a_group = [
        "R.....",
        "R.....",
        "R.....",
        "R.....",
        "B.....",
        "Y.....",
        "B.....",
        "Y.....",
        "GGGG..",
    ]
    assert resolve(falls_into_a_group).chains == 2


def test_the_bonus_is_clamped_at_both_ends():
    assert resolve(["RRRR.."]).score == 40
    ten = parse_field(["RRRRR.", "GGGGG."])
    assert fields.link_score(ten, fields.clearing(ten), 7, 0) == 100 * (512 + 3 + 2 + 2)
    assert fields.link_score(ten, fields.clearing(ten), 8, 0) == 100 * 999


@pytest.mark.parametrize(("links", "sent"), [(3, 14), (4, 32), (5, 69)])
def test_a_chain_waits_its_length_plus_one_and_lands_a_turn_later(links, sent):
    state = position(STAIRS[links])
    state.play(FIRE, "6D")
    assert state.record["pending"].tolist() == [0, sent]
    for move in ["1U", "3D", "5U", "1D", "3U", "5D"][: links + 1]:
        assert (state.legal_actions(0), nuisance(state, 1)) == ([PASS], 0)
        state.play("pass", move)
    assert (state.record["ready"][1], nuisance(state, 1)) == (sent, 0)
    assert PASS not in state.legal_actions(0)
    state.play("6U", "2U")
    assert 0 < nuisance(state, 1) == sent - state.record["ready"][1]


def test_the_remainder_carries():
    state = position([".RRR.."], [".RRR.."], remainder=[29, 30])
    state.play(FIRE, FIRE)
    assert (state.record["pending"].tolist(), state.record["remainder"].tolist()) == (
        [1, 0],
        [69, 0],
    )


def test_at_most_thirty_fall_in_a_turn_and_those_that_do_not_fit_stay_ready():
    state = position(second=["O....."] * 8, ready=[45, 30])
    state.play("6U", "6U")
    assert (nuisance(state, 0), nuisance(state, 1)) == (30, 8 + 26)
    assert state.record["ready"].tolist() == [15, 4]


def test_both_get_their_odd_nuisance_in_the_same_columns():
    state = position(ready=[3, 3])
    state.play("1U", "1U")
    assert rows(state, 0) == rows(state, 1)
    orders = [[fields.column_order(turn) >> 3 * p & 7 for p in range(6)] for turn in range(1, 1001)]
    assert all(sorted(order) == [0, 1, 2, 3, 4, 5] for order in orders)
    assert stats.chisquare(list(Counter(order[0] for order in orders).values())).pvalue > 0.001


def test_chains_do_not_offset_and_nothing_falls_on_a_waiting_player():
    state = position(STAIRS[3], STAIRS[4], ready=[6, 0])
    state.play(FIRE, FIRE)
    assert (state.record["pending"].tolist(), state.record["ready"].tolist()) == ([32, 14], [6, 0])
    assert nuisance(state, 0) == 0


def test_deaths_and_the_turn_limit():
    high = ["..O..."] * 6
    for moves, returns in {"3U 3U": (0, 0), "3U 1U": (-1, 1), "1U 3U": (1, -1)}.items():
        state = position(high, high)
        state.play(moves)
        assert (state.is_terminal, state.returns) == (True, returns)
    state = played("puyo:max_turns=2", "1U 1U", "2U 2U")
    assert (state.is_terminal, state.returns) == (True, (0, 0))


def test_a_buried_player_lives_until_the_wait_is_over():
    state = position(["..O..."] * 8, wait=[2, 0])
    state.play("pass", "1U")
    assert not state.is_terminal
    state.play("pass", "6U")
    assert state.returns == (-1, 1)


def test_a_pass_with_a_pair_in_hand_or_a_pair_that_does_not_fit_is_illegal():
    state = position(["O....."] * 8)
    for move in "pass", "1U":
        with pytest.raises(cp.IllegalActionError, match=f"{move}.* is illegal for seat 0"):
            state.play(move, "1U")
    state.play("1R", "1U")
    assert rows(state, 0)[0] == "Y....."


def test_the_observations_planes():
    state = position(
        ["O.....", "G....B"], pairs="YR", turns=10, ready=[30, 0], pending=[0, 2000], wait=[0, 7]
    )
    own, other = state.observation(0), state.observation(1)
    assert np.argwhere(own[:10]).tolist() == [[1, 0, 0], [2, 0, 5], [4, 1, 0]]
    assert np.array_equal(other[5:10], own[:5])
    assert (own[10:] == own[10:, :1, :1]).all()
    assert own[10:42, 0, 0].tolist() == [0, 0, 0, 1, 1, 0, 0, 0] * 4
    assert own[42:, 0, 0].tolist() == pytest.approx([0.1, 0.5, 0, 0, 0, 1, 0.5])
    assert np.array_equal(other[43:46], own[46:])


def test_samples_keep_the_pairs_that_either_has_seen_and_redraw_the_rest():
    state = next(
        s
        for s in random_game("puyo", 1)
        if np.ptp(s.record["placed"]) >= 2 and not s.record["wait"].any()
    )
    shown = state.record["placed"].max() + 2
    assert not state.view(0).data()["pairs"][0, shown:].any()
    following = set()
    for seed in range(150):
        sample = state.view(int(state.record["placed"].argmin())).sample_state(seed)
        assert sample.record == state.record
        sample.step(sample.legal_actions(0)[0], sample.legal_actions(1)[0])
        following.add(sample.record["pairs"][shown])
    assert len(following) == 16


def test_a_fixed_sequence_is_the_same_in_every_game_and_sample():
    def pairs(state):
        for column in "135":
            state.play(f"{column}U", f"{column}U")
        return state.record["pairs"][:5].tolist()

    fixed = "puyo:pairs=fixed,sequence=3"
    expected = pairs(played(fixed, seed=1))
    assert expected == pairs(played(fixed, seed=2)) == pairs(played(fixed).view(0).sample_state(9))
    assert expected != pairs(played("puyo:pairs=fixed"))
    with pytest.raises(ValueError, match="needs pairs=fixed"):
        cp.load("puyo:sequence=3")


@pytest.mark.parametrize(
    ("field", "message"),
    [
        (["RRRR."], "5 cells, but a field is 6 wide"),
        (["RRXR.."], "unknown letter 'X'"),
        (["R.....", ".G...."], "row 2 from the bottom.*floating puyo in column 1"),
        (["......"] * 10, "at most 9 rows"),
        ([7], "a text or a list"),
    ],
)
def test_bad_fields_are_named(field, message):
    with pytest.raises((ValueError, TypeError), match=message):
        resolve(field)


def test_rows_read_alike_in_any_case_and_with_line_ends():
    assert resolve(["g.....\r\n", "rrrr..\n"]) == (1, 40, ["......", "G....."])


def test_the_animation_shows_drops_links_and_falling_nuisance(tmp_path):
    state = position(STAIRS[3], ready=[0, 12])
    before = state.record
    state.play(FIRE, "1U")
    frames = list(state.game.frames(before, state.played[0], state.record))
    assert len({picture.tobytes() for picture, _ in frames}) >= 4 + 3 * 3
    assert frames[-1][0] == state.game.picture(state.record)
    games = []
    cp.match("puyo:max_turns=3", ["random", "random"], 2, on_game=games.append)
    cp.save_gif(games[0], tmp_path / "game.gif")
    assert Image.open(tmp_path / "game.gif").n_frames > 9
