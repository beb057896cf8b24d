/* SPDX-License-Identifier: GPL-2.0-only */
/* How a subcommand joins cspmu. */
#ifndef CSPMU_CMD_COMMAND_H
#define CSPMU_CMD_COMMAND_H

#include "common/usage.h"

/**
 * struct command - a subcommand
 * @name: what the user types
 * @summary: its line in "cspmu --help"
 * @order: its place there, lowest first
 * @run: takes the arguments from the name on, ready for getopt_long(), and gives the exit status
 *
 * LC_CTYPE is set before @run, and standard output is flushed and checked after it.
 */
struct command {
	const char *name;
	const char *summary;
	int order;
	int (*run)(int argc, char **argv);
};

/* Newer linkers drop a section that nothing names unless told; older ones keep it. */
#if __has_attribute(retain)
#define RETAINED __attribute__((used, retain))
#else
#define RETAINED __attribute__((used))
#endif

/* The linker gathers the commands, so adding one is adding a file. */
#define COMMAND(name, order, function, summary)                                           \
	static const struct command command_##name = { #name, summary, order, function }; \
	static const struct command *const command_entry_##name RETAINED                  \
		__attribute__((section("cspmu_commands"))) = &command_##name

#endif
