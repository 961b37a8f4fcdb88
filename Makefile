VERSION := $(shell awk '/^project/ { print $$3 }' CMakeLists.txt)
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rayway
TOOLCHAIN := $(CACHE)/toolchain-$(shell sha256sum environment.yml | cut -c1-12)
JOBS ?= $(shell nproc)
PREFIX ?= $(HOME)/.local

# Through a shell, recipes find programs on the PATH set here, whatever the version of make.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
export PATH := $(TOOLCHAIN)/bin:$(PATH)
# Relative paths let checkouts in different folders share compiled objects.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
# Only in this mode does ccache notice a change to a file read by #embed.
export CCACHE_DEPEND := 1
export CCACHE_DIR := $(CACHE)/ccache

CONFIGURE := cmake -S . -G Ninja --fresh --log-level=WARNING -DCMAKE_PREFIX_PATH=$(TOOLCHAIN) \
	-DCMAKE_CXX_COMPILER=$(TOOLCHAIN)/bin/x86_64-conda-linux-gnu-g++
NINJA := ninja -j$(JOBS)
CTEST := ctest -j$(JOBS) --output-on-failure --no-tests=error
# Which tests pytest runs; empty for all.
MARKS := not full
# These tests mostly wait, so three files run at once, each process with its own API server.
API_TESTS = pytest tests/api -n 3 --dist loadfile -m '$(MARKS)'

CXX_FILES = $(shell find src -name '*.[ch]pp')
PYTHON_FILES = $(shell tools/list-scripts python py)
SHELL_FILES = $(shell tools/list-scripts '(ba)?sh' sh)

.PHONY: build install toolchain env image chart dist demo bench format
.PHONY: test test-full unit test-api test-e2e sanitize soak
.PHONY: lint lint-format lint-layers lint-scripts lint-chart lint-tidy
# Ninja and the tests each use every core already.
.NOTPARALLEL:

build: build/build.ninja
	$(NINJA) -C build rayway

install: build
	cmake --install build --strip --prefix $(PREFIX)

toolchain: $(TOOLCHAIN)/.complete

$(TOOLCHAIN)/.complete:
	tools/install-toolchain environment.yml $(TOOLCHAIN)
	touch $@

# eval "$(make -s env)" puts the toolchain in a shell.
env: toolchain
	@printf "export %s='%s'\n" PATH "$$PATH" CCACHE_BASEDIR "$$CCACHE_BASEDIR" \
		CCACHE_NOHASHDIR 1 CCACHE_DEPEND 1 CCACHE_DIR "$$CCACHE_DIR"

build/build.ninja: $(TOOLCHAIN)/.complete
	$(CONFIGURE) -B build

build/sanitize/build.ninja: $(TOOLCHAIN)/.complete
	$(CONFIGURE) -B build/sanitize -DRAYWAY_SANITIZE=ON

image: build
	x86_64-conda-linux-gnu-strip -o build/rayway-stripped build/rayway
	python -m tools.image --binary build/rayway-stripped --ca-bundle $(TOOLCHAIN)/ssl/cacert.pem \
		--time-zones $(TOOLCHAIN)/share/zoneinfo/tzdata.zi \
		--version $(VERSION) --output build/rayway-image.tar

chart: build
	tools/assemble-chart build/rayway $(VERSION) build/chart

dist: image chart
	python -m tools.dist --binary build/rayway-stripped --image build/rayway-image.tar \
		--chart build/chart --version $(VERSION) --output build/dist

demo: image chart
	lab/demo

bench: image chart
	python -m bench

test: unit test-api test-e2e

test-full: MARKS :=
test-full: test sanitize

unit: build/build.ninja
	$(NINJA) -C build unit_tests
	$(CTEST) --test-dir build
	pytest tests/tools

# Where the lab can run, its tools also unpack the proxies that some of these tests use.
test-api: dist
	@if lab/lab check 2>/dev/null; then lab/lab install; fi
	$(API_TESTS)

test-e2e: dist
	@if lab/lab check; then \
		pytest tests/e2e -m '$(MARKS)'; \
	else \
		echo "Left out the end-to-end tier: the lab cannot run here (see above)." >&2; \
		test "$${CI:-}" != true; \
	fi

sanitize: build/sanitize/build.ninja
	$(NINJA) -C build/sanitize rayway unit_tests
	$(CTEST) --test-dir build/sanitize
	RAYWAY_BIN=$(CURDIR)/build/sanitize/rayway $(API_TESTS)

soak: chart
	pytest tests/soak

format: toolchain
	@clang-format -i $(CXX_FILES)
	@ruff check --quiet --fix-only $(PYTHON_FILES)
	@ruff format $(PYTHON_FILES)

lint: lint-format lint-layers lint-scripts lint-chart lint-tidy

lint-format: toolchain
	@clang-format --dry-run -Werror $(CXX_FILES)
	@ruff format --check $(PYTHON_FILES)

lint-layers: toolchain
	python -m tools.check_layers

lint-scripts: toolchain
	@ruff check $(PYTHON_FILES)
	@mypy $(filter-out tests/%,$(PYTHON_FILES))
	@shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

lint-chart: toolchain
	helm lint --strict --quiet deploy/chart --set installCRDs=false

# FILES="src/a.cpp src/b.cpp" checks only those.
lint-tidy: build/build.ninja
	$(NINJA) -C build build.ninja
	python -m tools.tidy --cache $(CACHE)/clang-tidy --jobs $(JOBS) $(FILES)
