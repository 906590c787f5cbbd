PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test test-wheel lint bench

install: $(VENV)/.installed

demo: install
	$(BIN)/agentrun demo

test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto

# The built wheel, installed with its run-time dependencies alone, and run outside the checkout.
test-wheel: $(VENV)/.installed-test
	$(BIN)/pytest -m optin tests/test_wheel.py

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-test
	$(BIN)/python -m tests.benchmarks

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
