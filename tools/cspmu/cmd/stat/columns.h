/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows that "cspmu stat" prints. */
#ifndef CSPMU_CMD_STAT_COLUMNS_H
#define CSPMU_CMD_STAT_COLUMNS_H

#include "common/rows.h"
#include "metrics/regions.h"
#include "spread.h"

/**
 * struct layout - which columns there are
 * @format: table, JSON or CSV
 * @regions: --regions
 * @repeats: -r
 */
struct layout {
	enum rows_format format;
	bool regions;
	bool repeats;
};

/**
 * struct span - a time that gets a row for each metric or event
 * @time_ns: when it ended, since the start
 * @unix_ns: and since 1970
 * @counts: what was counted in it; not used if there are @runs
 * @runs: with -r, the runs whose mean it is
 * @summary: it covers intervals that have rows of their own
 */
struct span {
	uint64_t time_ns;
	uint64_t unix_ns;
	const struct plan_count *counts;
	const struct runs *runs;
	bool summary;
};

struct printer;

/* The plan must outlive it. Each call below writes all its text to @out. */
struct printer *printer_new(FILE *out, const struct layout *layout, const struct plan *plan);
void printer_free(struct printer *printer);

void print_span(struct printer *printer, const struct span *span);
/* @whole is the run that they were in. With -r, @runs has an element for each region. */
void print_regions(struct printer *printer, const struct span *whole, const struct regions *regions,
		   const struct runs *runs);
/* Below the last table: where its capacities come from. */
void print_footer(struct printer *printer);

#endif
