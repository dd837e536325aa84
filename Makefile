PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check installs clients peers benchmarks reference

run: .venv/runs  ## Open the dashboard on your history, or on made-up data if there is none.
	@if $(BIN)/runglass sessions --json --limit 1 | grep -q '"session_id"'; \
	then $(BIN)/runglass; else $(BIN)/runglass demo; fi

test: .venv/tests  ## Ends with a list of what was skipped for want of a system program.
	$(BIN)/pytest -n auto --maxprocesses 4

check: .venv/tests  ## Lint, format, types and layers.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs: .venv/tests  ## A built wheel, and the last commit by its git URL, each work outside the checkout.
	PYTHON=$(PYTHON) scripts/check_installs.sh

clients:  ## The real clients that the tests drive against mock servers, and axe. Needs npm.
	npm install --silent --no-audit --no-fund --prefix .tools/clients \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 axe-core@4.14.1

peers:  ## The tools that the benchmarks compare with. Needs npm.
	npm install --silent --no-audit --no-fund --prefix .tools/peers ccusage@20.0.24
	$(PYTHON) -m venv .tools/peers/venv
	.tools/peers/venv/bin/pip install --quiet agentsview==0.46.1

benchmarks: .venv/tests clients peers
	$(BIN)/python benchmarks/everything.py

reference: .venv/runs  ## Write docs/commands.md from the commands' own help.
	$(BIN)/python scripts/command_reference.py > docs/commands.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/runs: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/runs
