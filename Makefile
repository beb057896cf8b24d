# SPDX-License-Identifier: GPL-2.0-only
# The user-space build and the entry points. The kernel reads Kbuild instead.

VERSION := $(file < VERSION)

O ?= build
PREFIX ?= /usr/local
CACHE := $(or $(CSPMU_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cspmu)
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
# Debian's modules are installed for Debian's interpreter, whatever is first in PATH.
PYTHON ?= /usr/bin/python3

GOALS := $(or $(MAKECMDGOALS),all)
# These goals install the packages that they lack. Any other names them, as do a cross build and one
# for a staging directory.
INSTALLING_GOALS := install demo check% lint% bench% fuzz% soak guest arm64 lab-setup portable deb% rpm
ifndef CSPMU_PACKAGES
export CSPMU_PACKAGES := $(if $(filter $(INSTALLING_GOALS),$(GOALS)),install,name)
endif
ifneq ($(CROSS_COMPILE)$(DESTDIR),)
export CSPMU_PACKAGES := name
endif

CFLAGS ?= -O2 -g
# Another compiler's warnings are no reason to deny somebody the tools.
ifneq ($(filter check check-needs,$(GOALS)),)
export WERROR ?= -Werror
endif
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# Without errno, sqrt() and its like are instructions, and cspmu starts without loading libm.
BASE_FLAGS := -std=gnu11 -fno-math-errno -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DCSPMU_VERSION='"$(VERSION)"' \
	-Itools -Itools/lib -I.

# gcc 10 takes some designated initializers for incomplete ones.
WARNINGS := -Wall -Wextra -Wno-missing-field-initializers $(WERROR)

# A part gives its own objects more flags by setting PART_FLAGS for them.
COMPILE = $(CC) $(BASE_FLAGS) $(WARNINGS) $(SANITIZER_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS)

# $(call objects,SOURCES)
objects = $(patsubst %.c,$(O)/obj/%.o,$(1))

# $(call settings,NAMES): these variables as a command's environment
quote = '$(subst ','\'',$(1))'
settings = $(foreach name,$(1),$(name)=$(call quote,$($(name))))

# Each Build.mk adds to these:
#   PRODUCTS        what "make" builds
#   SANITIZED       what "make sanitized" builds again, as $(O)/sanitized/..., with ASan and UBSan
#   GUEST_PROGRAMS  tests and benchmarks that run in the lab's guests
#   CHECK_NEEDS     what must be built or installed before the tests run
#   BENCHMARKS      the bench-* targets
#   LINT_NEEDS      what must exist before clang-tidy can parse the sources
#   LINT_FLAGS      and the flags that it needs for that
# It sets NEED_<name> to Debian packages; "| $(O)/need/<name>" on a rule sees to them first.
LINT_FLAGS = $(BASE_FLAGS)
NEED_compiler := gcc libc6-dev
NEED_check := python3-pytest python3-pytest-xdist pkgconf
NEEDS_OF_all := perfdata cspmu report

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

# In the order of their dependencies. A source package may leave out the tests.
include $(wildcard $(addsuffix /Build.mk,tools/common tools/lib tools/perfdata tools/metrics \
	tools/cspmu tools/report))
include $(wildcard selftests/*/Build.mk Documentation/Build.mk packaging/Build.mk)

all: $(PRODUCTS)

# A folder's time changes when a source leaves it, and its object must then leave the archives.
$(COMMON) $(LIBCSPMU) $(PERFDATA) $(METRICS): .EXTRA_PREREQS := models tools/common tools/lib \
	tools/perfdata tools/metrics

# The compiler's turn comes first and covers the goals' other needs, so that one message names all.
GOAL_NEEDS := $(sort $(foreach goal,$(GOALS),$(NEEDS_OF_$(goal))))
NEED_compiler += $(foreach name,$(GOAL_NEEDS),$(NEED_$(name)))
$(addprefix $(O)/need/,$(GOAL_NEEDS)): | $(O)/need/compiler

# A goal that installs may want packages that a plain build did without.
$(O)/need/.$(CSPMU_PACKAGES):
	@mkdir -p $(@D) && touch $@

.PRECIOUS: $(O)/need/%
$(O)/need/%: $(MAKEFILE_LIST) $(O)/need/.$(CSPMU_PACKAGES)
	@$(call settings,CC CPPFLAGS CFLAGS) scripts/need $(NEED_$*)
	@touch $@

$(O)/obj/%.o: %.c VERSION | $(O)/need/compiler
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(COMPILE) -MMD -MP -c -o $@ $<

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)

guest-programs: $(GUEST_PROGRAMS)

sanitized:
	+@$(MAKE) --no-print-directory O=$(O)/sanitized SANITIZE=address,undefined \
		CFLAGS='-O1 -g' $(patsubst $(O)/%,$(O)/sanitized/%,$(SANITIZED))

check-needs: all sanitized $(CHECK_NEEDS) | $(O)/need/check

PYTEST = CSPMU_BUILD=$(abspath $(O)) $(PYTHON) -m pytest -n $(JOBS) --dist loadgroup

# TESTS narrows the run: make check TESTS=selftests/driver
TESTS ?= selftests
check:
	+@$(MAKE) --no-print-directory -j$(JOBS) check-needs
	@$(PYTEST) $(TESTS)

# One at a time, so that no benchmark disturbs another. One that fails does not hide the rest.
bench:
	+@status=0; for target in $(BENCHMARKS); do \
		$(MAKE) --no-print-directory $$target || status=1; done; exit $$status

lint-needs: $(LINT_NEEDS)

lint-flags:
	$(info $(LINT_FLAGS))
	@:

lint:
	@scripts/lint

clean:
	rm -rf $(O)

.PHONY: all guest-programs sanitized check-needs check bench lint-needs lint-flags lint clean
