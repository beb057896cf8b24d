/* SPDX-License-Identifier: GPL-2.0-only */
/* --stats: how many records of each kind a recording holds. */
#ifndef REPORT_STATS_H
#define REPORT_STATS_H

#include "request/request.h"

/* Return: 0, or -1 after a message. */
int stats_report(struct report *report);

#endif
