// SPDX-License-Identifier: GPL-2.0-only
/* cspmu stat: metrics or raw counts, for a run or interval by interval. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backlog.h"
#include "cmd/command.h"
#include "columns.h"
#include "common/file-name.h"
#include "common/message.h"
#include "common/units.h"
#include "explain.h"
#include "host/source.h"
#include "measure/regions/ranks.h"
#include "measure/request/request.h"
#include "measure/session.h"
#include "results.h"

/* A batch system's SIGKILL follows its SIGTERM by 10 s or more, and the result must be out by then. */
#define SIGNAL_WAIT_NS (5 * NS_PER_S)

enum {
	OPTION_CSV = 0x100,
	OPTION_EXPLAIN,
	OPTION_JSON,
	OPTION_REGIONS,
};

/**
 * struct stat_command - one "cspmu stat"
 * @request: what to measure
 * @layout: how to print it
 * @repeats: the N of -r, where 0 is no end
 * @explain: --explain
 * @path: -o, expanded, or NULL
 * @job: the user's command
 * @results: where the rows go
 * @printer: what makes them
 * @session: the measurement
 * @links: the timer of request_watch_links()
 */
struct stat_command {
	struct request request;
	struct layout layout;
	uint64_t repeats;
	bool explain;
	char *path;
	struct session_command job;
	struct results results;
	struct printer *printer;
	struct session *session;
	struct pollfd links;
};

static const char help[] =
	"Usage: cspmu stat [TARGET...] [OPTION...] [-- COMMAND...]\n"
	"Show the whole machine's traffic, until Ctrl-C or while a command runs.\n\n" REQUEST_HELP
	"\n"
	"When and how:\n"
	"  -I, --interval TIME  print every TIME, such as 1s; a bare number is ms\n"
	"  --interval-count N   stop after N intervals\n"
	"  --duration TIME      stop after TIME; a bare number is seconds\n" REQUEST_PHASE_HELP
	"  --regions            add rows for each region that the command marks\n"
	"  -r, --repeat N       run the command N times; print the mean and the spread\n"
	"  --json, --csv        print one JSON object a line, or CSV\n"
	"  -o, --output FILE    write to FILE, or - for standard output, where a table\n"
	"                       otherwise goes only if there is no command; %h is the\n"
	"                       host's name, and %q{VAR} a variable\n"
	"  --explain            count nothing: print the events, the formulas, their\n"
	"                       basis and the perf command that counts the same\n"
	"  --board NAME         explain for ";

static const char help_after_boards[] =
	"\n\n"
	"Examples:\n"
	"  cspmu stat mem -I 1s --by socket\n"
	"  cspmu stat mem --regions -r 5 -- ./solver\n"
	"  cspmu stat dma --by device --duration 5s\n"
	"  cspmu stat dma --dev nvme0 -- fio job.ini\n"
	"  cspmu stat mmio --dev 0002:81:00.0 --bar 2\n"
	"  cspmu stat -e '*/cycles/' -I 100 --json -o counts.%h.json\n"
	"\n"
	"Reads and writes are the requester's: reading a disk shows as dma_write.\n";

static int set_format(struct stat_command *run, enum rows_format format)
{
	if (run->layout.format != ROWS_TABLE && run->layout.format != format)
		return fail_usage("give --json or --csv, not both");
	run->layout.format = format;
	return EXIT_DONE;
}

static int take_repeats(struct stat_command *run, const char *text)
{
	run->layout.repeats = true;
	if (parse_count(text, &run->repeats))
		return EXIT_DONE;
	return fail_usage("-r takes a number of runs, or 0 to repeat until Ctrl-C, not \"%s\"",
			  text);
}

static int take_option(struct stat_command *run, int option, char **argv)
{
	switch (option) {
	case OPTION_JSON:
		return set_format(run, ROWS_JSON);
	case OPTION_CSV:
		return set_format(run, ROWS_CSV);
	case OPTION_EXPLAIN:
		run->explain = run->request.offline = true;
		return EXIT_DONE;
	case OPTION_BOARD:
		run->request.board = optarg;
		return EXIT_DONE;
	case 'o':
		free(run->path);
		run->path = expand_file_name(optarg);
		return run->path ? EXIT_DONE : EXIT_USAGE;
	case 'r':
		return take_repeats(run, optarg);
	case OPTION_REGIONS:
		run->layout.regions = run->job.regions = true;
		return EXIT_DONE;
	default:
		return request_option(&run->request, option, argv);
	}
}

static int check_usage(const struct stat_command *run)
{
	const struct request *request = &run->request;
	bool lacks_job = !*run->job.words && !run->explain;

	if (request->timing.intervals && !request->timing.interval_ns)
		return fail_usage("--interval-count needs -I");
	if (request->board && !run->explain)
		return fail_usage("nothing can be counted on an offline board; add --explain");
	if (run->explain && request->nr_events && run->layout.format != ROWS_TABLE)
		return fail_usage(
			"raw events have no formulas; \"cspmu encode --json\" describes them");
	if (run->layout.regions && lacks_job)
		return fail_usage("--regions needs the command that marks them, after --");
	if (run->layout.repeats && lacks_job)
		return fail_usage("-r needs a command to repeat, after --");
	if (run->layout.repeats && request->timing.interval_ns)
		return fail_usage(
			"-r gives the spread of whole runs, so it cannot be used with -I");
	if (run->layout.repeats && run->repeats != 1 && ranks_are_several())
		return fail_usage(
			"-r cannot repeat one rank of a job; put cspmu stat -r before the launcher");
	return EXIT_DONE;
}

static int parse_options(struct stat_command *run, int argc, char **argv)
{
	static const char letters[] =
		"-:" REQUEST_SHORT_OPTIONS REQUEST_PHASE_SHORT_OPTIONS "ao:r:";
	static const struct option options[] = {
		REQUEST_LONG_OPTIONS,
		REQUEST_END_OPTIONS,
		REQUEST_PHASE_OPTIONS,
		BOARD_OPTION,
		{ "csv", no_argument, NULL, OPTION_CSV },
		{ "explain", no_argument, NULL, OPTION_EXPLAIN },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "regions", no_argument, NULL, OPTION_REGIONS },
		{ "repeat", required_argument, NULL, 'r' },
		{},
	};
	int option, status = EXIT_DONE;

	while (!status && !run->request.help &&
	       (option = getopt_long(argc, argv, letters, options, NULL)) != -1)
		status = take_option(run, option, argv);
	run->job.words = argv + optind;
	return status || run->request.help ? status : check_usage(run);
}

/* As with perf, a table leaves standard output to the command. Programs expect their data there. */
static void choose_results(struct stat_command *run)
{
	bool dash = run->path && !strcmp(run->path, "-");
	bool aside =
		!run->path && run->layout.format == ROWS_TABLE && *run->job.words && !run->explain;

	results_choose(&run->results, dash ? NULL : run->path,
		       aside ? STDERR_FILENO : STDOUT_FILENO);
	run->job.divert_output = run->results.fd == STDOUT_FILENO;
}

static int start_run(struct stat_command *run)
{
	const struct session_timing *timing = &run->request.timing;
	int status = session_start(run->session, timing, &run->job);

	if (status || run->results.begun)
		return status;
	if (!*run->job.words && !timing->interval_ns && !timing->duration_ns &&
	    isatty(STDERR_FILENO))
		note("counting; Ctrl-C prints the result, and -I 1s would print as it goes");
	return results_begin(&run->results);
}

/* Wait for the end of an interval, and add its regions to @regions. Returns whether it is the last. */
static bool next_interval(struct stat_command *run, const struct session_interval **interval,
			  struct regions *regions)
{
	enum session_wake wake;

	do {
		wake = session_wait(run->session, &run->links, run->links.fd >= 0);
		if (wake != SESSION_OTHER)
			*interval = session_read(run->session);
		request_follow_links(&run->request, &run->links);
	} while (wake == SESSION_OTHER);
	regions_add(regions, run->request.plan, (*interval)->regions, false);
	return wake == SESSION_END;
}

static void print_end(struct stat_command *run, const struct span *whole,
		      const struct regions *regions, const struct runs *region_runs)
{
	if (run->layout.regions && !regions->count)
		warning("no region was marked: the command must call cspmu_region_begin(), and keep CSPMU_REGIONS in its environment");
	print_regions(run->printer, whole, regions, region_runs);
	print_footer(run->printer);
}

static int count_once(struct stat_command *run)
{
	struct backlog backlog = { run->request.plan->nr_events,
				   run->results.is_file ? run->request.timing.interval_ns : 0 };
	struct regions regions = {};
	int status = start_run(run);

	for (bool last = false; !status && !last;) {
		const struct session_interval *interval;
		struct span span;

		last = next_interval(run, &interval, &regions);
		span = (struct span){ interval->time_ns, interval->unix_ns, interval->counts };
		if (!last && backlog_hold(&backlog, &span))
			continue;
		backlog_print(&backlog, run->printer, &span);
		if (last && run->request.timing.interval_ns) {
			span.counts = interval->sums;
			span.summary = true;
			print_span(run->printer, &span);
		}
		if (last)
			print_end(run, &span, &regions, NULL);
		status = results_send(&run->results);
	}
	backlog_clear(&backlog);
	regions_clear(&regions);
	return status ?: session_finish(run->session);
}

/* As in perf, a run that fails counts like any other. Unlike there, it is named and its status kept. */
static int repeat_runs(struct stat_command *run, struct repeats *repeats, uint64_t *unix_ns)
{
	int failure = EXIT_DONE;

	do {
		const struct session_interval *interval;
		struct regions regions = {};
		int status = start_run(run);

		if (status)
			return status;
		next_interval(run, &interval, &regions);
		status = session_finish(run->session);
		if (session_interrupted(run->session) && repeats->whole.count) {
			note("run %" PRIu64 " was interrupted, and is left out",
			     repeats->whole.count + 1);
		} else {
			repeats_add(repeats, interval->time_ns, interval->counts, &regions);
			*unix_ns = interval->unix_ns;
			if (status)
				warning("run %" PRIu64 " ended with status %d, and is in the mean",
					repeats->whole.count, status);
		}
		regions_clear(&regions);
		failure = status ?: failure;
	} while (repeats->whole.count != run->repeats && !session_interrupted(run->session));
	return failure;
}

static int count_repeatedly(struct stat_command *run)
{
	struct repeats repeats = { .plan = run->request.plan };
	struct span mean = { .runs = &repeats.whole };
	int status = repeat_runs(run, &repeats, &mean.unix_ns);

	if (repeats.whole.count) {
		mean.time_ns = repeats.whole.ns.mean;
		print_span(run->printer, &mean);
		print_end(run, &mean, &repeats.regions, repeats.region_runs);
		status = results_send(&run->results) ?: status;
	}
	repeats_clear(&repeats);
	return status;
}

static int count(struct stat_command *run)
{
	int status = session_join_ranks("stat", &run->job) ?: request_plan(&run->request);

	if (status)
		return status;
	run->session = session_open(run->request.plan, run->request.sysfs);
	status = run->session ? results_open(&run->results) : EXIT_FAILED;
	if (!status) {
		run->printer = printer_new(run->results.pending, &run->layout, run->request.plan);
		run->links = (struct pollfd){ request_watch_links(&run->request), POLLIN, 0 };
		status = run->layout.repeats ? count_repeatedly(run) : count_once(run);
		if (run->links.fd >= 0)
			close(run->links.fd);
		printer_free(run->printer);
	}
	session_close(run->session);
	return status;
}

static int explain(struct stat_command *run)
{
	int status = request_plan(&run->request) ?: results_open(&run->results);

	if (status || results_begin(&run->results))
		return status ?: EXIT_FAILED;
	plan_explain(run->results.pending, run->layout.format, run->request.plan);
	return results_send(&run->results);
}

static int stat_main(int argc, char **argv)
{
	struct stat_command run = { .request.timing = { .ignores_stop = true,
							.signal_wait_ns = SIGNAL_WAIT_NS } };
	int status = parse_options(&run, argc, argv), closed;

	if (run.request.help) {
		fputs(help, stdout);
		print_board_names();
		fputs(help_after_boards, stdout);
	} else if (!status) {
		choose_results(&run);
		status = run.explain ? explain(&run) : count(&run);
	}
	closed = results_close(&run.results);
	request_free(&run.request);
	free(run.path);
	return status ?: closed;
}

COMMAND(stat, 50, stat_main, "show bandwidth and latency, or count raw events");
