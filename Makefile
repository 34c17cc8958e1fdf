PYTHON ?= python3
BIN := .venv/bin
LEAST := build/least
# Between them, these tests call on each dependency.
LEAST_TESTS := tests/test_first_release.py tests/backbone tests/conacq/files/test_workbooks.py \
	tests/conacq/files/test_storage.py tests/conacq/files/test_writing_rosters.py \
	tests/conacq/export/test_cpmpy_oracle.py tests/conacq/rosters/test_solving.py \
	tests/conacq_cli/test_commands.py tests/conacq_cli/test_grids.py \
	tests/hybrid/test_default_language.py::test_a_limit_on_hidden_weights_is_exact_or_not_claimed

.PHONY: demo test test-least lint

demo: .venv/installed
	mkdir -p build
	$(BIN)/conacq learn examples/ward.xlsx -o build/ward.json
	$(BIN)/conacq solve build/ward.json examples/ward-july.xlsx --after examples/ward.xlsx -o build/july.xlsx
	$(BIN)/conacq learn examples/jobshop.json --problem examples/jobshop.toml --data examples/jobshop_data.json \
		--oracle "$(BIN)/python examples/jobshop_checker.py" -o build/jobshop.json
	$(BIN)/conacq export build/jobshop.json --to minizinc > build/jobshop.mzn

test: .venv/installed-test
	$(BIN)/pytest -n auto

# The tests run away from the sources, so that they find only what the wheel holds.
test-least:
	rm -rf $(LEAST) build/lib
	$(PYTHON) -m venv $(LEAST)/venv
	grep -o '"[a-z-]\{1,\}>=[^"]*"' pyproject.toml | tr -d '"' | sed 's/>=/==/' > $(LEAST)/versions.txt
	$(LEAST)/venv/bin/pip wheel --quiet --no-deps --wheel-dir $(LEAST) .
	cp -R pyproject.toml examples tests $(LEAST)
	cd $(LEAST) && unset PYTHONPATH && \
		venv/bin/pip install --quiet --constraint versions.txt "$$(echo *.whl)[test]" && \
		venv/bin/pytest --quiet $(LEAST_TESTS)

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
