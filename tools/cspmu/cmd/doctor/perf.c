// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether the installed perf knows PMUs by their aliases. Its version does not say: Red Hat's perf
 * calls itself 5.14.0, however new it is.
 */
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "examination.h"
#include "host/privilege.h"

#define NO_SUCH_PMU "cspmu_doctor_probe"

/*
 * perf parses its events in order, and stops at the first that it does not know. The last here is
 * sure to be one, so perf opens nothing and needs no rights. @text receives the start of its complaint.
 */
static void ask_to_parse(const char *perf, const char *name, const char *alias, char *text,
			 size_t size)
{
	AUTO_FREE char *by_name = xasprintf("--event=%s/config=0/", name);
	AUTO_FREE char *by_alias = xasprintf("--event=%s/config=0/", alias);
	char unknown[] = "--event=" NO_SUCH_PMU "/config=0/";
	char *const argv[] = { (char *)perf, "stat", by_name, by_alias, unknown, "true", NULL };
	AUTO_FREE char **environment = job_environment();
	int output = memfd_create("perf", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	ssize_t length = 0;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	if (output >= 0 && !posix_spawnp(&child, perf, &actions, NULL, argv, environment)) {
		waitpid(child, NULL, 0);
		length = pread(output, text, size - 1, 0);
	}
	text[MAX(length, 0)] = '\0';
	posix_spawn_file_actions_destroy(&actions);
	if (output >= 0)
		close(output);
}

/* An old perf takes "cycles" for the CPU's event, even between slashes. */
static const char *example_event(const struct cspmu_model *model)
{
	for (const struct cspmu_model_event *event = model->events; event->name; event++)
		if (strcmp(event->name, "cycles"))
			return event->name;
	return "event=0";
}

static bool has_alias(const struct cspmu_pmu *pmu)
{
	return cspmu_pmu_alias(pmu) && cspmu_pmu_model(pmu)->alias;
}

void check_perf(const struct host *host, const char *perf, struct findings *findings)
{
	const struct cspmu_pmu *pmu = host_first(host, has_alias);
	const char *alias = pmu ? cspmu_pmu_model(pmu)->alias : NULL;
	AUTO_FREE char *refusal = NULL;
	AUTO_FREE char *fix = NULL;
	char text[4096];

	if (!pmu)
		return;
	if (!host->live)
		setenv("SYSFS_PATH", host->sysfs, 1);
	ask_to_parse(perf, cspmu_pmu_name(pmu), alias, text, sizeof(text));
	if (strstr(text, "'" NO_SUCH_PMU "/")) {
		found_ok(findings, "perf", "perf knows aliases such as %s", alias);
		return;
	}
	refusal = xasprintf("'%s/", alias);
	if (!strstr(text, refusal)) {
		found_ok(findings, "perf", "no working perf was found; cspmu does not need it");
		return;
	}
	/* Not a wildcard, which some builds of perf 6.1 refuse. */
	fix = xasprintf(
		"install a newer perf, or let cspmu spell out the names: perf stat -a -e \"$(cspmu encode --perf %s/%s/)\"",
		alias, example_event(cspmu_pmu_model(pmu)));
	found_fault(findings, "perf", FINDING_WARNING, "perf-too-old", fix,
		    "this perf does not know aliases such as %s; cspmu itself does not need perf",
		    alias);
}
