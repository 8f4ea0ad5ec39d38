"""The manual builds, its links lead somewhere, and its Python and its commands run.

A page's blocks run in order, in an empty folder. A block under `<!-- save as NAME -->` is written
to that file instead, and one under `<!-- copy of PATH -->` is kept equal to that file.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from counterplay.core.registry import AGENTS, GAMES
from docs.tools.update import fresh_text
from tests.helpers import ROOT, python, slow

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

# Every long budget in the manual, and what it is cut down to here.
SHORTER = {
    "learn(50_000": "learn(100",
    "seconds=20)": 'seconds=1, methods=["probes"])',
    "--seconds 20 ": "--seconds 1 ",
    "--minutes 10 --out mmd-run": "--rounds 1 --updates 1 --out mmd-run",
    "--roshambo --games 20": "--roshambo --games 2",
    "range(200):": "range(2):",
    "--minutes 10 --check-games": "--rounds 1 --games 2 --check-games",
    "--minutes 10": "--rounds 1 --games 2 --check-games 2 --workers 1",
    "games=20_000": "games=200",
    "--games 20000": "--games 200",
    "--games 200 --sgf": "--games 2 --sgf",
    "--games 100 --gif": "--games 2 --gif",
    "--games 100 --log": "--games 2 --log",
    "--games 100 --equity": "--games 2 --equity",
    "--games 400": "--games 2",
    "--rounds 120 --games 1024": "--rounds 1 --games 2",
    "--rounds 15 --workers": "--rounds 1 --games 2 --check-games 2 --workers",
    "--minutes 33": "--rounds 1 --games 2",
    "--rounds 36 --simulations 72": "--rounds 1 --games 2",
    "--rounds 108 --games 128": "--rounds 1 --games 2",
    "--rounds 200 --games 256": "--rounds 1 --games 2",
    "--minutes 7 --games 150": "--rounds 1 --games 2",
    "--check-games 20": "--check-games 2",
    "--check-games 40": "--check-games 2",
    "--check-games 100": "--check-games 2",
    "--seconds 1 --plot": "--iterations 100 --plot",
    "--seconds 600": "--iterations 1000",
    "--iterations 10000000": "--iterations 1000",
    "--iterations 60000000": "--iterations 1000",
    "--iterations 80000000": "--iterations 1000",
    "--iterations 40000000": "--iterations 1000",
    "--iterations 15000000": "--iterations 1000",
    "limit-holdem:rounds=2 --target 0.000986": "limit-holdem:rounds=1 --iterations 2",
    "--out centre9.book": "--out centre9.book --plies 1 --simulations 100",
    "--out my.weights": "--out my.weights --positions 20 --simulations 100 --epochs 1",
}

# The commands that are not run, by how they begin, and why.
NOT_RUN = {
    "make ": "it installs packages, and `make test` would run this test again",
    "python3 -m venv": "the tests already run in an environment",
    "source .venv/": "the tests already run in an environment",
    "pip install": "it needs a package index; test_outsiders.py installs a package without one",
    "counterplay ui": "it serves until Ctrl-C; tests/ui runs the server",
    "counterplay acpc": "it needs the ACPC's dealer, an outside program",
}

# The outside programs that the manual names. Our own engine and client stand in for them.
STAND_INS = {
    "nogo": "counterplay gtp nogo random",
    "player": "counterplay acpc limit-holdem:blinds=5+10 random --host $1 --port $2",
}

QUICK_COMMANDS = {"add-an-agent.md"}  # the other pages' are left to `make stress`
SLOW_PYTHON = {"baselines.md", "comparing.md", "exploit.md"}  # likewise, since they train or search
TYPED = "quit\n"  # at a command that reads the keyboard


class Block(NamedTuple):
    marker: str  # the comment above it, if any
    language: str
    code: str


def blocks_of(page):
    pattern = r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```"
    found = re.findall(pattern, PAGES[page].read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [Block(*parts) for parts in found]


def commands_of(block):
    if block.language != "sh":
        return []
    return re.sub(r" *\\\n *", " ", block.code).splitlines()


def is_run(command):
    return not command.startswith(tuple(NOT_RUN))


def shortened(code):
    for long, short in SHORTER.items():
        code = code.replace(long, short)
    return code


def cases():
    """Most pages' Python is run in the quick tests, and with its commands if those are quick."""
    for page in PAGES:
        blocks = blocks_of(page)
        commands = [command for block in blocks for command in commands_of(block)]
        if page in QUICK_COMMANDS:
            yield page, "python+sh"
            continue
        if page in SLOW_PYTHON:
            yield slow(page, "python+sh")
            continue
        if any(block.language == "python" for block in blocks):
            yield page, "python"
        if any(map(is_run, commands)):
            yield slow(page, "python+sh")


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """An empty folder to work in. The names that are registered meanwhile are forgotten after."""
    monkeypatch.chdir(tmp_path)
    for registry in GAMES, AGENTS:
        monkeypatch.setattr(registry, "_entries", registry._entries.copy())
    return tmp_path


@pytest.fixture
def shell(readers_folder, tmp_path_factory):
    """Runs a command in the reader's folder, with `counterplay` and the stand-ins at hand."""
    programs = tmp_path_factory.mktemp("programs")
    scripts = {readers_folder / name: line for name, line in STAND_INS.items()}
    scripts[programs / "counterplay"] = f'{shlex.quote(sys.executable)} -m counterplay "$@"'
    for path, line in scripts.items():
        path.write_text(f"#!/bin/sh\nexec {line}\n")
        path.chmod(0o755)
    paths = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}

    def run(command):
        done = subprocess.run(
            command, shell=True, env=os.environ | paths, input=TYPED, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        assert "forfeited" not in done.stdout + done.stderr, command

    return run


@pytest.mark.parametrize(("page", "languages"), list(cases()))
def test_the_code_of_a_page_runs(page, languages, shell):
    names = {"__name__": "__main__"}
    for block in blocks_of(page):
        if block.marker.startswith("save as "):
            Path(block.marker.removeprefix("save as ")).write_text(block.code)
        elif block.marker.startswith("copy of "):  # test_examples.py runs the original
            Path(Path(block.marker.removeprefix("copy of ")).name).write_text(block.code)
        elif block.language == "python":
            exec(shortened(block.code), names)
        elif languages == "python+sh":
            for command in filter(is_run, commands_of(block)):
                shell(shortened(command))


def test_no_block_escapes_the_tests_and_no_exception_is_left_over():
    blocks = [block for page in PAGES for block in blocks_of(page)]
    commands = [command for block in blocks for command in commands_of(block)]
    code = "\n".join([*commands, *(block.code for block in blocks)])
    assert {block.language for block in blocks} <= {"python", "sh", "pycon", "text", "toml"}
    assert [long for long in SHORTER if long not in code] == []
    for start in NOT_RUN:
        assert any(command.startswith(start) for command in commands), start


@pytest.mark.parametrize("page", PAGES)
def test_what_a_page_takes_from_the_code_is_fresh(page):
    is_fresh = PAGES[page].read_text("utf-8") == fresh_text(PAGES[page])
    assert is_fresh, "run `python -m docs.tools.update`"


@pytest.mark.parametrize("page", PAGES)
def test_the_links_of_a_page_work_in_plain_markdown(page):
    text = PAGES[page].read_text("utf-8")
    for file, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / (file or page)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in anchors, file


@pytest.mark.parametrize("page", ["architecture.md", "inside-search.md"])
def test_the_files_that_the_internals_name_exist(page):
    paths = re.findall(r"`(\w+/[\w/.]*)`", PAGES[page].read_text("utf-8"))
    folders = ROOT, ROOT / "counterplay"
    assert [path for path in paths if not any((each / path).exists() for each in folders)] == []


def test_the_index_and_the_readme_list_every_page_in_the_order_of_the_site():
    groups = yaml.safe_load((ROOT / "mkdocs.yml").read_text())["nav"]
    in_site = re.findall(r"[\w-]+\.md", str(groups))
    in_site.remove("index.md")
    for page in "index.md", "README.md":
        _, _, tables = PAGES[page].read_text("utf-8").partition("| page |")
        assert re.findall(r"([\w-]+\.md)\)", tables) == in_site


def test_the_site_builds_and_needs_no_network(tmp_path):
    python("-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path)
    assert (tmp_path / "examples/tictactoe.html").exists()
    for path in tmp_path.rglob("*.html"):
        loaded = re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="([^"]*)', path.read_text())
        assert [address for address in loaded if "//" in address] == [], path.name
    for path in tmp_path.rglob("*.css"):
        assert not re.search(r"""(url\(|@import )["']?(https?:)?//""", path.read_text()), path.name
