PYTHON ?= python3
VENV ?= .venv
# With `EXTRAS=dev,local,train,modal` no test is skipped for a library. That installs PyTorch.
EXTRAS ?= dev

# One more than there are cores, since many tests wait for a server or a clock.
PROCESSES ?= $(shell $(PYTHON) -c "import os; print(min(os.cpu_count() + 1, 8))")

BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

# The tests' libraries are compiled as they are imported: most of their modules never are.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint benchmark

demo: $(VENV)/.installed
	$(BIN)/calibrant run examples/demo/suite.yaml --report build/demo.html

test: $(VENV)/.installed-$(EXTRAS)
	$(BIN)/pytest -n $(PROCESSES) --dist loadfile --no-loadscope-reorder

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
	$(INSTALL) ".[$*]" --no-compile
	$(BIN)/python -m compileall -q src
	touch $@
