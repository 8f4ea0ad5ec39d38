"""Specs, options, moves and ranges."""

import itertools
import json

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import counterplay as cp
from counterplay.core import registry
from counterplay.envs.holdem.cards import HAND_CARDS
from counterplay.envs.holdem.ranges import parse_range
from counterplay.support import options
from tests.fuzz.inputs import (
    CASES,
    DECK,
    GAPS,
    ODD_VALUES,
    ODD_WORDS,
    RANKS,
    SEEDS,
    damaged,
    first_move,
    refusing,
)
from tests.helpers import ENV_IDS, played, random_game


@st.composite
def spelt(draw, name, values):
    """A spec as someone might type it: in any order, with spaces, and lists in either form."""
    parts = []
    for key in draw(st.permutations(list(values))):
        value = values[key]
        if isinstance(value, list):
            value = draw(st.sampled_from(["+".join(map(str, value)), json.dumps(value)]))
        parts.append(f"{draw(GAPS)}{key}={draw(GAPS)}{value}")
    return f"{draw(CASES)(name)}:{','.join(parts)}"


@given(st.integers(1, 9), st.lists(st.integers(-99, 99), min_size=6, max_size=6), st.data())
def test_a_valid_matrix_game_pays_what_its_spec_says(rounds, payoffs, data):
    assume(any(payoffs))
    matrix = [payoffs[:3], payoffs[3:]]
    game = cp.load(data.draw(spelt("rps", {"rounds": rounds, "matrix": json.dumps(matrix)})))
    for row, column in itertools.product(range(2), range(3)):
        state = played(game, *[f"{row} {column}"] * rounds)
        assert state.is_terminal
        assert state.returns[0] == rounds * matrix[row][column]


@given(st.integers(3, 9), st.integers(3, 9), st.data())
def test_a_valid_board_has_the_size_and_holes_of_its_spec(width, height, data):
    points = [f"{column}{row + 1}" for row in range(height) for column in "ABCDEFGHJ"[:width]]
    holes = data.draw(st.lists(st.sampled_from(points), min_size=1, max_size=4, unique=True))
    values = {"width": width, "height": height, "holes": holes}
    game = cp.load(data.draw(spelt("nogo", values)))
    assert game.observation_shape[1:] == (height, width)
    open_points = set(map(game.action_name, game.new_state(0).legal_actions()))
    assert open_points <= set(points) - set(holes)
    assert len(points) - len(holes) - len(open_points) <= 2  # corners that holes wall in


@given(st.lists(st.integers(30, 900), min_size=3, max_size=6), st.integers(1, 5), st.data())
def test_a_valid_table_has_the_stakes_of_its_spec(stacks, small, data):
    ante = data.draw(st.integers(0, 5))
    big = data.draw(st.integers(small + 1, 20))
    values = {"stacks": stacks, "blinds": [small, big], "antes": ante}
    game = cp.load(data.draw(spelt("nolimit-holdem", values)))
    assert list(game.rules.stacks[: game.num_players]) == stacks
    walk = played(game, *["f"] * (len(stacks) - 1))
    gains = [-small - ante, small + ante * (len(stacks) - 1)] + [-ante] * (len(stacks) - 2)
    assert walk.returns == pytest.approx([gain / big for gain in gains])


@example("leduc:players=4")
@given(
    damaged(
        "rps:rounds=3,matrix=[[1,-1],[-1,1]]",
        "leduc:players=3",
        "nogo:width=4,height=3,holes=A1+B2",
        "puyo:scoring='tsu',pairs=fixed,sequence=3,max_turns=9",
        "nolimit-holdem:blinds=1+2,antes=1,stacks=20+7+90,menu=0.5+2,min_bet=2,rounds=3",
        "limit-holdem:players=3,bets=2+4,stacks=9",
        "limit-holdem:posted=1+2+4+-2,antes=3,stacks=2+9+30+30,dead_antes=true,open_folds=true",
    )
)
def test_game_specs(text):
    with refusing():
        *_, end = random_game(text, 0)
        assert cp.load(end.game.spec) == end.game
        assert abs(sum(end.returns)) <= 1e-9 * end.game.max_return


@given(st.integers(1, 40), st.floats(0, 3), st.data())
def test_valid_options_reach_an_agent(count, number, data):
    text = data.draw(spelt("uct", {"simulations": count, "exploration": number}))
    searcher = cp.agent(text, "nogo:size=4")
    assert searcher.settings.exploration == number
    assert searcher.search(searcher.game.new_state(0).view(0)).simulations == count
    from_text = cp.agent(data.draw(spelt("dcfr", {"iterations": count, "alpha": number})), "kuhn")
    assert from_text.info["iterations"] == count
    solved = cp.solve("kuhn", "dcfr", count, alpha=number)
    view = solved.game.new_state(0).view(0)
    assert from_text.policy(view).tolist() == solved.policy(view).tolist()


@st.composite
def odd_options(draw):
    spec, game = draw(
        st.sampled_from(
            [
                ("mcts:simulations=9", "nogo:size=4"),
                ("beam:width=2", "puyo"),
                ("predictor:order=1", "rps:rounds=3"),
                ("equity:samples=2", "limit-holdem"),
                ("lbr:against=always-call", "limit-holdem"),
                *((f"{name}:iterations=2", "kuhn") for name in ("dcfr", "mccfr", "rnr", "subgame")),
            ]
        )
    )
    name = draw(st.sampled_from(list(options.parameters(registry.AGENTS[spec.split(":")[0]]))))
    return spec, game, name, draw(st.sampled_from(ODD_WORDS + ODD_VALUES))


@example(("predictor:order=1", "rps:rounds=3", "order", "0"))
@given(odd_options())
def test_agents_options(case):
    spec, game, name, value = case
    if value not in (None, "none"):  # that can lift a limit
        with refusing():
            first_move(cp.agent(spec, game, **{name: value} if name != "seed" else {}), game)


@given(st.sampled_from(list(ENV_IDS)), SEEDS, CASES, GAPS)
def test_valid_moves_replay_their_game(game, seed, case, gap):
    *_, end = random_game(game, seed)
    again = played(game, *(f"{gap}{case(move)}{gap}" for move in end.history), seed=seed)
    assert again.is_terminal
    assert (again.returns, again.history) == (end.returns, end.history)


@given(st.integers(200, 10_000), CASES)
def test_a_valid_amount_is_the_amount_that_is_bet(amount, case):
    state = played("nolimit-holdem", case(f"cbr {amount}"))
    assert state.record["bet"][:2].tolist() == [100, amount]


@example("nolimit-holdem", "cbr  0235")
@given(st.sampled_from(list(ENV_IDS)), damaged("cbr 235", "E9", "3U 1L", "rock paper", "0.5 pot"))
def test_moves(game, text):
    state = cp.load(game).new_state(0)
    with refusing():
        state.play(text)
        return
    assert state.record.tobytes() == cp.load(game).new_state(0).record.tobytes()


@st.composite
def range_items(draw):
    """An item of a range, and the classes of hands that it means, such as AKs and QQ."""
    low, middle, high = sorted(draw(st.permutations(range(13)))[:3])
    kind = draw(st.sampled_from("so"))
    pairs = [rank * 2 for rank in RANKS]
    kickers = [f"{RANKS[high]}{rank}{kind}" for rank in RANKS[:high]]
    either = RANKS[high] + RANKS[low]
    meanings = {
        pairs[low]: [pairs[low]],
        f"{pairs[low]}+": pairs[low:],
        f"{pairs[high]}-{pairs[low]}": pairs[low : high + 1],
        either: [f"{either}s", f"{either}o"],
        kickers[low]: [kickers[low]],
        f"{kickers[low]}+": kickers[low:],
        f"{kickers[middle]}-{kickers[low]}": kickers[low : middle + 1],
    }
    return draw(st.sampled_from(list(meanings.items())))


def class_of(hand):
    low, high = (DECK[card] for card in sorted(hand))
    if low[0] == high[0]:
        return low[0] * 2
    return high[0] + low[0] + ("s" if low[1] == high[1] else "o")


@given(st.lists(st.tuples(range_items(), st.integers(1, 100)), min_size=1), CASES, GAPS, st.data())
def test_a_valid_range_gives_each_hand_its_last_weight(items, case, gap, data):
    parts = []
    weights = {}
    for (item, classes), percent in items:
        forms = [f"{item}:{percent / 100}", f"{item}:{percent}%", f"[{percent}]{item}[/{percent}]"]
        parts.append(item if percent == 100 else data.draw(st.sampled_from(forms)))
        weights |= dict.fromkeys(classes, percent / 100)
    expected = [weights.get(class_of(hand), 0) for hand in HAND_CARDS.tolist()]
    assert parse_range(case(f",{gap}".join(parts))).tolist() == expected


@example("QQ+,,AKs")
@given(damaged("QQ+,AKs, A5s-A2s:0.5,98o-54o,AsKd:.25,any:0.1,ATs+,99-66"))
def test_ranges(text):
    with refusing():
        weights = parse_range(text)
        assert 0 <= weights.min() <= weights.max() <= 1
