# SPDX-License-Identifier: GPL-2.0-only
# The perf.data format. Link $(PERFDATA) before $(COMMON); only the reader needs $(PERFDATA_LIBS).

NEED_perfdata := libzstd-dev
PERFDATA := $(O)/obj/libperfdata.a
PERFDATA_LIBS := -lzstd
PERFDATA_OBJECTS := $(call objects,$(wildcard tools/perfdata/*.c))
LINT_NEEDS += $(O)/need/perfdata

$(PERFDATA_OBJECTS): | $(O)/need/perfdata

$(PERFDATA): $(PERFDATA_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^
