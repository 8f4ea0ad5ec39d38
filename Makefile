PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test stress bench

demo: .venv/.package
	$(BIN)/counterplay demo

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

stress: .venv/.dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --quiet --numprocesses 2 --dist loadfile
	ulimit -d 4000000; HYPOTHESIS_PROFILE=stress timeout 1800 $(BIN)/pytest --quiet tests/test_fuzz.py
	$(BIN)/pytest --quiet stress

bench: .venv/.bench
	$(BIN)/python -m benchmarks

.venv/.package: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.package
	$(INSTALL) --editable ".[$*]"
	touch $@
