// SPDX-License-Identifier: GPL-2.0-only
/* Several recordings: a row for each host and region, the job's totals, and the slowest host. */
#include <math.h>

#include "common/message.h"
#include "counts/counts.h"
#include "counts/job.h"
#include "counts/labels.h"
#include "counts/output.h"
#include "counts/ranking.h"
#include "counts/statistics.h"

/* A table is kept in memory to measure its columns, so a longer one is printed in parts. */
#define MOST_ROWS_IN_A_TABLE 50000
#define WHOLE_RUN "(whole run)"

/* clang-format off */
static const struct rows_column job_columns[] = {
	{ "host", "HOST", false }, { "region", "REGION", false },
	{ "metric", NULL, false }, { "pmu", NULL, false }, { NULL, "METRIC", false },
	{ "total", NULL, false }, { "calls", "CALLS", true }, { "seconds", "SECONDS", true },
	{ "bytes", NULL, true }, { NULL, "MOVED", true },
	{ "value", "MEAN", true }, { "unit", NULL, false },
	{ "capacity", NULL, true }, { "capacity_share", "OF CAPACITY", true },
	{ "coverage", NULL, true }, { "confirmed", NULL, false }, { "inferred", NULL, false },
	{ "upper_bound", NULL, false }, { "left_open", NULL, false }, { "cut_short", NULL, false },
	{ "unix_time", NULL, true }, { NULL, "NOTE", false },
	/* Only a host's row has these. */
	{ "file", NULL, false }, { "in_total", NULL, false }, { "capacity_source", NULL, false },
	/* Only a total has these. */
	{ "hosts", NULL, true }, { "slowest", NULL, false }, { "imbalance", NULL, true },
	{ "lowest", NULL, false }, { "lowest_value", NULL, true },
	{ "same_places", NULL, false }, { "simultaneous", NULL, false },
};

static const struct rows_column imbalance_columns[] = {
	{ NULL, "REGION", false }, { NULL, "SLOWEST HOST", false }, { NULL, "SECONDS", true },
	{ NULL, "MEAN SECONDS", true }, { NULL, "IMBALANCE", true },
	{ NULL, "METRIC", false }, { NULL, "LOWEST ON", false }, { NULL, "MEAN THERE", true },
};

/* clang-format on */

#define HOST_ONLY_COLUMNS 3
#define TOTAL_ONLY_COLUMNS 7

struct hosts_view {
	const struct options *options;
	struct rows *rows;
	size_t nr_rows;
	struct job job;
	/* As keys: the pooled names of the metrics that the table shows. */
	struct table shown;
	/* The different notes on where capacities come from, pooled. */
	const char **capacity_notes;
	size_t nr_capacity_notes;
	bool has_regions;
};

/* The columns that a host's row and a total have in common. */
struct shared_cells {
	const char *host, *region, *pmu, *unit, *note;
	const struct metric_row *row;
	bool raw, left_open, cut_short;
	u64 calls, ns, unix_ns;
	double amount;
};

static bool for_people(const struct hosts_view *view)
{
	return view->options->format == ROWS_TABLE;
}

static const char *metric_text(const struct plan_metric *metric, const char *pmu)
{
	return pmu ? intern_printf("%s (%s)", metric->name, pmu) : metric->name;
}

static void put_nulls(struct rows *rows, size_t count)
{
	while (count--)
		rows_null(rows);
}

static void put_shared(struct hosts_view *view, const struct shared_cells *cells)
{
	const struct metric_row *row = cells->row;
	const char *note = label_note(row);
	struct rows *rows = view->rows;

	if (++view->nr_rows % MOST_ROWS_IN_A_TABLE == 0)
		rows_flush(rows);
	rows_text(rows, cells->host ?: for_people(view) ? "total" : NULL);
	rows_text(rows, cells->region ?: for_people(view) ? WHOLE_RUN : NULL);
	rows_text(rows, row->metric->name);
	rows_text(rows, cells->pmu);
	rows_text(rows, metric_text(row->metric, cells->pmu));
	rows_bool(rows, !cells->host);
	if (cells->region)
		rows_u64(rows, cells->calls);
	else
		rows_null(rows);
	rows_time(rows, cells->ns);
	rows_double(rows, row->bytes, NULL);
	label_put_figure(rows, cells->raw, row->metric->formula, cells->amount, true);
	label_put_figure(rows, cells->raw, row->metric->formula, row->value, false);
	rows_text(rows, cells->unit);
	rows_double(rows, row->capacity, NULL);
	label_put_share(rows, row->capacity_share);
	rows_double(rows, row->coverage, NULL);
	rows_bool(rows, row->metric->confirmed);
	rows_bool(rows, row->place.inferred);
	rows_bool(rows, row->upper_bound);
	rows_bool(rows, cells->left_open);
	rows_bool(rows, cells->cut_short);
	label_put_unix_time(rows, cells->unix_ns);
	note = label_join(note, cells->left_open ? "left open" : NULL);
	note = label_join(note, cells->cut_short ? "cut short" : NULL);
	rows_text(rows, label_join(cells->note, note));
}

static void put_host(struct hosts_view *view, const struct host_figures *figures, u64 end_ns,
		     bool in_total)
{
	const struct recording *recording = figures->recording;
	const struct region *region = figures->region;
	const char *path = recording->data->path;

	put_shared(view, &(struct shared_cells){
				 .host = job_host_name(recording),
				 .region = region ? region->name : NULL,
				 .pmu = job_pmu(recording, figures->index),
				 .unit = label_unit(recording, figures->row),
				 .note = in_total ? "" : label_join(path, "not in the total"),
				 .row = figures->row,
				 .raw = recording->raw,
				 .left_open = region && region_is_unfinished(region),
				 .cut_short = recording_is_cut_short(recording),
				 .calls = region ? region->calls : 0,
				 .ns = figures->ns,
				 .unix_ns = recording_unix_ns(recording, end_ns),
				 .amount = recording_amount(recording, figures->row, figures->ns),
			 });
	rows_text(view->rows, path);
	rows_bool(view->rows, in_total);
	rows_text(view->rows, metric_capacity_source(recording->plan, figures->row));
	put_nulls(view->rows, TOTAL_ONLY_COLUMNS);
}

static void put_total(struct hosts_view *view, const struct job_total *total)
{
	const struct job *job = &view->job;

	put_shared(view, &(struct shared_cells){
				 .region = total->region,
				 .pmu = total->pmu,
				 .unit = total->unit,
				 .note = job_note(job, total),
				 .row = &total->row,
				 .raw = total->raw,
				 .left_open = total->left_open,
				 .cut_short = total->cut_short,
				 .calls = total->calls,
				 .ns = total->slowest.ns,
				 .unix_ns = job->end_unix_ns,
				 .amount = total->amount,
			 });
	put_nulls(view->rows, HOST_ONLY_COLUMNS);
	rows_u64(view->rows, total->hosts);
	rows_text(view->rows, total->slowest.host);
	rows_double(view->rows, job_imbalance(total), NULL);
	rows_text(view->rows, total->lowest.host);
	rows_double(view->rows, total->lowest.host ? total->lowest.value : NAN, NULL);
	rows_bool(view->rows, !total->differs);
	rows_bool(view->rows, !job->staggered);
}

static bool is_shown(const struct hosts_view *view, const struct plan_metric *metric)
{
	return !for_people(view) || table_get(&view->shown, (uintptr_t)intern(metric->name), 0);
}

/* Every metric of a thousand hosts is too much to read, so a table has those that --peak ranks by. */
static void choose_shown(struct hosts_view *view, const struct recording *recording)
{
	struct ranking ranking = ranking_choose(recording);

	for (size_t i = 0; i < recording->nr_rows; i++)
		if (ranking.chosen[i] || !ranking.name || view->options->metric)
			table_put(&view->shown, (uintptr_t)intern(recording->rows[i].metric->name),
				  0, view);
	free(ranking.chosen);
}

static void keep_capacity_note(struct hosts_view *view, const struct recording *recording)
{
	char *text = recording_has_capacity(recording) ? plan_capacity_note(recording->plan) : NULL;
	const char *pooled = text ? intern(text) : NULL;

	free(text);
	for (size_t i = 0; i < view->nr_capacity_notes; i++)
		if (view->capacity_notes[i] == pooled)
			return;
	if (pooled)
		*ARRAY_APPEND(view->capacity_notes, view->nr_capacity_notes) = pooled;
}

/* Adds the rows of @region, or with NULL those of the whole run. */
static void add_span(struct hosts_view *view, struct recording *recording,
		     const struct statistics *run, const struct region *region, bool in_total)
{
	recording_compute(recording, region ? region->counts : run->sums);
	for (size_t i = 0; i < recording->nr_rows; i++) {
		const struct host_figures figures = { recording, i, &recording->rows[i], region,
						      region ? region->time_ns : run->counted_ns };

		if (!recording_row_covers_metric(recording, i))
			continue;
		if (is_shown(view, figures.row->metric))
			put_host(view, &figures, run->end_ns, in_total);
		if (in_total)
			job_add_figures(&view->job, &figures);
	}
}

static int add_host(void *context, struct recording *recording)
{
	struct hosts_view *view = context;
	struct statistics *run = statistics_gather(recording, 0);
	bool in_total;

	if (!run)
		return -1;
	if (!view->rows)
		view->rows = rows_new(stdout, view->options->format, job_columns,
				      ARRAY_SIZE(job_columns));
	in_total = job_add_host(&view->job, recording, run->end_ns);
	choose_shown(view, recording);
	keep_capacity_note(view, recording);
	add_span(view, recording, run, NULL, in_total);
	for (size_t i = 0; i < run->regions.count; i++)
		add_span(view, recording, run, &run->regions.list[i], in_total);
	view->has_regions |= run->regions.count;
	statistics_free(run);
	return 0;
}

static void print_imbalance(const struct hosts_view *view)
{
	struct rows *rows =
		rows_new(stdout, ROWS_TABLE, imbalance_columns, ARRAY_SIZE(imbalance_columns));

	puts("\n# The imbalance is how much longer than the mean the slowest host took.");
	for (size_t i = 0; i < view->job.nr_totals; i++) {
		const struct job_total *total = view->job.totals[i];

		if (!is_shown(view, &total->metric))
			continue;
		rows_text(rows, total->region ?: WHOLE_RUN);
		rows_text(rows, total->slowest.host);
		rows_time(rows, total->slowest.ns);
		rows_time(rows, total->sum_ns / total->hosts);
		label_put_share(rows, job_imbalance(total));
		rows_text(rows, metric_text(&total->metric, total->pmu));
		rows_text(rows, total->lowest.host);
		label_put_figure(rows, total->raw, total->metric.formula,
				 total->lowest.host ? total->lowest.value : NAN, false);
	}
	rows_free(rows);
}

/* A table does not show every metric, so its notes may not say this. */
static void warn_of_plans(const struct job *job)
{
	for (size_t i = 0; i < job->nr_totals; i++) {
		const struct job_total *total = job->totals[i];

		if (total->region || (total->hosts == job->hosts && !total->differs))
			continue;
		warning("the hosts were not recorded alike: %s %s; record all with the same options",
			total->metric.name,
			total->differs ? "is of different sockets or devices" :
					 intern_printf("is in %zu of %zu recordings", total->hosts,
						       job->hosts));
		return;
	}
}

static void finish(struct hosts_view *view)
{
	for (size_t i = 0; i < view->job.nr_totals; i++)
		if (is_shown(view, &view->job.totals[i]->metric))
			put_total(view, view->job.totals[i]);
	rows_free(view->rows);
	for (size_t i = 0; for_people(view) && i < view->nr_capacity_notes; i++)
		output_line("# %s", view->capacity_notes[i]);
	if (for_people(view))
		print_imbalance(view);
	fflush(stdout);
	warn_of_plans(&view->job);
}

int hosts_report(struct report *report)
{
	const struct options *options = report->options;
	struct hosts_view view = { .options = options };
	size_t left_out = recordings_for_each(options, add_host, &view);
	int result;

	if (view.rows)
		finish(&view);
	result = fail_if_left_out(options, left_out);
	if (view.rows && options->regions && !view.has_regions)
		result = fail_no_regions(options, "any recording");
	job_clear(&view.job);
	table_clear(&view.shown, NULL);
	free(view.capacity_notes);
	return result;
}
