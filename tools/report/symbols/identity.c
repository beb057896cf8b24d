// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether what this machine has is what the recording machine had. A build id settles that. This
 * file weighs the lesser evidence: the host, the boot, a file's inode and the time of its last
 * change. A name alone is none, since every machine has a /bin/sh and a process 1000.
 */
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "common/units.h"
#include "symbols/internal.h"

#define OTHER_HOST_DOUBT "it was recorded on another machine or kernel"
#define UNKNOWN_HOST_DOUBT "the recording does not say where it was made"

enum host {
	HOST_THIS,
	HOST_OTHER,
	/* The recording was cut, or its writer names no host. */
	HOST_UNKNOWN,
	/* Its host name is empty: no machine recorded it, and a program wrote it for this one. */
	HOST_NONE,
};

static enum host recording_host(const struct dsos *dsos)
{
	const struct environment *env = &dsos->data->env;
	struct utsname host;

	if (!env->hostname || uname(&host))
		return HOST_UNKNOWN;
	if (!*env->hostname)
		return HOST_NONE;
	/* Many machines are called localhost. */
	if (strcmp(env->hostname, host.nodename) ||
	    (env->os_release && strcmp(env->os_release, host.release)))
		return HOST_OTHER;
	return HOST_THIS;
}

static u64 nanoseconds(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

bool is_recorded_boot(const struct dsos *dsos)
{
	const struct perfdata *data = dsos->data;

	return recording_host(dsos) == HOST_THIS &&
	       (data->env.wall_clock_ns ?: data->written_ns) + clock_ns(CLOCK_BOOTTIME) >=
		       clock_ns(CLOCK_REALTIME);
}

/* Return: whether the bare ELF notes in the file @path have the build id of @dso. */
static bool notes_match(const char *path, const struct dso *dso)
{
	struct build_id found = build_id_in_notes_file(path);

	return found.size && build_ids_match(&found, &dso->build_id);
}

bool is_running_kernel(const struct dsos *dsos)
{
	if (dsos->kernel && dsos->kernel->build_id.size)
		return notes_match(KERNEL_NOTES, dsos->kernel);
	return dsos->data->env.os_release && is_recorded_boot(dsos);
}

/* Return: where the running kernel has the module @name, or 0. */
static u64 module_address(const char *name)
{
	FILE *list = fopen("/proc/modules", "re");
	size_t length = strlen(name), capacity = 0;
	char *line = NULL;
	u64 address = 0;

	if (!list)
		return 0;
	while (getline(&line, &capacity, list) > 0)
		if (!strncmp(line, name, length) && line[length] == ' ')
			address = strtoull(strstr(line, " 0x") ?: "", NULL, 16);
	free(line);
	fclose(list);
	return address;
}

bool is_loaded_module(const struct dso *dso)
{
	const char *bracketed = dso->name + (*dso->name == '[');
	const char *name = intern_n(bracketed, strcspn(bracketed, "]"));

	if (module_address(name) != dso->state->base)
		return false;
	if (!dso->build_id.size)
		return is_recorded_boot(dso->state->dsos);
	return notes_match(intern_printf("/sys/module/%s/notes/.note.gnu.build-id", name), dso);
}

/* Return: what tells a file from earlier ones with its inode number, or 0 if that is unknown. */
static u32 generation_of(const char *path)
{
	int fd = open_regular(path);
	long generation = 0;

	if (fd < 0)
		return 0;
	if (ioctl(fd, FS_IOC_GETVERSION, &generation))
		generation = 0;
	close(fd);
	return generation;
}

static const char *doubt_inode(const struct inode *inode, const char *path,
			       const struct stat *status, enum host host)
{
	u32 generation = inode->generation ? generation_of(path) : 0;

	if (host == HOST_OTHER && !generation)
		return OTHER_HOST_DOUBT;
	/* An overlay file system may put the number of its layer in the upper half. */
	if ((u32)status->st_ino != (u32)inode->number ||
	    (generation && generation != inode->generation))
		return "another file has its name here";
	if (host == HOST_UNKNOWN && !generation &&
	    status->st_dev != makedev(inode->major, inode->minor))
		return UNKNOWN_HOST_DOUBT;
	return NULL;
}

/*
 * Return: the time of day after which a change to the binary's file makes it another one. Copying a
 * new build over a program keeps its inode, and may happen while the recording goes on.
 */
static u64 unchanged_since(const struct dso *dso)
{
	const struct perfdata *data = dso->state->dsos->data;
	u64 mapped = MAX(dso->state->first_mapped, data->env.recording_clock_ns);

	if (!data->timed || !data->env.wall_clock_ns)
		return data->written_ns;
	return MIN(perfdata_unix_ns(data, mapped), data->written_ns);
}

const char *doubt_file(const struct dso *dso, const char *path)
{
	const struct dsos *dsos = dso->state->dsos;
	const struct inode *inode = &dso->state->inode;
	enum host host = recording_host(dsos);
	const char *doubt = NULL;
	struct stat status;

	if (dso->build_id.size || stat(path, &status) || (host == HOST_NONE && !inode->number))
		return NULL;
	if (inode->number)
		doubt = doubt_inode(inode, path, &status, host);
	else if (host != HOST_THIS)
		doubt = host == HOST_OTHER ? OTHER_HOST_DOUBT : UNKNOWN_HOST_DOUBT;
	if (doubt)
		return doubt;
	/* A JIT compiler goes on adding to its map, but each boot gives out the same process ids. */
	if (dso->kind == DSO_JIT)
		return is_recorded_boot(dsos) ? NULL : "this machine has restarted since";
	return nanoseconds(status.st_ctim) > unchanged_since(dso) ? "it has changed since" : NULL;
}
