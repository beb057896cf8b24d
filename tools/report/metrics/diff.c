// SPDX-License-Identifier: GPL-2.0-only
/* --diff: the summaries of two recordings side by side. */
#include <math.h>

#include "common/message.h"
#include "common/text.h"
#include "labels.h"
#include "metrics.h"
#include "statistics.h"

enum {
	BEFORE,
	AFTER,
	SIDES
};

/* Programs find the members in the order in which they were added; people, the amounts first. */
/* clang-format off */
static const struct rows_column value_columns[] = {
	{ NULL, "TOTAL BEFORE", true }, { NULL, "TOTAL AFTER", true }, { NULL, "CHANGE", true },
	{ "mean_before", "MEAN BEFORE", true }, { "mean_after", "MEAN AFTER", true },
	{ "mean_change", "CHANGE", true },
	{ "p95_before", NULL, true }, { "p95_after", "P95 AFTER", true },
	{ "p95_change", "CHANGE", true },
	{ "peak_before", NULL, true }, { "peak_after", "PEAK AFTER", true },
	{ "peak_change", "CHANGE", true },
	{ "unit", NULL, false }, { "coverage_before", NULL, true }, { "coverage_after", NULL, true },
	{ "confirmed", NULL, false },
	{ "duration_before", NULL, true }, { "duration_after", NULL, true },
	{ "duration_change", NULL, true },
	{ "bytes_before", NULL, true }, { "bytes_after", NULL, true }, { "bytes_change", NULL, true },
	{ "upper_bound", NULL, false }, { NULL, "NOTE", false },
};

/* clang-format on */

struct side {
	struct recording *recording;
	struct statistics *statistics;
	/* For each row, the same row of the other side, or NULL. */
	const struct statistic **partners;
};

static u64 hash_text(const char *text)
{
	return hash_mix(0, text ? (uintptr_t)intern(text) : 0);
}

/*
 * Rows that span devices are not labelled with them, so the total of two disks looks like that of
 * the whole machine. This tells them apart: it sums up where the row's metric was measured.
 */
static u64 scope(const struct recording *recording, size_t index)
{
	const struct metric_row *rows = recording->rows;
	u64 sum = 0;

	for (size_t i = index; rows[index].total && i-- && rows[i].metric == rows[index].metric;)
		sum += hash_mix(hash_text(rows[i].place.device), hash_text(rows[i].place.range));
	return sum;
}

static const char *identity(const struct recording *recording, size_t index)
{
	const struct metric_row *row = &recording->rows[index];

	/* A name= term can call any event anything. */
	return intern_printf("%s\n%s\n%s\n%llx",
			     recording->raw ? recording->plan->events[index].text :
					      row->metric->name,
			     label_unit(recording, row), label_place(recording, row),
			     (unsigned long long)scope(recording, index));
}

/* Return: how many rows have a partner. Of equal rows on one side, only the first gets one. */
static size_t pair_rows(struct side *sides)
{
	const struct recording *before = sides[BEFORE].recording, *after = sides[AFTER].recording;
	struct table unpaired = {};
	size_t pairs = 0;

	sides[BEFORE].partners = xcalloc(before->nr_rows, sizeof(void *));
	sides[AFTER].partners = xcalloc(after->nr_rows, sizeof(void *));
	for (size_t i = after->nr_rows; i--;)
		table_put(&unpaired, (uintptr_t)identity(after, i), 0, &sides[AFTER].partners[i]);
	for (size_t i = 0; i < before->nr_rows; i++) {
		const struct statistic **slot =
			table_get(&unpaired, (uintptr_t)identity(before, i), 0);

		if (!slot || *slot)
			continue;
		*slot = &sides[BEFORE].statistics->rows[i];
		sides[BEFORE].partners[i] =
			&sides[AFTER].statistics->rows[slot - sides[AFTER].partners];
		pairs++;
	}
	table_clear(&unpaired, NULL);
	return pairs;
}

/* A rise from nothing is infinite, and so is shown as missing. */
static double change(double before, double after)
{
	return before == after ? 0 : 100 * (after - before) / before;
}

/* The values are rates or, with @amounts, what those come to over the whole recording. */
static void put_change(struct rows *rows, bool amounts, const struct recording *recording,
		       const struct metric_row *row, double before, double after)
{
	rows_double(rows, before, (amounts ? label_amount : label_value)(recording, row, before));
	rows_double(rows, after, (amounts ? label_amount : label_value)(recording, row, after));
	rows_double(rows, change(before, after), intern_printf("%+.1f%%", change(before, after)));
}

static u64 duration(const struct side *side)
{
	return side->statistics->end_ns - side->statistics->begin_ns;
}

/* Return: a bandwidth's bytes, or a raw event's count, scaled like its rate. */
static double amount(const struct side *side, const struct metric_row *row)
{
	return side->recording->raw ? row->value * duration(side) / NS_PER_S : row->bytes;
}

/* One of @before and @after may be NULL. */
static void put_pair(struct rows *rows, const struct side *sides, const struct statistic *before,
		     const struct statistic *after)
{
	static const struct statistic absent = {
		{ .value = NAN, .coverage = NAN, .bytes = NAN }, NAN, NAN, 0
	};
	const struct recording *recording = sides[before ? BEFORE : AFTER].recording;
	const struct statistic *a = before ?: &absent, *b = after ?: &absent;
	struct metric_row row = before ? a->whole : b->whole;
	const char *note;

	/* The doubts of either side hold for the pair. */
	row.upper_bound |= b->whole.upper_bound;
	label_put(rows, recording, &row);
	if (after && !after->whole.metric->confirmed)
		row.metric = after->whole.metric;

	put_change(rows, true, recording, &row, amount(&sides[BEFORE], &a->whole),
		   amount(&sides[AFTER], &b->whole));
	put_change(rows, false, recording, &row, a->whole.value, b->whole.value);
	put_change(rows, false, recording, &row, a->p95, b->p95);
	put_change(rows, false, recording, &row, a->peak, b->peak);
	rows_text(rows, label_unit(recording, &row));
	rows_double(rows, a->whole.coverage, NULL);
	rows_double(rows, b->whole.coverage, NULL);
	rows_bool(rows, row.metric->confirmed);
	rows_seconds(rows, duration(&sides[BEFORE]));
	rows_seconds(rows, duration(&sides[AFTER]));
	rows_double(rows, change(duration(&sides[BEFORE]), duration(&sides[AFTER])), NULL);
	put_change(rows, true, recording, &row, a->whole.bytes, b->whole.bytes);
	rows_bool(rows, row.upper_bound);
	note = label_note(&row, fmin(a->whole.coverage, b->whole.coverage));
	if (!before || !after)
		note = intern_printf("only %s%s%s", before ? "before" : "after", *note ? ", " : "",
				     note);
	rows_text(rows, note);
}

static void print_sides(const struct side *sides, enum rows_format format)
{
	const struct side *before = &sides[BEFORE], *after = &sides[AFTER];
	struct rows_column columns[LABEL_COLUMNS + ARRAY_SIZE(value_columns)];
	struct rows *rows;

	for (int i = 0; format == ROWS_TABLE && i < SIDES; i++) {
		fputs(i == BEFORE ? "# before: " : "# after:  ", stdout);
		text_write(stdout, TEXT_TERMINAL,
			   statistics_title(sides[i].recording, sides[i].statistics));
		putchar('\n');
	}
	if (format == ROWS_TABLE)
		printf("# duration: %s s before, %s s after, %+.1f%%\n",
		       label_time(before->recording, duration(before)),
		       label_time(after->recording, duration(after)),
		       change(duration(before), duration(after)));
	label_columns(before->recording, columns);
	memcpy(columns + LABEL_COLUMNS, value_columns, sizeof(value_columns));
	rows = rows_new(stdout, format, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < before->recording->nr_rows; i++)
		put_pair(rows, sides, &before->statistics->rows[i], before->partners[i]);
	for (size_t i = 0; i < after->recording->nr_rows; i++)
		if (!after->partners[i])
			put_pair(rows, sides, NULL, &after->statistics->rows[i]);
	rows_free(rows);
}

static bool load(struct side *side, struct perfdata *data, const struct options *options)
{
	side->recording = data ? recording_open(data, options) : NULL;
	side->statistics = side->recording ? statistics_new(side->recording) : NULL;
	return side->statistics;
}

static int report_pairs(struct side *sides, const struct options *options)
{
	const struct recording *before = sides[BEFORE].recording, *after = sides[AFTER].recording;

	if (!pair_rows(sides)) {
		fail("%s and %s have no row in common; record both with the same targets, --dev and --by",
		     before->data->path, after->data->path);
		return -1;
	}
	if (before->interval_ns != after->interval_ns)
		warning("the intervals differ, %g s and %g s, so p95 and peak do not compare: a shorter interval shows higher peaks",
			(double)before->interval_ns / NS_PER_S,
			(double)after->interval_ns / NS_PER_S);
	print_sides(sides, options->format);
	return 0;
}

int diff_report(struct report *report)
{
	const struct options *options = report->options;
	struct side sides[SIDES] = {};
	struct perfdata *second = NULL;
	int result = -1;

	if (load(&sides[BEFORE], report->data, options)) {
		second = perfdata_open(options->nr_operands ? options->operands[0] : "perf.data");
		if (load(&sides[AFTER], second, options))
			result = report_pairs(sides, options);
	}
	for (int i = 0; i < SIDES; i++) {
		free(sides[i].partners);
		statistics_free(sides[i].statistics);
		recording_close(sides[i].recording);
	}
	perfdata_close(second);
	return result;
}
