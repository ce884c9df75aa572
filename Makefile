PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
JS := .ci/js
INSTALL = $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt

.PHONY: run check-run demo test lint install pins

run: install  ## The quickstart, on a real local model and on a fresh copy of its files
	rm -rf out/quickstart && mkdir -p out && cp -R examples/quickstart out/quickstart
	$(BIN)/sklo run out/quickstart
	@cat out/quickstart/order.json

check-run: run  ## Fails unless the real model got every value right
	diff tests/quickstart.json out/quickstart/order.json

demo: install  ## The incident example, on a scripted model
	$(BIN)/sklo demo

test: $(VENV)/.dev
	$(BIN)/python -m tests.browser
	$(BIN)/pytest -n 2 -m "not live" $(ARGS)

lint: $(VENV)/.dev $(JS)/node_modules/.installed  ## Needs Node.js and npm, for the Board's JavaScript
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(JS)/node_modules/.bin/eslint --config $(JS)/eslint.config.js sklo/board/static
	$(JS)/node_modules/.bin/tsc --project $(JS)

install: $(VENV)/.installed

pins: $(VENV)/.dev  ## Writes the installed versions to constraints.txt
	$(BIN)/uv pip freeze --quiet --python $(BIN)/python --exclude-editable --exclude pip --exclude setuptools > constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Sklo needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt uv

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(INSTALL) --editable '.[dev]'
	@touch $@

$(JS)/node_modules/.installed: $(JS)/package.json
	cd $(JS) && npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@
