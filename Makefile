PYTHON ?= python3
BIN := .venv/bin
QUICK := tests/config tests/corpus/test_formats.py tests/arms/test_command.py tests/gate/test_gate.py tests/released

.PHONY: demo docs test test-quick test-bounds lint

demo: .venv/installed
	$(BIN)/mixkit demo

docs: .venv/installed
	$(BIN)/python docs/generate.py

test: .venv/installed-test
	$(BIN)/pytest -n auto --dist loadfile

test-quick: .venv/installed-test
	$(BIN)/pytest -n auto --dist loadfile $(QUICK)

test-bounds: .venv/installed-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n auto --dist loadfile -m kernels

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
