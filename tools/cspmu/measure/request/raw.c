// SPDX-License-Identifier: GPL-2.0-only
/* The plan for events given with -e. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "host/checks/diagnosis.h"
#include "internal.h"
#include "metrics/groups.h"

#define MOST_EVENTS 16384

/* The events of one PMU that are in no group. */
struct loose {
	struct metric_pmu *pmu;
	struct plan_event *events;
	size_t count;
};

struct raw {
	struct request *request;
	struct plan *plan;
	struct cspmu_list **lists; /* follows request.events */
	struct loose *loose; /* follows topology.pmus */
};

static struct loose *loose_of(const struct raw *raw, const struct cspmu_pmu *pmu)
{
	const struct topology *topology = raw->request->topology;

	for (size_t i = 0; i < topology->nr_pmus; i++)
		if (topology->pmus[i].id.name == cspmu_pmu_name(pmu))
			return &raw->loose[i];
	return NULL;
}

/* A plan holds three config words and nothing else, and must not drop the rest in silence. */
static int check_event(const struct cspmu_event *event)
{
	struct perf_event_attr attr, plain = {};
	struct cspmu_error error;
	bool more_words = false;

	if (cspmu_event_attr(event, &attr, sizeof(attr), &error))
		return fail_error(NULL, &error);
	attr.type = attr.size = 0;
	attr.config = attr.config1 = attr.config2 = 0;
	for (unsigned int word = CSPMU_MODEL_WORDS; word < CSPMU_WORDS; word++)
		more_words |= !!cspmu_event_config(event, word);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both were cleared whole */
	if (more_words || memcmp(&attr, &plain, sizeof(attr)))
		return fail("%s has modifiers or terms that only perf can count with",
			    cspmu_event_text(event));
	return EXIT_DONE;
}

static int add_event(struct raw *raw, const struct cspmu_list *list, size_t index)
{
	const struct cspmu_event *source = cspmu_list_event(list, index);
	const struct cspmu_pmu *pmu = cspmu_event_pmu(source);
	struct loose *loose = loose_of(raw, pmu);
	struct plan_pmu id = { (char *)cspmu_pmu_name(pmu), cspmu_pmu_type(pmu), -1 };
	struct plan_event event = { .leads = cspmu_list_leader(list, index) == index };
	bool followed =
		index + 1 < cspmu_list_count(list) && cspmu_list_leader(list, index + 1) == index;

	if (check_event(source))
		return EXIT_FAILED;
	/* Naming the fields takes reading all of a PMU's files, which only --explain is worth. */
	event.text =
		raw->request->offline ? event_string(source) : xstrdup(cspmu_event_text(source));
	if (!event.text)
		return EXIT_FAILED;
	event.name = xstrdup(cspmu_event_name(source) ?: cspmu_event_text(source));
	for (unsigned int word = 0; word < CSPMU_MODEL_WORDS; word++)
		event.config.word[word] = cspmu_event_config(source, word);
	if (loose && event.leads && !followed) {
		*ARRAY_APPEND(loose->events, loose->count) = event;
		return EXIT_DONE;
	}
	event.pmu = plan_add_pmu(raw->plan, loose ? &loose->pmu->id : &id);
	plan_add_event(raw->plan, &event);
	free(event.text);
	free(event.name);
	return EXIT_DONE;
}

static void add_loose(struct raw *raw, struct loose *loose)
{
	if (loose->count > 1)
		find_counters_by_trial(raw->request, loose->pmu);
	plan_loose_events(raw->plan, loose->pmu, loose->events, loose->count);
	for (size_t i = 0; i < loose->count; i++) {
		free(loose->events[i].text);
		free(loose->events[i].name);
	}
	free(loose->events);
}

static bool is_used(const struct cspmu_pmu *pmu, void *context)
{
	const struct raw *raw = context;

	for (size_t i = 0; i < raw->request->nr_events; i++)
		for (size_t j = 0; j < cspmu_list_count(raw->lists[i]); j++)
			if (cspmu_event_pmu(cspmu_list_event(raw->lists[i], j)) == pmu)
				return true;
	return false;
}

static int encode_events(struct raw *raw)
{
	const struct request *request = raw->request;
	const struct source source = { .board = request->board, .sysfs = request->sysfs };
	size_t count = 0;

	for (size_t i = 0; i < request->nr_events; i++) {
		raw->lists[i] = cspmu_list_new();
		if (!raw->lists[i])
			return fail("out of memory");
		if (source_encode(&source, request->topology->set, request->events[i],
				  raw->lists[i]))
			return EXIT_FAILED;
		count += cspmu_list_count(raw->lists[i]);
		if (count > MOST_EVENTS)
			return fail("that is over %d events, the most that can be counted at once",
				    MOST_EVENTS);
	}
	return topology_add_pmus(request->topology, is_used, raw);
}

static int add_events(struct raw *raw)
{
	struct topology *topology = raw->request->topology;
	int status = EXIT_DONE;

	raw->loose = xcalloc(topology->nr_pmus, sizeof(*raw->loose));
	for (size_t i = 0; i < topology->nr_pmus; i++)
		raw->loose[i].pmu = &topology->pmus[i];
	for (size_t i = 0; i < raw->request->nr_events; i++)
		for (size_t j = 0; !status && j < cspmu_list_count(raw->lists[i]); j++)
			status = add_event(raw, raw->lists[i], j);
	for (size_t i = 0; i < topology->nr_pmus; i++)
		add_loose(raw, &raw->loose[i]);
	free(raw->loose);
	return status;
}

struct plan *plan_raw_events(struct request *request)
{
	struct raw raw = { request, plan_new(), xcalloc(request->nr_events, sizeof(*raw.lists)),
			   NULL };
	int status = encode_events(&raw) ?: add_events(&raw);

	for (size_t i = 0; i < request->nr_events; i++)
		cspmu_list_free(raw.lists[i]);
	free(raw.lists);
	if (!status)
		return raw.plan;
	plan_free(raw.plan);
	return NULL;
}
