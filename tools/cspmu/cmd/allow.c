// SPDX-License-Identifier: GPL-2.0-only
/* cspmu allow: the administrator's step that lets a group measure without root. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "command.h"
#include "common/message.h"
#include "host/privilege.h"
#include "host/saved-ports.h"
#include "host/settings.h"

#define SYSCTL_PATH "/etc/sysctl.d/60-cspmu.conf"
#define REFUSES_PERFMON \
	"this kernel refuses CAP_PERFMON while kernel.perf_event_paranoid is above 2; add --lower-paranoid, which also lets every user profile their own programs"
#define WRITTEN_BY_US "# Written by cspmu allow. See cspmu-allow(1).\n"

static const char help[] =
	"Usage: cspmu allow [OPTION...] [GROUP]\n"
	"Let the members of one group measure without root, by giving this program\n"
	"CAP_PERFMON for them. They can then watch and profile the whole machine, other\n"
	"users' jobs included. With no GROUP, say which group is allowed.\n"
	"\n"
	"      --lower-paranoid  if the kernel refuses CAP_PERFMON, as Debian's and\n"
	"                        Ubuntu's do, set kernel.perf_event_paranoid to 2\n"
	"      --restore         allow the same group again, after an upgrade of cspmu\n"
	"                        or a change of PCIe hardware\n"
	"      --nobody          undo it all\n"
	"  -h, --help            show this\n"
	"\n"
	"Examples:\n"
	"  sudo cspmu allow perf   let the group perf measure\n";

static int write_setting(const char *path, const char *value)
{
	char *line = xasprintf("%s\n", value);
	int status = settings_update(path, "a setting", WRITTEN_BY_US, line, NULL, NULL);

	free(line);
	return status;
}

static int show_group(const char *program)
{
	gid_t id = 0;
	enum grant grant = privilege_find_grant(&id);
	char *name = grant == GRANTED_TO_GROUP ? group_name(id) : NULL;

	if (name)
		printf("The group %s may measure with %s.\n", name, program);
	else if (grant == GRANTED_TO_ALL)
		printf("Whoever can run %s may measure with it.\n", program);
	else
		printf("No group may measure with %s.\n", program);
	free(name);
	return EXIT_DONE;
}

/* A number stands for itself, as a directory service may be out of reach while an image is built. */
static bool find_group(const char *name, gid_t *id)
{
	const struct group *group = getgrnam(name);

	if (!group && (!*name || name[strspn(name, "0123456789")] || strlen(name) > 10 ||
		       strtoull(name, NULL, 10) >= (gid_t)-1))
		return false;
	*id = group ? group->gr_gid : strtoul(name, NULL, 10);
	return true;
}

/* Without the PMUs, as while the driver is being replaced, an earlier file stays as it is. */
static int save_root_ports(void)
{
	struct topology *topology = topology_open(NULL, NULL);
	int status = EXIT_DONE;

	if (topology && !topology->nr_pmus)
		note("there are no PMUs now; for --dev, run \"cspmu allow --restore\" once there are");
	else if (!topology || topology_scan_pci(topology, "/dev/null"))
		status = EXIT_FAILED;
	else if (saved_ports_wanted(topology))
		status = saved_ports_store(topology);
	topology_free(topology);
	return status;
}

static int lower_paranoid(void)
{
	FILE *level = fopen(PARANOID_PATH, "we");
	char *setting = xasprintf("kernel.perf_event_paranoid = %d", HIGHEST_UPSTREAM_PARANOID);
	int status;

	if (level) {
		fprintf(level, "%d\n", HIGHEST_UPSTREAM_PARANOID);
		status = flush_output(level, PARANOID_PATH) ?: write_setting(SYSCTL_PATH, setting);
		fclose(level);
	} else {
		status = fail("cannot write " PARANOID_PATH ": %m");
	}
	if (!status)
		note("set %s, now and in " SYSCTL_PATH, setting);
	free(setting);
	return status;
}

/* Writing to a file takes its capability away, but writing through mmap() does not. */
static int check_program(const char *program)
{
	struct statvfs mount;
	struct stat file;

	if (stat(OWN_PROGRAM, &file) || statvfs(OWN_PROGRAM, &mount))
		return fail("cannot examine %s: %m", program);
	if (file.st_uid)
		return fail(
			"%s is not root's, so its owner could misuse the capability; install cspmu first",
			program);
	if (mount.f_flag & ST_NOSUID)
		return fail(
			"%s is on a file system mounted nosuid, where capabilities do nothing; install cspmu on another",
			program);
	return EXIT_DONE;
}

/* An upgrade must put back what there was, even if the kernel would refuse it just now. */
static int allow_group(const char *program, const char *name, bool may_lower, bool restoring)
{
	bool refused = kernel_refuses_perfmon();
	int error;
	gid_t id;

	if (!find_group(name, &id))
		return fail("there is no group \"%s\"; groupadd makes one", name);
	if (check_program(program))
		return EXIT_FAILED;
	if (refused && !may_lower && !restoring)
		return fail(REFUSES_PERFMON);
	error = privilege_grant(id);
	if (error)
		return fail("cannot give %s a capability: %s%s", program, strerror(error),
			    error == ENOTSUP ? "; install cspmu on a local file system" : "");
	if (privilege_breaks_loading(id) && !privilege_revoke())
		return fail(
			"with a capability, %s can use only the system's libraries; install the one that is missing",
			program);
	if (write_setting(ALLOWED_GROUP_PATH, name) || (refused && may_lower && lower_paranoid()) ||
	    save_root_ports())
		return EXIT_FAILED;
	if (refused && !may_lower)
		warning(REFUSES_PERFMON);
	return show_group(program);
}

/* The first line that is not blank or a comment, or NULL. A group's name may have spaces inside. */
static char *find_saved_group(const char *text)
{
	char *name = NULL;

	for (; *text && !name; text += settings_line_length(text)) {
		char *line = settings_line(text), *start = line + strspn(line, " \t");
		size_t length = strlen(start);

		while (length && isblank((unsigned char)start[length - 1]))
			length--;
		name = length ? xstrndup(start, length) : NULL;
		free(line);
	}
	return name;
}

static int restore_group(const char *program, bool may_lower)
{
	char *text = settings_read(ALLOWED_GROUP_PATH, "a group's name");
	char *name = text ? find_saved_group(text) : NULL;
	int status = text ? EXIT_DONE : EXIT_FAILED;

	if (name)
		status = allow_group(program, name, may_lower, true);
	free(name);
	free(text);
	return status;
}

static int allow_nobody(const char *program)
{
	static const char *const files[] = { ALLOWED_GROUP_PATH, SAVED_PORTS_PATH, SYSCTL_PATH };
	bool lowered = !access(SYSCTL_PATH, F_OK);
	int error = privilege_revoke();

	if (error)
		return fail("cannot take the capability from %s: %s", program, strerror(error));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (unlink(files[i]) && errno != ENOENT)
			return fail("cannot remove %s: %m", files[i]);
	if (lowered)
		note("kernel.perf_event_paranoid stays lowered until the next boot");
	return show_group(program);
}

static int allow_main(int argc, char **argv)
{
	int may_lower = 0, restore = 0, nobody = 0, option, status;
	const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "lower-paranoid", no_argument, &may_lower, 1 },
		{ "nobody", no_argument, &nobody, 1 },
		{ "restore", no_argument, &restore, 1 },
		{},
	};
	int actions;
	char *program;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_DONE;
		}
		if (option)
			return fail_option(option, argv);
	}
	actions = argc - optind + restore + nobody;
	if (actions > 1 || (may_lower && actions == nobody))
		return fail_usage(
			"give one group, --restore or --nobody; see \"cspmu allow --help\"");
	if (actions && geteuid())
		return fail("only root can change who may measure; use sudo");
	program = realpath(OWN_PROGRAM, NULL);
	if (!program)
		return fail("cannot find this program's file through " OWN_PROGRAM ": %m");
	if (!actions)
		status = show_group(program);
	else if (nobody)
		status = allow_nobody(program);
	else if (restore)
		status = restore_group(program, may_lower);
	else
		status = allow_group(program, argv[optind], may_lower, false);
	free(program);
	return status;
}

COMMAND(allow, 44, allow_main, "let a group measure without root");
