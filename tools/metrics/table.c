// SPDX-License-Identifier: GPL-2.0-only
/* Gathering probes into rows, and computing the rows from counts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

/**
 * struct metric_part - a probe in the table; those of one row are neighbours
 * @probe: the probe
 * @row: its row
 * @total: the row of its metric's total, or NULL
 * @other: the row that it must be taken out of, or NULL
 * @missed_ns: time that has passed since it was last counted
 * @cumulative_bytes: its share of the rows' member of that name
 */
struct metric_part {
	const struct plan_probe *probe;
	struct metric_row *row;
	struct metric_row *total;
	struct metric_row *other;
	uint64_t missed_ns;
	double cumulative_bytes;
};

/**
 * struct tally - what one part, or all parts of a row, add up to
 * @amount: the value; for a mean, times @weight
 * @weight: what a mean is weighted by
 * @weight_taken: how much has been taken out of @weight
 * @doubtful: the part of @amount that may be too much
 * @bytes: a bandwidth's bytes
 * @cumulative_bytes: the same since the first interval
 * @coverage: the least of any part
 * @link: the highest link speed
 */
struct tally {
	double amount;
	double weight;
	double weight_taken;
	double doubtful;
	double bytes;
	double cumulative_bytes;
	double coverage;
	uint64_t link;
};

/* A share of a value that would not show in a table does not make it an upper bound. */
#define NEGLIGIBLE 1e-3
/* The mean of a small remainder of two estimates would be mostly their error. */
#define LEAST_REMAINDER 0.1

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static size_t pmu_index(const struct plan *plan, const struct plan_probe *probe)
{
	return plan->events[probe->terms[0]].pmu;
}

static int compare_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

/*
 * The probe's PMU if that tells rows apart, else SIZE_MAX. Port numbers mean something only within a
 * PMU, but a bandwidth that has no ports or devices, such as dram_total, stays whole.
 */
static size_t pmu_key(const struct metric_table *table, const struct plan_probe *probe)
{
	const struct plan_metric *metric = &table->plan->metrics[probe->metric];
	const struct plan_place *place = &probe->place;
	bool whole = metric->formula == CSPMU_FORMULA_BANDWIDTH && place->port < 0 &&
		     !place->device && !place->range;

	if (metric->apart || table->by & BY_PMU || (table->by & (BY_PORT | BY_DEVICE) && !whole))
		return pmu_index(table->plan, probe);
	return SIZE_MAX;
}

/* 0 if two probes belong in one row. */
static int compare_rows(const struct metric_table *table, const struct plan_probe *a,
			const struct plan_probe *b)
{
	const struct plan *plan = table->plan;
	size_t pmu_a = pmu_index(plan, a), pmu_b = pmu_index(plan, b);
	unsigned int by = table->by;
	int order = COMPARE(a->metric, b->metric) ?:
			    COMPARE(plan->pmus[pmu_a].socket, plan->pmus[pmu_b].socket);

	if (!order)
		order = COMPARE(pmu_key(table, a), pmu_key(table, b));
	if (!order && by & (BY_PORT | BY_DEVICE))
		order = COMPARE((unsigned int)a->place.port, (unsigned int)b->place.port);
	if (!order && by & BY_DEVICE)
		order = compare_text(a->place.device, b->place.device);
	if (!order && by & BY_SRC)
		order = compare_text(a->place.src, b->place.src);
	if (!order && by & BY_DST)
		order = compare_text(a->place.dst, b->place.dst);
	return order;
}

static int compare_parts(const void *first, const void *second, void *table)
{
	const struct metric_part *a = first, *b = second;

	return compare_rows(table, a->probe, b->probe) ?: COMPARE(a->probe, b->probe);
}

static void keep_if_equal(const char **common, const char *text)
{
	if (compare_text(*common, text))
		*common = NULL;
}

/* A row is labelled only with what all its parts share, and never as its first member. */
static void narrow_labels(struct metric_row *row, const struct plan_pmu *pmu,
			  const struct plan_place *place)
{
	if (row->socket != pmu->socket)
		row->socket = -1;
	keep_if_equal(&row->pmu, pmu->name);
	if (!row->pmu || row->place.port != place->port)
		row->place.port = -1;
	keep_if_equal(&row->place.device, place->device);
	keep_if_equal(&row->place.device_name, place->device_name);
	keep_if_equal(&row->place.range, place->range);
	keep_if_equal(&row->place.src, place->src);
	keep_if_equal(&row->place.dst, place->dst);
	row->place.inferred |= place->inferred;
	if (row->place.port < 0 || row->place.link != place->link)
		row->place.link = 0;
}

static void add_row(struct metric_table *table, struct metric_part *first, struct metric_part *end,
		    bool total)
{
	const struct plan *plan = table->plan;
	const struct plan_pmu *pmu = &plan->pmus[pmu_index(plan, first->probe)];
	struct metric_row *row = &table->rows[table->nr_rows++];

	*row = (struct metric_row){
		.metric = &plan->metrics[first->probe->metric],
		.total = total,
		.socket = pmu->socket,
		.pmu = pmu->name,
		.place = first->probe->place,
		.value = NAN,
		.link_share = NAN,
		.bytes = NAN,
	};
	if (row->metric->formula != CSPMU_FORMULA_BANDWIDTH)
		row->cumulative_bytes = NAN;
	for (struct metric_part *part = first; part < end; part++) {
		narrow_labels(row, &plan->pmus[pmu_index(plan, part->probe)], &part->probe->place);
		row->may_overcount |= part->probe->may_overcount;
		*(total ? &part->total : &part->row) = row;
	}
}

/* The row of the device "other" that also has the probe's traffic. */
static struct metric_row *find_other(const struct metric_table *table, struct plan_probe probe)
{
	size_t low = 0, high = table->nr_parts;

	probe.place.port = -1;
	probe.place.device = PLACE_OTHER;
	while (low < high) {
		const struct metric_part *middle = &table->parts[(low + high) / 2];
		int order = compare_rows(table, &probe, middle->probe);

		if (!order)
			return middle->row;
		if (order < 0)
			high = middle - table->parts;
		else
			low = middle - table->parts + 1;
	}
	return NULL;
}

static void add_rows(struct metric_table *table)
{
	struct metric_part *row = table->parts, *metric = row, *end = row + table->nr_parts;

	for (struct metric_part *next = row + 1; next <= end; next++) {
		if (next < end && !compare_rows(table, row->probe, next->probe))
			continue;
		add_row(table, row, next, false);
		if (next == end || next->probe->metric != row->probe->metric) {
			if (row != metric && !table->plan->metrics[row->probe->metric].apart)
				add_row(table, metric, next, true);
			metric = next;
		}
		row = next;
	}
}

struct metric_table *metric_table_new(const struct plan *plan, unsigned int by)
{
	struct metric_table *table = xcalloc(1, sizeof(*table));
	struct metric_part *parts = xcalloc(plan->nr_probes, sizeof(*parts));

	*table = (struct metric_table){ .plan = plan, .by = by, .parts = parts };
	table->rows = xcalloc(plan->nr_probes + plan->nr_metrics, sizeof(*table->rows));
	for (size_t i = 0; i < plan->nr_probes; i++)
		if (by & BY_DEVICE || !plan->probes[i].within_other)
			parts[table->nr_parts++].probe = &plan->probes[i];
	qsort_r(parts, table->nr_parts, sizeof(*parts), compare_parts, table);
	add_rows(table);
	for (size_t i = 0; i < table->nr_parts; i++) {
		if (parts[i].probe->within_other) {
			parts[i].total = NULL;
			parts[i].other = find_other(table, *parts[i].probe);
		}
	}
	table->tallies = xcalloc(table->nr_rows, sizeof(*table->tallies));
	return table;
}

void metric_table_free(struct metric_table *table)
{
	if (!table)
		return;
	free(table->rows);
	free(table->parts);
	free(table->tallies);
	free(table);
}

/*
 * The terms of a probe share a group, and so a running time. Every count here is raw and is divided
 * by that time, which makes parts that were counted for different times comparable.
 */
static struct tally tally_part(const struct metric_part *part, const struct plan_count *counts)
{
	const struct plan_probe *probe = part->probe;
	const struct plan_count *first = &counts[probe->terms[0]];
	enum cspmu_formula formula = part->row->metric->formula;
	double ns = first->running_ns, span = MAX(first->enabled_ns, first->running_ns);
	struct tally tally = { .cumulative_bytes = part->cumulative_bytes,
			       .link = probe->place.link };
	double term[CSPMU_METRIC_TERMS] = {};

	if (!ns)
		return tally;
	tally.coverage = ns / span;
	for (size_t i = 0; i < formula_info[formula].terms; i++)
		term[i] = counts[probe->terms[i]].count;

	switch (formula) {
	case CSPMU_FORMULA_BANDWIDTH:
		tally.amount = probe->factor * term[0] * NS_PER_S / ns;
		tally.bytes = probe->factor * term[0] * (span / ns);
		tally.doubtful = probe->may_overcount ? tally.amount : 0;
		break;
	case CSPMU_FORMULA_LATENCY:
		/* The latency, (a / b) / (c / t), times its weight, b / t. Each PMU has its clock. */
		if (term[0] || term[1])
			tally.amount = term[2] ? term[0] / term[2] : NAN;
		tally.weight = term[1] / ns;
		break;
	case CSPMU_FORMULA_PERCENT:
		tally.amount = 100 * term[0] / ns;
		tally.weight = term[1] / ns;
		break;
	case CSPMU_FORMULA_PER_CYCLE:
		tally.amount = term[1] ? term[0] / term[1] : NAN;
		break;
	default:
		tally.amount = term[0] * NS_PER_S / ns;
		tally.weight = 1;
		break;
	}
	return tally;
}

/* @sign is 1 to add the part to the row, and -1 to take it out. */
static void tally_row(const struct metric_table *table, const struct metric_row *row,
		      const struct tally *part, double sign)
{
	struct tally *sum = &table->tallies[row - table->rows];

	sum->amount += sign * part->amount;
	sum->weight += sign * part->weight;
	sum->weight_taken += sign < 0 ? part->weight : 0;
	sum->doubtful += sign * part->doubtful;
	sum->bytes += sign * part->bytes;
	sum->cumulative_bytes += sign * part->cumulative_bytes;
	sum->coverage = MIN(sum->coverage, part->coverage);
	sum->link = MAX(sum->link, part->link);
}

/* A remainder can fall below zero, since its parts were counted at different times. */
static double value_of(const struct tally *tally, enum cspmu_formula formula)
{
	if (!tally->coverage)
		return NAN;
	if (formula_info[formula].adds_up)
		return tally->amount < 0 ? 0 : tally->amount;
	if (tally->amount < 0 || tally->weight <= LEAST_REMAINDER * tally->weight_taken)
		return NAN;
	return tally->amount / tally->weight;
}

static void finish_row(struct metric_row *row, const struct tally *tally)
{
	row->coverage = tally->coverage;
	row->value = value_of(tally, row->metric->formula);
	if (row->metric->formula != CSPMU_FORMULA_BANDWIDTH)
		return;
	row->upper_bound = tally->doubtful > NEGLIGIBLE * row->value;
	row->bytes = tally->coverage ? round(MAX(tally->bytes, 0)) : NAN;
	row->cumulative_bytes = MAX(row->cumulative_bytes, round(tally->cumulative_bytes));
	if (row->place.link) {
		row->place.link = tally->link;
		row->link_share = row->value / tally->link;
	}
}

void metric_table_compute(struct metric_table *table, const struct plan_count *counts)
{
	for (size_t i = 0; i < table->nr_rows; i++)
		table->tallies[i] = (struct tally){ .coverage = 1 };
	for (size_t i = 0; i < table->nr_parts; i++) {
		const struct metric_part *part = &table->parts[i];
		const struct tally tally = tally_part(part, counts);

		tally_row(table, part->row, &tally, 1);
		if (part->total)
			tally_row(table, part->total, &tally, 1);
		if (part->other)
			tally_row(table, part->other, &tally, -1);
	}
	for (size_t i = 0; i < table->nr_rows; i++)
		finish_row(&table->rows[i], &table->tallies[i]);
}

void metric_table_update(struct metric_table *table, const struct plan_count *counts)
{
	for (size_t i = 0; i < table->nr_parts; i++) {
		struct metric_part *part = &table->parts[i];
		const struct plan_count *count = &counts[part->probe->terms[0]];

		part->missed_ns += MAX(count->enabled_ns, count->running_ns);
		if (!count->running_ns)
			continue;
		part->cumulative_bytes += (double)part->probe->factor * count->count *
					  ((double)part->missed_ns / count->running_ns);
		part->missed_ns = 0;
	}
	metric_table_compute(table, counts);
}
