// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A PMU's named events. The names are listed together, and each file is read when it is used. */
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

static int add_event(struct context *context, void *data, const char *name)
{
	static const char *const annotations[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *extension = strrchr(name, '.');
	struct cspmu_pmu *pmu = data;
	struct named_event *events = pmu->events;
	size_t count = pmu->event_count;
	char *copy;

	for (size_t i = 0; extension && i < COUNT_OF(annotations); i++)
		if (!strcmp(extension, annotations[i]))
			return 0;
	/* The array doubles whenever its count reaches a power of two. */
	if (!(count & (count - 1)))
		events = reallocarray(events, count ? 2 * count : 1, sizeof(*events));
	if (!events)
		return cspmu__fail_memory(context);
	pmu->events = events;
	copy = strdup(name);
	if (!copy)
		return cspmu__fail_memory(context);
	events[pmu->event_count++] =
		(struct named_event){ .public.name = copy,
				      .hash = cspmu__hash(substring_of(name)) };
	return 0;
}

static const struct cspmu_model_event *described_events(const struct cspmu_pmu *pmu)
{
	if (pmu->model)
		return pmu->model->events;
	return pmu->companion ? pmu->companion->events : NULL;
}

static int copy_events(struct context *context, struct cspmu_pmu *pmu)
{
	int64_t has_cycles = 1;

	if (cspmu__identify(context, pmu) ||
	    (pmu->path &&
	     cspmu__read_number(context, pmu, "caps/cycle_counter", 10, 1, &has_cycles)))
		return -1;
	for (const struct cspmu_model_event *event = described_events(pmu); event && event->name;
	     event++)
		if ((has_cycles || event->code != pmu->model->cycles_code) &&
		    add_event(context, pmu, event->name))
			return -1;
	return 0;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct named_event *)a)->public.name,
			  ((const struct named_event *)b)->public.name);
}

int cspmu__load_events(struct context *context, struct cspmu_pmu *pmu)
{
	if (pmu->has_events)
		return 0;
	if (cspmu__is_described_by_model(pmu) ? copy_events(context, pmu) :
						cspmu__each_file(context, pmu->folder, pmu->path,
								 "events", true, add_event, pmu)) {
		cspmu__free_events(pmu);
		return -1;
	}
	if (pmu->event_count)
		qsort(pmu->events, pmu->event_count, sizeof(*pmu->events), by_name);
	pmu->resources.cycle_counter = cspmu__find_event(pmu, substring_of("cycles"));
	pmu->has_events = true;
	return 0;
}

void cspmu__free_events(struct cspmu_pmu *pmu)
{
	while (pmu->event_count) {
		struct named_event *event = &pmu->events[--pmu->event_count];

		free((char *)event->public.name);
		free(event->sum);
	}
	free(pmu->events);
	pmu->events = NULL;
}

struct named_event *cspmu__find_event(const struct cspmu_pmu *pmu, struct substring name)
{
	uint32_t hash = cspmu__hash(name);

	for (size_t i = 0; i < pmu->event_count; i++)
		if (pmu->events[i].hash == hash && cspmu__equal(name, pmu->events[i].public.name))
			return &pmu->events[i];
	return NULL;
}

/* @events may be NULL. */
const struct cspmu_model_event *cspmu__described_event(const struct cspmu_model_event *events,
						       struct substring name)
{
	for (; events && events->name; events++)
		if (cspmu__equal(name, events->name))
			return events;
	return NULL;
}

static int parse_definition(struct context *context, struct cspmu_pmu *pmu, const char *name,
			    const char *text, struct term_bits *sum)
{
	struct cspmu_error cause = { .message = "expected terms, as in event=0x1" };
	struct context inner = { .text = text, .error = &cause };
	struct resolved_terms resolved = { .defining = true };
	struct substring terms;

	if (cspmu__check_input(&inner, &terms) || !terms.length ||
	    cspmu__resolve_terms(&inner, pmu, terms, NOWHERE, &resolved))
		return cspmu__fail_damaged(context, pmu, "events/", name, text, cause.message);
	*sum = resolved.sum;
	return 0;
}

/* Work out the bits of a named event, once. The PMU must have its fields. */
int cspmu__define_event(struct context *context, struct cspmu_pmu *pmu, struct named_event *event)
{
	const char *name = event->public.name;
	const struct cspmu_model_event *model;
	char text[FILE_SIZE];
	struct term_bits sum;

	if (event->sum)
		return 0;
	model = cspmu__described_event(described_events(pmu), substring_of(name));
	if (cspmu__is_described_by_model(pmu) && model)
		snprintf(text, sizeof(text), "event=0x%llx", (unsigned long long)model->code);
	else if (cspmu__read_listed(context, pmu, "events/", name, text))
		return -1;
	if (parse_definition(context, pmu, name, text, &sum))
		return -1;
	event->sum = malloc(sizeof(sum) + strlen(text) + 1);
	if (!event->sum)
		return cspmu__fail_memory(context);
	*event->sum = sum;
	event->public.terms = strcpy((char *)(event->sum + 1), text);
	event->public.help =
		model ? model->help : cspmu__why_withdrawn(pmu->model, substring_of(name));
	return 0;
}

const struct cspmu_named_event *cspmu_pmu_named_event(const struct cspmu_pmu *pmu, size_t index)
{
	return pmu->loaded && index < pmu->event_count ? &pmu->events[index].public : NULL;
}
