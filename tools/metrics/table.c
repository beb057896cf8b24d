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
 * @missed_ns: time that has passed since it was last counted
 * @cumulative_bytes: its share of the rows' member of that name
 */
struct metric_part {
	const struct plan_probe *probe;
	struct metric_row *row;
	struct metric_row *total;
	uint64_t missed_ns;
	double cumulative_bytes;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static size_t pmu_index(const struct plan *plan, const struct plan_probe *probe)
{
	return plan->events[probe->terms[0]].pmu;
}

static int compare_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

/* 0 if two probes belong in one row. Port numbers mean something only within a PMU. */
static int compare_rows(const struct metric_table *table, const struct plan_probe *a,
			const struct plan_probe *b)
{
	const struct plan *plan = table->plan;
	size_t pmu_a = pmu_index(plan, a), pmu_b = pmu_index(plan, b);
	unsigned int by = table->by | (plan->metrics[a->metric].apart ? BY_PMU : 0);
	int order = COMPARE(a->metric, b->metric) ?:
			    COMPARE(plan->pmus[pmu_a].socket, plan->pmus[pmu_b].socket);

	if (!order && by & (BY_PMU | BY_PORT | BY_DEVICE))
		order = COMPARE(pmu_a, pmu_b);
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
		*(total ? &part->total : &part->row) = row;
	}
}

struct metric_table *metric_table_new(const struct plan *plan, unsigned int by)
{
	struct metric_table *table = xcalloc(1, sizeof(*table));
	struct metric_part *parts = xcalloc(plan->nr_probes, sizeof(*parts));
	struct metric_part *end = parts + plan->nr_probes, *row = parts, *metric = parts;

	*table = (struct metric_table){ .plan = plan, .by = by, .parts = parts };
	table->rows = xcalloc(plan->nr_probes + plan->nr_metrics, sizeof(*table->rows));
	for (size_t i = 0; i < plan->nr_probes; i++)
		parts[i].probe = &plan->probes[i];
	qsort_r(parts, plan->nr_probes, sizeof(*parts), compare_parts, table);

	for (struct metric_part *next = parts + 1; next <= end; next++) {
		if (next < end && !compare_rows(table, row->probe, next->probe))
			continue;
		add_row(table, row, next, false);
		if (next == end || next->probe->metric != row->probe->metric) {
			if (row != metric && !plan->metrics[row->probe->metric].apart)
				add_row(table, metric, next, true);
			metric = next;
		}
		row = next;
	}
	return table;
}

void metric_table_free(struct metric_table *table)
{
	if (!table)
		return;
	free(table->rows);
	free(table->parts);
	free(table);
}

/* What a row's parts add up to. The value is @amount, or @amount / @weight for a mean. */
struct tally {
	double amount;
	double weight;
	double bytes;
	double coverage;
	uint64_t link;
};

/*
 * The terms of a probe share a group, and so a running time. Every count here is raw and is divided
 * by that time, which makes parts that were counted for different times comparable.
 */
static void tally_probe(struct tally *tally, const struct plan_metric *metric,
			const struct plan_probe *probe, const struct plan_count *counts)
{
	const struct plan_count *first = &counts[probe->terms[0]];
	double ns = first->running_ns, span = MAX(first->enabled_ns, first->running_ns);
	double term[CSPMU_METRIC_TERMS] = {};

	tally->coverage = MIN(tally->coverage, ns ? ns / span : 0);
	tally->link = MAX(tally->link, probe->place.link);
	if (!ns)
		return;
	for (size_t i = 0; i < formula_info[metric->formula].terms; i++)
		term[i] = counts[probe->terms[i]].count;

	switch (metric->formula) {
	case CSPMU_FORMULA_BANDWIDTH:
		tally->amount += metric->factor * term[0] * NS_PER_S / ns;
		tally->bytes += metric->factor * term[0] * (span / ns);
		tally->weight = 1;
		break;
	case CSPMU_FORMULA_LATENCY:
		/* The latency, (a / b) / (c / t), times its weight, b / t. Each PMU has its clock. */
		if (term[0] || term[1])
			tally->amount += term[2] ? term[0] / term[2] : NAN;
		tally->weight += term[1] / ns;
		break;
	case CSPMU_FORMULA_PERCENT:
		tally->amount += 100 * term[0] / ns;
		tally->weight += term[1] / ns;
		break;
	case CSPMU_FORMULA_PER_CYCLE:
		tally->amount += term[1] ? term[0] / term[1] : NAN;
		tally->weight = 1;
		break;
	default:
		tally->amount += term[0] * NS_PER_S / ns;
		tally->weight += 1;
		break;
	}
}

static bool belongs(const struct metric_part *part, const struct metric_row *row)
{
	return part->row == row || part->total == row;
}

/* Compute the row, whose first part is @part. */
static void compute_row(const struct metric_table *table, struct metric_row *row,
			const struct metric_part *part, const struct plan_count *counts)
{
	const struct metric_part *end = table->parts + table->plan->nr_probes;
	bool bandwidth = row->metric->formula == CSPMU_FORMULA_BANDWIDTH;
	struct tally tally = { .coverage = 1 };
	double cumulative = 0;

	for (; part < end && belongs(part, row); part++) {
		tally_probe(&tally, row->metric, part->probe, counts);
		cumulative += part->cumulative_bytes;
	}
	row->coverage = tally.coverage;
	row->value = tally.coverage && tally.weight ? tally.amount / tally.weight : NAN;
	if (!bandwidth)
		return;
	row->bytes = tally.coverage ? round(tally.bytes) : NAN;
	row->cumulative_bytes = round(cumulative);
	if (row->place.link) {
		row->place.link = tally.link;
		row->link_share = row->value / tally.link;
	}
}

void metric_table_compute(struct metric_table *table, const struct plan_count *counts)
{
	for (size_t i = 0; i < table->plan->nr_probes; i++) {
		const struct metric_part *part = &table->parts[i];

		if (!i || part->row != part[-1].row)
			compute_row(table, part->row, part, counts);
		if (part->total && (!i || part->total != part[-1].total))
			compute_row(table, part->total, part, counts);
	}
}

void metric_table_update(struct metric_table *table, const struct plan_count *counts)
{
	for (size_t i = 0; i < table->plan->nr_probes; i++) {
		struct metric_part *part = &table->parts[i];
		const struct plan_count *count = &counts[part->probe->terms[0]];

		part->missed_ns += MAX(count->enabled_ns, count->running_ns);
		if (!count->running_ns)
			continue;
		part->cumulative_bytes += (double)part->row->metric->factor * count->count *
					  ((double)part->missed_ns / count->running_ns);
		part->missed_ns = 0;
	}
	metric_table_compute(table, counts);
}
