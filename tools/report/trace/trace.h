/* SPDX-License-Identifier: GPL-2.0-only */
/* CoreSight trace and Arm SPE, as the rest of the program sees them. */
#ifndef REPORT_TRACE_H
#define REPORT_TRACE_H

#include "hist/hist.h"

struct trace;

/**
 * trace_open() - find a recording's trace, and add an event for what it decodes to
 * @report: the recording
 * @trace: receives the trace, or NULL if there is none of a kind that can be decoded
 *
 * Call this before hist_new(). The other functions here do nothing with a NULL trace.
 *
 * Return: 0, or -1 after a message.
 */
int trace_open(struct report *report, struct trace **trace);

/* Adds the decoded samples, unless -e chose another event. Return: 0, or -1 after a message. */
int trace_fill(struct trace *trace, struct hist *hist);

/* Return: whether decoding gave nothing at all; if so, a message has said why. */
bool trace_explain_emptiness(const struct trace *trace);

/* Says what was decoded and what was lost, if decoding was tried, and frees @trace. */
void trace_close(struct trace *trace);

/* Adds one fact to --header. */
typedef void header_row_fn(struct rows *rows, const char *section, const char *pmu,
			   const char *name, const char *value);

/* Passes each CPU's parameters to @add. Return: 0, or -1 after a message. */
int trace_header(struct report *report, header_row_fn *add, struct rows *rows);

#endif
