PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	@$(BIN)/allennlp train experiments/demo.jsonnet -s runs/demo --force
	@$(BIN)/jointud annotate runs/demo/model.tar.gz fixtures/sample.txt

test: .venv/installed
	$(BIN)/pytest -q -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

.venv/installed: .python-version pyproject.toml runtime/pyproject.toml setup.py bundled.txt
	@$(PYTHON) -m venv --clear .venv
	@echo "Installing into .venv: a few minutes, once." >&2
	@$(BIN)/pip install --quiet --editable '.[dev]' >&2
	@touch $@
