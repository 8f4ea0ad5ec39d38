"""Each long command meets Ctrl-C, and each one that saves meets a full disk."""

import os
import resource
import shlex
import signal
import subprocess
import sys
import time

import pytest

from tests.frozen.__main__ import FOLDER

# Progress shows at once, so that the test can tell when the work has begun.
MAIN = """
import counterplay.support.progress as progress
progress._LOG_SECONDS, start = 0.2, progress.Progress.__init__
progress.Progress.__init__ = lambda self, label, total, show=None: start(self, label, total, True)
import counterplay.__main__
"""
TRAIN = "train alphazero nogo:size=5 --network mlp --games 16 --check-games 2 --workers 2"
MANY = 10**7


def started(command, folder, most_bytes=resource.RLIM_INFINITY):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    return subprocess.Popen(
        [sys.executable, "-c", MAIN, *shlex.split(command)],
        cwd=folder,
        text=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=prepare,
        process_group=0,
    )


@pytest.mark.parametrize(
    ("command", "sign", "saved"),
    [
        (f"solve leduc --iterations {MANY} --out f", "cfr+", "f"),
        (f"solve leduc mccfr --iterations {MANY**2} --out f", "mccfr", "f"),
        ("solve kuhn deep-cfr --iterations 9999 --out f", "deep-cfr", "f"),
        ("solve limit-holdem blueprint --out f", "blueprint:", "f"),
        (f"solve limit-holdem:rounds=1 --iterations {MANY} --out f", "range-cfr:", "f"),
        (f"match nogo mcts:threads=2,ponder=true random --games {MANY} --sgf f", ":", "f"),
        (f"match nolimit-holdem random random --games {MANY} --phh f.phhs", ":", "f.phhs"),
        (f"evaluate nogo medium --games {MANY} --out f.html", ":", "f.html"),
        ("tournament nogo easy medium hard --games 9999 --log log --out f.json", "%", "log"),
        (f"{TRAIN} --minutes 9 --out f", "training", "f/checkpoint.safetensors"),
        ("train ppo kuhn --minutes 9 --out f", "training", "f/checkpoint.safetensors"),
        ("train ppo kuhn --minutes 9 --seeds 0+1 --out f", "2 seeds", "f/seed-1"),
        ("exploit limit-holdem always-call --seconds 999 --workers 2", "exploiting", ""),
        ("book nogo --plies 9 --simulations 20000 --out f", ":", "f"),
        ("balance nogo --out f", ":", ""),
        ("spot KsTh7s4d --target 0.000001 --threads 2 --draw f.png", ":", "f.png"),
        (f"lbr limit-holdem equity --games {MANY}", ":", ""),
        ("replay many.phhs", "replaying", ""),
        ("demo", "training", ""),
    ],
)
def test_ctrl_c_stops_it_at_once_with_its_work_saved(command, sign, saved, tmp_path):
    hand = (FOLDER / "stored/hands.phhs").read_text().split("[2]")[0]
    (tmp_path / "many.phhs").write_text("".join(hand.replace("[1]", f"[{n}]") for n in range(9999)))
    with started(command, tmp_path) as process:
        while sign not in (line := process.stderr.readline()):
            assert line
        time.sleep(2)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does, to the workers too
        try:
            errors = process.communicate(timeout=15)[1]
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in errors) == (130, False), errors
    assert (tmp_path / saved).exists()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("solve leduc --out f", "f"),
        ("solve leduc --csv f", "f"),
        ("solve leduc --plot f.png", "f.png"),
        ("match nogo random random --gif f", "f"),
        ("match limit-holdem random random --phh f.phhs", "f.phhs"),
        ("evaluate kuhn easy --games 20 --out f.html", "f.html"),
        ("tournament kuhn easy random --workers 1 --log log", "log"),
        ("spot KsTh7s4d2s --draw f.png", "f.png"),
        ("book nogo --plies 2 --simulations 200 --out book", "book"),
        (f"{TRAIN} --rounds 2 --out run", "run"),
    ],
)
def test_a_full_disk_is_an_error_that_names_the_file_and_keeps_the_old_one(command, name, tmp_path):
    old = tmp_path / (name if name.startswith("f") else "other")
    old.write_text("old")
    with started(command, tmp_path, most_bytes=600) as process:
        errors = process.communicate(timeout=200)[1]
    assert (process.returncode, "Traceback" in errors) == (2, False), errors
    assert f"File too large: '{name}" in errors
    assert old.read_text() == "old"
    assert not list(tmp_path.rglob("*.tmp"))
