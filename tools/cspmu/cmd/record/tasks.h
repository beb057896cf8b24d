/* SPDX-License-Identifier: GPL-2.0-only */
/* What was running before a profile began. The kernel reports only what changes afterwards. */
#ifndef CSPMU_CMD_RECORD_TASKS_H
#define CSPMU_CMD_RECORD_TASKS_H

#include "archiver.h"
#include "perfdata/writer.h"

/* Add records for every thread and every executable map, and offer the binaries to @archiver. */
void tasks_describe(struct writer *writer, struct archiver *archiver);

#endif
