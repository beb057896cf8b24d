/* SPDX-License-Identifier: GPL-2.0-only */
/* ACPI's table of CoreSight PMUs. Anyone can see its size, but only root can read it. */
#ifndef CSPMU_HOST_CHECKS_APMT_H
#define CSPMU_HOST_CHECKS_APMT_H

#include "host.h"

#define APMT_PATH "/sys/firmware/acpi/tables/APMT"
#define APMT_HEADER_SIZE 36
#define APMT_OEM_OFFSET 10

/* Little-endian, as in the table. */
struct apmt_node {
	uint16_t length;
	uint8_t flags;
	uint8_t type;
	uint32_t id;
	uint64_t primary;
	uint32_t secondary;
	uint64_t pages[2];
	uint32_t interrupt;
	uint32_t reserved;
	uint32_t interrupt_flags;
	uint32_t affinity;
	uint32_t implementer;
} __attribute__((packed));

_Static_assert(sizeof(struct apmt_node) == 56, "the layout is ACPI's");

/* Copy the node at offset @at, which is below @size. Gives false if it is damaged. */
bool apmt_node_at(const char *table, size_t size, size_t at, struct apmt_node *node);
/* How many nodes name a processor container that does not exist; -1 if that cannot be read. */
int apmt_count_orphans(const struct host *host);

#endif
