import copy
import csv
import json
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from PIL import Image
from typer.testing import CliRunner

import counterplay as cp
from benchmarks.known_spot import FIRST, FLOP, SECOND, TREE
from counterplay.agents.holdem.postflop.solver import Point
from counterplay.agents.holdem.reach import reach_met
from counterplay.cli.main import app
from counterplay.envs.holdem.cards import hand_name
from tests.agents.pairs_of_hands import plain_values
from tests.helpers import slow

RIVER = "KsTh7s4d2s"
TURN = "Qs8s8h3s"  # clubs and diamonds play alike
NARROW = "22+,A2s+:0.5,KQo", "77+,T9s,AKo:0.3"
POLARISED = "2c2d7h8s3c", "AA,54o", "KK"


def run(*arguments):
    return CliRunner().invoke(app, ["spot", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_river_spot_has_its_known_value():
    spot = cp.solve_spot(RIVER)
    assert len(np.flatnonzero(spot._solver.nodes["count"])) == 8
    assert spot.exploitability <= 1
    assert spot.values[0] == pytest.approx(464.56, abs=0.5)
    assert cp.solve_spot(RIVER, target=5e-5).values[0] == pytest.approx(464.56, abs=0.05)


@pytest.mark.parametrize("bits", [32, 16])
@pytest.mark.parametrize(
    ("board", "value"), [(FLOP + "8d3c", 94.38), (FLOP + "8h", 92.40), slow(FLOP, 105.11)]
)
def test_values_are_those_that_postflop_solver_finds(board, value, bits):
    spot = cp.solve_spot(board, FIRST, SECOND, bits=bits, threads=2, **TREE)
    assert spot.exploitability <= 0.18
    assert spot.values[0] == pytest.approx(value, abs=0.18)


def test_the_known_flop_has_its_equity_and_fits_its_memory():
    whole, half = (
        cp.solve_spot(FLOP, FIRST, SECOND, iterations=0, bits=n, **TREE) for n in (32, 16)
    )
    assert whole.equity()[0] == pytest.approx(0.55347, abs=1e-5)
    assert whole.memory < 1.3 * 1024
    assert half.memory < 0.7 * 1024


def by_matrix(spot, seat, responds, line=""):
    """Each hand's value there, and how many pairs it makes with the other range."""
    solver = spot._solver
    point = spot._lines.follow(line)
    ranges = solver.ranges_at(point)

    def policy(node, cards):
        return solver.policy(Point(node, cards))

    sums = plain_values(solver.nodes, solver.board, ranges, policy, seat, responds, *point)
    hands = np.flatnonzero(ranges[seat])
    met = reach_met(ranges[1 - seat])[hands]
    values = sums / met + solver.nodes["spent"][point.node, seat]
    return dict(zip(map(hand_name, hands), values, strict=True)), ranges[seat, hands] * met


@pytest.mark.parametrize(
    ("board", "options"),
    [
        (RIVER, {"bets": "0.2+0.5+1+allin", "raises": "1+2.5x"}),
        ("AhAd9h9c9s", {"bets": "0.5+1", "raises": "1"}),
        (TURN, {"bets": "1", "raises": "", "threads": 2}),
        slow("Qs8s3s", {"bets": "allin"}),
    ],
)
def test_best_responses_agree_with_a_matrix_of_all_pairs(board, options):
    spot = cp.solve_spot(board, *NARROW, iterations=7, **options)
    for seat in 0, 1:
        values, pairs = by_matrix(spot, seat, responds=True)
        expected = np.average(list(values.values()), weights=pairs)
        assert spot.values[seat] + spot.exploitability == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("board", "line"),
    [
        (TURN, "bet 500"),
        (TURN, "check, bet 500, call, Ad, check"),
        ("Qs8s3s", "check, check, 9h, bet 500"),
        ("Qs8s3s", "bet 500, call, 9h, check, check, 2d, bet 1000"),
    ],
)
def test_each_hands_value_agrees_with_that_matrix(board, line):
    spot = cp.solve_spot(board, *NARROW, iterations=4, bets="50%", raises="", stack=1500)
    for seat, player in enumerate(["first", "second"]):
        expected, _ = by_matrix(spot, seat, responds=False, line=line)
        found = {hand: figures["value"] for hand, figures in spot.hands(line, player).items()}
        assert found == pytest.approx(expected, abs=0.1)
    for figures in spot.hands(line).values():
        mixed = sum(p * figures["action_values"][a] for a, p in figures["strategy"].items())
        assert mixed == pytest.approx(figures["value"], abs=0.1)
        assert figures["action_values"].get("fold", 0) == pytest.approx(0, abs=0.1)


def test_leaving_out_cards_that_differ_only_in_suits_changes_nothing():
    lopsided = NARROW[0] + ",AcKd:1e-9,AhJc:1e-9"
    merged, full = (
        cp.solve_spot("Qs8s3s", first, NARROW[1], iterations=1, bets="allin")
        for first in (NARROW[0], lopsided)
    )
    assert merged.memory < full.memory / 3
    assert merged.values == pytest.approx(full.values, abs=0.01)
    line = "check, check, 9h, check, check, Td"
    aces = [spot.hands(line)["AdAc"] for spot in (merged, full)]
    assert aces[0]["action_values"] == pytest.approx(aces[1]["action_values"], abs=0.1)


def test_equities_are_those_of_each_hand_alone():
    spot = cp.solve_spot(TURN, *NARROW, iterations=1)
    for hand in "KdQh", "As2s", "8d8c":
        expected = cp.envs.holdem.equity(hand, NARROW[1], TURN)
        assert spot.hands()[hand]["equity"] == pytest.approx(expected, abs=1e-5)


def test_a_range_has_the_same_equity_outside_a_spot():
    equity = cp.envs.holdem.equity
    assert equity(FIRST, SECOND, FLOP) == pytest.approx(0.55347, abs=1e-5)
    assert equity("AA", "KK") == pytest.approx(0.8195, abs=0.005)
    assert equity("any", "any") == pytest.approx(0.5, abs=0.005)


def test_a_polarised_range_bluffs_as_theory_says():
    """With a pot bet, a third of the bets are bluffs, and a bluff catcher calls half the time."""
    spot = cp.solve_spot(*POLARISED, bets=[1], raises=[], target=1e-4)
    bets = {hand: play["bet 1000"] for hand, play in spot.strategy().items()}
    assert sum(p for hand, p in bets.items() if hand[0] == "A") == pytest.approx(6, abs=0.05)
    assert sum(p for hand, p in bets.items() if hand[0] == "5") == pytest.approx(3, abs=0.05)
    calls = [play["call"] for play in spot.strategy("Bet  1000").values()]
    assert np.mean(calls) == pytest.approx(0.5, abs=0.02)


def test_a_turn_spot_converges_on_any_number_of_threads():
    one, two = (cp.solve_spot("KsTh7s4d", stack=1000, threads=n, target=0.005) for n in (1, 2))
    assert one.exploitability <= 5
    assert one.values == pytest.approx(two.values, abs=0.5)
    assert "2s" not in "".join(one.strategy("check, check, 2s, all-in"))
    with pytest.raises(ValueError, match="the river is due"):
        one.grid("check, check")
    with pytest.raises(ValueError, match="choose from: check, bet 1000"):
        one.grid("bet 5")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["KsKs7s4d2s"], {}, "Ks is there twice"),
        (["KsTh"], {}, "3, 4 or 5 cards"),
        ([RIVER, "QQ+,AKx"], {}, "'AKx' is not part of a range"),
        ([RIVER, ""], {}, "is empty"),
        ([RIVER, "KsQs"], {}, "no pair of hands"),
        ([RIVER, "AcAd", "AcKd"], {}, "no pair of hands"),
        ([RIVER], {"bets": "half"}, "shares of the pot"),
        ([RIVER], {"bets": "1,5"}, "shares of the pot"),
        ([RIVER], {"bets": "2.5x"}, "is for raises"),
        ([RIVER], {"raises": "0.5x"}, "from 1 to 1,000"),
        ([RIVER], {"bets": {"rivr": 1}}, "did you mean 'river'"),
        ([RIVER], {"bets": {"river": 1, "River": 2}}, "two keys for one place"),
        ([RIVER], {"pot": 5.5, "decimals": 0}, "do not fit 0 decimals"),
        ([RIVER], {"bits": 8}, "choose from: 16, 32"),
        ([RIVER], {"locks": {"bet 5": "AA"}}, "choose from: check, bet 1000"),
        ([RIVER], {"locks": {"check": "AA:0.5"}}, "AdAc add up to 0.5"),
        ([RIVER], {"locks": {"check": "rest", "allin": "rest"}}, "only one action"),
        ([RIVER, "AA", "QQ"], {"locks": {"bet 1000, call": "AA"}}, "no hand of the second player"),
        ([RIVER], {"size": 1}, "unknown spot option"),
        (["KsTh7s4d"], {"memory": 5}, "would take about .* MiB"),
        ([RIVER], {"raises": 0.01, "bets": 0.01, "stack": 10**6}, "use fewer or greater sizes"),
    ],
)
def test_bad_spots_are_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        cp.solve_spot(*arguments, **options)


def test_a_tree_that_the_computer_has_no_room_for_is_refused(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**29))
    with pytest.raises(ValueError, match="this computer has 512 free"):
        cp.solve_spot(FLOP, FIRST, SECOND, **TREE)


def test_each_street_and_player_has_its_own_sizes():
    bets = {"all": "33%, 75%", "second": "pot", "river": [0.5], "first river": ""}
    spot = cp.solve_spot(TURN, *NARROW, iterations=0, bets=bets, raises={"turn": "2.5x+allin"})
    assert spot.actions() == ["check", "bet 330", "bet 750"]
    assert spot.actions("check") == ["check", "bet 1000"]
    assert spot.actions("bet 330") == ["fold", "call", "raise 825", "raise 9500"]
    assert spot.actions("check, check, 2c") == ["check"]
    assert spot.actions("check, check, 2c, check") == ["check", "bet 500"]
    assert spot.actions("check, check, 2c, check, bet 500") == ["fold", "call", "raise 9500"]


def test_amounts_may_have_decimals():
    small = cp.solve_spot(RIVER, *NARROW, pot=5.5, stack=97.25, bets="20%+33%")
    big = cp.solve_spot(RIVER, *NARROW, pot=550, stack=9725, bets="20%+33%")
    assert small.actions() == ["check", "bet 1.1", "bet 1.82"]
    assert small.strategy("bet 1.10")["9s9h"]["call"] == big.strategy("bet 110")["9s9h"]["call"]
    assert small.values[0] == pytest.approx(big.values[0] / 100)
    assert small.hands()["AdAc"]["value"] == pytest.approx(big.hands()["AdAc"]["value"] / 100)


@pytest.mark.parametrize("bits", [32, 16])
def test_a_player_who_is_locked_to_calling_is_never_bluffed(bits):
    locks = {"bet 1000, call": "rest"}
    spot = cp.solve_spot(*POLARISED, bets=[1], raises=[], locks=locks, bits=bits)
    assert spot.strategy("bet 1000")["KdKc"] == {"fold": 0, "call": 1}
    assert spot.strategy()["5d4c"]["check"] > 0.99
    assert spot.values[0] == pytest.approx(2000 / 3, abs=1)


def test_a_lock_holds_only_its_own_hands_and_card():
    line = "check, check, 2d, bet 1000"
    locks = {f"{line}, fold": "AsAd:0.25", f"{line}, call": "AsAd:0.75"}
    spot = cp.solve_spot(TURN, *NARROW, bets=[1], raises=[], locks=locks, target=0.0002)
    assert spot.exploitability <= 0.2
    assert spot.strategy(line)["AsAd"]["fold"] == pytest.approx(0.25, abs=1e-4)
    assert spot.strategy(line)["AsAc"]["fold"] < 0.01
    assert spot.strategy(line.replace("2d", "2c"))["AsAc"]["fold"] < 0.01


@pytest.mark.parametrize("bits", [32, 16])
def test_a_saved_spot_opens_at_any_line_and_solves_on(tmp_path, bits):
    options = {"bets": {"turn": {0.5}}, "pot": 10.5, "locks": {"check": "AA"}, "bits": bits}
    own = copy.deepcopy(options)
    spot = cp.solve_spot(TURN, *NARROW, iterations=5, **own)
    own["bets"]["turn"] = 2  # which must not reach the file
    spot.save(tmp_path / "spot")
    opened = cp.load_spot(tmp_path / "spot")
    opened.solve(iterations=20)
    whole = cp.solve_spot(TURN, *NARROW, iterations=20, **options)
    line = "bet 5.25, call, 2c"
    assert opened.hands(line) == whole.hands(line)
    assert opened.values == whole.values


def test_a_copy_solves_on_by_itself():
    spot = cp.solve_spot(*POLARISED, bets=[1], raises=[], iterations=1)
    twin = copy.deepcopy(spot)
    for each in twin, spot:
        each.solve()
    assert twin.strategy() == spot.strategy()


def test_an_unsolved_spot_has_no_strategy_to_show(tmp_path):
    spot = cp.solve_spot(RIVER, iterations=0)
    for read in (
        spot.strategy,
        spot.grid,
        lambda: spot.values,
        lambda: spot.export(tmp_path / "a.csv"),
    ):
        with pytest.raises(ValueError, match="solve it first"):
            read()


def test_rough_rounding_is_warned_of():
    with pytest.warns(UserWarning, match="say decimals=2"):
        cp.solve_spot(RIVER, pot=3, stack=97, iterations=0)
    assert (
        cp.solve_spot(RIVER, pot=0.1 + 0.2, bets="0.5, 1", iterations=0).actions()[1] == "bet 0.15"
    )


def test_the_command_drops_no_repeated_flag_in_silence():
    locks = "--lock", "check=AA", "--lock", "check=KK", "--lock", "allin=rest"
    with pytest.warns(UserWarning, match="75% replaces 33%"):
        printed = run(RIVER, *locks, "--bets=33%", "--bets=75%", "--bets=first=allin", "--json")
    strategy = json.loads(printed)["strategy"]
    assert [strategy[hand]["check"] for hand in ("AdAc", "KdKc", "QdQc")] == [1, 1, 0]


def test_exports_have_every_decision_of_the_street(tmp_path):
    spot = cp.solve_spot(TURN, *NARROW, iterations=5, bets=[1], raises=[])
    spot.export(tmp_path / "spot.json")
    decisions = json.loads((tmp_path / "spot.json").read_text())
    assert [each["line"] for each in decisions] == ["", "check", "check, bet 1000", "bet 1000"]
    assert decisions[3]["hands"] == spot.hands("bet 1000")

    spot.export(tmp_path / "spot.CSV", "bet 1000")
    with open(tmp_path / "spot.CSV", newline="") as file:
        rows = {(row["hand"], row["action"]): row for row in csv.DictReader(file)}
    aces = spot.hands("bet 1000")["AdAc"]
    assert float(rows["AdAc", "call"]["action_value"]) == aces["action_values"]["call"]
    with pytest.raises(ValueError, match=r"choose from: \.csv, \.json"):
        spot.export(tmp_path / "spot.xls")


def test_the_command_saves_a_spot_and_opens_it_without_solving(tmp_path):
    path = tmp_path / "spot.safetensors"
    sizes = "--bets", "50%", "--bets", "second=pot", "--lock", "check=AA", "--pot", "5.5"
    assert "whose tables need" in run(RIVER, *sizes, "--iterations", 0)
    solved = json.loads(run(RIVER, *sizes, "--iterations", 5, "--out", path, "--json"))
    opened = json.loads(run(path, "--line", "check", "--json"))
    assert (opened["values"], opened["iterations"]) == (solved["values"], 5)
    assert opened["equity"] == list(cp.load_spot(path).equity("check"))
    assert list(opened["strategy"]["AdAc"]) == ["check", "bet 5.5"]
    with pytest.raises(ValueError, match="has its own pot"):
        run(path, "--pot", 7)


def test_the_command_prints_and_draws_the_grid(tmp_path):
    given = ["spot", RIVER, "--first", "QQ+,AKs,A5s:0.5", "--draw", str(tmp_path / "grid.png")]
    printed = CliRunner().invoke(app, given, catch_exceptions=False).stdout
    assert "check: " in printed
    assert "\n2   .   .   ." in printed
    assert Image.open(tmp_path / "grid.png").size == (750, 830)
    data = json.loads(CliRunner().invoke(app, [*given, "--json"]).stdout)
    assert sum(data["values"]) == pytest.approx(1000)
    assert sum(data["strategy"]["AhAd"].values()) == pytest.approx(1)
