// SPDX-License-Identifier: GPL-2.0-only
/* The module, its platform driver, and each PMU's way from a firmware node to perf and back. */
#include <linux/cpu.h>
#include <linux/io.h>
#include <linux/mutex.h>
#include <linux/of.h>
#include <linux/pm.h>
#include <linux/sizes.h>

#include "cspmu.h"

static LIST_HEAD(all_pmus);
/* Protects the list, and each PMU's stage, suspension and CPU. Taken inside the hotplug lock. */
static DEFINE_MUTEX(all_pmus_lock);
static bool loaded;
static int hotplug_state;

static void lock_all(void)
{
	cpus_read_lock();
	mutex_lock(&all_pmus_lock);
}

static void unlock_all(void)
{
	mutex_unlock(&all_pmus_lock);
	cpus_read_unlock();
}

static int identify(struct cspmu *cspmu)
{
	int ret;

	if (cspmu->stage != CSPMU_UNREACHED || cspmu->suspended || !cspmu_is_reachable(cspmu))
		return 0;
	ret = cspmu_identify(cspmu);
	if (!ret)
		cspmu_choose_name(cspmu, &all_pmus);
	cspmu->stage = ret ? CSPMU_UNUSABLE : CSPMU_IDENTIFIED;
	return ret;
}

static void publish(struct cspmu *cspmu)
{
	int ret;

	cspmu_overflow_init(cspmu);
	cspmu_place(cspmu, -1);
	ret = cspmu_perf_register(cspmu);
	if (ret) {
		dev_err(cspmu->dev, "ignored: perf refused %s (%pe)\n", cspmu->name, ERR_PTR(ret));
		cspmu_sleep(cspmu);
		cspmu_overflow_exit(cspmu);
	}
	cspmu->stage = ret ? CSPMU_UNUSABLE : CSPMU_PUBLISHED;
}

/*
 * Every PMU is quietened before any interrupt is requested: one that firmware left with its line
 * raised would get the line shut off for all that share it.
 */
static void bring_up_all(void)
{
	struct cspmu *cspmu;

	list_for_each_entry(cspmu, &all_pmus, node)
		identify(cspmu);
	list_for_each_entry(cspmu, &all_pmus, node)
		if (loaded && cspmu->stage == CSPMU_IDENTIFIED && !cspmu->suspended)
			publish(cspmu);
}

static void __iomem *map_page(struct device *dev, const struct resource *page)
{
	const char *problem = "cannot be mapped";
	void __iomem *base = NULL;

	if (resource_size(page) < SZ_4K)
		problem = "is smaller than 4 KiB";
	else if (!page->start || !IS_ALIGNED(page->start, 8))
		problem = "is not a possible address";
	else if (region_intersects(page->start, SZ_4K, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
		 REGION_DISJOINT)
		problem = "is in RAM";
	else if (!devm_request_mem_region(dev, page->start, SZ_4K, dev_name(dev)))
		problem = "overlaps registers that are in use";
	else
		base = devm_ioremap(dev, page->start, SZ_4K);

	if (!base)
		dev_err(dev, "ignored: its page at %pa %s\n", &page->start, problem);
	return base;
}

static int describe(struct platform_device *pdev, struct cspmu *cspmu)
{
	struct cspmu_firmware *firmware = &cspmu->firmware;
	int ret;

	ret = platform_get_irq_optional(pdev, 0);
	if (ret == -EPROBE_DEFER)
		return ret;
	cspmu->irq = max(ret, 0);

	firmware->container = -1;
	firmware->root_complex = -1;
	if (pdev->dev.of_node)
		ret = cspmu_devicetree_describe(pdev, firmware);
	else
		ret = cspmu_acpi_describe(pdev, firmware);
	if (ret)
		return ret;

	cspmu->page0 = map_page(cspmu->dev, &firmware->page[0]);
	cspmu->page1 = cspmu->page0;
	if (cspmu->page0 && firmware->page[1].flags)
		cspmu->page1 = map_page(cspmu->dev, &firmware->page[1]);
	if (!cspmu->page1)
		return -ENODEV;

	cspmu_repair_affinity(cspmu);
	if (cpumask_empty(&firmware->cpus)) {
		dev_err(cspmu->dev, "ignored: firmware associates it with no CPU that exists\n");
		return -ENODEV;
	}
	return 0;
}

/* Bad firmware gives -ENODEV, the one error to which the driver core adds no line of its own. */
static int cspmu_probe(struct platform_device *pdev)
{
	struct cspmu *cspmu = devm_kzalloc(&pdev->dev, sizeof(*cspmu), GFP_KERNEL);
	int ret;

	if (!cspmu)
		return -ENOMEM;
	cspmu->dev = &pdev->dev;
	cspmu->cpu = -1;
	cspmu->chosen_cpu = -1;
	cspmu_move_init(cspmu);
	mutex_init(&cspmu->totals_lock);
	INIT_LIST_HEAD(&cspmu->totals);
	raw_spin_lock_init(&cspmu->lock);
	INIT_LIST_HEAD(&cspmu->events);
	INIT_LIST_HEAD(&cspmu->changed);
	INIT_LIST_HEAD(&cspmu->waiting);
	platform_set_drvdata(pdev, cspmu);

	ret = describe(pdev, cspmu);
	if (ret)
		return ret;

	lock_all();
	ret = identify(cspmu);
	if (!ret) {
		if (cspmu->stage == CSPMU_UNREACHED)
			dev_info(cspmu->dev, "waiting for one of CPUs %*pbl to come online\n",
				 cpumask_pr_args(&cspmu->firmware.cpus));
		list_add_tail(&cspmu->node, &all_pmus);
		if (loaded)
			bring_up_all();
	}
	unlock_all();
	return ret;
}

/* CPUs go offline after a suspend, and after a shutdown for kexec. That must not wake the PMU. */
static void put_to_sleep(struct cspmu *cspmu)
{
	cspmu->suspended = true;
	cspmu_sleep(cspmu);
}

static int cspmu_suspend(struct device *dev)
{
	struct cspmu *cspmu = dev_get_drvdata(dev);

	lock_all();
	put_to_sleep(cspmu);
	/* It may come back with its line raised, before we are told that we can lower it. */
	if (cspmu->line)
		disable_irq(cspmu->irq);
	unlock_all();
	return 0;
}

static int cspmu_resume(struct device *dev)
{
	struct cspmu *cspmu = dev_get_drvdata(dev);

	lock_all();
	cspmu->suspended = false;
	if (cspmu->stage == CSPMU_PUBLISHED && cspmu->powered) {
		cspmu_wake(cspmu);
		cspmu_overflow_follow_cpu(cspmu);
	}
	if (cspmu->line)
		enable_irq(cspmu->irq);
	bring_up_all();
	unlock_all();
	return 0;
}

/* Leave no counter, interrupt or filter behind for the next driver or kernel. */
static void cspmu_shutdown(struct platform_device *pdev)
{
	struct cspmu *cspmu = platform_get_drvdata(pdev);

	lock_all();
	put_to_sleep(cspmu);
	/* perf has dropped all events by now, so hotplug has nothing more to move. */
	list_del_init(&cspmu->node);
	unlock_all();
}

/* No event is open: each holds the module, and the driver cannot be unbound by hand. */
void cspmu_remove(struct platform_device *pdev)
{
	struct cspmu *cspmu = platform_get_drvdata(pdev);

	cspmu_shutdown(pdev);
	if (cspmu->stage != CSPMU_PUBLISHED)
		return;
	perf_pmu_unregister(&cspmu->pmu);
	lock_all();
	cspmu_overflow_exit(cspmu);
	unlock_all();
}

/**
 * cspmu_choose_cpu() - serve a PMU from the CPU that root asks for, whenever that is online
 * @cspmu: the PMU
 * @cpu: any number
 *
 * Return: 0 or a negative error.
 */
int cspmu_choose_cpu(struct cspmu *cspmu, unsigned int cpu)
{
	int ret = 0;

	lock_all();
	if (cspmu->stage != CSPMU_PUBLISHED || cspmu->suspended) {
		ret = -ENODEV;
	} else if (!cspmu_can_serve(cspmu, cpu)) {
		ret = -EINVAL;
	} else {
		cspmu->chosen_cpu = cpu;
		cspmu_place(cspmu, -1);
	}
	unlock_all();
	return ret;
}

static void place_all(int dying)
{
	struct cspmu *cspmu;

	mutex_lock(&all_pmus_lock);
	list_for_each_entry(cspmu, &all_pmus, node)
		if (cspmu->stage == CSPMU_PUBLISHED)
			cspmu_place(cspmu, dying);
	if (dying < 0)
		bring_up_all();
	mutex_unlock(&all_pmus_lock);
}

static int cspmu_cpu_online(unsigned int cpu)
{
	place_all(-1);
	return 0;
}

static int cspmu_cpu_offline(unsigned int cpu)
{
	place_all(cpu);
	return 0;
}

static const struct platform_device_id cspmu_platform_ids[] = {
	{ .name = CSPMU_APMT_DEVICE },
	{},
};
MODULE_DEVICE_TABLE(platform, cspmu_platform_ids);

static const struct of_device_id cspmu_of_ids[] = {
	{ .compatible = "arm,coresight-pmu" },
	{},
};
MODULE_DEVICE_TABLE(of, cspmu_of_ids);

static const struct dev_pm_ops cspmu_pm_ops = {
	.suspend = cspmu_suspend,
	.resume = cspmu_resume,
	.freeze = cspmu_suspend,
	.thaw = cspmu_resume,
	.poweroff = cspmu_suspend,
	.restore = cspmu_resume,
};

static struct platform_driver cspmu_driver = {
	.driver = {
		.name = KBUILD_MODNAME,
		.of_match_table = cspmu_of_ids,
		.pm = &cspmu_pm_ops,
		.suppress_bind_attrs = true,
		/* Numbered PMUs are named in the firmware's order. */
		.probe_type = PROBE_FORCE_SYNCHRONOUS,
	},
	.id_table = cspmu_platform_ids,
	.probe = cspmu_probe,
	.remove = cspmu_compat_remove,
	.shutdown = cspmu_shutdown,
};

static int __init cspmu_init(void)
{
	int ret;

	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perf/cspmu:online",
						  cspmu_cpu_online, cspmu_cpu_offline);
	if (hotplug_state < 0)
		return hotplug_state;

	cspmu_apmt_open();
	ret = platform_driver_register(&cspmu_driver);
	if (ret) {
		cspmu_apmt_close();
		cpuhp_remove_state_nocalls(hotplug_state);
		return ret;
	}

	lock_all();
	loaded = true;
	bring_up_all();
	unlock_all();
	return 0;
}
module_init(cspmu_init);

static void __exit cspmu_exit(void)
{
	platform_driver_unregister(&cspmu_driver);
	cspmu_apmt_close();
	cpuhp_remove_state_nocalls(hotplug_state);
}
module_exit(cspmu_exit);

MODULE_ALIAS(CSPMU_COMPAT_ALIAS);
MODULE_DESCRIPTION("Arm CoreSight PMUs of NVIDIA Grace, NVIDIA Tegra410, AmpereOne and others");
MODULE_LICENSE("GPL");
MODULE_VERSION(CSPMU_VERSION);
