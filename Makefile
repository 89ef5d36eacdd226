PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint shipped-model en-model titles-model constraints

demo: .venv/base
	$(BIN)/spanwright train examples/harbour -o build/demo-model
	$(BIN)/spanwright tag build/demo-model examples/harbour/new.txt --to text
	rm -rf build/demo-public
	XDG_STATE_HOME=$(CURDIR)/build $(BIN)/spanwright redact en-judgments examples/decision.txt -o build/demo-public
	XDG_STATE_HOME=$(CURDIR)/build $(BIN)/spanwright redact zh-judgments examples/judgment.txt -o build/demo-public
	cat build/demo-public/decision.txt build/demo-public/judgment.txt

# tests/conftest.py makes the groups. Each process gets one core's worth of threads.
test: .venv/dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs SPANWRIGHT_DATA; see docs/benchmarks.md.
shipped-model: .venv/dev
	$(BIN)/python scripts/build_shipped_model.py

titles-model: .venv/dev
	$(BIN)/python scripts/build_titles_model.py

# Needs SPANWRIGHT_DATA too.
en-model: .venv/dev
	$(BIN)/python scripts/build_en_model.py

# Pins what is installed in .venv, after a dependency was added or upgraded there.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip --exclude py-spy \
		--exclude pl_core_news_md --exclude spacy_pkuseg --exclude jieba | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	touch $@ .venv/base
