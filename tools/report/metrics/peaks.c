// SPDX-License-Identifier: GPL-2.0-only
/* Finding the busiest intervals of a recording, and the code that was sampled in them. */
#include <inttypes.h>

#include "common/message.h"
#include "hist/hist.h"
#include "labels.h"
#include "peaks.h"

#define DEFAULT_TOP 5

struct search {
	const struct recording *recording;
	struct peaks *peaks;
	size_t room;
	/* For each row: whether it measures how busy an interval is. */
	bool *ranks;
	/* For each peak. */
	struct hist **hists;
};

/* A clock ticks however idle the machine is, and would outrank every count of traffic. */
static bool is_traffic(const struct recording *recording, size_t index)
{
	if (recording->raw)
		return !strstr(recording->plan->events[index].text, "cycle");
	return recording->rows[index].metric->formula == CSPMU_FORMULA_BANDWIDTH;
}

/* Traffic, if there is any; else all rows, if their values compare. */
static bool choose_rows(struct search *search)
{
	const struct recording *recording = search->recording;
	bool traffic = false, alike = true;

	for (size_t i = 0; i < recording->nr_rows; i++) {
		traffic |= is_traffic(recording, i);
		alike &= recording->rows[i].metric->formula == recording->rows[0].metric->formula;
	}
	for (size_t i = 0; i < recording->nr_rows; i++)
		search->ranks[i] = traffic ? is_traffic(recording, i) : alike;
	return traffic || alike;
}

/*
 * Metrics overlap, as cache and memory traffic do, so their sum would mean nothing: the highest one
 * speaks for the interval. A total wins only if it is more than any one of its parts.
 */
static void consider(void *context, const struct interval *interval)
{
	struct search *search = context;
	const struct metric_row *rows = search->recording->rows, *best = NULL;
	struct peaks *peaks = search->peaks;
	size_t at = peaks->count;

	for (size_t i = 0; i < search->recording->nr_rows; i++)
		if (search->ranks[i] && rows[i].value > (best ? best->value : 0))
			best = &rows[i];
	if (!best)
		return;
	while (at && best->value > peaks->list[at - 1].row.value)
		at--;
	if (at == search->room)
		return;
	peaks->count = MIN(peaks->count + 1, search->room);
	memmove(&peaks->list[at + 1], &peaks->list[at],
		(peaks->count - at - 1) * sizeof(*peaks->list));
	peaks->list[at] = (struct peak){ .begin_ns = interval->begin_ns,
					 .end_ns = interval->end_ns,
					 .row = *best };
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

/* The rows of one interval's histogram. */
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

	if (report->data->lost)
		warning("the kernel lost %" PRIu64 " samples or other records while recording",
			report->data->lost);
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
	struct search search = { .recording = recording };
	struct peaks *peaks;
	int result;

	search.room = report->options->top ?: DEFAULT_TOP;
	search.peaks = peaks = xcalloc(1, sizeof(*peaks) + search.room * sizeof(*peaks->list));
	search.ranks = xcalloc(recording->nr_rows, sizeof(*search.ranks));
	peaks->ranked = choose_rows(&search);
	peaks->profiled = report->data->nr_events > recording->nr_counted;
	result = recording_walk(recording, consider, &search);
	if (!result && peaks->profiled)
		result = find_code(report, &search);
	free(search.ranks);
	if (!result)
		return peaks;
	free(peaks);
	return NULL;
}

const char *peak_headline(const struct recording *recording, const struct peak *peak)
{
	const struct metric_row *row = &peak->row;
	const char *note = label_note(row, row->coverage);

	return intern_printf("%s %s (%s%s%s)", row->metric->name,
			     label_value(recording, row, row->value), label_place(recording, row),
			     *note ? "; " : "", note);
}
