PYTHON ?= python3
BIN := .venv/bin
# Most tests wait on other processes, so more of them run at once than there are cores.
TEST_PROCESSES ?= 4
# The tests start hundreds of Python processes. Without cached bytecode, each would compile PCM again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-clusters chaos bench lint lock schemas messages

run: .venv/.runtime
	$(BIN)/pcm run examples/train/job.yaml
	$(BIN)/pcm download $$($(BIN)/pcm list --name two-spirals --limit 1 | cut -f1) --to results
	@ls -l results
	@cat results/metrics.json

# Without --no-loadscope-reorder, the files with the fewest tests would run last, and they take the longest.
test: .venv/.dev
	$(BIN)/pytest -n $(TEST_PROCESSES) --dist loadfile --no-loadscope-reorder -m 'not cluster' $(ARGS)

# These tests run against a real Slurm and a real Kubernetes control plane, which .ci/install installs.
test-clusters: .venv/.dev
	PATH="$(CURDIR)/.tools/kubernetes/bin:$$PATH" $(BIN)/pytest -m cluster $(ARGS)

# This takes a quarter of an hour by default. SEED, JOBS, FAULTS and DURATION change the run: see docs/faults.md.
chaos: .venv/.dev
	$(BIN)/python -m benchmarks.chaos $(SEED:%=--seed %) $(JOBS:%=--jobs %) \
		$(FAULTS:%=--faults %) $(DURATION:%=--duration %) $(ARGS)

bench: .venv/.dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: .venv/.dev
	$(BIN)/python -m pcm.schemas schemas

messages: .venv/.dev
	$(BIN)/python -m tests.support.messages

lock: $(BIN)/python
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "PCM needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.runtime
