PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCHES := $(filter-out __init__ crawls harness manuals peers release gpu gpu_ceilings gpu_pages made_%,$(basename $(notdir $(wildcard bench/*.py))))

.PHONY: demo test lint bench bench-quick

demo: $(VENV)/.plain
	$(BIN)/pagekin cluster examples/crawl.jsonl -o clusters.csv --report report.html --save templates
	$(BIN)/pagekin extract examples/crawl.jsonl -o text.csv

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.dev
	set -e; for name in $(BENCHES); do $(BIN)/python -m bench.$$name $(BENCH_FLAGS); done

bench-quick:
	$(MAKE) bench BENCH_FLAGS=--quick

# uv, because it installs the tests' packages in seconds where pip takes minutes.
$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q uv

$(VENV)/.plain: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -e '.[dask,train]' --group dev
	touch $@ $(VENV)/.plain
