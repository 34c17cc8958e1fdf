PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	mkdir -p build
	$(BIN)/conacq learn examples/ward.xlsx --leave AL --leave SL -o build/ward.json
	$(BIN)/conacq solve build/ward.json examples/ward-july.xlsx --after examples/ward.xlsx -o build/july.xlsx
	$(BIN)/conacq learn examples/jobshop.json --problem examples/jobshop.toml --data examples/jobshop_data.json \
		--oracle "$(BIN)/python examples/jobshop_checker.py" -o build/jobshop.json
	$(BIN)/conacq export build/jobshop.json --to minizinc > build/jobshop.mzn

test: .venv/installed-test
	$(BIN)/pytest -n auto

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
