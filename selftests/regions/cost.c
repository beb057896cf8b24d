// SPDX-License-Identifier: GPL-2.0-only
/*
 * cost PAIRS: time that many begins and ends of one region, and print the nanoseconds of a call.
 * While cspmu measures, go on with those of one bare read of each of its groups, their number, and
 * the process's resident KiB after the first thousand pairs and after all.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cspmu.h"

#define MOST_FILES 1024
#define FIRST_PAIRS 1000
#define MOST_BARE_PASSES 20000

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static double time_markers(long pairs)
{
	double start = now_ns();

	for (long i = 0; i < pairs; i++)
		if (cspmu_region_begin("solver step") || cspmu_region_end("solver step"))
			exit(1);
	return (now_ns() - start) / (2 * pairs);
}

static double time_reads(const int *groups, int count, long passes)
{
	double start = now_ns();
	uint64_t values[64];

	for (long i = 0; i < passes; i++)
		for (int j = 0; j < count; j++)
			if (read(groups[j], values, sizeof(values)) <= 0)
				exit(1);
	return (now_ns() - start) / passes;
}

static long resident_kib(void)
{
	int fd = open("/proc/self/statm", O_RDONLY);
	char text[128] = "", *resident;

	if (read(fd, text, sizeof(text) - 1) <= 0)
		exit(1);
	close(fd);
	strtol(text, &resident, 10);
	return strtol(resident, NULL, 10) * getpagesize() / 1024;
}

int main(int argc, char **argv)
{
	long pairs = argc > 1 ? strtol(argv[1], NULL, 10) : 1, first_kib, last_kib;
	int groups[MOST_FILES], count = 0;
	double call_ns;
	uint64_t id;

	time_markers(FIRST_PAIRS);
	resident_kib();
	first_kib = resident_kib();
	call_ns = time_markers(pairs);
	last_kib = resident_kib();
	/* The descriptors that the library has been given are the groups to compare with. */
	for (int fd = 0; getenv("CSPMU_REGIONS") && fd < MOST_FILES; fd++)
		if (!ioctl(fd, PERF_EVENT_IOC_ID, &id))
			groups[count++] = fd;
	printf("%.2f", call_ns);
	if (count)
		printf(" %.2f %d %ld %ld",
		       time_reads(groups, count,
				  pairs < MOST_BARE_PASSES ? pairs : MOST_BARE_PASSES),
		       count, first_kib, last_kib);
	putchar('\n');
	return 0;
}
