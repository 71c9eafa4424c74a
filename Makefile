PYTHON ?= python3
VENV ?= .venv
# With `EXTRAS=dev,local` the tests on local models run too. That installs PyTorch.
EXTRAS ?= dev

BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint benchmark

demo: $(VENV)/.installed
	$(BIN)/calibrant run examples/demo/suite.yaml --report build/demo.html

test: $(VENV)/.installed-$(EXTRAS)
	$(BIN)/pytest -n auto --dist loadfile

lint: $(VENV)/.installed-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.installed
	$(BIN)/python -m benchmarks.speed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# An editable install compiles nothing, and start-up is slower wherever Python may not do so later.
$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	$(BIN)/python -m compileall -q src
	touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	$(BIN)/python -m compileall -q src
	touch $@
