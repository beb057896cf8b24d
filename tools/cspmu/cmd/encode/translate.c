// SPDX-License-Identifier: GPL-2.0-only
/* The options of encode and decode, and a run over their inputs. */
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/usage.h"
#include "host/checks/diagnosis.h"
#include "translate.h"

#define OPTION_FORMAT 0x100

static const char options_help[] =
	"      --table       print a table\n"
	"      --json        print one JSON object for each event and PMU\n"
	"      --c           print initialisers of struct perf_event_attr\n"
	"      --perf        print only the plain string, for perf stat -e\n"
	"  -h, --help        show this help\n";

static const struct option options[] = {
	BOARD_OPTION,
	SYSFS_OPTION,
	{ "event", required_argument, NULL, 'e' },
	{ "table", no_argument, NULL, OPTION_FORMAT + SHOW_TABLE },
	{ "json", no_argument, NULL, OPTION_FORMAT + SHOW_JSON },
	{ "c", no_argument, NULL, OPTION_FORMAT + SHOW_C },
	{ "perf", no_argument, NULL, OPTION_FORMAT + SHOW_PERF },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct inputs {
	const char **texts;
	size_t count;
	bool help;
};

int translate_event(void *data, const char *place, const char *text)
{
	struct translation *run = data;
	struct cspmu_error error;

	if (cspmu_encode(run->set, text, run->list, &error))
		return source_fail(&run->source, run->set, place, text, &error);
	show_warnings(place, text, run->list);
	return show_list(&run->show, run->list);
}

static int parse_options(struct translation *run, struct inputs *inputs, int argc, char **argv)
{
	int option, format = 0;

	/* The leading "-" keeps the arguments in order among any -e. */
	while ((option = getopt_long(argc, argv, "-:e:h", options, NULL)) != -1) {
		if (source_option(&run->source, option, optarg))
			continue;
		if (option == 1 || option == 'e') {
			*ARRAY_APPEND(inputs->texts, inputs->count) = optarg;
			continue;
		}
		inputs->help = option == 'h';
		if (option < OPTION_FORMAT)
			return inputs->help ? EXIT_DONE : fail_option(option, argv);
		if (format && format != option)
			return fail_usage("give only one of --table, --json, --c and --perf");
		format = option;
		run->show.format = option - OPTION_FORMAT;
	}
	while (optind < argc)
		*ARRAY_APPEND(inputs->texts, inputs->count) = argv[optind++];
	if (!inputs->count)
		return fail_usage("there is nothing to %s; see \"cspmu %s --help\"", argv[0],
				  argv[0]);
	return EXIT_DONE;
}

static int run_joined(const struct translator *translator, struct translation *run,
		      const struct inputs *inputs)
{
	size_t size = 0;
	char *text, *end;
	int status;

	for (size_t i = 0; i < inputs->count; i++)
		size += strlen(inputs->texts[i]) + 1;
	text = xcalloc(size, 1);
	end = text;
	for (size_t i = 0; i < inputs->count; i++)
		end = stpcpy(stpcpy(end, i ? " " : ""), inputs->texts[i]);
	status = translator->handle(run, "", text);
	free(text);
	return status;
}

static int run_inputs(const struct translator *translator, struct translation *run,
		      const struct inputs *inputs)
{
	int status = EXIT_DONE;

	if (translator->joins && strcmp(inputs->texts[0], "-") && !strchr(inputs->texts[0], '/'))
		return run_joined(translator, run, inputs);
	for (size_t i = 0; i < inputs->count; i++) {
		if (strcmp(inputs->texts[i], "-"))
			status |= translator->handle(run, "", inputs->texts[i]);
		else
			status |= for_each_line(translator->handle, run);
	}
	return status;
}

int translate(const struct translator *translator, int argc, char **argv)
{
	struct translation run = { .show.format = translator->format };
	struct inputs inputs = {};
	int status = parse_options(&run, &inputs, argc, argv);

	if (inputs.help) {
		puts(translator->help);
		print_source_help();
		fputs(options_help, stdout);
	} else if (!status) {
		status = source_open(&run.source, &run.set);
	}
	if (run.set && inputs.count) {
		run.list = cspmu_list_new();
		if (!run.list)
			out_of_memory();
		status = run_inputs(translator, &run, &inputs);
		show_finish(&run.show);
	}
	cspmu_list_free(run.list);
	cspmu_set_free(run.set);
	free(inputs.texts);
	return status;
}
