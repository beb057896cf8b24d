# SPDX-License-Identifier: GPL-2.0-only
# The cspmu command: every C file below this folder.

NEED_cspmu := libncurses-dev libkmod-dev
CSPMU_SOURCES := $(sort $(shell find tools/cspmu -name '*.c'))
CSPMU_OBJECTS := $(call objects,$(CSPMU_SOURCES))
CSPMU_LIBPERF_OBJECTS := $(call objects,$(shell grep -l 'include <perf/' $(CSPMU_SOURCES)))
CSPMU_LIBS = $(LIBPERF_LIBS) $(COMMON_LIBS) -lncursesw -ltinfo -ldl -pthread

PRODUCTS += $(O)/cspmu
SANITIZED += $(O)/cspmu
LINT_NEEDS += $(O)/need/cspmu
LINT_FLAGS += -Itools/cspmu

$(CSPMU_OBJECTS): PART_FLAGS = -Itools/cspmu
$(CSPMU_OBJECTS): | $(O)/need/cspmu
$(CSPMU_LIBPERF_OBJECTS): PART_FLAGS += $(LIBPERF_FLAGS)
$(CSPMU_LIBPERF_OBJECTS): $(LIBPERF)

$(O)/cspmu: $(CSPMU_OBJECTS) $(METRICS) $(PERFDATA) $(LIBCSPMU) $(COMMON) $(LIBPERF)
	@echo "  LINK    $@"
	@$(LINK) -Wl,--as-needed,--gc-sections -o $@ $(filter %.o %.a,$^) $(CSPMU_LIBS)
