// SPDX-License-Identifier: GPL-2.0-only
/* What the self-check showed about the counters, and what it could not show. */
#include <errno.h>
#include <string.h>

#include "examination.h"

static const struct {
	const char *check;
	const char *passed;
	const char *failed;
	const char *symptom;
} wordings[TRIAL_KINDS] = {
	[TRIAL_CYCLES] = { "counting", "cycles were counted", "did not count cycles",
			   "its cycle counter stands still" },
	[TRIAL_EVENT] = { "events", "an ordinary event was counted",
			  "did not count an ordinary event",
			  "a clock on an event counter stands still" },
	[TRIAL_FILTER] = { "filters", "a filter split the traffic correctly",
			   "did not filter correctly",
			   "the two halves of its traffic do not add up to the whole" },
};

static const char *symptom(const struct trial *trial, enum trial_kind kind)
{
	if (trial->error == ENODEV)
		return "it is gone, or all its CPUs are offline";
	return trial->error ? strerror(trial->error) : wordings[kind].symptom;
}

static void check_kind(const struct host *host, const struct pmu_trials *trials,
		       enum trial_kind kind, struct findings *findings)
{
	size_t tally[TRIAL_OUTCOMES] = {}, first = 0, tried;
	char idle[64] = "", busy[64] = "";

	for (size_t i = 0; i < host->nr_pmus; i++)
		if (!tally[trials[i].of[kind].outcome]++ &&
		    trials[i].of[kind].outcome == TRIAL_FAILED)
			first = i;
	tried = host->nr_pmus - tally[TRIAL_NOT_OFFERED];
	if (tally[TRIAL_FAILED]) {
		found_fault(
			findings, wordings[kind].check,
			tally[TRIAL_FAILED] == host->nr_pmus ? FINDING_PROBLEM : FINDING_WARNING,
			"self-check-failed", SEND_REPORT, "%zu of %zu PMUs %s, such as %s: %s",
			tally[TRIAL_FAILED], tried, wordings[kind].failed,
			cspmu_pmu_name(host->pmus[first]), symptom(&trials[first].of[kind], kind));
		return;
	}
	if (tally[TRIAL_IDLE])
		snprintf(idle, sizeof(idle), "; %zu had no traffic to test with",
			 tally[TRIAL_IDLE]);
	if (tally[TRIAL_BUSY])
		snprintf(busy, sizeof(busy), "; %zu had no free counter to test with",
			 tally[TRIAL_BUSY]);
	if (tried)
		found_ok(findings, wordings[kind].check, "%s on %zu of %zu PMUs%s%s",
			 wordings[kind].passed, tally[TRIAL_PASSED], tried, idle, busy);
}

bool check_trials(const struct host *host, const struct pmu_trials *trials,
		  struct findings *findings)
{
	int refusal = 0;

	for (size_t i = 0; i < host->nr_pmus; i++)
		for (enum trial_kind kind = 0; kind < TRIAL_KINDS; kind++)
			if (trials[i].of[kind].error == EACCES || trials[i].of[kind].error == EPERM)
				refusal = trials[i].of[kind].error;
	check_permission(host, refusal, findings);
	for (enum trial_kind kind = 0; !refusal && kind < TRIAL_KINDS; kind++)
		check_kind(host, trials, kind, findings);
	return !refusal;
}

void check_formulas(const struct calibration *calibration, struct findings *findings)
{
	size_t differing = count_verdicts(calibration, VERDICT_DIFFERS);

	if (differing)
		found_fault(
			findings, "formulas", FINDING_WARNING, "formula-mismatch",
			"if the machine was idle, attach this report to a bug report",
			"in %zu of %zu comparisons, the bytes counted were not those that a load moved",
			differing, calibration->nr_formulas);
	else if (calibration->nr_formulas)
		found_ok(
			findings, "formulas",
			"in %zu of %zu comparisons, the bytes counted were those that a load moved",
			count_verdicts(calibration, VERDICT_AGREES), calibration->nr_formulas);
}
