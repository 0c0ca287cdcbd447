# Each target sets up what it needs. `make` lists them.
PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
# Otherwise each of the many processes that a test starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE
.PHONY: help demo test test-model lint simulate chaos bench quality pins servers stack check-deploy

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-11s %s\n", $$1, $$2}' Makefile

demo: .venv/ready ## Decide the sample disputes, with no server, model or key
	$(BIN)/planbus demo

test: .venv/ready servers ## Run the tests, on real Kafka, Redis, PostgreSQL and Chromium
	scripts/install-browser
	$(BIN)/pytest -q -n 3 --dist loadfile --no-loadscope-reorder

test-model: .venv/ready ## Run the model-planned dispute on a real model, under llama.cpp
	scripts/test-model

lint: .venv/ready ## Check style, types and imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

simulate: .venv/ready ## Take 100,000 simulated tasks through the machine
	$(BIN)/python -m tests.simulation --tasks 100000

chaos bench: export PLANBUS_SERVERS = native

chaos: .venv/ready servers ## Take 10,000 tasks through 50 faults, on real processes
	$(BIN)/python -m tests.chaos

bench: .venv-bench/ready servers ## Measure planbus beside LangGraph and DBOS
	.venv-bench/bin/python -m bench $(ARGS)

quality: .venv-quality/ready ## Measure search, tool recall, dates and routing on the public sets in DATA
	.venv-quality/bin/python -m bench.quality $(DATA) $(ARGS)

stack: .venv/ready ## Start PACKS (default: disputes) under Docker Compose, with their servers and dashboard
	scripts/stack $(or $(PACKS),disputes)

check-deploy: .venv/ready .venv/validators/bin/otelcol servers ## Check deploy/ and the schemas with their real tools
	PATH="$(CURDIR)/.venv/validators/bin:$$PATH" $(BIN)/pytest -q tests/watch/real_*.py

.venv/validators/bin/otelcol: scripts/install-validators
	scripts/install-validators .venv/validators

pins: .venv/ready ## Write the pinned versions again, after a change to pyproject.toml
	$(COMPILE) --group dev --extra knowledge -o requirements.txt
	$(COMPILE) --group bench -c requirements.txt -o requirements-bench.txt

COMPILE = $(BIN)/uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate

servers:
	scripts/install-servers

.venv/ready: requirements.txt pyproject.toml
.venv-bench/ready: requirements-bench.txt pyproject.toml
%/ready:
	test -x $*/bin/uv || { $(PYTHON) -m venv $* && $*/bin/python -m pip install -q uv; }
	$*/bin/uv pip install -q --compile-bytecode -p $* -r $(filter %.txt,$^) -e .
	touch $@

# Not pinned in a file of its own, since PyTorch's wheels differ by platform.
.venv-quality/ready: requirements.txt pyproject.toml
	test -x $(@D)/bin/uv || { $(PYTHON) -m venv $(@D) && $(@D)/bin/python -m pip install -q uv; }
	$(@D)/bin/uv pip install -q -p $(@D) -c requirements.txt -e ".[knowledge,local]"
	touch $@
