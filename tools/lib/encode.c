// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The outer syntax (lists, groups, PMU/terms/modifiers) and the spreading of an event over PMUs. */
#include <inttypes.h>
#include <stdlib.h>

#include "internal.h"

struct parser {
	struct context context;
	struct cspmu_set *set;
	struct substring rest;
	uint32_t origin;
};

/**
 * struct typed_event - one event as it was typed
 * @whole: all of it
 * @name: what stands before the slash
 * @terms: what stands between the slashes; absent without them
 * @modifiers: what follows
 * @modifier_place: and where
 * @by_event: @name is not a PMU but a named event, for every PMU that has it
 * @named: the named event of the last PMU that took the terms
 * @label: and their name=
 */
struct typed_event {
	struct substring whole;
	struct substring name;
	struct substring terms;
	struct modifiers modifiers;
	struct substring modifier_place;
	bool by_event;
	struct substring named;
	struct substring label;
};

static int resolve_on(struct context *context, const struct typed_event *typed,
		      struct cspmu_pmu *pmu, struct resolved_terms *resolved)
{
	*resolved = (struct resolved_terms){};
	return cspmu__resolve_terms(context, pmu, typed->terms,
				    typed->by_event ? typed->name : NOWHERE, resolved);
}

static int add_resolved(struct parser *parser, struct typed_event *typed, struct cspmu_pmu *pmu,
			const struct resolved_terms *resolved)
{
	struct context *context = &parser->context;
	struct cspmu_event *event = cspmu__list_add(context, typed->whole);

	if (!event)
		return -1;
	*event = (struct cspmu_event){ .pmu = pmu,
				       .modifiers = typed->modifiers,
				       .place = typed->whole,
				       .origin = parser->origin,
				       .leader = context->list->count - 1 };
	for (int word = 0; word < CSPMU_WORDS; word++)
		event->word[word] = resolved->sum.raw[word] | resolved->sum.value[word];
	if (cspmu__check_event(context, event, resolved) ||
	    cspmu__check_modifiers(context, typed->modifier_place, event, true))
		return -1;
	cspmu__warn_event(context, event, resolved);
	if (cspmu__select_all_ports(pmu, event->word))
		cspmu__warn(
			context, typed->name,
			"the running driver would count nothing without a mask of ports, so %s=0x%" PRIx64
			" is added",
			pmu->role[CSPMU_ROLE_PORTS]->public.name,
			pmu->role[CSPMU_ROLE_PORTS]->public.max);
	typed->named = resolved->named;
	typed->label = resolved->label;
	return 0;
}

static int add_on(struct parser *parser, struct typed_event *typed, struct cspmu_pmu *pmu)
{
	struct resolved_terms resolved;

	if (cspmu__prepare(&parser->context, pmu) ||
	    resolve_on(&parser->context, typed, pmu, &resolved))
		return -1;
	return add_resolved(parser, typed, pmu, &resolved);
}

static bool is_candidate(const struct typed_event *typed, const struct cspmu_pmu *pmu)
{
	if (typed->by_event)
		return cspmu__find_event(pmu, typed->name);
	return cspmu__pmu_matches(pmu, typed->name);
}

/*
 * perf silently passes over a PMU that cannot take the terms. That is what a user wants if it lacks
 * the event, but a sum that misses a PMU for the sake of a filter needs saying.
 */
static void warn_passed_over(struct parser *parser, const struct typed_event *typed, size_t first)
{
	const struct cspmu_list *list = parser->context.list;
	struct cspmu_error reason;
	struct context aside = { .text = parser->context.text, .error = &reason };
	struct resolved_terms resolved;
	size_t count = 0;

	for (size_t i = 0; i < parser->set->count; i++) {
		struct cspmu_pmu *pmu = parser->set->pmus[i];

		if (first < list->count && list->events[first].pmu == pmu)
			first++;
		else if (is_candidate(typed, pmu) &&
			 (!typed->named.text || cspmu__find_event(pmu, typed->named)) && !count++)
			resolve_on(&aside, typed, pmu, &resolved);
	}
	if (count)
		cspmu__warn(&parser->context, typed->name,
			    "as in perf, %zu matching PMU%s left out: %s", count,
			    count == 1 ? " is" : "s are", reason.message);
}

/* perf takes "nvidia_pci" as short for nvidia_pcie_100, since "e_100" looks like a number. */
static void warn_cut_short(struct parser *parser, const struct typed_event *typed,
			   const struct cspmu_pmu *pmu)
{
	const char *cut = typed->by_event || !pmu->model ? NULL : cspmu__cut_name(pmu, typed->name);

	if (cut)
		cspmu__warn(
			&parser->context, typed->name,
			"as in perf, %.*s is taken as short for %s, and may match other PMUs than you mean",
			SHOWN(typed->name), cut);
}

/* Add the event on each PMU that matches and takes its terms. Gives 1 if none matches. */
static int add_on_each(struct parser *parser, struct typed_event *typed)
{
	struct cspmu_list *list = parser->context.list;
	struct cspmu_pmu *closest = NULL;
	const char *furthest = NULL;
	size_t first = list->count;

	for (size_t i = 0; i < parser->set->count; i++) {
		struct context quiet = { .text = parser->context.text, .list = list };
		struct cspmu_pmu *pmu = parser->set->pmus[i];
		size_t warnings = list->warning_count;
		struct resolved_terms resolved;

		if (!is_candidate(typed, pmu))
			continue;
		if (cspmu__prepare(&parser->context, pmu))
			return -1;
		if (!resolve_on(&quiet, typed, pmu, &resolved)) {
			if (add_resolved(parser, typed, pmu, &resolved))
				return -1;
			continue;
		}
		list->warning_count = warnings;
		/* Only terms that do not suit a PMU pass it over. Meet any other fault aloud. */
		if (quiet.code != CSPMU_ERROR_NO_NAME && quiet.code != CSPMU_ERROR_VALUE &&
		    quiet.code != CSPMU_ERROR_CONFLICT) {
			if (add_on(parser, typed, pmu))
				return -1;
			continue;
		}
		if (!closest || quiet.at > furthest) {
			closest = pmu;
			furthest = quiet.at;
		}
	}
	/* If none takes them, the PMU that took the most has the most useful complaint. */
	if (list->count == first)
		return closest ? add_on(parser, typed, closest) : 1;
	warn_cut_short(parser, typed, list->events[first].pmu);
	if (closest && list->warning_count < MAX_WARNINGS)
		warn_passed_over(parser, typed, first);
	return 0;
}

static int fail_unknown(struct parser *parser, const struct typed_event *typed)
{
	struct substring name = typed->name;
	struct cspmu_pmu *pmu;

	if (cspmu__find_pmu(&parser->context, parser->set, name, &pmu))
		return -1;
	for (size_t i = 0; !pmu && i < parser->set->count; i++)
		if (cspmu__pmu_matches(parser->set->pmus[i], name))
			pmu = parser->set->pmus[i];
	if (pmu)
		return cspmu__fail(&parser->context, name, CSPMU_ERROR_SYNTAX,
				   "%.*s names a PMU, and no event; write %.*s/EVENT/", SHOWN(name),
				   SHOWN(name));
	return cspmu__fail_no_pmu(&parser->context, parser->set, name, true);
}

/* perf tries an exact name, then a pattern, then the name of an event. */
static int spread(struct parser *parser, struct typed_event *typed)
{
	struct cspmu_pmu *exact;
	int status;

	if (typed->terms.text) {
		if (cspmu__find_pmu(&parser->context, parser->set, typed->name, &exact))
			return -1;
		status = exact ? add_on(parser, typed, exact) : add_on_each(parser, typed);
		if (status <= 0)
			return status;
	}
	for (size_t i = 0; i < parser->set->count; i++)
		if (cspmu__load_events(&parser->context, parser->set->pmus[i]))
			return -1;
	typed->by_event = true;
	status = add_on_each(parser, typed);
	return status <= 0 ? status : fail_unknown(parser, typed);
}

static int take_terms(struct parser *parser, struct typed_event *typed)
{
	struct substring *rest = &parser->rest;
	const char *slash = memchr(rest->text, '/', rest->length);

	if (!slash)
		return cspmu__fail(&parser->context,
				   (struct substring){ rest->text + rest->length, 0 },
				   CSPMU_ERROR_SYNTAX,
				   "the closing slash is missing; an event is written %.*s/TERMS/",
				   SHOWN(typed->name));
	typed->terms = substring_between(rest->text, slash);
	substring_advance(rest, typed->terms.length + 1);
	if (substring_take(rest, ':'))
		return cspmu__fail(&parser->context, (struct substring){ rest->text - 1, 1 },
				   CSPMU_ERROR_SYNTAX,
				   "modifiers follow the closing slash directly; drop the colon");
	return 0;
}

/* The rest of an event, after its first name. */
static int take_event(struct parser *parser, struct substring name)
{
	struct cspmu_list *list = parser->context.list;
	struct typed_event typed = { .name = name };
	struct substring *rest = &parser->rest;
	size_t first = list->count;
	char *text, *label;

	if (!name.length)
		return cspmu__fail_expected(&parser->context, *rest, "an event (PMU/TERMS/)");
	if (substring_take(rest, '/') && take_terms(parser, &typed))
		return -1;
	if (typed.terms.text || substring_take(rest, ':')) {
		const char *start = rest->text;

		if (cspmu__take_modifiers(&parser->context, rest, false, &typed.modifiers))
			return -1;
		typed.modifier_place = cspmu__trim(substring_between(start, rest->text));
	}
	typed.whole = cspmu__trim(substring_between(name.text, rest->text));
	if (spread(parser, &typed))
		return -1;
	text = cspmu__list_keep(list, typed.whole);
	label = typed.label.text ? cspmu__list_keep(list, typed.label) : NULL;
	for (size_t i = first; i < list->count; i++) {
		list->events[i].text = text;
		list->events[i].name = label;
	}
	parser->origin++;
	return 0;
}

static int by_pmu(const void *left, const void *right)
{
	const struct cspmu_event *a = left, *b = right;

	if (a->pmu != b->pmu)
		return strverscmp(a->pmu->name, b->pmu->name) ?: (a->pmu < b->pmu ? -1 : 1);
	return a->origin < b->origin ? -1 : 1;
}

/* The kernel groups only events of one PMU, so make a group on each, as perf does. */
static int regroup(struct parser *parser, size_t first, struct substring place,
		   struct modifiers modifiers, struct substring modifier_place)
{
	struct context *context = &parser->context;
	struct cspmu_event *events = context->list->events;
	size_t count = context->list->count, members = parser->origin - events[first].origin, end;

	qsort(events + first, count - first, sizeof(*events), by_pmu);
	for (size_t leader = first; leader < count; leader = end) {
		for (end = leader; end < count && events[end].pmu == events[leader].pmu; end++) {
			events[end].leader = leader;
			cspmu__inherit_modifiers(&events[end].modifiers, modifiers, end == leader);
			if (cspmu__check_modifiers(context, modifier_place, &events[end],
						   end == leader))
				return -1;
		}
		if (cspmu__check_group(context, events + leader, end - leader))
			return -1;
		if (end - leader != members)
			cspmu__warn(
				context, place,
				"a group cannot span PMUs: as in perf, it is split, and only events of one PMU count together");
	}
	return 0;
}

/* The rest of a group, after its opening brace. */
static int take_group(struct parser *parser)
{
	struct substring *rest = &parser->rest, brace = { rest->text - 1, 1 }, place;
	struct context *context = &parser->context;
	size_t first = context->list->count;
	struct modifiers modifiers = {};

	do {
		struct substring name = cspmu__take_name(rest, NAME_PLAIN);

		if (substring_take(rest, '{'))
			return cspmu__fail(context, (struct substring){ rest->text - 1, 1 },
					   CSPMU_ERROR_SYNTAX, "a group cannot hold another group");
		if (take_event(parser, name))
			return -1;
	} while (substring_take(rest, ','));
	if (!substring_take(rest, '}'))
		return cspmu__fail_expected(context, *rest, "a comma or the closing brace");
	place = brace;
	if (substring_take(rest, ':')) {
		const char *start = rest->text;

		if (cspmu__take_modifiers(context, rest, true, &modifiers))
			return -1;
		place = cspmu__trim(substring_between(start, rest->text));
		if (!place.length)
			return cspmu__fail_expected(context, *rest, "a modifier");
	}
	return regroup(parser, first, brace, modifiers, place);
}

static int take_list(struct parser *parser)
{
	struct substring *rest = &parser->rest;

	do {
		/* A name before a brace names the group, which only perf's own output shows. */
		struct substring name = cspmu__take_name(rest, NAME_PLAIN);

		if (substring_take(rest, '{') ? take_group(parser) : take_event(parser, name))
			return -1;
	} while (substring_take(rest, ','));
	if (rest->length)
		return cspmu__fail_expected(&parser->context, *rest, "a comma or the end");
	return 0;
}

int cspmu_encode(struct cspmu_set *set, const char *text, struct cspmu_list *list,
		 struct cspmu_error *error)
{
	struct parser parser = { .context = { .text = text, .error = error, .list = list },
				 .set = set };
	int status = cspmu__check_input(&parser.context, &parser.rest);

	if (!status && cspmu__list_reset(list, parser.rest.length))
		status = cspmu__fail_memory(&parser.context);
	if (!status)
		status = take_list(&parser);
	if (status) {
		list->count = 0;
		list->warning_count = 0;
	}
	/* The places point into the caller's string. */
	for (size_t i = 0; i < list->count; i++)
		list->events[i].place = NOWHERE;
	return status;
}
