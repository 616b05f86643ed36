# The front door to the CMake build. `demo`, `test` and `lint` install what they lack on Debian 12,
# and elsewhere name it.

PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
FUZZ_SECONDS ?= 600
SOAK_COMMITS ?= 20000
WHEEL_ARCH ?= $(shell uname -m)

VENV := .venv
, := ,
CTEST = ctest -j $(JOBS) --output-on-failure --no-tests=error --timeout 600 --test-dir
SWEEPS := $(wildcard tests/python/test_corpus_*.py tests/python/test_random_*.py)
C_FOLDERS := $(wildcard include src cli tests examples bench fuzz python tools)
C_FILES = $(shell find $(C_FOLDERS) -name '*.[ch]')

.PHONY: all sanitized demo test faults threads fuzz coverage arm64 interop serving soak bench lint format
.PHONY: quick-lint tidy libraries engines installs install deb wheel wheel-test wheel-sources musl
.PHONY: macos sweeps clean
# Ninja and pytest use every core themselves, and two installs at once would fail.
.NOTPARALLEL:

# $(call build,FOLDER,OPTIONS) makes a build with the unit tests.
define build
@cmake -S . -B $(1) -G Ninja --log-level=WARNING -DBERGY_TESTS=ON -DCMAKE_BUILD_TYPE=Debug $(2) >/dev/null
cmake --build $(1) -j $(JOBS)
endef

all:
	@tools/packages.sh --check build
	@cmake -S . -B build -G Ninja --log-level=WARNING -DCMAKE_INSTALL_PREFIX='$(PREFIX)' >/dev/null
	cmake --build build -j $(JOBS)

# The library, the command and the unit tests under ASan and UBSan, with warnings as errors.
sanitized: packages-test
	$(call build,build-test,-DBERGY_WERROR=ON -DBERGY_SANITIZE=address$(,)undefined \
	    -DCMAKE_C_FLAGS_DEBUG='-g1 -Og')

demo: packages-build all
	@examples/demo.sh build/bergy build/demo

test: packages-deb sanitized all $(VENV)/installed
	$(CTEST) build-test -E 'faults_.*_failure'
	BERGY_COMMAND=build-test/bergy $(VENV)/bin/pytest -n $(JOBS) $(SWEEPS:%=--ignore=%)

# Every table and file of the corpus, and the seeded random tables and merges.
sweeps: sanitized all $(VENV)/installed
	BERGY_COMMAND=build-test/bergy $(VENV)/bin/pytest -n $(JOBS) $(SWEEPS)

# Fails each allocation and each call to storage in turn, in every kind of operation.
faults: sanitized
	$(CTEST) build-test -R 'faults_.*_failure'

# The demo and all but the longest unit tests under ThreadSanitizer, which needs fixed addresses.
threads: packages-test
	$(call build,build-threads,-DBERGY_SANITIZE=thread -DCMAKE_C_FLAGS_DEBUG='-g1 -Og')
	export TSAN_OPTIONS='halt_on_error=1 die_after_fork=0'; \
	setarch -R $(CTEST) build-threads -E 'scalar|every_failure|model|fuzz|geo_|parquet_reader' && \
	setarch -R examples/demo.sh build-threads/bergy build-threads/demo >/dev/null

# Every target, or those of ARGS: make fuzz ARGS='parquet csv' FUZZ_SECONDS=60
fuzz: packages-fuzz $(VENV)/installed
	$(call build,build-fuzz,-DCMAKE_C_COMPILER=clang -DBERGY_FUZZ=ON \
	    -DBERGY_SANITIZE=address$(,)undefined -DCMAKE_C_FLAGS_DEBUG='-g1 -O1')
	@PYTHON=$(VENV)/bin/python JOBS=$(JOBS) fuzz/run build-fuzz $(FUZZ_SECONDS) $(ARGS)

# The lines of src/ that the tests and the suite of servers run.
coverage: packages-interop all $(VENV)/installed
	$(call build,build-coverage,-DCMAKE_C_FLAGS_DEBUG='-Og --coverage')
	find build-coverage -name '*.gcda' -delete
	$(CTEST) build-coverage -E fuzz
	BERGY_COMMAND=build-coverage/bergy $(VENV)/bin/pytest -n $(JOBS) -q \
	    -o pythonpath='build-coverage/python tests/python tests/python/command tests/python/serve'
	BERGY_BUILD=$(CURDIR)/build-coverage PYTHON='$(PYTHON)' tests/interop/run servers -q
	$(VENV)/bin/python tools/coverage.py build-coverage

# Cross-builds, and runs the unit tests under qemu.
arm64: packages-arm64
	tools/arm64_root.sh build-arm64/root
	$(call build,build-arm64,--no-warn-unused-cli --toolchain cmake/arm64.cmake -DBERGY_WERROR=ON -DCMAKE_C_FLAGS_DEBUG=-O2)
	$(CTEST) build-arm64 -E scalar

# Against Spark, PyIceberg and iceberg-go. ARGS go to pytest: make interop ARGS='-k upsert'
interop: packages-interop all
	@PYTHON='$(PYTHON)' tests/interop/run $(ARGS)

# The server under Apache's compatibility kit, in Chromium, as a pair, and for a million requests.
serving: packages-interop packages-serving all
	@PYTHON='$(PYTHON)' tests/interop/run serving -s $(ARGS)

# pip builds and installs the package from a folder, a wheel and a git URL.
installs: packages-interop all
	@PYTHON='$(PYTHON)' tests/interop/run packages $(ARGS)

# pandas, dlt and dagster-iceberg with bergy in PyIceberg's place.
libraries: all
	@PYTHON='$(PYTHON)' tests/libraries/run $(ARGS)

# Ray, Daft, clusters without keys, and DuckDB 1.
engines: all
	@PYTHON='$(PYTHON)' tests/engines/run $(ARGS)

# The soak test at full length, on disk and on MinIO.
soak: packages-interop all
	@PYTHON='$(PYTHON)' BERGY_SOAK_COMMITS=$(SOAK_COMMITS) tests/interop/run servers/test_soak.py -s $(ARGS)

# Beside the peers. ARGS choose workloads: make bench ARGS='scan q6', or ARGS=--help
bench: packages-interop packages-bench all
	@PYTHON='$(PYTHON)' bench/run $(ARGS)

lint: quick-lint tidy

quick-lint: packages-lint sanitized $(VENV)/installed
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/python tools/check_layers.py build-test
	$(VENV)/bin/python tools/check_imports.py python/bergy
	$(VENV)/bin/python tools/check_hints.py

tidy: packages-lint sanitized
	run-clang-tidy -p build-test -j $(JOBS) -quiet >build-test/clang-tidy.log 2>&1 || \
	    { grep -v -e '^clang-tidy' -e 'warnings\? generated' build-test/clang-tidy.log; exit 1; }

format: packages-lint $(VENV)/installed
	@echo clang-format; clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format

install: all
	cmake --install build

deb: packages-deb all
	cd build && cpack

# A manylinux wheel in dist/. For arm64: make wheel WHEEL_ARCH=aarch64
wheel: packages-wheel
	JOBS=$(JOBS) tools/wheel/build.sh $(WHEEL_ARCH)

# Installs that wheel in a root that has only glibc 2.28 and Python, and uses each of its libraries.
wheel-test: wheel packages-clean-root $(VENV)/installed
	tests/wheel/run $(WHEEL_ARCH) $(ARGS)

# What cibuildwheel's containers build the libraries from.
wheel-sources: packages-wheel
	tools/wheel/fetch.sh build-sources

# The unit tests on musl, with the libraries as a wheel carries them.
musl: packages-wheel
	JOBS=$(JOBS) tools/wheel/musl.sh build-musl
	$(CTEST) build-musl -E 'scalar|faults_.*_failure|geo_'

# Compiles every source for macOS. Nothing is linked or run.
macos: packages-test
	PYTHON='$(PYTHON)' JOBS=$(JOBS) tools/macos.sh build-macos

clean:
	rm -rf build build-* dist $(VENV) .mypy_cache .pytest_cache .ruff_cache

packages-build packages-deb:
	@tools/packages.sh build $(@:packages-%=%)

packages-%:
	@PYTHON='$(PYTHON)' tools/packages.sh build test $*

$(VENV)/installed: requirements-dev.txt | packages-test
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@
