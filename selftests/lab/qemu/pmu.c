// SPDX-License-Identifier: GPL-2.0-only
/* The "cspmu" device: a PMU that maps its own pages and takes one of the GIC's interrupts. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
#include "exec/address-spaces.h"
#include "hw/arm/virt.h"
#include "hw/qdev-properties.h"

#include "pmu.h"

struct pmu *lab_pmus[MAX_PMUS];
unsigned int lab_pmu_count;

static const char *const model_names[] = {
	[MODEL_GENERIC] = "generic",
	[MODEL_AMPERE] = "ampere",
	[MODEL_NVIDIA] = "nvidia",
	[MODEL_SCF] = "scf",
	[MODEL_GRACE_PCIE] = "grace-pcie",
	[MODEL_C2C] = "c2c",
	[MODEL_CNVLINK] = "cnvlink",
	[MODEL_UCF] = "ucf",
	[MODEL_PCIE] = "pcie",
	[MODEL_PCIE_TARGET] = "pcie-target",
	NULL,
};

static void overflow_due(void *opaque)
{
	pmu_advance(opaque);
	pmu_settle(opaque);
}

static void place_counters(struct pmu *pmu)
{
	unsigned int usable = MIN(pmu->claimed, pmu->info.ext64 ? MAX_COUNTERS / 2 : MAX_COUNTERS);

	pmu->info.counters = usable - pmu->info.cycles;
	bitmap_set(pmu->present, 0, usable > CYCLE_COUNTER ? usable : pmu->info.counters);
	if (pmu->info.cycles)
		set_bit(CYCLE_COUNTER, pmu->present);
}

static void pmu_realize(DeviceState *dev, Error **errp)
{
	struct pmu *pmu = container_of(dev, struct pmu, parent);
	struct lab_pmu *info = &pmu->info;

	while (model_names[pmu->model] && g_strcmp0(model_names[pmu->model], pmu->model_name))
		pmu->model++;
	if (!model_names[pmu->model] || !pmu->name || lab_pmu_count == MAX_PMUS || !info->width ||
	    info->width > 64 || !pmu->claimed || pmu->claimed > 256) {
		error_setg(errp, "bad model, width or counter number, or too many PMUs");
		return;
	}
	pstrcpy(info->name, sizeof(info->name), pmu->name);
	pstrcpy(info->label, sizeof(info->label), pmu->label ?: "");
	pstrcpy(info->model, sizeof(info->model), pmu->model_name);
	info->ext64 = pmu->ext64 && *pmu->ext64;
	place_counters(pmu);

	/* Pages that the PMU lacks are mapped too, so that a stray access is recorded. */
	for (enum page number = 0; number < PAGES; number++) {
		struct pmu_page *page = &pmu->pages[number];

		page->pmu = pmu;
		page->number = number;
		memory_region_init_io(&page->region, OBJECT(dev), &pmu_page_ops, page, "cspmu",
				      0x1000);
		memory_region_add_subregion(get_system_memory(), pmu->base + number * 0x1000,
					    &page->region);
	}
	if (pmu->spi)
		pmu->irq = qdev_get_gpio_in(VIRT_MACHINE(qdev_get_machine())->gic, pmu->spi);
	pmu->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, overflow_due, pmu);
	lab_pmus[lab_pmu_count++] = pmu;
}

static const Property pmu_properties[] = {
	DEFINE_PROP_STRING("pmu-name", struct pmu, name),
	DEFINE_PROP_STRING("label", struct pmu, label),
	DEFINE_PROP_STRING("model", struct pmu, model_name),
	DEFINE_PROP_STRING("ext64", struct pmu, ext64),
	DEFINE_PROP_UINT64("base", struct pmu, base, 0),
	DEFINE_PROP_UINT64("pmcfgr", struct pmu, false_pmcfgr, UINT64_MAX),
	DEFINE_PROP_UINT64("clock", struct pmu, info.clock_hz, 0),
	DEFINE_PROP_UINT32("counters", struct pmu, claimed, 0),
	DEFINE_PROP_UINT32("iidr", struct pmu, iidr, 0),
	DEFINE_PROP_UINT32("spi", struct pmu, spi, 0),
	DEFINE_PROP_UINT32("identifier", struct pmu, info.identifier, 0),
	DEFINE_PROP_UINT32("width", struct pmu, info.width, 0),
	DEFINE_PROP_UINT32("cpus", struct pmu, info.cpus, 0),
	DEFINE_PROP_UINT32("socket", struct pmu, info.socket, 0),
	DEFINE_PROP_UINT32("interrupt", struct pmu, info.interrupt, 0),
	DEFINE_PROP_UINT32("lock", struct pmu, info.lock, 0),
	DEFINE_PROP_BOOL("na", struct pmu, info.na, false),
	DEFINE_PROP_BOOL("resets", struct pmu, info.resets, true),
	DEFINE_PROP_BOOL("pidr-only", struct pmu, pidr_only, false),
	DEFINE_PROP_BOOL("cycles", struct pmu, info.cycles, false),
	DEFINE_PROP_BOOL("atomic", struct pmu, info.atomic, false),
	DEFINE_PROP_BOOL("dual-page", struct pmu, info.dual_page, false),
	DEFINE_PROP_BOOL("broken", struct pmu, info.broken, false),
};

static void pmu_class_init(ObjectClass *class, void *data)
{
	DEVICE_CLASS(class)->realize = pmu_realize;
	device_class_set_props(DEVICE_CLASS(class), pmu_properties);
}

static const TypeInfo pmu_types[] = { {
	.name = "cspmu",
	.parent = TYPE_DEVICE,
	.instance_size = sizeof(struct pmu),
	.class_init = pmu_class_init,
} };

DEFINE_TYPES(pmu_types)
