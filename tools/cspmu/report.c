// SPDX-License-Identifier: GPL-2.0-only
/* cspmu report: hand over to cspmu-report, which is separate for the sake of its libraries. */
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "common/message.h"

#define PROGRAM "cspmu-report"

static int report_main(UNUSED int argc, char **argv)
{
	char *self = realpath("/proc/self/exe", NULL);

	argv[0] = PROGRAM;
	if (self) {
		char *beside = xasprintf("%s/" PROGRAM, dirname(self));

		execv(beside, argv);
		if (errno != ENOENT)
			die("cannot run %s: %s", beside, strerror(errno));
		free(beside);
		free(self);
	}
	execvp(PROGRAM, argv);
	if (errno != ENOENT)
		return fail("cannot run " PROGRAM ": %s", strerror(errno));
	return fail(PROGRAM " is not beside cspmu or in PATH; install the package " PROGRAM);
}

COMMAND(report, 100, report_main, "read a perf.data file");
