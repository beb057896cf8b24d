// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What to say about a name that does not exist: where it does, or what was probably meant. */
#include <sys/param.h>

#include "internal.h"

#define MAX_COMPARED 64

struct nearest {
	struct substring typed;
	const char *name;
	size_t distance;
};

/* Edits between two names, a swap of neighbours being one; or @limit if there are as many. */
static size_t distance(struct substring a, struct substring b, size_t limit)
{
	uint8_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];

	if (MAX(a.length, b.length) > MIN(MAX_COMPARED, MIN(a.length, b.length) + limit))
		return limit;
	for (size_t i = 0; i <= a.length; i++) {
		bool hopeful = false;

		for (size_t j = 0; j <= b.length; j++) {
			int best = MAX(i, j);

			if (i && j) {
				bool differ = fold(a.text[i - 1]) != fold(b.text[j - 1]);

				best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
				best = MIN(best, cost[i - 1][j - 1] + differ);
			}
			if (i > 1 && j > 1 && fold(a.text[i - 1]) == fold(b.text[j - 2]) &&
			    fold(a.text[i - 2]) == fold(b.text[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
			hopeful |= cost[i][j] < limit;
		}
		if (!hopeful)
			return limit;
	}
	return cost[a.length][b.length];
}

/* Anything further off than about a third of the name is no typo. */
static struct nearest nearest_to(struct substring typed)
{
	return (struct nearest){ .typed = typed, .distance = typed.length / 3 + 2 };
}

static void consider(struct nearest *nearest, const char *name)
{
	size_t edits =
		name ? distance(nearest->typed, substring_of(name), nearest->distance) : SIZE_MAX;

	if (edits < nearest->distance) {
		nearest->distance = edits;
		nearest->name = name;
	}
}

static void consider_events(struct nearest *nearest, const struct cspmu_pmu *pmu)
{
	for (size_t i = 0; i < pmu->event_count; i++)
		consider(nearest, pmu->events[i].public.name);
}

static bool suggest(struct cspmu_error *error, const struct nearest *nearest)
{
	if (nearest->name)
		cspmu__append(error, "; did you mean %s?", nearest->name);
	return nearest->name;
}

/* Whether @name is @stem, alone or followed by an underscore and more. */
static bool has_stem(struct substring name, const char *stem)
{
	return stem && substring_starts(name, stem) &&
	       (name.length == strlen(stem) || name.text[strlen(stem)] == '_');
}

/* Whether @name is meant for some PMU of @model, right or wrong as its numbers may be. */
static bool is_meant_for(struct substring name, const struct cspmu_model *model)
{
	if (!model)
		return false;
	if (has_stem(name, model->name))
		return true;
	if (!has_stem(name, model->alias))
		return false;
	substring_advance(&name, strlen(model->alias));
	return name.length < 2 || is_digit(name.text[1]);
}

/* The first and the last of the PMUs that @name is meant for, if any. @set may be NULL. */
static bool find_siblings(const struct cspmu_set *set, struct substring name,
			  const struct cspmu_pmu **first, const struct cspmu_pmu **last)
{
	*first = NULL;
	for (size_t i = 0; set && i < set->count; i++) {
		const struct cspmu_pmu *pmu = set->pmus[i];

		if (pmu->companion ? has_stem(name, pmu->companion->name) :
				     is_meant_for(name, pmu->namesake)) {
			*last = pmu;
			*first = *first ?: pmu;
		}
	}
	return *first;
}

static bool advise_unlisted(struct cspmu_error *error, const struct cspmu_set *set,
			    struct substring name)
{
	const struct cspmu_pmu *first, *last;

	if (!find_siblings(set->unlisted, name, &first, &last))
		return false;
	cspmu__append(error, "; on this board, %s to %s are found only by their full names",
		      first->name, last->name);
	return true;
}

static bool advise_siblings(struct cspmu_error *error, const struct cspmu_set *set,
			    struct substring name)
{
	const struct cspmu_pmu *first, *last;
	const char *stem;

	if (!find_siblings(set, name, &first, &last))
		return false;
	stem = first->companion ? first->companion->name : first->namesake->name;
	if (!first->alias && !has_stem(name, stem))
		cspmu__append(error, "; the running driver gives its PMUs no alias");
	else if (first->root_complex >= 0 && cspmu__equal(name, stem))
		cspmu__append(error, "; perf lets a name leave out only its last number");
	if (first == last)
		cspmu__append(error, "; there is only %s", first->name);
	else
		cspmu__append(error, "; there are %s to %s, and %s_* names them all", first->name,
			      last->name, stem);
	advise_unlisted(error, set, name);
	return true;
}

static bool advise_other_chip(struct cspmu_error *error, struct substring name)
{
	size_t found = 0;

	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++)
		for (const struct cspmu_model *model = (*chip)->models; model->name; model++)
			if ((*chip)->board && is_meant_for(name, model))
				cspmu__append(error, "%s %s (board %s)",
					      found++ ? " and" : "; such a PMU belongs to",
					      (*chip)->title, (*chip)->board);
	return found;
}

static bool advise_companion(struct cspmu_error *error, struct substring name)
{
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++) {
		for (const struct cspmu_companion *c = (*chip)->companions; c && c->name; c++) {
			if (!has_stem(name, c->name))
				continue;
			cspmu__append(
				error,
				"; such a PMU belongs to %s (board %s), and has a kernel driver of its own",
				(*chip)->title, (*chip)->board);
			return true;
		}
	}
	return false;
}

/* Vendors' examples put duration_time beside the events, to divide them by. */
static bool advise_perf_timer(struct cspmu_error *error, struct substring name)
{
	static const char *const timers[] = { "duration_time", "user_time", "system_time" };

	for (size_t i = 0; i < COUNT_OF(timers); i++) {
		if (!cspmu__equal(name, timers[i]))
			continue;
		cspmu__append(
			error,
			"; perf measures that time itself, and it has no perf_event_attr: leave it out here, and give perf -e %s beside the other events",
			timers[i]);
		return true;
	}
	return false;
}

static bool advise_withdrawn(struct cspmu_error *error, struct substring name)
{
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++) {
		for (const struct cspmu_model *model = (*chip)->models; model->name; model++) {
			const char *reason = cspmu__why_withdrawn(model, name);

			if (!reason)
				continue;
			cspmu__append(error, "; older kernels list it for %s on %s, but %s",
				      model->name, (*chip)->title, reason);
			return true;
		}
	}
	return false;
}

int cspmu__fail_no_pmu(struct context *context, struct cspmu_set *set, struct substring name,
		       bool maybe_event)
{
	struct cspmu_error *error = context->error;
	struct nearest nearest = nearest_to(name);

	cspmu__fail(context, name, CSPMU_ERROR_NO_PMU, "no PMU %smatches %.*s",
		    maybe_event ? "or named event " : "", SHOWN(name));
	if (!error || advise_siblings(error, set, name) || advise_unlisted(error, set, name) ||
	    advise_other_chip(error, name) || advise_companion(error, name))
		return -1;
	if (maybe_event && (advise_perf_timer(error, name) || advise_withdrawn(error, name)))
		return -1;
	for (size_t i = 0; i < set->count; i++) {
		const struct cspmu_pmu *pmu = set->pmus[i];
		bool new_kind = !i || !pmu->namesake || pmu->namesake != set->pmus[i - 1]->namesake;

		/* A name without numbers most likely meant all the PMUs of a kind. */
		if (new_kind && pmu->namesake && pmu->alias)
			consider(&nearest, pmu->namesake->alias);
		if (new_kind && pmu->namesake && pmu->root_complex < 0)
			consider(&nearest, pmu->namesake->name);
		consider(&nearest, pmu->name);
		consider(&nearest, pmu->alias);
		if (new_kind && maybe_event)
			consider_events(&nearest, pmu);
	}
	suggest(error, &nearest);
	return -1;
}

static bool model_has(const struct cspmu_model *model, struct substring name)
{
	return cspmu__described_event(model->events, name) ||
	       cspmu__described_field(model->fields, name);
}

/* The model that has @name: the PMU's own if possible, else one of its chip, else any. */
static const struct cspmu_model *find_owner(const struct cspmu_pmu *pmu, struct substring name)
{
	const struct cspmu_chip *own = cspmu_model_chip(pmu->model);
	const struct cspmu_model *owner = NULL;

	if (model_has(pmu->model, name))
		return pmu->model;
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++) {
		for (const struct cspmu_model *model = (*chip)->models; model->name; model++) {
			if (!(*chip)->board || !model_has(model, name))
				continue;
			if (*chip == own || !strcmp(model->name, pmu->model->name))
				return model;
			owner = owner ?: model;
		}
	}
	return owner;
}

/* Say where @name does exist. True if that leaves nothing to add. */
static bool advise_owner(struct cspmu_error *error, const struct cspmu_pmu *pmu,
			 struct substring name)
{
	const struct cspmu_model *owner = pmu->model ? find_owner(pmu, name) : NULL;
	const struct cspmu_model_field *field;

	if (!owner)
		return false;
	if (cspmu__equal(name, "cycles")) {
		cspmu__append(error, "; it has no cycle counter that perf can select");
		return true;
	}
	if (owner == pmu->model && cspmu_pmu_mistaken_for(pmu)) {
		cspmu__append_mistake(error, pmu);
		return true;
	}
	if (owner == pmu->model)
		cspmu__append(error, "; the running driver does not publish it");
	else
		cspmu__append(error, "; that belongs to %s on %s", owner->name,
			      cspmu_model_chip(owner)->title);
	field = cspmu__described_field(owner->fields, name);
	if (!field || field->role != CSPMU_ROLE_PORTS || !pmu->role[CSPMU_ROLE_PORTS])
		return false;
	cspmu__append(error, "; here the mask is %s", pmu->role[CSPMU_ROLE_PORTS]->public.name);
	return true;
}

int cspmu__fail_no_name(struct context *context, const struct cspmu_pmu *pmu,
			struct substring place, struct substring name, bool maybe_event)
{
	struct cspmu_error *error = context->error;
	struct nearest nearest = nearest_to(name);

	cspmu__fail(context, place, CSPMU_ERROR_NO_NAME, "%s has no %sfield %.*s", pmu->name,
		    maybe_event ? "event or " : "", SHOWN(name));
	if (!error || advise_owner(error, pmu, name))
		return -1;
	if (maybe_event && (advise_perf_timer(error, name) || advise_withdrawn(error, name)))
		return -1;
	if (maybe_event)
		consider_events(&nearest, pmu);
	for (size_t i = 0; i < pmu->field_count; i++)
		consider(&nearest, pmu->fields[i].public.name);
	consider(&nearest, pmu->role[CSPMU_ROLE_PORTS] ? "ports" : NULL);
	consider(&nearest, pmu->role[CSPMU_ROLE_DEVICE] ? "bdf" : NULL);
	consider(&nearest, pmu->role[CSPMU_ROLE_WINDOW_BASE] ? "range" : NULL);
	consider(&nearest, "name");
	for (size_t word = 0; word < CSPMU_WORDS; word++)
		consider(&nearest, cspmu__word_names[word]);
	if (suggest(error, &nearest))
		return -1;
	for (size_t i = 0; maybe_event && pmu->event_count <= 16 && i < pmu->event_count; i++)
		cspmu__append(error, "%s %s", i ? "," : "; its events are",
			      pmu->events[i].public.name);
	for (size_t i = 0; i < pmu->field_count; i++)
		cspmu__append(error, "%s %s", i ? "," : "; its fields are",
			      pmu->fields[i].public.name);
	return -1;
}
