/* SPDX-License-Identifier: GPL-2.0-only */
/* What was running before a profile began. The kernel reports only what changes afterwards. */
#ifndef RECORD_TASKS_H
#define RECORD_TASKS_H

#include "writer.h"

/* Add records for the kernel, its modules, every thread and every executable map. */
void tasks_describe(struct writer *writer);

#endif
