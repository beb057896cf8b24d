// SPDX-License-Identifier: GPL-2.0-only
/* cspmu doctor: why this machine cannot count, and what fixes it. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checks.h"
#include "command.h"
#include "common/message.h"

#define REPORT_NAME "cspmu-doctor.txt"

static const char help[] =
	"Usage: cspmu doctor [OPTION...]\n"
	"Check the machine, firmware, driver, permissions and perf, and say how to fix\n"
	"whatever keeps cspmu from counting. It changes nothing.\n"
	"\n"
	"      --json          one JSON object for each finding\n"
	"      --report        write " REPORT_NAME " for a bug report; it holds no\n"
	"                      host name or serial number\n"
	"  -o, --output FILE   write that report to FILE, or with - to standard output\n"
	"      --perf PROGRAM  check this perf, not the one in PATH\n"
	"      --root DIR      examine a copy of another machine's files\n"
	"      --sysfs DIR     examine a copy of /sys\n"
	"  -h, --help          show this\n"
	"\n"
	"The exit status is 1 if cspmu cannot count; with --report, if the file cannot\n"
	"be written.\n"
	"\n"
	"Examples:\n"
	"  cspmu doctor                 can this user count here?\n"
	"  sudo cspmu doctor --report   describe this server for a bug report\n";

struct options {
	bool help;
	bool json;
	const char *report;
	const char *perf;
	const char *root;
	const char *sysfs;
};

static int check_folder(const char *option, const char *path)
{
	struct stat status;

	if (path && stat(path, &status))
		return fail("cannot use %s %s: %s", option, path, strerror(errno));
	if (path && !S_ISDIR(status.st_mode))
		return fail("cannot use %s %s: %s", option, path, strerror(ENOTDIR));
	return EXIT_DONE;
}

static int parse(int argc, char **argv, struct options *options)
{
	enum {
		JSON = 0x100,
		REPORT,
		PERF,
		ROOT,
		SYSFS
	};
	static const struct option known[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "perf", required_argument, NULL, PERF },
		{ "report", optional_argument, NULL, REPORT },
		{ "root", required_argument, NULL, ROOT },
		{ "sysfs", required_argument, NULL, SYSFS },
		{},
	};
	const char *output = NULL;
	int option;

	while ((option = getopt_long(argc, argv, ":ho:", known, NULL)) != -1) {
		switch (option) {
		case 'h':
			options->help = true;
			return EXIT_DONE;
		case 'o':
			output = optarg;
			break;
		case JSON:
			options->json = true;
			break;
		case PERF:
			options->perf = optarg;
			break;
		case REPORT:
			options->report = REPORT_NAME;
			output = optarg ?: output;
			break;
		case ROOT:
			options->root = optarg;
			break;
		case SYSFS:
			options->sysfs = optarg;
			break;
		default:
			return fail_option(option, argv);
		}
	}
	/* "--report FILE" is what people type. */
	if (options->report && !output && optind < argc)
		output = argv[optind++];
	if (optind < argc)
		return fail_usage("doctor does not take \"%s\"; see \"cspmu doctor --help\"",
				  argv[optind]);
	options->report = output ?: options->report;
	if (options->json && options->report && !strcmp(options->report, "-"))
		return fail_usage("--json and the report cannot both go to standard output");
	return check_folder("--root", options->root) ?: check_folder("--sysfs", options->sysfs);
}

static int save_report(const char *path, const struct host *host, const struct findings *findings,
		       const struct pmu_trials *trials)
{
	FILE *out = fopen(path, "we");
	int status;

	if (!out)
		return fail("cannot write %s: %s", path, strerror(errno));
	bug_report_write(out, host, findings, trials);
	status = flush_output(out, path);
	fclose(out);
	if (status)
		return status;
	note("wrote %s; it holds no host name or serial number", path);
	if (host->live && host->nr_pmus && geteuid())
		note("run this with sudo to add the firmware's nodes and the root ports");
	return EXIT_DONE;
}

static int conclude(const struct options *options, const struct host *host,
		    const struct findings *findings, const struct pmu_trials *trials)
{
	const struct finding *worst = findings_worst(findings);

	if (options->report && !strcmp(options->report, "-")) {
		bug_report_write(stdout, host, findings, trials);
		return EXIT_DONE;
	}
	if (options->json)
		findings_print_json(stdout, findings);
	else
		findings_print(stdout, findings);
	if (flush_output(stdout, "standard output"))
		return EXIT_FAILED;
	if (options->report)
		return save_report(options->report, host, findings, trials);
	return worst && worst->severity == FINDING_PROBLEM ? EXIT_FAILED : EXIT_DONE;
}

static int doctor_main(int argc, char **argv)
{
	AUTO_FREE struct pmu_trials *trials = NULL;
	struct findings findings = {};
	struct options options = {};
	int status = parse(argc, argv, &options);
	struct host host;

	if (options.help)
		fputs(help, stdout);
	if (status || options.help)
		return status;
	host_open(&host, options.root, options.sysfs);
	check_pmus(&host, &findings);
	check_fallback(&host, &findings);
	if (host.nr_pmus && host.live) {
		trials = trials_run(&host);
		check_trials(&host, trials, &findings);
	} else if (host.nr_pmus) {
		check_permission(&host, -1, &findings);
	}
	/* This machine's perf says nothing about another's. */
	if (host.live || options.perf)
		check_perf(&host, options.perf ?: "perf", &findings);
	status = conclude(&options, &host, &findings, trials);
	findings_free(&findings);
	host_close(&host);
	return status;
}

COMMAND(doctor, 40, doctor_main, "find out why nothing counts, and how to fix it");
