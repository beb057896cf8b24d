// SPDX-License-Identifier: GPL-2.0-only
/* Writing many hosts for the page, with one recording in memory at a time. */
#include <math.h>

#include "counts/job.h"
#include "counts/labels.h"
#include "counts/output.h"
#include "counts/ranking.h"
#include "counts/statistics.h"
#include "page/hosts.h"
#include "page/run.h"
#include "page/tracks.h"

/* Up to this many hosts all have a whole run. */
#define MOST_RUNS 8
#define MOST_STRIP_CELLS 600
#define STRIP_CELL_BYTES 4
/* The strips get one part in this many of the room. */
#define STRIPS_SHARE 4

/* @path is the command line's. */
struct host {
	const char *path;
	u64 ns;
	double mean;
};

struct hosts {
	struct page_data *data;
	struct job job;
	struct host *list;
	size_t count;
	size_t strip_cells;
};

struct strip {
	struct tracks *tracks;
	const struct statistics *statistics;
	double *cells;
	size_t count;
	double peak;
};

static size_t cell_at(const struct strip *strip, u64 ns)
{
	const struct statistics *all = strip->statistics;
	double share = (double)(ns - MIN(ns, all->begin_ns)) / MAX(all->end_ns - all->begin_ns, 1);

	return MIN(fmin(share, 1) * strip->count, strip->count - 1);
}

static void add_to_strip(void *context, const struct interval *interval)
{
	struct strip *strip = context;
	double value;

	tracks_compute(strip->tracks, interval->counts);
	value = track_read(&strip->tracks->list[strip->tracks->overall]).value;
	strip->peak = fmax(strip->peak, value);
	for (size_t i = cell_at(strip, interval->begin_ns);
	     i <= cell_at(strip, interval->end_ns - 1); i++)
		strip->cells[i] = fmax(strip->cells[i], value);
}

static void write_host(struct hosts *hosts, const struct strip *strip)
{
	const struct recording *recording = strip->tracks->recording;
	const struct track *track = &strip->tracks->list[strip->tracks->overall];
	const struct statistics *statistics = strip->statistics;
	struct page_data *data = hosts->data;
	struct metric_row row;

	tracks_compute(strip->tracks, statistics->sums);
	row = track_read(track);
	*ARRAY_APPEND(hosts->list, hosts->count) =
		(struct host){ intern(recording->data->path), statistics->counted_ns, row.value };
	data_begin_object(data, NULL);
	data_text(data, "name", job_host_name(recording));
	data_text(data, "path", recording->data->path);
	track_write_labels(strip->tracks, track, data);
	data_number(data, "cut", recording_is_cut_short(recording));
	data_seconds(data, "unixStart", recording_unix_ns(recording, statistics->begin_ns));
	data_seconds(data, "span", statistics->end_ns - statistics->begin_ns);
	data_seconds(data, "seconds", statistics->counted_ns);
	data_number(data, "mean", row.value);
	data_number(data, "amount", recording_amount(recording, &row, statistics->counted_ns));
	data_number(data, "peak", strip->peak);
	data_number(data, "coverage", row.coverage);
	data_number(data, "upperBound", row.upper_bound);
	data_begin_array(data, "strip");
	for (size_t i = 0; i < strip->count; i++)
		data_number(data, NULL, round(1000 * strip->cells[i] / (strip->peak ?: 1)));
	data_end(data);
	data_end(data);
}

/* The job's totals are of the metrics that the timeline shows, for the run and for each region. */
static void add_to_job(struct job *job, struct recording *recording,
		       const struct statistics *statistics)
{
	struct ranking ranking = ranking_choose(recording);

	for (size_t i = 0; i <= statistics->regions.count; i++) {
		const struct region *region = i ? &statistics->regions.list[i - 1] : NULL;
		u64 ns = region ? region->time_ns : statistics->counted_ns;

		recording_compute(recording, region ? region->counts : statistics->sums);
		for (size_t row = 0; row < recording->nr_rows; row++)
			if (ranking.chosen[row] && recording_row_covers_metric(recording, row))
				job_add_figures(job, &(struct host_figures){ recording, row,
									     &recording->rows[row],
									     region, ns });
	}
	free(ranking.chosen);
}

static int add_host(void *context, struct recording *recording)
{
	struct hosts *hosts = context;
	struct statistics *statistics = statistics_gather(recording, 0);
	struct tracks tracks;
	struct strip strip = { &tracks, statistics, .peak = NAN };
	int result;

	if (!statistics)
		return -1;
	tracks_init(&tracks, recording);
	strip.count = MIN(hosts->strip_cells, statistics->intervals);
	strip.cells = xcalloc(strip.count, sizeof(*strip.cells));
	for (size_t i = 0; i < strip.count; i++)
		strip.cells[i] = NAN;
	result = recording_walk_counts(recording, add_to_strip, &strip);
	if (!result && job_add_host(&hosts->job, recording, statistics->end_ns)) {
		add_to_job(&hosts->job, recording, statistics);
		write_host(hosts, &strip);
	}
	free(strip.cells);
	tracks_free(&tracks);
	statistics_free(statistics);
	return result;
}

static void write_totals(struct page_data *data, const struct job *job)
{
	data_begin_array(data, "totals");
	for (size_t i = 0; i < job->nr_totals; i++) {
		const struct job_total *total = job->totals[i];
		const char *note;

		data_begin_object(data, NULL);
		data_text(data, "region", total->region);
		data_text(data, "metric", total->metric.name);
		data_text(data, "unit", total->raw ? "/s" : total->unit);
		data_number(data, "hosts", total->hosts);
		data_number(data, "amount", total->amount);
		data_seconds(data, "seconds", total->slowest.ns);
		data_number(data, "imbalance", job_imbalance(total));
		data_text(data, "slowest", total->slowest.host);
		note = label_join(job_note(job, total), label_note(&total->row));
		note = label_join(note, total->left_open ? "left open" : NULL);
		data_text(data, "note", label_join(note, total->cut_short ? "cut short" : NULL));
		data_end(data);
	}
	data_end(data);
}

/* Puts the indexes of the hosts that get a whole run in @chosen. Return: how many there are. */
static size_t choose_hosts(const struct hosts *hosts, size_t chosen[MOST_RUNS])
{
	const struct host *list = hosts->list;
	size_t slowest = 0, busiest = 0, idlest = 0, count = 0;

	for (size_t i = 0; i < hosts->count; i++) {
		slowest = list[i].ns > list[slowest].ns ? i : slowest;
		busiest = list[i].mean > list[busiest].mean || isnan(list[busiest].mean) ? i :
											   busiest;
		idlest = list[i].mean < list[idlest].mean || isnan(list[idlest].mean) ? i : idlest;
	}
	chosen[count++] = slowest;
	for (size_t i = 0; i < hosts->count; i++)
		if (i != slowest && (hosts->count <= MOST_RUNS || i == busiest || i == idlest))
			chosen[count++] = i;
	return count;
}

static int write_run(struct page_data *data, const struct options *options, const char *path,
		     size_t bytes)
{
	struct report report = {};
	struct recording *recording =
		report_open(&report, options, path) ? NULL : recording_open(report.data, options);
	int result = recording ? run_write(data, &report, recording, bytes) : -1;

	recording_close(recording);
	report_close(&report);
	return MIN(result, 0);
}

static bool has_regions(const struct job *job)
{
	for (size_t i = 0; i < job->nr_totals; i++)
		if (job->totals[i]->region)
			return true;
	return false;
}

int hosts_write(struct page_data *data, const struct options *options, size_t bytes, size_t *unread)
{
	size_t cells = bytes / STRIPS_SHARE / STRIP_CELL_BYTES / options->nr_inputs;
	struct hosts hosts = { .data = data, .strip_cells = MIN(MAX(cells, 1), MOST_STRIP_CELLS) };
	size_t chosen[MOST_RUNS], count;
	int result;

	data_begin_object(data, "hosts");
	data_begin_array(data, "list");
	*unread = recordings_for_each(options, add_host, &hosts);
	data_end(data);
	write_totals(data, &hosts.job);
	data_number(data, "leftOut", options->nr_inputs - hosts.count);
	data_end(data);
	count = hosts.count ? choose_hosts(&hosts, chosen) : 0;
	result = count ? 0 : -1;
	if (count && options->regions && !has_regions(&hosts.job))
		result = fail_no_regions(options, "any recording");
	bytes -= MIN(data_size(data), bytes / 2);
	data_begin_array(data, "runs");
	for (size_t i = 0; !result && i < count; i++)
		result = write_run(data, options, hosts.list[chosen[i]].path, bytes / count);
	data_end(data);
	job_clear(&hosts.job);
	free(hosts.list);
	return result;
}
