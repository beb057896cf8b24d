// SPDX-License-Identifier: GPL-2.0-only
/*
 * The APMT, and a platform device for each node that has none. Up to 6.1, Linux makes no such
 * devices, and later kernels give up on the rest of the table at the first node that they cannot add.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/acpi.h>
#include <linux/slab.h>

#include "cspmu.h"

struct own_device {
	struct list_head node;
	struct platform_device *pdev;
};

static struct acpi_table_header *table;
static LIST_HEAD(own_devices);

static const void *table_end(void)
{
	return (const void *)table + table->length;
}

/* The node after @node, or the first; NULL at the end or where the lengths lead nowhere. */
static const struct acpi_apmt_node *node_after(const struct acpi_apmt_node *node)
{
	const void *next = node ? (const void *)node + node->length : table + 1;

	if (next == node || next + sizeof(node->length) > table_end())
		return NULL;
	return next;
}

static bool is_whole(const struct acpi_apmt_node *node)
{
	return node->length >= sizeof(*node) && (const void *)(node + 1) <= table_end();
}

static const struct acpi_apmt_node *find_node(struct platform_device *pdev)
{
	const struct resource *page = platform_get_resource(pdev, IORESOURCE_MEM, 0);
	const struct acpi_apmt_node *const *given = dev_get_platdata(&pdev->dev);
	const struct acpi_apmt_node *node;

	if (!table || !given)
		return NULL;
	if ((const void *)*given > (const void *)table && (const void *)*given < table_end())
		return *given;

	/* When the kernel gives up it unmaps the table, and leaves its pointers dangling. */
	for (node = node_after(NULL); node && page; node = node_after(node))
		if ((const void *)&node->base_address1 <= table_end() &&
		    node->base_address0 == page->start)
			return node;
	return NULL;
}

/**
 * cspmu_apmt_node() - find a device's node
 * @pdev: the device
 *
 * Return: the node, or NULL if not all of it is there.
 */
const struct acpi_apmt_node *cspmu_apmt_node(struct platform_device *pdev)
{
	const struct acpi_apmt_node *node = find_node(pdev);

	return node && is_whole(node) ? node : NULL;
}

static int stands_for(struct device *dev, void *node)
{
	struct platform_device *pdev = to_platform_device(dev);

	return !strcmp(pdev->name, CSPMU_APMT_DEVICE) && find_node(pdev) == node;
}

/* The mapping is never undone: others may share it, and asking again gives the same one. */
static int map_interrupt(const struct acpi_apmt_node *node)
{
	bool edge = node->ovflw_irq_flags & ACPI_APMT_OVFLW_IRQ_FLAGS_MODE_EDGE;

	if (!node->ovflw_irq)
		return 0;
	return acpi_register_gsi(NULL, node->ovflw_irq,
				 edge ? ACPI_EDGE_SENSITIVE : ACPI_LEVEL_SENSITIVE,
				 ACPI_ACTIVE_HIGH);
}

/* The device gets no memory resources: probe takes them from the node, and reports any clash. */
static int add_device(const struct acpi_apmt_node *node)
{
	struct own_device *own = kmalloc(sizeof(*own), GFP_KERNEL);
	int irq = map_interrupt(node);
	struct resource resource = DEFINE_RES_IRQ(irq);
	int ret;

	if (!own)
		return -ENOMEM;
	own->pdev = platform_device_register_resndata(NULL, CSPMU_APMT_DEVICE, PLATFORM_DEVID_AUTO,
						      irq > 0 ? &resource : NULL, irq > 0, &node,
						      sizeof(node));
	ret = PTR_ERR_OR_ZERO(own->pdev);
	if (ret)
		kfree(own);
	else
		list_add(&own->node, &own_devices);
	return ret;
}

void cspmu_apmt_open(void)
{
	const struct acpi_apmt_node *node;

	if (acpi_disabled || ACPI_FAILURE(acpi_get_table(ACPI_SIG_APMT, 0, &table)))
		return;

	for (node = node_after(NULL); node; node = node_after(node)) {
		ptrdiff_t offset = (const void *)node - (const void *)table;

		if (bus_for_each_dev(&platform_bus_type, NULL, (void *)node, stands_for))
			continue;
		if (!is_whole(node))
			pr_err("ignored: the APMT node at offset %td is truncated\n", offset);
		else if (add_device(node))
			pr_err("ignored: cannot add a device for the APMT node at offset %td\n",
			       offset);
	}
}

void cspmu_apmt_close(void)
{
	struct own_device *own, *next;

	list_for_each_entry_safe(own, next, &own_devices, node) {
		platform_device_unregister(own->pdev);
		kfree(own);
	}
	if (table)
		acpi_put_table(table);
}
