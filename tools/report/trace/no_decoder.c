// SPDX-License-Identifier: GPL-2.0-only
/* What takes the place of the folder "decoder" in a build without OpenCSD. */
#include "common/message.h"
#include "trace/coresight.h"

#define REASON                                                                               \
	"this cspmu-report was built without CoreSight trace, which needs OpenCSD 1.2.1 or " \
	"later; install that (libopencsd-dev or opencsd-devel) and build it again"

int coresight_decode(struct trace *trace, const struct run_grouping *grouping UNUSED,
		     runs_fn fn UNUSED, void *context UNUSED)
{
	const struct report *report = trace->report;

	/* The recording's ordinary samples can still be shown. */
	if (report->data->samples && report->options->mode == MODE_DEFAULT &&
	    !report->options->event) {
		warning("the trace in %s is left out: " REASON, report->data->path);
		return 0;
	}
	fail("cannot decode the trace in %s: " REASON, report->data->path);
	return -1;
}
