/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of regions, as "cspmu stat --regions" prints them. */
#ifndef REPORT_COUNTS_REGION_ROWS_H
#define REPORT_COUNTS_REGION_ROWS_H

#include "counts/series.h"
#include "metrics/cells.h"

/* Set @recording and leave the rest zero. JSON and CSV keep one writer for all their rows. */
struct region_rows {
	const struct recording *recording;
	struct rows *rows;
	struct metric_cells *cells;
};

/* Prints what was counted in @regions up to @end_ns: in the whole run if @summary, else in an interval. */
void region_rows_print(struct region_rows *printer, const struct regions *regions, u64 end_ns,
		       bool summary);
void region_rows_end(struct region_rows *printer);

#endif
