/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Getting the shared table and the counters' descriptors from cspmu, and giving them up. */
#ifndef LIB_REGIONS_ATTACH_H
#define LIB_REGIONS_ATTACH_H

#include "table.h"

/*
 * Ask the cspmu that listens on @socket_name for new descriptors, and map its table unless that is
 * mapped. Returns 0, ESRCH if nothing is measuring this process, or another errno.
 */
int cspmu__attach(struct table_access *table, const char *socket_name);
void cspmu__detach(struct table_access *table);

#endif
