// SPDX-License-Identifier: GPL-2.0-only
/* Keeping intervals for up to a tenth of a second. */
#include <stdlib.h>
#include <string.h>

#include "backlog.h"
#include "common/units.h"

#define MOST_WAIT_NS (100 * NS_PER_MS)

bool backlog_hold(struct backlog *backlog, const struct span *span)
{
	size_t size = backlog->nr_events * sizeof(*span->counts);
	struct span *held = backlog->spans + backlog->count;

	if (!backlog->interval_ns || backlog->count == BACKLOG_MOST ||
	    span->time_ns + backlog->interval_ns > backlog->due_ns)
		return false;
	if (!backlog->counts)
		backlog->counts = xreallocarray(NULL, BACKLOG_MOST, size);
	*held = *span;
	held->counts =
		memcpy(backlog->counts + backlog->count++ * backlog->nr_events, span->counts, size);
	return true;
}

void backlog_print(struct backlog *backlog, struct printer *printer, const struct span *span)
{
	for (size_t i = 0; i < backlog->count; i++)
		print_span(printer, &backlog->spans[i]);
	print_span(printer, span);
	backlog->count = 0;
	/* Intervals end a little early or late. */
	backlog->due_ns = span->time_ns + MOST_WAIT_NS + backlog->interval_ns / 2;
}

void backlog_clear(struct backlog *backlog)
{
	free(backlog->counts);
}
