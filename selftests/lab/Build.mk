# SPDX-License-Identifier: GPL-2.0-only
# The lab, and the arm64 builds that run in its guests.

LAB := selftests/lab/lab
ARM64 := $(O)/arm64
NEED_lab := python3 bubblewrap xz-utils
CHECK_NEEDS += guest lab-setup

# Programs that send traffic include "lab.h" and link this. Parts that are read before this one
# spell it $(O)/obj/selftests/lab/guest/library.o in prerequisites.
LAB_LIBRARY := $(call objects,selftests/lab/guest/library.c)
LINT_FLAGS += -Iselftests/lab/guest
$(O)/obj/selftests/%.o: BASE_FLAGS += -Iselftests/lab/guest

# $(call arm64-make,GOALS): the top Makefile again, in the build root, with the cross compiler.
# The build root cannot fetch, so libperf's source comes first.
define arm64-make
@$(LAB) path linux-source >/dev/null
@mkdir -p $(ARM64)
@MAKEFLAGS= flock $(ARM64) $(LAB) exec -- make -s -j$(JOBS) O=$(ARM64) \
	CROSS_COMPILE=aarch64-linux-gnu- $(1)
endef

arm64 guest demo lab-setup: | $(O)/need/lab

arm64:
	$(call arm64-make,stage)

guest:
	$(call arm64-make,stage guest-programs UNSTAGED=%/cspmu-report)

demo:
	$(call arm64-make,stage $(ARM64)/selftests/regions/solver UNSTAGED=%/cspmu-report)
	@CSPMU_BUILD=$(abspath $(O)) $(LAB) demo

# Before the tests, which would otherwise wait for it in silence.
lab-setup:
	@$(LAB) setup

# Inside the build root: collect the commands, the libraries that they load, and libcspmu.
stage: $(filter-out $(UNSTAGED),$(PRODUCTS))
	@selftests/lab/stage $(O) $(O)/libcspmu.so.1 $(wildcard $(O)/cspmu $(O)/cspmu-report) \
		$(filter $(O)/cspmu $(O)/cspmu-report,$^)

.PHONY: arm64 guest demo lab-setup stage
