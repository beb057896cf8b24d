/* SPDX-License-Identifier: GPL-2.0-only */
/* --fail-if: judging a comparison. */
#ifndef REPORT_COUNTS_GATE_H
#define REPORT_COUNTS_GATE_H

#include "counts/comparison.h"

/*
 * Names each expression that is true, and sets &struct report.regressed if there is one.
 * Return: 0, or -1 after a message if any matches nothing or needs a figure that is missing.
 */
int gate_judge(struct report *report, const struct comparison *comparison);

#endif
