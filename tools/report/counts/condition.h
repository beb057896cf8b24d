/* SPDX-License-Identifier: GPL-2.0-only */
/* An expression of --fail-if, such as "solve:dram_total.bytes>+5%", taken apart. */
#ifndef REPORT_COUNTS_CONDITION_H
#define REPORT_COUNTS_CONDITION_H

#include <stdbool.h>

enum condition_figure {
	FIGURE_BYTES,
	FIGURE_COUNT,
	FIGURE_MEAN,
	FIGURE_P95,
	FIGURE_PEAK,
	FIGURE_DURATION,
};

enum limit_unit {
	LIMIT_PERCENT,
	LIMIT_BYTES,
	LIMIT_BYTES_PER_S,
	LIMIT_NS,
	/* No unit was typed. */
	LIMIT_NUMBER,
};

/**
 * struct condition - one expression; its strings are pooled
 * @text: as typed, for messages
 * @region: what precedes the last colon, blanks and all; NULL for the whole run
 * @metric: a pattern; NULL for a duration that names none
 * @figure: which figure of the metric
 * @above: it is true above the limit, and otherwise below
 * @or_equal: and also at the limit
 * @has_sign: the limit has a + or a -
 * @limit: a change if it has a sign or is in percent, and otherwise a value of the later recording
 * @unit: that of @limit
 */
struct condition {
	const char *text, *region, *metric;
	enum condition_figure figure;
	bool above, or_equal, has_sign;
	double limit;
	enum limit_unit unit;
};

/* Return: EXIT_DONE, or EXIT_USAGE after a message. */
int condition_parse(struct condition *condition, const char *text);

/* Return: @text without the blanks around it, pooled. */
const char *without_blanks(const char *text);

#endif
