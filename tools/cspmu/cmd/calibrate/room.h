/* SPDX-License-Identifier: GPL-2.0-only */
/* How much more memory this process can take without being killed or making others swap. */
#ifndef CSPMU_CMD_CALIBRATE_ROOM_H
#define CSPMU_CMD_CALIBRATE_ROOM_H

#include "host/sysfs.h"

/**
 * struct memory_room - the tightest limit
 * @bytes: what it leaves
 * @limit: what it is, for a message
 */
struct memory_room {
	uint64_t bytes;
	const char *limit;
};

/* For a buffer that is spread evenly over the NUMA nodes in @nodes. */
struct memory_room find_memory_room(const struct id_list *nodes);

#endif
