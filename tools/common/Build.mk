# SPDX-License-Identifier: GPL-2.0-only
# What the two commands share. Link $(COMMON) $(COMMON_LIBS).

COMMON := $(O)/obj/libcommon.a
COMMON_LIBS := -lm
COMMON_OBJECTS := $(call objects,$(wildcard tools/common/*.c))

$(COMMON): $(COMMON_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^
