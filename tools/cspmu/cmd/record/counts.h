/* SPDX-License-Identifier: GPL-2.0-only */
/* A plan and its counts as the events, feature and samples of a recording. */
#ifndef CSPMU_CMD_RECORD_COUNTS_H
#define CSPMU_CMD_RECORD_COUNTS_H

#include "measure/session.h"
#include "perfdata/writer.h"

/* The plan's events must be the first of the file. */
void counts_describe(struct writer *writer, const struct plan *plan, uint64_t interval_ns);

/* Add an interval with its regions, and commit. Returns as the writer does. */
int counts_write(struct writer *writer, const struct plan *plan, const struct session *session,
		 const struct session_interval *interval);

#endif
