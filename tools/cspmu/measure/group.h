/* SPDX-License-Identifier: GPL-2.0-only */
/* One group of system-wide events. */
#ifndef CSPMU_MEASURE_GROUP_H
#define CSPMU_MEASURE_GROUP_H

#include "metrics/plan.h"

struct event_group;

/* A group, not yet enabled, with room for @most events. */
struct event_group *event_group_new(uint32_t type, int cpu, size_t most);
void event_group_free(struct event_group *group);
/* The leader's descriptor. */
int event_group_fd(const struct event_group *group);

/* These return 0 or a negative errno. */
int event_group_add(struct event_group *group, const struct cspmu_config *config);
int event_group_enable(struct event_group *group);
/* What each event has counted since it was enabled, in one read. */
int event_group_read(struct event_group *group, struct plan_count *counts);

#endif
