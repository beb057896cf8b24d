/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counting a plan, interval by interval, until a command ends or, without one, a signal comes. A
 * command that goes on after such a signal is measured until a second one.
 *
 *	struct session *session = session_open(request.plan, request.sysfs);
 *
 *	if (!session || session_start(session, &timing, &command))
 *		...
 *	do {
 *		wake = session_wait(session, NULL, 0);
 *		interval = session_read(session);
 *		metric_table_update(table, interval->counts);
 *	} while (wake != SESSION_END);
 *	return session_close(session);
 *
 * Failures have been printed, with their diagnosis. session_start() blocks SIGINT, SIGTERM, SIGHUP,
 * SIGCHLD, SIGPIPE and SIGXFSZ for good, and with a command every signal that is passed on to it.
 * The command does not inherit that.
 *
 * The counters run from session_open() to session_close(). -D and --control only choose which of
 * their counts and times go into the intervals.
 */
#ifndef CSPMU_MEASURE_SESSION_H
#define CSPMU_MEASURE_SESSION_H

#include <poll.h>

#include "metrics/regions.h"
#include "regions/ranks.h"

/**
 * struct session_timing - when to count and when to wake; 0 is never
 * @interval_ns: at each multiple of this after the start; those that were missed are skipped
 * @duration_ns: end after this long
 * @intervals: end after this many intervals
 * @switches_ns: rising times after session_start() at which counting goes on, off, on and so forth.
 *	The first is a delay: the session's clock starts there. If the last is an off, it is the end.
 * @nr_switches: how many
 * @disabled: count nothing until @control says so
 * @control: the argument of --control, or NULL
 * @ignores_stop: only answer its command "stop", as perf stat does
 * @signal_wait_ns: end this long after a signal that asks the command to end, even if it goes on
 */
struct session_timing {
	uint64_t interval_ns;
	uint64_t duration_ns;
	uint64_t intervals;
	uint64_t *switches_ns;
	size_t nr_switches;
	bool disabled;
	const char *control;
	bool ignores_stop;
	uint64_t signal_wait_ns;
};

/**
 * struct session_command - the user's command
 * @words: its name and arguments; there may be none
 * @divert_output: send its standard output to standard error, because our results go there
 * @regions: measure the regions that it marks
 * @ranks: set by session_join_ranks(); the session that is started with it frees it
 */
struct session_command {
	char *const *words;
	bool divert_output;
	bool regions;
	struct ranks *ranks;
};

/**
 * struct session_interval - the span since the previous read; arrays follow plan.events
 * @start_ns: when the session started, after any delay, on CLOCK_MONOTONIC
 * @time_ns: when this span ended, since @start_ns
 * @unix_ns: the same moment, since 1970
 * @counts: what each event counted in it. Its times leave out what was disabled, so they may be 0.
 * @sums: and since the start
 * @regions: the regions in which anything happened in it; never NULL
 *
 * Event i is plan->events[i], whose PMU is plan->pmus[plan->events[i].pmu]: they hold the config
 * words and the type of its perf_event_attr.
 */
struct session_interval {
	uint64_t start_ns;
	uint64_t time_ns;
	uint64_t unix_ns;
	const struct plan_count *counts;
	const struct plan_count *sums;
	const struct regions *regions;
};

/**
 * enum session_wake - why session_wait() returned
 * @SESSION_TICK: an interval has ended
 * @SESSION_END: the last one has: by a signal, the command's end or a limit of the timing
 * @SESSION_OTHER: one of the caller's descriptors is ready, or its signal handler has run
 */
enum session_wake {
	SESSION_TICK,
	SESSION_END,
	SESSION_OTHER,
};

struct session;

/*
 * Under a launcher that starts several ranks on this node, only one measures, and this returns there
 * with an exit status. Every other rank runs its command here, and exits. Call it before opening
 * any counter or file, with the rest of @command filled in.
 */
int session_join_ranks(const char *subcommand, struct session_command *command);
/* Open every group. @sysfs may be NULL. The plan must outlive the session. */
struct session *session_open(const struct plan *plan, const char *sysfs);
/*
 * Have @tell called whenever -D or --control switches all counting on or off, before the sender of
 * the command gets its answer; the time is on CLOCK_MONOTONIC. session_start() calls it with the first
 * state, before the command runs.
 */
void session_on_switch(struct session *session,
		       void (*tell)(void *context, bool enabled, uint64_t time_ns), void *context);
/*
 * Begin the first interval, then start @command unless that is NULL or empty. Returns an exit status.
 * After session_finish(), this begins another run, whose sums start from 0.
 */
int session_start(struct session *session, const struct session_timing *timing,
		  const struct session_command *command);
/* Sleep. @fds, which may be NULL, are polled as well and get their revents. */
enum session_wake session_wait(struct session *session, struct pollfd *fds, size_t nr_fds);
/* Never NULL: a group that cannot be read counts as not running. Valid until the next read. */
const struct session_interval *session_read(struct session *session);
/* The CPU on which an event was opened. */
int session_event_cpu(const struct session *session, size_t event);
/* Whether a signal has come that asks a program to end. */
bool session_interrupted(const struct session *session);
/*
 * Wait for the command, which a limit of the timing or "stop" ends, and return its status. Have the
 * results out before: a rank that has failed now ends, and its launcher may then kill us.
 */
int session_finish(struct session *session);
/* Stop counting for good. If the command is to be ended, also session_finish(). */
void session_stop(struct session *session);
/* Do both, and free the session. Returns the command's status. */
int session_close(struct session *session);

#endif
