// SPDX-License-Identifier: GPL-2.0-only
/* The gauges that give each known capacity, and the share of it that was used. */
#include <math.h>
#include <stdlib.h>

#include "capacities.h"
#include "labels.h"
#include "metrics/cells.h"

#define CAPACITY "cspmu_capacity_bytes_per_second"
#define SHARE "cspmu_capacity_share_ratio"

struct gauge {
	const struct metric_row *row;
	char *labels;
};

/* The counters are split by PMU, but a socket's capacity is for all its PMUs, hence @sockets. */
struct capacity_gauges {
	struct metric_table *sockets;
	struct gauge *list;
	size_t count;
};

static void add_gauge(struct capacity_gauges *gauges, const struct metric_table *table,
		      const struct metric_row *row)
{
	const char *source = metric_capacity_source(table->plan, row);
	char *labels = prometheus_labels(row, table->by);

	*ARRAY_APPEND(gauges->list, gauges->count) = (struct gauge){
		row,
		xasprintf("{metric=\"%s\",%s,source=\"%s\"}", row->metric->name, labels, source),
	};
	free(labels);
}

struct capacity_gauges *capacity_gauges_new(const struct metric_table *series)
{
	struct capacity_gauges *gauges = xcalloc(1, sizeof(*gauges));
	const struct plan *plan = series->plan;

	gauges->sockets = metric_table_new(plan, BY_SOCKET);
	for (size_t i = 0; i < gauges->sockets->nr_rows; i++) {
		const struct metric_row *row = &gauges->sockets->rows[i];

		if (!row->total &&
		    plan_find_capacity(plan, row->metric - plan->metrics, row->socket))
			add_gauge(gauges, gauges->sockets, row);
	}
	for (const struct metric_row *row = series->rows; row < series->rows + series->nr_rows;
	     row++)
		if (row->place.link && isfinite(row->capacity) && !row->total)
			add_gauge(gauges, series, row);
	return gauges;
}

void capacity_gauges_free(struct capacity_gauges *gauges)
{
	for (size_t i = 0; i < gauges->count; i++)
		free(gauges->list[i].labels);
	free(gauges->list);
	metric_table_free(gauges->sockets);
	free(gauges);
}

void capacity_gauges_write(struct capacity_gauges *gauges, const struct plan_count *counts,
			   FILE *out)
{
	const struct gauge *first = gauges->list;

	if (!gauges->count)
		return;
	metric_table_compute(gauges->sockets, counts);
	fputs("# HELP " CAPACITY " The most that the metric can reach, according to the source. "
	      "A rated figure is more than a program can reach.\n# TYPE " CAPACITY " gauge\n",
	      out);
	for (const struct gauge *gauge = first; gauge < first + gauges->count; gauge++)
		fprintf(out, CAPACITY "%s %.0f\n", gauge->labels, gauge->row->capacity);
	fputs("# HELP " SHARE " In the last interval: the metric's rate over its capacity.\n"
	      "# TYPE " SHARE " gauge\n",
	      out);
	for (const struct gauge *gauge = first; gauge < first + gauges->count; gauge++)
		if (isfinite(gauge->row->capacity_share))
			fprintf(out, SHARE "%s %.6g\n", gauge->labels, gauge->row->capacity_share);
}
