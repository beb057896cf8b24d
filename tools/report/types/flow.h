/* SPDX-License-Identifier: GPL-2.0-only */
/* Following pointers along all paths through a function. */
#ifndef REPORT_TYPES_FLOW_H
#define REPORT_TYPES_FLOW_H

#include "types/execute.h"

/* Calls @found for each load and store of @function, a part of @dso, whose type is known. */
void flow_find_accesses(const struct a64_function *function, struct dso *dso,
			struct statics *statics, access_fn *found, void *context);

#endif
