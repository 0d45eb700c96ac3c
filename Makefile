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

# Each script of benchmarks/ in turn, whatever the others find. docs/performance.md explains them.
BENCHMARKS ?= speed scale study
bench: .venv/.bench
	@missed=0; for name in $(BENCHMARKS); do \
	  $(BIN)/python benchmarks/$$name.py $(ARGS) || missed=1; done; exit $$missed

.venv/.bench: $(READY) envs/bench.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes --no-deps -r envs/bench.txt
	@touch $@

# Needs uv on PATH.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-annotate \
  --custom-compile-command "make lock"
lock:
	$(LOCK) pyproject.toml --group dev --constraint envs/constraints.txt -o envs/requirements.txt
	$(LOCK) --group bench --constraint envs/requirements.txt -o envs/bench.txt
