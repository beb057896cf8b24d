// SPDX-License-Identifier: GPL-2.0-only
/* cspmu-report: open a recording and hand it to the mode that the command line chose. */
#include <locale.h>

#include "common/message.h"
#include "metrics/metrics.h"
#include "trace/trace.h"

static int add_sample(void *hist, const struct sample *sample)
{
	hist_add(hist, sample);
	return 0;
}

static int histogram_report(struct report *report)
{
	struct trace *trace;
	struct hist *hist =
		trace_open(report, &trace) ? NULL : hist_new(report, report->options->sort);
	int result = -1;

	if (hist)
		perfdata_caveats(report->data);
	if (hist && !perfdata_samples(report->data, add_sample, hist) && !trace_fill(trace, hist) &&
	    (!trace_explain_emptiness(trace) || report->data->samples))
		result = hist_print(hist);
	trace_close(trace);
	hist_free(hist);
	return result;
}

static int default_report(struct report *report)
{
	return summary_is_default(report) ? summary_report(report) : histogram_report(report);
}

static int (*const modes[])(struct report *report) = {
	[MODE_DEFAULT] = default_report,     [MODE_STATS] = stats_report,
	[MODE_HEADER] = header_report,	     [MODE_CAP] = cap_report,
	[MODE_TOTAL_CYCLES] = blocks_report, [MODE_DIFF] = diff_report,
	[MODE_TIMELINE] = timeline_report,   [MODE_PEAK] = peak_report,
	[MODE_HTML] = html_report,
};

static int run(const struct options *options)
{
	struct report report = { .options = options, .data = perfdata_open(options->input) };
	int result;

	if (!report.data)
		return EXIT_FAILED;
	report.machine = machine_new(report.data, &options->paths);
	result = modes[options->mode](&report);
	machine_free(report.machine);
	perfdata_close(report.data);
	return !result ? EXIT_DONE : report.misused ? EXIT_USAGE : EXIT_FAILED;
}

int main(int argc, char **argv)
{
	struct options options;
	int status;

	setlocale(LC_CTYPE, "");
	status = options_parse(&options, argc, argv);
	if (status < 0)
		status = run(&options);
	filter_clear(&options.filter);
	intern_clear();
	return flush_output(stdout, "standard output") ?: status;
}
