CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rayway
TOOLCHAIN := $(CACHE)/toolchain-$(shell sha256sum environment.yml | cut -c1-12)
export PATH := $(TOOLCHAIN)/bin:$(PATH)
# Relative paths let checkouts in different folders share compiled objects.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_DIR := $(CACHE)/ccache

CONFIGURE := cmake -S . -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH=$(TOOLCHAIN) \
	-DCMAKE_CXX_COMPILER=$(TOOLCHAIN)/bin/x86_64-conda-linux-gnu-g++
NINJA := ninja -j$(shell nproc)

.PHONY: build toolchain env unit

build: build/build.ninja
	$(NINJA) -C build rayway

toolchain: $(TOOLCHAIN)/.complete

$(TOOLCHAIN)/.complete:
	tools/install-toolchain environment.yml $(TOOLCHAIN)
	touch $@

# eval "$(make -s env)" puts the toolchain in a shell.
env: toolchain
	@printf "export %s='%s'\n" PATH "$$PATH" CCACHE_BASEDIR "$$CCACHE_BASEDIR" \
		CCACHE_NOHASHDIR 1 CCACHE_DIR "$$CCACHE_DIR"

build/build.ninja: $(TOOLCHAIN)/.complete
	$(CONFIGURE) --fresh -B build

unit: build/build.ninja
	$(NINJA) -C build unit_tests
	ctest --test-dir build --output-on-failure
