// SPDX-License-Identifier: GPL-2.0-only
/* Which options go with the modes for counts. One that would be ignored is refused. */
#include "common/message.h"
#include "counts/condition.h"
#include "counts/counts.h"
#include "perfdata/recording.h"

#define MOST_TOP 100

int counts_set_top(struct options *options, const char *text)
{
	char *end;
	unsigned long top = strtoul(text, &end, 10);

	if (!top || top > MOST_TOP || end[strspn(end, " \t\r\n")])
		return fail_usage("--top takes a number from 1 to %d, not %s", MOST_TOP, text);
	options->top = top;
	return EXIT_DONE;
}

bool asks_for_code(const struct options *options)
{
	return options->sort || options->parent || options->mem_mode || asks_for_stacks(options) ||
	       options->inlined || options->filter.kinds & ~(1U << FILTER_TIME);
}

/* Return: the first option that means something only to the views of counts, or NULL. */
static const char *counts_option(const struct options *options)
{
	if (options->metric)
		return "-M";
	if (options->regions)
		return options->region ? "--region" : "--regions";
	return options->capacity ? "--capacity" : NULL;
}

static int check_own_options(const struct options *options)
{
	enum report_mode mode = options->mode;
	struct condition condition;

	if (options->top && mode != MODE_PEAK && mode != MODE_HTML)
		return fail_usage("--top goes with --peak or --html");
	if (options->clock && mode != MODE_PERFETTO)
		return fail_usage("--clock goes with --perfetto");
	if (options->nr_fail_ifs && mode != MODE_DIFF)
		return fail_usage("--fail-if goes with --diff BEFORE AFTER, and not with --html");
	for (size_t i = 0; i < options->nr_fail_ifs; i++)
		if (condition_parse(&condition, options->fail_ifs[i]))
			return EXIT_USAGE;
	if (mode == MODE_HTML && options->folded)
		return fail_usage("--html draws its own flame graphs, so leave out --folded");
	if ((mode == MODE_HTML || mode == MODE_PERFETTO) && options->format != ROWS_TABLE)
		return fail_usage("--%s cannot be combined with --json or --csv",
				  mode == MODE_HTML ? "html" : "perfetto");
	return EXIT_DONE;
}

static int check_histogram_options(const struct options *options)
{
	enum report_mode mode = options->mode;
	bool several = mode == MODE_DEFAULT && options->nr_inputs > 1;
	bool shows_code = mode == MODE_PEAK || mode == MODE_HTML ||
			  (mode == MODE_DEFAULT && options->regions && !several);

	if (options->event)
		return fail_usage(
			"-e chooses a histogram's event; choose metrics or counted events with -M");
	if (options->hierarchy || options->percent_limit)
		return fail_usage(
			"--hierarchy and --percent-limit are for histograms, not for metrics");
	if (several && asks_for_code(options))
		return fail_usage(
			"unexpected argument %s: sort keys, call graphs and all filters but --time take one recording",
			options->inputs[1]);
	if (!shows_code && asks_for_code(options))
		return fail_usage(
			"counts belong to no process, CPU or code, so sort keys, call graphs and all filters but --time need --peak, --regions or a histogram");
	if (options->graph.style != GRAPH_NONE && options->format != ROWS_TABLE)
		return fail_usage(
			"-g draws a phase's call graph for people; --children and --folded are for programs");
	return EXIT_DONE;
}

int counts_check_options(const struct options *options)
{
	enum report_mode mode = options->mode;
	bool of_counts =
		mode == MODE_DIFF || mode == MODE_TIMELINE || mode == MODE_PEAK ||
		mode == MODE_HTML || mode == MODE_PERFETTO ||
		(mode == MODE_DEFAULT && (counts_option(options) || options->nr_inputs > 1));

	if (check_own_options(options))
		return EXIT_USAGE;
	if (of_counts)
		return check_histogram_options(options);
	if (counts_option(options))
		return fail_usage(
			"%s goes with the summary, --timeline, --peak, --diff, --html or --perfetto",
			counts_option(options));
	return EXIT_DONE;
}

bool summary_is_default(const struct report *report)
{
	const struct options *options = report->options;

	return counts_option(options) || (perfdata_feature(report->data, RECORDING_FEATURE, NULL) &&
					  !asks_for_code(options) && !options->event &&
					  !options->hierarchy && !options->percent_limit);
}
