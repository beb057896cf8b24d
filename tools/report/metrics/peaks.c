// SPDX-License-Identifier: GPL-2.0-only
/* Finding the busiest phases of a recording, and the code that was sampled in them. */
#include "common/message.h"
#include "hist/hist.h"
#include "labels.h"
#include "peaks.h"
#include "phases.h"
#include "ranking.h"

#define DEFAULT_TOP 5

struct search {
	struct recording *recording;
	struct ranking ranking;
	struct peaks *peaks;
	/* How busy each interval was. */
	struct phase *intervals;
	size_t nr_intervals;
	/* For each peak: the sums of its counts, and its histogram. */
	struct plan_count *sums;
	struct hist **hists;
};

static void measure(void *context, const struct interval *interval)
{
	struct search *search = context;
	struct plan_metric metric;

	*ARRAY_APPEND(search->intervals, search->nr_intervals) =
		(struct phase){ interval->begin_ns, interval->end_ns,
				ranking_row(&search->ranking, &metric).value };
}

static void add_interval(void *context, const struct interval *interval)
{
	struct search *search = context;
	const struct plan *plan = search->recording->plan;

	for (size_t i = 0; i < search->peaks->count; i++) {
		struct peak *peak = &search->peaks->list[i];

		if (interval->begin_ns < peak->begin_ns || interval->end_ns > peak->end_ns)
			continue;
		plan_add_counts(plan, &search->sums[i * plan->nr_events], interval->counts);
		peak->intervals++;
	}
}

/* The figures of a phase come from its counts, like those of a whole run. */
static int find_phases(struct search *search, size_t room)
{
	struct recording *recording = search->recording;
	size_t events = recording->plan->nr_events, found;
	struct peaks *peaks = search->peaks;
	struct phase *phases;

	if (recording_walk(recording, measure, search))
		return -1;
	phases = phases_find(search->intervals, search->nr_intervals, &found);
	peaks->count = MIN(found, room);
	for (size_t i = 0; i < peaks->count; i++) {
		peaks->list[i].begin_ns = phases[i].begin_ns;
		peaks->list[i].end_ns = phases[i].end_ns;
	}
	free(phases);

	search->sums = xcalloc(peaks->count * events, sizeof(*search->sums));
	if (recording_walk(recording, add_interval, search))
		return -1;
	for (size_t i = 0; i < peaks->count; i++) {
		struct peak *peak = &peaks->list[i];

		recording_compute(recording, &search->sums[i * events]);
		peak->metric.name = (char *)peaks->ranked_by;
		peak->row = ranking_row(&search->ranking, &peak->metric);
	}
	return 0;
}

static int add_sample(void *context, const struct sample *sample)
{
	const struct search *search = context;
	u64 time = sample->time - search->recording->start_ns;

	if (sample->event->index < search->recording->nr_counted)
		return 0;
	for (size_t i = 0; i < search->peaks->count; i++)
		if (time > search->peaks->list[i].begin_ns && time <= search->peaks->list[i].end_ns)
			hist_add(search->hists[i], sample);
	return 0;
}

/* The rows of one phase's histogram. */
struct collector {
	const struct peaks *peaks;
	/* The keys are the default ones: comm, dso and sym. */
	bool merges;
	struct peak_code *rows;
	size_t count;
	/* From the command and the binary to the index of their merged row, plus 1. */
	struct table merged;
};

/*
 * Away from the recorded machine most binaries are missing. A row for each address would then push
 * the busiest program off the short list.
 */
static struct peak_code *row_for(struct collector *collector, const char **values)
{
	u64 comm = (uintptr_t)values[0], dso = (uintptr_t)values[1];
	uintptr_t known;

	if (!collector->merges || strncmp(values[2] ?: "0x", "0x", 2))
		return ARRAY_APPEND(collector->rows, collector->count);
	values[2] = intern("[unknown]");
	known = (uintptr_t)table_get(&collector->merged, comm, dso);
	if (known)
		return &collector->rows[known - 1];
	table_put(&collector->merged, comm, dso, (void *)(collector->count + 1));
	return ARRAY_APPEND(collector->rows, collector->count);
}

static void collect_row(void *context, const struct hist_row *row)
{
	struct collector *collector = context;
	const char *values[PEAK_KEYS] = {};
	struct peak_code *code;

	for (size_t i = 0; i < collector->peaks->nr_keys; i++)
		values[i] = row->values[i] ? intern(row->values[i]) : NULL;
	code = row_for(collector, values);
	memcpy(code->values, values, sizeof(values));
	code->samples += row->samples;
}

static int by_samples(const void *left, const void *right)
{
	const struct peak_code *a = left, *b = right;
	int order = COMPARE(b->samples, a->samples);

	for (size_t i = 0; !order && i < PEAK_KEYS; i++)
		order = strcmp(a->values[i] ?: "", b->values[i] ?: "");
	return order;
}

static void keep_code(const struct search *search, struct peak *peak, struct hist *hist)
{
	const struct options *options = search->recording->options;
	struct collector collector = {
		.peaks = search->peaks,
		.merges = !options->sort && !options->parent && !options->mem_mode,
	};

	hist_rows(hist, collect_row, &collector);
	SORT(collector.rows, collector.count, by_samples);
	for (size_t i = 0; i < collector.count; i++)
		peak->samples += collector.rows[i].samples;
	for (size_t i = 0; i < MIN(collector.count, PEAK_CODE_ROWS); i++) {
		peak->code[peak->nr_code++] = collector.rows[i];
		peak->code[i].percent = 100.0 * peak->code[i].samples / peak->samples;
	}
	table_clear(&collector.merged, NULL);
	free(collector.rows);
}

static int name_keys(struct report *report, struct peaks *peaks)
{
	struct hist *hist = hist_new(report, report->options->sort);
	bool fits = hist && !hist_key_name(hist, PEAK_KEYS);

	for (size_t i = 0; fits && hist_key_name(hist, i); i++)
		peaks->keys[peaks->nr_keys++] = hist_key_name(hist, i);
	if (hist && !fits)
		report->misused =
			fail_usage("the code in a peak takes up to %d sort keys", PEAK_KEYS);
	hist_free(hist);
	return fits ? 0 : -1;
}

static int find_code(struct report *report, struct search *search)
{
	struct peaks *peaks = search->peaks;
	int result = name_keys(report, peaks);

	perfdata_caveats(report->data);
	search->hists = xcalloc(peaks->count, sizeof(void *));
	for (size_t i = 0; !result && i < peaks->count; i++) {
		search->hists[i] = hist_new(report, report->options->sort);
		result = search->hists[i] ? 0 : -1;
	}
	result = result ?: perfdata_samples(report->data, add_sample, search);
	for (size_t i = 0; i < peaks->count; i++) {
		if (!result)
			keep_code(search, &peaks->list[i], search->hists[i]);
		hist_free(search->hists[i]);
	}
	free(search->hists);
	return result;
}

struct peaks *peaks_new(struct report *report, struct recording *recording)
{
	struct search search = { .recording = recording, .ranking = ranking_choose(recording) };
	size_t room = report->options->top ?: DEFAULT_TOP;
	struct peaks *peaks = xcalloc(1, sizeof(*peaks) + room * sizeof(*peaks->list));
	int result;

	search.peaks = peaks;
	peaks->ranked_by = search.ranking.name;
	peaks->profiled = report->data->nr_events > recording->nr_counted;
	result = find_phases(&search, room);
	if (!result && peaks->profiled)
		result = find_code(report, &search);
	free(search.ranking.chosen);
	free(search.intervals);
	free(search.sums);
	if (!result)
		return peaks;
	free(peaks);
	return NULL;
}

const char *peak_headline(const struct recording *recording, const struct peak *peak)
{
	const struct metric_row *row = &peak->row;
	const char *note = label_note(row, row->coverage);

	if (!row->coverage)
		note = intern_printf("some parts %s", note);
	return intern_printf("%s %s (%s%s%s)", row->metric->name,
			     label_value(recording, row, row->value), label_place(recording, row),
			     *note ? "; " : "", note);
}
