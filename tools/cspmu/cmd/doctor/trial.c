// SPDX-License-Identifier: GPL-2.0-only
/*
 * Running the self-check. No traffic can be made to order, so it tests only what must hold for any
 * traffic, and it takes only counters that nobody else is using.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/perf-abi.h"
#include "measure/group.h"
#include "trial.h"

#define TRIAL_US 100000
/* A group's counters are started and read one after another, and a burst can fall in between. */
#define FILTER_ATTEMPTS 3
#define LEAST_TRAFFIC 4096
#define EVERY_OTHER_BIT UINT64_C(0x5555555555555555)

static const char *clock_event(const struct cspmu_model *model)
{
	for (const struct cspmu_model_event *event = model->events; event->name; event++)
		if (strstr(event->name, "cycle") && event->code != model->cycles_code)
			return event->name;
	return NULL;
}

static const char *traffic_event(const struct cspmu_model *model)
{
	for (const struct cspmu_model_metric *metric = model->metrics ? model->metrics->metrics :
									NULL;
	     metric && metric->name; metric++)
		if (metric->formula == CSPMU_FORMULA_BANDWIDTH)
			return metric->terms[0];
	return NULL;
}

/* Filters that the whole PMU shares are left alone: they would make other users take turns. */
static bool select_half(struct cspmu_event *event, unsigned int half)
{
	const struct cspmu_pmu *pmu = cspmu_event_pmu(event);
	const struct cspmu_field *ports = cspmu_pmu_role(pmu, CSPMU_ROLE_PORTS);
	unsigned int sources = 0;

	if (ports)
		return !cspmu_event_set(event, ports->name, ports->max & EVERY_OTHER_BIT << half,
					NULL);
	for (const struct cspmu_model_field *f = cspmu_pmu_model(pmu)->fields; f->name; f++)
		if (f->role == CSPMU_ROLE_SOURCE &&
		    cspmu_event_set(event, f->name, sources++ % 2 == half, NULL))
			return false;
	return sources;
}

static bool add_config(const struct cspmu_event *event, struct trial *trial,
		       struct cspmu_config *configs)
{
	struct perf_event_attr attr;

	if (cspmu_event_attr(event, &attr, sizeof(attr), NULL))
		return false;
	configs[trial->nr_events++] =
		(struct cspmu_config){ { attr.config, attr.config1, attr.config2 } };
	return true;
}

/* Choose the events of a trial. Gives false if the PMU does not offer them. */
static bool choose(struct cspmu_event *event, enum trial_kind kind, struct trial *trial,
		   struct cspmu_config *configs)
{
	const struct cspmu_model *model = cspmu_pmu_model(cspmu_event_pmu(event));
	const char *clock = kind == TRIAL_CYCLES ? "cycles" :
			    kind == TRIAL_EVENT	 ? clock_event(model) :
						   NULL;

	trial->event = clock ?: traffic_event(model);
	trial->is_clock = clock;
	if (!trial->event || cspmu_event_apply(event, trial->event, NULL)) {
		if (kind != TRIAL_EVENT)
			return false;
		trial->event = "event=0";
		trial->is_clock = false;
	}
	if (!add_config(event, trial, configs))
		return false;
	for (unsigned int half = 0; kind == TRIAL_FILTER && half < 2; half++)
		if (!select_half(event, half) || !add_config(event, trial, configs))
			return false;
	return true;
}

static struct event_group *open_group(const struct cspmu_pmu *pmu, struct trial *trial,
				      const struct cspmu_config *configs)
{
	struct event_group *group;
	char cpu[32];
	int status = 0;

	if (cspmu_pmu_read(pmu, "cpumask", cpu, sizeof(cpu), NULL) <= 0) {
		trial->error = ENODEV;
		return NULL;
	}
	group = event_group_new(cspmu_pmu_type(pmu), (int)strtol(cpu, NULL, 10), trial->nr_events);
	for (size_t i = 0; !status && i < trial->nr_events; i++)
		status = event_group_add(group, &configs[i]);
	trial->error = -(status				   ?:
				 event_group_enable(group) ?:
							     event_group_read(group, trial->counts));
	/* A group that waits for counters would soon make their users take turns with it. */
	if (!trial->error && trial->counts->running_ns)
		return group;
	event_group_free(group);
	return NULL;
}

/* Gives the group if it is counting; otherwise the trial has its outcome. */
static struct event_group *start(struct cspmu_pmu *pmu, enum trial_kind kind, struct trial *trial)
{
	struct cspmu_event *event = cspmu_event_new(pmu, NULL);
	struct cspmu_config configs[TRIAL_MOST_EVENTS];
	struct event_group *group = NULL;

	*trial = (struct trial){};
	if (!event) {
		*trial = (struct trial){ TRIAL_FAILED, "event=0", .error = ENODEV };
	} else if (choose(event, kind, trial, configs)) {
		group = open_group(pmu, trial, configs);
		trial->outcome = trial->error ? TRIAL_FAILED : TRIAL_BUSY;
	}
	cspmu_event_free(event);
	return group;
}

/* A filter that is ignored makes the halves twice the whole, and one that passes nothing, zero. */
static enum trial_outcome judge_halves(const struct trial *trial)
{
	uint64_t whole = trial->counts[0].count;
	uint64_t halves = trial->counts[1].count + trial->counts[2].count;

	if (MAX(whole, halves) < LEAST_TRAFFIC)
		return TRIAL_IDLE;
	return MAX(whole, halves) - MIN(whole, halves) <= whole / 4 ? TRIAL_PASSED : TRIAL_FAILED;
}

static void finish(struct event_group *group, enum trial_kind kind, struct trial *trial)
{
	trial->error = -event_group_read(group, trial->counts);
	event_group_free(group);
	if (trial->error)
		trial->outcome = TRIAL_FAILED;
	else if (kind == TRIAL_FILTER)
		trial->outcome = judge_halves(trial);
	else if (trial->counts->count)
		trial->outcome = TRIAL_PASSED;
	else
		trial->outcome = trial->is_clock ? TRIAL_FAILED : TRIAL_IDLE;
}

static void run_round(const struct host *host, struct pmu_trials *trials, enum trial_kind kind,
		      bool only_failed)
{
	AUTO_FREE struct event_group **groups =
		xcalloc(host->nr_pmus, sizeof(struct event_group *));
	bool counting = false;

	for (size_t i = 0; i < host->nr_pmus; i++) {
		struct trial *trial = &trials[i].of[kind];

		if (!only_failed || (trial->outcome == TRIAL_FAILED && !trial->error))
			groups[i] = start(host->pmus[i], kind, trial);
		counting |= !!groups[i];
	}
	if (counting)
		usleep(TRIAL_US);
	for (size_t i = 0; i < host->nr_pmus; i++)
		if (groups[i])
			finish(groups[i], kind, &trials[i].of[kind]);
}

/* One kind at a time, so as to hold few counters. */
struct pmu_trials *trials_run(const struct host *host)
{
	struct pmu_trials *trials = xcalloc(host->nr_pmus, sizeof(*trials));

	for (enum trial_kind kind = 0; kind < TRIAL_KINDS; kind++)
		run_round(host, trials, kind, false);
	for (int attempt = 1; attempt < FILTER_ATTEMPTS; attempt++)
		run_round(host, trials, TRIAL_FILTER, true);
	return trials;
}
