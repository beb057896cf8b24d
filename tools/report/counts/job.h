/* SPDX-License-Identifier: GPL-2.0-only */
/* A job that ran on many hosts: their figures added up, in memory that does not grow with them. */
#ifndef REPORT_COUNTS_JOB_H
#define REPORT_COUNTS_JOB_H

#include "counts/series.h"

/**
 * struct host_figures - one metric of one host, over its run or one region
 * @recording: the host's recording
 * @index: the row in it, which covers its metric
 * @row: that row's figures
 * @region: the region, or NULL for the whole run
 * @ns: how long the run or the region was counted
 */
struct host_figures {
	const struct recording *recording;
	size_t index;
	const struct metric_row *row;
	const struct region *region;
	u64 ns;
};

/* A host, with its time and its value. @host is pooled, and NULL while no host has been added. */
struct job_host {
	const char *host;
	u64 ns;
	double value;
};

/**
 * struct job_total - one metric of all hosts, over the run or one region; strings are pooled
 * @region: the region, or NULL for the whole run
 * @metric: a copy of the metric, which is confirmed only if it is on every host
 * @pmu: which PMU is meant, where a metric has no total; else NULL
 * @unit: that of the value
 * @raw: it is a raw event
 * @row: the figures. A rate is the sum of the amounts over the time of the slowest host.
 * @amount: see recording_amount()
 * @hosts: how many hosts have it
 * @latest_host: the last of them, by its number in the job, from 1
 * @calls: the calls of the region on all of them
 * @sum_ns: the sum of their times
 * @slowest: the host with the longest time and, among equals, the lowest value
 * @lowest: the host with the lowest value
 * @left_open: the region was left open on some host
 * @cut_short: some host's recording was cut short
 * @differs: not every host measured it on the same sockets, devices and ranges
 * @places: a hash of where the first host measured it
 * @weighted: the sum of each value times its weight, for a metric that does not add up
 * @weight: the sum of those weights
 */
struct job_total {
	const char *region;
	struct plan_metric metric;
	const char *pmu, *unit;
	bool raw;
	struct metric_row row;
	double amount;
	size_t hosts, latest_host;
	u64 calls;
	double sum_ns;
	struct job_host slowest, lowest;
	bool left_open, cut_short, differs;
	u64 places;
	double weighted, weight;
};

/**
 * struct job - a zeroed one is empty
 * @totals: in order of appearance
 * @nr_totals: how many
 * @hosts: how many hosts are in the totals
 * @end_unix_ns: when the last of their recordings ended, or 0
 * @staggered: one of those ended before another began
 * @paths: private: from a host's name to its recording's
 * @index: private: from a region and a row to its total
 * @first_end: private: the recording that ended first
 * @last_start: private: the one that started last
 */
struct job {
	struct job_total **totals;
	size_t nr_totals, hosts;
	u64 end_unix_ns;
	bool staggered;
	struct table paths, index;
	struct job_moment {
		const char *path;
		u64 unix_ns;
	} first_end, last_start;
};

/*
 * Call it before adding the figures of a recording, which ends @end_ns after its start.
 * Return: false, after a warning, if its host is in the job already and so must not be added.
 */
bool job_add_host(struct job *job, const struct recording *recording, u64 end_ns);
void job_add_figures(struct job *job, const struct host_figures *figures);
void job_clear(struct job *job);

/* Return: a pooled note on why the hosts in @total may not compare, or "". */
const char *job_note(const struct job *job, const struct job_total *total);

/* Return: what to call the host of @recording, which is its path if it does not say. */
static inline const char *job_host_name(const struct recording *recording)
{
	return recording->host ?: recording->data->path;
}

/* Return: which PMU the row @index is of, if its metric has a row for each; else NULL. */
const char *job_pmu(const struct recording *recording, size_t index);

/* Return: by how much the slowest host's time exceeds the mean, where 1 is twice as long. */
static inline double job_imbalance(const struct job_total *total)
{
	return total->sum_ns ? (double)total->slowest.ns * total->hosts / total->sum_ns - 1 : 0;
}

#endif
