// SPDX-License-Identifier: GPL-2.0-only
/* Packing the probes of one PMU into groups that fit its counters. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "groups.h"

/* Only so many of the latest groups are tried, which keeps the work linear in the events. */
#define SEARCHED_GROUPS 256

struct group {
	struct term *terms;
	size_t nr_terms;
	size_t first_event;
};

/* Where a term of a probe went. */
struct seat {
	size_t probe;
	size_t term;
	size_t group;
	size_t member;
};

struct groups {
	const struct metric_pmu *pmu;
	struct group *groups;
	size_t nr_groups;
	struct seat *seats;
	size_t nr_seats;
};

struct groups *groups_new(const struct metric_pmu *pmu)
{
	struct groups *groups = xcalloc(1, sizeof(*groups));

	groups->pmu = pmu;
	return groups;
}

static struct cspmu_setting setting_of(const struct metric_pmu *pmu, const struct term *term)
{
	return pmu->model ? cspmu_model_setting(pmu->model, &term->config) :
			    (struct cspmu_setting){};
}

static size_t find_member(const struct group *group, const struct term *term)
{
	size_t i = 0;

	while (i < group->nr_terms &&
	       (term->raw || memcmp(&group->terms[i].config, &term->config, sizeof(term->config))))
		i++;
	return i;
}

/* How many events @group would gain, or -1 if the PMU could not count them all at once. */
static int cost(const struct metric_pmu *pmu, const struct group *group, const struct term *terms,
		size_t count)
{
	__u64 shared = setting_of(pmu, group->nr_terms ? group->terms : terms).shared;
	unsigned int counters = 0, cycles = 0, windows = 0;
	struct cspmu_setting last = {};
	int gained = 0;

	for (size_t i = 0; i < group->nr_terms + count; i++) {
		bool old = i < group->nr_terms;
		const struct term *term = old ? &group->terms[i] : &terms[i - group->nr_terms];
		struct cspmu_setting setting = setting_of(pmu, term);

		if (!old && find_member(group, term) < group->nr_terms)
			continue;
		gained += !old;
		if (!setting.cycles && setting.shared != shared)
			return -1;
		counters += !setting.cycles;
		cycles += setting.cycles;
		/* Only neighbours are seen to share a window, which errs on the safe side. */
		windows += setting.window_mask && (setting.window_mask != last.window_mask ||
						   setting.window_base != last.window_base);
		last = setting;
	}
	if (counters > (pmu->counters ?: ASSUMED_COUNTERS) || cycles > !pmu->no_cycles ||
	    windows > pmu->windows)
		return -1;
	return gained;
}

bool groups_can_hold(const struct groups *groups, const struct term *terms, size_t count)
{
	return cost(groups->pmu, &(struct group){}, terms, count) >= 0;
}

/* The first of the groups that would gain fewest events, so that probes share what they can. */
static size_t choose_group(struct groups *groups, const struct term *terms, size_t count)
{
	size_t best = groups->nr_groups;
	int least = CSPMU_METRIC_TERMS + 1;

	for (size_t i = best - MIN(best, SEARCHED_GROUPS); i < groups->nr_groups; i++) {
		int gained = cost(groups->pmu, &groups->groups[i], terms, count);

		if (gained >= 0 && gained < least) {
			least = gained;
			best = i;
		}
	}
	if (best == groups->nr_groups)
		*ARRAY_APPEND(groups->groups, groups->nr_groups) = (struct group){};
	return best;
}

void groups_add(struct groups *groups, size_t probe, const struct term *terms, size_t count)
{
	size_t index = choose_group(groups, terms, count);
	struct group *group = &groups->groups[index];

	for (size_t i = 0; i < count; i++) {
		size_t member = find_member(group, &terms[i]);

		if (member == group->nr_terms)
			*ARRAY_APPEND(group->terms, group->nr_terms) = terms[i];
		*ARRAY_APPEND(groups->seats, groups->nr_seats) =
			(struct seat){ probe, i, index, member };
	}
}

/* A driver that does not know the model passes the three words to the registers as they are. */
static void write_registers(FILE *out, const struct metric_pmu *pmu, const struct term *term,
			    struct cspmu_config *config)
{
	struct cspmu_setting setting = setting_of(pmu, term);

	*config = (struct cspmu_config){ { setting.cycles ? CSPMU_CYCLES_CODE : setting.type,
					   setting.filter, setting.filter2 } };
	fprintf(out, "event=0x%" PRIx64, (uint64_t)config->word[0]);
	if (setting.filter)
		fprintf(out, ",filter=0x%" PRIx64, (uint64_t)setting.filter);
	if (setting.filter2)
		fprintf(out, ",filter2=0x%" PRIx64, (uint64_t)setting.filter2);
}

static void write_filters(FILE *out, const struct cspmu_model *model, struct cspmu_config rest)
{
	for (const struct cspmu_model_field *field = model->fields + 1; field->name; field++) {
		uint64_t value = cspmu_model_field_get(field, &rest);

		if (value)
			fprintf(out, field->low == field->high ? ",%s=%" PRIu64 : ",%s=0x%" PRIx64,
				field->name, value);
		/* Of two names for the same bits, only the first is known to every driver. */
		rest.word[field->word] &= ~cspmu_model_field_mask(field);
	}
}

static void add_event(struct plan *plan, const struct metric_pmu *pmu, const struct term *term,
		      bool leads)
{
	struct plan_event event = { plan_add_pmu(plan, &pmu->id), leads, term->config, NULL, NULL };
	size_t size;
	FILE *out = open_memstream(&event.text, &size);

	if (!out)
		die("out of memory");
	fprintf(out, "%s/", pmu->id.name);
	if (pmu->generic_fields) {
		write_registers(out, pmu, term, &event.config);
	} else {
		fputs(term->event, out);
		if (pmu->model)
			write_filters(out, pmu->model, term->config);
	}
	fputc('/', out);
	if (fclose(out))
		die("out of memory");
	plan_add_event(plan, &event);
	free(event.text);
}

static void groups_free(struct groups *groups)
{
	for (size_t i = 0; i < groups->nr_groups; i++)
		free(groups->groups[i].terms);
	free(groups->groups);
	free(groups->seats);
	free(groups);
}

void groups_finish(struct groups *groups, struct plan *plan)
{
	for (size_t i = 0; i < groups->nr_groups; i++) {
		struct group *group = &groups->groups[i];

		group->first_event = plan->nr_events;
		for (size_t member = 0; member < group->nr_terms; member++)
			add_event(plan, groups->pmu, &group->terms[member], !member);
	}
	for (size_t i = 0; i < groups->nr_seats; i++) {
		const struct seat *seat = &groups->seats[i];

		plan->probes[seat->probe].terms[seat->term] =
			groups->groups[seat->group].first_event + seat->member;
	}
	groups_free(groups);
}

static void add_raw_event(struct plan *plan, const struct metric_pmu *pmu, struct plan_event event,
			  bool leads)
{
	event.pmu = plan_add_pmu(plan, &pmu->id);
	event.leads = leads;
	plan_add_event(plan, &event);
}

/* Drivers differ on what a filter on cycles means for the rest of its group. */
static bool can_be_grouped(const struct metric_pmu *pmu, const struct term *term)
{
	const struct cspmu_config plain = { { pmu->model ? pmu->model->cycles_code : 0 } };

	return pmu->model && !pmu->generic_fields &&
	       (!setting_of(pmu, term).cycles || !memcmp(&term->config, &plain, sizeof(plain)));
}

/*
 * Groups take turns whole. Seven events on six counters would be counted half the time as two
 * groups, and six sevenths of it singly. With many groups little is lost, and many reads are saved.
 */
static bool better_singly(const struct groups *groups)
{
	if (groups->nr_groups < 2 || groups->nr_groups > 3)
		return false;
	for (size_t i = 0; i < groups->nr_groups; i++)
		if (setting_of(groups->pmu, groups->groups[i].terms).shared)
			return false;
	return true;
}

void plan_loose_events(struct plan *plan, const struct metric_pmu *pmu,
		       const struct plan_event *events, size_t count)
{
	struct groups *groups = groups_new(pmu);
	bool singly;

	for (size_t i = 0; i < count; i++) {
		struct term term = { .config = events[i].config, .raw = &events[i] };

		if (can_be_grouped(pmu, &term))
			groups_add(groups, 0, &term, 1);
		else
			add_raw_event(plan, pmu, events[i], true);
	}
	singly = better_singly(groups);
	for (size_t i = 0; i < groups->nr_groups; i++)
		for (size_t member = 0; member < groups->groups[i].nr_terms; member++)
			add_raw_event(plan, pmu, *groups->groups[i].terms[member].raw,
				      singly || !member);
	groups_free(groups);
}
