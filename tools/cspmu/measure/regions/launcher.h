/* SPDX-License-Identifier: GPL-2.0-only */
/* What Open MPI, MPICH and Slurm tell a rank about itself, in its environment. */
#ifndef CSPMU_MEASURE_REGIONS_LAUNCHER_H
#define CSPMU_MEASURE_REGIONS_LAUNCHER_H

#include "common/util.h"

/**
 * struct local_rank - this process among the ranks of its job on this node
 * @rank: its number among them, or -1 if no launcher started it
 * @count: how many there are, or -1 if the launcher does not say
 * @spans_nodes: the job has ranks on other nodes too
 * @needs_stand_in: see stand-in.h. Slurm would kill a measurement that outlasted the node's ranks.
 * @ends_failed_job: when a rank fails, the launcher kills the others and drops their output
 * @job: a hash that they share, and other jobs do not
 * @pmi_fd: the connection to MPICH's launcher that it has inherited, or -1
 */
struct local_rank {
	int rank;
	int count;
	bool spans_nodes;
	bool needs_stand_in;
	bool ends_failed_job;
	uint64_t job;
	int pmi_fd;
};

struct local_rank launcher_local_rank(void);

#endif
