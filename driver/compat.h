/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels. Kbuild defines CSPMU_HAVE_* from the kernel's headers. */
#ifndef CSPMU_COMPAT_H
#define CSPMU_COMPAT_H

#include <linux/acpi.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/platform_device.h>
#include <linux/sched/isolation.h>

/* The APMT's node (Arm DEN 0117), as far as the driver uses it. */
#ifndef ACPI_SIG_APMT
#define ACPI_SIG_APMT "APMT"

struct acpi_apmt_node {
	u16 length;
	u8 flags, type;
	u32 id;
	u64 inst_primary;
	u32 inst_secondary;
	u64 base_address0, base_address1;
	u32 ovflw_irq, reserved, ovflw_irq_flags;
	u32 proc_affinity, impl_id;
} __packed;

#define ACPI_APMT_FLAGS_DUAL_PAGE BIT(0)
#define ACPI_APMT_FLAGS_AFFINITY_PROC_CONTAINER BIT(1)
#define ACPI_APMT_FLAGS_ATOMIC BIT(2)
#define ACPI_APMT_OVFLW_IRQ_FLAGS_MODE_EDGE BIT(0)

enum {
	ACPI_APMT_NODE_TYPE_MC,
	ACPI_APMT_NODE_TYPE_SMMU,
	ACPI_APMT_NODE_TYPE_PCIE_ROOT,
	ACPI_APMT_NODE_TYPE_ACPI,
	ACPI_APMT_NODE_TYPE_CACHE,
};
#endif

#ifndef CSPMU_HAVE_HK_TYPE
#define HK_TYPE_DOMAIN HK_FLAG_DOMAIN
#define HK_TYPE_TICK HK_FLAG_TICK
#endif

static inline void cspmu_compat_set_irq_affinity(int irq, const struct cpumask *cpus)
{
#ifdef CSPMU_HAVE_IRQ_SET_AFFINITY
	irq_set_affinity(irq, cpus);
#else
	/* The affinity outlasts the hint, which would have to be gone before free_irq(). */
	irq_set_affinity_hint(irq, cpus);
	irq_set_affinity_hint(irq, NULL);
#endif
}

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
