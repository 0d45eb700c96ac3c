# Builds .venv from the hash-locked requirements, then calls the tool for the job.
BIN := .venv/bin
# An existing .venv keeps its Python, so PYTHON= is needed only once.
PYTHON ?= $(if $(realpath $(BIN)/python),$(BIN)/python,python3)
CORES ?= all
# An expression of pytest's markers. An empty one selects every test.
TESTS ?= not slow
READY := .venv/.ready

.PHONY: setup study test lint docs bench benchmark successors lock schema

setup: $(READY)

$(READY): envs/requirements.txt pyproject.toml
ifneq ($(CHECK_PLATFORM),no)
	@$(PYTHON) envs/check_platform.py
endif
	@# Without --clear, venv would mix a second Python into an existing environment.
	@[ "$$($(PYTHON) -VV)" = "$$($(BIN)/python -VV 2>/dev/null)" ] || clear=--clear; \
	  $(PYTHON) -m venv $$clear .venv
	@echo "Installing the locked packages into .venv (about a minute, once)"
	@# pip unpacks on one core, so two of them each take every other package.
	@awk '/^[a-z]/ { n++ } { print > (".venv/half" n % 2 ".txt") }' envs/requirements.txt
	echo .venv/half0.txt .venv/half1.txt | xargs -n 1 -P 2 $(BIN)/pip install --quiet \
	  --disable-pip-version-check --require-hashes --no-deps --no-compile -r
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
	@# pip would compile on one core, and the libraries' tests too. Without bytecode, every job
	@# would compile its imports again under PYTHONDONTWRITEBYTECODE or in a read-only checkout.
	-@$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/' .venv/lib src
	@touch $@

# Further Snakemake options go in ARGS, as in: make study ARGS="--configfile config/smoke.yaml"
study: $(READY)
	@$(BIN)/python -m rocfront.study.preflight
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup -m "$(TESTS)" $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Every warning is an error. The build starts afresh, because a cached page repeats no warning.
docs: .venv/.docs
	rm -rf build/docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs --doctree-dir build/docs/doctrees \
	  . build/docs/html
	@echo "Open build/docs/html/index.html"

# Each script of benchmarks/ in turn, whatever the others find. docs/evidence.md explains them.
BENCHMARKS ?= speed scale prediction study
bench: .venv/.bench
	@missed=0; for name in $(BENCHMARKS); do \
	  $(BIN)/python benchmarks/$$name.py $(ARGS) || missed=1; done; exit $$missed

# The study of accuracy on 40 tables. docs/evidence.md says where they come from.
benchmark: .venv/.bench
	@$(BIN)/python -m rocfront.study.preflight
	$(BIN)/snakemake --configfile benchmarks/accuracy.yaml --cores $(CORES) $(ARGS)

# Other selections and fusions on those tables. docs/evidence.md has the results.
successors: $(READY)
	@$(BIN)/python -m rocfront.study.preflight
	$(BIN)/snakemake --configfile benchmarks/successors/choose.yaml --cores $(CORES) $(ARGS)
	$(BIN)/snakemake --configfile benchmarks/successors/confirm.yaml --cores $(CORES) $(ARGS)
	$(BIN)/python benchmarks/successors/join.py

.venv/.bench .venv/.docs: .venv/.%: $(READY) envs/%.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes --no-deps -r envs/$*.txt
	@touch $@

schema: $(READY)
	$(BIN)/python -m rocfront.study.config > workflow/schemas/config.schema.yaml

# Needs uv on PATH.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-annotate \
  --custom-compile-command "make lock"
lock:
	$(LOCK) pyproject.toml --group dev --constraint envs/constraints.txt -o envs/requirements.txt
	$(LOCK) --group bench --constraint envs/requirements.txt -o envs/bench.txt
	$(LOCK) --group docs --constraint envs/requirements.txt -o envs/docs.txt
