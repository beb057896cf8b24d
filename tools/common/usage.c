// SPDX-License-Identifier: GPL-2.0-only
/* Reporting an option that getopt_long() has refused. */
#include <getopt.h>
#include <string.h>

#include "message.h"
#include "usage.h"

int fail_option(int option, char **argv)
{
	const char *word = argv[optind - 1];
	char letter[] = { '-', optopt, '\0' };

	/* Within a cluster such as -xy, optind has not moved on yet. */
	if (optopt > ' ' && optopt < 0x7f && strncmp(word, "--", 2))
		word = letter;
	return fail_usage("%s %s; see \"cspmu %s --help\"",
			  option == ':' ? "a value must follow" : "cannot use the option", word,
			  argv[0]);
}
