// SPDX-License-Identifier: GPL-2.0-only
/* The one of doctor's findings that explains why another command failed. */
#include <errno.h>
#include <string.h>

#include "checks.h"
#include "common/message.h"
#include "diagnosis.h"
#include "host/descriptors.h"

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

static bool has_coresight(const struct cspmu_set *set)
{
	for (size_t i = 0; i < cspmu_set_count(set); i++)
		if (cspmu_pmu_is_coresight(cspmu_set_pmu(set, i)))
			return true;
	return false;
}

int source_need_coresight(const struct source *source, const struct cspmu_set *set)
{
	if (has_coresight(set))
		return EXIT_DONE;
	fail("there is no CoreSight PMU in %s", source_root(source));
	note("%s", diagnose(source->sysfs, 0));
	return EXIT_FAILED;
}

int source_fail(const struct source *source, const struct cspmu_set *set, const char *prefix,
		const char *text, const struct cspmu_error *error)
{
	show_error(prefix, text, error);
	if (error->code == CSPMU_ERROR_NO_PMU)
		source_need_coresight(source, set);
	return EXIT_FAILED;
}

int source_encode(const struct source *source, struct cspmu_set *set, const char *text,
		  struct cspmu_list *list)
{
	struct cspmu_error error;

	if (cspmu_encode(set, text, list, &error))
		return source_fail(source, set, NULL, text, &error);
	show_warnings(NULL, text, list);
	return EXIT_DONE;
}
