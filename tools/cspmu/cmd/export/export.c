// SPDX-License-Identifier: GPL-2.0-only
/* cspmu export: counters for Prometheus, in a file that node_exporter serves. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "common/file-name.h"
#include "common/message.h"
#include "series.h"
#include "measure/request/request.h"
#include "textfile.h"

#define DEFAULT_PATH "/var/lib/prometheus/node-exporter/cspmu.prom"
#define DEFAULT_INTERVAL_NS (5 * NS_PER_S)

static const char help[] =
	"Usage: cspmu export [mem|dma|mmio|link...] [OPTION...]\n"
	"Keep a file of Prometheus counters up to date, for node_exporter's textfile\n"
	"collector. By default it counts the default bandwidths of stat, by PMU.\n"
	"\n"
	"  -o, --output FILE    the file, or - for standard output; %h is the host's name\n"
	"                       (" DEFAULT_PATH ")\n"
	"  -I, --interval TIME  how often to write it (5s); a bare number is milliseconds\n"
	"      --once           stop after one interval\n"
	"      --by KEY,...     split further, by port, device, src or dst\n"
	"      --dev DEVICE     only this PCI device; it can be repeated\n"
	"      --bar N          mmio: only this BAR of the device\n"
	"      --range RANGE    mmio: only these addresses, such as 0x4000000000+16M\n"
	"      --latency        add latencies and the cache, even if they must take turns\n"
	"      --all            add every metric, however many counters that takes\n"
	"  -M, --metric NAME    only these metrics; commas and wildcards are allowed\n"
	"      --capacity RATE  each socket's DRAM capacity, such as 384GB/s\n"
	"      --port-map FILE  the file from \"cspmu map\" (" PORT_MAP_PATH ")\n"
	"  -h, --help           show this\n"
	"\n"
	"Examples:\n"
	"  sudo systemctl enable --now cspmu-export   run it as a service\n"
	"  cspmu export -o - -I 1s --once             see what it would write\n"
	"  cspmu export --by device -o /var/lib/node_exporter/cspmu.prom\n";

struct options {
	struct request request;
	char *path;
	bool latency;
};

enum {
	OPTION_LATENCY = 0x100,
	OPTION_ONCE
};

static int take_option(struct options *options, int option, char **argv)
{
	switch (option) {
	case OPTION_ONCE:
		options->request.timing.intervals = 1;
		return EXIT_DONE;
	case 'o':
		free(options->path);
		options->path = expand_file_name(optarg);
		return options->path ? EXIT_DONE : EXIT_USAGE;
	case OPTION_LATENCY:
		options->latency = true;
		return EXIT_DONE;
	case 'e':
		return fail_usage("export writes metrics, not raw events; choose them with -M");
	default:
		return request_option(&options->request, option, argv);
	}
}

static int parse(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		REQUEST_LONG_OPTIONS,
		{ "latency", no_argument, NULL, OPTION_LATENCY },
		{ "once", no_argument, NULL, OPTION_ONCE },
		{ "output", required_argument, NULL, 'o' },
		{},
	};
	struct request *request = &options->request;
	int option, status = EXIT_DONE;

	while (!status && !request->help &&
	       (option = getopt_long(argc, argv, "-:o:" REQUEST_SHORT_OPTIONS, known, NULL)) != -1)
		status = take_option(options, option, argv);
	if (!status && !request->help && optind < argc)
		return fail_usage("export runs no command; see \"cspmu export --help\"");
	request->latency = options->latency;
	if (!options->latency && !request->all && !request->nr_patterns)
		request->bandwidth_only = true;
	/* With no target at all, the plan would take the clocks too. */
	if (!request->targets && !request->nr_patterns && !request->nr_devices && !request->range &&
	    !request->bar)
		request->targets = CSPMU_TARGETS;
	return status;
}

/* A disk can stay full for many intervals, so only the first failure and the recovery are logged. */
static void tell_change(const char *path, int error, int last_error)
{
	if (error && error != last_error)
		warning("cannot write %s: %s; it stays as it was, and counting goes on", path,
			strerror(error));
	if (!error && last_error)
		note("%s is up to date again", path);
}

static int publish(struct textfile *file, struct exposition *exposition,
		   const struct session_interval *interval)
{
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);
	int error;

	exposition_write(exposition, interval, out);
	xclose_memstream(out);
	error = textfile_replace(file, text, size);
	free(text);
	return error;
}

/* @file is NULL for standard output. */
static int run(struct options *options, struct session *session, struct textfile *file)
{
	struct exposition *exposition = exposition_new(options->request.plan);
	FILE *previous = file ? textfile_previous(file) : NULL;
	enum session_wake wake = SESSION_TICK;
	int status, error = 0;

	status = session_start(session, &options->request.timing, NULL);
	if (previous) {
		exposition_resume(exposition, previous);
		fclose(previous);
	}
	while (!status && wake != SESSION_END) {
		int last_error = error;

		wake = session_wait(session, NULL, 0);
		if (wake == SESSION_OTHER)
			continue;
		request_refresh_links(&options->request);
		if (file) {
			error = publish(file, exposition, session_read(session));
			tell_change(options->path, error, last_error);
		} else {
			exposition_write(exposition, session_read(session), stdout);
			status = flush_output(stdout, "standard output");
		}
	}
	exposition_free(exposition);
	return error ? EXIT_FAILED : status;
}

static int export(struct options *options)
{
	const char *suffix = strrchr(options->path, '.');
	struct textfile *file = NULL;
	struct session *session;
	int status = request_plan(&options->request);

	if (status)
		return status;
	session = session_open(options->request.plan, options->request.sysfs);
	if (!session)
		return EXIT_FAILED;
	if (strcmp(options->path, "-")) {
		file = textfile_open(options->path);
		status = file ? EXIT_DONE : EXIT_FAILED;
	}
	if (file && (!suffix || strcmp(suffix, ".prom")))
		warning("node_exporter reads only files that end in .prom, unlike %s",
			options->path);
	status = status ?: run(options, session, file);
	session_close(session);
	textfile_close(file);
	return status;
}

static int export_main(int argc, char **argv)
{
	struct options options = { .request.timing.interval_ns = DEFAULT_INTERVAL_NS,
				   .path = xstrdup(DEFAULT_PATH) };
	int status = parse(argc, argv, &options);

	if (options.request.help)
		fputs(help, stdout);
	else if (!status)
		status = export(&options);
	free(options.path);
	request_free(&options.request);
	return status;
}

COMMAND(export, 80, export_main, "keep a file of counters for Prometheus");
