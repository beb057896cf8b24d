// SPDX-License-Identifier: GPL-2.0-only
/* Whether this user may count for the whole system. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "checks.h"
#include "host/privilege.h"
#include "host/sysfs.h"

#define LET_EVERYBODY "let every user count: sudo sysctl kernel.perf_event_paranoid=0"

static bool has_capability(const struct host *host, unsigned int capability)
{
	AUTO_FREE char *self = host_locate(host, "/proc/self");
	AUTO_FREE char *effective = *self ? sysfs_value(self, "status", "CapEff:") : NULL;

	return effective && (strtoull(effective, NULL, 16) >> capability & 1);
}

/* The whole path, since the step changes this very file, and sudo may have another PATH. */
char *allow_command(bool live, long paranoid)
{
	AUTO_FREE char *program = live ? realpath(OWN_PROGRAM, NULL) : NULL;

	return xasprintf("sudo %s allow%s %s", program ?: "cspmu",
			 paranoid > HIGHEST_UPSTREAM_PARANOID ? " --lower-paranoid" : "",
			 live && !access(ALLOWED_GROUP_PATH, F_OK) ? "--restore" : "GROUP");
}

static void explain_no_perfmon(const struct host *host, long level, struct findings *findings)
{
	AUTO_FREE char *allow = allow_command(host->live, level);
	AUTO_FREE char *why = NULL;
	AUTO_FREE char *fix = NULL;
	gid_t id = 0;
	enum grant grant = host->live ? privilege_find_grant(&id) : GRANTED_TO_NOBODY;

	if (grant == GRANTED_TO_NOBODY) {
		fix = xasprintf("run it with sudo; or let one group count: %s; or " LET_EVERYBODY,
				allow);
	} else if (grant == GRANTED_TO_GROUP && !is_in_group(id)) {
		AUTO_FREE char *group = group_name(id);

		why = xasprintf(", which cspmu has only for the group %s", group);
		fix = xasprintf("sudo usermod -aG %s \"$USER\", and log in again", group);
	} else {
		why = xstrdup(
			": cspmu's file has it, but a container, no_new_privs or a nosuid mount cancels that");
		fix = xstrdup("run it outside those, or " LET_EVERYBODY);
	}
	found_fault(findings, "permission", FINDING_PROBLEM, "no-permission", fix,
		    "perf_event_paranoid is %ld and this user has no CAP_PERFMON%s", level,
		    why ?: "");
}

void check_permission(const struct host *host, int error, struct findings *findings)
{
	AUTO_FREE char *setting = host_line(host, PARANOID_PATH);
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
		explain_no_perfmon(host, level, findings);
	else if (level > HIGHEST_UPSTREAM_PARANOID && !admin)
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
