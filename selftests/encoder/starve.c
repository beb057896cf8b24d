// SPDX-License-Identifier: GPL-2.0-only
/*
 * starve SYSFS: fail each of the library's allocations in turn, and print how many there were. The
 * linker sends its calls here; LeakSanitizer judges what is left.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cspmu.h"

static long countdown;

typeof(malloc) __real_malloc;
typeof(calloc) __real_calloc;
typeof(reallocarray) __real_reallocarray;
typeof(strdup) __real_strdup;

#define FAILING(type, name, parameters, ...)                            \
	type __wrap_##name parameters                                   \
	{                                                               \
		return --countdown ? __real_##name(__VA_ARGS__) : NULL; \
	}

FAILING(void *, malloc, (size_t size), size)
FAILING(void *, calloc, (size_t count, size_t size), count, size)
FAILING(void *, reallocarray, (void *old, size_t count, size_t size), old, count, size)
FAILING(char *, strdup, (const char *text), text)

static bool work(const char *sysfs, struct cspmu_error *error)
{
	struct cspmu_set *set =
		sysfs ? cspmu_set_open(sysfs, error) : cspmu_set_open_board("tegra410", error);
	struct cspmu_list *list = cspmu_list_new();
	bool done = set && list &&
		    !cspmu_encode(set, "{nvidia_ucf/cycles/,nvidia_ucf/slc_wb/},nvidia_pcie_1//",
				  list, error) &&
		    cspmu_event_format(cspmu_list_event(list, 0), NULL, 0, error) > 0;

	if (done && cspmu_list_count(list) != 5)
		errx(1, "events were lost");
	if (set && !list)
		error->code = CSPMU_ERROR_MEMORY;
	cspmu_list_free(list);
	cspmu_set_free(set);
	return done;
}

static long starve(const char *sysfs)
{
	for (long nth = 1;; nth++) {
		struct cspmu_error error = {};
		bool done;

		countdown = nth;
		done = work(sysfs, &error);
		if (done && countdown > 0)
			return nth - 1;
		if (!done && error.code != CSPMU_ERROR_MEMORY)
			errx(1, "allocation %ld failed, and the result was: %s", nth,
			     error.message);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: starve SYSFS");
	printf("%ld\n", starve(argv[1]) + starve(NULL));
	return 0;
}
