// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "cspmu-port" device: a PCIe host bridge of its own segment and first bus, with one root port.
 *
 * QEMU's "virt" machine has a single segment, and accepts no further host bridge on its command
 * line; so this plain device makes one. The root port's bus is called "<id>.0".
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/units.h"
#include "exec/address-spaces.h"
#include "hw/pci/pci_bridge.h"
#include "hw/pci/pci_bus.h"
#include "hw/pci/pcie_host.h"
#include "hw/qdev-properties.h"
#include "system/system.h"

#define TYPE_BRIDGE "cspmu-host-bridge"
#define TYPE_ROOT_BUS "cspmu-root-bus"

#define NVIDIA 0x10de
#define DVSEC_OFFSET 0x200
#define DVSEC_SIZE 0x14
#define DVSEC_ID 4

/* The layout that the lab's firmware tables describe, from the device's base. */
#define WINDOW_32_AT (1 * GiB)
#define WINDOW_32_SIZE (256 * MiB)
#define WINDOW_64_AT (8 * GiB)
#define WINDOW_64_SIZE (8 * GiB)

struct bridge {
	PCIExpressHost parent;
	uint8_t first_bus;
};

struct port {
	DeviceState parent;
	uint64_t base;
	uint16_t segment;
	uint8_t bus, number, rc, socket, generation, width;
	bool dvsec;

	MemoryRegion memory, io, window_32, window_64;
	PCIBus *root_bus;
	Notifier machine_done;
};

static int root_bus_number(PCIBus *bus)
{
	return ((struct bridge *)BUS(bus)->parent)->first_bus;
}

/* Every device here uses MSI-X. */
static void ignore_intx(void *opaque, int pin, int level)
{
}

static void add_dvsec(const struct port *port, PCIDevice *dev)
{
	uint8_t *config = dev->config + DVSEC_OFFSET;

	pcie_add_capability(dev, PCI_EXT_CAP_ID_DVSEC, 1, DVSEC_OFFSET, DVSEC_SIZE);
	pci_set_long(config + 0x4, DVSEC_SIZE << 20 | NVIDIA);
	pci_set_word(config + 0x8, DVSEC_ID);
	config[0xc] = port->bus;
	config[0xd] = port->segment;
	config[0xe] = port->number;
	config[0xf] = port->rc;
	config[0x10] = port->socket;
}

/* QEMU's endpoints all claim 2.5 GT/s on one lane. */
static void train_link(PCIBus *bus, PCIDevice *dev, void *opaque)
{
	const uint16_t fields = PCI_EXP_LNKSTA_CLS | PCI_EXP_LNKSTA_NLW;
	const struct port *port = opaque;
	uint8_t *cap = dev->config + dev->exp.exp_cap;
	uint16_t link = port->generation | port->width << PCI_EXP_LNKSTA_NLW_SHIFT;

	if (!dev->exp.exp_cap)
		return;
	pci_set_word(cap + PCI_EXP_LNKCAP, (pci_get_word(cap + PCI_EXP_LNKCAP) & ~fields) | link);
	pci_set_word(cap + PCI_EXP_LNKSTA, (pci_get_word(cap + PCI_EXP_LNKSTA) & ~fields) | link);
	pci_set_long(cap + PCI_EXP_LNKCAP2, MAKE_64BIT_MASK(1, port->generation));
	if (IS_PCI_BRIDGE(dev))
		pci_for_each_device_under_bus(pci_bridge_get_sec_bus(PCI_BRIDGE(dev)), train_link,
					      opaque);
}

static void train_links(Notifier *notifier, void *data)
{
	struct port *port = container_of(notifier, struct port, machine_done);

	pci_for_each_device_under_bus(port->root_bus, train_link, port);
}

static void map_window(struct port *port, MemoryRegion *window, hwaddr at, hwaddr on_bus,
		       uint64_t size)
{
	memory_region_init_alias(window, OBJECT(port), "cspmu-window", &port->memory, on_bus, size);
	memory_region_add_subregion(get_system_memory(), port->base + at, window);
}

static void add_host_bridge(struct port *port)
{
	DeviceState *bridge = qdev_new(TYPE_BRIDGE);

	((struct bridge *)bridge)->first_bus = port->bus;
	memory_region_init(&port->memory, OBJECT(port), "cspmu-pci-memory", UINT64_MAX);
	memory_region_init(&port->io, OBJECT(port), "cspmu-pci-io", 64 * KiB);
	port->root_bus =
		pci_register_root_bus(bridge, NULL, ignore_intx, pci_swizzle_map_irq_fn, port,
				      &port->memory, &port->io, 0, PCI_NUM_PINS, TYPE_ROOT_BUS);
	PCI_HOST_BRIDGE(bridge)->bus = port->root_bus;
	sysbus_realize_and_unref(SYS_BUS_DEVICE(bridge), &error_fatal);
	pcie_host_mmcfg_map(PCIE_HOST_BRIDGE(bridge), port->base, PCIE_MMCFG_SIZE_MAX);
	map_window(port, &port->window_32, WINDOW_32_AT, WINDOW_32_AT, WINDOW_32_SIZE);
	map_window(port, &port->window_64, WINDOW_64_AT, port->base + WINDOW_64_AT, WINDOW_64_SIZE);
}

static void port_realize(DeviceState *dev, Error **errp)
{
	struct port *port = container_of(dev, struct port, parent);
	PCIDevice *root = pci_new(0, "pcie-root-port");
	static uint16_t slots;

	add_host_bridge(port);
	DEVICE(root)->id = g_strdup_printf("%s.0", dev->id);
	qdev_prop_set_uint16(DEVICE(root), "slot", slots++);
	qdev_prop_set_bit(DEVICE(root), "hotplug", false);
	qdev_prop_set_uint64(DEVICE(root), "io-reserve", 0);
	pci_realize_and_unref(root, port->root_bus, &error_fatal);
	pci_config_set_vendor_id(root->config, NVIDIA);
	if (port->dvsec)
		add_dvsec(port, root);
	port->machine_done.notify = train_links;
	qemu_add_machine_init_done_notifier(&port->machine_done);
}

static const Property port_properties[] = {
	DEFINE_PROP_UINT64("base", struct port, base, 0),
	DEFINE_PROP_UINT16("segment", struct port, segment, 0),
	DEFINE_PROP_UINT8("first-bus", struct port, bus, 0),
	DEFINE_PROP_UINT8("port", struct port, number, 0),
	DEFINE_PROP_UINT8("rc", struct port, rc, 0),
	DEFINE_PROP_UINT8("socket", struct port, socket, 0),
	DEFINE_PROP_UINT8("generation", struct port, generation, 1),
	DEFINE_PROP_UINT8("width", struct port, width, 1),
	DEFINE_PROP_BOOL("dvsec", struct port, dvsec, false),
};

static void port_class_init(ObjectClass *class, void *data)
{
	DEVICE_CLASS(class)->realize = port_realize;
	device_class_set_props(DEVICE_CLASS(class), port_properties);
}

static void root_bus_class_init(ObjectClass *class, void *data)
{
	PCI_BUS_CLASS(class)->bus_num = root_bus_number;
}

static const TypeInfo pcie_types[] = {
	{
		.name = "cspmu-port",
		.parent = TYPE_DEVICE,
		.instance_size = sizeof(struct port),
		.class_init = port_class_init,
	},
	{
		.name = TYPE_BRIDGE,
		.parent = TYPE_PCIE_HOST_BRIDGE,
		.instance_size = sizeof(struct bridge),
	},
	{
		.name = TYPE_ROOT_BUS,
		.parent = TYPE_PCIE_BUS,
		.class_init = root_bus_class_init,
	},
};

DEFINE_TYPES(pcie_types)
