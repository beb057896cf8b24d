/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A process that the launcher takes for the rank, so that the rank can end before the measurement.
 *
 * Open MPI learns that a rank has left without MPI_Finalize() only when its process ends. Until then
 * the other ranks wait for that rank, while its cspmu waits for them.
 */
#ifndef CSPMU_MEASURE_REGIONS_STAND_IN_H
#define CSPMU_MEASURE_REGIONS_STAND_IN_H

#include <sys/types.h>

#include "peers.h"

/*
 * Fork, and return the parent's pid in the child, or -1 with errno set. The parent closes @peers,
 * passes every signal on, and ends when and as the child does.
 */
pid_t stand_in_start(struct peers *peers);
/* Have it end now, with status 0. */
void stand_in_dismiss(pid_t stand_in);

#endif
