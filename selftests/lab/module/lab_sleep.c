// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a guest of the lab survive a suspend, and tells the model when the devices are asleep.
 *
 * Resuming a virtio device resets it, and the 9p driver never sets it up again. So the guest's
 * links to the host are left out of the suspend.
 */
#include <linux/io.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pm_domain.h>

#include "lab-control.h"

static void __iomem *control;
static bool asleep;

static int fall_asleep(struct device *dev)
{
	asleep = true;
	return 0;
}

/* Which phase comes first on the way up depends on how deep pm_test let the suspend go. */
static int wake_up_first(struct device *dev)
{
	if (asleep)
		writeq(0, control + LAB_CONTROL_SLEPT);
	asleep = false;
	return 0;
}

/* For the parent of all platform devices, which is the last to suspend and the first to resume. */
static struct dev_pm_domain platform_power = {
	.ops = {
		.suspend = fall_asleep,
		.resume_noirq = wake_up_first,
		.resume_early = wake_up_first,
		.resume = wake_up_first,
	},
};

static int keep_virtio_awake(struct device *dev, void *unused)
{
	if (dev->driver && !strcmp(dev->driver->name, "virtio-mmio"))
		dev_pm_syscore_device(dev, true);
	return 0;
}

static int __init lab_sleep_init(void)
{
	control = ioremap(LAB_CONTROL_ADDRESS, LAB_CONTROL_SIZE);
	if (!control)
		return -ENOMEM;
	dev_pm_domain_set(&platform_bus, &platform_power);
	return bus_for_each_dev(&platform_bus_type, NULL, NULL, keep_virtio_awake);
}
module_init(lab_sleep_init);

MODULE_DESCRIPTION("Suspend in a guest of the cspmu lab");
MODULE_LICENSE("GPL");
