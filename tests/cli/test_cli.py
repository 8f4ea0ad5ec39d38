import json
import signal
import subprocess
import sys
import time

import pytest

import counterplay as cp
from counterplay.cli.main import main


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*args, code=0):
        monkeypatch.setattr(sys, "argv", ["counterplay", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        return printed.err if code else printed.out

    return run


def test_list(run):
    assert "counterplay/HollowNoGo-v0" in run("list")
    assert {"random", "mcts", "cfr+"} <= {
        a["name"] for a in json.loads(run("list", "--json"))["agents"]
    }


def test_solve_then_match(run, tmp_path):
    path = tmp_path / "new folder" / "kuhn.safetensors"
    solved = json.loads(run("solve", "kuhn", "cfr+", "--iterations", 100, "--out", path, "--json"))
    assert solved["exploitability"] == pytest.approx(0.001194404, abs=1e-9)
    result = json.loads(run("match", "kuhn", path, "random", "--games", 4000, "--json"))
    assert result["games"] == 4000
    assert result["interval"][0][0] > 0
    assert "distinct" in run("match", "kuhn", path, "random")
    assert "AIVAT" in run("match", "kuhn", path, "random", "--variance", "aivat")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["match", "chess", "random", "random"], "unknown game 'chess'"),
        (["match", "leduc", "uct", "random"], "perfect information"),
        (["match", "leduc", "random"], "2 agents"),
        (["solve", "nogo"], "mccfr"),
        (["solve", "kuhn", "--out", "."], "is a folder"),
    ],
)
def test_bad_input_gets_one_clear_line(run, args, message):
    printed = run(*args, code=2)
    assert message in printed
    assert printed.count("\n") == 1


def test_solve_prints_writes_plots_and_resumes(run, tmp_path):
    out, table, plot = tmp_path / "kuhn", tmp_path / "kuhn.csv", tmp_path / "kuhn.png"
    assert "1:K:r    0.005  0.995" in run(
        "solve", "kuhn", "cfr", "--iterations", 100, "--out", out, "--csv", table, "--table"
    )
    assert table.read_text().splitlines()[0] == "infoset,pass,bet"
    resumed = json.loads(
        run("solve", "kuhn", "--resume", out, "--iterations", 150, "--current", "--json")
    )
    assert (resumed["solver"], resumed["iterations"], resumed["strategy"]) == (
        "cfr",
        150,
        "current",
    )
    both = json.loads(
        run("solve", "kuhn", "dcfr", "mccfr", "--target", 0.01, "--plot", plot, "--json")
    )
    assert [result["exploitability"] <= 0.01 for result in both["solvers"]] == [True, True]
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_match_is_saved_and_replayed(run, tmp_path):
    for _ in range(2):
        run(
            "match",
            "nogo:size=4",
            "random",
            "random",
            "--games",
            2,
            "--sgf",
            tmp_path,
            "--gif",
            tmp_path / "a.gif",
        )
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        f"000{n}.sgf" for n in (1, 2, 3, 4)
    ] + ["a.gif"]
    assert json.loads(run("replay", tmp_path / "0003.sgf", "--json"))["games"][0]["is_terminal"]
    assert "is stuck" in run("replay", tmp_path / "0003.sgf")


def test_book_and_balance(run, tmp_path):
    book, weights = tmp_path / "book", tmp_path / "weights"
    assert "saved 4 positions" in run(
        "book", "nogo:size=3", "--out", book, "--plies", 2, "--simulations", 100
    )
    assert "held-out" in run(
        "balance", "nogo:size=3", "--out", weights, "--positions", 20, "--simulations", 100
    )
    assert "won" in run(
        "match", "nogo:size=3", f"mcts:book={book},playout=balanced,weights={weights}", "random"
    )


@pytest.mark.slow
def test_the_demo_trains_an_agent_that_beats_random(run):
    data = json.loads(run("demo", "--steps", 8000, "--json"))
    assert data["leduc"]["trained"]["random"]["interval"][0] > 0
    assert data["leduc"]["untrained"]["exploitability"] == pytest.approx(2.37, abs=0.05)
    _, lowest_level, _ = data["rating"]
    assert lowest_level > 0
    assert data["nogo"]["mean"][0] > 0


def test_ctrl_c_saves_a_solve(tmp_path):
    cp.exploitability("kuhn", cp.solve("kuhn"))  # compile first
    path = tmp_path / "kuhn.safetensors"
    code = "import counterplay.support.progress as p; p._LOG_SECONDS = 0.1"
    code += "; import counterplay.__main__"
    command = [
        sys.executable,
        "-c",
        code,
        "solve",
        "kuhn",
        "--iterations",
        str(10**12),
        "--out",
        path,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not process.stderr.readline().startswith(b"cfr+"):
            assert process.poll() is None
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert cp.exploitability("kuhn", path) < 0.01


def test_exploit_saves_the_exploiter_and_a_game(run, tmp_path):
    out, gif = tmp_path / "exploiter.safetensors", tmp_path / "weakness.gif"
    found = json.loads(run("exploit", "kuhn", "random", "--out", out, "--gif", gif, "--json"))
    assert found["value"] == pytest.approx(0.458333333)
    assert (
        json.loads(run("match", "kuhn", out, "random", "--games", 4000, "--json"))["mean"][0] > 0.4
    )
    assert gif.read_bytes().startswith(b"GIF")
    assert "A game that shows it" in run("exploit", "kuhn", "random")
    assert "probes" in run("exploit", "kuhn", "random", "--methods", "magic", code=2)


def test_a_tournament_takes_names_and_seeds_and_exports(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cp.solve("kuhn", iterations=5).save("lr=0.1/agent.safetensors")
    agents = ["ours=easy", "ours=cfr:iterations=4", "cfr:iterations=2", "lr=0.1/agent.safetensors"]
    options = ["--games", 20, "--workers", 1, "--export", "paper", "--out", "heat.svg", "--json"]
    found = json.loads(run("tournament", "kuhn", *agents, *options))
    assert [agent["name"] for agent in found["agents"]] == ["ours #1", "ours #2", *agents[2:]]
    assert found["methods"]["ours"]["agents"] == ["ours #1", "ours #2"]
    assert sum(standing["weight"] for standing in found["nash"].values()) == pytest.approx(1)
    assert (tmp_path / "paper/nash.tex").exists()
    assert "<svg" in (tmp_path / "heat.svg").read_text()
    assert "not a writable folder" in run(
        "tournament", "kuhn", *agents, "--export", "heat.svg", code=2
    )


def test_a_mixture_and_agents_by_seat_have_specs(run):
    def scored(spec):
        report = json.loads(run("evaluate", "kuhn", spec, "--games", 2, "--json"))
        return pytest.approx(report["exploitability"]["value"])

    mixed = cp.mixture("kuhn", ["easy", "cfr+"], [1, 3])
    assert cp.exploitability("kuhn", mixed) == scored('mixture:agents=["easy","cfr+"],weights=1+3')
    assert cp.exploitability("kuhn", {0: "easy", 1: "hard"}) == scored("seats:agents=easy+hard")
    assert "as JSON" in run("match", "kuhn", "mixture:agents=cfr++easy", "random", code=2)
