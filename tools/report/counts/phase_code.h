/* SPDX-License-Identifier: GPL-2.0-only */
/* The code that was sampled in some phases of a recording, such as its peaks or its regions. */
#ifndef REPORT_COUNTS_PHASE_CODE_H
#define REPORT_COUNTS_PHASE_CODE_H

#include "counts/series.h"

#define CODE_CAVEAT                                                                        \
	"This is a correlation in time: the code ran during the phase, and need not have " \
	"caused the traffic."
#define NO_CODE_SAMPLED "No code was sampled: \"cspmu record --profile\" does that."

/* When a phase was under way, on the file's clock. */
struct phase_times {
	const struct region_stretch *stretches;
	size_t count;
};

struct phase_code;

/**
 * phase_code_new() - read the samples of each phase, as the options ask
 * @report: the recording, which has a profile
 * @times: one for each phase. Those of different phases may overlap.
 * @nr_phases: how many phases there are
 *
 * Return: NULL after a message.
 */
struct phase_code *phase_code_new(struct report *report, const struct phase_times *times,
				  size_t nr_phases);
void phase_code_free(struct phase_code *code);

/* Return: how many samples of @phase pass the filters. */
u64 phase_code_samples(const struct phase_code *code, size_t phase);

/* For people: the largest rows of its histogram and, with -g, its call graph. */
void phase_code_print(const struct phase_code *code, size_t phase);

/* For --folded. Among several phases, each line starts with @name as one more frame. */
void phase_code_print_folded(const struct phase_code *code, size_t phase, const char *name);

/*
 * For programs: the columns "percent", "samples" and the keys, and with --children two more. A key
 * whose name is among the @nr_taken columns in @taken gets a leading "_". @code may be NULL.
 */
void phase_code_add_columns(const struct phase_code *code, struct rows *rows,
			    const struct rows_column *taken, size_t nr_taken);
/* Return: how many rows the phase has; 0 if @code is NULL. */
size_t phase_code_rows(const struct phase_code *code, size_t phase);
/* Puts the cells of one of them, or missing values if there is no such row. */
void phase_code_put(const struct phase_code *code, size_t phase, size_t index, struct rows *rows);

#endif
