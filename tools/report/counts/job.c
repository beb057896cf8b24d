// SPDX-License-Identifier: GPL-2.0-only
/* Adding up the recordings of a job's hosts. */
#include <math.h>

#include "common/message.h"
#include "counts/job.h"
#include "counts/labels.h"

/* A pattern such as run.*.data also finds what an earlier job left behind on other hosts. */
static void check_simultaneous(struct job *job, const struct recording *recording, u64 end_ns)
{
	const char *path = recording->data->path;
	u64 start = recording->start_unix_ns, end = start + end_ns;

	if (!start)
		return;
	if (!job->first_end.path || end < job->first_end.unix_ns)
		job->first_end = (struct job_moment){ path, end };
	if (start > job->last_start.unix_ns)
		job->last_start = (struct job_moment){ path, start };
	job->end_unix_ns = MAX(job->end_unix_ns, end);
	if (job->staggered || job->last_start.unix_ns <= job->first_end.unix_ns)
		return;
	job->staggered = true;
	warning("%s ended %.3f s before %s began, so they may be of different jobs",
		job->first_end.path,
		(double)(job->last_start.unix_ns - job->first_end.unix_ns) / NS_PER_S,
		job->last_start.path);
}

bool job_add_host(struct job *job, const struct recording *recording, u64 end_ns)
{
	const char *host = intern(job_host_name(recording));
	const char *earlier = table_get(&job->paths, (uintptr_t)host, 0);

	/* The counters see the whole machine, so two recordings of it can hold the same bytes. */
	if (earlier) {
		warning("%s and %s are both of host %s; only the first is in the totals", earlier,
			recording->data->path, host);
		return false;
	}
	table_put(&job->paths, (uintptr_t)host, 0, (void *)recording->data->path);
	check_simultaneous(job, recording, end_ns);
	job->hosts++;
	return true;
}

const char *job_pmu(const struct recording *recording, size_t index)
{
	const struct metric_row *row = &recording->rows[index];

	return row->metric->apart ? intern(row->pmu ?: "") : NULL;
}

/* Return: a hash of the places that the row @index covers. */
static u64 hash_of_places(const struct recording *recording, size_t index)
{
	const struct metric_row *row = &recording->rows[index];
	const struct plan *plan = recording->plan;
	u64 *places = xcalloc(plan->nr_meters, sizeof(*places)), hash = 0;
	size_t count = 0;

	for (size_t i = 0; !row->metric->apart && i < plan->nr_meters; i++) {
		const struct plan_meter *meter = &plan->meters[i];

		if (&plan->metrics[meter->metric] == row->metric)
			places[count++] =
				hash_mix(hash_mix(hash_mix(0, plan_meter_pmu(plan, meter)->socket),
						  (uintptr_t)intern(meter->place.device ?: "")),
					 (uintptr_t)intern(meter->place.range ?: ""));
	}
	count = sort_distinct(places, count);
	for (size_t i = 0; i < count; i++)
		hash = hash_mix(hash, places[i]);
	free(places);
	return hash;
}

static struct job_total *find_total(struct job *job, const struct host_figures *figures)
{
	const struct recording *recording = figures->recording;
	const struct plan_metric *metric = figures->row->metric;
	const char *region = figures->region ? intern(figures->region->name) : NULL;
	const char *pmu = job_pmu(recording, figures->index);
	const char *unit = label_unit(recording, figures->row);
	const char *key = intern_printf(
		"%s\n%s\n%s",
		recording->raw ? recording->plan->events[figures->index].text : metric->name, unit,
		pmu ?: "");
	struct job_total *total = table_get(&job->index, (uintptr_t)region, (uintptr_t)key);

	if (total)
		return total;
	total = xcalloc(1, sizeof(*total));
	*total = (struct job_total){
		.region = region,
		.metric = { .name = (char *)intern(metric->name),
			    .formula = metric->formula,
			    .confirmed = true },
		.pmu = pmu,
		.unit = unit,
		.raw = recording->raw,
		.row = { .metric = &total->metric, .total = true, .coverage = 1 },
		.places = hash_of_places(recording, figures->index),
	};
	table_put(&job->index, (uintptr_t)region, (uintptr_t)key, total);
	*ARRAY_APPEND(job->totals, job->nr_totals) = total;
	return total;
}

static void add_extremes(struct job_total *total, const struct job_host *host)
{
	/* Ranks that wait for each other all take the same time. */
	if (!total->slowest.host || host->ns > total->slowest.ns ||
	    (host->ns == total->slowest.ns && host->value < total->slowest.value))
		total->slowest = *host;
	if (isfinite(host->value) && (!total->lowest.host || host->value < total->lowest.value))
		total->lowest = *host;
}

/* A figure that is missing on one host is NAN, and so makes the total missing. */
static void add_values(struct job_total *total, const struct host_figures *figures)
{
	const struct metric_row *row = figures->row;
	struct metric_row *sum = &total->row;

	total->amount += recording_amount(figures->recording, row, figures->ns);
	sum->bytes += row->bytes;
	sum->capacity += row->capacity;
	sum->coverage = MIN(sum->coverage, row->coverage);
	sum->upper_bound |= row->upper_bound;
	sum->place.inferred |= row->place.inferred;
	total->metric.confirmed &= row->metric->confirmed;
	if (isfinite(row->value)) {
		total->weighted += row->value * row->weight * figures->ns;
		total->weight += row->weight * figures->ns;
	}
	if (!sum->coverage)
		sum->value = NAN;
	else if (total->raw || total->metric.formula == CSPMU_FORMULA_BANDWIDTH)
		sum->value = total->amount * NS_PER_S / total->slowest.ns;
	else if (formula_info[total->metric.formula].adds_up)
		sum->value += row->value;
	else
		sum->value = total->weighted / total->weight;
	sum->capacity_share = sum->value / sum->capacity;
}

void job_add_figures(struct job *job, const struct host_figures *figures)
{
	const struct recording *recording = figures->recording;
	struct job_total *total = find_total(job, figures);

	/* An event that was given twice has two rows of the same traffic. */
	if (total->latest_host == job->hosts)
		return;
	total->latest_host = job->hosts;
	total->hosts++;
	total->sum_ns += figures->ns;
	total->cut_short |= recording_is_cut_short(recording);
	total->differs |= total->places != hash_of_places(recording, figures->index);
	if (figures->region) {
		total->calls += figures->region->calls;
		total->left_open |= region_is_unfinished(figures->region);
	}
	add_extremes(total, &(struct job_host){ intern(job_host_name(recording)), figures->ns,
						figures->row->value });
	add_values(total, figures);
}

void job_clear(struct job *job)
{
	table_clear(&job->index, free);
	table_clear(&job->paths, NULL);
	free(job->totals);
	*job = (struct job){};
}

const char *job_note(const struct job *job, const struct job_total *total)
{
	const char *note = "";

	if (total->hosts < job->hosts)
		note = intern_printf("%zu of %zu hosts", total->hosts, job->hosts);
	note = label_join(note, total->differs ? "hosts measured different places" : NULL);
	return label_join(note, job->staggered ? "not at the same time" : NULL);
}
