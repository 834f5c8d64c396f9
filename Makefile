PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: study test lint docs bench constraints

study: .venv/installed
	$(BIN)/playtell study $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/make_reference.py

bench: .venv/installed-dev .venv-gymnax/installed
	$(BIN)/python -m benchmarks.kernel .venv-gymnax/bin/python
	$(BIN)/python -m benchmarks.study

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

# JAX is needed for one comparison only, so it gets an environment of its own.
.venv-gymnax/installed: benchmarks/requirements-gymnax.txt
	$(PYTHON) -m venv .venv-gymnax
	.venv-gymnax/bin/pip install --quiet --requirement $<
	touch $@
