// SPDX-License-Identifier: GPL-2.0-only
/* The plan and the intervals in a file from "cspmu record", as rows of metrics over time. */
#include <fnmatch.h>
#include <math.h>

#include "common/message.h"
#include "counts/internal.h"
#include "counts/series.h"
#include "perfdata/recording.h"

/* Real plans have about one meter for each event. The limit keeps the work linear in the file. */
#define MOST_METERS_AN_EVENT 16
#define COUNT_FIELDS (PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)

static int fail_damaged(const struct recording *recording, const char *how)
{
	fail("%s is damaged: %s", recording->data->path, how);
	return -1;
}

static int check_events(struct recording *recording)
{
	const struct perfdata *data = recording->data;
	const struct plan *plan = recording->plan;

	if (!plan->nr_events || plan->nr_events > data->nr_events ||
	    plan->nr_meters > MOST_METERS_AN_EVENT * plan->nr_events)
		return fail_damaged(recording, "its plan does not fit its number of events");
	for (size_t i = 0; i < plan->nr_events; i++) {
		const struct plan_event *planned = &plan->events[i];
		const struct event *event = data->events[i];

		if (event->type != plan->pmus[planned->pmu].type ||
		    memcmp(event->config, planned->config.word, sizeof(planned->config.word)) ||
		    (event->sample_type & (COUNT_FIELDS | PERF_SAMPLE_READ)) != COUNT_FIELDS)
			return fail_damaged(
				recording,
				intern_printf("event %zu is not the one in its plan", i));
	}
	recording->nr_counted = plan->nr_events;
	recording->most_intervals = MIN(data->events[0]->samples, data->samples / plan->nr_events);
	recording->raw = !plan->nr_meters;
	return 0;
}

static int read_plan(struct recording *recording)
{
	struct recording_head head;
	struct cursor links;
	const char *text;
	char *error;

	if (perfdata_recording(recording->data, &head, &links, &text))
		return -1;
	recording->interval_ns = head.interval_ns;
	recording->start_ns = head.start_ns;
	recording->finished = head.finished;
	recording->plan = plan_from_text(text, &error);
	if (!recording->plan) {
		fail("cannot read the metrics of %s: %s", recording->data->path, error);
		free(error);
		return -1;
	}
	recording->state->all_events = recording->plan->nr_events;
	recording->state->all_meters = recording->plan->nr_meters;
	if (head.nr_links != recording->plan->nr_meters)
		return fail_damaged(recording, "its link speeds do not fit its plan");
	for (size_t i = 0; i < head.nr_links; i++)
		recording->plan->meters[i].place.link = cursor_u64(&links);
	return check_events(recording);
}

/* An event's name has commas of its own, so the whole list is tried as one pattern too. */
static bool matches(const char *patterns, const char *name)
{
	if (!fnmatch(patterns, name, FNM_CASEFOLD))
		return true;
	for (const char *item = patterns; *item; item += strspn(item, ", ")) {
		size_t length = strcspn(item, ", ");

		if (!fnmatch(intern_n(item, length), name, FNM_CASEFOLD))
			return true;
		item += length;
	}
	return false;
}

#define SWAP(a, b)                     \
	do {                           \
		typeof(a) swap_ = (a); \
		(a) = (b);             \
		(b) = swap_;           \
	} while (0)

static size_t select_events(struct recording *recording, const char *patterns)
{
	struct plan *plan = recording->plan;
	size_t kept = 0;

	for (size_t i = 0; i < plan->nr_events; i++) {
		if (!matches(patterns, plan->events[i].name) &&
		    !matches(patterns, plan->events[i].text))
			continue;
		SWAP(plan->events[kept], plan->events[i]);
		recording->state->file_index[kept++] = i;
	}
	plan->nr_events = kept;
	return kept;
}

static size_t select_meters(struct plan *plan, const char *patterns)
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->nr_meters; i++) {
		if (!matches(patterns, plan->metrics[plan->meters[i].metric].name))
			continue;
		SWAP(plan->meters[kept], plan->meters[i]);
		kept++;
	}
	plan->nr_meters = kept;
	return kept;
}

static int select_rows(struct recording *recording)
{
	struct recording_state *state = recording->state;
	const char *patterns = recording->options->metric;

	state->file_index = xcalloc(recording->nr_counted, sizeof(*state->file_index));
	for (size_t i = 0; i < recording->nr_counted; i++)
		state->file_index[i] = i;
	if (!patterns || (recording->raw ? select_events(recording, patterns) :
					   select_meters(recording->plan, patterns)))
		return 0;
	fail("no %s in %s matches \"%s\"; the summary, without -M, lists them",
	     recording->raw ? "event" : "metric", recording->data->path, patterns);
	return -1;
}

static void make_rows(struct recording *recording)
{
	struct recording_state *state = recording->state;
	const struct plan *plan = recording->plan;

	if (!recording->raw) {
		state->table = metric_table_new(plan, plan->by);
		recording->rows = state->table->rows;
		recording->nr_rows = state->table->nr_rows;
		return;
	}
	recording->nr_rows = plan->nr_events;
	recording->rows = xcalloc(plan->nr_events, sizeof(*recording->rows));
	state->event_metrics = xcalloc(plan->nr_events, sizeof(*state->event_metrics));
	for (size_t i = 0; i < plan->nr_events; i++) {
		const struct plan_pmu *pmu = &plan->pmus[plan->events[i].pmu];

		/* An event's rate is a count over time, as a clock is. labels.c fixes the unit. */
		state->event_metrics[i] = (struct plan_metric){
			.name = plan->events[i].name,
			.formula = CSPMU_FORMULA_CLOCK,
			.confirmed = true,
			.apart = true,
		};
		recording->rows[i] = (struct metric_row){
			.metric = &state->event_metrics[i],
			.socket = pmu->socket,
			.pmu = pmu->name,
			.place = PLACE_ANYWHERE,
			.link_share = NAN,
			.capacity = NAN,
			.capacity_share = NAN,
			.bytes = NAN,
		};
	}
}

static void override_capacity(struct recording *recording)
{
	u64 rate = recording->options->capacity;
	struct plan *plan = recording->plan;
	bool applies = false;

	for (size_t i = 0; i < plan->nr_pmus; i++)
		plan_set_capacity(plan, DRAM_TOTAL, plan->pmus[i].socket, rate,
				  CAPACITY_FROM_OPTION);
	for (size_t i = 0; i < plan->nr_capacities; i++) {
		struct plan_capacity *capacity = &plan->capacities[i];

		if (strcmp(plan->metrics[capacity->metric].name, DRAM_TOTAL))
			continue;
		capacity->rate = rate;
		capacity->source = CAPACITY_FROM_OPTION;
		applies = true;
	}
	if (!applies)
		warning("--capacity applies to " DRAM_TOTAL ", which %s does not have",
			recording->data->path);
}

struct recording *recording_open(struct perfdata *data, const struct options *options)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));

	*recording = (struct recording){ .data = data, .options = options };
	recording->state = xcalloc(1, sizeof(*recording->state));
	if (read_plan(recording) || select_rows(recording)) {
		recording_close(recording);
		return NULL;
	}
	if (options->capacity)
		override_capacity(recording);
	if (data->env.hostname && *data->env.hostname)
		recording->host = data->env.hostname;
	recording->start_unix_ns = perfdata_unix_ns(data, recording->start_ns);
	make_rows(recording);
	return recording;
}

void recording_close(struct recording *recording)
{
	struct recording_state *state;

	if (!recording)
		return;
	state = recording->state;
	if (recording->raw)
		free(recording->rows);
	metric_table_free(state->table);
	if (recording->plan) {
		recording->plan->nr_events = state->all_events;
		recording->plan->nr_meters = state->all_meters;
		plan_free(recording->plan);
	}
	free(state->event_metrics);
	free(state->file_index);
	free(state);
	free(recording);
}

size_t recordings_for_each(const struct options *options, recording_fn *fn, void *context)
{
	size_t left_out = 0;

	for (size_t i = 0; i < options->nr_inputs; i++) {
		struct perfdata *data = perfdata_open(options->inputs[i]);
		struct recording *recording = data ? recording_open(data, options) : NULL;

		left_out += !recording || fn(context, recording);
		recording_close(recording);
		perfdata_close(data);
	}
	return left_out;
}

void recording_compute(struct recording *recording, const struct plan_count *counts)
{
	if (!recording->raw) {
		metric_table_compute(recording->state->table, counts);
		return;
	}
	for (size_t i = 0; i < recording->nr_rows; i++) {
		double ns = counts[i].running_ns;

		recording->rows[i].value = ns ? (double)counts[i].count * NS_PER_S / ns : NAN;
		recording->rows[i].coverage = ns ? ns / MAX(ns, counts[i].enabled_ns) : 0;
	}
}

bool recording_has_capacity(const struct recording *recording)
{
	for (size_t i = 0; i < recording->nr_rows; i++)
		if (isfinite(recording->rows[i].capacity))
			return true;
	return false;
}
