/* SPDX-License-Identifier: GPL-2.0-only */
/* Metrics, raw counts and plans as "cspmu stat" shows them. The caller flushes the stream. */
#ifndef METRICS_PRINT_H
#define METRICS_PRINT_H

#include "common/rows.h"
#include "table.h"

struct metric_printer;

/* It prints the plan's metrics, or its raw counts if it has none. The plan must outlive it. */
struct metric_printer *metric_printer_new(FILE *out, enum rows_format format,
					  const struct plan *plan);
void metric_printer_free(struct metric_printer *printer);

/* One interval, which ended @time_ns after the start. */
void metric_print_interval(struct metric_printer *printer, uint64_t time_ns,
			   const struct plan_count *counts);
/* The whole run, after its intervals. Raw counts have a summary only in a table. */
void metric_print_summary(struct metric_printer *printer, uint64_t time_ns,
			  const struct plan_count *sums);

#define METRIC_VALUE_SIZE 40

/* "12.34 GB/s", "612.0 ns", or "-" for NAN. Returns @text. */
char *metric_format_value(char text[METRIC_VALUE_SIZE], enum cspmu_formula formula, double value);

/* Each metric's formula, basis and events, and the perf command that counts the same. */
void plan_explain(FILE *out, enum rows_format format, const struct plan *plan);

#endif
