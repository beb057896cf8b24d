/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling what every CPU runs, on the clock of the counts. */
#ifndef RECORD_PROFILE_H
#define RECORD_PROFILE_H

#include "writer.h"

struct profile;

/* Start sampling, as the file's next event, whose index is @event. NULL after a message. */
struct profile *profile_start(struct writer *writer, size_t event, unsigned int hertz);
void profile_free(struct profile *profile);

/* A descriptor that is ready whenever the ring buffers, one for each CPU, are due to be drained. */
int profile_timer(const struct profile *profile);
/* Move what the ring buffers hold to the writer's records. */
void profile_drain(struct profile *profile, struct writer *writer);

/* How many samples were drained, and how many records the kernel had no room for. */
uint64_t profile_samples(const struct profile *profile);
uint64_t profile_lost(const struct profile *profile);

#endif
