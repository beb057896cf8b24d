/* SPDX-License-Identifier: GPL-2.0-only */
/* Which binaries and symbols the samples of a recording and their call chains lie in. */
#ifndef REPORT_ARCHIVE_SAMPLED_H
#define REPORT_ARCHIVE_SAMPLED_H

#include "request/request.h"

/* Enters the address of each such binary and symbol in @sampled. Return: 0, or -1 after a message. */
int sampled_find(struct report *report, struct table *sampled);

static inline bool is_sampled(const struct table *sampled, const void *dso_or_symbol)
{
	return table_get(sampled, (uintptr_t)dso_or_symbol, 0);
}

#endif
