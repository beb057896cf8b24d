// SPDX-License-Identifier: GPL-2.0-only
/* cspmu doctor: why this machine cannot count, and what fixes it. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/calibrate/calibration.h"
#include "cmd/command.h"
#include "common/file-name.h"
#include "common/message.h"
#include "examination.h"

#define REPORT_NAME "cspmu-doctor.txt"
#define REPORT_LOAD_NS (250 * NS_PER_MS)

static const char help[] =
	"Usage: cspmu doctor [OPTION...]\n"
	"Check the machine, firmware, driver, permissions and perf, and say how to fix\n"
	"whatever keeps cspmu from counting. It changes nothing.\n"
	"\n"
	"      --json          one JSON object for each finding\n"
	"      --report        write " REPORT_NAME " for a bug report; it holds no\n"
	"                      host name or serial number. This loads all memory for\n"
	"                      some seconds, as calibrate does.\n"
	"      --no-load       leave that load out of the report\n"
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
	bool no_load;
	char *report;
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
		NO_LOAD,
		REPORT,
		PERF,
		ROOT,
		SYSFS
	};
	static const struct option known[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, JSON },
		{ "no-load", no_argument, NULL, NO_LOAD },
		{ "output", required_argument, NULL, 'o' },
		{ "perf", required_argument, NULL, PERF },
		{ "report", optional_argument, NULL, REPORT },
		{ "root", required_argument, NULL, ROOT },
		{ "sysfs", required_argument, NULL, SYSFS },
		{},
	};
	const char *output = NULL;
	bool report = false;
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
		case NO_LOAD:
			options->no_load = true;
			break;
		case PERF:
			options->perf = optarg;
			break;
		case REPORT:
			report = true;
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
	if (report && !output && optind < argc)
		output = argv[optind++];
	if (optind < argc)
		return fail_usage("doctor does not take \"%s\"; see \"cspmu doctor --help\"",
				  argv[optind]);
	if (report || output) {
		options->report = expand_file_name(output ?: REPORT_NAME);
		if (!options->report)
			return EXIT_USAGE;
	}
	if (options->json && options->report && !strcmp(options->report, "-"))
		return fail_usage("--json and the report cannot both go to standard output");
	return check_folder("--root", options->root) ?: check_folder("--sysfs", options->sysfs);
}

static int save_report(const char *path, const struct examination *examination)
{
	FILE *out = fopen(path, "we");
	int status;

	if (!out)
		return fail("cannot write %s: %s", path, strerror(errno));
	bug_report_write(out, examination);
	status = flush_output(out, path);
	fclose(out);
	if (status)
		return status;
	note("wrote %s; it holds no host name or serial number", path);
	if (examination->host.live && examination->host.nr_pmus && geteuid())
		note("run this with sudo to add the firmware's nodes and the root ports");
	return EXIT_DONE;
}

static int conclude(const struct options *options, const struct examination *examination)
{
	const struct findings *findings = &examination->findings;
	const struct finding *worst = findings_worst(findings);

	if (options->report && !strcmp(options->report, "-")) {
		bug_report_write(stdout, examination);
		return EXIT_DONE;
	}
	if (options->json)
		findings_print_json(stdout, findings);
	else
		findings_print(stdout, findings);
	if (flush_output(stdout, "standard output"))
		return EXIT_FAILED;
	if (options->report)
		return save_report(options->report, examination);
	return worst && worst->severity == FINDING_PROBLEM ? EXIT_FAILED : EXIT_DONE;
}

static void examine(const struct options *options, struct examination *examination)
{
	static const struct calibration_options brief = { .ns = REPORT_LOAD_NS,
							  .only_to_compare = true };
	struct findings *findings = &examination->findings;
	const struct host *host = &examination->host;
	bool may_count = host->nr_pmus;

	check_pmus(host, findings);
	check_fallback(host, findings);
	if (host->nr_pmus && host->live) {
		examination->trials = trials_run(host);
		may_count = check_trials(host, examination->trials, findings);
	} else if (host->nr_pmus) {
		check_permission(host, -1, findings);
	}
	if (may_count)
		check_setup(host, findings);
	if (may_count && host->live && options->report && !options->no_load) {
		calibration_run(&examination->calibration, &brief);
		check_formulas(&examination->calibration, findings);
	}
	/* This machine's perf says nothing about another's. */
	if (host->live || options->perf)
		check_perf(host, options->perf ?: "perf", findings);
}

static int doctor(const struct options *options)
{
	struct examination examination = {};
	int status;

	host_open(&examination.host, options->root, options->sysfs);
	examine(options, &examination);
	status = conclude(options, &examination);
	calibration_free(&examination.calibration);
	free(examination.trials);
	findings_free(&examination.findings);
	host_close(&examination.host);
	return status;
}

static int doctor_main(int argc, char **argv)
{
	struct options options = {};
	int status = parse(argc, argv, &options);

	if (options.help)
		fputs(help, stdout);
	else if (!status)
		status = doctor(&options);
	free(options.report);
	return status;
}

COMMAND(doctor, 40, doctor_main, "find out why nothing counts, and how to fix it");
