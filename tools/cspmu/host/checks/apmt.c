// SPDX-License-Identifier: GPL-2.0-only
/* Reading the nodes of ACPI's APMT. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "apmt.h"

#define AFFINITY_IS_CONTAINER 0x2
#define CONTAINER_UIDS "/sys/bus/acpi/devices/ACPI0010:*/uid"

bool apmt_node_at(const char *table, size_t size, size_t at, struct apmt_node *node)
{
	*node = (struct apmt_node){};
	memcpy(node, table + at, MIN(sizeof(*node), size - at));
	return le16toh(node->length) >= sizeof(*node) && le16toh(node->length) <= size - at;
}

static bool is_container(const struct host *host, char *const *uid_files, uint32_t uid)
{
	for (; *uid_files; uid_files++) {
		AUTO_FREE char *text = host_line(host, "%s", *uid_files);

		if (*text && strtoull(text, NULL, 10) == uid)
			return true;
	}
	return false;
}

int apmt_count_orphans(const struct host *host)
{
	AUTO_FREE_ALL char **uid_files = host_find_all(host, CONTAINER_UIDS);
	AUTO_FREE char *table = NULL;
	size_t size = 0, at = APMT_HEADER_SIZE;
	struct apmt_node node;
	int orphans = 0;

	table = host_read(host, &size, APMT_PATH);
	if (!table || !*uid_files)
		return -1;
	for (; at < size && apmt_node_at(table, size, at, &node); at += le16toh(node.length))
		orphans += node.flags & AFFINITY_IS_CONTAINER &&
			   !is_container(host, uid_files, le32toh(node.affinity));
	return orphans;
}
