// SPDX-License-Identifier: GPL-2.0-only
/* Which options go with the modes for counts. One that would be ignored is refused. */
#include "common/message.h"
#include "metrics.h"
#include "metrics/recording.h"

#define MOST_TOP 100

int metrics_set_top(struct options *options, const char *text)
{
	char *end;
	unsigned long top = strtoul(text, &end, 10);

	if (!top || top > MOST_TOP || end[strspn(end, " \t\r\n")])
		return fail_usage("--top takes a number from 1 to %d, not %s", MOST_TOP, text);
	options->top = top;
	return EXIT_DONE;
}

static bool asks_for_code(const struct options *options)
{
	return options->sort || options->parent || options->mem_mode ||
	       options->filter.kinds & ~(1U << FILTER_TIME);
}

int metrics_check_options(const struct options *options)
{
	enum report_mode mode = options->mode;
	bool with_code = mode == MODE_PEAK || mode == MODE_HTML;
	bool counts_only = mode == MODE_TIMELINE || mode == MODE_DIFF ||
			   (mode == MODE_DEFAULT && options->metric);

	if (options->top && !with_code)
		return fail_usage("--top goes with --peak or --html");
	if (!with_code && !counts_only)
		return options->metric ?
			       fail_usage(
				       "-M goes with the summary, --timeline, --peak, --diff or --html") :
			       EXIT_DONE;
	if (options->event)
		return fail_usage(
			"-e chooses a histogram's event; choose metrics or counted events with -M");
	if (options->hierarchy || options->percent_limit)
		return fail_usage(
			"--hierarchy and --percent-limit are for histograms, not for metrics");
	if (counts_only && asks_for_code(options))
		return fail_usage(
			"counts belong to no process, CPU or code, so sort keys and all filters but --time need --peak or a histogram");
	if (mode == MODE_HTML && options->format != ROWS_TABLE)
		return fail_usage("--html cannot be combined with --json or --csv");
	return EXIT_DONE;
}

bool summary_is_default(const struct report *report)
{
	const struct options *options = report->options;

	return options->metric || (perfdata_feature(report->data, RECORDING_FEATURE, NULL) &&
				   !asks_for_code(options) && !options->event &&
				   !options->hierarchy && !options->percent_limit);
}
