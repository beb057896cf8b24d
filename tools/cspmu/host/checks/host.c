// SPDX-License-Identifier: GPL-2.0-only
/* Reading a machine's files, and finding its PMUs and their devices. */
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host.h"
#include "host/sysfs.h"

#define PLATFORM_DEVICES "/sys/bus/platform/devices"

#define FORMAT_PATH(buffer, format)                              \
	do {                                                     \
		va_list args;                                    \
		va_start(args, format);                          \
		vsnprintf(buffer, sizeof(buffer), format, args); \
		va_end(args);                                    \
	} while (0)

void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

void free_strings(void *pointer)
{
	sysfs_list_free(*(char ***)pointer);
}

static bool in_sysfs(const char *path)
{
	return !strncmp(path, "/sys/", strlen("/sys/"));
}

char *host_locate(const struct host *host, const char *path)
{
	if (in_sysfs(path))
		return xasprintf("%s%s", host->sysfs, path + strlen("/sys"));
	return host->root ? xasprintf("%s%s", host->root, path) : xstrdup("");
}

int64_t host_size(const struct host *host, const char *path)
{
	AUTO_FREE char *place = host_locate(host, path);
	struct stat status;

	return stat(place, &status) ? -1 : status.st_size;
}

bool host_has(const struct host *host, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	return host_size(host, path) >= 0;
}

char *host_read(const struct host *host, size_t *size, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	if (in_sysfs(path))
		return sysfs_read(host->sysfs, path + strlen("/sys/"), size);
	return host->root ? sysfs_read(host->root, path + strlen("/"), size) : NULL;
}

char *host_line(const struct host *host, const char *format, ...)
{
	char path[PATH_MAX], *text;

	FORMAT_PATH(path, format);
	text = host_read(host, NULL, "%s", path) ?: xstrdup("");
	text[strcspn(text, "\r\n")] = '\0';
	return text;
}

bool host_contains(const struct host *host, const char *path, const char *text)
{
	size_t size;
	AUTO_FREE char *data = host_read(host, &size, "%s", path);

	return data && memmem(data, size, text, strlen(text));
}

char **host_find_all(const struct host *host, const char *format, ...)
{
	char pattern[PATH_MAX], quoted[2 * PATH_MAX], **found;
	AUTO_FREE char *whole = NULL;
	const char *base, *kept;
	size_t length = 0;
	glob_t matches = {};

	FORMAT_PATH(pattern, format);
	base = in_sysfs(pattern) ? host->sysfs : host->root;
	kept = in_sysfs(pattern) ? "/sys" : "";
	if (!base || strlen(base) >= PATH_MAX)
		return xcalloc(1, sizeof(*found));
	for (const char *c = base; *c; c++) {
		if (strchr("*?[{}\\", *c))
			quoted[length++] = '\\';
		quoted[length++] = *c;
	}
	whole = xasprintf("%.*s%s", (int)length, quoted, pattern + strlen(kept));
	glob(whole, GLOB_BRACE, NULL, &matches);
	found = xcalloc(matches.gl_pathc + 1, sizeof(*found));
	for (size_t i = 0; i < matches.gl_pathc; i++)
		found[i] = xasprintf("%s%s", kept, matches.gl_pathv[i] + strlen(base));
	globfree(&matches);
	return found;
}

static bool is_pmu_device(const struct host *host, const char *name)
{
	AUTO_FREE char *modalias = NULL;

	if (!strncmp(name, KERNEL_DRIVER ".", strlen(KERNEL_DRIVER ".")))
		return true;
	modalias = host_line(host, PLATFORM_DEVICES "/%s/modalias", name);
	return strstr(modalias, "Carm,coresight-pmu");
}

static char *driver_of(const char *folder, const char *name)
{
	AUTO_FREE char *link = xasprintf("%s/%s/driver", folder, name);
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof(target) - 1) < 0)
		return xstrdup("");
	return xstrdup(basename(target));
}

static void find_devices(struct host *host)
{
	char *folder AUTO_FREE = host_locate(host, PLATFORM_DEVICES);
	char **names AUTO_FREE_ALL = sysfs_list(folder, ".");

	for (char **name = names; *name; name++)
		if (is_pmu_device(host, *name))
			*ARRAY_APPEND(host->devices, host->nr_devices) =
				(struct host_device){ xstrdup(*name), driver_of(folder, *name) };
}

static void find_pmus(struct host *host)
{
	host->set = cspmu_set_open(host->live ? NULL : host->sysfs, NULL);
	for (size_t i = 0; host->set && i < cspmu_set_count(host->set); i++) {
		struct cspmu_pmu *pmu = cspmu_set_pmu(host->set, i);

		if (cspmu_pmu_is_coresight(pmu) && !cspmu_pmu_identify(pmu, NULL))
			*ARRAY_APPEND(host->pmus, host->nr_pmus) = pmu;
	}
}

void host_open(struct host *host, const char *root, const char *sysfs)
{
	struct utsname names;

	if (sysfs && !strcmp(sysfs, "/sys"))
		sysfs = NULL;
	*host = (struct host){ .live = !root && !sysfs };
	if (root || !sysfs)
		host->root = xstrdup(root ?: "");
	host->sysfs = sysfs ? xstrdup(sysfs) : xasprintf("%s/sys", host->root);
	if (host->live && !uname(&names)) {
		host->release = xstrdup(names.release);
		host->architecture = xstrdup(names.machine);
	} else {
		host->release = host_line(host, "/proc/sys/kernel/osrelease");
		host->architecture = host_line(host, "/proc/sys/kernel/arch");
	}
	find_devices(host);
	find_pmus(host);
}

void host_close(struct host *host)
{
	for (size_t i = 0; i < host->nr_devices; i++) {
		free(host->devices[i].name);
		free(host->devices[i].driver);
	}
	free(host->devices);
	free(host->pmus);
	cspmu_set_free(host->set);
	free(host->architecture);
	free(host->release);
	free(host->sysfs);
	free(host->root);
}

size_t host_bound(const struct host *host, const char *driver)
{
	size_t count = 0;

	for (size_t i = 0; i < host->nr_devices; i++)
		count += !strcmp(host->devices[i].driver, driver);
	return count;
}

/* Only our driver gives a PMU caps/. A copy of /sys may have the PMUs and not their devices. */
bool host_kernel_driver_owns(const struct host *host)
{
	if (host->nr_devices || !host->nr_pmus)
		return host_bound(host, KERNEL_DRIVER);
	return !host_has(host, "/sys/bus/event_source/devices/%s/caps",
			 cspmu_pmu_name(host->pmus[0]));
}

size_t host_count(const struct host *host, bool (*test)(const struct cspmu_pmu *pmu))
{
	size_t count = 0;

	for (size_t i = 0; i < host->nr_pmus; i++)
		count += test(host->pmus[i]);
	return count;
}

const struct cspmu_pmu *host_first(const struct host *host,
				   bool (*test)(const struct cspmu_pmu *pmu))
{
	for (size_t i = 0; i < host->nr_pmus; i++)
		if (test(host->pmus[i]))
			return host->pmus[i];
	return NULL;
}

const struct cspmu_chip *host_pmu_chip(const struct cspmu_pmu *pmu)
{
	const struct cspmu_model *model = cspmu_pmu_model(pmu);
	const struct cspmu_chip *chip = model ? cspmu_model_chip(model) : NULL;

	return chip == &cspmu_generic ? NULL : chip;
}
