import io
import shlex
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import counterplay as cp
from counterplay.wrappers.gtp_engine import Engine
from tests.helpers import ROOT, first_legal, played

ROW = "nogo:width=9,height=1"


def talk(text, game="nogo", agent=first_legal, **options):
    replies = io.StringIO()
    Engine(game, agent, **options).serve(io.BytesIO(text.encode(errors="replace")), replies)
    return [reply.strip() for reply in replies.getvalue().split("\n\n")[:-1]]


def test_a_session_as_a_gui_holds_it():
    script = {
        "\ufeffprotocol_version\r": "= 2",
        "7 known_command undo # a comment": "=7 true",
        "boardsize 9": "=",
        "boardsize 19": "? unacceptable size",
        "komi 0": "=",
        "\n\tplay B a1": "=",
        "genmove W": "= B1",
        "play black B5": "? illegal move",
        "play white E5": "? illegal move: it is black's turn",
        "undo": "=",
        "PLAY w b1": "=",
        "gogui-rules_side_to_move": "= black",
        "clear_board": "=",
        "12 frobnicate": "?12 unknown command",
        "play b": "? syntax error: play COLOUR VERTEX",
        "quit": "=",
    }
    assert talk("\n".join([*script, "name"])) == list(script.values())
    assert talk("undo\nplay b E5\nshowboard")[::2] == [
        "? cannot undo",
        f"= \n{played('nogo', 'E5')}",
    ]
    assert talk("boardsize 1\ngenmove b\nfinal_score", "nogo:layout=plain") == [
        "=",
        "= resign",
        "= W+R",
    ]


@given(
    st.lists(
        st.sampled_from(
            ["play", "genmove", "time_left", "time_settings", "boardsize", "b", "1", "nan", "-9e99"]
        )
        | st.text(),
        max_size=5,
    )
)
def test_any_line_gets_at_most_one_reply_and_the_engine_goes_on(words):
    line = " ".join(words).replace("\n", " ")
    replies = talk(f"{line}\n{'x' * 30000}\nname")
    assert replies[-2:] == ["? line too long", "= counterplay"] or line.lower().split()[-1:] == [
        "quit"
    ]
    assert len(replies) <= 3


def test_the_clock_comes_from_an_option_or_from_the_judge():
    shown = []

    class Watcher(cp.Agent):
        def act(self, view):
            shown.append(view.time_left)
            return view.legal_actions()[0]

    talk("genmove b", agent=Watcher)
    talk(
        "genmove b\ntime_left w 20 0\ngenmove w\ntime_settings 0 30 5\n"
        "genmove b\ntime_settings 0 1 0\ngenmove w",
        agent=Watcher,
        clock=300,
    )
    assert shown == [None, 300, 20, 6, None]


def test_an_agent_that_gives_up_resigns():
    def giving_up(observation, mask):
        raise cp.ForfeitError("resigned")

    assert talk("genmove b", agent=giving_up) == ["= resign"]


def test_our_engine_plays_as_an_outside_one():
    command = shlex.join(
        [sys.executable, "-m", "counterplay", "gtp", "nogo:size=5", "mcts:simulations=500"]
    )
    result = cp.match(
        "nogo:size=5", [cp.agent("gtp", "nogo:size=5", command=command), "random"], 6, clock=600
    )
    assert result.forfeits == []
    assert result.wins[0] >= 5


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash", "crashed"),
        ("hang", "did not answer 'genmove"),
        ("illegal", "'Z9' is not on"),
        ("resign", "resigned"),
    ],
)
def test_a_faulty_engine_loses_with_the_reason_and_leaves_no_process(fault, reason, tmp_path):
    command = shlex.join(
        [sys.executable, str(ROOT / "tests/course_engine.py"), fault, str(tmp_path / "pids")]
    )
    engine = cp.agent("gtp", ROW, command=command, timeout=2 if fault == "hang" else 60)
    result = cp.match(ROW, [engine, "random"], 2)
    assert result.mean == [-1, 1]
    assert [reason in lost.reason for lost in result.forfeits] == [True, True]
    pids = (tmp_path / "pids").read_text().split()
    for _ in range(100):  # a killed process takes a moment to go
        time.sleep(0.02 * any(map(is_alive, pids)))
    assert not any(map(is_alive, pids))


def test_a_course_engines_banner_and_habits_do_no_harm(tmp_path):
    command = shlex.join(
        [sys.executable, str(ROOT / "tests/course_engine.py"), "none", str(tmp_path / "pids")]
    )
    env = cp.gym_env(ROW, seat=0, opponent=cp.agent("gtp", ROW, command=command))
    env.reset(seed=0)
    env.step("J1")
    env.step("G1")
    assert env.view().history == ("J1", "B1", "G1", "C1")
    env.close()
    with pytest.raises(ValueError, match="no such program"):
        cp.agent("gtp:command='./no-such-engine --shell'", "nogo")
