// SPDX-License-Identifier: GPL-2.0-only
/* Gathering meters into rows, and computing the rows from counts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/containers.h"
#include "table.h"

/**
 * struct row_part - one meter as a part of a row; the parts of a row are adjacent
 * @meter: the meter
 * @row: its row
 * @total: the row of its metric's total, or NULL
 * @other: the row of the device "other", which has counted this traffic too, or NULL
 * @missed_ns: time that has passed since it was last counted
 * @cumulative_bytes: its share of the rows' member of that name
 */
struct row_part {
	const struct plan_meter *meter;
	struct metric_row *row;
	struct metric_row *total;
	struct metric_row *other;
	uint64_t missed_ns;
	double cumulative_bytes;
};

/**
 * struct row_sums - what one part, or all parts of a row, add up to
 * @amount: the value; for a mean, times @weight
 * @weight: what a mean is weighted by
 * @weight_taken: how much has been taken out of @weight
 * @doubtful: the part of @amount that comes from meters that may overcount
 * @bytes: a bandwidth's bytes
 * @cumulative_bytes: the same since the first interval
 * @coverage: the least of any part
 * @link: the highest link speed
 */
struct row_sums {
	double amount;
	double weight;
	double weight_taken;
	double doubtful;
	double bytes;
	double cumulative_bytes;
	double coverage;
	uint64_t link;
};

/* A row is an upper bound only if more than this share of it may be overcounted. */
#define NEGLIGIBLE 1e-3
/*
 * The row "other" is a difference of estimates. With less than this share of the requests left
 * over, its latency would be mostly their error, so it has none.
 */
#define LEAST_REMAINDER 0.1

static int compare_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

/*
 * The meter's PMU if that tells rows apart, else SIZE_MAX. Port numbers mean something only within a
 * PMU, but a bandwidth that has no ports or devices, such as dram_total, stays whole.
 */
static size_t pmu_key(const struct metric_table *table, const struct plan_meter *meter)
{
	const struct plan_metric *metric = &table->plan->metrics[meter->metric];
	const struct plan_place *place = &meter->place;
	bool whole = metric->formula == CSPMU_FORMULA_BANDWIDTH && place->port < 0 &&
		     !place->device && !place->range;

	if (metric->apart || table->by & BY_PMU || (table->by & (BY_PORT | BY_DEVICE) && !whole))
		return table->plan->events[meter->terms[0]].pmu;
	return SIZE_MAX;
}

/* 0 if two meters belong in one row. */
static int compare_rows(const struct metric_table *table, const struct plan_meter *a,
			const struct plan_meter *b)
{
	const struct plan *plan = table->plan;
	unsigned int by = table->by;
	int order =
		COMPARE(a->metric, b->metric) ?:
			COMPARE(plan_meter_pmu(plan, a)->socket, plan_meter_pmu(plan, b)->socket);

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
	const struct row_part *a = first, *b = second;

	return compare_rows(table, a->meter, b->meter) ?: COMPARE(a->meter, b->meter);
}

static void keep_if_equal(const char **common, const char *text)
{
	if (compare_text(*common, text))
		*common = NULL;
}

/* Drop the labels that this part does not share, so that a row has only those of all its parts. */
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

/* How many meters make up all of a metric on one socket. */
static size_t meters_on_socket(const struct plan *plan, size_t metric, int socket)
{
	size_t count = 0;

	for (const struct plan_meter *m = plan->meters; m < plan->meters + plan->nr_meters; m++)
		count += m->metric == metric && !m->within_other &&
			 plan_meter_pmu(plan, m)->socket == socket;
	return count;
}

/* NAN unless the parts, which are sorted by socket, have all of their metric on each socket. */
static double capacity_of(const struct plan *plan, const struct row_part *part,
			  const struct row_part *end)
{
	size_t metric = part->meter->metric;
	double sum = 0;

	while (part < end) {
		int socket = plan_meter_pmu(plan, part->meter)->socket;
		const struct plan_capacity *capacity = plan_find_capacity(plan, metric, socket);
		size_t count = 0;

		for (; part < end && plan_meter_pmu(plan, part->meter)->socket == socket; part++)
			count += !part->meter->within_other;
		if (!capacity || count != meters_on_socket(plan, metric, socket))
			return NAN;
		sum += capacity->rate;
	}
	return sum;
}

static void add_row(struct metric_table *table, struct row_part *first, struct row_part *end,
		    bool total)
{
	const struct plan *plan = table->plan;
	const struct plan_pmu *pmu = plan_meter_pmu(plan, first->meter);
	struct metric_row *row = &table->rows[table->nr_rows++];

	*row = (struct metric_row){
		.metric = &plan->metrics[first->meter->metric],
		.total = total,
		.socket = pmu->socket,
		.pmu = pmu->name,
		.place = first->meter->place,
		.value = NAN,
		.link_share = NAN,
		.capacity = capacity_of(plan, first, end),
		.capacity_share = NAN,
		.bytes = NAN,
	};
	if (row->metric->formula != CSPMU_FORMULA_BANDWIDTH)
		row->cumulative_bytes = NAN;
	for (struct row_part *part = first; part < end; part++) {
		narrow_labels(row, plan_meter_pmu(plan, part->meter), &part->meter->place);
		row->may_overcount |= part->meter->may_overcount;
		*(total ? &part->total : &part->row) = row;
	}
	if (row->place.link && row->metric->formula == CSPMU_FORMULA_BANDWIDTH)
		row->capacity = row->place.link;
}

/* The row of the device "other" that also has the meter's traffic. */
static struct metric_row *find_other(const struct metric_table *table, struct plan_meter meter)
{
	size_t low = 0, high = table->nr_parts;

	meter.place.port = -1;
	meter.place.device = PLACE_OTHER;
	while (low < high) {
		const struct row_part *middle = &table->parts[(low + high) / 2];
		int order = compare_rows(table, &meter, middle->meter);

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
	struct row_part *row = table->parts, *metric = row, *end = row + table->nr_parts;

	for (struct row_part *next = row + 1; next <= end; next++) {
		if (next < end && !compare_rows(table, row->meter, next->meter))
			continue;
		add_row(table, row, next, false);
		if (next == end || next->meter->metric != row->meter->metric) {
			if (row != metric && !table->plan->metrics[row->meter->metric].apart)
				add_row(table, metric, next, true);
			metric = next;
		}
		row = next;
	}
}

struct metric_table *metric_table_new(const struct plan *plan, unsigned int by)
{
	struct metric_table *table = xcalloc(1, sizeof(*table));
	struct row_part *parts = xcalloc(plan->nr_meters, sizeof(*parts));

	*table = (struct metric_table){ .plan = plan, .by = by, .parts = parts };
	table->rows = xcalloc(plan->nr_meters + plan->nr_metrics, sizeof(*table->rows));
	for (size_t i = 0; i < plan->nr_meters; i++)
		if (by & BY_DEVICE || !plan->meters[i].within_other)
			parts[table->nr_parts++].meter = &plan->meters[i];
	qsort_r(parts, table->nr_parts, sizeof(*parts), compare_parts, table);
	add_rows(table);
	for (size_t i = 0; i < table->nr_parts; i++) {
		if (parts[i].meter->within_other) {
			parts[i].total = NULL;
			parts[i].other = find_other(table, *parts[i].meter);
		}
	}
	table->sums = xcalloc(table->nr_rows, sizeof(*table->sums));
	return table;
}

void metric_table_free(struct metric_table *table)
{
	if (!table)
		return;
	free(table->rows);
	free(table->parts);
	free(table->sums);
	free(table);
}

/*
 * The terms of a meter share a group, and so a running time. Every count here is raw and is divided
 * by that time, which makes parts that were counted for different times comparable.
 */
static struct row_sums measure_part(const struct row_part *part, const struct plan_count *counts)
{
	const struct plan_meter *meter = part->meter;
	const struct plan_count *first = &counts[meter->terms[0]];
	enum cspmu_formula formula = part->row->metric->formula;
	double ns = first->running_ns, span = MAX(first->enabled_ns, first->running_ns);
	struct row_sums sums = { .cumulative_bytes = part->cumulative_bytes,
				 .link = meter->place.link };
	double term[CSPMU_METRIC_TERMS] = {};

	if (!ns)
		return sums;
	sums.coverage = ns / span;
	for (size_t i = 0; i < formula_info[formula].terms; i++)
		term[i] = counts[meter->terms[i]].count;

	switch (formula) {
	case CSPMU_FORMULA_BANDWIDTH:
		sums.amount = meter->factor * term[0] * NS_PER_S / ns;
		sums.bytes = meter->factor * term[0] * (span / ns);
		sums.doubtful = meter->may_overcount ? sums.amount : 0;
		break;
	case CSPMU_FORMULA_LATENCY:
		/* The latency, (a / b) / (c / t), times its weight, b / t. Each PMU has its clock. */
		if (term[0] || term[1])
			sums.amount = term[2] ? term[0] / term[2] : NAN;
		sums.weight = term[1] / ns;
		break;
	case CSPMU_FORMULA_PERCENT:
		sums.amount = 100 * term[0] / ns;
		sums.weight = term[1] / ns;
		break;
	case CSPMU_FORMULA_PER_CYCLE:
		sums.amount = term[1] ? term[0] / term[1] : NAN;
		break;
	default:
		sums.amount = term[0] * NS_PER_S / ns;
		sums.weight = 1;
		break;
	}
	return sums;
}

/* @sign is 1 to add the part to the row, and -1 to take it out. */
static void add_to_row(const struct metric_table *table, const struct metric_row *row,
		       const struct row_sums *part, double sign)
{
	struct row_sums *sum = &table->sums[row - table->rows];

	sum->amount += sign * part->amount;
	sum->weight += sign * part->weight;
	sum->weight_taken += sign < 0 ? part->weight : 0;
	sum->doubtful += sign * part->doubtful;
	sum->bytes += sign * part->bytes;
	sum->cumulative_bytes += sign * part->cumulative_bytes;
	sum->coverage = MIN(sum->coverage, part->coverage);
	sum->link = MAX(sum->link, part->link);
}

/* The row "other" can come out below zero, since its parts were counted at different times. */
static double value_of(const struct row_sums *sums, enum cspmu_formula formula)
{
	if (!sums->coverage)
		return NAN;
	if (formula_info[formula].adds_up)
		return sums->amount < 0 ? 0 : sums->amount;
	if (sums->amount < 0 || sums->weight <= LEAST_REMAINDER * sums->weight_taken)
		return NAN;
	return sums->amount / sums->weight;
}

static void finish_row(struct metric_row *row, const struct row_sums *sums)
{
	row->coverage = sums->coverage;
	row->weight = formula_info[row->metric->formula].adds_up ? 1 : sums->weight;
	row->value = value_of(sums, row->metric->formula);
	if (row->metric->formula != CSPMU_FORMULA_BANDWIDTH)
		return;
	row->upper_bound = sums->doubtful > NEGLIGIBLE * row->value;
	row->bytes = sums->coverage ? round(MAX(sums->bytes, 0)) : NAN;
	row->cumulative_bytes = MAX(row->cumulative_bytes, round(sums->cumulative_bytes));
	if (row->place.link) {
		row->place.link = sums->link;
		row->capacity = sums->link;
		row->link_share = row->value / sums->link;
	}
	row->capacity_share = row->value / row->capacity;
}

void metric_table_compute(struct metric_table *table, const struct plan_count *counts)
{
	for (size_t i = 0; i < table->nr_rows; i++)
		table->sums[i] = (struct row_sums){ .coverage = 1 };
	for (size_t i = 0; i < table->nr_parts; i++) {
		const struct row_part *part = &table->parts[i];
		const struct row_sums sums = measure_part(part, counts);

		add_to_row(table, part->row, &sums, 1);
		if (part->total)
			add_to_row(table, part->total, &sums, 1);
		if (part->other)
			add_to_row(table, part->other, &sums, -1);
	}
	for (size_t i = 0; i < table->nr_rows; i++)
		finish_row(&table->rows[i], &table->sums[i]);
}

void metric_table_update(struct metric_table *table, const struct plan_count *counts)
{
	for (size_t i = 0; i < table->nr_parts; i++) {
		struct row_part *part = &table->parts[i];
		const struct plan_count *count = &counts[part->meter->terms[0]];

		part->missed_ns += MAX(count->enabled_ns, count->running_ns);
		if (!count->running_ns)
			continue;
		part->cumulative_bytes += (double)part->meter->factor * count->count *
					  ((double)part->missed_ns / count->running_ns);
		part->missed_ns = 0;
	}
	metric_table_compute(table, counts);
}
