/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One measurement for all the ranks of a job on a node. When a launcher starts cspmu once for each
 * rank, the first to arrive measures. The others wait until it counts, and then run their
 * commands. The measurement lasts until all of those have ended, or until soon after one has failed.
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

#define RANK_VARIABLE_SIZE 127

/**
 * struct joined_rank - a rank that has joined another's measurement
 * @rank: its local rank
 * @socket: the name at which it met that rank
 * @variable: "NAME=VALUE" to put in its command's environment, or empty
 * @reports_failure: if its command fails, it must call ranks_report_failure() before it ends
 */
struct joined_rank {
	int rank;
	char socket[64];
	char variable[RANK_VARIABLE_SIZE];
	bool reports_failure;
};

/* Whether the launcher says that it has started several ranks on this node. */
bool ranks_are_several(void);
/* Whether it says that the job also has ranks on other nodes, which may share our folder. */
bool ranks_span_nodes(void);

/*
 * Find the other ranks that run @subcommand. Call it before opening any counter or file. A rank
 * that has joined gets *@joined. The rank that measures gets *@measured, once the others have arrived.
 */
enum rank_role ranks_join(const char *subcommand, struct ranks **measured,
			  struct joined_rank *joined);
/* Have the measurement end, and wait until its results are out. */
void ranks_report_failure(const struct joined_rank *joined);

/* Counting has begun: let the others run. @variable is region_server_variable(), or NULL. */
void ranks_start(struct ranks *ranks, const char *variable);

/* Call ranks_serve() whenever this descriptor, which may be -1, is readable. */
int ranks_fd(const struct ranks *ranks);
void ranks_serve(struct ranks *ranks);

/* Our own command has ended. If it failed, the measurement soon ends too, for the launcher to hear. */
void ranks_command_ended(struct ranks *ranks, int status);
/* Whether no rank is left to measure. @own_has_ended is about our own command. */
bool ranks_are_over(const struct ranks *ranks, bool own_has_ended);

/* This also lets the ranks that have failed end. */
void ranks_free(struct ranks *ranks);

#endif
