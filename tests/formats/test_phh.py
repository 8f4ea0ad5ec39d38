import json
import random
import tomllib
import warnings
from collections import Counter
from math import inf

import pokerkit
import pytest

import counterplay as cp
from counterplay.cli.replay import command
from counterplay.formats.phh import read_phh
from tests.envs.holdem_oracle import AUTOMATIC, compare_hand, irregular_table, random_table
from tests.helpers import ROOT, python, slow

SHARED = ROOT.parent / "shared/data/phh"
HAND = """# three players
variant = "NT"
antes = [0, 0, 0]
blinds_or_straddles = [1, 2, 0]
min_bet = 2
starting_stacks = [100, 100, 50]
actions = [
  'd dh p1 AcAd', "d dh p2 ????", 'd dh p3 ????',  # dealt

  'p3 cbr 6 # a raise', 'p1 cbr 100', 'p2 f', 'p3 cc',
  'p1 sm -', 'p3 sm KsKh', 'd db 2c7d9h', 'd db Kd', 'd db 3s',
]
finishing_stacks = [1, 2, 3]
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.phh").write_bytes(text.encode(encoding))
    return read_phh(tmp_path / "a.phh")[0]


def replayed(tmp_path, text, encoding="utf-8"):
    return read(tmp_path, text, encoding).finishing_stacks


def written(hands, actions, stacks, **fields):
    """A no-limit hand at blinds of 1 and 2, with hands and actions between commas."""
    dealt = [f"d dh p{seat} {hand}" for seat, hand in enumerate(hands.split(", "), 1)]
    usual = {
        "variant": "NT",
        "antes": [0] * len(stacks),
        "blinds_or_straddles": [1, 2] + [0] * (len(stacks) - 2),
        "min_bet": 2,
        "starting_stacks": stacks,
        "actions": dealt + actions.split(", "),
    }
    return "".join(f"{name} = {value!r}\n" for name, value in (usual | fields).items())


def final_stacks(history):
    return list(history)[-1].stacks


@pytest.mark.skipif(not SHARED.is_dir(), reason="the real hands are kept outside the project")
def test_real_hands_replay_to_their_recorded_stacks():
    seen = Counter()
    for path in SHARED.glob("*/*.phh"):
        text = path.read_text()
        recorded = tomllib.loads(text).get("finishing_stacks")
        recorded = recorded or final_stacks(pokerkit.HandHistory.loads(text))
        has_halves = any(stack % 1 for stack in recorded)
        assert read_phh(path)[0].finishing_stacks == pytest.approx(
            recorded, abs=0.5 * has_halves, rel=0
        )
        seen[has_halves] += 1
    assert seen == {False: 376, True: 8}


@pytest.mark.parametrize("table", [slow(random_table), irregular_table])
def test_pokerkit_and_we_read_what_we_write(tmp_path, table):
    states = [compare_hand(seed, Counter(), table) for seed in range(120)]
    names = ['a "b"\n\\', "é\x7f😀", "c", "d", "e", "f"]
    hands = [cp.PlayedGame(0, names[: s.game.num_players], s, [], []) for s in states]
    cp.save_phh(hands, tmp_path / "all.phhs")
    with (tmp_path / "all.phhs").open("rb") as file:
        histories = list(pokerkit.HandHistory.load_all(file))
    for state, history, hand in zip(
        states, histories, read_phh(tmp_path / "all.phhs"), strict=True
    ):
        assert final_stacks(history) == history.finishing_stacks == hand.finishing_stacks
        assert hand.state.history == state.history
        assert hand.remarks == []
        assert hand.players[:2] == names[:2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_as_people_save_them(tmp_path, encoding):
    text = HAND.replace("\n", "\r\n").replace("p2 f", "P2  F").replace('"NT"', "'nt'")
    assert replayed(tmp_path, text, encoding) == [50, 98, 102]


def test_decimal_amounts_are_exact(tmp_path):
    text = HAND.replace("[1, 2, 0]", "[0.1, 0.25, 0]").replace(
        "[100, 100, 50]", "[100, 100, 50.15]"
    )
    assert replayed(tmp_path, text) == [49.85, 99.75, 100.55]


def test_a_mucked_or_unknown_hand_loses_and_an_unfinished_one_has_no_result(tmp_path):
    assert replayed(tmp_path, HAND.replace("sm KsKh", "sm")) == [152, 98, 0]
    assert replayed(tmp_path, HAND.replace("'p3 sm KsKh',", "")) == [152, 98, 0]
    assert replayed(tmp_path, HAND.replace("'d db 3s',", "")) is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("db Kd", "db Ac", "action 11, 'd db Ac': the card Ac is there twice"),
        ("cbr 6", "cbr 3", "action 4, .*below the minimum: a raise here is to 4 at least"),
        ("p2 f", "p3 f", "action 6, 'p3 f': this is out of turn: p2 is to act"),
        ("p2 f", "p2 sd", "action 6, 'p2 sd': hold'em has"),
        ("p2 f", "p7 f", "p1 to p3"),
        ("sm -", "sm QcQd", "was dealt AcAd"),
        ("'p3 cc',", "", "shown after the betting"),
        ("db 3s", "db ??", "cards are unknown"),
        ('"NT"', '"PO"', "variant 'PO' is not played here"),
        ("[1, 2, 0]", "[1, 2, 4]", "action 4, 'p3 cbr 6.*out of turn: p1 is to act"),
        ("[1, 2, 0]", "[1, 2, 0, 4]", "4 amounts, for 3 players"),
        ("[1, 2, 0]", "[1, inf, 0]", "known amounts"),
        ("[100, 100, 50]", "[nan, 100, 50]", "known amounts"),
        ("[100, 100, 50]", "[-inf, 100, 50]", "known amounts"),
        ("[0, 0, 0]", "[1, 1, 0]\nante_trimming_status = true", "unequal antes"),
        ("min_bet = 2", "", "min_bet is missing"),
        ("min_bet = 2", "min_bet", "is not TOML"),
    ],
)
def test_bad_hands_are_refused_with_the_file_the_action_and_the_rule(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=rf"a\.phh.*{message}"):
        replayed(tmp_path, HAND.replace(old, new))


def test_a_match_writes_hands_that_the_replay_command_computes(tmp_path):
    path = tmp_path / "match.phhs"
    agents = "equity", "random-amounts", "random"
    python(
        "-m",
        "counterplay",
        "match",
        "nolimit-holdem:players=3",
        *agents,
        "--games=6",
        "--phh",
        path,
    )
    hands = json.loads(python("-m", "counterplay", "replay", path, "--json"))["hands"]
    recorded = tomllib.loads(path.read_text()).values()
    assert [hand["finishing_stacks"] for hand in hands] == [h["finishing_stacks"] for h in recorded]
    assert len(hands) == 6


@pytest.mark.parametrize(
    ("antes", "message"), [("[0, 0, 0]", "cannot be judged"), ("[1, 1]", "2 amounts, for 3")]
)
def test_what_a_file_leaves_open_is_not_guessed(tmp_path, antes, message):
    text = f"""variant = 'NT'
        antes = {antes}
        blinds_or_straddles = [1, 2, 0]
        min_bet = 2
        starting_stacks = [20, 100, 100]
        actions = ['d dh p1 AsAh', 'd dh p2 ????', 'd dh p3 ????', 'p3 cbr 100', 'p1 cc', 'p2 cc',
            'd db 2c7d9h', 'd db 3s', 'd db 4d']"""
    with pytest.raises(ValueError, match=message):
        replayed(tmp_path, text)


def pokerkits_cash_hand(seed):
    """A random hand at an irregular table, with open folds, as PokerKit plays and writes it."""
    dice = random.Random(seed)
    _, table = irregular_table(dice)
    game = pokerkit.NoLimitTexasHoldem(
        (*AUTOMATIC, pokerkit.Automation.CARD_BURNING),
        table.ante_trimming_status,
        table.antes,
        table.blinds_or_straddles,
        2,
        mode=pokerkit.Mode.CASH_GAME,
    )
    stacks = [inf if dice.random() < 0.3 else stack for stack in table.starting_stacks]
    state = game(stacks, len(stacks))
    while state.status:
        if state.can_deal_hole() or state.can_deal_board():
            deal = state.deal_hole if state.can_deal_hole() else state.deal_board
            count = 2 if state.can_deal_hole() else state.board_dealing_count
            deal(dice.sample(sorted(state.deck_cards, key=repr), count))
            continue
        least, roll = state.min_completion_betting_or_raising_to_amount, dice.random()
        with_chips = sum(map(all, zip(state.statuses, state.stacks, strict=True)))
        if roll < 0.2 and least and least >= max(state.bets) + 2 and not state.acted_player_indices:
            state.complete_bet_or_raise_to(least)
        elif roll > 0.8 and (state.checking_or_calling_amount or with_chips > 2):
            with warnings.catch_warnings(action="ignore"):
                state.fold()
        else:
            state.check_or_call()
    history = pokerkit.HandHistory.from_game_state(
        game, state, ante_trimming_status=table.ante_trimming_status
    )
    return history.dumps(), list(state.payoffs)


@pytest.mark.parametrize("count", [100, slow(2000)])
def test_we_read_the_cash_hands_that_pokerkit_writes(tmp_path, count):
    seen = Counter()
    for seed in range(count):
        text, payoffs = pokerkits_cash_hand(seed)
        hand = read(tmp_path, text)
        assert hand.gains == payoffs, text
        seen.update(hand.state.game.options.keys())
        seen.update(["unknown stack" for _ in hand.unknown_stacks])
    assert min(seen[kind] for kind in ("posted", "dead_antes", "open_folds", "unknown stack")) > 3


CHECKED_DOWN = (
    "p2 cbr 20, p1 cc, d db KhQs9d, p1 cc, p2 cc, d db 8c, p1 cc, p2 cc, d db 5h, p1 cc, p2 cc"
)
NOBODY_SHOWS = CHECKED_DOWN + ", p1 sm ????, p2 sm ????"
UNSEEN = "????, ????"


@pytest.mark.parametrize(
    ("text", "gains", "stacks", "remark"),
    [
        (
            written(f"{UNSEEN}, ????", "p3 cbr 7, p1 f, p2 f", [inf] * 3),
            *([-1, -2, 3], [None] * 3, "gains [-1, -2, +3]"),
        ),
        (
            written(
                f"{UNSEEN}, {UNSEEN}",
                "p3 cbr 9, p4 f, p1 f, p2 f",
                [90] * 4,
                blinds_or_straddles=[1, 2, 0, -2],
            ),
            *([-1, -2, 5, -2], [89, 88, 95, 88], "finishing stacks [89, 88, 95, 88]"),
        ),
        (
            written(UNSEEN, "p2 cbr 6, p1 f", [100, 100], finishing_stacks=[150, 50]),
            *([-2, 2], [98, 102], "another result: finishing_stacks [150, 50]"),
        ),
        (
            written("3c2d, ????", NOBODY_SHOWS, [100, 100], winnings=[0, 40]),
            *([-20, 20], [80, 120], "the winner is the file's"),
        ),
        (
            written(UNSEEN, "p2 cbr 6.5, p1 cbr 30.25, p2 f", [inf, 50]),
            *([6.5, -6.5], [None, 43.5], "gains [+6.5, -6.5]"),
        ),
    ],
    ids=["unknown stacks", "a post", "another result", "nobody shows", "one unknown stack"],
)
def test_the_command_gives_the_result_as_text_and_json(
    tmp_path, capsys, text, gains, stacks, remark
):
    hand = read(tmp_path, text)
    command(tmp_path / "a.phh")
    assert remark in capsys.readouterr().out
    command(tmp_path / "a.phh", as_json=True)
    about = json.loads(capsys.readouterr().out)
    assert (about["gains"], about["finishing_stacks"]) == (gains, stacks)
    assert about["remarks"] == hand.remarks
    assert [gain * hand.state.game.rules.big_blind for gain in hand.state.returns] == hand.gains


def test_a_bad_hand_is_named_and_the_rest_are_read(tmp_path, capsys):
    good = written(UNSEEN, "p2 f", [60, 60])
    seven = written(", ".join(["????"] * 7), "p3 f", [60] * 7)
    hands = good, seven, good + "winnings = [0, 3]", written(UNSEEN, "p1 f", [9, 9]), "actions = 1"
    path = tmp_path / "many.phhs"
    path.write_text("".join(f"[{number}]\n{hand}\n" for number, hand in enumerate(hands, 1)))
    with pytest.warns(UserWarning, match=r"many\.phhs: skipped hand [245]") as caught:
        assert [hand.finishing_stacks for hand in read_phh(path)] == [[61, 59]] * 2
    assert len(caught) == 3

    command(path)
    text = capsys.readouterr().out
    assert "skipped hand 2: hold'em is played here by 2 to 6 players, not 7" in text
    assert text.endswith("another result for hand 3\nread 2 of 5\n")
    command(path, as_json=True)
    about = json.loads(capsys.readouterr().out)
    assert [hand["name"] for hand in about["hands"]] == ["hand 1", "hand 3"]
    assert [skip["name"] for skip in about["skipped"]] == ["hand 2", "hand 4", "hand 5"]

    path.write_text(f"[1]\n{seven}[2]\n{seven}")
    with pytest.raises(ValueError, match=r"hand 1: .*not 7; none of its 2 can be played"):
        read_phh(path)


@pytest.mark.parametrize("actions", ["p1 cbr 6, p2 f", "p2 cc, p1 cbr 6, p2 f"])
def test_with_equal_blinds_heads_up_either_player_may_open(tmp_path, actions):
    text = written(UNSEEN, actions, [50, 50], blinds_or_straddles=[2, 2])
    assert replayed(tmp_path, text) == [52, 48]


@pytest.mark.parametrize(
    ("hands", "actions", "fields"),
    [
        ("AcAd, ????", NOBODY_SHOWS, {}),
        ("????, AcAd", CHECKED_DOWN, {}),
        ("AcAd, ????", NOBODY_SHOWS, {"winnings": [0, 0]}),
        (UNSEEN, NOBODY_SHOWS, {"winnings": [3, 90]}),
        (UNSEEN, CHECKED_DOWN + ", p1 sm Ac??, p2 sm ????", {}),
        ("AcAd, ????", CHECKED_DOWN + ", p1 sm ????, p2 sm 3c2d", {}),
    ],
)
def test_no_winner_is_invented(tmp_path, hands, actions, fields):
    with pytest.raises(ValueError, match="cannot be judged"):
        read(tmp_path, written(hands, actions, [100, 100], **fields))


@pytest.mark.parametrize(
    ("actions", "fields", "gains"),
    [
        (NOBODY_SHOWS, {"winnings": [38.5, 0]}, [20, -20]),
        (NOBODY_SHOWS, {"winnings": [19, 19]}, [0, 0]),
        (NOBODY_SHOWS, {"finishing_stacks": [80, 120]}, [-20, 20]),
        (CHECKED_DOWN + ", p1 sm 3c2d", {"winnings": [0, 40]}, [-20, 20]),
    ],
)
def test_a_showdown_that_the_cards_leave_open_goes_as_recorded(tmp_path, actions, fields, gains):
    hand = read(tmp_path, written(UNSEEN, actions, [100, 100], **fields))
    assert (hand.gains, hand.is_disputed) == (gains, False)
    assert "the winner is the file's" in hand.remarks[0]


@pytest.mark.parametrize("winnings", [[60, 60, 0], [60, 60, 50], [58, 57, 50]])
def test_recorded_winnings_settle_side_pots_with_or_without_the_uncalled_bet(tmp_path, winnings):
    actions = "p3 cbr 100, p1 cc, p2 cc, d db KhQs9d, d db 8c, d db 5h"
    text = written(f"{UNSEEN}, ????", actions, [20, 50, 100], winnings=winnings)
    assert replayed(tmp_path, text) == [60, 60, 50]


@pytest.mark.parametrize(
    ("fields", "remark", "is_disputed"),
    [
        ({"finishing_stacks": [80, 120], "winnings": [0, 40]}, "", False),
        ({"winnings": [0, 0]}, "", False),
        ({"winnings": [0, 38]}, "winnings [0, 38], as after a rake", False),
        ({"finishing_stacks": [80, 118.5]}, "[80, 118.5], as after a rake", False),
        ({"winnings": [40, 0]}, "another result: winnings [40, 0]", True),
        ({"winnings": [20, 20]}, "another result", True),
        ({"finishing_stacks": [80, 125]}, "another result", True),
        ({"winnings": [40]}, "not checked: winnings has 1 amounts", False),
        ({"finishing_stacks": "lost"}, "not checked", False),
    ],
)
def test_a_recorded_result_is_compared_with_ours(tmp_path, fields, remark, is_disputed):
    hand = read(tmp_path, written("3c2d, AcAd", CHECKED_DOWN, [100, 100], **fields))
    assert (hand.finishing_stacks, hand.is_disputed) == ([80, 120], is_disputed)
    assert len(hand.remarks) == bool(remark)
    assert remark in "".join(hand.remarks)


def test_a_result_recorded_for_an_unfinished_hand_gets_a_remark(tmp_path):
    hand = read(tmp_path, written(UNSEEN, "p2 cbr 6", [100, 100], winnings=[0, 4]))
    assert hand.gains is None
    assert "winnings [0, 4]" in hand.remarks[0]
