// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the rows that say how busy a recording was, and combining them. */
#include <fnmatch.h>
#include <limits.h>
#include <math.h>

#include "counts/ranking.h"

#define OTHER_TRAFFIC 2
#define NO_TRAFFIC INT_MAX

/*
 * Bandwidths of one class can be added, but those of two may count the same bytes: a read from
 * memory is also a read of the cache. The lowest class in a recording ranks it.
 */
static const struct {
	const char *pattern;
	int class;
} classes[] = {
	{ "dram_total", 0 }, { "dram_read", 1 },    { "dram_write", 1 }, { "dram_from_*", 3 },
	{ "dma_card_*", 4 }, { "dma_uplink_*", 5 }, { "cache_*", 6 },
};

static int class_of(const struct recording *recording, size_t index)
{
	const struct plan_metric *metric = recording->rows[index].metric;

	/* A clock ticks however idle the machine is, and would outrank every count of traffic. */
	if (recording->raw)
		return strstr(recording->plan->events[index].text, "cycle") ? NO_TRAFFIC : 0;
	if (metric->formula != CSPMU_FORMULA_BANDWIDTH)
		return NO_TRAFFIC;
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (!fnmatch(classes[i].pattern, metric->name, 0))
			return classes[i].class;
	return OTHER_TRAFFIC;
}

static const char *joined(const char *list, const char *glue, const char *name)
{
	return list ? intern_printf("%s%s%s", list, glue, name) : intern(name);
}

struct ranking ranking_choose(const struct recording *recording)
{
	struct ranking ranking = { .recording = recording };
	const struct metric_row *rows = recording->rows;
	const struct plan_metric *last = NULL;
	int lowest = NO_TRAFFIC;
	bool alike = true;

	for (size_t i = 0; i < recording->nr_rows; i++) {
		lowest = MIN(lowest, class_of(recording, i));
		alike &= rows[i].metric->formula == rows->metric->formula;
	}
	ranking.chosen = xcalloc(recording->nr_rows, sizeof(*ranking.chosen));
	ranking.adds = !recording->raw && lowest != NO_TRAFFIC;
	for (size_t i = 0; (alike || lowest != NO_TRAFFIC) && i < recording->nr_rows; i++) {
		ranking.chosen[i] = class_of(recording, i) == lowest;
		if (!ranking.chosen[i] || rows[i].metric == last)
			continue;
		last = rows[i].metric;
		if (recording->raw && ranking.name)
			ranking.name = "the highest event rate";
		else
			ranking.name =
				joined(ranking.name, ranking.adds ? "+" : " or ", last->name);
	}
	return ranking;
}

/*
 * Return: the one row that has all traffic of the metric whose rows go from @first to @last, or NULL
 * if they must be added. If one socket or device has all of it, its row is preferred to the total,
 * because its labels say where the traffic was.
 */
static const struct metric_row *covering_row(const struct metric_row *first,
					     const struct metric_row *last)
{
	if (!last->total || isnan(last->value))
		return NULL;
	for (; first < last; first++)
		if (first->value == last->value)
			return first;
	return last;
}

static bool same_text(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

/* The rows of two metrics keep their labels only if they are about the same place. */
static void keep_common_labels(struct metric_row *sum, const struct metric_row *part)
{
	const struct plan_place *a = &sum->place, *b = &part->place;
	bool inferred = a->inferred || b->inferred;

	if (sum->total != part->total || sum->socket != part->socket || a->port != b->port ||
	    !same_text(sum->pmu, part->pmu) || !same_text(a->device, b->device) ||
	    !same_text(a->range, b->range) || !same_text(a->src, b->src) ||
	    !same_text(a->dst, b->dst)) {
		sum->total = true;
		sum->place = PLACE_ANYWHERE;
	}
	sum->place.inferred = inferred;
}

static void add_part(struct metric_row *sum, struct plan_metric *metric,
		     const struct metric_row *part, bool another_metric)
{
	if (!sum->value) {
		*metric = *part->metric;
		*sum = *part;
		return;
	}
	if (another_metric)
		metric->name = (char *)joined(metric->name, "+", part->metric->name);
	metric->confirmed &= part->metric->confirmed;
	/* Reads and writes may share one capacity, so those of two metrics are not added. */
	sum->capacity = another_metric ? NAN : sum->capacity + part->capacity;
	sum->value += part->value;
	sum->capacity_share = sum->value / sum->capacity;
	sum->bytes += part->bytes;
	sum->coverage = MIN(sum->coverage, part->coverage);
	sum->upper_bound |= part->upper_bound;
	keep_common_labels(sum, part);
}

static struct metric_row sum_rows(const struct ranking *ranking, struct plan_metric *metric)
{
	const struct metric_row *rows = ranking->recording->rows;
	const struct metric_row *end = rows + ranking->recording->nr_rows, *previous = NULL;
	struct metric_row sum = { .value = 0 };
	bool missing = false;

	for (const struct metric_row *first = rows, *last; first < end; first = last + 1) {
		const struct metric_row *whole;

		for (last = first; last + 1 < end && last[1].metric == first->metric;)
			last++;
		if (!ranking->chosen[first - rows])
			continue;
		whole = covering_row(first, last);
		for (const struct metric_row *row = whole ?: first; row <= (whole ?: last); row++) {
			missing |= isnan(row->value);
			if (!(row->value > 0))
				continue;
			add_part(&sum, metric, row, previous && previous->metric != row->metric);
			previous = row;
		}
	}
	if (missing)
		sum.coverage = 0;
	return sum;
}

struct metric_row ranking_row(const struct ranking *ranking, struct plan_metric *metric)
{
	const struct recording *recording = ranking->recording;
	struct metric_row row = { .value = 0 };

	if (ranking->adds)
		row = sum_rows(ranking, metric);
	for (size_t i = 0; !ranking->adds && i < recording->nr_rows; i++) {
		if (ranking->chosen[i] && recording->rows[i].value > row.value) {
			row = recording->rows[i];
			*metric = *row.metric;
		}
	}
	row.metric = metric;
	return row;
}
