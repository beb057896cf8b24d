/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Serving the region markers of a job. Each of its processes connects once, and is given the
 * counters' descriptors and a shared table in which it adds up its regions. The server copies that
 * table out at every interval, and closes the regions of a process that dies.
 *
 * Every function takes NULL for @server, which stands for a measurement without regions.
 */
#ifndef CSPMU_MEASURE_REGIONS_REGIONS_H
#define CSPMU_MEASURE_REGIONS_REGIONS_H

#include "metrics/regions.h"

struct region_server;

/*
 * Gives the present descriptor of the group that the event @leader leads, or -1 while it is not open.
 * Its read format is PERF_FORMAT_GROUP with both times. *@runs_on: its counters go on while perf
 * moves it to another CPU.
 */
typedef int group_finder(const void *context, size_t leader, bool *runs_on);

/* NULL after printing why not. The plan must outlive the server. */
struct region_server *region_server_open(const struct plan *plan, group_finder *find,
					 const void *context);
/* The job's markers do nothing from now on. */
void region_server_close(struct region_server *server);

/* "NAME=VALUE" for the job's environment, in place of any variable of that name. */
const char *region_server_variable(const struct region_server *server);

/* Call region_server_serve() whenever this descriptor, which may be -1, is readable. */
int region_server_fd(const struct region_server *server);
void region_server_serve(struct region_server *server);

/* For -D and --control: what happens while @counting is false is left out. It starts as true. */
void region_server_set_counting(struct region_server *server, bool counting);

/*
 * The regions in which anything happened since the previous call; valid until the next. With @last,
 * those that are still open are closed and marked, and anything that was lost is warned about.
 */
const struct regions *region_server_collect(struct region_server *server, bool last);

#endif
