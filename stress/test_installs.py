"""The package, installed as users install it, in empty environments outside the checkout.

These need a package index. The oldest torch, and any for the newest Python, may be gigabytes.
"""

import re
import shutil
import subprocess
import sys
import tomllib
import urllib.request

import pytest

from tests.helpers import ENV_IDS, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = [classifier.rpartition(" ")[2] for classifier in PROJECT["classifiers"]]
PINNED_TORCH = re.search(r"torch==[\d.]+", (ROOT / "Makefile").read_text())[0]
MAX_WHEEL_BYTES = 30_000_000
TOP_RUNGS = f"""
import counterplay as cp

for game in [*{list(ENV_IDS)[1:]}, "rps:rounds=10"]:
    result = cp.match(game, ["best:version=2", "random"], games=2, illegal="raise")
    assert result.games == 2
"""
# Enough of the tests to use every library.
SAMPLE = [
    *("envs/test_faces.py", "envs/test_batched.py", "envs/test_pictures.py"),
    *("envs/test_checkers.py", "test_frozen.py", "learn/test_baselines.py"),
    *("arena/test_arena.py", "ui/test_server.py", "formats", "support"),
]


class Environment:
    def __init__(self, folder, python=sys.executable):
        self.folder = folder
        subprocess.run([python, "-m", "venv", folder / "env"], check=True)

    def command(self, *words):
        return [self.folder / "env/bin/python", *words]

    def run(self, *words):
        subprocess.run(self.command(*words), cwd=self.folder, check=True)

    def install(self, *requirements):
        self.run("-m", "pip", "install", "--quiet", "--no-compile", *requirements)

    def pass_the_sample_of_tests(self):
        self.install("hypothesis", "pytest", "pokerkit", "phevaluator", "open-spiel")
        self.run("-m", "pytest", "-q", "-m", "not slow", *(ROOT / "tests" / p for p in SAMPLE))

    def serves_the_page(self):
        words = "-m", "counterplay", "ui", "--no-browser"
        pipe = subprocess.PIPE
        with subprocess.Popen(self.command(*words), cwd=self.folder, stdout=pipe) as server:
            try:
                address = re.search(r"http://[\d.:]+/", server.stdout.readline().decode())[0]
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                page, menu = (opener.open(address + path).read() for path in ("", "api/menu"))
            finally:
                server.kill()
        return b"<script" in page and b"hollow8" in menu


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=ROOT,
        check=True,
    )
    (path,) = folder.glob("*.whl")
    return path


def test_the_wheel_is_small_enough(wheel):
    assert wheel.stat().st_size < MAX_WHEEL_BYTES


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_readme_the_top_rungs_and_the_page(source, wheel, tmp_path):
    # Older versions of pip refuse a git URL that has no host.
    url = wheel.as_uri() if source == "wheel" else f"git+file://localhost{ROOT}"
    environment = Environment(tmp_path)
    environment.install(PINNED_TORCH, f"counterplay[ui] @ {url}")
    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())[1]
    environment.run("-c", example)
    assert "leduc" in (tmp_path / "report.html").read_text()
    environment.run("-c", TOP_RUNGS)
    assert environment.serves_the_page()


def test_the_oldest_libraries_on_the_oldest_python(tmp_path):
    needed = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["ui"]
    oldest = [requirement.split(",")[0].replace(">=", "==") for requirement in needed]
    environment = Environment(tmp_path, python_of(PYTHONS[0]))
    environment.install(*oldest, f"{ROOT}[ui]")
    environment.pass_the_sample_of_tests()


def test_the_newest_libraries_on_the_newest_python(tmp_path):
    environment = Environment(tmp_path, python_of(PYTHONS[-1]))
    environment.install(f"{ROOT}[ui]")
    environment.pass_the_sample_of_tests()


def python_of(version):
    return shutil.which(f"python{version}") or pytest.skip(f"python{version} is not on the PATH")
