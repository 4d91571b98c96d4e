PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The other modules in bench/ are helpers, train a model, or need a GPU.
BENCHES ?= default_job every_command command text_speed main_text metadata page_types extraction typed duplicates dense \
	all_pairs hubs templates site_survey quality search reading encoding document pagetovec store report sites urls \
	tree ncd gpu_code gpu_host dask_groups scale limits gpu_work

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
	@for name in $(BENCHES); do \
		started=$$(date +%s); $(BIN)/python -m bench.$$name $(BENCH_FLAGS) || failed="$$failed $$name"; \
		echo "bench.$$name took $$(($$(date +%s) - started)) s"; \
	done; test -z "$$failed" || { echo "These failed:$$failed"; exit 1; }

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
