// SPDX-License-Identifier: GPL-2.0-only
/* cspmu record: counts, interval by interval, and what the CPUs ran meanwhile, in a perf.data. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archiver.h"
#include "cmd/command.h"
#include "common/file-name.h"
#include "common/message.h"
#include "common/units.h"
#include "counts.h"
#include "environment.h"
#include "host/descriptors.h"
#include "host/reporter.h"
#include "measure/request/request.h"
#include "output.h"
#include "perfdata/recording_write.h"
#include "profile.h"

#define DEFAULT_INTERVAL_NS (100 * NS_PER_MS)
/* A prime, so that sampling does not keep step with the timer tick or with periodic work. */
#define DEFAULT_HERTZ 499
#define MOST_HERTZ 100000
/* Samples wait in memory for the end of the interval, up to this many bytes. */
#define MOST_UNSAVED (256 * 1024)

enum {
	OPTION_PROFILE = 0x100,
	OPTION_CALL_GRAPH,
	OPTION_ARCHIVE,
};

/**
 * struct recorder - one run of the command
 * @request: what to count, and when
 * @path: -o, expanded
 * @wants_profile: --profile, or an option that implies it
 * @sampling: -F, -g and who stores the symbols
 * @archive: what --archive is to store, or NULL
 * @argv: what followed "cspmu"
 * @command: the user's
 * @output: the file
 * @writer: its contents
 * @profile: or NULL
 * @session: the counters and the command
 * @paused: the file says that counting is off
 * @intervals: how many have been written
 * @multiplexed: some event took turns with others
 */
struct recorder {
	struct request request;
	char *path;
	bool wants_profile;
	struct profile_options sampling;
	const char *archive;
	char **argv;
	struct session_command command;
	struct output output;
	struct writer *writer;
	struct profile *profile;
	struct session *session;
	bool paused;
	uint64_t intervals;
	bool multiplexed;
};

static const char help[] =
	"Usage: cspmu record [TARGET...] [OPTION...] [-- COMMAND...]\n"
	"Record the whole machine's traffic to a perf.data file, until Ctrl-C or while a\n"
	"command runs. \"cspmu report\" and perf read it, on any machine.\n\n" REQUEST_HELP "\n"
	"When and where:\n"
	"  -o, --output FILE    write FILE (perf.data); an earlier one becomes FILE.old;\n"
	"                       %h is the host's name and %q{VAR} a variable\n"
	"  -I, --interval TIME  count over each TIME (100ms); a bare number is ms\n"
	"  --interval-count N   stop after N intervals\n"
	"  --duration TIME      stop after TIME; a bare number is seconds\n" REQUEST_PHASE_HELP "\n"
	"The code that ran:\n"
	"  --profile            sample the code on every CPU, and store its names\n"
	"  -g                   the same, with the callers that frame pointers lead to\n"
	"  --archive[=debug]    the same, and store the symbols of the sampled binaries;\n"
	"                       with =debug, their debug information too\n"
	"  -F, --freq HZ        take that many samples a second on each CPU (499)\n"
	"\n"
	"Examples:\n"
	"  cspmu record mem --profile -g -- ./solver\n"
	"  mpirun cspmu record -o run.%h.data -- ./solver\n"
	"  cspmu record dma --by device -I 1s --duration 8h -o night.data\n"
	"  cspmu record -e nvidia_pcie/rd_bytes/ -I 10ms -- fio job.ini\n"
	"  cspmu report --peak\n";

static int parse_hertz(struct recorder *run, const char *text)
{
	uint64_t hertz;

	if (!parse_count(text, &hertz) || !hertz || hertz > MOST_HERTZ)
		return fail_usage("-F takes a number from 1 to %d, not \"%s\"", MOST_HERTZ, text);
	run->sampling.hertz = hertz;
	return EXIT_DONE;
}

static int take_output(struct recorder *run, const char *pattern)
{
	if (!strcmp(pattern, "-"))
		return fail_usage("-o needs a file: a recording cannot go to a pipe");
	free(run->path);
	run->path = expand_file_name(pattern);
	return run->path ? EXIT_DONE : EXIT_USAGE;
}

static int take_option(struct recorder *run, int option)
{
	switch (option) {
	case 'o':
		return take_output(run, optarg);
	case 'F':
		return parse_hertz(run, optarg);
	case 'g':
	case OPTION_CALL_GRAPH:
		if (option != 'g' && strcmp(optarg, "fp"))
			return fail_usage(
				"--call-graph takes only fp, not \"%s\"; for dwarf, use perf record, whose files cspmu report reads",
				optarg);
		run->sampling.call_graph = true;
		break;
	case OPTION_ARCHIVE:
		run->archive = optarg ?: "symbols";
		if (strcmp(run->archive, "symbols") && strcmp(run->archive, "debug"))
			return fail_usage("--archive takes symbols or debug, not \"%s\"", optarg);
		break;
	case OPTION_PROFILE:
		break;
	default:
		return request_option(&run->request, option, run->argv);
	}
	run->wants_profile = true;
	return EXIT_DONE;
}

static int parse_options(struct recorder *run, int argc)
{
	static const char letters[] =
		"-:" REQUEST_SHORT_OPTIONS REQUEST_PHASE_SHORT_OPTIONS "F:ago:";
	static const struct option options[] = {
		REQUEST_LONG_OPTIONS,
		REQUEST_END_OPTIONS,
		REQUEST_PHASE_OPTIONS,
		{ "archive", optional_argument, NULL, OPTION_ARCHIVE },
		{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
		{ "freq", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "profile", no_argument, NULL, OPTION_PROFILE },
		{},
	};
	int option;

	while ((option = getopt_long(argc, run->argv, letters, options, NULL)) != -1) {
		int status = take_option(run, option);

		if (status || run->request.help)
			return status;
	}
	run->command.words = run->argv + optind;
	if (run->sampling.hertz && !run->wants_profile)
		return fail_usage("-F needs --profile; -I sets how often the counts are taken");
	run->sampling.hertz = run->sampling.hertz ?: DEFAULT_HERTZ;
	if (run->path)
		return EXIT_DONE;
	/* The nodes of a job usually share their folder. */
	return take_output(run, ranks_span_nodes() ? "perf.%h.data" : "perf.data");
}

/* The session has not taken over signals yet, and this one would end us without a word. */
static int write_header(struct recorder *run)
{
	sighandler_t before = signal(SIGXFSZ, SIG_IGN);
	int status = EXIT_DONE;

	if (writer_begin(run->writer, run->output.fd))
		status = fail("cannot write %s: %s", run->output.path, strerror(errno));
	signal(SIGXFSZ, before);
	return status;
}

/* Before the job runs, so that nobody learns of a failure only after hours. */
static int start_archiver(struct recorder *run)
{
	const char *why;

	run->sampling.archiver = archiver_start(run->archive ?: "names");
	if (run->sampling.archiver)
		return EXIT_DONE;
	if (descriptors_shortage(errno))
		return fail("cannot start " REPORTER ": %s", descriptors_shortage(errno));
	why = errno == ENOENT ? "is not installed" : "does not start";
	if (run->archive)
		return fail("--archive needs " REPORTER
			    ", which %s here; install the package " REPORTER,
			    why);
	warning(REPORTER
		" %s here, so the names of functions will not be stored; \"cspmu report --archive\" can add them later, where the binaries are",
		why);
	return EXIT_DONE;
}

static int prepare(struct recorder *run)
{
	const struct plan *plan = run->request.plan;

	run->writer = writer_new();
	counts_describe(run->writer, plan, run->request.timing.interval_ns);
	environment_describe(run->writer, run->request.sysfs ?: "/sys", run->argv);
	if (run->wants_profile) {
		if (start_archiver(run))
			return EXIT_FAILED;
		run->profile = profile_open(run->writer, plan->nr_events, &run->sampling);
		if (!run->profile)
			return EXIT_FAILED;
	}
	return output_create(&run->output, run->path) ?: write_header(run);
}

static void follow_switch(void *context, bool counting, uint64_t time_ns)
{
	struct recorder *run = context;

	if (run->profile)
		profile_switch(run->profile, counting);
	if (run->paused == counting)
		recording_put_switch(run->writer, time_ns, counting);
	run->paused = !counting;
}

/* @interval is NULL if only the ring buffers want emptying. */
static int save(struct recorder *run, const struct session_interval *interval)
{
	const struct plan *plan = run->request.plan;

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

static int record_intervals(struct recorder *run)
{
	struct pollfd fds[] = {
		{ request_watch_links(&run->request), POLLIN, 0 },
		{ run->profile ? profile_timer(run->profile) : -1, POLLIN, 0 },
	};
	const struct pollfd *links = &fds[0];
	enum session_wake wake = SESSION_TICK;
	int result = 0;

	while (!result && wake != SESSION_END) {
		const struct session_interval *interval;

		wake = session_wait(run->session, fds, ARRAY_SIZE(fds));
		interval = wake == SESSION_OTHER ? NULL : session_read(run->session);
		request_follow_links(&run->request, links);
		result = save(run, interval);
	}
	if (result || recording_finish(run->writer))
		result = fail("cannot write %s: %s; recording has stopped, and the %" PRIu64
			      " intervals so far can be read",
			      run->output.path, strerror(errno), run->intervals);
	if (links->fd >= 0)
		close(links->fd);
	return result;
}

static void warn_of_gaps(const struct recorder *run)
{
	if (run->multiplexed)
		warning("some events took turns on the counters; perf will show their scaled counts without saying so, and \"cspmu report\" gives their coverage");
	if (run->profile && profile_lost(run->profile))
		warning("the kernel had to drop %" PRIu64 " samples or other records; lower -F",
			profile_lost(run->profile));
}

/* Only --archive makes the run a failure if they cannot be stored. */
static int store_symbols(const struct recorder *run)
{
	if (!run->sampling.archiver || archiver_store(run->sampling.archiver, run->output.fd))
		return EXIT_DONE;
	warning("%s lacks some or all of its symbols; \"cspmu report --archive\" can add them",
		run->output.path);
	return run->archive ? EXIT_FAILED : EXIT_DONE;
}

static int finish_file(struct recorder *run)
{
	char samples[48] = "";
	struct stat file = {};
	int status;

	output_find(&run->output);
	warn_of_gaps(run);
	status = store_symbols(run);
	if (run->profile)
		snprintf(samples, sizeof(samples), " and %" PRIu64 " samples of code",
			 profile_samples(run->profile));
	fstat(run->output.fd, &file);
	note("wrote %" PRIu64 " interval%s%s to %s (%jd kB)", run->intervals,
	     run->intervals == 1 ? "" : "s", samples, run->output.path,
	     (intmax_t)howmany(file.st_size, 1000));
	return status;
}

static int record(struct recorder *run)
{
	int status, own, closed;

	run->session = session_open(run->request.plan, run->request.sysfs);
	if (!run->session)
		return EXIT_FAILED;
	session_on_switch(run->session, follow_switch, run);
	status = prepare(run) ?: session_start(run->session, &run->request.timing, &run->command);
	if (!status) {
		/* Not before, so that a run that fails to start leaves every file as it was. */
		output_publish(&run->output);
		if (!*run->command.words && isatty(STDERR_FILENO))
			note("recording to %s; Ctrl-C ends it", run->output.path);
		status = record_intervals(run);
	}
	if (run->profile)
		profile_switch(run->profile, false);
	/* A limit of the timing ends the command here, which should not wait for the symbols. */
	session_stop(run->session);
	status = status ?: finish_file(run);
	own = session_close(run->session);
	profile_free(run->profile);
	archiver_free(run->sampling.archiver);
	writer_free(run->writer);
	closed = output_close(&run->output);
	return status ?: closed ?: own;
}

static int record_main(int argc, char **argv)
{
	struct recorder run = {
		.request.timing.interval_ns = DEFAULT_INTERVAL_NS,
		.argv = argv,
		.command.regions = true,
		.output.fd = -1,
	};
	int status = parse_options(&run, argc);

	if (run.request.help)
		fputs(help, stdout);
	else if (!status)
		status = session_join_ranks("record", &run.command) ?:
				 request_plan(&run.request)	    ?:
								      record(&run);
	request_free(&run.request);
	free(run.path);
	return status;
}

COMMAND(record, 90, record_main, "record traffic, and the code that ran, to a perf.data file");
