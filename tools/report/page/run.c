// SPDX-License-Identifier: GPL-2.0-only
/* Writing one recording for the page, with its room shared among regions, steps and samples. */
#include <math.h>
#include <string.h>

#include "counts/comparison.h"
#include "counts/labels.h"
#include "counts/phase_code.h"
#include "counts/statistics.h"
#include "page/run.h"
#include "page/samples.h"

/* More steps would make the page slow, and with a profile would leave each too few stacks. */
#define MOST_STEPS 40000
#define MOST_PROFILED_STEPS 6000
/* The regions' stretches get one part in this many of the room. */
#define STRETCHES_SHARE 12
#define STRETCH_BYTES 40
/* What a series takes besides its columns. */
#define SERIES_BYTES 600

enum region_column {
	REGION_MEAN,
	REGION_AMOUNT,
	REGION_COVERAGE,
	REGION_UPPER_BOUND,
	REGION_COLUMNS,
};

struct run {
	struct page_data *data;
	struct recording *recording;
	const struct statistics *statistics;
	const struct peaks *peaks;
	struct tracks tracks;
	struct steps steps;
	/* For each track, the JSON of its values in the regions. */
	struct page_data *region_values;
};

static void write_introduction(const struct run *run)
{
	const struct recording *recording = run->recording;
	const struct environment *env = &recording->data->env;
	const char *shown = run->tracks.list[run->tracks.overall].name;
	char *capacity_note =
		recording_has_capacity(recording) ? plan_capacity_note(recording->plan) : NULL;
	struct page_data *data = run->data;

	data_text(data, "heading",
		  strcmp(shown, DRAM_TOTAL) ? "Traffic over time" : "DRAM traffic");
	data_text(data, "path", recording->data->path);
	data_text(data, "title", statistics_title(recording, run->statistics));
	data_begin_array(data, "command");
	for (size_t i = 0; i < env->nr_command; i++)
		data_text(data, NULL, env->command[i]);
	data_end(data);
	data_number(data, "cut", recording_is_cut_short(recording));
	data_number(data, "raw", recording->raw);
	data_seconds(data, "interval", recording->interval_ns);
	data_number(data, "intervals", run->statistics->intervals);
	data_seconds(data, "seconds", run->statistics->counted_ns);
	data_text(data, "capacityNote", capacity_note);
	data_text(data, "stackNote", run->tracks.note);
	free(capacity_note);
}

static u64 gap_before(const struct region *region, size_t index)
{
	const struct region_stretch *stretch = &region->stretches[index];

	return stretch->start_ns - MIN(stretch->start_ns, stretch[-1].end_ns);
}

/* Return: the shortest power of two such that closing all shorter gaps leaves @most stretches. */
static u64 least_gap(const struct region *region, size_t most)
{
	size_t with_bits[65] = {}, left = region->nr_stretches;
	unsigned int bits = 0;

	if (left <= most)
		return 0;
	for (size_t i = 1; i < region->nr_stretches; i++)
		with_bits[gap_before(region, i) ? 64 - __builtin_clzll(gap_before(region, i)) :
						  0]++;
	for (left -= with_bits[0]; left > most && bits < 63;)
		left -= with_bits[++bits];
	return UINT64_C(1) << bits;
}

static void write_stretches(const struct run *run, const struct region *region, size_t most)
{
	u64 start = run->recording->start_ns, gap = least_gap(region, most);
	struct page_data *data = run->data;

	data_begin_array(data, "stretches");
	for (size_t i = 0; i < region->nr_stretches; i++) {
		struct region_stretch joined = region->stretches[i];

		while (i + 1 < region->nr_stretches && gap_before(region, i + 1) < gap) {
			joined.end_ns = region->stretches[++i].end_ns;
			joined.inside_ns += region->stretches[i].inside_ns;
		}
		data_begin_array(data, NULL);
		data_seconds(data, NULL, MAX(joined.start_ns, start) - start);
		data_seconds(data, NULL, MAX(joined.end_ns, start) - start);
		data_number(data, NULL, region_stretch_is_merged(&joined));
		data_end(data);
	}
	data_end(data);
}

/* A region with few stretches leaves its room to the others. */
static size_t most_stretches(const struct regions *regions, size_t room)
{
	size_t most = MAX(room, 1);

	for (; most > 1; most /= 2) {
		size_t sum = 0;

		for (size_t i = 0; i < regions->count; i++)
			sum += MIN(regions->list[i].nr_stretches, most);
		if (sum <= room)
			break;
	}
	return most;
}

static void write_regions(const struct run *run, size_t bytes)
{
	const struct regions *regions = &run->statistics->regions;
	size_t most = most_stretches(regions, bytes / STRETCH_BYTES);
	struct page_data *data = run->data;

	data_begin_array(data, "regions");
	for (size_t i = 0; i < regions->count; i++) {
		const struct region *region = &regions->list[i];
		bool merged = false;

		for (size_t j = 0; j < region->nr_stretches; j++)
			merged |= region_stretch_is_merged(&region->stretches[j]);
		data_begin_object(data, NULL);
		data_text(data, "name", region->name);
		data_number(data, "calls", region->calls);
		data_seconds(data, "seconds", region->time_ns);
		data_number(data, "leftOpen", region_is_unfinished(region));
		data_number(data, "merged", merged);
		write_stretches(run, region, most);
		data_end(data);
	}
	data_end(data);
}

/* The rows of code are those of "--peak --json". @code may be NULL. */
static void write_peak(const struct run *run, const struct phase_code *code, size_t index)
{
	const struct peak *peak = &run->peaks->list[index];
	struct page_data *data = run->data;

	data_begin_object(data, NULL);
	data_text(data, "headline", peak_headline(run->recording, peak));
	data_seconds(data, "begin", peak->begin_ns);
	data_seconds(data, "end", peak->end_ns);
	data_number(data, "samples", code ? phase_code_samples(code, index) : 0);
	data_begin_array(data, "code");
	for (size_t i = 0; i < phase_code_rows(code, index); i++) {
		struct page_data row;

		data_init(&row);
		phase_code_add_columns(code, row.json, NULL, 0);
		phase_code_put(code, index, i, row.json);
		data_insert(data, NULL, &row);
		data_free(&row);
	}
	data_end(data);
	data_end(data);
}

static int write_peaks(const struct run *run, struct report *report, bool profiled)
{
	const struct peaks *peaks = run->peaks;
	struct phase_code *code = profiled ? peaks_code(report, run->recording, peaks) : NULL;
	struct page_data *data = run->data;

	if (profiled && !code)
		return -1;
	data_begin_object(data, "phases");
	data_text(data, "rankedBy", peaks->ranked_by);
	data_text(data, "caveat", profiled ? CODE_CAVEAT : NO_CODE_SAMPLED);
	data_begin_array(data, "list");
	for (size_t i = 0; i < peaks->count; i++)
		write_peak(run, code, i);
	data_end(data);
	data_end(data);
	phase_code_free(code);
	return 0;
}

/* Return: how many bytes they take. */
static size_t prepare_region_values(struct run *run)
{
	static const char *const names[] = { "mean", "amount", "coverage", "upperBound" };
	const struct regions *regions = &run->statistics->regions;
	size_t count = regions->count, bytes = 0;
	double *values = xcalloc(run->tracks.count * REGION_COLUMNS * count, sizeof(*values));

	for (size_t i = 0; i < count; i++) {
		tracks_compute(&run->tracks, regions->list[i].counts);
		for (size_t track = 0; track < run->tracks.count; track++) {
			struct metric_row row = track_read(&run->tracks.list[track]);
			double *columns = &values[track * REGION_COLUMNS * count + i];

			columns[REGION_MEAN * count] = row.value;
			columns[REGION_AMOUNT * count] =
				recording_amount(run->recording, &row, regions->list[i].time_ns);
			columns[REGION_COVERAGE * count] = step_coverage(row.coverage);
			columns[REGION_UPPER_BOUND * count] = row.upper_bound;
		}
	}
	run->region_values = xcalloc(run->tracks.count, sizeof(*run->region_values));
	for (size_t track = 0; track < run->tracks.count; track++) {
		struct page_data *data = &run->region_values[track];

		data_init(data);
		data_begin_object(data, NULL);
		for (size_t i = 0; i < REGION_COLUMNS; i++)
			data_column(data, names[i], &values[(track * REGION_COLUMNS + i) * count],
				    count);
		data_end(data);
		bytes += data_size(data);
	}
	free(values);
	return bytes;
}

/* The tracks have been computed for the whole run. */
static struct statistic whole_run(const struct run *run, size_t track)
{
	const double *means = steps_column(&run->steps, track, STEP_MEAN);
	const double *peaks = steps_column(&run->steps, track, STEP_PEAK);
	struct statistic statistic = { track_read(&run->tracks.list[track]), NAN, NAN, 0 };

	if (run->tracks.list[track].role == TRACK_ROW)
		return run->statistics->rows[track];
	for (size_t i = 0; i < run->steps.count; i++) {
		double peak = peaks[i] ?: means[i];

		if (isnan(statistic.peak) || peak > statistic.peak)
			statistic.peak = peak;
	}
	return statistic;
}

static void write_whole_run(const struct run *run, size_t track)
{
	const struct statistic statistic = whole_run(run, track);
	const struct metric_row *row = &statistic.whole;
	struct page_data *data = run->data;

	data_begin_object(data, "whole");
	data_number(data, "mean", row->value);
	data_number(data, "amount",
		    recording_amount(run->recording, row, run->statistics->counted_ns));
	data_number(data, "p95", statistic.p95);
	data_number(data, "peak", statistic.peak);
	data_number(data, "peakTime",
		    statistic.peak > 0 && statistic.peak_ns ? (double)statistic.peak_ns / NS_PER_S :
							      NAN);
	data_number(data, "coverage", row->coverage);
	data_number(data, "upperBound", row->upper_bound);
	data_end(data);
}

static void write_series(const struct run *run, size_t index)
{
	static const char *const names[] = { "mean", "peak", "weight", "coverage", "upperBound" };
	const struct recording *recording = run->recording;
	const struct track *track = &run->tracks.list[index];
	const struct metric_row row = track_read(track);
	struct page_data *data = run->data;

	data_begin_object(data, NULL);
	track_write_labels(&run->tracks, track, data);
	if (track->role == TRACK_ROW) {
		data_number(data, "listed", true);
		data_number(data, "total", row.total);
		data_text(data, "place", label_place(recording, &row));
		data_text(data, "help", row.metric->help);
		data_text(data, "key", row_identity(recording, index));
	}
	write_whole_run(run, index);
	data_begin_object(data, "steps");
	for (size_t i = 0; i < STEP_COLUMNS; i++)
		data_column(data, names[i], steps_column(&run->steps, index, i), run->steps.count);
	data_end(data);
	data_insert(data, "regions", &run->region_values[index]);
	data_end(data);
}

static void write_steps(struct run *run)
{
	const struct steps *steps = &run->steps;
	struct page_data *data = run->data;

	data_begin_array(data, "edges");
	for (size_t i = 0; i <= steps->count; i++)
		data_seconds(data, NULL, steps->edges[i]);
	data_end(data);
	data_begin_array(data, "paused");
	for (size_t i = 0; i < steps->count; i++)
		data_seconds(data, NULL, steps->paused_ns[i]);
	data_end(data);
	tracks_compute(&run->tracks, run->statistics->sums);
	data_begin_array(data, "series");
	for (size_t i = 0; i < run->tracks.count; i++)
		write_series(run, i);
	data_end(data);
	tracks_write_stacks(&run->tracks, data);
}

static size_t room_left(size_t limit, size_t used)
{
	return limit - MIN(limit, used);
}

/* The steps get what the regions leave, or half of it if there is a profile, which gets the rest. */
static int write_members(struct run *run, struct report *report, size_t bytes)
{
	size_t limit = data_size(run->data) + bytes, fixed = prepare_region_values(run);
	bool profiled = recording_has_code(run->recording);

	write_introduction(run);
	write_regions(run, bytes / STRETCHES_SHARE);
	if (write_peaks(run, report, profiled))
		return -1;
	fixed += data_size(run->data) + run->tracks.count * SERIES_BYTES;
	if (steps_make(&run->steps, &run->tracks, run->peaks,
		       profiled ? MOST_PROFILED_STEPS : MOST_STEPS,
		       room_left(limit, fixed) / (profiled ? 2 : 1)))
		return -1;
	write_steps(run);
	return !profiled ? 0 :
			   samples_write(run->data, report, run->recording, &run->steps,
					 &run->statistics->regions,
					 room_left(limit, data_size(run->data)));
}

int run_write(struct page_data *data, struct report *report, struct recording *recording,
	      size_t bytes)
{
	struct statistics *statistics =
		statistics_gather(recording, STATISTICS_PEAKS | STATISTICS_STRETCHES);
	struct peaks *peaks = statistics ? peaks_new(recording) : NULL;
	struct run run = { data, recording, statistics, peaks };
	int result = -1;

	if (peaks) {
		tracks_init(&run.tracks, recording);
		data_begin_object(data, NULL);
		result = write_members(&run, report, bytes) ?: (int)statistics->regions.count;
		data_end(data);
		for (size_t i = 0; i < run.tracks.count; i++)
			data_free(&run.region_values[i]);
		free(run.region_values);
		steps_free(&run.steps);
		tracks_free(&run.tracks);
	}
	free(peaks);
	statistics_free(statistics);
	return result;
}
