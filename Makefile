PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# `make bench DATA=folder` takes the real data from there, and not from `kgneg fetch`.
FROM := $(if $(DATA),--data $(DATA))
# The two processes fill two cores, so further threads would only wait on each other.
PYTEST := POLARS_MAX_THREADS=1 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 \
	$(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test test-services lint bench fuzz docs clean

demo: $(VENV)/core
	$(BIN)/kgneg infer sample:countries -k 3
	$(BIN)/kgneg infer sample:countries -o output/report.html

test: $(VENV)/test
	$(PYTEST) -m 'not services'

# Against real browsers, servers and clusters. A test skips if its program is not installed.
test-services: $(VENV)/test
	$(PYTEST) -m services

lint: $(VENV)/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/bench
	@$(BIN)/python -m compileall -q kgneg
	$(BIN)/python benchmarks/accuracy.py $(FROM)
	$(BIN)/python benchmarks/pipeline.py $(FROM)
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/serving.py
	$(BIN)/python benchmarks/reviewing.py
	$(BIN)/python benchmarks/wikibase.py $(FROM)
	$(BIN)/python benchmarks/links.py $(FROM)
	$(BIN)/python benchmarks/commonsense.py $(FROM)

fuzz: $(VENV)/fuzz
	for reader in table records results edges archive database lists data_set \
		wikibase_json wikibase_rdf commonsense answer model; do \
		$(BIN)/python fuzz/run.py $$reader || exit; done

docs: $(VENV)/core
	$(BIN)/python docs/reference.py > docs/cli.md

clean:
	rm -rf $(VENV) output dist

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Each stamp records that the package is installed with that extra.
$(VENV)/core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@$(BIN)/python -m compileall -q kgneg
	@touch $@

$(VENV)/test $(VENV)/lint $(VENV)/bench $(VENV)/fuzz: $(VENV)/%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
