/* SPDX-License-Identifier: GPL-2.0-only */
/* The modes that report on the counts in a recording from "cspmu record". */
#ifndef REPORT_METRICS_H
#define REPORT_METRICS_H

#include "report.h"

/* These return an exit status, and have printed the reason for a refusal. */
int metrics_set_top(struct options *options, const char *text);
int metrics_check_options(const struct options *options);

/* Return: whether the summary is meant where no mode was chosen, rather than a histogram. */
bool summary_is_default(const struct report *report);

int summary_report(struct report *report);
int timeline_report(struct report *report);
int diff_report(struct report *report);
int peak_report(struct report *report);
int html_report(struct report *report);

#endif
