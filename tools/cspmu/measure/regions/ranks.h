/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One measurement for all the ranks of a job on a node. When a launcher starts cspmu once for each
 * rank, the first to arrive measures. The others wait until it counts, and then become their
 * commands. The measurement lasts until all of those have ended.
 *
 * Every function takes NULL for @ranks, which stands for a cspmu that is alone.
 */
#ifndef CSPMU_MEASURE_REGIONS_RANKS_H
#define CSPMU_MEASURE_REGIONS_RANKS_H

#include "common/util.h"

struct ranks;

/**
 * enum rank_role - what this cspmu is to do
 * @RANK_MEASURES: measure; it is alone, or the first rank on this node
 * @RANK_JOINED: another rank is measuring: only execute the command, if there is one
 * @RANK_FAILED: give up; the reason has been printed
 */
enum rank_role {
	RANK_MEASURES,
	RANK_JOINED,
	RANK_FAILED,
};

/* Whether the launcher says that it has started several ranks on this node. */
bool ranks_are_several(void);
/* Whether it says that the job also has ranks on other nodes, which may share our folder. */
bool ranks_span_nodes(void);

/*
 * Find the other ranks that run @subcommand. Call it before opening any counter or file. A rank
 * that has joined gets in *@variable what to put in its command's environment, as "NAME=VALUE", or
 * NULL. The rank that measures gets *@measured, once the others have arrived.
 */
enum rank_role ranks_join(const char *subcommand, struct ranks **measured, char **variable);

/* Counting has begun: let the others run. @variable is region_server_variable(), or NULL. */
void ranks_start(struct ranks *ranks, const char *variable);

/* Call ranks_serve() whenever this descriptor, which may be -1, is readable. */
int ranks_fd(const struct ranks *ranks);
void ranks_serve(struct ranks *ranks);

/* Our own command has ended. If it failed, the measurement soon ends too, for the launcher to hear. */
void ranks_command_ended(struct ranks *ranks, int status);
/* Whether the measurement should go on for the other ranks. */
bool ranks_are_running(const struct ranks *ranks);

void ranks_free(struct ranks *ranks);

#endif
