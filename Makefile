PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
# Files go out in order of name: by number of tests, a long one would come last and leave a core idle.
PYTEST := $(BIN)/pytest --quiet --numprocesses 2 --dist loadfile --no-loadscope-reorder
HAS_CHROMIUM := command -v chromium || command -v chromium-browser
HIGH_LEVEL := test_examples.py envs/test_checkers.py cli arena wrappers/test_self_play.py kernels/test_cache.py

# pip compiles no bytecode here, so let Python keep it: each process would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint quick-tests stress bench

demo: .venv/.package
	$(BIN)/counterplay demo

test:
	$(MAKE) --jobs 2 --no-print-directory lint quick-tests

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick-tests: .venv/.dev .venv/.browser
	$(PYTEST) -m "not slow"

stress: .venv/.ray .venv/.browser
	$(PYTEST) -m slow
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -m "not slow" $(addprefix --ignore tests/,$(HIGH_LEVEL))
	ulimit -d 4000000; HYPOTHESIS_PROFILE=stress timeout 1800 $(BIN)/pytest --quiet tests/fuzz
	$(BIN)/pytest --quiet stress

bench: .venv/.bench
	$(BIN)/python -m benchmarks

# The tests of the pages need Chromium, and skip if neither of these ways gets it. The system's
# package installs while pip works.
.venv/.chromium:
	-$(HAS_CHROMIUM) \
	  || { [ -w /var/lib/dpkg ] && apt-get -qq update && apt-get -qq install --no-install-recommends chromium; } >/dev/null
	mkdir -p .venv && touch $@

.venv/.browser: .venv/.chromium .venv/.dev
	-$(HAS_CHROMIUM) || $(BIN)/playwright install chromium
	touch $@

.venv/.dev: EXTRA := [dev]
.venv/.bench: EXTRA := [bench]
.venv/.ray: EXTRA := [ray]
.venv/.ray: .venv/.dev
.venv/.package .venv/.dev .venv/.bench .venv/.ray: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0 --editable ".$(EXTRA)"
	touch .venv/.package $@
