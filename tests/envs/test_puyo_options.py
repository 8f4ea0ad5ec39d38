"""The rules of Tsu, given openings, fields as text, and the best chain."""

import copy
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import counterplay as cp
from counterplay.envs.puyo import best_chain, resolve
from counterplay.envs.puyo.notation import ACTION_NAMES
from tests.envs import plain_puyo
from tests.envs.test_puyo import FIRE, STAIRS, position, rows
from tests.helpers import played, slow


def as_rows(columns):
    return ["".join("".join(c).ljust(9, ".")[row] for c in columns) for row in range(8, -1, -1)]


@pytest.mark.parametrize("games", [300, slow(10_000)])
def test_the_rules_of_tsu_match_the_plain_version(games):
    """Random play seldom clears a whole field, so most of these games begin near that."""
    dice = random.Random(0)
    events = Counter()
    for seed in range(games):
        columns = dice.choices(["", "R,R,,,,", ",,RR,,,", ",RRRG,GGGB,BBB,,"], k=2)
        game = cp.load(
            "puyo",
            offset=seed % 4 != 1,
            all_clear=seed % 4 != 2,
            scoring=dice.choice(["original", "tsu"]),
            start=[as_rows(side.split(",")) if side else "" for side in columns],
            first_pairs=dice.choice(["", "RR", "RR GG GG", "RR RR RR RR"]),
        )
        events.update(plain_puyo.compare(game, seed, dice.choice, columns))
    assert min(events["offset"], events["bonus"]) > games / 30


@pytest.mark.parametrize(
    ("ready", "pending", "after"),
    [(6, 5, ([0, 0], [0, 3])), (6, 20, ([0, 0], [12, 0])), (20, 5, ([6, 0], [5, 0]))],
)
def test_a_chain_of_14_cancels_ready_and_then_pending_nuisance(ready, pending, after):
    counts = {"ready": [ready, 0], "pending": [pending, 0], "wait": [0, 3]}
    state = position(STAIRS[3], game="puyo:offset=true", **counts)
    state.play(FIRE, "pass")
    assert (state.record["ready"].tolist(), state.record["pending"].tolist()) == after


def test_two_chains_of_one_turn_cancel_alike_in_either_seat():
    for order in 1, -1:
        state = position(*[STAIRS[3], STAIRS[4]][::order], game="puyo:offset=true")
        state.play(FIRE, FIRE)
        assert state.record["pending"].tolist() == [32 - 14, 0][::order]


def test_an_empty_field_adds_thirty_to_the_next_chain_alone():
    state = played("puyo:all_clear=true,first_pairs=RR+RR+GG+GG+BB+BB", "1U 1U", "2U 6U")
    assert state.record["pending"].tolist() == [0, 0]
    assert "seat 0, all clear" in str(state)
    for move in "pass 1U", "pass 6U", "1U 1U", "2U 6U":
        state.play(move)
    assert state.record["pending"].tolist() == [0, 31]


def test_a_game_begins_with_the_given_fields_and_pairs():
    written = "\ufeff\r\n| . g p . . . |\r\n" + "| _ r g p - - |\r\n" * 3
    game = cp.load("puyo", start=[written, "#@N..."], first_pairs="yr, pp")
    assert game.spec == "puyo:start=.GB.../.RGB../.RGB../.RGB..+OOO...,first_pairs=YR+BB"
    state = cp.load(game.spec).new_state(0)
    assert rows(state, 0)[-4:] == STAIRS[3]
    assert "pairs YR BB" in str(state)
    state.play(FIRE, "6U")
    assert state.record["chain"].tolist() == [3, 0]
    assert cp.load("puyo", start=["", "......"], first_pairs="") == cp.load("puyo")


def test_sixty_pairs_can_be_given_and_agents_know_them():
    from counterplay.envs.puyo.rules import future_pair

    numbers = [index * 7 % 16 for index in range(60)]
    game = cp.load("puyo", first_pairs=["RGBY"[n // 4] + "RGBY"[n % 4] for n in numbers])
    stream = cp.agent("random", game).stream
    assert [future_pair(game.rules, index, stream) for index in range(60)] == numbers


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": ["", "RRRR.."]}, "seat 1: .* would have cleared"),
        ({"start": ["..O.../" * 8, ""]}, "lost already"),
        ({"start": ["RG...."]}, "each of the 2 seats"),
        ({"start": ["RGBY..", ""], "first_pairs": "PP"}, "4 colours"),
        ({"first_pairs": "RG B"}, "a pair is two"),
        ({"first_pairs": "RO"}, "a pair is two"),
        ({"first_pairs": "RG" * 61}, "at most 60"),
    ],
)
def test_a_bad_opening_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cp.load("puyo", **options)


def test_purple_stays_purple():
    assert resolve("P.....\nRRRRPB").after == ["......", "P...PB"]


def plain_lines(player, pairs):
    """(score, moves) of every line that stays alive."""
    for action in player.legal() if pairs else ():
        after = copy.deepcopy(player)
        for column, which in plain_puyo.PLACEMENTS[action]:
            after.columns[column].append(pairs[0][which])
        _, score = plain_puyo.resolve(after.columns, "original")
        if len(after.columns[2]) < 8:
            yield score, [ACTION_NAMES[action]]
            for later_score, later in plain_lines(after, pairs[1:]):
                yield later_score, [ACTION_NAMES[action], *later]


@settings(max_examples=15)
@given(
    st.lists(st.text("RRGGBO", max_size=7), min_size=6, max_size=6),
    st.lists(st.text("RGB", min_size=2, max_size=2), max_size=2),
)
def test_the_best_chain_is_that_of_trying_every_line(columns, pairs):
    columns = [list(column) for column in columns]
    plain_puyo.resolve(columns, "original")
    lines = [(0, []), *plain_lines(plain_puyo.Player(columns), pairs)]
    score, moves = max(lines, key=lambda line: (line[0], -len(line[1])))
    found = best_chain(as_rows(columns), pairs)
    assert (found.score, len(found.moves)) == (score, len(moves))
    assert (found.score, found.moves) in lines
