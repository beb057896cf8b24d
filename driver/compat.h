/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels. Kbuild defines CSPMU_HAVE_* from the kernel's headers. */
#ifndef CSPMU_COMPAT_H
#define CSPMU_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/platform_device.h>

#ifndef CSPMU_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

static inline void cspmu_compat_set_parent(struct pmu *pmu, struct device *parent)
{
#ifdef CSPMU_HAVE_PMU_PARENT
	pmu->parent = parent;
#endif
}

/* The bits of the configuration words after config2. */
static inline u64 cspmu_compat_later_configs(const struct perf_event_attr *attr)
{
	u64 bits = 0;

#ifdef PERF_ATTR_SIZE_VER8
	bits |= attr->config3;
#endif
#ifdef PERF_ATTR_SIZE_VER9
	bits |= attr->config4;
#endif
	return bits;
}

void cspmu_remove(struct platform_device *pdev);

#ifdef CSPMU_HAVE_VOID_REMOVE
#define cspmu_compat_remove cspmu_remove
#else
static inline int cspmu_compat_remove(struct platform_device *pdev)
{
	cspmu_remove(pdev);
	return 0;
}
#endif

/*
 * An Arm kernel that does not read the APMT announces no PMU, so nothing would load the module.
 * Load with any ACPI processor instead, and look for the table then.
 */
#if defined(CONFIG_ACPI_APMT) || !defined(CONFIG_ARM64)
#define CSPMU_COMPAT_ALIAS "platform:" CSPMU_APMT_DEVICE
#else
#define CSPMU_COMPAT_ALIAS "acpi*:ACPI0007:*"
#endif

#endif
