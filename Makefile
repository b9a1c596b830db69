PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# For the viewer's JavaScript. Only lint and format need it, and so Node.js.
BIOME := npx --yes --prefer-offline @biomejs/biome@2.6.11

.PHONY: run test test-thorough test-all test-wheel docs lint format setup clean

# Pass more options as in: make run ARGS="--problem cec2013:12 --out results"
run: setup
	$(BIN)/hpga run --problem cec2013:1 --dim 100 --islands 16 --generations 2000 $(ARGS)

test: setup
	$(BIN)/pytest -n auto --dist worksteal -m "not slow and not thorough" $(ARGS)

test-thorough: setup
	$(BIN)/pytest -n auto --dist worksteal -m "thorough and not slow" $(ARGS)

test-all: setup
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

test-wheel: setup
	bash .ci/check-wheel $(BIN)/python

# The manual as a site that works offline: open site/index.html.
docs: setup
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

lint: setup
	$(BIOME) check --error-on-warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIOME) check --write

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"swsim needs Python 3.11 or later: try make PYTHON=python3.11")'
	@echo "Installing swsim and its dependencies into $(VENV) (once; about a minute)"
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[mpi,benchmark,docs,dev]"
	@touch $@

clean:
	rm -rf $(VENV) site .mypy_cache .pytest_cache .ruff_cache .hypothesis
