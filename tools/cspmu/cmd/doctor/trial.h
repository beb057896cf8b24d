/* SPDX-License-Identifier: GPL-2.0-only */
/* The self-check: moments of counting on each PMU. */
#ifndef CSPMU_CMD_DOCTOR_TRIAL_H
#define CSPMU_CMD_DOCTOR_TRIAL_H

#include "host/checks/host.h"
#include "metrics/plan.h"

#define TRIAL_MOST_EVENTS 3

/**
 * enum trial_kind - what a trial tests
 * @TRIAL_CYCLES: the cycle counter
 * @TRIAL_EVENT: an event counter, with a clock if the PMU has such an event, else with its traffic
 * @TRIAL_FILTER: a filter: the traffic of two halves of the ports, or sources, must add up to all
 * @TRIAL_KINDS: how many there are
 */
enum trial_kind {
	TRIAL_CYCLES,
	TRIAL_EVENT,
	TRIAL_FILTER,
	TRIAL_KINDS,
};

/**
 * enum trial_outcome - what a trial showed
 * @TRIAL_NOT_OFFERED: the PMU, or its driver, has no such event or filter
 * @TRIAL_PASSED: it works
 * @TRIAL_IDLE: nothing, since there was too little traffic
 * @TRIAL_BUSY: nothing, since others held the counters
 * @TRIAL_FAILED: it does not work, or could not be opened
 * @TRIAL_OUTCOMES: how many there are
 */
enum trial_outcome {
	TRIAL_NOT_OFFERED,
	TRIAL_PASSED,
	TRIAL_IDLE,
	TRIAL_BUSY,
	TRIAL_FAILED,
	TRIAL_OUTCOMES,
};

/**
 * struct trial - one group of events, counted for a moment
 * @outcome: what it showed
 * @event: the name of the event that they all count
 * @is_clock: that is a clock, which advances on an idle machine too
 * @error: the errno of the call that failed, or 0
 * @nr_events: how many there are; with a filter, the whole and then its halves
 * @counts: what they counted
 */
struct trial {
	enum trial_outcome outcome;
	const char *event;
	bool is_clock;
	int error;
	size_t nr_events;
	struct plan_count counts[TRIAL_MOST_EVENTS];
};

struct pmu_trials {
	struct trial of[TRIAL_KINDS];
};

/* Count on every PMU of this machine. The array follows host.pmus; free it. */
struct pmu_trials *trials_run(const struct host *host);

#endif
