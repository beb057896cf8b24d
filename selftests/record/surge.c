// SPDX-License-Identifier: GPL-2.0-only
/*
 * surge PMU RECORDING: compute in calm(), then in flood(), which alone sends traffic, then in calm()
 * again. It starts once the recording exists. Each phase spans several intervals of it, however slow
 * the host is. Prints the bytes sent.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab.h"

#define INTERVALS 6
#define SIZE 256
#define BURST 1000

/* A macro, so that the time is spent in the function that uses it. */
#define COMPUTE(rounds)                                \
	for (int i = 0; i < (rounds); i++) {           \
		__asm__ __volatile__("" ::: "memory"); \
	}

static const char *recording;

static off_t recorded(void)
{
	struct stat status;

	return stat(recording, &status) ? 0 : status.st_size;
}

/* Gives 1 if the recording has grown since the last call. */
static int grown(void)
{
	static off_t size;
	off_t before = size;

	size = recorded();
	return size > before;
}

__attribute__((noipa)) static void calm(void)
{
	for (int intervals = 0; intervals < INTERVALS; intervals += grown())
		COMPUTE(2000000)
}

__attribute__((noipa)) static int64_t flood(const char *pmu)
{
	const struct lab_traffic traffic = { .size = SIZE, .write = true };
	int64_t sent = 0;

	for (int intervals = 0; intervals < INTERVALS; intervals += grown()) {
		if (lab_send(pmu, &traffic, BURST))
			return -1;
		sent += (int64_t)SIZE * BURST;
		COMPUTE(2000000)
	}
	return sent;
}

int main(int argc, char **argv)
{
	int64_t sent;

	if (argc != 3 || !lab_present())
		return 2;
	recording = argv[2];
	puts("ready");
	fflush(stdout);
	while (!recorded())
		usleep(10000);
	calm();
	sent = flood(argv[1]);
	calm();
	printf("%" PRId64 "\n", sent);
	return sent < 0;
}
