// SPDX-License-Identifier: GPL-2.0-only
/* cspmu report: hand over to cspmu-report. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "common/message.h"
#include "host/privilege.h"
#include "host/reporter.h"

static int report_main(UNUSED int argc, char **argv)
{
	char **environment = job_environment();
	char *path = reporter_path();

	argv[0] = REPORTER;
	execvpe(path, argv, environment);
	if (errno == ENOENT)
		note(REPORTER " is not beside cspmu or in PATH; install the package " REPORTER);
	else
		note("cannot run %s: %m", path);
	free(path);
	free(environment);
	return EXIT_FAILED;
}

COMMAND(report, 100, report_main, "read a perf.data file");
