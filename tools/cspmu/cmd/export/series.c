// SPDX-License-Identifier: GPL-2.0-only
/* Naming the rows of metrics as time series, and writing Prometheus's text format. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "capacities.h"
#include "common/units.h"
#include "coverage.h"
#include "labels.h"
#include "series.h"

#define ELAPSED "cspmu_elapsed_seconds_total"
#define COVERAGE "cspmu_coverage_ratio"
#define COUNTED "cspmu_counted_seconds_total"
#define SERIES_ELAPSED "cspmu_series_elapsed_seconds_total"
/* A counter that was not counted stays in the file as a comment, so that a restart can resume it. */
#define HELD "# held "

/* Prometheus wants base units, named at the end. */
static const struct {
	const char *suffix;
	double scale;
} units[CSPMU_FORMULAS] = {
	[CSPMU_FORMULA_BANDWIDTH] = { "bytes_total", 1 },
	[CSPMU_FORMULA_LATENCY] = { "seconds", 1e-9 },
	[CSPMU_FORMULA_PERCENT] = { "ratio", 0.01 },
	[CSPMU_FORMULA_PER_CYCLE] = { "per_cycle", 1 },
	[CSPMU_FORMULA_CLOCK] = { "hertz", 1 },
};

/**
 * struct series - one row
 * @row: the row
 * @key: its name and {labels}
 * @name_length: where the name ends in @key
 * @labels: its {labels} and its metric's name as one more, for the series that describe it
 * @base: what earlier runs counted
 * @coverage: how much of the time it was counted
 */
struct series {
	const struct metric_row *row;
	char *key;
	int name_length;
	char *labels;
	double base;
	struct coverage coverage;
};

struct exposition {
	struct metric_table *table;
	struct capacity_gauges *capacities;
	struct series *series;
	size_t nr_series;
	double earlier_seconds;
	uint64_t time_ns; /* the end of the previous interval */
};

/* Totals are left out, because sum() in Prometheus would add them to their parts. */
struct exposition *exposition_new(const struct plan *plan)
{
	struct exposition *exposition = xcalloc(1, sizeof(*exposition));

	exposition->table = metric_table_new(plan, plan->by | BY_PMU);
	exposition->capacities = capacity_gauges_new(exposition->table);
	for (size_t i = 0; i < exposition->table->nr_rows; i++) {
		const struct metric_row *row = &exposition->table->rows[i];
		struct series *series;
		char *labels;

		if (row->total)
			continue;
		series = ARRAY_APPEND(exposition->series, exposition->nr_series);
		series->row = row;
		labels = prometheus_labels(row, exposition->table->by);
		series->key = xasprintf("cspmu_%s_%s{%s}", row->metric->name,
					units[row->metric->formula].suffix, labels);
		series->name_length = strcspn(series->key, "{");
		series->labels = xasprintf("{metric=\"%s\",%s}", row->metric->name, labels);
		free(labels);
	}
	return exposition;
}

void exposition_free(struct exposition *exposition)
{
	for (size_t i = 0; i < exposition->nr_series; i++) {
		free(exposition->series[i].key);
		free(exposition->series[i].labels);
	}
	free(exposition->series);
	capacity_gauges_free(exposition->capacities);
	metric_table_free(exposition->table);
	free(exposition);
}

static bool is_named(const char *key, const char *name, const char *labels)
{
	return !strncmp(key, name, strlen(name)) && !strcmp(key + strlen(name), labels);
}

static void resume_series(struct series *series, const char *key, double value)
{
	if (!strcmp(key, series->key))
		series->base = value;
	else if (is_named(key, COUNTED, series->labels))
		series->coverage.total.counted = value;
	else if (is_named(key, SERIES_ELAPSED, series->labels))
		series->coverage.total.elapsed = value;
	else if (is_named(key, COVERAGE, series->labels))
		series->coverage.last = value;
}

static void resume_line(struct exposition *exposition, char *line)
{
	char *space = strrchr(line, ' '), *end;
	double value = space ? strtod(space, &end) : -1;

	if (!space || value < 0 || !isfinite(value) || *end != '\n')
		return;
	*space = '\0';
	if (!strncmp(line, HELD, strlen(HELD)))
		line += strlen(HELD);
	if (!strcmp(line, ELAPSED))
		exposition->earlier_seconds = value;
	for (size_t i = 0; i < exposition->nr_series; i++)
		resume_series(&exposition->series[i], line, value);
}

static double seconds_since_written(FILE *file)
{
	struct stat status;

	if (fstat(fileno(file), &status))
		return 0;
	return fmax(0, (double)clock_ns(CLOCK_REALTIME) / NS_PER_S - (double)status.st_mtim.tv_sec -
			       (double)status.st_mtim.tv_nsec / NS_PER_S);
}

void exposition_resume(struct exposition *exposition, FILE *previous)
{
	double idle_seconds = seconds_since_written(previous);
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, previous) > 0)
		resume_line(exposition, line);
	free(line);
	for (size_t i = 0; i < exposition->nr_series; i++)
		coverage_resume(&exposition->series[i].coverage, idle_seconds);
}

static void write_family(FILE *out, const struct series *series)
{
	const struct plan_metric *metric = series->row->metric;
	bool counter = metric->formula == CSPMU_FORMULA_BANDWIDTH;

	fprintf(out, "# HELP %.*s %s: %s.\n# TYPE %.*s %s\n", series->name_length, series->key,
		counter ? "Bytes" : "In the last interval", metric->help, series->name_length,
		series->key, counter ? "counter" : "gauge");
}

/* What was not counted is left out, since a counter that stands still would say "idle". */
static void write_sample(FILE *out, const struct series *series)
{
	const struct metric_row *row = series->row;

	if (row->metric->formula == CSPMU_FORMULA_BANDWIDTH)
		fprintf(out, "%s%s %.0f\n", isnan(row->value) ? HELD : "", series->key,
			series->base + row->cumulative_bytes);
	else if (isfinite(row->value))
		fprintf(out, "%s %.9g\n", series->key,
			row->value * units[row->metric->formula].scale);
}

static void write_coverage(FILE *out, const struct series *first, const struct series *end)
{
	fputs("# HELP " COVERAGE
	      " Share of the last five minutes for which the metric had a counter, "
	      "or of the last interval if that is less.\n# TYPE " COVERAGE " gauge\n",
	      out);
	for (const struct series *series = first; series < end; series++)
		fprintf(out, COVERAGE "%s %.4g\n", series->labels,
			coverage_recent(&series->coverage));
	fputs("# HELP " COUNTED " Time for which the metric had a counter.\n"
	      "# TYPE " COUNTED " counter\n",
	      out);
	for (const struct series *series = first; series < end; series++)
		fprintf(out, COUNTED "%s %.6f\n", series->labels, series->coverage.total.counted);
	fputs("# HELP " SERIES_ELAPSED " Time since the metric was first counted, with all gaps.\n"
	      "# TYPE " SERIES_ELAPSED " counter\n",
	      out);
	for (const struct series *series = first; series < end; series++)
		fprintf(out, SERIES_ELAPSED "%s %.6f\n", series->labels,
			series->coverage.total.elapsed);
}

void exposition_write(struct exposition *exposition, const struct session_interval *interval,
		      FILE *out)
{
	struct series *first = exposition->series, *end = first + exposition->nr_series;
	double seconds = (double)(interval->time_ns - exposition->time_ns) / NS_PER_S;

	exposition->time_ns = interval->time_ns;
	metric_table_update(exposition->table, interval->counts);
	for (struct series *series = first; series < end; series++) {
		coverage_add(&series->coverage, seconds, series->row->coverage);
		if (series == first ||
		    strcmp(series->row->metric->name, series[-1].row->metric->name))
			write_family(out, series);
		write_sample(out, series);
	}
	capacity_gauges_write(exposition->capacities, interval->counts, out);
	write_coverage(out, first, end);
	fprintf(out,
		"# HELP " ELAPSED " Time that the byte counters cover; divide by its rate.\n"
		"# TYPE " ELAPSED " counter\n" ELAPSED " %.6f\n",
		exposition->earlier_seconds + (double)interval->time_ns / NS_PER_S);
}
