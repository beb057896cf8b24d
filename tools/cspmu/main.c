// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the subcommand. */
#include <getopt.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "common/message.h"
#include "counting/descriptors.h"

/* The linker defines these. */
extern const struct command *const __start_cspmu_commands[], *const __stop_cspmu_commands[];

static const char *running;

static size_t command_count(void)
{
	return __stop_cspmu_commands - __start_cspmu_commands;
}

static int by_order(const void *a, const void *b)
{
	return ((const struct command *)a)->order - ((const struct command *)b)->order;
}

static void usage(FILE *out)
{
	struct command *sorted = xcalloc(command_count(), sizeof(*sorted));

	for (size_t i = 0; i < command_count(); i++)
		sorted[i] = *__start_cspmu_commands[i];
	qsort(sorted, command_count(), sizeof(*sorted), by_order);
	fputs("Usage: cspmu COMMAND [OPTION...]\n"
	      "Count memory, PCIe and link traffic with Arm CoreSight PMUs.\n\n",
	      out);
	for (size_t i = 0; i < command_count(); i++)
		fprintf(out, "  %-8s %s\n", sorted[i].name, sorted[i].summary);
	fputs("\n\"cspmu COMMAND --help\" describes one; \"cspmu --version\" gives the release.\n",
	      out);
	free(sorted);
}

int fail_option(int option, char **argv)
{
	const char *word = argv[optind - 1];
	char letter[] = { '-', optopt, '\0' };

	/* Within a cluster such as -xy, optind has not moved on yet. */
	if (optopt > ' ' && optopt < 0x7f && strncmp(word, "--", 2))
		word = letter;
	return fail_usage("%s %s; see \"cspmu %s --help\"",
			  option == ':' ? "a value must follow" : "cannot use the option", word,
			  running);
}

static int run(int argc, char **argv)
{
	running = argv[0];
	for (size_t i = 0; i < command_count(); i++)
		if (!strcmp(__start_cspmu_commands[i]->name, running))
			return __start_cspmu_commands[i]->run(argc, argv);
	if (running[0] == '-')
		return fail_usage("%s must come after the command; see \"cspmu --help\"", running);
	return fail_usage("there is no command \"%s\"; see \"cspmu --help\"", running);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("cspmu " CSPMU_VERSION);
		return EXIT_DONE;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		return run(2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		usage(stdout);
		return EXIT_DONE;
	}
	return run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status;

	setlocale(LC_CTYPE, "");
	status = descriptors_check() ?: dispatch(argc, argv);
	return status ?: flush_output(stdout, "standard output");
}
