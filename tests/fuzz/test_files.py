"""Games, hand histories, logs and stored arrays."""

import itertools
import json
import shutil
import warnings

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from hypothesis.extra.numpy import arrays as arrays_of

import counterplay as cp
from counterplay.core import storage
from counterplay.formats.phh import read_phh
from counterplay.formats.sgf import read_sgf
from tests.frozen.__main__ import FOLDER
from tests.fuzz.inputs import (
    LINE_ENDS,
    ODD_VALUES,
    SEEDS,
    cards,
    damaged,
    first_move,
    nogo_moves,
    refusing,
)

STORED = FOLDER / "stored"
HANDS = (STORED / "hands.phhs").read_text()
SGF = (STORED / "game.sgf").read_text()
LOG = (STORED / "tournament.jsonl").read_text()
CASH_HAND = """variant = 'NT'
antes = [1, 1, 1]
blinds_or_straddles = [0, 2, -2]
min_bet = 2
starting_stacks = [inf, 9.5, 30]
actions = ['d dh p1 ????', 'd dh p2 ????', 'd dh p3 AsKs', 'p3 cbr 8.5', 'p1 cc', 'p2 cc',
  'd db 2c3d9h', 'p1 f', 'p3 cc', 'd db Td', 'd db 4h', 'p2 sm ????', 'p3 sm ????']
winnings = [0, 27.5, 0]
finishing_stacks = [inf, 27.5, 20.5]
"""
BASELINES = "ppo", "nfsp", "psro"
FILES = {
    **dict.fromkeys([*BASELINES, "exploiter"], "kuhn"),
    "cfr": "kuhn",
    "mccfr": "kuhn",
    "deep-cfr": "kuhn",
    "range-cfr": "limit-holdem:rounds=1",
    "blueprint": "nolimit-holdem:stacks=300,rounds=2",
    "book": "nogo:size=4",
    "playouts": "nogo:size=4",
    "run/checkpoint": "nogo:size=4",
}
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@given(nogo_moves(5), st.text("aZ é]:", min_size=1).filter(str.strip), LINE_ENDS, ENCODINGS)
def test_a_valid_sgf_file_has_its_moves_and_its_player(folder, moves, name, line_end, encoding):
    name = name.strip()
    escaped = name.replace("]", "\\]")
    nodes = [f";FF[4]CA[UTF-8]GM[1]SZ[5]PB[{escaped}]"]
    for colour, (column, row) in zip(itertools.cycle("BW"), moves):
        nodes.append(f";{colour}[{column.lower()}{'edcba'[int(row) - 1]}]")  # rows go from the top
    (folder / "valid.sgf").write_bytes(f"({line_end.join(nodes)})".encode(encoding))
    (record,) = read_sgf(folder / "valid.sgf")
    assert (record.state.history, record.players[0]) == (moves, name)


@given(st.integers(1, 9), st.integers(0, 3), cards(9), LINE_ENDS, ENCODINGS, st.data())
def test_a_valid_hand_history_has_its_result(folder, small, ante, dealt, line_end, encoding, data):
    """The button raises, only the big blind calls, and then that folds to a bet on the flop."""
    stacks = data.draw(st.lists(st.integers(200, 999), min_size=3, max_size=3))
    opening = data.draw(st.integers(4 * small, 90))
    bet = data.draw(st.integers(2 * small, 90))
    actions = [f"d dh p{seat + 1} {dealt[2 * seat]}{dealt[2 * seat + 1]}" for seat in range(3)]
    actions += [f"p3 cbr {opening}", "p1 f", "p2 cc", f"d db {''.join(dealt[6:])}"]
    actions += ["p2 cc", f"p3 cbr {bet}", "p2 f"]
    fields = {
        "variant": "NT",
        "antes": [ante] * 3,
        "blinds_or_straddles": [small, 2 * small, 0],
        "min_bet": 2 * small,
        "starting_stacks": stacks,
        "actions": actions,
    }
    lines = [f"{key} = {fields[key]!r}" for key in data.draw(st.permutations(list(fields)))]
    (folder / "valid.phh").write_bytes(line_end.join(lines).encode(encoding))
    (hand,) = read_phh(folder / "valid.phh")
    gains = [-small - ante, -opening - ante, small + opening + 2 * ante]
    assert hand.finishing_stacks == np.add(stacks, gains).tolist()


def read_or_refuse(path, text, read):
    path.write_bytes(text.encode(errors="replace"))
    with refusing():
        assert all(str(game.state) for game in read(path))


@example(text=HANDS.replace("always-call", "é"))
@given(damaged(HANDS))
def test_hand_histories(folder, text):
    read_or_refuse(folder / "hands.phhs", text, read_phh)


@example(text=SGF.replace("random", "é"))
@given(damaged(SGF))
def test_sgf_files(folder, text):
    read_or_refuse(folder / "game.sgf", text, read_sgf)


@example(text=CASH_HAND.replace("Td", "Th"))
@given(damaged(CASH_HAND))
def test_a_hand_with_irregular_blinds_and_a_recorded_result(folder, text):
    (folder / "cash.phh").write_bytes(text.encode(errors="replace"))
    with refusing():
        (hand,) = read_phh(folder / "cash.phh")
        assert str(hand)
        assert json.dumps(hand.to_dict(), allow_nan=False)
        assert sum(hand.gains or []) == 0


@settings(max_examples=settings().max_examples // 10)
@given(st.integers(1, 20), SEEDS)
def test_a_valid_log_gives_its_ratings_without_playing_again(folder, pairs, seed):
    log = folder / "valid.jsonl"
    log.unlink(missing_ok=True)
    arguments = "kuhn", ["random", "cfr:iterations=3"], 2 * pairs, seed
    first = cp.tournament(*arguments, workers=1, log=log)
    written = log.read_bytes()
    assert cp.tournament(*arguments, workers=1, log=log, resume=True).ratings == first.ratings
    assert log.read_bytes() == written


@example(text=LOG[:-20])  # as a crash leaves it
@given(damaged(LOG))
def test_tournament_logs(folder, text):
    log = folder / "log"
    log.write_bytes(text.encode(errors="replace"))
    agents = ["random", "cfr:iterations=3"]
    with refusing():
        table = cp.tournament("kuhn", agents, 8, workers=1, log=log, resume=True)
        table.save(folder / "report.html")
        assert np.isfinite(table.ratings["random"]).all()


@given(
    st.dictionaries(
        st.text("abé/ ", min_size=1),
        arrays_of(
            st.sampled_from(["?", "i1", "i4", "u8", "f4", "f8"]),
            array_shapes(min_side=0),
            elements={"allow_nan": False, "allow_infinity": False},
        ),
    ),
    st.dictionaries(st.text(), st.none() | st.integers() | st.text() | st.lists(st.booleans())),
)
def test_a_valid_stored_file_holds_what_was_saved(folder, arrays, info):
    game = cp.load("kuhn")
    storage.save(folder / "valid", "strategy", game, arrays, info)
    found, found_info = storage.load(folder / "valid", "strategy", game)
    assert (sorted(found), found_info) == (sorted(arrays), info)
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


@example(name="cfr", place=0, bits=0)  # the checksums leave no other change harmless
@given(st.sampled_from(list(FILES)), st.integers(0, 2000) | SEEDS, st.integers(1, 255))
def test_a_changed_byte_never_changes_what_a_stored_file_holds(folder, name, place, bits):
    path = STORED / f"{name}.safetensors"
    content = bytearray(path.read_bytes())
    content[place % len(content)] ^= bits
    (folder / "flipped").write_bytes(content)
    with refusing():
        found, kept = (
            storage.load(p, storage.kind_of(p), None) for p in (folder / "flipped", path)
        )
        np.testing.assert_equal(found, kept)


def odd_arrays(array):
    changed = [array[:0], array[1:], array.ravel(), array[..., None], array.astype("f2")]
    numbers = [-1, 0, 10**9]
    if array.dtype.kind == "f":
        numbers.append(np.nan)
    return changed + [np.full(array.shape, number).astype(array.dtype) for number in numbers]


@pytest.mark.parametrize(
    ("name", "part", "change", "message"),
    [
        ("psro", "member 1/actions", lambda actions: actions + 2, "illegal action"),
        ("psro", "payoffs", lambda payoffs: payoffs[:0], "payoffs do not fit"),
        ("nfsp", "reservoir/keys", lambda keys: keys * 0, "an observation twice"),
    ],
)
def test_a_checkpoint_whose_parts_disagree_is_refused(tmp_path, name, part, change, message):
    path = STORED / f"{name}.safetensors"
    kind = storage.kind_of(path)
    arrays, info = storage.load(path, kind, None)
    arrays[part] = change(arrays[part])
    storage.save(tmp_path / "checkpoint.safetensors", kind, cp.load("kuhn"), arrays, info)
    with pytest.raises(ValueError, match=message):
        cp.train("kuhn", name, out=tmp_path, rounds=3, resume=True)


@pytest.mark.parametrize("part", ["observations", "masks", "targets", "seen"])
def test_old_samples_of_deep_cfr_with_a_row_missing_are_refused(tmp_path, part):
    game = cp.load(FILES["deep-cfr"])
    path = STORED / "deep-cfr.safetensors"
    kind = storage.kind_of(path)
    arrays, info = storage.load(path, kind, game)
    arrays[f"solver/{part} 2"] = arrays[f"solver/{part} 2"][1:]
    storage.save(tmp_path / "damaged", kind, game, arrays, info)
    with pytest.raises(ValueError, match=f"{part} 2"):
        cp.solve(game, iterations=3, resume=tmp_path / "damaged")


@settings(phases=[Phase.generate])  # shrinking would take minutes
@given(st.sampled_from(list(FILES)), st.data())
def test_a_stored_file_with_a_good_checksum_and_a_wrong_part(folder, name, data):
    game = cp.load(FILES[name])
    path = STORED / f"{name}.safetensors"
    kind = storage.kind_of(path)
    arrays, info = storage.load(path, kind, game)
    parts = data.draw(st.sampled_from([arrays, arrays, info, info.get("settings", info)]))
    key = data.draw(st.sampled_from(sorted(parts)))
    with warnings.catch_warnings(action="ignore"):
        values = odd_arrays(parts[key]) if parts is arrays else ODD_VALUES
    parts[key] = values[data.draw(st.integers(0, len(values) - 1))]
    if data.draw(st.integers(0, 9)) == 9:
        del parts[key]
    run = folder / "run"
    shutil.rmtree(run, ignore_errors=True)
    path = shutil.copytree(STORED / "run", run) / "checkpoint.safetensors"
    storage.save(path, kind, game, arrays, info)
    with refusing():
        if name in ("book", "playouts"):
            option = {"book": path} if name == "book" else {"weights": path, "playout": "balanced"}
            first_move(cp.agent("mcts:simulations=9", game, **option), game)
        elif name in BASELINES:
            first_move(path, game)
            shutil.rmtree(run / "rounds", ignore_errors=True)  # which are another game's
            cp.train(game, name, out=run, rounds=3, resume=True)
        elif name == "exploiter":
            first_move(path, game)
        elif name == "run/checkpoint":
            first_move(f"{path}:simulations=4", game)
            cp.train(game, out=run, rounds=2, resume=True)
        else:
            agent = cp.agent(path, game)
            first_move(agent, game)
            assert agent.table()
            more = min(agent.info["iterations"], 2000) + 1
            first_move(cp.solve(game, iterations=more, resume=path), game)
