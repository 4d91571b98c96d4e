PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCHES := $(filter-out __init__ crawls harness manuals minhash_peers peers release served_sites text_peers type_cases type_model gpu gpu_ceilings gpu_pages gpu_parts gpu_rows made_%,$(basename $(notdir $(wildcard bench/*.py))))

.PHONY: demo test lint lock upgrade bench bench-quick

demo: $(VENV)/.plain
	$(BIN)/pagekin cluster examples/crawl.jsonl -o clusters.csv --report report.html --save templates
	$(BIN)/pagekin extract examples/crawl.jsonl -o text.csv

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/gathered && mkdir -p build/gathered
	cp -Rp src/pagekin build/gathered && cp -Rp cli engine kernels build/gathered/pagekin
	$(BIN)/mypy
	PYTHONPATH=build/gathered $(BIN)/lint-imports --no-cache

# `lock` follows a change to pyproject.toml, and `upgrade` also takes the newest versions that it allows.
upgrade: LOCK_FLAGS = --upgrade
lock upgrade: | $(BIN)/uv
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate $(LOCK_FLAGS) \
		--extra dask --extra train --group dev --group bench pyproject.toml -o constraints.txt

bench: $(VENV)/.dev
	$(BIN)/uv pip install -q --python $(BIN)/python -c constraints.txt --group bench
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

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[dask,train]' --group dev
	touch $@ $(VENV)/.plain
