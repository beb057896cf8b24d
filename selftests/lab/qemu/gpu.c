// SPDX-License-Identifier: GPL-2.0-only
/* The "cspmu-gpu" device: what lspci sees of a GPU beside a Grace. It does nothing. */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "hw/pci/pci_device.h"
#include "hw/qdev-properties.h"

struct gpu {
	PCIDevice parent;
	uint16_t product;
	MemoryRegion bar;
};

static void gpu_realize(PCIDevice *dev, Error **errp)
{
	struct gpu *gpu = container_of(dev, struct gpu, parent);

	pci_config_set_device_id(dev->config, gpu->product);
	memory_region_init(&gpu->bar, OBJECT(dev), "cspmu-gpu", 16 * MiB);
	pci_register_bar(dev, 0, PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH,
			 &gpu->bar);
	pcie_endpoint_cap_init(dev, 0);
}

static const Property gpu_properties[] = {
	DEFINE_PROP_UINT16("product", struct gpu, product, 0),
};

static void gpu_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = gpu_realize;
	pci->vendor_id = PCI_VENDOR_ID_NVIDIA;
	pci->class_id = PCI_CLASS_DISPLAY_3D;
	device_class_set_props(DEVICE_CLASS(class), gpu_properties);
}

static InterfaceInfo gpu_interfaces[] = { { INTERFACE_PCIE_DEVICE }, {} };

static const TypeInfo gpu_types[] = { {
	.name = "cspmu-gpu",
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(struct gpu),
	.class_init = gpu_class_init,
	.interfaces = gpu_interfaces,
} };

DEFINE_TYPES(gpu_types)
