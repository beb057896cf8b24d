// SPDX-License-Identifier: GPL-2.0-only
/* The one of doctor's findings that explains why another command failed. */
#include <errno.h>
#include <string.h>

#include "common/message.h"
#include "counting/descriptors.h"
#include "diagnosis.h"
#include "doctor/checks.h"
#include "source.h"

/* Of two warnings, the later is about the PMUs themselves and so nearer to the failure. */
static const struct finding *cause(const struct findings *findings)
{
	for (size_t i = findings->count; i--;)
		if (findings->items[i].severity != FINDING_OK)
			return &findings->items[i];
	return NULL;
}

static const char *diagnose(const char *sysfs, int error)
{
	static char line[1024];
	struct findings findings = {};
	const struct finding *finding;
	int saved = errno;
	struct host host;

	host_open(&host, NULL, sysfs);
	if (error == EACCES || error == EPERM)
		check_permission(&host, error, &findings);
	else
		check_pmus(&host, &findings);
	finding = cause(&findings);
	/* A mere warning would not have made the kernel refuse. */
	if (finding && (!error || finding->severity == FINDING_PROBLEM))
		snprintf(line, sizeof(line), "%s; fix: %s", finding->message, finding->fix);
	else
		snprintf(line, sizeof(line), "%s",
			 "the driver and its PMUs are there; "
			 "\"cspmu list\" shows what they offer, and \"cspmu doctor\" tests them");
	findings_free(&findings);
	host_close(&host);
	errno = saved;
	return line;
}

const char *diagnose_failure(int error)
{
	return descriptors_shortage(error) ?: diagnose(NULL, error);
}

const char *diagnose_no_pmu(const char *sysfs)
{
	return diagnose(sysfs, 0);
}

void doctor_explain_no_pmu(const char *root)
{
	note("%s", diagnose_no_pmu(root));
}
