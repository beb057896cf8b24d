// SPDX-License-Identifier: GPL-2.0-only
/* cspmu stat: metrics or raw counts, for a run or interval by interval. */
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "common/message.h"
#include "counting/session.h"
#include "metrics/print.h"
#include "results.h"
#include "source.h"
#include "target.h"

enum {
	OPTION_CSV = 0x100,
	OPTION_EXPLAIN,
	OPTION_JSON,
};

struct run {
	struct target target;
	enum rows_format format;
	bool explain;
	const char *path;
	char **command;
	struct results results;
};

static const char help[] =
	"Usage: cspmu stat [TARGET...] [OPTION...] [-- COMMAND...]\n"
	"Show the whole machine's traffic, until Ctrl-C or while a command runs.\n\n" TARGET_HELP
	"\n"
	"When and how:\n"
	"  -I, --interval TIME  print every TIME, such as 1s; a bare number is ms\n"
	"  --interval-count N   stop after N intervals\n"
	"  --duration TIME      stop after TIME; a bare number is seconds\n"
	"  --json, --csv        print one JSON object a line, or CSV\n"
	"  -o, --output FILE    write to FILE, or - for standard output, where a table\n"
	"                       otherwise goes only if there is no command\n"
	"  --explain            count nothing: print the events, the formulas, their\n"
	"                       basis and the perf command that counts the same\n"
	"  --board NAME         explain for grace, gh200, gb200, tegra410, vera or ampere\n"
	"\n"
	"Examples:\n"
	"  cspmu stat mem -I 1s --by socket\n"
	"  cspmu stat dma --by device --duration 5s\n"
	"  cspmu stat dma --dev nvme0 -- fio job.ini\n"
	"  cspmu stat mmio --dev 0002:81:00.0 --bar 2\n"
	"  cspmu stat link --explain --board grace\n"
	"  cspmu stat -e nvidia_pcie/rd_bytes/ -I 100 --json -o counts.json\n"
	"\n"
	"Reads and writes are the requester's: reading a disk shows as dma_write.\n";

static int set_format(struct run *run, enum rows_format format)
{
	if (run->format != ROWS_TABLE && run->format != format)
		return fail_usage("give --json or --csv, not both");
	run->format = format;
	return EXIT_DONE;
}

static int take_option(struct run *run, int option, char **argv)
{
	switch (option) {
	case OPTION_JSON:
		return set_format(run, ROWS_JSON);
	case OPTION_CSV:
		return set_format(run, ROWS_CSV);
	case OPTION_EXPLAIN:
		run->explain = run->target.offline = true;
		return EXIT_DONE;
	case OPTION_BOARD:
		run->target.board = optarg;
		return EXIT_DONE;
	case 'o':
		run->path = optarg;
		return EXIT_DONE;
	default:
		return target_option(&run->target, option, argv);
	}
}

static int parse_options(struct run *run, int argc, char **argv)
{
	static const struct option options[] = {
		TARGET_LONG_OPTIONS,
		TARGET_END_OPTIONS,
		BOARD_OPTION,
		{ "csv", no_argument, NULL, OPTION_CSV },
		{ "explain", no_argument, NULL, OPTION_EXPLAIN },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "output", required_argument, NULL, 'o' },
		{},
	};
	int option, status = EXIT_DONE;

	while (!status && !run->target.help &&
	       (option = getopt_long(argc, argv, "-:" TARGET_SHORT_OPTIONS "ao:", options, NULL)) !=
		       -1)
		status = take_option(run, option, argv);
	run->command = argv + optind;
	if (status || run->target.help)
		return status;
	if (run->target.timing.intervals && !run->target.timing.interval_ns)
		return fail_usage("--interval-count needs -I");
	if (run->target.board && !run->explain)
		return fail_usage("nothing can be counted on an offline board; add --explain");
	if (run->explain && run->target.nr_events && run->format != ROWS_TABLE)
		return fail_usage(
			"raw events have no formulas; \"cspmu encode --json\" describes them");
	return EXIT_DONE;
}

/* As with perf, a table leaves standard output to the command. Programs expect their data there. */
static int open_results(struct run *run)
{
	bool dash = run->path && !strcmp(run->path, "-");
	bool aside = !run->path && run->format == ROWS_TABLE && *run->command && !run->explain;

	return results_open(&run->results, dash ? NULL : run->path,
			    aside ? STDERR_FILENO : STDOUT_FILENO);
}

static int print_intervals(struct run *run, struct session *session)
{
	struct metric_printer *printer =
		metric_printer_new(run->results.page, run->format, run->target.plan);
	struct pollfd links = { target_watch_links(&run->target), POLLIN, 0 };
	enum session_wake wake = SESSION_TICK;
	int status = EXIT_DONE;

	while (!status && wake != SESSION_END) {
		const struct session_interval *interval = NULL;
		uint64_t expirations;

		wake = session_wait(session, &links, links.fd >= 0);
		if (wake != SESSION_OTHER)
			interval = session_read(session);
		if (links.revents && read(links.fd, &expirations, sizeof(expirations)) > 0)
			target_refresh_links(&run->target);
		if (!interval)
			continue;
		metric_print_interval(printer, interval->time_ns, interval->counts);
		if (wake == SESSION_END && run->target.timing.interval_ns)
			metric_print_summary(printer, interval->time_ns, interval->sums);
		status = results_send(&run->results);
	}
	if (links.fd >= 0)
		close(links.fd);
	metric_printer_free(printer);
	return status;
}

static int count(struct run *run)
{
	struct session *session = session_open(run->target.plan, run->target.sysfs);
	int status = session ? open_results(run) : EXIT_FAILED, own;
	struct session_command command = { run->command, run->results.fd == STDOUT_FILENO };

	if (!status)
		status = session_start(session, &run->target.timing, &command);
	if (!status)
		status = results_begin(&run->results);
	if (!status && !*run->command && !run->target.timing.interval_ns &&
	    !run->target.timing.duration_ns && isatty(STDERR_FILENO))
		note("counting; Ctrl-C prints the result, and -I 1s would print as it goes");
	if (!status)
		status = print_intervals(run, session);
	own = session_close(session);
	return status ?: own;
}

static int explain(struct run *run)
{
	if (open_results(run) || results_begin(&run->results))
		return EXIT_FAILED;
	plan_explain(run->results.page, run->format, run->target.plan);
	return results_send(&run->results);
}

static int stat_main(int argc, char **argv)
{
	struct run run = {};
	int status = parse_options(&run, argc, argv), closed;

	if (run.target.help)
		fputs(help, stdout);
	else if (!status)
		status = target_plan(&run.target) ?: run.explain ? explain(&run) : count(&run);
	closed = results_close(&run.results);
	target_free(&run.target);
	return status ?: closed;
}

COMMAND(stat, 50, stat_main, "show bandwidth and latency, or count raw events");
