# Each target installs what it needs: Debian or Ubuntu packages by scripts/need, and Python's into .venv.
#
#   make                   the library and the command, in build/release
#   make demo              encode the handwritten digits
#   make install           under PREFIX
#   make test              the C and Python tests
#   make test-frameworks   those that need PyTorch, JAX, PennyLane, Qiskit or Ray
#   make test-large        those that need many GB
#   make test-install      cmake --install, a wheel and a git URL, outside the checkout
#   make test-aarch64      the C tests for 64-bit Arm, under qemu (Debian only)
#   make sanitize          the C tests under ASan and UBSan, and under TSan
#   make fuzz              each parser, for FUZZ_SECONDS
#   make lint, make format
#   make docs              the manual and the reference, as a site in build/site
#   make record-interface  add what is newly public to tests/data/interface.txt
#   make bench             with BENCH_FLAGS

PREFIX ?= /usr/local
VENV ?= .venv
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 10
JOBS ?= $(shell nproc)
PYTEST_FLAGS ?=

# Packages are installed uncompiled. Without a cache, each process would compile PyTorch and Ray again.
unexport PYTHONDONTWRITEBYTECODE

PYTHON_IN_VENV := $(abspath $(VENV))/bin/python
PIP_INSTALL ?= $(PYTHON_IN_VENV) -m pip install -q --no-compile
IN_TREE := PYTHONPATH=$(CURDIR)/build/test/python QDP_COMMAND=$(CURDIR)/build/test/qdp $(PYTHON_IN_VENV)
PYTEST = $(IN_TREE) -m pytest -q $(PYTEST_FLAGS)
C_FILES = $(shell find include src cli python tests fuzz bench examples -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
FUZZ_TARGETS = $(patsubst fuzz/fuzz_%.c,%,$(wildcard fuzz/fuzz_*.c))

# The system packages of each target, as scripts/need takes them.
FOR_BUILD := cc=gcc libc6-dev cmake=cmake
FOR_CODECS := libzstd1 liblz4-1 zlib1g libbrotli1
FOR_TESTS := libcmocka-dev $(FOR_CODECS)
FOR_AARCH64 := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user $(FOR_TESTS:=:arm64)
FOR_SANITIZERS := clang=clang libclang-rt-dev $(FOR_CODECS)
FOR_INSTALL := git=git pkg-config=pkg-config
FOR_TIDY := clang-tidy=clang-tidy libcmocka-dev
FOR_DOCS := doxygen=doxygen
FOR_BENCH := dataset-fashion-mnist

# $(call build,FOLDER,FLAGS)
configure = cmake -S . -B build/$(1) $(CMAKE_FLAGS) $(2) >/dev/null
build = $(call configure,$(1),$(2)) && cmake --build build/$(1) -j $(JOBS) -- -s
ctest = ctest --test-dir build/$(1) -j $(JOBS) --output-on-failure && scripts/c-skips build/$(1)
TESTED := -DQDP_TESTS=ON -DQDP_PYTHON=ON -DQDP_WERROR=ON -DPython_EXECUTABLE=$(PYTHON_IN_VENV)

.PHONY: all tools system-packages demo install test-build test test-frameworks test-large test-install \
        test-aarch64 sanitize fuzz-build fuzz tidy lint format docs record-interface bench clean
.NOTPARALLEL:

all: tools
	$(call build,release)

tools:
	@scripts/need $(FOR_BUILD)

system-packages:
	@scripts/need $(sort $(FOR_BUILD) $(FOR_TESTS) $(FOR_SANITIZERS) $(FOR_INSTALL) $(FOR_TIDY) $(FOR_DOCS) $(FOR_BENCH))

demo: all
	build/release/qdp inspect examples/digits.parquet
	build/release/qdp encode examples/digits.parquet -o build/digits.npy

install: all
	cmake --install build/release --prefix $(PREFIX)

$(VENV)/bin/python:
	scripts/venv $(VENV)

$(VENV)/has-%: requirements/%.txt | $(VENV)/bin/python
	$(PIP_INSTALL) -r $<
	touch $@

test-build: tools | $(VENV)/bin/python
	@scripts/need $(FOR_TESTS)
	$(call build,test,$(TESTED))

test: test-build $(VENV)/has-test
	$(call ctest,test)
	$(PYTEST) tests/python

test-frameworks: test-build $(VENV)/has-test $(VENV)/has-frameworks
	$(PYTEST) tests/frameworks

test-large: test-build $(VENV)/has-test $(VENV)/has-frameworks
	$(PYTEST) -m large

test-install: all $(VENV)/has-test
	@scripts/need $(FOR_INSTALL)
	CMAKE_ARGS="$(CMAKE_FLAGS)" scripts/check-install build/release $(PYTHON_IN_VENV)

test-aarch64: tools
	@scripts/need $(FOR_AARCH64)
	$(call build,aarch64,-DCMAKE_TOOLCHAIN_FILE=cmake/aarch64.cmake -DQDP_TESTS=ON -DQDP_WERROR=ON -DQDP_CUDA=OFF)
	$(call ctest,aarch64)

SANITIZED := -DQDP_TESTS=ON -DQDP_WERROR=ON -DQDP_CUDA=OFF -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1
# By clang, since gcc's UBSan lets NULL + 0 pass.
ASAN_AND_UBSAN := $(SANITIZED) -DCMAKE_C_COMPILER=clang -DQDP_SANITIZE=address,undefined

sanitize: tools
	@scripts/need $(sort $(FOR_TESTS) $(FOR_SANITIZERS))
	$(call build,asan,$(ASAN_AND_UBSAN))
	$(call ctest,asan)
	$(call build,tsan,$(SANITIZED) -DQDP_SANITIZE=thread)
	$(call ctest,tsan)

fuzz-build: tools
	@scripts/need $(FOR_SANITIZERS)
	$(call build,fuzz,$(ASAN_AND_UBSAN) -DQDP_TESTS=OFF -DQDP_FUZZ=ON)

fuzz: fuzz-build
	@printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(JOBS) -n 1 scripts/fuzz build/fuzz $(FUZZ_SECONDS)

tidy: tools | $(VENV)/bin/python
	@scripts/need $(FOR_TIDY)
	$(call configure,tidy,$(TESTED))
	@echo $(filter %.c,$(C_FILES)) | xargs -n 1 -P $(JOBS) scripts/tidy build/tidy

lint: tidy $(VENV)/has-test $(VENV)/has-frameworks $(VENV)/has-lint
	@$(VENV)/bin/clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

format: $(VENV)/has-lint
	$(VENV)/bin/clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format .

docs: test-build $(VENV)/has-docs
	@scripts/need $(FOR_DOCS)
	PATH=$(CURDIR)/build/test:$$PATH $(IN_TREE) -m sphinx -q -E -W -c docs -d build/doctrees . build/site

record-interface: test-build $(VENV)/has-test $(VENV)/has-frameworks
	$(IN_TREE) tests/python/interface.py

bench: test-build $(VENV)/has-test $(VENV)/has-frameworks
	@scripts/need $(FOR_BENCH)
	$(IN_TREE) -m bench $(BENCH_FLAGS)

clean:
	rm -rf build
