// SPDX-License-Identifier: GPL-2.0-only
/* From what users call a device to its PCI address, and back. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "names.h"
#include "sysfs.h"

#define BLANKS " \t\r\n"
#define HEX "0123456789abcdefABCDEF"
/* A partition of a volume on an array on multipath disks is five layers. */
#define MOST_LAYERS 8

/* In the order in which they name a device. */
static const char *const classes[] = { "class/nvme", "class/net", "class/infiniband", "class/drm",
				       "class/block" };

/* The PCI functions that a name leads to. */
struct found {
	struct pci_address *addresses;
	size_t count;
};

bool pci_parse_address(const char *text, struct pci_address *address)
{
	unsigned long part[4];
	bool has_function = false, underscores = !strncasecmp(text, "pci_", 4);
	size_t count = 0;

	if (!strncasecmp(text, "pci", 3) && text[3] && strchr("@-/:_", text[3]))
		text += 4;
	for (;; text++) {
		size_t digits;

		text += strncasecmp(text, "0x", 2) ? 0 : 2;
		digits = strspn(text, HEX);
		if (!digits || digits > 8 || count == ARRAY_SIZE(part))
			return false;
		part[count++] = strtoul(text, NULL, 16);
		text += digits;
		if (!*text)
			break;
		if (has_function || !strchr(underscores ? "_" : ":.", *text))
			return false;
		has_function = *text == '.';
	}
	if (!has_function && count < 4)
		part[count++] = 0;
	if (count < 3 || part[count - 3] > 0xff || part[count - 2] > 0x1f || part[count - 1] > 7)
		return false;
	address->segment = count == 4 ? (int64_t)part[0] : -1;
	address->requester = part[count - 3] << 8 | part[count - 2] << 3 | part[count - 1];
	count = count == 4 ? sprintf(address->text, "%04x:", (uint32_t)part[0]) : 0;
	sprintf(address->text + count, "%02x:%02x.%x", address->requester >> 8,
		address->requester >> 3 & 0x1f, address->requester & 7);
	return true;
}

/* The PCI function nearest to the end of a path in sysfs. */
static bool function_in_path(const char *path, struct pci_address *address)
{
	char *copy = xstrdup(path), *rest = copy;
	bool found = false, below_bus = false;

	while (rest) {
		const char *part = strsep(&rest, "/");
		struct pci_address parsed;

		/* The chain ends at the function: what follows can be a name that looks like one. */
		if (below_bus && pci_parse_address(part, &parsed) && !strcmp(parsed.text, part) &&
		    parsed.segment >= 0) {
			*address = parsed;
			found = true;
		} else {
			below_bus = !strncmp(part, "pci", 3) && strchr(part, ':');
		}
	}
	free(copy);
	return found;
}

void name_devices(struct topology *topology)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		char *folder = xasprintf("%s/%s", topology->sysfs, classes[i]);
		char **names = sysfs_list(folder, ".");

		for (char **name = names; *name; name++) {
			char *path = sysfs_resolve(folder, *name);
			struct pci_device *device = NULL;
			struct pci_address address;
			struct pci_port *port;

			if (path && function_in_path(path, &address))
				device = (void *)topology_lookup(topology, address.text, &port);
			if (device && !device->name)
				device->name = xstrdup(*name);
			free(path);
		}
		sysfs_list_free(names);
		free(folder);
	}
}

static void add_found(struct found *found, const struct pci_address *address)
{
	for (size_t i = 0; i < found->count; i++)
		if (!strcmp(found->addresses[i].text, address->text))
			return;
	*ARRAY_APPEND(found->addresses, found->count) = *address;
}

/* Follow a virtual device down to the hardware: volumes, bonds, VLANs and multipath NVMe. */
static void follow(const char *folder, const char *entry, struct found *found, int layers)
{
	static const struct {
		const char *folder, *prefix;
	} links[] = {
		{ "slaves", "" }, { ".", "lower_" }, { "multipath", "" }, { "device", "nvme" }
	};
	char *path = layers ? sysfs_resolve(folder, entry) : NULL;
	struct pci_address address;
	size_t before = found->count;

	if (!path)
		return;
	if (function_in_path(path, &address)) {
		add_found(found, &address);
	} else if (sysfs_exists(path, "partition")) {
		follow(path, "..", found, layers - 1);
	} else {
		for (size_t i = 0; i < ARRAY_SIZE(links) && found->count == before; i++) {
			char *below = xasprintf("%s/%s", path, links[i].folder);
			char **names = sysfs_list(below, ".");
			bool controllers = !strcmp(links[i].prefix, "nvme");

			/* A subsystem lists its namespaces, which lead back, beside its controllers. */
			for (char **name = names; *name; name++)
				if (!strncmp(*name, links[i].prefix, strlen(links[i].prefix)) &&
				    !(controllers && strchr(*name + 1, 'n')))
					follow(below, *name, found, layers - 1);
			sysfs_list_free(names);
			free(below);
		}
	}
	free(path);
}

static bool find_by_name(const struct topology *topology, const char *name, struct found *found)
{
	bool exists = false;

	for (size_t i = 0; i < ARRAY_SIZE(classes) && *name && *name != '.'; i++) {
		char *folder = xasprintf("%s/%s", topology->sysfs, classes[i]);

		exists |= sysfs_exists(folder, name);
		follow(folder, name, found, MOST_LAYERS);
		free(folder);
	}
	return exists;
}

static bool find_by_address(const struct topology *topology, const char *text, struct found *found)
{
	struct pci_address wanted, address;
	char **names;

	if (!pci_parse_address(text, &wanted))
		return false;
	names = sysfs_list(topology->sysfs, "bus/pci/devices");
	for (char **name = names; *name; name++)
		if (pci_parse_address(*name, &address) && address.requester == wanted.requester &&
		    (wanted.segment < 0 || wanted.segment == address.segment))
			add_found(found, &address);
	sysfs_list_free(names);
	return found->count;
}

/* The last part of what was typed, after links such as /dev/disk/by-id/... have been followed. */
static char *bare_name(const char *text)
{
	const char *start = text + strspn(text, BLANKS);
	size_t length = strlen(start);
	char *path, *real, *slash, *name;

	while (length && strchr(BLANKS "/", start[length - 1]))
		length--;
	path = xstrndup(start, length);
	real = strncmp(path, "/dev/", 5) ? NULL : realpath(path, NULL);
	slash = strrchr(real ?: path, '/');
	name = xstrdup(slash ? slash + 1 : path);
	free(real);
	free(path);
	return name;
}

static void append(char **list, const char *word)
{
	xappend(list, "%s%s", *list ? ", " : "", word);
}

static void say_unknown(const struct topology *topology, const char *text)
{
	char *list = NULL;
	size_t shown = 0;

	for (size_t i = 0; i < topology->nr_ports; i++) {
		for (size_t j = 0; j < topology->ports[i].nr_devices && shown < 16; j++, shown++) {
			const struct pci_device *device = &topology->ports[i].devices[j];

			append(&list, device->name ?: device->address);
		}
	}
	note("\"%s\" is no PCI address or block, network, InfiniBand or DRM name here%s%s", text,
	     list ? "; devices include " : "", list ?: "");
	free(list);
}

const struct pci_device *topology_find_device(const struct topology *topology, const char *text,
					      const struct pci_port **port)
{
	const struct pci_device *device = NULL;
	char *name = bare_name(text), *list = NULL;
	struct pci_port *above = NULL;
	struct found found = {};

	if (!find_by_address(topology, name, &found) && !find_by_name(topology, name, &found)) {
		say_unknown(topology, text);
	} else if (!found.count) {
		note("%s is not on PCI, so no PCIe PMU sees it", name);
	} else if (found.count > 1) {
		for (size_t i = 0; i < found.count; i++)
			append(&list, found.addresses[i].text);
		note("%s could be any of %s; name one, or repeat --dev", name, list);
	} else {
		device = topology_lookup(topology, found.addresses->text, &above);
		if (!device)
			note("%s is a bridge, or is not below a root port; name a device, or use --by port",
			     name);
	}
	*port = above;
	free(found.addresses);
	free(list);
	free(name);
	return device;
}
