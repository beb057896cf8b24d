# SPDX-License-Identifier: GPL-2.0-only
# What the two commands share. Link $(COMMON) $(COMMON_LIBS).

NEED_common := libsmartcols-dev
COMMON := $(O)/obj/libcommon.a
COMMON_LIBS := -lsmartcols -lm
COMMON_OBJECTS := $(call objects,$(wildcard tools/common/*.c))
LINT_NEEDS += $(O)/need/common

$(COMMON_OBJECTS): | $(O)/need/common

$(COMMON): $(COMMON_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^
