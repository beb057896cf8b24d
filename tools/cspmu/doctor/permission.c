// SPDX-License-Identifier: GPL-2.0-only
/* Whether this user may count for the whole system. */
#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

/* Above this, the kernels of Debian and Ubuntu may let only CAP_SYS_ADMIN through. */
#define HIGHEST_UPSTREAM_LEVEL 2

static bool has_capability(const struct host *host, unsigned int capability)
{
	AUTO_FREE char *status = host_read(host, NULL, "/proc/self/status");
	const char *line = status ? strstr(status, "CapEff:") : NULL;

	return line && (strtoull(line + strlen("CapEff:"), NULL, 16) >> capability & 1);
}

void check_permission(const struct host *host, int error, struct findings *findings)
{
	AUTO_FREE char *setting = host_line(host, "/proc/sys/kernel/perf_event_paranoid");
	bool admin = has_capability(host, CAP_SYS_ADMIN);
	bool perfmon = has_capability(host, CAP_PERFMON);
	bool denied = error == EACCES || error == EPERM;
	long level = strtol(setting, NULL, 10);

	if (!*setting && !denied)
		return;
	if (error < 0)
		denied = level > 0 && !admin && !perfmon;
	if (!denied)
		found_ok(findings, "permission", "this user may count (perf_event_paranoid is %ld)",
			 level);
	else if (level > 0 && !admin && !perfmon)
		found_fault(findings, "permission", FINDING_PROBLEM, "no-permission",
			    "run it with sudo, or let every user count: "
			    "sudo sysctl kernel.perf_event_paranoid=0",
			    "perf_event_paranoid is %ld and this user has no CAP_PERFMON", level);
	else if (level > HIGHEST_UPSTREAM_LEVEL && !admin)
		found_fault(
			findings, "permission", FINDING_PROBLEM, "perfmon-not-enough",
			"run it with sudo, or: sudo sysctl kernel.perf_event_paranoid=2",
			"perf_event_paranoid is %ld, at which this kernel refuses even CAP_PERFMON",
			level);
	else
		found_fault(findings, "permission", FINDING_PROBLEM, "blocked",
			    "run it on the host, or start the container with --cap-add PERFMON",
			    "perf_event_open is blocked by a container, a seccomp filter or a "
			    "security module, not by perf_event_paranoid");
}
