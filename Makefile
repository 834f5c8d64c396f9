PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: study test drills bytecode test-install test-models lint docs picture bench constraints

study: .venv/installed
	$(BIN)/playtell study $(ARGS)

test: bytecode
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

# Whole studies, kills, a full disk, a cluster, a Prefect server, a notebook, and other tests that take a while.
# tests/scheduling.py says which of them stay together, and which run alone.
drills: bytecode
	$(BIN)/pytest -m drill --numprocesses 2 --dist loadgroup --no-loadscope-reorder $(ARGS)

# Tests start hundreds of processes. Where Python may not write bytecode, each would compile the source.
bytecode: .venv/installed-dev
	$(BIN)/python -m compileall -q infra warehouse sim readers adaptation flows playtell

test-install:
	PYTHON=$(PYTHON) tests/install.sh

# Real models: downloads about 700 MB, and takes llama.cpp from conda-forge unless it is on PATH.
test-models: .venv/installed-dev
	$(PIP) --editable '.[chameleon,embeddings,test-models]'
	command -v llama-server || test -x .venv-llama/bin/llama-server || \
		micromamba create --yes --quiet --prefix $(CURDIR)/.venv-llama --channel conda-forge 'llama.cpp=*=cpu*'
	PATH="$$PATH:$(CURDIR)/.venv-llama/bin" $(BIN)/pytest -m models -s $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/make_reference.py

picture: .venv/installed-dev study
	$(BIN)/python docs/make_picture.py playtell-data

# PUBLIC_LOGS names a folder of real people's logs, which are not in this repository.
bench: .venv/installed-dev .venv-gymnax/installed .venv-peers/installed
	$(BIN)/python -m benchmarks.shooter.kernel .venv-gymnax/bin/python
	$(BIN)/python -m benchmarks.study
	$(BIN)/python -m benchmarks.study_against 8b2ebd6
	$(BIN)/python -m benchmarks.admission
	$(BIN)/python -m benchmarks.llm
	$(BIN)/python -m benchmarks.shooter.costs
	$(BIN)/python -m benchmarks.importing
	$(BIN)/python -m benchmarks.evaluations
	$(BIN)/python -m benchmarks.forgetting
	$(BIN)/python -m benchmarks.report
	$(BIN)/python -m benchmarks.live
	$(BIN)/python -m benchmarks.service
	$(BIN)/python -m benchmarks.ceiling
	$(BIN)/python -m benchmarks.ceiling nodes
	$(BIN)/python -m benchmarks.plug_ins
	$(BIN)/python -m benchmarks.resuming
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.trials
	$(BIN)/python -m benchmarks.shooter.harder
	$(BIN)/python -m benchmarks.shooter.strangers
	$(BIN)/python -m benchmarks.knobs
	$(BIN)/python -m benchmarks.choices .venv-peers/bin/python
	$(BIN)/python -m benchmarks.population_coverage
	$(BIN)/python -m benchmarks.population_scale
	$(BIN)/python -m benchmarks.discovery
	$(BIN)/python -m benchmarks.relations
	$(BIN)/python -m benchmarks.skill closed-loop scale $(if $(PUBLIC_LOGS),statics=$(PUBLIC_LOGS)/statics)
	$(if $(PUBLIC_LOGS),$(BIN)/python -m benchmarks.discovery_real $(PUBLIC_LOGS))
	$(if $(PUBLIC_LOGS),$(BIN)/python -m benchmarks.population .venv-peers/bin/python $(PUBLIC_LOGS)/reversal)
	$(if $(PUBLIC_LOGS),$(BIN)/python -m benchmarks.reversal .venv-peers/bin/python $(PUBLIC_LOGS)/reversal)

constraints: .venv/installed-dev
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "playtell needs Python 3.11 or later: set PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	touch .venv/installed $@

# What we compare with gets environments of its own.
.venv-%/installed: benchmarks/requirements-%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet --requirement $<
	touch $@
