/* SPDX-License-Identifier: GPL-2.0-only */
/* Where cspmu-report is. It is a program of its own so that cspmu need not load its libraries. */
#ifndef CSPMU_HOST_REPORTER_H
#define CSPMU_HOST_REPORTER_H

#include "common/util.h"

#define REPORTER "cspmu-report"

/* The one beside cspmu if there is one, else the bare name, to be looked for in PATH. Free it. */
char *reporter_path(void) NEVER_NULL;

#endif
