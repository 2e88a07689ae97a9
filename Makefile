# Every target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
TOOLS := .venv/.tools
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt
# Most of the vendors' SDKs is never imported, so modules are compiled on first use, and kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: long demo test quick lint format catalogues schemas surface installs constraints bench soak

demo: $(READY)
	@$(BIN)/digline demo

# Four on two cores too, since many tests wait for a browser or a worker.
test: $(TOOLS)
	$(BIN)/pytest --numprocesses 4 --dist worksteal

# Without the tests that start a browser or many processes. ARGS goes to pytest.
quick: $(TOOLS)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m 'not slow and not installs and not long' $(ARGS)

# The tests for which CI has no time.
long: $(TOOLS)
	$(BIN)/pytest --numprocesses 3 --dist worksteal -m long

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(TOOLS)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

catalogues: $(READY)
	$(BIN)/python tools/catalogues.py

schemas: $(READY)
	for kind in suite cases; do $(BIN)/digline schema $$kind > docs/schemas/$$kind.json; done

surface: $(READY)
	$(BIN)/python -m tools.surface > tests/surface.txt

# Installs from a wheel, outside the checkout, and tries the demo and the tutorial there.
installs: $(TOOLS)
	$(BIN)/pytest -m 'installs and not long'

# About forty minutes. ARGS names rows or environments: see docs/reference/performance.md.
bench: $(TOOLS)
	$(BIN)/python -m benchmarks.speed $(ARGS)

soak: $(TOOLS)
	$(BIN)/python -m benchmarks.soak $(ARGS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/python -m pip install --quiet --editable '.[dev]'
	build/pins/bin/python -m pip freeze --exclude-editable > constraints.txt

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "digline needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	@touch $@

$(TOOLS): $(READY)
	$(INSTALL) --editable '.[dev]'
	@touch $@
