/* SPDX-License-Identifier: GPL-2.0-only */
/* Loading memory from many CPUs at once, and knowing to the byte how much was moved. */
#ifndef CSPMU_CMD_CALIBRATE_LOAD_H
#define CSPMU_CMD_CALIBRATE_LOAD_H

#include "common/util.h"

enum load_kind {
	LOAD_READ,
	LOAD_COPY,
	LOAD_KINDS,
};

/* One thread's CPU, and the NUMA node for its part of the buffer; -1 if there is only one node. */
struct load_place {
	int cpu;
	int node;
};

/**
 * struct load_result - what a load did
 * @read: bytes that the threads read
 * @written: bytes that they wrote
 * @ns: from their common start until the last one ended
 * @running_share: how much of their time the threads had a CPU, from 0 to 1
 */
struct load_result {
	uint64_t read;
	uint64_t written;
	uint64_t ns;
	double running_share;
};

struct load;

/* Make and fill a buffer of about @size bytes, in equal parts. NULL after printing why not. */
struct load *load_new(const struct load_place *places, size_t count, uint64_t size);
void load_free(struct load *load);
uint64_t load_size(const struct load *load);
/* Run for @ns, but at least once through the buffer. Returns an exit status. */
int load_run(struct load *load, enum load_kind kind, uint64_t ns, struct load_result *result);

#endif
