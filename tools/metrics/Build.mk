# SPDX-License-Identifier: GPL-2.0-only
# The metrics engine. Link $(METRICS) before $(COMMON); only the planner needs the models too.

METRICS := $(O)/obj/libmetrics.a

$(METRICS): $(call objects,$(wildcard tools/metrics/*.c))
	@mkdir -p $(@D) && rm -f $@ && $(AR) rcs $@ $^
