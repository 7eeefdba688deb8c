PYTHON ?= python3
BIN := .venv/bin
FLOORS ?= .venv/floors

.PHONY: run setup lint test test-cluster test-zoo test-gpu test-floors

# For systems without `which`, which Snakemake's Slurm plugin needs even to be loaded.
export PATH := $(PATH):$(CURDIR)/src/striate/fallbacks

# With one job forced, the ranking is printed even when all is up to date.
run: setup
	$(BIN)/snakemake --cores all --forcerun provenance

setup: .venv/installed

.venv/installed: pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/constraints.txt --editable '.[zoo,dev]'
	test "$$(command -v which)" != "$(CURDIR)/src/striate/fallbacks/which" || cp src/striate/fallbacks/which $(BIN)
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

# A worker for each core, so each keeps to one thread.
test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal

test-cluster test-zoo test-gpu: test-%: setup
	$(BIN)/pytest -rs -m $*

# The tests once more, on the oldest version of each dependency that pyproject.toml allows.
# Those that simulate a GPU are left out, since the oldest torch needs a real driver for that.
test-floors:
	$(PYTHON) -m venv $(FLOORS)
	grep -o '"[a-z][^"]*>=[^"]*"' pyproject.toml | tr -d '"' | sed 's/>=/==/' > $(FLOORS)/floors.txt
	$(FLOORS)/bin/pip install --quiet --constraint $(FLOORS)/floors.txt --editable '.[zoo,dev]'
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(FLOORS)/bin/pytest -n auto --maxprocesses 8 --dist worksteal \
	  -k 'not (on_cuda or on_the_device or on_its_device or stay_on_the_gpu)'
