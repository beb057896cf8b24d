/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile: how often each stack was sampled in some part of a recording. */
#ifndef REPORT_STACKS_PROFILE_H
#define REPORT_STACKS_PROFILE_H

#include "stacks/stacks.h"

/* The samples of one stack in the threads named @comm, which is pooled. */
struct stack_count {
	const char *comm;
	const struct stack *stack;
	u64 samples, period;
};

/**
 * struct profile - stacks with their counts; a zeroed one is empty
 * @counts: in order of appearance
 * @nr_counts: entries in @counts
 * @samples: the sum of their samples
 * @period: and of their periods
 * @incomplete: how many of @samples have a stack that lacks its outer end
 * @index: private
 */
struct profile {
	struct stack_count *counts;
	size_t nr_counts;
	u64 samples, period, incomplete;
	struct table index;
};

/* Fills profiles with the samples of one event that pass the filters. */
struct profiler;

/*
 * The event is the first one with samples of code that -e allows. If there is none, the profiles
 * stay empty. Return: the profiler, or NULL after a message.
 */
struct profiler *profiler_new(struct report *report);

/* Warns of incomplete stacks. The stacks of all its profiles end with it. */
void profiler_free(struct profiler *profiler);

/* Return: the event, or NULL. It has call chains if its sample_type has PERF_SAMPLE_CALLCHAIN. */
const struct event *profiler_event(const struct profiler *profiler);

/*
 * Takes any sample of the recording. Return: its stack, and in @comm its thread's name; NULL unless
 * it is of the event and passes the filters.
 */
const struct stack *profiler_stack(struct profiler *profiler, const struct sample *sample,
				   const char **comm);

/* Counts @sample in @profile, if profiler_stack() gives it a stack. */
void profiler_add(struct profiler *profiler, struct profile *profile, const struct sample *sample);

void profile_clear(struct profile *profile);

/* Prints one call graph of all the samples as -g asks, with the commands as outermost frames. */
void profile_print_graph(const struct profile *profile, const struct options *options);

/* Prints lines of "COMM;OUTERMOST;...;INNERMOST SAMPLES", after "ROOT;" unless @root is NULL. */
void profile_print_folded(const struct profile *profile, const char *root);

/* --folded for a whole recording. Return: 0, or -1 after a message. */
int folded_report(struct report *report);

#endif
