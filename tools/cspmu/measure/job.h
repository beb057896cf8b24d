/* SPDX-License-Identifier: GPL-2.0-only */
/* The user's command while it runs, and the signals that are meant for it. */
#ifndef CSPMU_MEASURE_JOB_H
#define CSPMU_MEASURE_JOB_H

#include <signal.h>
#include <sys/resource.h>

#include "common/util.h"

/* How long a signal is held: its sender may be going through the job's processes one by one. */
#define JOB_SIGNAL_DELAY_MS 100

/**
 * struct job - see job_prepare()
 * @name: the command's first word
 * @pid: its process, or 0 if it is not running
 * @status: once it has ended, its exit status as a shell gives it
 * @fatal_signal: and the signal that killed it, or 0
 * @signals_due_ns: when to call job_pass_signals(), on CLOCK_MONOTONIC; 0 if none is held
 * @held: the signals that wait for that
 * @witness: a process that shows which of them the job got too, or 0
 * @witness_input: the pipe that keeps it alive
 */
struct job {
	const char *name;
	pid_t pid;
	int status;
	int fatal_signal;
	uint64_t signals_due_ns;
	sigset_t held;
	pid_t witness;
	int witness_input;
};

/**
 * struct job_setting - what the command inherits
 * @variable: "NAME=VALUE" to put in its environment, or NULL
 * @blocked: its blocked signals
 * @files: its limit on open files, or NULL for ours
 * @divert_output: its standard output is our standard error
 */
struct job_setting {
	const char *variable;
	const sigset_t *blocked;
	const struct rlimit *files;
	bool divert_output;
};

/* The part of the start that need not be in the measured time. job_start() must follow. */
void job_prepare(struct job *job, const char *name);
/* Returns an exit status, and has printed the reason for a failure. */
int job_start(struct job *job, char *const *words, const struct job_setting *setting);
/* Become the command instead; @setting's signals and limit are not used. Returns only on failure. */
int job_execute(char *const *words, const struct job_setting *setting);
/* Whether it has ended since the last call. */
bool job_has_ended(struct job *job);
/* End this process as the job has ended, by the same signal or with the same status. */
__attribute__((noreturn)) void job_end_alike(const struct job *job);
/* Stop looking after a job that still runs, because of the signal @number. */
void job_abandon(struct job *job, int number);

/* We have got a signal. Hold it until it is clear whether the job has got it too. */
void job_hold_signal(struct job *job, int number);
/* Send the job each held signal that it has not got. */
void job_pass_signals(struct job *job);

#endif
