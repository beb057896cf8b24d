/* SPDX-License-Identifier: GPL-2.0-only */
/* Naming rows and showing their values. Strings come from the string pool. */
#ifndef REPORT_COUNTS_LABELS_H
#define REPORT_COUNTS_LABELS_H

#include "counts/series.h"
#include "metrics/cells.h"

/* The columns that say which row is meant, named as in "cspmu stat". */
#define LABEL_COLUMNS (METRIC_PLACE_COLUMNS + 3)

extern const struct rows_column time_column, note_column;
/* "host" and "unix_time", which label_put_host() fills. */
extern const struct rows_column host_columns[2];

/* Fills in LABEL_COLUMNS columns. A table shows the name, and label_place() for all the others. */
void label_columns(const struct recording *recording, struct rows_column *columns);
void label_put(struct rows *rows, const struct recording *recording, const struct metric_row *row);

/* Cells: a share of capacity, which a table shows in percent; a time since 1970, missing if 0. */
void label_put_share(struct rows *rows, double share);
void label_put_unix_time(struct rows *rows, u64 unix_ns);
/* The host, and the wall clock at @ns after the start. */
void label_put_host(struct rows *rows, const struct recording *recording, u64 ns);

/* "first, second"; either may be NULL or "". */
const char *label_join(const char *first, const char *second);

/* "socket 0, nvidia_pcie_pmu_0_rc_1, port 1, 0002:81:00.0 (nvme0)", or "total". */
const char *label_place(const struct recording *recording, const struct metric_row *row);
/* What limits trust in a value, such as "scaled from 50.0%, unconfirmed"; or "". */
const char *label_note(const struct metric_row *row);

const char *label_unit(const struct recording *recording, const struct metric_row *row);
/* "12.34 GB/s", or "-" for NAN. */
const char *label_value(const struct recording *recording, const struct metric_row *row,
			double value);
/* "12.34 GB": what a rate comes to over some time. */
const char *label_amount(const struct recording *recording, const struct metric_row *row,
			 double amount);
/* The same for @formula, or for a @raw event, as a cell. It leaves nothing in the string pool. */
void label_put_figure(struct rows *rows, bool raw, enum cspmu_formula formula, double figure,
		      bool is_amount);
/* "3 calls in 1.500 s", and whether the region was left open. */
const char *label_calls(const struct recording *recording, const struct region *region);
/* Seconds, with as many decimals as tell the recording's intervals apart. */
const char *label_time(const struct recording *recording, u64 ns);
/* The wall clock at @ns after the start, in UTC; NULL if it is unknown. */
const char *label_date(const struct recording *recording, u64 ns);

#endif
