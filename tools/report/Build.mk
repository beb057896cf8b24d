# SPDX-License-Identifier: GPL-2.0-only
# cspmu-report, from every source below this folder.

NEED_report := libelf-dev libdw-dev libtraceevent-dev libiberty-dev libcapstone-dev
# OpenCSD is optional, so it is asked for only where it can be installed.
ifeq ($(CSPMU_PACKAGES),install)
NEED_report += $(if $(shell command -v apt-get),libopencsd-dev)
endif

REPORT_OBJECTS := $(call objects,$(sort $(shell find tools/report -name '*.c')))
-include tools/report/page/Build.mk
REPORT_DECODER := $(call objects,$(wildcard tools/report/trace/decoder/*.c))
REPORT_NO_DECODER := $(call objects,tools/report/trace/no_decoder.c)
REPORT_FLAGS := -Itools/report -pthread
REPORT_LIBS = -ldw -lelf $(PERFDATA_LIBS) -ltraceevent -liberty -ldl $(OPENCSD_LIBS) -pthread

PRODUCTS += $(O)/cspmu-report
SANITIZED += $(O)/cspmu-report
LINT_NEEDS += $(O)/need/report
LINT_FLAGS += -Itools/report

$(REPORT_OBJECTS): PART_FLAGS = $(REPORT_FLAGS)
$(REPORT_OBJECTS): | $(O)/need/report

# OpenCSD's libraries, or nothing. This is a file because the answer is known only once the packages
# are installed. Before 1.2.1, OpenCSD could decode instructions in the wrong process.
OPENCSD_LIBS = $(file < $(O)/opencsd-libs)
$(O)/opencsd-libs: report-probe | $(O)/need/report
	@if echo '_Static_assert(OCSD_VER_NUM >= 0x010201, "");' | $(CC) $(CPPFLAGS) $(CFLAGS) -w \
		-include opencsd/ocsd_if_version.h -fsyntax-only -x c - 2>/dev/null; then \
		echo -lopencsd_c_api -lopencsd; fi >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; test -s $@ || \
		echo "note: OpenCSD 1.2.1 or later was not found; building without CoreSight trace"; fi

$(REPORT_DECODER): $(O)/obj/%.o: %.c $(O)/opencsd-libs
	@mkdir -p $(@D)
	@$(if $(OPENCSD_LIBS),echo "  CC      $<" && $(COMPILE) -MMD -MP -c -o $@ $<,touch $@)

$(O)/cspmu-report: $(REPORT_OBJECTS) $(METRICS) $(PERFDATA) $(COMMON)
	@echo "  LD      $@"
	@$(LINK) -o $@ $(filter-out $(if $(OPENCSD_LIBS),$(REPORT_NO_DECODER),$(REPORT_DECODER)),$^) \
		$(REPORT_LIBS) $(COMMON_LIBS)

.PHONY: report-probe
