# The front door to the CMake build. `demo`, `test` and `lint` install what they lack on Debian 12,
# and elsewhere name it.

PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

VENV := .venv
C_FOLDERS := $(wildcard include src cli tests examples bench fuzz python)
C_FILES = $(shell find $(C_FOLDERS) -name '*.[ch]')

.PHONY: all sanitized demo test interop bench lint format install clean
.PHONY: packages-build packages-test packages-interop packages-lint
# Ninja and pytest use every core themselves, and two installs at once would fail.
.NOTPARALLEL:

all:
	@tools/packages.sh --check build
	@cmake -S . -B build -G Ninja --log-level=WARNING -DCMAKE_INSTALL_PREFIX='$(PREFIX)' >/dev/null
	cmake --build build -j $(JOBS)

# The library, the command and the unit tests under ASan and UBSan, with warnings as errors.
sanitized: packages-test
	@cmake -S . -B build-test -G Ninja --log-level=WARNING -DBERGY_TESTS=ON -DBERGY_WERROR=ON \
	    -DBERGY_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=Debug \
	    -DCMAKE_C_FLAGS_DEBUG='-g1 -Og' >/dev/null
	cmake --build build-test -j $(JOBS)

demo: packages-build all
	@examples/demo.sh build/bergy build/demo

test: sanitized all $(VENV)/installed
	ctest --test-dir build-test -j $(JOBS) --output-on-failure --no-tests=error
	BERGY_COMMAND=build-test/bergy $(VENV)/bin/pytest -n $(JOBS)

# Against Spark, PyIceberg and iceberg-go. ARGS go to pytest: make interop ARGS='-k upsert'
interop: packages-interop all
	@PYTHON='$(PYTHON)' tests/interop/run $(ARGS)

# Beside the peers. ARGS choose workloads: make bench ARGS='scan q6', or ARGS=--help
bench: packages-interop all
	@PYTHON='$(PYTHON)' bench/run $(ARGS)

lint: packages-lint sanitized $(VENV)/installed
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/python tools/check_layers.py build-test
	run-clang-tidy -p build-test -j $(JOBS) -quiet >build-test/clang-tidy.log 2>&1 || \
	    { grep -v -e '^clang-tidy' -e 'warnings\? generated' build-test/clang-tidy.log; exit 1; }

format: packages-lint $(VENV)/installed
	@echo clang-format; clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format

install: all
	cmake --install build

clean:
	rm -rf build build-test $(VENV) .mypy_cache .pytest_cache .ruff_cache

packages-build:
	@tools/packages.sh build

packages-test:
	@PYTHON='$(PYTHON)' tools/packages.sh build test

packages-interop:
	@PYTHON='$(PYTHON)' tools/packages.sh build test interop

packages-lint:
	@PYTHON='$(PYTHON)' tools/packages.sh build test lint

$(VENV)/installed: requirements-dev.txt | packages-test
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@
