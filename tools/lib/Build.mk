# SPDX-License-Identifier: GPL-2.0-only OR MIT
# libcspmu, and the libperf that its example and the command count with.

LIBCSPMU := $(O)/libcspmu.a
LIBCSPMU_OBJECTS := $(call objects,$(wildcard tools/lib/*.c driver/models/*.c))
PRODUCTS += $(LIBCSPMU)

$(LIBCSPMU_OBJECTS): PART_FLAGS := -fPIC -fno-semantic-interposition -ffunction-sections

$(LIBCSPMU): $(LIBCSPMU_OBJECTS)
	@echo "  AR      $@"
	@rm -f $@ && $(AR) rcs $@ $^

# A file that includes libperf's headers is compiled with $(LIBPERF_FLAGS), after $(LIBPERF). Its
# struct perf_event_attr is then libperf's, which can be longer than the one that other files see.
LIBPERF := $(O)/libperf/libs
LIBPERF_FLAGS = $(shell cat $(O)/libperf/cflags)
LIBPERF_LIBS = $(shell cat $(LIBPERF))
LINT_NEEDS += $(LIBPERF)
LINT_FLAGS += $(subst -isystem,-idirafter,$(LIBPERF_FLAGS))

$(LIBPERF): tools/lib/build-libperf | $(O)/need/compiler
	@echo "  BUILD   libperf"
	@CC='$(CC)' AR='$(AR)' CFLAGS='$(CPPFLAGS) $(CFLAGS)' $< $(@D) '$(CACHE)'
