// SPDX-License-Identifier: GPL-2.0-only
/* The plan and the intervals in a file from "cspmu record", as rows of metrics over time. */
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>

#include "common/message.h"
#include "metrics/recording.h"
#include "series.h"

/* Real plans have about one; without a limit, a small file could ask for any amount of work. */
#define MOST_PROBES_AN_EVENT 16
#define COUNT_FIELDS (PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)

struct recording_state {
	/* What the plan held before --metric moved the unwanted to its end. */
	size_t all_events, all_probes;
	/* For each counted event of the file, its index in the plan. */
	size_t *slots;
	struct plan_count *counts;
	struct metric_table *table;
	struct plan_metric *event_metrics;
};

static int refuse(const struct recording *recording, const char *how)
{
	fail("%s is damaged: %s", recording->data->path, how);
	return -1;
}

static int check_events(struct recording *recording)
{
	const struct perfdata *data = recording->data;
	const struct plan *plan = recording->plan;

	if (!plan->nr_events || plan->nr_events > data->nr_events ||
	    plan->nr_probes > MOST_PROBES_AN_EVENT * plan->nr_events)
		return refuse(recording, "its plan does not fit its number of events");
	for (size_t i = 0; i < plan->nr_events; i++) {
		const struct plan_event *planned = &plan->events[i];
		const struct event *event = data->events[i];

		if (event->type != plan->pmus[planned->pmu].type ||
		    memcmp(event->config, planned->config.word, sizeof(planned->config.word)) ||
		    (event->sample_type & (COUNT_FIELDS | PERF_SAMPLE_READ)) != COUNT_FIELDS)
			return refuse(recording,
				      intern_printf("event %zu is not the one in its plan", i));
	}
	recording->nr_counted = plan->nr_events;
	recording->most_intervals = MIN(data->events[0]->samples, data->samples / plan->nr_events);
	recording->raw = !plan->nr_probes;
	return 0;
}

static int read_plan(struct recording *recording, struct cursor *c, size_t nr_links)
{
	struct cursor links = *c;
	const char *text;
	char *error;

	cursor_bytes(c, nr_links * sizeof(u64));
	text = cursor_string(c);
	if (c->overrun)
		return refuse(recording, "a length in its description of the counts is too large");
	recording->plan = plan_from_text(text, &error);
	if (!recording->plan) {
		fail("cannot read the metrics of %s: %s", recording->data->path, error);
		free(error);
		return -1;
	}
	recording->state->all_events = recording->plan->nr_events;
	recording->state->all_probes = recording->plan->nr_probes;
	if (nr_links != recording->plan->nr_probes)
		return refuse(recording, "its link speeds do not fit its plan");
	for (size_t i = 0; i < nr_links; i++)
		recording->plan->probes[i].place.link = cursor_u64(&links);
	return check_events(recording);
}

static int read_feature(struct recording *recording)
{
	const char *path = recording->data->path;
	u32 version, nr_links;
	struct cursor c;

	if (!perfdata_feature(recording->data, RECORDING_FEATURE, &c)) {
		fail("%s has no counts over time: only \"cspmu record\" writes them", path);
		return -1;
	}
	version = cursor_u32(&c);
	if (version > RECORDING_VERSION) {
		fail("%s is a recording of version %" PRIu32 ", and cspmu " CSPMU_VERSION
		     " reads versions up to %d; use a later release",
		     path, version, RECORDING_VERSION);
		return -1;
	}
	if (!version)
		return refuse(recording, "its description of the counts has no version");
	nr_links = cursor_u32(&c);
	recording->interval_ns = cursor_u64(&c);
	recording->start_ns = cursor_u64(&c);
	recording->finished = cursor_u64(&c);
	if (read_plan(recording, &c, nr_links))
		return -1;
	if (!recording->finished)
		warning("%s was not finished: its recorder was killed, ran out of space or is still running; reading its whole intervals",
			path);
	return 0;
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
		/* The slot beyond the last takes the counts that nobody wants. */
		recording->state->slots[i] = recording->nr_counted;
		if (!matches(patterns, plan->events[i].name) &&
		    !matches(patterns, plan->events[i].text))
			continue;
		SWAP(plan->events[kept], plan->events[i]);
		recording->state->slots[i] = kept++;
	}
	plan->nr_events = kept;
	return kept;
}

static size_t select_probes(struct plan *plan, const char *patterns)
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->nr_probes; i++) {
		if (!matches(patterns, plan->metrics[plan->probes[i].metric].name))
			continue;
		SWAP(plan->probes[kept], plan->probes[i]);
		kept++;
	}
	plan->nr_probes = kept;
	return kept;
}

static int select_rows(struct recording *recording)
{
	struct recording_state *state = recording->state;
	const char *patterns = recording->options->metric;

	state->counts = xcalloc(recording->nr_counted + 1, sizeof(*state->counts));
	state->slots = xcalloc(recording->nr_counted, sizeof(*state->slots));
	for (size_t i = 0; i < recording->nr_counted; i++)
		state->slots[i] = i;
	if (!patterns || (recording->raw ? select_events(recording, patterns) :
					   select_probes(recording->plan, patterns)))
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

		/* A clock is the formula of one count over time; only its unit differs. */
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
			.bytes = NAN,
		};
	}
}

struct recording *recording_open(struct perfdata *data, const struct options *options)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));

	*recording = (struct recording){ .data = data, .options = options };
	recording->state = xcalloc(1, sizeof(*recording->state));
	if (read_feature(recording) || select_rows(recording)) {
		recording_close(recording);
		return NULL;
	}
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
		recording->plan->nr_probes = state->all_probes;
		plan_free(recording->plan);
	}
	free(state->event_metrics);
	free(state->counts);
	free(state->slots);
	free(state);
	free(recording);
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

struct walk {
	struct recording *recording;
	interval_fn *fn;
	void *context;
	struct interval interval;
	size_t next_event;
	u64 whole, passed;
};

/* People type round times, and tables print them, but an interval ends a little early or late. */
static bool ends_within_time(const struct recording *recording, const struct interval *interval)
{
	const struct filter *filter = &recording->options->filter;
	u64 end = recording->start_ns + interval->end_ns;
	u64 slack = (interval->end_ns - interval->begin_ns) / 10;

	for (size_t i = 0; i < filter->nr_ranges[FILTER_TIME]; i++) {
		struct range range = filter_time_range(filter, i, recording->data);
		/* An interval that ends just where a span starts has nothing in it. */
		bool started = range.first == range.last ? end + slack >= range.first :
							   end > range.first + slack;

		if (started && end - MIN(end, slack) <= range.last)
			return true;
	}
	return !filter_uses(filter, FILTER_TIME);
}

static void end_interval(struct walk *walk)
{
	struct recording *recording = walk->recording;

	if (ends_within_time(recording, &walk->interval)) {
		recording_compute(recording, walk->interval.counts);
		walk->fn(walk->context, &walk->interval);
		walk->passed++;
	}
	walk->interval.begin_ns = walk->interval.end_ns;
	walk->next_event = 0;
	walk->whole++;
}

static int take_sample(void *context, const struct sample *sample)
{
	struct walk *walk = context;
	struct recording *recording = walk->recording;
	u64 end_ns = sample->time - recording->start_ns;
	struct plan_count *count;
	struct cursor raw;

	if (sample->event->index >= recording->nr_counted)
		return 0;
	/* A count that slipped into another interval would give a wrong number that looks right. */
	if (sample->event->index != walk->next_event || sample->raw_size < RECORDING_RAW_SIZE ||
	    sample->time < recording->start_ns || end_ns < walk->interval.end_ns ||
	    (walk->next_event && end_ns != walk->interval.end_ns))
		return refuse(recording, intern_printf("count %zu of interval %" PRIu64
						       " is missing or out of place",
						       walk->next_event + 1, walk->whole + 1));
	raw = (struct cursor){ sample->raw, sample->raw + sample->raw_size, recording->data->swap,
			       false };
	count = &recording->state->counts[recording->state->slots[walk->next_event++]];
	cursor_u32(&raw);
	count->count = cursor_u64(&raw);
	count->enabled_ns = cursor_u64(&raw);
	count->running_ns = cursor_u64(&raw);
	walk->interval.end_ns = end_ns;
	if (walk->next_event == recording->nr_counted)
		end_interval(walk);
	return 0;
}

int recording_walk(struct recording *recording, interval_fn *fn, void *context)
{
	struct walk walk = { .recording = recording, .fn = fn, .context = context };
	const char *path = recording->data->path;

	walk.interval.counts = recording->state->counts;
	if (perfdata_samples(recording->data, take_sample, &walk))
		return -1;
	if (!walk.whole)
		fail("%s has no whole interval", path);
	else if (!walk.passed)
		fail("no interval of %s ends within --time: the recording runs from 0 to %.3f seconds",
		     path, (double)walk.interval.begin_ns / NS_PER_S);
	return walk.passed ? 0 : -1;
}
