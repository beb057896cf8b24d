# SPDX-License-Identifier: GPL-2.0-only
# The driver's kselftests. "make kselftests" leaves a folder to copy to any machine.

KSELFTEST := $(O)/kselftest
DRIVER_TESTS := sysfs counting filters refusals sharing identical overflow hotplug \
	placement suspend tracing loading firmware stress
DRIVER_PROGRAMS := $(addprefix $(KSELFTEST)/cspmu/,$(DRIVER_TESTS) cost)
DRIVER_HARNESS := $(call objects,$(addprefix selftests/driver/,harness.c machine.c events.c))

GUEST_PROGRAMS += kselftests
LINT_NEEDS += $(KSELFTEST)/kselftest.h
LINT_FLAGS += -isystem $(KSELFTEST)
BENCHMARKS += bench-driver

# The header and the runner are the kernel's own, from Debian's source package.
$(KSELFTEST)/kselftest.h:
	@mkdir -p $(@D)
	@linux=$$(selftests/lab/lab path linux-source) && cd $$linux/tools/testing/selftests && \
		cp -R kselftest run_kselftest.sh kselftest.h $(abspath $(@D))

$(DRIVER_HARNESS): PART_FLAGS := -isystem $(KSELFTEST)
$(DRIVER_HARNESS): $(KSELFTEST)/kselftest.h

$(DRIVER_PROGRAMS): $(KSELFTEST)/cspmu/%: $(O)/obj/selftests/driver/%.o $(DRIVER_HARNESS) \
		$(O)/obj/selftests/lab/guest/library.o
	@mkdir -p $(@D)
	@$(LINK) -pthread -o $@ $^

kselftests: $(DRIVER_PROGRAMS)
	@cp -R selftests/data/abi $(KSELFTEST)/cspmu/
	@echo timeout=1800 > $(KSELFTEST)/cspmu/settings
	@printf 'cspmu:%s\n' $(DRIVER_TESTS) > $(KSELFTEST)/kselftest-list.txt

bench-driver: guest
	@PYTHONPATH=selftests/lab $(PYTHON) selftests/driver/bench.py $(O)

SOAK_SECONDS ?= 600

soak: guest | $(O)/need/check
	CSPMU_SOAK_SECONDS=$(SOAK_SECONDS) $(PYTEST) selftests/driver/soak.py -rP

check-sanitizer: guest | $(O)/need/check
	CSPMU_SOAK_SECONDS=$(SOAK_SECONDS) CSPMU_LAB_KERNEL=sanitizer \
		$(PYTEST) selftests/driver/test_kselftests.py selftests/driver/soak.py -rP

.PHONY: kselftests bench-driver soak check-sanitizer
