/* SPDX-License-Identifier: GPL-2.0-only */
/* The checks that only doctor makes, since they count or run programs, and its report. */
#ifndef CSPMU_CMD_DOCTOR_EXAMINATION_H
#define CSPMU_CMD_DOCTOR_EXAMINATION_H

#include "cmd/calibrate/results.h"
#include "host/checks/checks.h"
#include "trial.h"

/**
 * struct examination - all that doctor has learned
 * @host: the machine
 * @findings: the answers of the checks
 * @trials: the self-check, or NULL if no event could be opened
 * @calibration: the formulas beside a known load; empty unless there is to be a report
 */
struct examination {
	struct host host;
	struct findings findings;
	struct pmu_trials *trials;
	struct calibration calibration;
};

/* The permission, and then whether the counters work. Gives whether this user may count. */
bool check_trials(const struct host *host, const struct pmu_trials *trials,
		  struct findings *findings);
/* Whether the formulas gave the bytes that a load moved. */
void check_formulas(const struct calibration *calibration, struct findings *findings);
/* @perf is a program to run, looked for in PATH. */
void check_perf(const struct host *host, const char *perf, struct findings *findings);

void bug_report_write(FILE *out, const struct examination *examination);

#endif
