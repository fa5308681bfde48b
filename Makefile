# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build
DRIVER ?= ours
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
export KDIR DRIVER T SHARD PREFIX LIBDIR DESTDIR

# $(call need,PROGRAM,PACKAGE)
need = command -v $(1) >/dev/null || \
	{ echo "$(1) is missing: install the package $(2)" >&2; exit 1; }

.PHONY: modules tool install install-tool install-source uninstall deb rpm docs
.PHONY: install-lab uninstall-lab lib install-lib uninstall-lib verbs-headers
.PHONY: demo check test test-full bench coverage lint compile_commands.json clean help python

modules:
	@test -e "$$KDIR/Makefile" || { echo "no kernel headers in $$KDIR:" \
		"install the package linux-headers-$$(uname -r), or set KDIR" >&2; exit 1; }
	@$(call need,$(firstword $(CC)),gcc)
	$(MAKE) -C "$$KDIR" M="$$PWD" KCFLAGS="$$KCFLAGS -fmacro-prefix-map=$$PWD/=" modules

verbs-headers:
	@$(call need,$(firstword $(CC)),gcc)
	@echo '#include <infiniband/mlx4dv.h>' | $(CC) -E - >/dev/null 2>&1 || { echo \
		"the headers of libibverbs are missing: install the package libibverbs-dev" \
		"or rdma-core-devel" >&2; exit 1; }

# What `mlx4-rdma selftest` and `mlx4-rdma run` need. A newer compiler's warning must not stop
# an owner.
tool: verbs-headers
	CFLAGS="$${CFLAGS:--O2}" $(MAKE) -C tests/user O=../../build/tool WERROR= verbs-test
	CFLAGS="$${CFLAGS:--O2}" $(MAKE) -C tools/mlx4-direct O=../../build/tool/shim WERROR= shim

lib: verbs-headers
	CFLAGS="$${CFLAGS:--O2}" $(MAKE) -C tools/mlx4-direct O=../../build/library WERROR= library

install-lib: lib
	@scripts/install-library install

uninstall-lib:
	@scripts/install-library uninstall

install: modules tool python
	@scripts/install module tool activate

install-tool: tool
	@scripts/install tool

install-source:
	@scripts/install source

uninstall:
	@scripts/install remove activate

# A user who is not root gets the lab in their own home.
lab_prefix = $(if $(filter file,$(origin PREFIX)),$(if $(DESTDIR)$(filter 0,$(shell id -u)),, \
	PREFIX="$$HOME/.local"))

install-lab uninstall-lab: python
	@$(lab_prefix) scripts/install-lab $(@:-lab=)

deb: python
	@scripts/buildenv deb

# An RPM system has the tools and the libibverbs that its package must be built with.
rpm: python
	@if test -e /etc/debian_version; then scripts/buildenv rpm; else \
		$(call need,rpmbuild,rpm-build); scripts/build-rpm build/rpm; fi

docs: python
	@scripts/buildenv docs

compile_commands.json: python
	@scripts/buildenv compile-commands

demo: python
	@scripts/lab run --driver "$$DRIVER" --no-tests --timeout 300 -- lab-demo </dev/null

run_tests = scripts/test $${SHARD:+"--shard=$$SHARD"} $(1) $$T

check: python
	@$(call run_tests,--check)

test: python
	@$(call run_tests)

test-full: python
	@$(call run_tests,--full)

bench: python
	@scripts/bench $$T

coverage: python
	@scripts/test --full kunit debug
	@scripts/coverage

lint: python
	@scripts/lint

python:
	@$(call need,python3,python3)

clean:
	rm -rf build compile_commands.json
	@! test -e "$$KDIR/Makefile" || $(MAKE) -C "$$KDIR" M="$$PWD" clean

help:
	@echo 'make            build the module for the running kernel, or for KDIR=DIR'
	@echo 'make deb        build the DKMS package and those of the library mlx4-direct,'
	@echo '                for Debian 12 or later, in build/deb'
	@echo 'make rpm        build a DKMS package for RHEL and its relatives, in build/rpm'
	@echo 'make install    install the module for that kernel, and the command mlx4-rdma;'
	@echo '                takes PREFIX=DIR (default /usr/local) and DESTDIR=DIR'
	@echo 'make uninstall  take both away again; takes the same'
	@echo 'make install-lib, make uninstall-lib'
	@echo '                install or remove mlx4-direct; take the same, and LIBDIR=DIR'
	@echo 'make install-lab, make uninstall-lab'
	@echo '                install or remove the command cxlab, which needs no checkout; the'
	@echo '                default PREFIX is /usr/local for root, and ~/.local for others'
	@echo 'make demo       run ibv_rc_pingpong on the model; DRIVER=intree uses mlx4_ib'
	@echo 'make check      lint, the tests of the model, and one boot: KUnit and lockdep'
	@echo 'make test       the same, with the tests of the lab and the quick guest tests'
	@echo 'make test-full  all tests; goes on where it was stopped; SHARD=K/N runs a part'
	@echo '                T=NAME runs one stage or test; scripts/test --list --full names them'
	@echo 'make bench      count what this driver and mlx4_ib cost, side by side on the model'
	@echo 'make coverage   run the tests on the debug kernel, and print the lines run by file'
	@echo 'make lint       lint alone'
	@echo 'make docs       build the manual, in build/docs'
	@echo 'make compile_commands.json'
	@echo '                tell clangd how each C file is compiled'
	@echo 'make clean      remove what was built; the cache in ~/.cache/mlx4_rdma stays'
