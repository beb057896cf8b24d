// SPDX-License-Identifier: GPL-2.0-only
/* What an "arm,coresight-pmu" node says of its PMU. */
#include <linux/of.h>

#include "cspmu.h"

static void find_cpus(struct device_node *node, struct cpumask *cpus)
{
	struct device_node *cpu_node;
	int i, cpu;

	if (!of_find_property(node, "cpus", NULL))
		cpumask_copy(cpus, cpu_possible_mask);
	for (i = 0; (cpu_node = of_parse_phandle(node, "cpus", i)); i++) {
		cpu = of_cpu_node_to_id(cpu_node);
		if (cpu >= 0)
			cpumask_set_cpu(cpu, cpus);
		of_node_put(cpu_node);
	}
}

/**
 * cspmu_devicetree_describe() - read a PMU's node
 * @pdev: its device
 * @firmware: the result
 *
 * Return: 0, or a negative error after one line in the log.
 */
int cspmu_devicetree_describe(struct platform_device *pdev, struct cspmu_firmware *firmware)
{
	struct device_node *node = pdev->dev.of_node;
	unsigned int i;
	u32 value;

	for (i = 0; i < ARRAY_SIZE(firmware->page); i++) {
		const struct resource *page = platform_get_resource(pdev, IORESOURCE_MEM, i);

		if (page)
			firmware->page[i] = *page;
	}
	if (!firmware->page[0].flags) {
		dev_err(&pdev->dev, "ignored: its node has no reg property\n");
		return -ENODEV;
	}
	firmware->atomic = !of_property_read_u32(node, "reg-io-width", &value) && value == 8;
	find_cpus(node, &firmware->cpus);
	return 0;
}
