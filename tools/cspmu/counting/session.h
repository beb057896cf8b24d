/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counting a plan, interval by interval, until a signal comes or a command ends.
 *
 *	struct session *session = session_open(target.plan, target.sysfs);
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
 * SIGCHLD, SIGPIPE and SIGXFSZ for good; the command does not inherit that.
 */
#ifndef CSPMU_SESSION_H
#define CSPMU_SESSION_H

#include <poll.h>

#include "metrics/plan.h"

/**
 * struct session_timing - when to wake; 0 is never
 * @interval_ns: at each multiple of this after the start; those that were missed are skipped
 * @duration_ns: end after this long
 * @intervals: end after this many intervals
 */
struct session_timing {
	uint64_t interval_ns;
	uint64_t duration_ns;
	uint64_t intervals;
};

/**
 * struct session_command - the user's command
 * @words: its name and arguments; there may be none
 * @divert_output: send its standard output to standard error, because our results go there
 */
struct session_command {
	char *const *words;
	bool divert_output;
};

/**
 * struct session_interval - the span since the previous read; arrays follow plan.events
 * @start_ns: when the session started, on CLOCK_MONOTONIC
 * @time_ns: when this span ended, since @start_ns
 * @counts: what each event counted in it
 * @sums: and since the start
 *
 * Event i is plan->events[i], whose PMU is plan->pmus[plan->events[i].pmu]: they hold the config
 * words and the type of its perf_event_attr.
 */
struct session_interval {
	uint64_t start_ns;
	uint64_t time_ns;
	const struct plan_count *counts;
	const struct plan_count *sums;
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

/* Open every group. @sysfs may be NULL. The plan must outlive the session. */
struct session *session_open(const struct plan *plan, const char *sysfs);
/* Begin the first interval, then start @command unless that is NULL or empty. Returns an exit status. */
int session_start(struct session *session, const struct session_timing *timing,
		  const struct session_command *command);
/* Sleep. @fds, which may be NULL, are polled as well and get their revents. */
enum session_wake session_wait(struct session *session, struct pollfd *fds, size_t nr_fds);
/* Never NULL: a group that cannot be read counts as not running. Valid until the next read. */
const struct session_interval *session_read(struct session *session);
/* The CPU on which an event was opened. */
int session_event_cpu(const struct session *session, size_t event);
/* Stop counting and wait for the command, which a limit of the timing ends. Returns its status. */
int session_close(struct session *session);

#endif
