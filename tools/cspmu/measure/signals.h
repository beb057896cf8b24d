/* SPDX-License-Identifier: GPL-2.0-only */
/* The signals that come during a measurement: they are read from a descriptor, and held for the job. */
#ifndef CSPMU_MEASURE_SIGNALS_H
#define CSPMU_MEASURE_SIGNALS_H

#include "job.h"

/**
 * struct signals - see signals_open()
 * @fd: readable when one has come, or -1
 * @interrupted_ns: when one first asked the program to end, on CLOCK_MONOTONIC; or 0
 */
struct signals {
	int fd;
	uint64_t interrupted_ns;
};

/* Returns false after printing why not. No signal is caught yet. */
bool signals_open(struct signals *signals);
/*
 * Block and catch those that end a measurement, for good; @for_job adds all that a job may be sent.
 * Returns the signals that were blocked before the program's first call, which a job must inherit.
 */
const sigset_t *signals_catch(const struct signals *signals, bool for_job);
/* Hold those that have come for @job, if it runs. Returns one that asks a program to end, or 0. */
int signals_take(struct signals *signals, struct job *job);
/* Pass them on until @job has ended or, if @may_abandon, until one asks a program to end. */
void signals_wait_for_job(struct signals *signals, struct job *job, bool may_abandon);
void signals_close(struct signals *signals);

#endif
