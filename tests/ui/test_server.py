import json
import os
import re
import signal
import subprocess
import sys
import threading
import time

import pytest
from dark_hex import DarkHex
from hypothesis import given, settings
from hypothesis import strategies as st

import counterplay as cp
from counterplay.formats.phh import read_phh
from counterplay.ui.menu import Menu
from counterplay.ui.play import PlayRoom
from tests.helpers import slow
from tests.ui.serving import SPOT, Client, served

LEVEL0 = "level:level0"
UNKNOWN_CARDS = b"""variant = "NT"
antes = [0, 0]
blinds_or_straddles = [50, 100]
min_bet = 100
starting_stacks = [10000, 10000]
actions = ["d dh p1 ????", "d dh p2 AsKd", "p2 cbr 300", "p1 cc", "d db Qh7h7d", "p1 cc",
           "p2 cbr 400", "p1 f"]
"""
may_answer = threading.Event()


def patient(observation, mask):
    may_answer.wait()
    return int(mask.argmax())


def broken(observation, mask):
    raise RuntimeError("my cards are AsKd")


def quitter(observation, mask):
    raise cp.ForfeitError("my cards are AsKd")


@pytest.fixture(scope="module")
def server():
    agents = {"quitter": quitter}
    agents |= {"caller": "always-call", "patient": patient, "broken": broken, "random": "random"}
    with served(agents=agents) as client:
        yield client


@pytest.fixture
def client(server):
    yield server
    server.heard.clear()
    for room in server.rooms:
        server.rooms.close(room)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_other_origins_and_hosts_are_refused(client, headers):
    fields = json.dumps({"spec": "kuhn", "opponent": LEVEL0})
    assert client.request("POST", "/api/new/play", fields, **headers)[0] == 403
    assert client.request("GET", "/api/menu", **headers)[0] == 403
    assert not list(client.rooms)
    assert client.request("GET", "/api/menu", Origin=client.address.rstrip("/"))[0] == 200


def test_the_page_cannot_name_code_a_command_or_a_path(client, tmp_path, monkeypatch):
    (tmp_path / "marker.py").write_text("open(__file__ + '.ran', 'w')\nagent = Game = None")
    monkeypatch.syspath_prepend(tmp_path)
    cp.solve("kuhn", iterations=1).save(saved := tmp_path / "kuhn.safetensors")
    names = ["py:marker.agent", "gtp:command=marker", str(saved), "mixture:agents=py:marker.agent"]
    for name in [prefix + name for name in names for prefix in ("", "level:", "named:")]:
        assert client.new("play", spec="kuhn", opponent=name)["error"]["field"] == "opponent"
        assert client.new("watch", spec="kuhn", first=LEVEL0, second=name)["error"]
    for spec in "py:marker.Game", " PY:marker.Game", str(saved):
        assert "unknown game" in client.new("play", spec=spec, opponent=LEVEL0)["error"]["message"]
        assert client.ask("GET", f"/api/agents?spec={spec.strip()}")["error"]["field"] == "spec"
    assert client.upload("watch", "a.sgf", b"(;SPEC[py:marker.Game])")["error"]["field"] == "file"
    assert client.new("study", **SPOT | {"board": str(saved)})["error"]["field"] == "board"
    assert client.request("GET", "/../server.py")[0] == 404
    assert not (tmp_path / "marker.py.ran").exists()


@pytest.mark.parametrize("spec", ["nolimit-holdem:players=3", "leduc", slow("limit-holdem")])
def test_hidden_cards_are_in_no_response(client, spec):
    """A seat's cards are secret unless it reaches a showdown."""
    for _ in range(4):
        client.heard.clear()
        room = client.new("play", spec=spec, opponent="named:random")
        [played] = [each._sitting.played for each in client.rooms if each.id == room["id"]]
        game = played.state.game

        while True:
            client.download(room)
            seats = game.table(played.state.record).seats
            is_showdown = played.is_over and sum(not seat.folded for seat in seats) > 1
            secret = [seat for seat in seats[1:] if seat.folded or not is_showdown]
            hidden = {card for seat in secret for card in seat.cards}
            heard = re.sub(r'"id":"\w+"', "", " ".join(client.heard))
            said = set(re.findall(r"[2-9TJQKA][cdhs]", heard))
            assert not said & hidden
            assert said >= {card for seat in seats for card in seat.cards} - hidden
            assert str(played.seed) not in heard
            if not room["content"]["offer"]:
                break
            room = client.do(client.do(room, "hint"), "move", move="call")


def test_hands_are_downloaded_as_the_person_saw_them(client, tmp_path):
    room = client.new("play", spec="nolimit-holdem", opponent="named:caller", seat=1)
    room = client.do(client.do(room, "move", move="fold"), "again")
    room = client.do(room, "move", move="allin")
    (tmp_path / "hands.phhs").write_bytes(client.download(room))
    folded, shown = read_phh(tmp_path / "hands.phhs")
    assert "? ?" in folded.table
    assert "?" not in shown.table
    assert room["content"]["score"] == (folded.gains[1] + shown.gains[0]) / 100


@pytest.mark.slow
def test_hidden_moves_are_in_no_response():
    game = DarkHex()
    with served([game]) as client:
        room = client.new("play", spec=game.spec, opponent=LEVEL0, seat=1)
        assert room["content"]["log"] == []
        first = client.new("play", spec=game.spec, opponent=LEVEL0, seat=0)
        assert first["version"] == room["version"]
        assert json.loads(client.download(room))["games"][0]["moves"] == []
        move = room["content"]["offer"]["moves"][0]
        log = client.do(room, "move", move=move)["content"]["log"]
        assert log == [{"moves": [{"seat": 1, "name": move}]}]


def test_the_server_answers_while_an_agent_thinks(client):
    may_answer.clear()
    room = client.new("play", spec="nogo:size=3", opponent="named:patient")
    waiting = client.start(room, "move", move="B2")
    waiting = client.settled(waiting, until=lambda room: room["content"]["log"])
    assert waiting["activity"] == "patient is thinking"
    assert client.request("POST", f"/api/rooms/{room['id']}/undo")[0] == 409
    assert client.new("play", spec="kuhn", opponent=LEVEL0)["content"]["offer"]
    may_answer.set()
    assert len(client.settled(waiting)["content"]["log"]) == 2


def test_it_says_when_kernels_are_compiling(client):
    from numba.core.compiler_lock import global_compiler_lock

    class Compiling(PlayRoom):
        def open(self):
            with global_compiler_lock:
                pass

    room = client.rooms.add(Compiling)
    with global_compiler_lock:
        room.do("open", {})
        while not room.snapshot()["compiling"]:
            time.sleep(0.01)
    assert not client.settled(room.snapshot())["compiling"]


def test_an_agents_fault_loses_nothing_and_tells_nothing(client, capsys):
    room = client.new("play", spec="kuhn", opponent="named:broken")
    room = client.do(room, "move", move="bet")
    assert "RuntimeError" in room["error"]["message"]
    assert "AsKd" not in json.dumps(room)
    assert "AsKd" in capsys.readouterr().err
    assert len(room["content"]["log"]) == 1
    assert "take back" in client.do(room, "undo")["error"]["message"]

    room = client.do(client.new("play", spec="kuhn", opponent="named:quitter"), "move", move="bet")
    assert room["content"]["won"] > 0
    assert "AsKd" not in json.dumps(room) + client.download(room).decode()


def test_a_tab_that_is_behind_plays_nothing(client):
    room = client.new("play", spec="rps:rounds=5", opponent=LEVEL0)
    for _ in range(2):
        answer = client.do(room, f"move?seen={room['version']}", move="rock")
    assert "another tab" in answer["error"]["message"]
    assert len(answer["content"]["log"]) == 1


def test_a_missing_agent_is_refused_at_the_start():
    for source in "nosuch", "nosuch.safetensors:device=cpu", "py:nosuch.agent":
        with pytest.raises((ValueError, OSError), match="nosuch"):
            Menu([], {"typo": source}, memory=1)


@pytest.mark.parametrize(
    ("kind", "fields", "field"),
    [
        ("play", {"spec": "rps:rounds=0", "opponent": LEVEL0}, "rounds"),
        ("play", {"spec": "nogo:size=3,holes=Z9", "opponent": LEVEL0}, "spec"),
        ("play", {"spec": "rps", "opponent": "named:caller"}, "opponent"),
        ("play", {"spec": "kuhn", "opponent": LEVEL0, "seat": 2}, "seat"),
        ("study", SPOT | {"board": "KsKs"}, "board"),
        ("study", SPOT | {"second": "QX"}, "second"),
        ("study", SPOT | {"pot": "-1"}, "pot"),
        ("study", SPOT | {"river": "2x"}, "river"),
        ("study", SPOT | {"raises": "much"}, "raises"),
    ],
)
def test_an_error_names_its_field(client, kind, fields, field):
    room = client.new(kind, **fields)
    assert (room["error"]["field"], room["content"]) == (field, None)


VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=8), lambda inner: st.lists(inner)
)


@settings(max_examples=40)
@given(
    st.sampled_from([*PlayRoom.verbs, "close", "_rewind", "save"]),
    st.dictionaries(st.sampled_from(["move", "spec", "opponent", "seat", "self"]), VALUES),
)
def test_any_request_is_met_or_clearly_refused(server, verb, fields):
    room = server.new("play", spec="kuhn", opponent=LEVEL0)
    path = f"/api/rooms/{room['id']}"
    room = server.settled(server.ask("POST", f"{path}/{verb}", json.dumps(fields)))
    assert "terminal" not in str(room["error"])
    server.ask("DELETE", path)
    assert server.request("GET", path)[0] == 404


def test_the_limits(client, monkeypatch):
    assert (
        client.request("POST", "/api/upload/watch?name=a.sgf", Content_Length="2000001")[0] == 413
    )
    assert client.request("POST", "/api/new/play", iter([b" " * 250_001]))[0] == 413
    assert client.request("POST", "/api/upload/watch?name=a.py", b"")[0] == 415
    assert client.request("POST", "/api/new/play", b"[")[0] == 400
    assert not list(client.rooms)
    monkeypatch.setattr(PlayRoom, "most", 2)
    assert client.new("play", spec="chess", opponent=LEVEL0)["error"]  # which takes no place
    for _ in range(2):
        assert client.new("play", spec="kuhn", opponent=LEVEL0)["content"]
    status, message = client.request("POST", "/api/new/play", b"{}")
    assert (status, b"close one" in message) == (409, True)
    big = {"board": "KsTh7s", "first": "any", "second": "any", "stack": "9000"}
    assert "MiB" in client.new("study", **SPOT | big)["error"]["message"]


def test_a_file_shows_no_stand_ins_for_unknown_cards(client):
    content = client.upload("watch", "Hand.PHH", b"\xef\xbb\xbf" + UNKNOWN_CARDS)["content"]
    assert all(frame["seats"][0]["cards"] == ["?", "?"] for frame in content["frames"])
    assert [len(frame["cards"]) for frame in content["frames"]] == [0, 0, 3, 3, 3, 3]
    names = [entry["moves"][0]["name"] for entry in content["log"]]
    assert names == ["raise 300", "call 200", "check", "bet 400", "fold"]
    assert [len(advice) for advice in content["advice"].values()] == [1, 0, 0, 1, 0]
    assert "bet 400" in [option["name"] for option in content["advice"]["4"][0]["options"]]
    assert content["advice"]["1"][0]["value"] == pytest.approx(0.6532, abs=0.01)  # as published


@pytest.mark.slow
def test_a_file_opens_at_its_first_good_game_and_its_analysis_can_stop_and_go_on(client):
    content = b"(;SZ[3];B[aa];W[aa])(;SZ[9];B[aa];W[bb];B[cc];W[ii];B[ia];W[ai])"
    room = client.ask("POST", "/api/upload/watch?name=a.sgf", content)
    client.start(client.settled(room, until=lambda room: room["note"]), "stop")
    stopped = client.settled(room)["content"]
    assert (stopped["number"], stopped["is_done"]) == (2, False)
    done = client.do(room, "resume")["content"]
    assert (len(done["advice"]), done["review"]["complete"]) == (6, True)


def test_a_file_is_named_as_the_user_knows_it(client):
    message = client.upload("watch", "mine.sgf", b"nonsense")["error"]["message"]
    assert message.startswith("mine.sgf is not SGF")


def test_a_spot_is_solved_walked_saved_and_opened(client):
    room = client.new("study", **SPOT)
    assert room["content"]["solution"] is None
    assert 0 < room["content"]["memory"] < 1
    room = client.do(room, "solve", target=0.001)
    whole = room["content"]["solution"]["range"]
    assert whole["value"] == pytest.approx(room["content"]["solution"]["values"][0], abs=0.1)
    assert whole["equity"] == pytest.approx(room["content"]["equity"][0])
    room = client.do(room, "walk", line="bet 100")
    solution = room["content"]["solution"]
    [queens] = [cell for cell in solution["classes"] if cell["weight"]]
    assert queens["name"] == "QQ"
    assert queens["strategy"]["call"] == pytest.approx(0.5, abs=0.02)  # so that a bluff breaks even
    assert [stage["pot"] for stage in solution["path"]] == [100, 200]
    assert client.do(room, "walk", line="bet 7")["error"]["field"] == "line"
    assert "hands" not in client.do(room, "walk", line="bet 100, call")["content"]["solution"]

    opened = client.upload("study", "spot.safetensors", client.download(room))
    assert opened["content"]["solution"]["values"] == solution["values"]


def test_a_ranges_mean_allows_for_the_cards_that_the_other_holds(client):
    room = client.new("study", **SPOT | {"first": "AA,Q3s", "second": "QQ"})
    content = client.do(room, "solve")["content"]
    assert content["solution"]["range"]["equity"] == pytest.approx(36 / (36 + 12))  # pairs of hands


def test_a_solve_shows_progress_and_stops_with_its_work(client):
    wide = SPOT | {"first": "any", "second": "any", "stack": "900", "river": "30%,100%"}
    room = client.start(client.new("study", **wide), "solve", target=0)
    room = client.settled(room, until=lambda room: "of the pot" in room["note"])
    other = client.do(client.new("study", **SPOT), "solve")
    assert "another spot" in other["error"]["message"]
    client.start(room, "stop")
    assert 0 < client.settled(room)["content"]["solution"]["iterations"] < 10_000


@pytest.mark.slow
def test_ctrl_c_ends_the_command_and_saves_a_running_solve(tmp_path):
    command = [sys.executable, "-m", "counterplay", "ui", "--no-browser", "--agent", "a=random"]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as running:
        try:
            client = Client(int(re.search(r":(\d+)/", running.stdout.readline())[1]), None)
            assert client.ask("GET", "/api/agents?spec=kuhn")["agents"]["named:a"] == "a"
            wide = SPOT | {"board": "KsTh7s4d", "first": "any", "second": "any"}
            room = client.start(client.new("study", **wide), "solve", target=0)
            client.settled(room, until=lambda room: "of the pot" in room["note"])
        finally:
            running.send_signal(signal.SIGINT)
        saved = running.stdout.read().split()[-1]
    assert running.returncode == 130
    assert cp.load_spot(saved).iterations > 0
