PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: serve demo test lint quality pins models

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
	$(BIN)/python -m bench.context --check
	$(BIN)/python -m bench.understanding --check
	$(BIN)/python -m bench.procedures ../shared --check
	$(BIN)/python -m bench.screening --check

# Rebuilds the graphs and the adapters from training/examples. It takes hours on one core.
models: .venv/.tools
	$(INSTALL) -r training/requirements.txt
	$(BIN)/python -m training.graphs
	for language in english multilingual; do \
		$(BIN)/python -m training.train judge $$language --epochs 2 && \
		$(BIN)/python -m training.train extractor $$language --epochs 3 && \
		$(BIN)/python -m training.tune $$language || exit; \
	done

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
