PYTHON ?= python3
BIN := .venv/bin
# On Linux, pip takes a CUDA build of torch unless TORCH_INDEX names PyTorch's index of CPU builds.
TORCH_INDEX ?=
CALIBRATION ?= ../shared/calibration

.PHONY: demo test lint bench calibrate turkle

demo: .venv/.installed
	$(BIN)/editval demo

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed
	$(BIN)/python benchmarks/speed.py --method $(CALIBRATION)/rated/methods/dalle2 --list $(CALIBRATION)/../editval/object.json
	$(BIN)/python benchmarks/open_weights.py

calibrate: .venv/.installed-dev
	$(BIN)/python scripts/fit_reader.py $(CALIBRATION)/..
	$(BIN)/python scripts/calibrate.py $(CALIBRATION)

turkle: .venv/.installed-dev
	$(PYTHON) -m venv .venv-turkle
	.venv-turkle/bin/pip install -q -r tests/turkle/requirements.txt
	$(BIN)/pytest tests/turkle/round_trip.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "editval needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.torch: | $(BIN)/pip
ifneq ($(TORCH_INDEX),)
	$(BIN)/pip install -c constraints.txt --no-deps --index-url $(TORCH_INDEX) torch
else
	@echo "Installing torch. On Linux that is a CUDA build, of about 3 GB to download and 5 GB on disk."
	@echo "For the CPU build (0.2 GB), stop now and run: make $(MAKECMDGOALS) TORCH_INDEX=https://download.pytorch.org/whl/cpu"
	$(BIN)/pip install -c constraints.txt torch
endif
	touch $@

.venv/.installed: pyproject.toml constraints.txt | .venv/.torch
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | .venv/.torch
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	$(BIN)/pip install -c constraints.txt --no-deps editscore  # its tested part needs no torchvision
	touch .venv/.installed $@
