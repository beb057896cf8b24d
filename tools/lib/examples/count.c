// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Encode an event with libcspmu and count it with libperf, on every PMU that matches:
 *
 *	cc count.c $(pkg-config --cflags --libs libcspmu) -lperf
 *	sudo ./a.out nvidia_pcie/rd_bytes,ports=0-1/ 'sleep 1'
 */
#include <cspmu.h>
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct perf_evsel *start(const struct cspmu_event *event)
{
	struct perf_event_attr attr;
	struct cspmu_error error;
	struct perf_cpu_map *cpus;
	struct perf_evsel *evsel;
	char cpumask[64];
	int status;

	/* These PMUs belong to no task. Each is served by one CPU, which sysfs names. */
	if (cspmu_event_attr(event, &attr, sizeof(attr), &error) ||
	    cspmu_pmu_read(cspmu_event_pmu(event), "cpumask", cpumask, sizeof(cpumask), &error) < 0)
		errx(1, "%s", error.message);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	cpus = perf_cpu_map__new(cpumask);
	evsel = perf_evsel__new(&attr);
	if (!cpus || !evsel)
		errx(1, "out of memory");
	status = perf_evsel__open(evsel, cpus, NULL);
	if (status)
		errx(1, "cannot open %s: %s", cspmu_event_text(event), strerror(-status));
	perf_cpu_map__put(cpus);
	return evsel;
}

static void finish(const struct cspmu_event *event, struct perf_evsel *evsel)
{
	struct perf_counts_values count;

	if (perf_evsel__read(evsel, 0, 0, &count))
		errx(1, "cannot read %s", cspmu_event_text(event));
	printf("%s %" PRIu64 "%s\n", cspmu_pmu_name(cspmu_event_pmu(event)), count.val,
	       count.run < count.ena ? " (counted for only part of the time)" : "");
	perf_evsel__close(evsel);
	perf_evsel__delete(evsel);
}

int main(int argc, char **argv)
{
	struct cspmu_error error = { .message = "out of memory" };
	struct cspmu_set *set = cspmu_set_open(NULL, &error);
	struct cspmu_list *list = cspmu_list_new();
	struct perf_evsel **evsels;
	int status;

	if (argc != 3)
		errx(2, "usage: %s EVENT COMMAND", argv[0]);
	if (!set || !list || cspmu_encode(set, argv[1], list, &error))
		errx(1, "%s", error.message);
	for (size_t i = 0; cspmu_list_warning(list, i); i++)
		warnx("%s", cspmu_list_warning(list, i)->message);
	evsels = calloc(cspmu_list_count(list), sizeof(*evsels));
	if (!evsels)
		errx(1, "out of memory");

	for (size_t i = 0; i < cspmu_list_count(list); i++)
		evsels[i] = start(cspmu_list_event(list, i));
	status = system(argv[2]);
	for (size_t i = 0; i < cspmu_list_count(list); i++)
		finish(cspmu_list_event(list, i), evsels[i]);

	free(evsels);
	cspmu_list_free(list);
	cspmu_set_free(set);
	return !!status;
}
