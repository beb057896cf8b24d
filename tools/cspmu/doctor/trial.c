// SPDX-License-Identifier: GPL-2.0-only
/* The self-check: counting each PMU's clock for a moment. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checks.h"

#define TRIAL_US 100000

/* Only a clock is sure to advance on an idle machine. Without one, event 0 shows that it opens. */
static int open_trial(struct cspmu_pmu *pmu, struct trial *trial)
{
	struct cspmu_event *event = cspmu_event_new(pmu, NULL);
	struct perf_event_attr attr;
	char cpu[32];
	int fd = -1;

	trial->event = event && !cspmu_event_apply(event, "cycles", NULL) ? "cycles" : "event=0";
	trial->error = ENODEV;
	if (event && !cspmu_event_attr(event, &attr, sizeof(attr), NULL) &&
	    cspmu_pmu_read(pmu, "cpumask", cpu, sizeof(cpu), NULL) > 0) {
		attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
		fd = syscall(SYS_perf_event_open, &attr, -1, (int)strtol(cpu, NULL, 10), -1,
			     PERF_FLAG_FD_CLOEXEC);
		trial->error = fd < 0 ? errno : 0;
	}
	cspmu_event_free(event);
	return fd;
}

static void close_trial(int fd, struct trial *trial)
{
	uint64_t values[2] = {};

	if (read(fd, values, sizeof(values)) != sizeof(values))
		trial->error = EIO;
	trial->count = values[0];
	trial->running_ns = values[1];
	close(fd);
}

struct trial *trials_run(const struct host *host)
{
	AUTO_FREE int *fds = xcalloc(host->nr_pmus, sizeof(*fds));
	struct trial *trials = xcalloc(host->nr_pmus, sizeof(*trials));

	for (size_t i = 0; i < host->nr_pmus; i++)
		fds[i] = open_trial(host->pmus[i], &trials[i]);
	usleep(TRIAL_US);
	for (size_t i = 0; i < host->nr_pmus; i++)
		if (fds[i] >= 0)
			close_trial(fds[i], &trials[i]);
	return trials;
}

static const char *fault(const struct trial *trial)
{
	if (trial->error == ENODEV)
		return "it is gone, or all its CPUs are offline";
	if (trial->error)
		return strerror(trial->error);
	if (!trial->running_ns)
		return "other users hold its counters";
	if (!trial->count && !strcmp(trial->event, "cycles"))
		return "its cycle counter stands still";
	return NULL;
}

void check_trials(const struct host *host, const struct trial *trials, struct findings *findings)
{
	size_t faults = 0, first = 0;
	int refusal = 0;

	for (size_t i = 0; i < host->nr_pmus; i++) {
		if (trials[i].error == EACCES || trials[i].error == EPERM)
			refusal = trials[i].error;
		if (fault(&trials[i]) && !faults++)
			first = i;
	}
	check_permission(host, refusal, findings);
	if (refusal)
		return;
	if (faults)
		found_fault(findings, "counting",
			    faults == host->nr_pmus ? FINDING_PROBLEM : FINDING_WARNING,
			    "self-check-failed", SEND_REPORT,
			    "%zu of %zu PMUs did not count, such as %s: %s", faults, host->nr_pmus,
			    cspmu_pmu_name(host->pmus[first]), fault(&trials[first]));
	else
		found_ok(findings, "counting", "every PMU passed a short self-check");
}
