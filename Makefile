PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
UV := $(BIN)/uv --quiet --no-python-downloads

# These run against the installed wheel, and may import only what the test-core extra installs.
WHEEL_TESTS ?= $(patsubst %,tests/test_%.py,http migration)
PAGE_TESTS ?= tests/test_page*.py

.PHONY: demo speaker-model test lint page page-types wheel test-firefox test-wheel

demo: .venv/base
	$(BIN)/raadi demo

# For tests and benchmarks only. Users get the model from its publisher.
speaker-model: .venv/base
	$(BIN)/python scripts/make_speaker_model.py

test: .venv/dev speaker-model
	$(BIN)/pytest

test-firefox: .venv/dev speaker-model
	BROWSER_UNDER_TEST=firefox $(BIN)/pytest $(PAGE_TESTS)

lint: .venv/dev page-types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cd page && npm run --silent lint && npm run --silent build -- --check

# The page's bundle is committed, so only those who change it need Node.
page: page/node_modules
	cd page && npm run --silent build

page-types: .venv/dev page/node_modules
	$(BIN)/python scripts/make_openapi.py > page/openapi.json
	cd page && npm run --silent types

page/node_modules: page/package-lock.json
	cd page && npm ci --silent
	touch $@

wheel: .venv/dev
	rm -rf dist
	$(UV) build --python $(BIN)/python

test-wheel: wheel speaker-model
	$(UV) venv --clear --python $(BIN)/python build/wheel
	$(UV) pip install --python build/wheel "$$(echo dist/*.whl)[test-core]"
	PYTHONPATH= build/wheel/bin/pytest $(WHEEL_TESTS)

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
