// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reading sysfs, or a copy of it that may be damaged in any way. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

static int fail_read(struct context *context, const char *path)
{
	return cspmu__fail(context, NOWHERE,
			   errno == ENOENT ? CSPMU_ERROR_NO_NAME : CSPMU_ERROR_SYSFS,
			   "cannot read %s: %m", path);
}

static int join(char *path, const char *top, const char *folder, const char *file)
{
	if (snprintf(path, PATH_MAX, "%s/%s%s", top, folder, file) < PATH_MAX)
		return 0;
	errno = ENAMETOOLONG;
	return -1;
}

/* Open @full, which is below @path. @top is -1, or a descriptor of @path that shortens the way. */
static int open_below(int top, const char *path, const char *full, int flags)
{
	/* A copy can hold a FIFO, which must not block us. */
	flags |= O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	return top < 0 ? open(full, flags) : openat(top, full + strlen(path) + 1, flags);
}

/* Read a file into FILE_SIZE bytes, and close it. @fd is -1 if it could not be opened. */
static ssize_t read_all(int fd, char *text)
{
	ssize_t length;
	int saved;

	if (fd < 0)
		return -1;
	length = read(fd, text, FILE_SIZE);
	saved = errno;
	close(fd);
	errno = saved;
	return length;
}

/*
 * Whether every CoreSight PMU of this machine belongs to our module, in this library's version. The
 * kernel's driver uses the same names, so it must not even be registered.
 */
bool cspmu__only_our_driver(void)
{
	static const char version[] = CSPMU_VERSION "\n";
	char text[FILE_SIZE];
	ssize_t length = read_all(open_below(-1, NULL, "/sys/module/cspmu/version", 0), text);

	return length == sizeof(version) - 1 && !memcmp(text, version, length) &&
	       access("/sys/bus/platform/drivers/arm-cs-arch-pmu", F_OK) && errno == ENOENT &&
	       !access("/sys/bus/platform/drivers/cspmu", F_OK);
}

/**
 * cspmu__read() - read a PMU's file as one line
 * @context: fails with CSPMU_ERROR_NO_NAME if the file is absent
 * @pmu: the PMU
 * @folder: "" or a folder with its slash
 * @file: the file
 * @text: FILE_SIZE bytes
 *
 * Return: its length, less any byte-order mark and closing white space.
 */
int cspmu__read(struct context *context, const struct cspmu_pmu *pmu, const char *folder,
		const char *file, char *text)
{
	char path[PATH_MAX];
	ssize_t length;

	if (!pmu->path)
		return cspmu__fail(context, NOWHERE, CSPMU_ERROR_NO_NAME,
				   "%s is offline, so it has no file %s%s", pmu->name, folder,
				   file);
	length = join(path, pmu->path, folder, file) ?:
			 read_all(open_below(pmu->folder, pmu->path, path, 0), text);
	if (length < 0)
		return fail_read(context, path);
	if (length == FILE_SIZE || memchr(text, '\0', length))
		return cspmu__fail(context, NOWHERE, CSPMU_ERROR_SYSFS,
				   "%s is damaged: it is not text of at most %d bytes", path,
				   FILE_SIZE - 1);
	while (length && strchr(" \t\r\n", text[length - 1]))
		length--;
	if (length >= 3 && !memcmp(text, "\xef\xbb\xbf", 3)) {
		length -= 3;
		memmove(text, text + 3, length);
	}
	text[length] = '\0';
	return length;
}

/* As cspmu__read(), for a file that its folder lists: its absence is damage too. Gives 0 or -1. */
int cspmu__read_listed(struct context *context, const struct cspmu_pmu *pmu, const char *folder,
		       const char *file, char *text)
{
	if (cspmu__read(context, pmu, folder, file, text) >= 0)
		return 0;
	context->code = CSPMU_ERROR_SYSFS;
	if (context->error)
		context->error->code = CSPMU_ERROR_SYSFS;
	return -1;
}

int cspmu__fail_damaged(struct context *context, const struct cspmu_pmu *pmu, const char *folder,
			const char *file, const char *text, const char *expected)
{
	struct substring shown = { text, strcspn(text, "\r\n") };

	return cspmu__fail(context, NOWHERE, CSPMU_ERROR_SYSFS,
			   "%s/%s%s is damaged: it holds \"%.*s%s\"; %s", pmu->path, folder, file,
			   SHOWN(shown), text[shown.length] ? "..." : "", expected);
}

/* Read a file that holds a number. @value stays as it is if the file is absent. */
int cspmu__read_number(struct context *context, const struct cspmu_pmu *pmu, const char *file,
		       unsigned int base, uint64_t max, int64_t *value)
{
	char text[FILE_SIZE];
	int length = cspmu__read(context, pmu, "", file, text);
	struct substring rest = { text, length };
	uint64_t number;

	if (length < 0)
		return context->code == CSPMU_ERROR_NO_NAME ? 0 : -1;
	if (cspmu__take_number(&rest, base, &number) || rest.length || number > max ||
	    hex_digit(text[0]) < 0)
		return cspmu__fail_damaged(context, pmu, "", file, text,
					   base == 16 ? "expected a hexadecimal number" :
							"expected a number");
	*value = number;
	return 0;
}

/* A copy can have a stray file where the PMUs' folders are. This keeps errno. */
static bool is_file(const char *path)
{
	int saved = errno;
	struct stat status;
	bool regular = !stat(path, &status) && S_ISREG(status.st_mode);

	errno = saved;
	return regular;
}

static DIR *open_folder(int top, const char *path, const char *full)
{
	int fd = open_below(top, path, full, O_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (fd >= 0 && !dir)
		close(fd);
	return dir;
}

/* Call @visit for each entry of @path/@folder that is not hidden, until one fails. */
int cspmu__each_file(struct context *context, int top, const char *path, const char *folder,
		     bool optional,
		     int (*visit)(struct context *context, void *data, const char *name),
		     void *data)
{
	char full[PATH_MAX];
	DIR *dir = join(full, path, folder, "") ? NULL : open_folder(top, path, full);
	struct dirent *entry;
	int status = 0;

	if (!dir && optional && (errno == ENOENT || is_file(path)))
		return 0;
	if (!dir)
		return cspmu__fail(context, NOWHERE, CSPMU_ERROR_SYSFS, "cannot read %s: %m", full);
	while (!status) {
		errno = 0;
		entry = readdir(dir);
		if (!entry) {
			status = errno ? fail_read(context, full) : 0;
			break;
		}
		if (entry->d_name[0] != '.')
			status = visit(context, data, entry->d_name);
	}
	closedir(dir);
	return status;
}

int cspmu_pmu_read(const struct cspmu_pmu *pmu, const char *file, char *text, size_t size,
		   struct cspmu_error *error)
{
	struct context context = { .error = error };
	char content[FILE_SIZE];
	int length = cspmu__read(&context, pmu, "", file, content);

	if (length < 0)
		return -1;
	if ((size_t)length >= size)
		return cspmu__fail(&context, NOWHERE, CSPMU_ERROR_LIMIT,
				   "%s/%s holds %d bytes, which do not fit in %zu", pmu->path, file,
				   length, size);
	memcpy(text, content, length + 1);
	return length;
}
