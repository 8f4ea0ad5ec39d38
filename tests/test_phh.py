import json
import tomllib
from collections import Counter

import pokerkit
import pytest

import counterplay as cp
from counterplay.formats.phh import read_phh
from tests.helpers import ROOT, python
from tests.holdem_oracle import compare_hand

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


def replayed(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.phh").write_bytes(text.encode(encoding))
    return read_phh(tmp_path / "a.phh")[0].finishing_stacks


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


def test_pokerkit_and_we_read_what_we_write(tmp_path):
    states = [compare_hand(seed, Counter()) for seed in range(120)]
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
        ("[1, 2, 0]", "[1, 2, 4]", "straddles"),
        ("[100, 100, 50]", "[inf, 100, 50]", "known amounts"),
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
