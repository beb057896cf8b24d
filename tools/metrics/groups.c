// SPDX-License-Identifier: GPL-2.0-only
/* Packing the events of one PMU into groups that fit its counters. */
#include <stdlib.h>
#include <string.h>

#include "groups.h"
#include "models/fit.h"

/* Only so many of the latest groups are tried, which keeps the work linear in the events. */
#define SEARCHED_GROUPS 256

/* @raw is the user's own event, which is never merged with an equal one; or NULL. */
struct member {
	struct wanted_event event;
	const struct plan_event *raw;
};

struct packed_group {
	struct cspmu_claims claims;
	struct member *members;
	size_t nr_members;
	size_t first_event;
};

/* Which member of which group counts one term of a meter. */
struct term_position {
	size_t meter;
	size_t term;
	size_t group;
	size_t member;
};

struct packing {
	const struct metric_pmu *pmu;
	struct packed_group *groups;
	size_t nr_groups;
	struct term_position *positions;
	size_t nr_positions;
};

static bool claim(const struct metric_pmu *pmu, struct cspmu_claims *claims,
		  const struct wanted_event *event)
{
	const struct cspmu_resources resources = {
		.counters = pmu->counters ?: ASSUMED_COUNTERS,
		.cycle_counter = !pmu->no_cycles,
		.windows = pmu->windows,
	};

	return cspmu_claim(&resources, claims, &event->setting) == CSPMU_FITS;
}

static bool are_equal(const struct wanted_event *a, const struct wanted_event *b)
{
	return !memcmp(&a->config, &b->config, sizeof(a->config));
}

bool events_fit(const struct metric_pmu *pmu, const struct wanted_event *events, size_t count)
{
	struct cspmu_claims claims = {};

	for (size_t i = 0; i < count; i++) {
		size_t first = 0;

		while (!are_equal(&events[first], &events[i]))
			first++;
		if (first == i && !claim(pmu, &claims, &events[i]))
			return false;
	}
	return true;
}

struct packing *packing_new(const struct metric_pmu *pmu)
{
	struct packing *packing = xcalloc(1, sizeof(*packing));

	packing->pmu = pmu;
	return packing;
}

/* The index of the member that equals @event, or else the number of members. */
static size_t find_member(const struct packed_group *group, const struct wanted_event *event)
{
	size_t i = 0;

	while (i < group->nr_members &&
	       (group->members[i].raw || !are_equal(&group->members[i].event, event)))
		i++;
	return i;
}

/* How many members @group would gain, or -1 if the PMU could not count them all at once. */
static int growth(const struct metric_pmu *pmu, const struct packed_group *group,
		  const struct wanted_event *events, size_t count)
{
	struct cspmu_claims claims = group->claims;
	int gained = 0;

	for (size_t i = 0; i < count; i++) {
		if (find_member(group, &events[i]) < group->nr_members)
			continue;
		if (!claim(pmu, &claims, &events[i]))
			return -1;
		gained++;
	}
	return gained;
}

/* The first of the groups that would gain fewest members, so that meters share what they can. */
static size_t choose_group(struct packing *packing, const struct wanted_event *events, size_t count)
{
	size_t best = packing->nr_groups;
	int least = CSPMU_METRIC_TERMS + 1;

	for (size_t i = best - MIN(best, SEARCHED_GROUPS); i < packing->nr_groups; i++) {
		int gained = growth(packing->pmu, &packing->groups[i], events, count);

		if (gained >= 0 && gained < least) {
			least = gained;
			best = i;
		}
	}
	if (best == packing->nr_groups)
		*ARRAY_APPEND(packing->groups, packing->nr_groups) = (struct packed_group){};
	return best;
}

static void add_member(struct packing *packing, size_t index, struct member member)
{
	struct packed_group *group = &packing->groups[index];

	claim(packing->pmu, &group->claims, &member.event);
	*ARRAY_APPEND(group->members, group->nr_members) = member;
}

void packing_add(struct packing *packing, size_t meter, const struct wanted_event *events,
		 size_t count)
{
	size_t group = choose_group(packing, events, count);

	for (size_t i = 0; i < count; i++) {
		size_t member = find_member(&packing->groups[group], &events[i]);

		if (member == packing->groups[group].nr_members)
			add_member(packing, group, (struct member){ events[i] });
		*ARRAY_APPEND(packing->positions, packing->nr_positions) =
			(struct term_position){ meter, i, group, member };
	}
}

static void packing_free(struct packing *packing)
{
	for (size_t i = 0; i < packing->nr_groups; i++)
		free(packing->groups[i].members);
	free(packing->groups);
	free(packing->positions);
	free(packing);
}

void packing_finish(struct packing *packing, struct plan *plan)
{
	for (size_t i = 0; i < packing->nr_groups; i++) {
		struct packed_group *group = &packing->groups[i];

		group->first_event = plan->nr_events;
		for (size_t member = 0; member < group->nr_members; member++) {
			const struct wanted_event *event = &group->members[member].event;

			plan_add_named_event(plan, packing->pmu, event->name, &event->filters,
					     !member);
		}
	}
	for (size_t i = 0; i < packing->nr_positions; i++) {
		const struct term_position *position = &packing->positions[i];

		plan->meters[position->meter].terms[position->term] =
			packing->groups[position->group].first_event + position->member;
	}
	packing_free(packing);
}

static void add_raw_event(struct plan *plan, const struct metric_pmu *pmu, struct plan_event event,
			  bool leads)
{
	event.pmu = plan_add_pmu(plan, &pmu->id);
	event.leads = leads;
	plan_add_event(plan, &event);
}

/* Drivers differ on what a filter on cycles means for the rest of its group. */
static bool is_filtered_cycles(const struct metric_pmu *pmu, const struct wanted_event *event)
{
	struct wanted_event plain;

	return event->setting.cycles &&
	       !(event_look_up(pmu, "cycles", &(struct event_filters){}, &plain) &&
		 are_equal(event, &plain));
}

/*
 * Groups take turns whole. Seven events on six counters would be counted half the time as two
 * groups, and six sevenths of it singly. With many groups little is lost, and many reads are saved.
 */
static bool better_singly(const struct packing *packing)
{
	if (packing->nr_groups < 2 || packing->nr_groups > 3)
		return false;
	for (size_t i = 0; i < packing->nr_groups; i++)
		if (packing->groups[i].claims.shared)
			return false;
	return true;
}

void plan_loose_events(struct plan *plan, const struct metric_pmu *pmu,
		       const struct plan_event *events, size_t count)
{
	struct packing *packing = packing_new(pmu);
	bool can_group = pmu->model && !pmu->generic_fields, singly;

	for (size_t i = 0; i < count; i++) {
		struct member member = { .event.config = events[i].config, .raw = &events[i] };

		if (can_group)
			member.event.setting = cspmu_model_setting(pmu->model, &events[i].config);
		if (can_group && !is_filtered_cycles(pmu, &member.event) &&
		    events_fit(pmu, &member.event, 1))
			add_member(packing, choose_group(packing, &member.event, 1), member);
		else
			add_raw_event(plan, pmu, events[i], true);
	}
	singly = better_singly(packing);
	for (size_t i = 0; i < packing->nr_groups; i++)
		for (size_t member = 0; member < packing->groups[i].nr_members; member++)
			add_raw_event(plan, pmu, *packing->groups[i].members[member].raw,
				      singly || !member);
	packing_free(packing);
}
