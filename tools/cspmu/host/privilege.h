/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Running from a file that carries CAP_PERFMON. "cspmu allow" makes the capability permitted but not
 * effective, so that anybody can still run cspmu, and only the file's group gets to use it.
 */
#ifndef CSPMU_HOST_PRIVILEGE_H
#define CSPMU_HOST_PRIVILEGE_H

#include <linux/capability.h>
#include <sys/types.h>

#include "common/util.h"

#define OWN_PROGRAM "/proc/self/exe"
/* The group that "cspmu allow" was given, so that an upgrade can allow it again. */
#define ALLOWED_GROUP_PATH "/etc/cspmu/group"
#define KERNEL_SETTINGS "/proc/sys/kernel"
#define PARANOID "perf_event_paranoid"
#define PARANOID_PATH KERNEL_SETTINGS "/" PARANOID
/* Above this perf_event_paranoid, Debian's and Ubuntu's kernels may accept only CAP_SYS_ADMIN. */
#define HIGHEST_UPSTREAM_PARANOID 2

/* Call this first in main(), with its arguments: it takes up the capability, or gives it up. */
void privilege_init(int argc, char **argv);
/* Call this before ncurses, so that under the capability it reads only the system's terminfo. */
void privilege_ignore_own_terminfo(void);

/*
 * The environment for a program that cspmu starts; free the array. Under a capability glibc removes
 * LD_LIBRARY_PATH and others from environ, and here they are back.
 */
char **job_environment(void) NEVER_NULL;

/**
 * enum grant - who gets CAP_PERFMON from the program's file
 * @GRANTED_TO_NOBODY: the file does not carry it
 * @GRANTED_TO_GROUP: the members of the file's group, as after "cspmu allow"
 * @GRANTED_TO_ALL: all who may run the file, as after "setcap cap_perfmon=ep"
 */
enum grant {
	GRANTED_TO_NOBODY,
	GRANTED_TO_GROUP,
	GRANTED_TO_ALL,
};

/* If the file carries the capability, @group receives the file's group. */
enum grant privilege_find_grant(gid_t *group);
bool is_in_group(gid_t group);
/* Its name, or else its number; free it. */
char *group_name(gid_t id) NEVER_NULL;
/* Put the capability on the program's file for @group, or take it off. These give 0 or an errno. */
int privilege_grant(gid_t group);
int privilege_revoke(void);
/*
 * As root, after the grant: whether the program no longer starts for a user. Under a capability the
 * loader ignores $ORIGIN and LD_LIBRARY_PATH.
 */
bool privilege_breaks_loading(gid_t group);
/* As root: whether perf_event_paranoid is so high that CAP_PERFMON alone is refused. */
bool kernel_refuses_perfmon(void);

#endif
