"""The kernel cache, tested on a copy of the package in new processes."""

import ast
import enum
import random
import shutil

import pytest

import counterplay as cp
from counterplay.kernels.dependencies import UnknownDependencyError, _imports, value_hash
from tests.helpers import ROOT, python

# A generic kernel, which lives in another file than the rules that it compiles in.
PLAY = """
import counterplay as cp
from counterplay.core.state import _advance
state = cp.load("rps").new_state()
state.play("paper", "rock")
print(state.returns[0], len(_advance.stats.cache_hits))
"""


@pytest.fixture
def package(tmp_path):
    shutil.copytree(ROOT / "counterplay", tmp_path / "counterplay")
    return tmp_path


def test_an_edited_rule_is_not_hidden_by_the_cache(package):
    def play():
        return python("-c", PLAY, cwd=package, COUNTERPLAY_CACHE=package / "cache").split()

    assert play() == ["1.0", "0"]
    assert play() == ["1.0", "1"]
    rules = package / "counterplay/envs/rps.py"
    rules.write_text(rules.read_text().replace("score += rules", "score += 5 * rules"))
    assert play() == ["5.0", "0"]
    for entry in (package / "cache").rglob("*.entry.*"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert play() == ["5.0", "0"]


@pytest.mark.slow
def test_a_damaged_entry_is_compiled_again(tmp_path):
    def play():
        return python("-c", PLAY, COUNTERPLAY_CACHE=tmp_path).split()

    def blank_some_code(entry):
        content = bytearray(entry.read_bytes())
        code = content.index(b"\x7fELF") if b"\x7fELF" in content else len(content) // 2
        content[code + 100 : code + 200] = bytes(100)
        entry.write_bytes(content)

    play()
    entries = [entry for entry in sorted(tmp_path.rglob("*")) if entry.is_file()]
    (advance,) = tmp_path.rglob("*._advance.entry.*")
    other = next(entry for entry in entries if ".entry." in entry.name and entry != advance)
    advance.write_bytes(other.read_bytes())  # whole, but another kernel's
    assert play() == ["1.0", "0"]
    for entry in entries:
        blank_some_code(entry)
    assert play() == ["1.0", "0"]
    assert play() == ["1.0", "1"]


@pytest.mark.slow
def test_a_read_only_install_with_no_cache_works(package):
    (package / "file").touch()  # no folder can be made below a file, even by root
    before = sorted(package.rglob("*"))
    printed = python("-B", "-c", PLAY, cwd=package, COUNTERPLAY_CACHE=package / "file/cache")
    assert printed.split() == ["1.0", "0"]
    assert sorted(package.rglob("*")) == before


# A user's game: a kernel that uses a helper from another module, and a value from the environment.
PRIZES = """
import os
import counterplay as cp

BASE = float(os.environ["BASE"])

@cp.kernel
def prize():
    return BASE / 10
"""
OUTSIDE = """
from counterplay.core.state import _advance
import tictactoe
state = tictactoe.TicTacToe().new_state()
for square in 0, 3, 1, 4, 2:
    state.step(square)
print(state.returns[0], len(_advance.stats.cache_hits))
"""


@pytest.mark.slow
def test_an_outside_game_is_cached_and_follows_its_code_and_its_values(tmp_path):
    def play(base):
        return python("-B", "-c", OUTSIDE, cwd=tmp_path, BASE=base).split()

    game = (ROOT / "examples/tictactoe.py").read_text()
    game = game.replace("return float(", "return prizes.prize() * float(")
    (tmp_path / "tictactoe.py").write_text(game.replace("import gymnasium", "import prizes"))
    (tmp_path / "prizes.py").write_text(PRIZES)
    base = random.random()  # which no earlier run has cached
    assert play(base) == [str(base / 10), "0"]
    assert play(base) == [str(base / 10), "1"]
    hashes = "import tictactoe, counterplay.kernels.dependencies as d\n"
    hashes += "print(d.value_hash(tictactoe.Rules))"
    seen = {python("-B", "-c", hashes, cwd=tmp_path, BASE=value) for value in (base, 1)}
    (tmp_path / "prizes.py").write_text(PRIZES.replace("/ 10", "/ 20"))
    assert len(seen | {python("-B", "-c", hashes, cwd=tmp_path, BASE=base)}) == 3


def test_what_cannot_be_described_is_not_cached():
    @cp.kernel
    def local():
        return 1

    for kernel in local, uncached, calls_uncached:
        with pytest.raises(UnknownDependencyError):
            value_hash(kernel)
        assert kernel() == 1


def test_an_enums_values_count(monkeypatch):
    hashes = set()
    for win in 1, 5:
        monkeypatch.setitem(globals(), "Pay", enum.IntEnum("Pay", {"WIN": win}))
        hashes.add(value_hash(globals()["Pay"]))
    assert len(hashes) == 2


@cp.kernel(cache=False)
def uncached():
    return 1


@cp.kernel
def calls_uncached():
    return uncached()


def test_every_form_of_import_counts_as_a_dependency():
    source = """
import counterplay.kernels.bits as bits
from counterplay.kernels import rng, simd
from . import memory
from ..support.errors import brief
try:
    from counterplay.core.view import View
except ImportError:
    pass
if TYPE_CHECKING:
    from counterplay.core.game import Game
"""
    found = _imports(ast.parse(source).body, ("counterplay", "kernels"))
    assert [name.removeprefix("counterplay.") for name in found] == [
        *("kernels.bits", "kernels.rng", "kernels.simd", "kernels.memory"),
        *("support.errors", "core.view"),
    ]


def test_importing_the_package_leaves_the_heavy_libraries_alone():
    code = "import sys, counterplay; print({'torch', 'matplotlib'} & set(sys.modules))"
    assert python("-c", code).strip() == "set()"
