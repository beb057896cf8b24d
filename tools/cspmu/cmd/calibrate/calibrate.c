// SPDX-License-Identifier: GPL-2.0-only
/* cspmu calibrate: how much each socket's DRAM can carry, and whether the formulas count it right. */
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "calibration.h"
#include "cmd/command.h"
#include "common/file-name.h"
#include "common/message.h"
#include "common/rate.h"
#include "common/units.h"
#include "comparison.h"
#include "host/capacity-file.h"

/* With less than these shares of its CPUs, or of their time, a socket may not reach its limit. */
#define LEAST_CPU_SHARE 0.9
#define LEAST_RUNNING_SHARE 0.75
/* Nor if others take this much of its bandwidth. */
#define MOST_IDLE_SHARE 0.05
#define LONGEST_LOAD_NS (3600 * NS_PER_S)

static const char help[] =
	"Usage: cspmu calibrate [OPTION...]\n"
	"Load each socket's DRAM from all its CPUs, with reads and then a copy, and show\n"
	"the bandwidth that was reached. Also compare the bytes moved with the bytes that\n"
	"each formula counted. Run it on an idle machine.\n"
	"\n"
	"      --save         write what was reached to " CAPACITY_PATH "\n"
	"  -o, --output FILE  write it to FILE, for --capacity FILE; %h is the host\n"
	"      --force        save even a figure that may be too low or too high\n"
	"      --size SIZE    the buffer, such as 4GiB; by default 32 times the caches\n"
	"      --time TIME    how long each load runs; by default 1s\n"
	"      --json         one JSON object for each row\n"
	"  -h, --help         show this\n"
	"\n"
	"Examples:\n"
	"  sudo cspmu calibrate --save   let stat show each socket's share of this\n";

struct options {
	struct calibration_options run;
	const char *output;
	enum rows_format format;
	bool force;
	bool help;
};

static int parse(int argc, char **argv, struct options *options)
{
	enum {
		FORCE = 0x100,
		JSON,
		SAVE,
		SIZE,
		TIME
	};
	static const struct option known[] = {
		{ "force", no_argument, NULL, FORCE },
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "save", no_argument, NULL, SAVE },
		{ "size", required_argument, NULL, SIZE },
		{ "time", required_argument, NULL, TIME },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, ":ho:", known, NULL)) != -1) {
		switch (option) {
		case 'h':
			options->help = true;
			return EXIT_DONE;
		case 'o':
			options->output = optarg;
			break;
		case FORCE:
			options->force = true;
			break;
		case JSON:
			options->format = ROWS_JSON;
			break;
		case SAVE:
			options->output = options->output ?: CAPACITY_PATH;
			break;
		case SIZE:
			if (parse_rate(optarg, &options->run.size))
				return fail_usage("--size takes a size such as 4GiB, not \"%s\"",
						  optarg);
			break;
		case TIME:
			if (!parse_duration(optarg, NS_PER_S, &options->run.ns))
				return fail_duration("--time", optarg, "seconds");
			if (options->run.ns > LONGEST_LOAD_NS)
				return fail_usage("--time %s is too long: the most is 1h", optarg);
			break;
		default:
			return fail_option(option, argv);
		}
	}
	if (options->output && !strcmp(options->output, "-"))
		return fail_usage("-o needs a file; --json prints the figures for a script");
	if (optind < argc)
		return fail_usage("calibrate does not take \"%s\"; see \"cspmu calibrate --help\"",
				  argv[optind]);
	return EXIT_DONE;
}

/* Why a load's rate may not be the limit of its DRAM, or NULL. */
static const char *find_doubt(const struct load_row *load)
{
	if (load->cached)
		return "its buffer was less than 8 times its caches, which are faster than DRAM";
	if (load->cpus < LEAST_CPU_SHARE * load->socket_cpus)
		return "this process may use only some of its CPUs (taskset adds isolated ones)";
	if (load->partial)
		return "this process may use only some of its memory";
	if (load->result.running_share < LEAST_RUNNING_SHARE)
		return "other work, or a CPU quota, kept the load off its CPUs";
	if (load->others_rate > MOST_IDLE_SHARE * load_rate(load))
		return "others were using its DRAM";
	if (load->buffer < LEAST_BUFFER_BYTES / 2)
		return "its buffer could fit in a cache that the kernel does not know of";
	return NULL;
}

/* The better of each socket's two loads. Gives whether all of those are beyond doubt. */
static bool find_capacities(const struct calibration *calibration, struct capacities *reached)
{
	bool certain = true;

	for (size_t i = 0; i + 1 < calibration->nr_loads; i++) {
		const struct load_row *reads = &calibration->loads[i], *copy = reads + 1;
		const char *doubt = find_doubt(reads) ?: find_doubt(copy);

		if (reads->memory != MEMORY_DRAM || reads->kind != LOAD_READ ||
		    copy->kind != LOAD_COPY)
			continue;
		if (doubt)
			warning("what socket %d reached may not be its limit: %s", reads->socket,
				doubt);
		certain &= !doubt;
		capacities_add(reached, CAPACITY_DRAM, reads->socket,
			       llround(MAX(load_rate(reads), load_rate(copy))), CAPACITY_FROM_FILE);
	}
	return certain;
}

static void sum_up_formulas(const struct calibration *calibration)
{
	size_t differing = count_verdicts(calibration, VERDICT_DIFFERS);

	if (!calibration->nr_formulas)
		note("no formula was compared, since nothing was counted; \"cspmu doctor\" says why");
	else if (differing)
		warning("in %zu of %zu comparisons the count is more than %.0f%% from the bytes moved; unless IDLE shows other traffic, please send the file of \"sudo cspmu doctor --report\"",
			differing, calibration->nr_formulas, 100 * FORMULA_TOLERANCE);
}

static int save(const char *path, const struct capacities *reached, bool trusted)
{
	if (!trusted)
		return fail("%s was not written; add --force to save these figures all the same",
			    path);
	if (capacity_file_save(reached, path))
		return EXIT_FAILED;
	note("wrote %s", path);
	return EXIT_DONE;
}

/* @path is where to save, or NULL. */
static int calibrate(const struct options *options, const char *path)
{
	struct capacities reached = {};
	struct calibration calibration;
	int status = calibration_run(&calibration, &options->run);
	bool certain;

	calibration_print(stdout, options->format, &calibration);
	status |= flush_output(stdout, "standard output");
	certain = find_capacities(&calibration, &reached);
	if (calibration.nr_loads)
		sum_up_formulas(&calibration);
	if (!status && path)
		status = save(path, &reached, certain || options->force);
	capacities_free(&reached);
	calibration_free(&calibration);
	return status;
}

static int calibrate_main(int argc, char **argv)
{
	struct options options = { .run.ns = NS_PER_S, .format = ROWS_TABLE };
	int status = parse(argc, argv, &options);
	char *path;

	if (options.help)
		fputs(help, stdout);
	if (status || options.help)
		return status;
	if (!options.output)
		return calibrate(&options, NULL);
	if (!strcmp(options.output, CAPACITY_PATH) && geteuid() && access(SETTINGS_FOLDER, W_OK))
		return fail("only root can write " CAPACITY_PATH
			    "; use sudo, or -o FILE and then --capacity FILE");
	path = expand_file_name(options.output);
	status = path ? calibrate(&options, path) : EXIT_USAGE;
	free(path);
	return status;
}

COMMAND(calibrate, 42, calibrate_main, "measure the limit of DRAM, and check the formulas");
