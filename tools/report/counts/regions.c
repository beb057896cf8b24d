// SPDX-License-Identifier: GPL-2.0-only
/* --regions: what was counted inside each region, and the code that was sampled there. */
#include <inttypes.h>

#include "common/message.h"
#include "counts/counts.h"
#include "counts/labels.h"
#include "counts/output.h"
#include "counts/phase_code.h"
#include "counts/region_rows.h"
#include "counts/statistics.h"

static void print_counts(const struct recording *recording, const struct statistics *run)
{
	struct region_rows printer = { recording };

	if (recording->options->format == ROWS_TABLE) {
		output_line("# %s", statistics_title(recording, run));
		output_capacity_note(recording);
	}
	region_rows_print(&printer, &run->regions, run->end_ns, true);
	region_rows_end(&printer);
}

/* Of a region that was entered very often, the recording has only the first entry and last exit. */
static void warn_if_merged(const struct region *region)
{
	u64 length = 0, inside = 0;

	for (size_t i = 0; i < region->nr_stretches; i++) {
		length += region->stretches[i].end_ns - region->stretches[i].start_ns;
		inside += region->stretches[i].inside_ns;
	}
	if (inside < length)
		warning("region \"%s\" was entered over %d times in an interval, so its samples are from times of which only %.1f%% was inside it; record with a shorter -I",
			region->name, REGION_MOST_STRETCHES, 100.0 * inside / length);
}

static struct phase_code *read_code(struct report *report, const struct regions *regions)
{
	struct phase_times *times = xcalloc(regions->count, sizeof(*times));
	struct phase_code *code;

	for (size_t i = 0; i < regions->count; i++) {
		const struct region *region = &regions->list[i];

		warn_if_merged(region);
		times[i] = (struct phase_times){ region->stretches, region->nr_stretches };
	}
	code = phase_code_new(report, times, regions->count);
	free(times);
	return code;
}

static void print_code_for_people(const struct recording *recording, const struct statistics *run,
				  const struct phase_code *code)
{
	print_counts(recording, run);
	puts("\n# " CODE_CAVEAT);
	for (size_t i = 0; i < run->regions.count; i++) {
		putchar('\n');
		output_line("%s: %s, %" PRIu64 " samples of code", run->regions.list[i].name,
			    label_calls(recording, &run->regions.list[i]),
			    phase_code_samples(code, i));
		phase_code_print(code, i);
	}
}

/* A row for each line of code, or one for a region without any. */
static void print_code_for_programs(const struct recording *recording, const struct statistics *run,
				    const struct phase_code *code)
{
	struct rows *rows = rows_new(stdout, recording->options->format, metric_region_columns,
				     METRIC_REGION_COLUMNS);

	note("%s", CODE_CAVEAT);
	phase_code_add_columns(code, rows, metric_region_columns, METRIC_REGION_COLUMNS);
	rows_add_columns(rows, host_columns, ARRAY_SIZE(host_columns));
	for (size_t i = 0; i < run->regions.count; i++) {
		for (size_t j = 0; j < MAX(phase_code_rows(code, i), 1); j++) {
			rows_text(rows, run->regions.list[i].name);
			metric_put_region(rows, &run->regions.list[i], 1);
			phase_code_put(code, i, j, rows);
			label_put_host(rows, recording, run->end_ns);
		}
	}
	rows_free(rows);
}

static int print_code(struct report *report, const struct recording *recording,
		      const struct statistics *run)
{
	const struct options *options = report->options;
	struct phase_code *code;

	if (!recording_has_code(recording))
		return fail_no_code(recording);
	code = read_code(report, &run->regions);
	if (!code)
		return -1;
	if (options->folded)
		for (size_t i = 0; i < run->regions.count; i++)
			phase_code_print_folded(code, i, run->regions.list[i].name);
	else if (options->format == ROWS_TABLE)
		print_code_for_people(recording, run, code);
	else
		print_code_for_programs(recording, run, code);
	phase_code_free(code);
	return 0;
}

int regions_report(struct report *report)
{
	const struct options *options = report->options;
	struct recording *recording = recording_open(report->data, options);
	bool with_code = asks_for_code(options);
	struct statistics *run = NULL;
	int result = 0;

	if (recording)
		run = statistics_gather(recording, with_code ? STATISTICS_STRETCHES : 0);
	if (!run)
		result = -1;
	else if (!run->regions.count)
		result = fail_no_regions(options, report->data->path);
	else if (with_code)
		result = print_code(report, recording, run);
	else
		print_counts(recording, run);
	statistics_free(run);
	recording_close(recording);
	return result;
}
