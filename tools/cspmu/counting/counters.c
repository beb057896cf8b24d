// SPDX-License-Identifier: GPL-2.0-only
/* Opening a plan's groups, and turning their readings into counts for each interval. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/message.h"
#include "counters.h"
#include "diagnosis.h"
#include "group.h"
#include "topology/sysfs.h"

/* No plan gains from knowing of more. */
#define MOST_TRIED 32

#define NO_CPU (-1)
#define NOT_ONE_CPU (-2)

struct open_group {
	struct group *group; /* NULL while its PMU has no CPU */
	size_t first;
	size_t size;
	int cpu;
};

struct counters {
	const struct plan *plan;
	const char *sysfs;
	struct open_group *groups;
	size_t nr_groups;
	struct plan_count *previous; /* only a leader has its times */
	uint64_t previous_end_ns; /* when the last group had been read */
};

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* With @check_type, a PMU that has been registered anew has no CPU: its type may be another's. */
static int serving_cpu(const char *sysfs, const struct plan_pmu *pmu, bool check_type)
{
	char *folder = xasprintf("%s/bus/event_source/devices/%s", sysfs ?: "/sys", pmu->name);
	char text[32], *end;
	long cpu = NOT_ONE_CPU;

	if (check_type && sysfs_number(folder, "type", -1) != pmu->type) {
		cpu = NO_CPU;
	} else if (sysfs_text(folder, "cpumask", text, sizeof(text))) {
		cpu = strtol(text, &end, 10);
		cpu = !*text ? NO_CPU : *end || cpu < 0 || cpu > INT16_MAX ? NOT_ONE_CPU : cpu;
	}
	free(folder);
	return (int)cpu;
}

/* Returns 0, or an errno and the event that was refused. */
static int open_on(const struct plan *plan, struct open_group *open, int cpu, size_t *refused)
{
	int error = 0;

	open->cpu = cpu;
	open->group = group_new(plan->pmus[plan->events[open->first].pmu].type, cpu, open->size);
	for (size_t i = open->first; !error && i < open->first + open->size; i++) {
		*refused = i;
		error = -group_add(open->group, &plan->events[i].config);
	}
	if (error) {
		group_free(open->group);
		open->group = NULL;
	}
	return error;
}

static int say_refused(const struct plan *plan, size_t refused, int error)
{
	const struct plan_event *event = &plan->events[refused];

	if (error == EMFILE || error == ENFILE)
		return fail(
			"%zu events need more open files than the limit allows; count fewer, or raise \"ulimit -Hn\"",
			plan->nr_events);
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
		*cpu = serving_cpu(counters->sysfs, pmu, false);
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

struct counters *counters_open(const struct plan *plan, const char *sysfs)
{
	struct counters *counters = xcalloc(1, sizeof(*counters));
	int cpu = NO_CPU;

	counters->plan = plan;
	counters->sysfs = sysfs;
	counters->previous = xcalloc(plan->nr_events, sizeof(*counters->previous));
	for (size_t first = 0; first < plan->nr_events; first += plan_group_size(plan, first)) {
		struct open_group *open = ARRAY_APPEND(counters->groups, counters->nr_groups);

		open->first = first;
		open->size = plan_group_size(plan, first);
		if (first && plan->events[first].pmu != plan->events[first - 1].pmu)
			cpu = NO_CPU;
		if (open_group(counters, open, &cpu)) {
			counters_close(counters);
			return NULL;
		}
	}
	return counters;
}

void counters_close(struct counters *counters)
{
	if (!counters)
		return;
	for (size_t i = 0; i < counters->nr_groups; i++)
		group_free(counters->groups[i].group);
	free(counters->groups);
	free(counters->previous);
	free(counters);
}

int counters_enable(struct counters *counters)
{
	for (size_t i = 0; i < counters->nr_groups; i++) {
		const struct open_group *open = &counters->groups[i];
		int error = open->group ? -group_enable(open->group) : 0;

		if (error)
			return fail("cannot start %s: %s", counters->plan->events[open->first].text,
				    strerror(error));
	}
	return EXIT_DONE;
}

/* Drivers move their events to another CPU, but a group is dead if there was none to move to. */
static void revive(struct counters *counters, struct open_group *open)
{
	const struct plan *plan = counters->plan;
	int cpu = serving_cpu(counters->sysfs, &plan->pmus[plan->events[open->first].pmu], true);
	size_t refused;

	group_free(open->group);
	open->group = NULL;
	memset(counters->previous + open->first, 0, open->size * sizeof(*counters->previous));
	if (cpu >= 0 && !open_on(plan, open, cpu, &refused))
		group_enable(open->group);
}

/* @least_ns is time that has certainly passed since the group was last read. */
static void read_group(struct counters *counters, struct open_group *open,
		       struct plan_count *counts, uint64_t least_ns)
{
	struct plan_count *previous = counters->previous + open->first;
	uint64_t enabled_ns, running_ns;

	if (!open->group || group_read(open->group, counts) ||
	    (least_ns && counts->enabled_ns == previous->enabled_ns)) {
		for (size_t i = 0; i < open->size; i++)
			counts[i] = (struct plan_count){ .enabled_ns = least_ns };
		revive(counters, open);
		return;
	}
	enabled_ns = counts->enabled_ns - previous->enabled_ns;
	running_ns = counts->running_ns - previous->running_ns;
	previous->enabled_ns = counts->enabled_ns;
	previous->running_ns = counts->running_ns;
	/*
	 * The kernel stops both clocks while it moves an event between CPUs, which would pass for
	 * full coverage. Its clock may differ from ours by a little.
	 */
	if (enabled_ns < least_ns - least_ns / 100)
		enabled_ns = least_ns;
	for (size_t i = 0, size = open->size; i < size; i++) {
		uint64_t count = counts[i].count - previous[i].count;

		previous[i].count = counts[i].count;
		counts[i] = (struct plan_count){ count, enabled_ns, running_ns };
	}
}

uint64_t counters_read(struct counters *counters, struct plan_count *counts)
{
	uint64_t now = monotonic_ns();
	uint64_t least_ns = counters->previous_end_ns ? now - counters->previous_end_ns : 0;

	for (size_t i = 0; i < counters->nr_groups; i++)
		read_group(counters, &counters->groups[i], counts + counters->groups[i].first,
			   least_ns);
	counters->previous_end_ns = monotonic_ns();
	return now;
}

int counters_cpu(const struct counters *counters, size_t event)
{
	size_t i = 0;

	while (event >= counters->groups[i].first + counters->groups[i].size)
		i++;
	return counters->groups[i].cpu;
}

/* A driver refuses a group that could never fit. The trial is never enabled, so disturbs nobody. */
void counters_measure(struct metric_pmu *pmu, const struct cspmu_config *filters, const char *sysfs)
{
	int cpu = serving_cpu(sysfs, &pmu->id, false), error = 0;
	struct cspmu_config config = {};
	unsigned int count = 0;
	struct group *group;

	if (cpu < 0)
		return;
	group = group_new(pmu->id.type, cpu, MOST_TRIED + 1);
	while (count < MOST_TRIED && !(error = -group_add(group, filters)))
		count++;
	pmu->counters = count;
	/* With the others taken, cycles fit only if they have a counter of their own. */
	config.word[0] = pmu->generic_fields ? CSPMU_CYCLES_CODE : pmu->model->cycles_code;
	if (count && error == EINVAL && !pmu->no_cycles)
		pmu->no_cycles = group_add(group, &config) == -EINVAL;
	group_free(group);
}
