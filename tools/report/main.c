// SPDX-License-Identifier: GPL-2.0-only
/* cspmu-report: open a recording and hand it to the mode that the command line chose. */
#include <locale.h>

#include "archive/archive.h"
#include "common/message.h"
#include "counts/counts.h"
#include "header.h"
#include "options.h"
#include "page/page.h"
#include "stacks/profile.h"
#include "stats.h"
#include "trace/trace.h"

#define EXIT_REGRESSED 3

static int histogram_report(struct report *report)
{
	struct trace *trace;
	struct hist *hist =
		trace_open(report, &trace) ? NULL : hist_new(report, report->options->sort);
	int result = -1;

	if (hist)
		perfdata_caveats(report->data);
	if (hist && !hist_add_recorded(hist) && !trace_fill(trace, hist) &&
	    (!trace_explain_emptiness(trace) || report->data->samples))
		result = hist_print(hist);
	trace_close(trace);
	hist_free(hist);
	return result;
}

static int default_report(struct report *report)
{
	if (report->options->nr_inputs > 1)
		return hosts_report(report);
	if (report->options->regions)
		return regions_report(report);
	if (summary_is_default(report))
		return summary_report(report);
	return report->options->folded ? folded_report(report) : histogram_report(report);
}

static int (*const modes[])(struct report *report) = {
	[MODE_DEFAULT] = default_report,     [MODE_STATS] = stats_report,
	[MODE_HEADER] = header_report,	     [MODE_CAP] = cap_report,
	[MODE_TOTAL_CYCLES] = blocks_report, [MODE_DIFF] = diff_report,
	[MODE_TIMELINE] = timeline_report,   [MODE_PEAK] = peak_report,
	[MODE_HTML] = html_report,	     [MODE_PERFETTO] = perfetto_report,
	[MODE_ARCHIVE] = archive_report,
};

/*
 * A mode that takes any number of recordings opens them itself, since one may be damaged. So does
 * --archive, which may have to wait for its recording.
 */
static bool opens_its_inputs(const struct options *options)
{
	return options->mode == MODE_PERFETTO || options->mode == MODE_ARCHIVE ||
	       (options->nr_inputs > 1 && !options->diff);
}

static int run(const struct options *options)
{
	struct report report = { .options = options };
	int result = 0;

	if (!opens_its_inputs(options))
		result = report_open(&report, options, options->inputs[0]);
	result = result ?: modes[options->mode](&report);
	report_close(&report);
	if (result)
		return report.misused ? EXIT_USAGE : EXIT_FAILED;
	return report.regressed ? EXIT_REGRESSED : EXIT_DONE;
}

int main(int argc, char **argv)
{
	struct options options;
	int status;

	setlocale(LC_CTYPE, "");
	status = options_parse(&options, argc, argv);
	if (status < 0)
		status = run(&options);
	options_clear(&options);
	intern_clear();
	return flush_output(stdout, "standard output") ?: status;
}
