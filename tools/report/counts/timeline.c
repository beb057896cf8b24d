// SPDX-License-Identifier: GPL-2.0-only
/* --timeline: every interval, as "cspmu stat -I" prints it, or what each region counted in it. */
#include "common/text.h"
#include "counts/counts.h"
#include "counts/labels.h"
#include "counts/output.h"
#include "counts/region_rows.h"

struct timeline {
	const struct recording *recording;
	/* For the whole machine, or else for --regions. */
	struct rows *rows;
	struct metric_cells *cells;
	struct region_rows regions;
	bool printed;
};

static bool is_table(const struct timeline *timeline)
{
	return timeline->recording->options->format == ROWS_TABLE;
}

static void separate(struct timeline *timeline)
{
	if (is_table(timeline) && timeline->printed)
		putchar('\n');
	else if (is_table(timeline))
		output_capacity_note(timeline->recording);
	timeline->printed = true;
}

static void print_names(const struct regions *regions)
{
	fputs(regions->count > 1 ? "# in regions " : "# in region ", stdout);
	for (size_t i = 0; i < regions->count; i++) {
		text_write(stdout, TEXT_TERMINAL, regions->list[i].name);
		fputs(i + 1 < regions->count ? ", " : "\n", stdout);
	}
}

static void print_interval(void *context, const struct interval *interval)
{
	struct timeline *timeline = context;
	const struct regions *regions = interval->regions;
	const char **names;

	if (interval->disabled)
		return;
	separate(timeline);
	if (is_table(timeline) && regions->count)
		print_names(regions);
	names = xcalloc(regions->count, sizeof(*names));
	for (size_t i = 0; i < regions->count; i++)
		names[i] = regions->list[i].name;
	metric_cells_compute(timeline->cells, interval->counts);
	for (size_t i = 0; i < timeline->cells->count; i++) {
		if (metric_cells_hidden(timeline->cells, i))
			continue;
		rows_time(timeline->rows, interval->end_ns);
		metric_cells_put(timeline->cells, i, false);
		rows_text(timeline->rows, metric_cells_note(timeline->cells, i));
		label_put_host(timeline->rows, timeline->recording, interval->end_ns);
		if (timeline->recording->data->has_regions)
			rows_texts(timeline->rows, names, regions->count);
	}
	rows_flush(timeline->rows);
	free(names);
}

static void print_regions(void *context, const struct interval *interval)
{
	struct timeline *timeline = context;

	if (interval->disabled || !interval->regions->count)
		return;
	separate(timeline);
	if (is_table(timeline))
		printf("# from %.3f to %.3f s\n", (double)interval->begin_ns / NS_PER_S,
		       (double)interval->end_ns / NS_PER_S);
	region_rows_print(&timeline->regions, interval->regions, interval->end_ns, false);
}

static void start_rows(struct timeline *timeline)
{
	static const struct rows_column regions_column = { "regions" };
	const struct recording *recording = timeline->recording;

	timeline->rows = rows_new(stdout, recording->options->format, &time_column, 1);
	timeline->cells = metric_cells_new(timeline->rows, recording->plan, false);
	rows_add_columns(timeline->rows, &note_column, 1);
	rows_add_columns(timeline->rows, host_columns, ARRAY_SIZE(host_columns));
	if (recording->data->has_regions)
		rows_add_columns(timeline->rows, &regions_column, 1);
}

int timeline_report(struct report *report)
{
	const struct options *options = report->options;
	struct recording *recording = recording_open(report->data, options);
	struct timeline timeline = { .recording = recording, .regions = { recording } };
	int result;

	if (!recording)
		return -1;
	if (!options->regions)
		start_rows(&timeline);
	result = recording_walk_counts(recording, options->regions ? print_regions : print_interval,
				       &timeline);
	if (!result && !timeline.printed)
		result = fail_no_regions(options, report->data->path);
	region_rows_end(&timeline.regions);
	metric_cells_free(timeline.cells);
	rows_free(timeline.rows);
	recording_close(recording);
	return result;
}
