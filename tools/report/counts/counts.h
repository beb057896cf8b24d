/* SPDX-License-Identifier: GPL-2.0-only */
/* The modes that report on the counts in a recording from "cspmu record". */
#ifndef REPORT_COUNTS_COUNTS_H
#define REPORT_COUNTS_COUNTS_H

#include "request/request.h"

/* These return an exit status, and have printed the reason for a refusal. */
int counts_set_top(struct options *options, const char *text);
int counts_check_options(const struct options *options);

/* Return: whether any option is about samples of code. */
bool asks_for_code(const struct options *options);

/* Return: whether the summary is meant where no mode was chosen, rather than a histogram. */
bool summary_is_default(const struct report *report);

int summary_report(struct report *report);
int timeline_report(struct report *report);
int regions_report(struct report *report);
int hosts_report(struct report *report);
int perfetto_report(struct report *report);
int diff_report(struct report *report);
int peak_report(struct report *report);

#endif
