PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet --no-python-downloads

# The newest Python on PATH or in pyenv. ONNX Runtime has no wheels for 3.15.
NEWEST_PYTHON ?= $(shell export PYENV_VERSION=$$(pyenv versions --bare 2>/dev/null | paste -sd: -); \
	$(BIN)/uv python find --system --no-project \
	$$($(BIN)/uv python list 'cpython>=3.11,<3.15' --only-installed 2>/dev/null | awk 'NR == 1 { print $$1 }'))
# The system's Python if raadi supports it, since it has the oldest SQLite and standard library that users will have.
OLDEST_PYTHON ?= $(shell system=$$(command -pv python3) && \
	$$system -c 'import sys; sys.exit(sys.version_info < (3, 11))' && echo $$system || echo $(PYTHON))
# These run against the installed wheel, and may import only what the test-core extra installs.
WHEEL_TESTS ?= $(patsubst %,tests/test_%.py,audio cli http language metadata migration offline readers server tags transcripts)

.PHONY: demo speaker-model test lint page page-types wheel test-newest test-lowest

demo: .venv/base
	$(BIN)/raadi demo

# For tests and benchmarks only. Users get the model from its publisher.
speaker-model: .venv/base
	$(BIN)/python scripts/make_speaker_model.py

test: .venv/dev speaker-model
	$(BIN)/pytest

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

test-newest: wheel speaker-model
	$(UV) venv --clear --python $(NEWEST_PYTHON) build/newest
	$(call test-wheel,build/newest)

test-lowest: wheel speaker-model
	$(UV) venv --clear --python $(OLDEST_PYTHON) build/lowest
	$(UV) pip install --python build/lowest --resolution lowest-direct --only-binary :all: --requirements pyproject.toml
	$(call test-wheel,build/lowest)

# Packages that are installed already keep their versions.
define test-wheel
	$(UV) pip install --python $(1) "$$(echo dist/*.whl)[test-core]"
	$(1)/bin/python --version
	PYTHONPATH= $(1)/bin/pytest $(WHEEL_TESTS)
endef

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
