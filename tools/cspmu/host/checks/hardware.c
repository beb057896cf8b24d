// SPDX-License-Identifier: GPL-2.0-only
/* Whether this kind of machine has CoreSight PMUs, and whether its firmware lists them. */
#include <string.h>

#include "apmt.h"
#include "checks.h"
#include "chips.h"

#define DMI "/sys/class/dmi/id/"
#define DEVICE_TREE "/sys/firmware/devicetree/base"

/* Arm has no instruction that says "virtual", so go by the names that hypervisors leave. */
static const struct {
	const char *path, *text, *name;
} hypervisors[] = {
	{ "/sys/hypervisor/type", "xen", "Xen" },
	{ DMI "sys_vendor", "QEMU", "QEMU" },
	{ DMI "product_name", "KVM", "KVM" },
	{ DMI "sys_vendor", "VMware", "VMware" },
	{ DMI "sys_vendor", "Parallels", "Parallels" },
	{ DMI "sys_vendor", "Cloud Hypervisor", "Cloud Hypervisor" },
	{ DMI "sys_vendor", "Amazon EC2", "Amazon EC2" },
	{ DMI "product_name", "Google Compute Engine", "Google Compute Engine" },
	{ DMI "product_name", "OpenStack", "OpenStack" },
	{ DMI "product_name", "VirtualBox", "VirtualBox" },
	{ DMI "product_name", "Apple Virtualization", "Apple" },
	{ DMI "product_name", "Virtual Machine", "Hyper-V" },
	{ DEVICE_TREE "/compatible", "linux,dummy-virt", "QEMU or KVM" },
	{ "/sys/bus/acpi/devices/QEMU0002:00/hid", "QEMU", "QEMU" },
};

static const char *hypervisor(const struct host *host)
{
	/* A cloud's whole servers carry the same vendor's name as its virtual machines. */
	if (host_contains(host, DMI "product_name", ".metal"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(hypervisors); i++)
		if (host_contains(host, hypervisors[i].path, hypervisors[i].text))
			return hypervisors[i].name;
	return NULL;
}

/* Linux 6.1 makes no devices from the APMT, and only root may read it; its size is enough. */
static size_t firmware_nodes(const struct host *host)
{
	int64_t size = host_size(host, APMT_PATH);
	size_t listed =
		size > APMT_HEADER_SIZE ? (size - APMT_HEADER_SIZE) / sizeof(struct apmt_node) : 0;

	return MAX(MAX(listed, host->nr_devices), host->nr_pmus);
}

static bool check_machine(const struct host *host, bool has_nodes, struct findings *findings)
{
	const char *architecture = host->architecture;
	const char *virtual = has_nodes ? NULL : hypervisor(host);

	if (!has_nodes && *architecture && strncmp(architecture, "aarch64", strlen("aarch64")) &&
	    strncmp(architecture, "arm", strlen("arm"))) {
		AUTO_FREE char *chips = known_chips();
		AUTO_FREE char *fix = xasprintf(
			"run it on a server with %s, or explore one from here: cspmu list --board %s",
			chips, cspmu_chips[0]->board);

		found_fault(findings, "machine", FINDING_PROBLEM, "not-arm", fix,
			    "this is not an Arm server (it is %s), so it has no CoreSight PMUs",
			    architecture);
		return false;
	}
	if (virtual) {
		found_fault(findings, "machine", FINDING_PROBLEM, "virtual-machine",
			    "on the host, or on a bare-metal instance, run: cspmu doctor",
			    "this is a virtual machine (%s), and the PMUs stay with its host",
			    virtual);
		return false;
	}
	if (*architecture)
		found_ok(findings, "machine", "%s, Linux %s", architecture, host->release);
	return true;
}

static void explain_no_nodes(const struct host *host, struct findings *findings)
{
	bool acpi = host_has(host, "/sys/firmware/acpi/tables");

	if (acpi || host_has(host, DEVICE_TREE))
		found_fault(findings, "firmware", FINDING_PROBLEM, "no-firmware-pmus",
			    "update the firmware (sudo fwupdmgr update, or the vendor's tool) and "
			    "look for a PMU setting in it; the chip may also have none",
			    "the firmware describes no CoreSight PMU: %s",
			    acpi ? "ACPI has no APMT table, or an empty one" :
				   "the device tree has no arm,coresight-pmu node");
	else
		found_fault(findings, "firmware", FINDING_PROBLEM, "firmware-hidden",
			    "on the server itself, outside any container, run: cspmu doctor",
			    "%s shows no CoreSight PMU, and no firmware tables that could say why",
			    host->sysfs);
}

bool check_hardware(const struct host *host, struct findings *findings)
{
	size_t nodes = firmware_nodes(host);

	if (!check_machine(host, nodes, findings))
		return false;
	if (nodes)
		found_ok(findings, "firmware", "it describes %zu CoreSight PMU%s%s", nodes,
			 nodes == 1 ? "" : "s", host_has(host, APMT_PATH) ? " in ACPI's APMT" : "");
	else
		explain_no_nodes(host, findings);
	return nodes;
}
