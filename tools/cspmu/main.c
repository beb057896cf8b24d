// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the subcommand. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "common/message.h"
#include "host/descriptors.h"
#include "host/privilege.h"

/* The linker defines these. */
extern const struct command *const __start_cspmu_commands[], *const __stop_cspmu_commands[];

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
		fprintf(out, "  %-9s %s\n", sorted[i].name, sorted[i].summary);
	fputs("\n\"cspmu COMMAND --help\" describes one; \"cspmu --version\" gives the release.\n",
	      out);
	free(sorted);
}

static int run(int argc, char **argv)
{
	const char *name = argv[0];

	for (size_t i = 0; i < command_count(); i++)
		if (!strcmp(__start_cspmu_commands[i]->name, name))
			return __start_cspmu_commands[i]->run(argc, argv);
	if (name[0] == '-')
		return fail_usage("%s must come after the command; see \"cspmu --help\"", name);
	return fail_usage("there is no command \"%s\"; see \"cspmu --help\"", name);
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

	privilege_init(argc, argv);
	status = descriptors_check() ?: dispatch(argc, argv);
	return status ?: flush_output(stdout, "standard output");
}
