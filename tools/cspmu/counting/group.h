/* SPDX-License-Identifier: GPL-2.0-only */
/* One group of system-wide events. */
#ifndef CSPMU_COUNTING_GROUP_H
#define CSPMU_COUNTING_GROUP_H

#include "metrics/plan.h"

struct group;

/* A group, not yet enabled, with room for @most events. */
struct group *group_new(uint32_t type, int cpu, size_t most);
void group_free(struct group *group);

/* These return 0 or a negative errno. */
int group_add(struct group *group, const struct cspmu_config *config);
int group_enable(struct group *group);
/* What each event has counted since it was enabled, in one read. */
int group_read(struct group *group, struct plan_count *counts);

#endif
