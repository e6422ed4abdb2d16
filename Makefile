BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

# The matrices are small, and the benchmarks give every peer the same single thread.
export OPENBLAS_NUM_THREADS := 1
export OMP_NUM_THREADS := 1

.PHONY: demo test lint servers oldest soak faults closed-loop papers bench

demo: .venv/has-runtime
	@exec $(BIN)/softsensor demo

test: lint servers
	$(BIN)/python -m pytest -q --numprocesses 3 --dist loadscope

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

servers: .venv/has-test
	$(BIN)/python -m tests.support.servers
	$(BIN)/python -m tests.support.postgres
	$(BIN)/python -m tests.support.node_opcua
	$(BIN)/python -m tests.support.grafana
	$(BIN)/python -m tests.support.browser

# Tries the oldest release of each dependency that pyproject.toml allows, in a virtual environment of its own.
oldest: .venv/has-test
	$(BIN)/python -m tests.support.oldest

soak: servers
	$(BIN)/python -m benchmarks.soak

faults: .venv/has-test
	$(BIN)/python -m benchmarks.faults

closed-loop: .venv/has-test
	$(BIN)/python -m benchmarks.closed_loop

papers: .venv/has-bench
	$(BIN)/python -m benchmarks.papers

bench: .venv/has-bench servers
	$(BIN)/python -m benchmarks

$(BIN)/python:
	python=$$(deploy/find-python.sh) && "$$python" -m venv .venv

.venv/has-runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@
