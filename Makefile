# Builds .venv from the hash-locked requirements, then calls the tool for the job.
PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup study test lint bench lock

setup: $(READY)

$(READY): envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	  "rocfront needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@echo "Installing the locked packages into .venv (a minute or two, once)"
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes --no-deps \
	  -r envs/requirements.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
	@touch $@

# Further Snakemake options go in ARGS, as in: make study ARGS="--configfile config/smoke.yaml"
study: $(READY)
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Speed beside the peers, then growth with size. docs/performance.md explains both.
bench: .venv/.bench
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/scale.py

.venv/.bench: $(READY) envs/bench.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes --no-deps -r envs/bench.txt
	@touch $@

# Needs uv on PATH.
lock:
	uv pip compile pyproject.toml --group dev --constraint envs/constraints.txt --universal \
	  --python-version 3.11 --generate-hashes --no-annotate --custom-compile-command "make lock" \
	  --quiet --output-file envs/requirements.txt
