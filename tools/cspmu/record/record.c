// SPDX-License-Identifier: GPL-2.0-only
/* cspmu record: counts, interval by interval, and what the CPUs ran meanwhile, in a perf.data. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "common/message.h"
#include "counts.h"
#include "environment.h"
#include "output.h"
#include "profile.h"
#include "target.h"
#include "tasks.h"

#define DEFAULT_INTERVAL_NS (100 * NS_PER_MS)
/* A prime, so that sampling does not keep step with the timer tick or with periodic work. */
#define DEFAULT_HERTZ 499
#define MOST_HERTZ 100000
/* Samples wait in memory for the end of the interval, up to this many bytes. */
#define MOST_UNSAVED (256 * 1024)

enum {
	OPTION_PROFILE = 0x100,
};

struct run {
	struct target target;
	const char *path;
	bool wants_profile;
	unsigned int hertz;
	char **argv;
	char **command;
	struct output output;
	struct writer *writer;
	struct profile *profile;
	struct session *session;
	uint64_t intervals;
	bool multiplexed;
};

static const char help[] =
	"Usage: cspmu record [TARGET...] [OPTION...] [-- COMMAND...]\n"
	"Record the whole machine's traffic to a perf.data file, until Ctrl-C or while a\n"
	"command runs. \"cspmu report\" and perf read it, on any machine.\n\n" TARGET_HELP "\n"
	"When and how:\n"
	"  -o, --output FILE    write FILE (perf.data); an earlier one becomes FILE.old\n"
	"  -I, --interval TIME  count over each TIME (100ms); a bare number is ms\n"
	"  --interval-count N   stop after N intervals\n"
	"  --duration TIME      stop after TIME; a bare number is seconds\n"
	"  --profile            also sample the code that every CPU runs\n"
	"  -F, --freq HZ        take that many samples a second on each CPU (499)\n"
	"\n"
	"Examples:\n"
	"  cspmu record mem --profile -- ./solver\n"
	"  cspmu record dma --by device -I 1s --duration 8h -o night.data\n"
	"  cspmu record -e nvidia_pcie/rd_bytes/ -I 10ms -- fio job.ini\n"
	"  cspmu report --peak\n";

static int parse_hertz(struct run *run, const char *text)
{
	char *end;
	unsigned long hertz = strtoul(text, &end, 10);

	if (!hertz || hertz > MOST_HERTZ || end[strspn(end, " \t\r\n")])
		return fail_usage("-F takes a number from 1 to %d, not \"%s\"", MOST_HERTZ, text);
	run->hertz = hertz;
	return EXIT_DONE;
}

static int take_option(struct run *run, int option)
{
	switch (option) {
	case 'o':
		run->path = optarg;
		if (!strcmp(optarg, "-"))
			return fail_usage("-o needs a file: a recording cannot go to a pipe");
		return EXIT_DONE;
	case 'F':
		return parse_hertz(run, optarg);
	case OPTION_PROFILE:
		run->wants_profile = true;
		return EXIT_DONE;
	default:
		return target_option(&run->target, option, run->argv);
	}
}

static int parse_options(struct run *run, int argc)
{
	static const char letters[] = "-:" TARGET_SHORT_OPTIONS "F:ao:";
	static const struct option options[] = {
		TARGET_LONG_OPTIONS,
		TARGET_END_OPTIONS,
		{ "freq", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "profile", no_argument, NULL, OPTION_PROFILE },
		{},
	};
	int option;

	while ((option = getopt_long(argc, run->argv, letters, options, NULL)) != -1) {
		int status = take_option(run, option);

		if (status || run->target.help)
			return status;
	}
	run->command = run->argv + optind;
	if (run->hertz && !run->wants_profile)
		return fail_usage("-F needs --profile; -I sets how often the counts are taken");
	return EXIT_DONE;
}

/* The session has not taken over signals yet, and this one would end us without a word. */
static int write_header(struct run *run)
{
	sighandler_t before = signal(SIGXFSZ, SIG_IGN);
	int status = EXIT_DONE;

	if (writer_begin(run->writer, run->output.fd))
		status = fail("cannot write %s: %s", run->output.path, strerror(errno));
	signal(SIGXFSZ, before);
	return status;
}

static int prepare(struct run *run)
{
	const struct plan *plan = run->target.plan;

	run->writer = writer_new();
	counts_describe(run->writer, plan, run->target.timing.interval_ns);
	environment_describe(run->writer, run->target.sysfs ?: "/sys", run->argv);
	if (run->wants_profile) {
		run->profile =
			profile_start(run->writer, plan->nr_events, run->hertz ?: DEFAULT_HERTZ);
		if (!run->profile)
			return EXIT_FAILED;
		/* In this order, a process that starts meanwhile is described twice, not never. */
		tasks_describe(run->writer);
	}
	return output_create(&run->output, run->path) ?: write_header(run);
}

/* @interval is NULL if only the ring buffers want emptying. */
static int save(struct run *run, const struct session_interval *interval)
{
	const struct plan *plan = run->target.plan;

	if (run->profile)
		profile_drain(run->profile, run->writer);
	if (!interval)
		return writer_records(run->writer)->size < MOST_UNSAVED ?
			       0 :
			       writer_commit(run->writer);
	if (counts_write(run->writer, plan, run->session, interval))
		return -1;
	run->intervals++;
	for (size_t i = 0; i < plan->nr_events; i++)
		run->multiplexed |= interval->counts[i].running_ns < interval->counts[i].enabled_ns;
	return 0;
}

static int record_intervals(struct run *run)
{
	struct pollfd fds[] = {
		{ target_watch_links(&run->target), POLLIN, 0 },
		{ run->profile ? profile_timer(run->profile) : -1, POLLIN, 0 },
	};
	const struct pollfd *links = &fds[0];
	enum session_wake wake = SESSION_TICK;
	int result = 0;

	while (!result && wake != SESSION_END) {
		const struct session_interval *interval;
		uint64_t expirations;

		wake = session_wait(run->session, fds, ARRAY_SIZE(fds));
		interval = wake == SESSION_OTHER ? NULL : session_read(run->session);
		if (links->revents && read(links->fd, &expirations, sizeof(expirations)) > 0)
			target_refresh_links(&run->target);
		result = save(run, interval);
	}
	if (result || counts_finish(run->writer))
		result = fail("cannot write %s: %s; recording has stopped, and the %" PRIu64
			      " intervals so far can be read",
			      run->output.path, strerror(errno), run->intervals);
	if (links->fd >= 0)
		close(links->fd);
	return result;
}

static void say_result(const struct run *run)
{
	char samples[48] = "";

	if (run->multiplexed)
		warning("some events took turns on the counters; perf will show their scaled counts without saying so, and \"cspmu report\" gives their coverage");
	if (run->profile && profile_lost(run->profile))
		warning("the kernel had to drop %" PRIu64 " samples or other records; lower -F",
			profile_lost(run->profile));
	if (run->profile)
		snprintf(samples, sizeof(samples), " and %" PRIu64 " samples of code",
			 profile_samples(run->profile));
	note("wrote %" PRIu64 " interval%s%s to %s (%" PRIu64 " kB)", run->intervals,
	     run->intervals == 1 ? "" : "s", samples, run->output.path,
	     howmany(writer_size(run->writer), 1000));
}

static int record(struct run *run)
{
	int status, own, closed;

	run->session = session_open(run->target.plan, run->target.sysfs);
	if (!run->session)
		return EXIT_FAILED;
	status = prepare(run);
	if (!status)
		status = session_start(run->session, &run->target.timing,
				       &(struct session_command){ .words = run->command });
	if (!status) {
		/* Not before, so that a run that fails to start leaves every file as it was. */
		output_publish(&run->output);
		if (!*run->command && isatty(STDERR_FILENO))
			note("recording to %s; Ctrl-C ends it", run->output.path);
		status = record_intervals(run);
	}
	if (!status) {
		output_find(&run->output);
		say_result(run);
	}
	profile_free(run->profile);
	writer_free(run->writer);
	closed = output_close(&run->output);
	own = session_close(run->session);
	return status ?: closed ?: own;
}

static int record_main(int argc, char **argv)
{
	struct run run = {
		.target.timing.interval_ns = DEFAULT_INTERVAL_NS,
		.path = "perf.data",
		.output.fd = -1,
		.argv = argv,
	};
	int status = parse_options(&run, argc);

	if (run.target.help)
		fputs(help, stdout);
	else if (!status)
		status = target_plan(&run.target) ?: record(&run);
	target_free(&run.target);
	return status;
}

COMMAND(record, 90, record_main, "record traffic, and the code that ran, to a perf.data file");
