/* SPDX-License-Identifier: GPL-2.0-only */
/* Naming rows and showing their values. Strings come from the string pool. */
#ifndef REPORT_METRICS_LABELS_H
#define REPORT_METRICS_LABELS_H

#include "series.h"

/* The columns that say which row is meant, named as in "cspmu stat". */
#define LABEL_COLUMNS 11

/* Fills in LABEL_COLUMNS columns. A table shows the name, and label_place() for all the others. */
void label_columns(const struct recording *recording, struct rows_column *columns);
void label_put(struct rows *rows, const struct recording *recording, const struct metric_row *row);

/* "socket 0, nvidia_pcie_pmu_0_rc_1, port 1, 0002:81:00.0 (nvme0)", or "total". */
const char *label_place(const struct recording *recording, const struct metric_row *row);
/* What limits trust in a value, such as "scaled from 50.0%, unconfirmed"; or "". */
const char *label_note(const struct metric_row *row, double coverage);

const char *label_unit(const struct recording *recording, const struct metric_row *row);
/* "12.34 GB/s", or "-" for NAN. */
const char *label_value(const struct recording *recording, const struct metric_row *row,
			double value);
/* "12.34 GB": what a rate comes to over some time. */
const char *label_amount(const struct recording *recording, const struct metric_row *row,
			 double amount);
/* Seconds, with as many decimals as tell the recording's intervals apart. */
const char *label_time(const struct recording *recording, u64 ns);
/* The wall clock at @ns after the start, in UTC; NULL if it is unknown. */
const char *label_date(const struct recording *recording, u64 ns);

#endif
