// SPDX-License-Identifier: GPL-2.0-only
/* Finding cspmu-report. */
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "privilege.h"
#include "reporter.h"

char *reporter_path(void)
{
	char *self = realpath(OWN_PROGRAM, NULL);
	char *beside = self ? xasprintf("%s/" REPORTER, dirname(self)) : NULL;

	free(self);
	if (beside && !access(beside, F_OK))
		return beside;
	free(beside);
	return xstrdup(REPORTER);
}
