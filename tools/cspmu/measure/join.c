// SPDX-License-Identifier: GPL-2.0-only
/* The course of a rank that leaves the measuring to another on its node. */
#include <stdlib.h>

#include "common/message.h"
#include "regions/ranks.h"
#include "session.h"
#include "signals.h"

/* Stay as the command's parent, so that the launcher hears of a failure only once the results are out. */
static int supervise(const struct joined_rank *joined, char *const *words,
		     struct job_setting *setting)
{
	struct signals signals;
	struct job job;
	int status;

	if (!signals_open(&signals))
		return EXIT_FAILED;
	setting->blocked = signals_catch(&signals, true);
	job_prepare(&job, words[0]);
	status = job_start(&job, words, setting);
	signals_wait_for_job(&signals, &job, false);
	if (status || job.status)
		ranks_report_failure(joined);
	if (status)
		return status;
	job_end_alike(&job);
}

int session_join_ranks(const char *subcommand, struct session_command *command)
{
	struct job_setting setting = { .divert_output = command->divert_output };
	struct joined_rank joined;
	enum rank_role role = ranks_join(subcommand, &command->ranks, &joined);

	if (role != RANK_JOINED)
		return role == RANK_MEASURES ? EXIT_DONE : EXIT_FAILED;
	if (!command->words[0])
		exit(EXIT_DONE);
	setting.variable = *joined.variable ? joined.variable : NULL;
	exit(joined.reports_failure ? supervise(&joined, command->words, &setting) :
				      job_execute(command->words, &setting));
}
