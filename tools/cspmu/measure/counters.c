// SPDX-License-Identifier: GPL-2.0-only
/* Opening a plan's groups, and turning their readings into counts for each interval. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "counters.h"
#include "cspmu-tools.h"
#include "host/checks/diagnosis.h"
#include "host/descriptors.h"
#include "host/sysfs.h"
#include "reading.h"

/* The trial for the number of counters stops here, since no plan has a larger group. */
#define MOST_TRIED 32

#define NO_CPU (-1)
#define NOT_ONE_CPU (-2)

/* After a longer pause, the groups that were read before it are out of date. */
#define LONG_PAUSE_NS (5 * NS_PER_MS)
#define MOST_PASSES 3
/* How long to wait for groups that are on their way to another CPU, and how often to look. */
#define MOST_MOVE_NS (10 * NS_PER_S)
#define MOVE_POLL_US 1000

/**
 * struct open_group - one group of the plan
 * @group: NULL while its PMU has no CPU
 * @first: its leader, as an index in plan.events
 * @size: how many events it has
 * @cpu: where it was opened
 * @runs_on: see &struct plan_pmu
 * @stopped: it will count no more, and must be opened again
 * @previous: the reading at the start of the interval
 * @current: the latest
 */
struct open_group {
	struct event_group *group;
	size_t first;
	size_t size;
	int cpu;
	bool runs_on;
	bool stopped;
	struct reading previous;
	struct reading current;
};

struct counters {
	const struct plan *plan;
	const char *sysfs;
	struct open_group *groups;
	size_t nr_groups;
};

/* With @check_type, a PMU that has been registered anew has no CPU: its type may be another's. */
static int serving_cpu(const char *sysfs, const struct plan_pmu *pmu, bool check_type)
{
	char *folder = xasprintf("%s/bus/event_source/devices/%s", sysfs ?: "/sys", pmu->name);
	struct id_list cpus = {};
	int cpu = NOT_ONE_CPU;

	if (check_type && sysfs_number(folder, "type", -1) != pmu->type)
		cpu = NO_CPU;
	else if (sysfs_ids(folder, "cpumask", &cpus) && cpus.count <= 1)
		cpu = cpus.count ? cpus.ids[0] : NO_CPU;
	id_list_free(&cpus);
	free(folder);
	return cpu;
}

/* Returns 0, or an errno and the event that was refused. */
static int open_on(const struct plan *plan, struct open_group *open, int cpu, size_t *refused)
{
	int error = 0;

	open->cpu = cpu;
	open->group =
		event_group_new(plan->pmus[plan->events[open->first].pmu].type, cpu, open->size);
	for (size_t i = open->first; !error && i < open->first + open->size; i++) {
		*refused = i;
		error = -event_group_add(open->group, &plan->events[i].config);
	}
	if (error) {
		event_group_free(open->group);
		open->group = NULL;
	}
	return error;
}

static int say_refused(const struct plan *plan, size_t refused, int error)
{
	const struct plan_event *event = &plan->events[refused];

	if (descriptors_shortage(error))
		return fail("cannot open %zu events, each of which is an open file: %s",
			    plan->nr_events, descriptors_shortage(error));
	if (error == EINVAL && !event->leads)
		return fail(
			"cannot add %s to its group: the group needs more counters than the PMU has, or its filters conflict",
			event->text);
	if (error == EINVAL)
		return fail("the driver of %s refuses %s; \"cspmu list\" shows what it offers",
			    plan->pmus[event->pmu].name, event->text);
	return fail("cannot open %s (%s): %s", event->text, strerror(error),
		    diagnose_failure(error));
}

/* @cpu is the PMU's CPU as last seen, which can go offline at any moment. */
static int open_group(struct counters *counters, struct open_group *open, int *cpu)
{
	const struct plan *plan = counters->plan;
	const struct plan_pmu *pmu = &plan->pmus[plan->events[open->first].pmu];
	size_t refused = open->first;
	int error = 0, tried;

	do {
		tried = *cpu;
		if (tried >= 0) {
			error = open_on(plan, open, tried, &refused);
			if (!error)
				return EXIT_DONE;
		}
		errno = 0;
		*cpu = serving_cpu(counters->sysfs, pmu, false);
		if (*cpu == NOT_ONE_CPU && descriptors_shortage(errno))
			return say_refused(plan, refused, errno);
	} while (*cpu >= 0 && *cpu != tried);

	if (*cpu == NOT_ONE_CPU)
		return fail(
			"%s is not served by one CPU, as a CoreSight PMU is; use perf stat for %s",
			pmu->name, plan->events[open->first].name);
	if (*cpu != NO_CPU)
		return say_refused(plan, refused, error);
	warning("%s counts nothing while its CPUs are offline", pmu->name);
	return EXIT_DONE;
}

/*
 * Begin a group's first span. This follows its opening at once: perf can drop a request that meets
 * a move to another CPU, and our driver holds a move back only for groups that are new.
 */
static int enable(struct open_group *open)
{
	int error;

	memset(open->previous.counts, 0, open->size * sizeof(struct plan_count));
	open->previous.earliest_ns = reading_clock_ns();
	error = open->group ? -event_group_enable(open->group) : 0;
	open->previous.latest_ns = reading_clock_ns();
	return error;
}

static int open_groups(struct counters *counters)
{
	const struct plan *plan = counters->plan;
	int cpu = NO_CPU, error;

	for (size_t first = 0; first < plan->nr_events; first += plan_group_size(plan, first)) {
		struct open_group *open = ARRAY_APPEND(counters->groups, counters->nr_groups);
		size_t pmu = plan->events[first].pmu;

		if (!first || pmu != plan->events[first - 1].pmu)
			cpu = NO_CPU;
		open->first = first;
		open->size = plan_group_size(plan, first);
		open->runs_on = plan->pmus[pmu].runs_on;
		open->previous.counts = xcalloc(open->size, sizeof(struct plan_count));
		open->current.counts = xcalloc(open->size, sizeof(struct plan_count));
		if (open_group(counters, open, &cpu))
			return EXIT_FAILED;
		error = enable(open);
		if (error)
			return fail("cannot start %s: %s", plan->events[first].text,
				    strerror(error));
	}
	return EXIT_DONE;
}

struct counters *counters_open(const struct plan *plan, const char *sysfs)
{
	struct counters *counters = xcalloc(1, sizeof(*counters));
	struct descriptor_reserve reserve;
	int error = descriptors_reserve(&reserve), status;

	counters->plan = plan;
	counters->sysfs = sysfs;
	status = error ? say_refused(plan, 0, error) : open_groups(counters);
	descriptors_release(&reserve);
	if (!status)
		return counters;
	counters_close(counters);
	return NULL;
}

void counters_close(struct counters *counters)
{
	if (!counters)
		return;
	for (size_t i = 0; i < counters->nr_groups; i++) {
		event_group_free(counters->groups[i].group);
		free(counters->groups[i].previous.counts);
		free(counters->groups[i].current.counts);
	}
	free(counters->groups);
	free(counters);
}

/* Drivers move their events to another CPU, but a group is dead if there was none to move to. */
static void revive(struct counters *counters, struct open_group *open)
{
	const struct plan *plan = counters->plan;
	int cpu = serving_cpu(counters->sysfs, &plan->pmus[plan->events[open->first].pmu], true);
	size_t refused;

	event_group_free(open->group);
	open->group = NULL;
	open->stopped = false;
	if (cpu >= 0)
		open_on(plan, open, cpu, &refused);
	enable(open);
}

/* Between two CPUs, a group repeats its last values while its counters are already further on. */
static bool await_arrival(struct open_group *open, uint64_t deadline_ns)
{
	uint64_t enabled_ns = open->current.counts->enabled_ns;

	while (!reading_take(&open->current, open->group)) {
		if (open->current.counts->enabled_ns != enabled_ns)
			return true;
		if (open->current.latest_ns > deadline_ns)
			break;
		usleep(MOVE_POLL_US);
	}
	return false;
}

/* Returns how long perf's clocks have stood still in this interval. */
static uint64_t read_group(struct open_group *open, uint64_t deadline_ns)
{
	struct reading *current = &open->current;

	if (!open->group || reading_take(current, open->group)) {
		memcpy(current->counts, open->previous.counts,
		       open->size * sizeof(struct plan_count));
		current->earliest_ns = current->latest_ns = reading_clock_ns();
		open->stopped = true;
		return 0;
	}
	if (!reading_pause_ns(&open->previous, current))
		return 0;
	if (open->runs_on)
		open->stopped = !await_arrival(open, deadline_ns);
	else
		open->stopped = current->counts->enabled_ns == open->previous.counts->enabled_ns;
	return reading_pause_ns(&open->previous, current);
}

/* Read every group at about one moment, and return it. */
static uint64_t read_groups(struct counters *counters)
{
	uint64_t deadline_ns = reading_clock_ns() + MOST_MOVE_NS, paused_ns = 0, now = 0;

	for (int passes = 0; passes < MOST_PASSES; passes++) {
		uint64_t before_ns = paused_ns;

		now = clock_ns(CLOCK_MONOTONIC);
		for (size_t i = 0; i < counters->nr_groups; i++) {
			uint64_t pause_ns = read_group(&counters->groups[i], deadline_ns);

			paused_ns = MAX(paused_ns, pause_ns);
		}
		if (paused_ns - before_ns < LONG_PAUSE_NS)
			break;
	}
	return now;
}

uint64_t counters_read(struct counters *counters, struct plan_count *counts)
{
	uint64_t now = read_groups(counters);

	for (size_t i = 0; i < counters->nr_groups; i++) {
		struct open_group *open = &counters->groups[i];
		struct reading spare = open->previous;

		reading_span(&open->previous, &open->current, open->runs_on && !open->stopped,
			     counts + open->first, open->size);
		open->previous = open->current;
		open->current = spare;
		if (open->stopped)
			revive(counters, open);
	}
	return now;
}

static const struct open_group *group_of(const struct counters *counters, size_t event)
{
	size_t i = 0;

	while (event >= counters->groups[i].first + counters->groups[i].size)
		i++;
	return &counters->groups[i];
}

int counters_cpu(const struct counters *counters, size_t event)
{
	return group_of(counters, event)->cpu;
}

int counters_group_fd(const struct counters *counters, size_t event)
{
	const struct event_group *group = group_of(counters, event)->group;

	return group ? event_group_fd(group) : -1;
}

bool counters_run_on(const struct counters *counters, size_t event)
{
	return group_of(counters, event)->runs_on;
}

/* A driver refuses a group that could never fit. The trial is never enabled, so disturbs nobody. */
void counters_measure(struct metric_pmu *pmu, const struct event_filters *filters,
		      const char *sysfs)
{
	int cpu = serving_cpu(sysfs, &pmu->id, false), error = 0;
	unsigned int count = 0;
	struct event_group *group;
	struct cspmu_config any;

	if (cpu < 0 || cspmu_pmu_mistaken_for(pmu->handle))
		return;
	any = event_config(pmu, "event=0", filters);
	group = event_group_new(pmu->id.type, cpu, MOST_TRIED + 1);
	while (count < MOST_TRIED && !(error = -event_group_add(group, &any)))
		count++;
	pmu->counters = count;
	/* With the others taken, cycles fit only if they have a counter of their own. */
	if (count && error == EINVAL && !pmu->no_cycles) {
		struct cspmu_config cycles = event_config(pmu, "cycles", filters);

		pmu->no_cycles = event_group_add(group, &cycles) == -EINVAL;
	}
	event_group_free(group);
}
