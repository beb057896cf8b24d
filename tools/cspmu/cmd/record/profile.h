/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling what every CPU runs, on the clock of the counts. */
#ifndef CSPMU_CMD_RECORD_PROFILE_H
#define CSPMU_CMD_RECORD_PROFILE_H

#include "archiver.h"
#include "perfdata/writer.h"

struct profile;

/**
 * struct profile_options - how to sample
 * @hertz: samples a second on each CPU
 * @call_graph: with each sample, the callers that the frame pointers lead to
 * @archiver: is offered every binary that is mapped; or NULL
 */
struct profile_options {
	unsigned int hertz;
	bool call_graph;
	struct archiver *archiver;
};

/*
 * Describe the kernel and what is running, and follow the changes to that from now on. The samples
 * will be the file's next event, whose index is @event. NULL after a message.
 */
struct profile *profile_open(struct writer *writer, size_t event,
			     const struct profile_options *options);
void profile_free(struct profile *profile);

/* Start or stop taking samples. At first none are taken. */
void profile_switch(struct profile *profile, bool sampling);

/* A descriptor that is ready whenever the ring buffers, one for each CPU, are due to be drained. */
int profile_timer(const struct profile *profile);
/* Move what the ring buffers hold to the writer's records. */
void profile_drain(struct profile *profile, struct writer *writer);

/* How many samples were drained, and how many records the kernel had no room for. */
uint64_t profile_samples(const struct profile *profile);
uint64_t profile_lost(const struct profile *profile);

#endif
