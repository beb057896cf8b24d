# SPDX-License-Identifier: GPL-2.0-only
# cspmu-report, from every source below this folder.

NEED_report := libelf-dev libdw-dev libzstd-dev libtraceevent-dev libiberty-dev libopencsd-dev
REPORT_OBJECTS := $(call objects,$(sort $(shell find tools/report -name '*.c')))
REPORT_FLAGS := -Itools/report -pthread
REPORT_LIBS := -ldw -lelf -lzstd -ltraceevent -liberty -lopencsd_c_api -lopencsd -pthread

PRODUCTS += $(O)/cspmu-report
SANITIZED += $(O)/cspmu-report
LINT_NEEDS += $(O)/need/report
LINT_FLAGS += -Itools/report

$(REPORT_OBJECTS): PART_FLAGS = $(REPORT_FLAGS)
$(REPORT_OBJECTS): | $(O)/need/report

$(O)/cspmu-report: $(REPORT_OBJECTS) $(METRICS) $(COMMON)
	@echo "  LD      $@"
	@$(LINK) -o $@ $^ $(REPORT_LIBS) $(COMMON_LIBS)
