// SPDX-License-Identifier: GPL-2.0-only
/* --peak: printing the busiest phases, with the code that was sampled in them. */
#include <inttypes.h>

#include "common/message.h"
#include "counts/counts.h"
#include "counts/labels.h"
#include "counts/output.h"
#include "counts/peaks.h"
#include "counts/phase_code.h"

/* In JSON and CSV, the code's columns stand between these two lists. */
static const struct rows_column first_columns[] = {
	{ "rank" }, { "begin" },    { "time" },	     { "value" },
	{ "unit" }, { "coverage" }, { "confirmed" },
};

static const struct rows_column last_columns[] = {
	{ "ranked_by" },      { "intervals" }, { "bytes" },	{ "upper_bound" }, { "capacity" },
	{ "capacity_share" }, { "host" },      { "unix_time" }, { "regions" },
};

struct peak_view {
	const struct recording *recording;
	const struct peaks *peaks;
	/* NULL without a profile. */
	struct phase_code *code;
};

static const char *code_caveat(const struct peak_view *view)
{
	return view->code ? CODE_CAVEAT : NO_CODE_SAMPLED;
}

static void print_regions(const struct peak *peak)
{
	const char *list = NULL;

	for (size_t i = 0; i < peak->nr_regions; i++)
		list = label_join(list, intern_printf("%s (%.1f%% of the time)", peak->regions[i],
						      100 * peak->region_shares[i]));
	if (list)
		output_line("   in region%s %s", peak->nr_regions > 1 ? "s" : "", list);
}

static void print_for_people(const struct peak_view *view)
{
	const struct recording *recording = view->recording;

	output_line("# The busiest phases, by %s.", view->peaks->ranked_by);
	output_line("# %s", code_caveat(view));
	output_capacity_note(recording);
	for (size_t i = 0; i < view->peaks->count; i++) {
		const struct peak *peak = &view->peaks->list[i];
		const char *date = label_date(recording, peak->end_ns);
		const char *begin = label_time(recording, peak->begin_ns);
		const char *end = label_time(recording, peak->end_ns);

		putchar('\n');
		output_line("%zu. %s", i + 1, peak_headline(recording, peak));
		printf("   from %s to %s s (%" PRIu64 " interval%s)%s%s\n", begin, end,
		       peak->intervals, peak->intervals == 1 ? "" : "s", date ? ", ending " : "",
		       date ?: "");
		print_regions(peak);
		if (!view->code)
			continue;
		printf("   %" PRIu64 " samples of code, within --time %s,%s\n",
		       phase_code_samples(view->code, i), begin, end);
		phase_code_print(view->code, i);
	}
}

static void put_row(struct rows *rows, const struct peak_view *view, size_t index, size_t code_row)
{
	const struct recording *recording = view->recording;
	const struct peak *peak = &view->peaks->list[index];

	label_put(rows, recording, &peak->row);
	rows_u64(rows, index + 1);
	rows_seconds(rows, peak->begin_ns);
	rows_seconds(rows, peak->end_ns);
	rows_double(rows, peak->row.value, NULL);
	rows_text(rows, label_unit(recording, &peak->row));
	rows_double(rows, peak->row.coverage, NULL);
	rows_bool(rows, peak->row.metric->confirmed);
	phase_code_put(view->code, index, code_row, rows);
	rows_text(rows, view->peaks->ranked_by);
	rows_u64(rows, peak->intervals);
	rows_double(rows, peak->row.bytes, NULL);
	rows_bool(rows, peak->row.upper_bound);
	rows_double(rows, peak->row.capacity, NULL);
	rows_double(rows, peak->row.capacity_share, NULL);
	label_put_host(rows, recording, peak->end_ns);
	rows_texts(rows, peak->regions, peak->nr_regions);
}

/* A row for each line of code, or one for a phase without any. */
static void print_for_programs(const struct peak_view *view)
{
	struct rows_column columns[LABEL_COLUMNS + ARRAY_SIZE(first_columns)];
	struct rows *rows;

	label_columns(view->recording, columns);
	memcpy(columns + LABEL_COLUMNS, first_columns, sizeof(first_columns));
	note("%s", code_caveat(view));
	rows = rows_new(stdout, view->recording->options->format, columns, ARRAY_SIZE(columns));
	phase_code_add_columns(view->code, rows, columns, ARRAY_SIZE(columns));
	rows_add_columns(rows, last_columns, ARRAY_SIZE(last_columns));
	for (size_t i = 0; i < view->peaks->count; i++)
		for (size_t j = 0; j < MAX(phase_code_rows(view->code, i), 1); j++)
			put_row(rows, view, i, j);
	rows_free(rows);
}

static int print_peaks(struct report *report, struct peak_view *view)
{
	const struct options *options = report->options;
	const struct peaks *peaks = view->peaks;

	if (!peaks->ranked_by) {
		fail("these metrics have different units, and none is a bandwidth; choose what to rank by with -M");
		return -1;
	}
	if (options->regions && !peaks->has_regions)
		return fail_no_regions(options, report->data->path);
	if (recording_has_code(view->recording)) {
		view->code = peaks_code(report, view->recording, peaks);
		if (!view->code)
			return -1;
	} else if (asks_for_stacks(options)) {
		return fail_no_code(view->recording);
	}
	if (!peaks->count)
		note("no interval of %s is busy: every value of %s is zero or missing; -M ranks by other metrics",
		     report->data->path, peaks->ranked_by);
	else if (options->folded)
		for (size_t i = 0; i < peaks->count; i++)
			phase_code_print_folded(view->code, i, intern_printf("peak %zu", i + 1));
	else if (options->format == ROWS_TABLE)
		print_for_people(view);
	else
		print_for_programs(view);
	phase_code_free(view->code);
	return 0;
}

int peak_report(struct report *report)
{
	struct recording *recording = recording_open(report->data, report->options);
	struct peaks *peaks = recording ? peaks_new(recording) : NULL;
	int result = peaks ? print_peaks(report, &(struct peak_view){ recording, peaks }) : -1;

	free(peaks);
	recording_close(recording);
	return result;
}
