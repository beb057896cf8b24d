// SPDX-License-Identifier: GPL-2.0-only
/* Whether the installed perf knows PMUs by their aliases. */
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

#define RELEASE(major, minor) ((major)*1000 + (minor))
/* Both were tried on arm64; the releases between them were not. */
#define NEWEST_WITHOUT_ALIASES RELEASE(6, 1)
#define OLDEST_WITH_ALIASES RELEASE(6, 12)

/* The start of what "perf --version" prints; "" if it cannot be run. */
static void ask_version(const char *perf, char *text, size_t size)
{
	char *const argv[] = { (char *)perf, "--version", NULL };
	posix_spawn_file_actions_t actions;
	ssize_t length = 0;
	int ends[2], error;
	pid_t child;

	*text = '\0';
	if (pipe2(ends, O_CLOEXEC))
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	error = posix_spawnp(&child, perf, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (!error)
		length = read(ends[0], text, size - 1);
	text[MAX(length, 0)] = '\0';
	close(ends[0]);
	if (!error)
		waitpid(child, NULL, 0);
}

/* An old perf takes "cycles" for the CPU's event, even between slashes. */
static const char *example_event(const struct cspmu_model *model)
{
	for (const struct cspmu_model_event *event = model->events; event->name; event++)
		if (strcmp(event->name, "cycles"))
			return event->name;
	return "event=0";
}

void check_perf(const struct host *host, const char *perf, struct findings *findings)
{
	AUTO_FREE char *fix = NULL;
	const struct cspmu_pmu *pmu = NULL;
	unsigned int major, minor;
	char text[128];

	for (size_t i = 0; !pmu && i < host->nr_pmus; i++)
		if (cspmu_pmu_alias(host->pmus[i]) && cspmu_pmu_model(host->pmus[i])->alias)
			pmu = host->pmus[i];
	if (!pmu)
		return;
	ask_version(perf, text, sizeof(text));
	if (sscanf(text, "perf version %3u.%3u", &major, &minor) != 2) {
		found_ok(findings, "perf", "no working perf was found; cspmu does not need it");
		return;
	}
	if (RELEASE(major, minor) >= OLDEST_WITH_ALIASES) {
		found_ok(findings, "perf", "perf %u.%u knows aliases such as %s", major, minor,
			 cspmu_pmu_model(pmu)->alias);
		return;
	}
	/* Not a wildcard, which some builds of perf 6.1 refuse. */
	fix = xasprintf("install perf 6.12 or later, or let cspmu spell out the names: "
			"perf stat -a -e \"$(cspmu encode --perf %s/%s/)\"",
			cspmu_pmu_model(pmu)->alias, example_event(cspmu_pmu_model(pmu)));
	found_fault(findings, "perf", FINDING_WARNING, "perf-too-old", fix,
		    "perf %u.%u %s too old for aliases such as %s; cspmu itself does not need perf",
		    major, minor, RELEASE(major, minor) <= NEWEST_WITHOUT_ALIASES ? "is" : "may be",
		    cspmu_pmu_model(pmu)->alias);
}
