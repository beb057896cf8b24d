/* SPDX-License-Identifier: GPL-2.0-only */
/* What top shows: a line for each socket, memory, link, root complex and device, with its past. */
#ifndef CSPMU_CMD_TOP_LINES_H
#define CSPMU_CMD_TOP_LINES_H

#include "metrics/table.h"
#include "host/topology.h"

#define HISTORY 240

/* In the order of the screen. */
enum line_kind {
	KIND_SOCKET,
	KIND_MEMORY,
	KIND_LINK,
	KIND_ROOT_COMPLEX,
	KIND_DEVICE,
	KIND_NONE,
};

enum sort_key {
	SORT_TRAFFIC,
	SORT_READ,
	SORT_WRITE,
	SORT_LATENCY,
	SORT_NAME,
	SORT_KEYS,
};

/**
 * struct line - one place where traffic flows
 * @kind: what it is
 * @label: its name
 * @stem: what the names of its metrics start with, such as "dram"
 * @socket: its socket, or -1
 * @pmu: the PMU of a root complex or device, else NULL
 * @place: a device's place
 * @parent: a device's root complex
 * @read: its rows; any of them may be NULL
 * @write: likewise
 * @latency: likewise
 * @dram_total: the row of a socket's DRAM traffic, on a socket's line; else NULL
 * @history: line_traffic() in the latest intervals, as a ring
 */
struct line {
	enum line_kind kind;
	char *label;
	char *stem;
	int socket;
	const struct metric_pmu *pmu;
	struct plan_place place;
	const struct line *parent;
	const struct metric_row *read;
	const struct metric_row *write;
	const struct metric_row *latency;
	const struct metric_row *dram_total;
	double history[HISTORY];
};

enum {
	TABLE_SOCKET,
	TABLE_PMU,
	TABLE_PLACE,
	TABLES
};

/**
 * struct lines - all of them
 * @topology: the machine
 * @tables: the same counts, ever more finely split
 * @all: the lines, in the order of the last lines_sort()
 * @count: how many
 * @intervals: how many intervals the histories have taken
 */
struct lines {
	const struct topology *topology;
	struct metric_table *tables[TABLES];
	struct line **all;
	size_t count;
	uint64_t intervals;
};

void lines_init(struct lines *lines, const struct plan *plan, const struct topology *topology);
void lines_free(struct lines *lines);
/* Take the next interval; NULL leaves a gap in the histories. */
void lines_update(struct lines *lines, const struct plan_count *counts);
/* Kinds keep their order, and devices stay under their root complex. */
void lines_sort(struct lines *lines, enum sort_key key, bool reverse);

/* Reads and writes together; NAN if either was not counted, or the line has no bandwidth. */
double line_traffic(const struct line *line);
/* Its traffic @age intervals ago, or NAN. */
double line_past(const struct lines *lines, const struct line *line, size_t age);
/* The most of that in the last @span intervals. */
double line_peak(const struct lines *lines, const struct line *line, size_t span);
/* A socket's DRAM traffic, or a link's busier direction, over its capacity; NAN if unknown. */
double line_capacity_share(const struct line *line);
/* The least coverage of its rows. */
double line_coverage(const struct line *line);
bool line_is_confirmed(const struct line *line);
bool line_is_upper_bound(const struct line *line);
/* Whether @row, of any table, measures traffic at @line and nowhere else. */
bool line_includes(const struct lines *lines, const struct line *line,
		   const struct metric_row *row);

/* What rows call a place: "nvme0 0002:81:00.0", "port 3" and so on. Free it. */
char *place_label(const struct plan_place *place);

#endif
