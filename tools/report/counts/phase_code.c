// SPDX-License-Identifier: GPL-2.0-only
/* A short histogram and a call graph for each phase. */
#include "counts/phase_code.h"

#include "common/message.h"
#include "hist/hist.h"
#include "stacks/profile.h"

#define MOST_KEYS 8
#define MOST_ROWS 5
/* With --children, the first rows are main() and its callers. */
#define MOST_ROWS_WITH_CHILDREN 25

/* One row of a histogram. @values are pooled, and NULL where missing. */
struct code_row {
	u64 samples, children_samples;
	const char *values[MOST_KEYS];
};

struct one_phase {
	struct phase_times times;
	struct hist *hist;
	struct profile profile;
	u64 samples;
	struct code_row *rows;
	size_t nr_rows;
};

struct phase_code {
	struct report *report;
	const char *keys[MOST_KEYS];
	size_t nr_keys;
	/* NULL without -g or --folded. */
	struct profiler *profiler;
	size_t nr_phases;
	struct one_phase phases[];
};

static int add_sample(void *context, const struct sample *sample)
{
	struct phase_code *code = context;

	if (event_is_counter(code->report->data, sample->event))
		return 0;
	for (struct one_phase *phase = code->phases; phase < code->phases + code->nr_phases;
	     phase++) {
		if (!stretches_contain(phase->times.stretches, phase->times.count, sample->time))
			continue;
		if (phase->hist)
			hist_add(phase->hist, sample);
		if (code->profiler)
			profiler_add(code->profiler, &phase->profile, sample);
	}
	return 0;
}

struct row_copying {
	const struct phase_code *code;
	struct one_phase *phase;
	/* From a command and a binary to the index, plus 1, of their row of unknown symbols. */
	struct table unknown;
};

/*
 * With the default keys, addresses without a symbol are merged for each binary. Otherwise each would
 * have a small row, and the busiest program could be missing from the first few. Rows with children
 * cannot be merged, because one sample can be in several.
 */
static struct code_row *row_for(struct row_copying *copying, const char **values)
{
	const struct options *options = copying->code->report->options;
	u64 comm = (uintptr_t)values[0], dso = (uintptr_t)values[1];
	struct one_phase *phase = copying->phase;
	uintptr_t known;

	if (options->sort || options->parent || options->mem_mode || options->children ||
	    strncmp(values[2] ?: "0x", "0x", 2))
		return ARRAY_APPEND(phase->rows, phase->nr_rows);
	values[2] = intern("[unknown]");
	known = (uintptr_t)table_get(&copying->unknown, comm, dso);
	if (known)
		return &phase->rows[known - 1];
	table_put(&copying->unknown, comm, dso, (void *)(phase->nr_rows + 1));
	return ARRAY_APPEND(phase->rows, phase->nr_rows);
}

static void copy_row(void *context, const struct hist_row *from)
{
	struct row_copying *copying = context;
	const char *values[MOST_KEYS] = {};
	struct code_row *row;

	for (size_t i = 0; i < copying->code->nr_keys; i++)
		values[i] = from->values[i] ? intern(from->values[i]) : NULL;
	row = row_for(copying, values);
	memcpy(row->values, values, sizeof(values));
	row->samples += from->samples;
	if (copying->code->report->options->children)
		row->children_samples = from->children_samples;
	copying->phase->samples += from->samples;
}

static int by_samples(const void *left, const void *right)
{
	const struct code_row *a = left, *b = right;
	int order = COMPARE(b->children_samples, a->children_samples) ?:
			    COMPARE(b->samples, a->samples);

	for (size_t i = 0; !order && i < MOST_KEYS; i++)
		order = strcmp(a->values[i] ?: "", b->values[i] ?: "");
	return order;
}

static void keep_largest_rows(const struct phase_code *code, struct one_phase *phase)
{
	size_t most = code->report->options->children ? MOST_ROWS_WITH_CHILDREN : MOST_ROWS;
	struct row_copying copying = { .code = code, .phase = phase };

	hist_rows(phase->hist, copy_row, &copying);
	SORT(phase->rows, phase->nr_rows, by_samples);
	phase->nr_rows = MIN(phase->nr_rows, most);
	table_clear(&copying.unknown, NULL);
}

static int name_keys(struct phase_code *code)
{
	struct report *report = code->report;
	struct hist *hist = hist_new(report, report->options->sort);
	bool fits = hist && !hist_key_name(hist, MOST_KEYS);

	for (size_t i = 0; fits && hist_key_name(hist, i); i++)
		code->keys[code->nr_keys++] = hist_key_name(hist, i);
	if (hist && !fits)
		report->misused =
			fail_usage("the code in a phase takes up to %d sort keys", MOST_KEYS);
	hist_free(hist);
	return fits ? 0 : -1;
}

static int read_samples(struct phase_code *code)
{
	struct report *report = code->report;
	const struct options *options = report->options;

	if (!options->folded && name_keys(code))
		return -1;
	for (size_t i = 0; !options->folded && i < code->nr_phases; i++) {
		code->phases[i].hist = hist_new(report, options->sort);
		if (!code->phases[i].hist)
			return -1;
	}
	if (options->folded || options->graph.style != GRAPH_NONE) {
		code->profiler = profiler_new(report);
		if (!code->profiler)
			return -1;
	}
	perfdata_caveats(report->data);
	if (perfdata_samples(report->data, add_sample, code))
		return -1;
	for (size_t i = 0; !options->folded && i < code->nr_phases; i++)
		keep_largest_rows(code, &code->phases[i]);
	return 0;
}

struct phase_code *phase_code_new(struct report *report, const struct phase_times *times,
				  size_t nr_phases)
{
	struct phase_code *code = xcalloc(1, sizeof(*code) + nr_phases * sizeof(*code->phases));

	code->report = report;
	code->nr_phases = nr_phases;
	for (size_t i = 0; i < nr_phases; i++)
		code->phases[i].times = times[i];
	if (!read_samples(code))
		return code;
	phase_code_free(code);
	return NULL;
}

void phase_code_free(struct phase_code *code)
{
	if (!code)
		return;
	for (size_t i = 0; i < code->nr_phases; i++) {
		hist_free(code->phases[i].hist);
		profile_clear(&code->phases[i].profile);
		free(code->phases[i].rows);
	}
	profiler_free(code->profiler);
	free(code);
}

u64 phase_code_samples(const struct phase_code *code, size_t phase)
{
	return code->phases[phase].samples;
}

size_t phase_code_rows(const struct phase_code *code, size_t phase)
{
	return code ? code->phases[phase].nr_rows : 0;
}

static bool has_children(const struct phase_code *code)
{
	return code && code->report->options->children;
}

void phase_code_add_columns(const struct phase_code *code, struct rows *rows,
			    const struct rows_column *taken, size_t nr_taken)
{
	static const struct rows_column columns[] = {
		{ "children_percent", " children", true },
		{ "children_samples", NULL, true },
		{ "percent", "    share", true },
		{ "samples", "samples", true },
	};

	rows_add_columns(rows, has_children(code) ? columns : columns + 2,
			 has_children(code) ? 4 : 2);
	for (size_t i = 0; code && i < code->nr_keys; i++) {
		struct rows_column key = { code->keys[i], code->keys[i] };

		/* "socket" is the CPU's as a sort key, and the PMU's as a label. */
		for (size_t j = 0; j < nr_taken; j++)
			if (!strcmp(taken[j].name ?: "", key.name))
				key.name = intern_printf("_%s", key.name);
		rows_add_columns(rows, &key, 1);
	}
}

static void put_samples(struct rows *rows, const u64 *samples, u64 of)
{
	if (samples) {
		double percent = 100.0 * *samples / of;

		rows_double(rows, percent, intern_printf("%.1f%%", percent));
		rows_u64(rows, *samples);
	} else {
		rows_null(rows);
		rows_null(rows);
	}
}

void phase_code_put(const struct phase_code *code, size_t phase, size_t index, struct rows *rows)
{
	const struct code_row *row =
		index < phase_code_rows(code, phase) ? &code->phases[phase].rows[index] : NULL;
	u64 all = row ? code->phases[phase].samples : 0;

	if (has_children(code))
		put_samples(rows, row ? &row->children_samples : NULL, all);
	put_samples(rows, row ? &row->samples : NULL, all);
	for (size_t i = 0; code && i < code->nr_keys; i++)
		rows_text(rows, row ? row->values[i] : NULL);
}

void phase_code_print(const struct phase_code *code, size_t phase)
{
	struct rows *rows = rows_new(stdout, ROWS_TABLE, NULL, 0);

	phase_code_add_columns(code, rows, NULL, 0);
	for (size_t i = 0; i < phase_code_rows(code, phase); i++)
		phase_code_put(code, phase, i, rows);
	rows_free(rows);
	if (code->profiler && code->phases[phase].profile.samples) {
		putchar('\n');
		profile_print_graph(&code->phases[phase].profile, code->report->options);
	}
}

void phase_code_print_folded(const struct phase_code *code, size_t phase, const char *name)
{
	profile_print_folded(&code->phases[phase].profile, code->nr_phases > 1 ? name : NULL);
}
