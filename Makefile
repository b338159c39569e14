PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: serve demo test lint quality pins

serve: .venv/.product
	@$(BIN)/runlore serve $(ARGS)

demo: .venv/.product
	@$(BIN)/runlore demo $(ARGS)

test: .venv/.tools
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Fails when a figure falls below its floor. It reads the public data in ../shared.
quality: .venv/.tools
	$(BIN)/python -m bench.quality --check
	$(BIN)/python -m bench.statements --check
	$(BIN)/python -m bench.procedures ../shared --check
	$(BIN)/python -m bench.screening --check

# Keeps the present pins where they still fit. ARGS=--upgrade moves them all.
pins: .venv/.tools
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" -o constraints.txt $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Runlore into .venv…" >&2
	@$(INSTALL) -e .
	@touch $@

.venv/.tools: .venv/.product
	@echo "Installing the test tools and HelixDB into .venv…" >&2
	@$(INSTALL) -e '.[dev]'
	@$(INSTALL) -e '.[helix]' || echo "HelixDB did not install, so its tests will be skipped." >&2
	@touch $@
