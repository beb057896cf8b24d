# SPDX-License-Identifier: GPL-2.0-only

obj-m := cspmu.o
cspmu-y := $(addprefix driver/,counter.o devicetree.o event.o filter.o hotplug.o \
	identity.o migrate.o name.o open.o overflow.o power.o probe.o quirks.o schedule.o share.o \
	socket.o sysfs.o)
cspmu-y += $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/models/*.c)))
cspmu-$(CONFIG_ACPI) += driver/acpi.o driver/apmt.o

ccflags-y += -DCSPMU_VERSION='"$(shell cat $(src)/VERSION)"'

# Distributions backport these, so compat.h asks the headers and not the version number.
# $(call cspmu-has,MACRO,HEADER,PATTERN)
cspmu-has = $(shell grep -Eqs '$(3)' $(srctree)/include/linux/$(2) && echo -DCSPMU_HAVE_$(1))
cspmu-features := $(call cspmu-has,HRTIMER_SETUP,hrtimer.h,void hrtimer_setup[^_]) \
	$(call cspmu-has,HK_TYPE,sched/isolation.h,enum hk_type) \
	$(call cspmu-has,IRQ_SET_AFFINITY,interrupt.h,^(extern )?int irq_set_affinity.unsigned) \
	$(call cspmu-has,PMU_PARENT,perf_event.h,struct device[[:space:]]+\*parent;) \
	$(call cspmu-has,VOID_REMOVE,platform_device.h,void ..remove..struct platform_device)
ccflags-y += $(cspmu-features)
