// SPDX-License-Identifier: GPL-2.0-only
/* --peak: printing the busiest phases, with the code that was sampled in them. */
#include <inttypes.h>

#include "common/message.h"
#include "common/text.h"
#include "labels.h"
#include "metrics.h"
#include "peaks.h"

#define MOST_COLUMNS (LABEL_COLUMNS + PEAK_KEYS + 16)

struct columns {
	struct rows_column list[MOST_COLUMNS];
	size_t count;
};

static void add_column(struct columns *columns, const char *name, const char *heading, bool right)
{
	/* As the key socket, which is the CPU's and not the traffic's. */
	for (size_t i = 0; i < columns->count; i++)
		if (!strcmp(columns->list[i].name ?: "", name))
			name = intern_printf("_%s", name);
	columns->list[columns->count++] = (struct rows_column){ name, heading, right };
}

static void add_code_columns(struct columns *columns, const struct peaks *peaks)
{
	add_column(columns, "percent", "    share", true);
	add_column(columns, "samples", "samples", true);
	for (size_t i = 0; i < peaks->nr_keys; i++)
		add_column(columns, peaks->keys[i], peaks->keys[i], false);
}

/* @code may be NULL. */
static void put_code(struct rows *rows, const struct peaks *peaks, const struct peak_code *code)
{
	if (code) {
		rows_double(rows, code->percent, intern_printf("%.1f%%", code->percent));
		rows_u64(rows, code->samples);
	} else {
		rows_null(rows);
		rows_null(rows);
	}
	for (size_t i = 0; i < peaks->nr_keys; i++)
		rows_text(rows, code ? code->values[i] : NULL);
}

static void print_for_people(const struct recording *recording, const struct peaks *peaks)
{
	struct columns columns = {};
	struct rows *rows;

	add_code_columns(&columns, peaks);
	rows = rows_new(stdout, ROWS_TABLE, columns.list, columns.count);
	fputs("# The busiest phases, by ", stdout);
	text_write(stdout, TEXT_TERMINAL, peaks->ranked_by);
	printf(".\n# %s\n", peaks->profiled ? PEAK_CAVEAT : PEAK_NO_PROFILE);
	for (size_t i = 0; i < peaks->count; i++) {
		const struct peak *peak = &peaks->list[i];
		const char *date = label_date(recording, peak->end_ns);

		printf("\n%zu. ", i + 1);
		text_write(stdout, TEXT_TERMINAL, peak_headline(recording, peak));
		printf("\n   from %s to %s s (%" PRIu64 " interval%s)%s%s\n",
		       label_time(recording, peak->begin_ns), label_time(recording, peak->end_ns),
		       peak->intervals, peak->intervals == 1 ? "" : "s", date ? ", ending " : "",
		       date ?: "");
		if (peaks->profiled)
			printf("   %" PRIu64 " samples of code, within --time %s,%s\n",
			       peak->samples, label_time(recording, peak->begin_ns),
			       label_time(recording, peak->end_ns));
		for (size_t j = 0; j < peak->nr_code; j++)
			put_code(rows, peaks, &peak->code[j]);
		rows_flush(rows);
	}
	rows_free(rows);
}

static void put_phase(struct rows *rows, const struct recording *recording, const struct peak *peak,
		      size_t rank)
{
	label_put(rows, recording, &peak->row);
	rows_u64(rows, rank);
	rows_seconds(rows, peak->begin_ns);
	rows_seconds(rows, peak->end_ns);
	rows_double(rows, peak->row.value, NULL);
	rows_text(rows, label_unit(recording, &peak->row));
	rows_double(rows, peak->row.coverage, NULL);
	rows_bool(rows, peak->row.metric->confirmed);
}

/* A row for each line of code, or one for a phase without any. */
static void print_for_programs(const struct recording *recording, const struct peaks *peaks)
{
	static const char *const names[] = { "rank", "begin",	 "time",     "value",
					     "unit", "coverage", "confirmed" };
	static const char *const last_names[] = { "ranked_by", "intervals", "bytes",
						  "upper_bound" };
	struct columns columns = { .count = LABEL_COLUMNS };
	struct rows *rows;

	label_columns(recording, columns.list);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		add_column(&columns, names[i], NULL, false);
	add_code_columns(&columns, peaks);
	for (size_t i = 0; i < ARRAY_SIZE(last_names); i++)
		add_column(&columns, last_names[i], NULL, false);
	note("%s", peaks->profiled ? PEAK_CAVEAT : PEAK_NO_PROFILE);
	rows = rows_new(stdout, recording->options->format, columns.list, columns.count);
	for (size_t i = 0; i < peaks->count; i++) {
		const struct peak *peak = &peaks->list[i];

		for (size_t j = 0; j < MAX(peak->nr_code, 1); j++) {
			put_phase(rows, recording, peak, i + 1);
			put_code(rows, peaks, peak->nr_code ? &peak->code[j] : NULL);
			rows_text(rows, peaks->ranked_by);
			rows_u64(rows, peak->intervals);
			rows_double(rows, peak->row.bytes, NULL);
			rows_bool(rows, peak->row.upper_bound);
		}
	}
	rows_free(rows);
}

static int print_peaks(const struct recording *recording, const struct peaks *peaks)
{
	if (!peaks->ranked_by) {
		fail("these metrics have different units, and none is a bandwidth; choose what to rank by with -M");
		return -1;
	}
	if (!peaks->count)
		note("no interval of %s is busy: every value of %s is zero or missing; -M ranks by other metrics",
		     recording->data->path, peaks->ranked_by);
	else if (recording->options->format == ROWS_TABLE)
		print_for_people(recording, peaks);
	else
		print_for_programs(recording, peaks);
	return 0;
}

int peak_report(struct report *report)
{
	struct recording *recording = recording_open(report->data, report->options);
	struct peaks *peaks = recording ? peaks_new(report, recording) : NULL;
	int result = peaks ? print_peaks(recording, peaks) : -1;

	free(peaks);
	recording_close(recording);
	return result;
}
