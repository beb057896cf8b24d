// SPDX-License-Identifier: GPL-2.0-only
/* Granting CAP_PERFMON, using it, and sparing the user's job the side effects. */
#include <endian.h>
#include <errno.h>
#include <grp.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/message.h"
#include "privilege.h"
#include "sysfs.h"

#define CAPABILITY_XATTR "security.capability"
#define PERFMON_WORD CAP_TO_INDEX(CAP_PERFMON)
#define PERFMON_BIT CAP_TO_MASK(CAP_PERFMON)
/* The kernel lowers the stack limit to this for a program that gains a capability. */
#define SECURE_STACK_LIMIT (8 << 20)
#define NOBODY 65534
/* The status with which the dynamic loader gives up. */
#define EXIT_CANNOT_LOAD 127

/* The variables that glibc removed or changed before main(). */
static char **withheld;
static size_t nr_withheld;

struct capabilities {
	struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];
};

/* @call is SYS_capget or SYS_capset. */
static void capability_call(long call, struct capabilities *capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };

	if (syscall(call, &header, capabilities->words))
		die("cannot change this program's capabilities: %m");
}

bool is_in_group(gid_t group)
{
	return getegid() == group || group_member(group);
}

char *group_name(gid_t id)
{
	const struct group *group = getgrgid(id);

	return group ? xstrdup(group->gr_name) : xasprintf("%u", id);
}

/*
 * A file with capabilities cancels the ambient ones of its caller, such as systemd's for a service.
 * They stay in the inheritable set, which only a holder of the capability can add to.
 */
static void take_up_or_give_up(void)
{
	struct capabilities own = {};
	struct __user_cap_data_struct *word = &own.words[PERFMON_WORD];
	struct stat program;

	capability_call(SYS_capget, &own);
	if (!(word->permitted & ~word->effective & PERFMON_BIT))
		return;
	if (word->inheritable & PERFMON_BIT ||
	    (!stat(OWN_PROGRAM, &program) && is_in_group(program.st_gid)))
		word->effective |= PERFMON_BIT;
	else
		word->permitted &= ~PERFMON_BIT;
	capability_call(SYS_capset, &own);
}

/*
 * glibc drops only the pointers. The strings stay where the kernel put them, between the arguments
 * and the program's name. They must not go back into environ: GCONV_PATH, for one, loads code.
 * TMPDIR may, for "-o %q{TMPDIR}/...", as the capability gives no right to files.
 */
static void find_withheld(char *last_argument)
{
	const char *end = (const char *)getauxval(AT_EXECFN);

	for (char *text = strchr(last_argument, '\0') + 1; text < end; text += strlen(text) + 1) {
		char **kept = environ;

		while (*kept && *kept != text)
			kept++;
		if (!*kept && !strncmp(text, "TMPDIR=", strlen("TMPDIR=")))
			putenv(text);
		else if (!*kept && strchr(text, '='))
			*ARRAY_APPEND(withheld, nr_withheld) = text;
	}
}

/* A job under "ulimit -s unlimited" would crash. The kernel keeps no record, but our parent does. */
static void restore_stack_limit(void)
{
	char *parent = xasprintf("/proc/%d", getppid());
	char *limit = sysfs_value(parent, "limits", "Max stack size");
	struct rlimit stack;

	if (limit && !getrlimit(RLIMIT_STACK, &stack) && stack.rlim_cur == SECURE_STACK_LIMIT) {
		/* The word "unlimited" reads as 0. */
		rlim_t wanted = strtoull(limit, NULL, 10) ?: RLIM_INFINITY;

		stack.rlim_cur = MAX(stack.rlim_cur, MIN(wanted, stack.rlim_max));
		setrlimit(RLIMIT_STACK, &stack);
	}
	free(limit);
	free(parent);
}

void privilege_init(int argc, char **argv)
{
	if (!getauxval(AT_SECURE))
		return;
	take_up_or_give_up();
	if (argc)
		find_withheld(argv[argc - 1]);
	restore_stack_limit();
}

/* Older releases of ncurses distrust these only in a set-user-ID or set-group-ID program. */
void privilege_ignore_own_terminfo(void)
{
	static const char *const variables[] = { "TERMINFO", "TERMINFO_DIRS", "TERMCAP", "TERMPATH",
						 "HOME" };

	for (size_t i = 0; getauxval(AT_SECURE) && i < ARRAY_SIZE(variables); i++)
		unsetenv(variables[i]);
}

static bool is_withheld(const char *variable)
{
	for (size_t i = 0; i < nr_withheld; i++)
		if (!strncmp(withheld[i], variable, strcspn(variable, "=") + 1))
			return true;
	return false;
}

char **job_environment(void)
{
	char **variables = NULL;
	size_t count = 0;

	for (char **variable = environ; *variable; variable++)
		if (!is_withheld(*variable))
			*ARRAY_APPEND(variables, count) = *variable;
	for (size_t i = 0; i < nr_withheld; i++)
		*ARRAY_APPEND(variables, count) = withheld[i];
	*ARRAY_APPEND(variables, count) = NULL;
	return variables;
}

enum grant privilege_find_grant(gid_t *group)
{
	struct vfs_ns_cap_data file = {};
	struct stat program;

	if (getxattr(OWN_PROGRAM, CAPABILITY_XATTR, &file, sizeof(file)) < 0 ||
	    !(le32toh(file.data[PERFMON_WORD].permitted) & PERFMON_BIT) ||
	    stat(OWN_PROGRAM, &program))
		return GRANTED_TO_NOBODY;
	*group = program.st_gid;
	return le32toh(file.magic_etc) & VFS_CAP_FLAGS_EFFECTIVE ? GRANTED_TO_ALL :
								   GRANTED_TO_GROUP;
}

int privilege_grant(gid_t group)
{
	struct vfs_cap_data file = { .magic_etc = htole32(VFS_CAP_REVISION_2) };
	struct stat program;

	file.data[PERFMON_WORD].permitted = htole32(PERFMON_BIT);
	/* The group must not be able to change a program that root runs. chown() drops capabilities. */
	if (stat(OWN_PROGRAM, &program) || chmod(OWN_PROGRAM, program.st_mode & 0755) ||
	    chown(OWN_PROGRAM, -1, group) ||
	    setxattr(OWN_PROGRAM, CAPABILITY_XATTR, &file, XATTR_CAPS_SZ_2, 0))
		return errno;
	return 0;
}

int privilege_revoke(void)
{
	if (removexattr(OWN_PROGRAM, CAPABILITY_XATTR))
		return errno == ENODATA || errno == ENOTSUP ? 0 : errno;
	return chown(OWN_PROGRAM, -1, 0) ? errno : 0;
}

bool privilege_breaks_loading(gid_t group)
{
	pid_t child = fork();
	int status;

	if (!child) {
		if (!setgid(group) && !setuid(NOBODY) && freopen("/dev/null", "w", stdout))
			execl(OWN_PROGRAM, "cspmu", "--version", NULL);
		_exit(EXIT_DONE);
	}
	return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
	       WEXITSTATUS(status) == EXIT_CANNOT_LOAD;
}

/* The event is never enabled. Any that covers a whole CPU meets the same check as ours do. */
bool kernel_refuses_perfmon(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1 };
	struct capabilities own = {}, reduced;
	bool refused;
	int fd;

	if (sysfs_number(KERNEL_SETTINGS, PARANOID, 0) <= HIGHEST_UPSTREAM_PARANOID)
		return false;
	capability_call(SYS_capget, &own);
	reduced = own;
	for (size_t i = 0; i < ARRAY_SIZE(reduced.words); i++)
		reduced.words[i].effective &= i == PERFMON_WORD ? PERFMON_BIT : 0;
	capability_call(SYS_capset, &reduced);
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, sched_getcpu(), -1, 0);
	refused = fd < 0 && errno == EACCES;
	capability_call(SYS_capset, &own);
	if (fd >= 0)
		close(fd);
	return refused;
}
