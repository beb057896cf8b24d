// SPDX-License-Identifier: GPL-2.0-only
/* What an APMT node and its companion device say of a PMU. */
#include <linux/acpi.h>
#include <linux/cpu.h>
#include <linux/ctype.h>
#include <linux/sizes.h>

#include <acpi/processor.h>

#include "cspmu.h"

static bool is_in_container(int cpu, const char *uid)
{
	struct device *dev = get_cpu_device(cpu);
	struct acpi_device *adev = dev ? ACPI_COMPANION(dev) : NULL;

	/* The parent of an ACPI device is one too. */
	for (dev = adev ? &adev->dev : NULL; dev; dev = dev->parent)
		if (acpi_dev_hid_uid_match(to_acpi_device(dev), ACPI_PROCESSOR_CONTAINER_HID, uid))
			return true;
	return false;
}

static void find_cpus(const struct acpi_apmt_node *node, struct cpumask *cpus)
{
	char uid[12];
	int cpu;

	scnprintf(uid, sizeof(uid), "%u", node->proc_affinity);
	for_each_possible_cpu(cpu) {
		const struct acpi_processor *processor = per_cpu(processors, cpu);

		if (node->flags & ACPI_APMT_FLAGS_AFFINITY_PROC_CONTAINER ?
			    is_in_container(cpu, uid) :
			    processor && processor->acpi_id == node->proc_affinity)
			cpumask_set_cpu(cpu, cpus);
	}
}

static int skip_unless_memory(struct acpi_resource *resource, void *unused)
{
	return acpi_dev_filter_resource_type(resource, IORESOURCE_MEM);
}

static void read_companion(const char *hid, u32 instance, struct cspmu_firmware *firmware)
{
	struct acpi_device *companion;
	LIST_HEAD(ranges);
	char uid[12];
	u32 value;

	scnprintf(uid, sizeof(uid), "%u", instance);
	companion = acpi_dev_get_first_match_dev(hid, uid, -1);
	if (!companion)
		return;

	if (!fwnode_property_read_u32(acpi_fwnode_handle(companion), "instance_id", &value))
		firmware->root_complex = value;
	if (acpi_dev_get_resources(companion, &ranges, skip_unless_memory, NULL) > 0)
		firmware->companion = *list_first_entry(&ranges, struct resource_entry, node)->res;
	acpi_dev_free_resource_list(&ranges);
	acpi_dev_put(companion);
}

static void describe_instance(const struct acpi_apmt_node *node, struct cspmu_firmware *firmware)
{
	char hid[sizeof(node->inst_primary) + 1] = {};
	size_t size = sizeof(firmware->name);
	char *name = firmware->name;

	switch (node->type) {
	case ACPI_APMT_NODE_TYPE_MC:
		scnprintf(name, size, "mc_%u", node->id);
		break;
	case ACPI_APMT_NODE_TYPE_SMMU:
		scnprintf(name, size, "smmu_%u", lower_32_bits(node->inst_primary));
		break;
	case ACPI_APMT_NODE_TYPE_PCIE_ROOT:
		scnprintf(name, size, "pcie_%u", lower_32_bits(node->inst_primary));
		break;
	case ACPI_APMT_NODE_TYPE_CACHE:
		scnprintf(name, size, "cache_%u", node->inst_secondary);
		break;
	case ACPI_APMT_NODE_TYPE_ACPI:
		memcpy(hid, &node->inst_primary, sizeof(node->inst_primary));
		read_companion(hid, node->inst_secondary, firmware);
		scnprintf(name, size, "acpi_%s_%u", hid, node->inst_secondary);
		break;
	default:
		scnprintf(name, size, "type%u_%u", node->type, node->id);
	}
	/* The name becomes a file's, and has to get through perf's parser. */
	for (; *name; name++)
		if (!isascii(*name) || !isalnum(*name))
			*name = '_';
}

static struct resource page_at(u64 address)
{
	struct resource page = DEFINE_RES_MEM(address, SZ_4K);

	return page;
}

/**
 * cspmu_acpi_describe() - read a PMU's node
 * @pdev: its device
 * @firmware: the result
 *
 * Return: 0, or a negative error after one line in the log.
 */
int cspmu_acpi_describe(struct platform_device *pdev, struct cspmu_firmware *firmware)
{
	const struct acpi_apmt_node *node = cspmu_apmt_node(pdev);

	if (!node) {
		dev_err(&pdev->dev, "ignored: its APMT node is truncated\n");
		return -ENODEV;
	}
	firmware->page[0] = page_at(node->base_address0);
	if (node->flags & ACPI_APMT_FLAGS_DUAL_PAGE)
		firmware->page[1] = page_at(node->base_address1);
	firmware->atomic = node->flags & ACPI_APMT_FLAGS_ATOMIC;
	firmware->pmiidr = node->impl_id;
	find_cpus(node, &firmware->cpus);
	if (node->flags & ACPI_APMT_FLAGS_AFFINITY_PROC_CONTAINER)
		firmware->container = node->proc_affinity;
	describe_instance(node, firmware);
	return 0;
}
