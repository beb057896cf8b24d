// SPDX-License-Identifier: GPL-2.0-only
/* Gathering rows of metrics into top's lines, and ordering those. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lines.h"

static const struct metric_pmu *find_pmu(const struct lines *lines, const char *name)
{
	for (size_t i = 0; name && i < lines->topology->nr_pmus; i++)
		if (!strcmp(lines->topology->pmus[i].id.name, name))
			return &lines->topology->pmus[i];
	return NULL;
}

static unsigned int flags_of(const struct lines *lines, const struct plan_metric *metric)
{
	for (size_t i = 0; i < lines->topology->nr_pmus; i++) {
		const struct cspmu_metric_set *set = lines->topology->pmus[i].metrics;

		for (size_t j = 0; set && set->metrics[j].name; j++)
			if (!strcmp(set->metrics[j].name, metric->name))
				return set->metrics[j].flags;
	}
	return 0;
}

/* Traffic to devices has no lines of its own; it shows in their details. */
static enum line_kind kind_of(unsigned int targets)
{
	if (targets & CSPMU_DMA)
		return KIND_ROOT_COMPLEX;
	if (targets & CSPMU_LINK)
		return KIND_LINK;
	return targets & CSPMU_MEM ? KIND_MEMORY : KIND_NONE;
}

static bool has_stem(const char *name, const char *stem)
{
	return !strncmp(name, stem, strlen(stem)) && name[strlen(stem)] == '_';
}

static bool same_place(const struct plan_place *a, const struct plan_place *b)
{
	return a->port == b->port && !strcmp(a->device ?: "", b->device ?: "");
}

char *place_label(const struct plan_place *place)
{
	if (!place->device)
		return place->port < 0 ? xstrdup("") : xasprintf("port %d", place->port);
	if (!place->device_name)
		return xstrdup(place->device);
	return xasprintf("%s %s", place->device_name, place->device);
}

static char *make_label(const struct line *line)
{
	if (line->kind == KIND_DEVICE) {
		/* What follows "dma_" in the stem of a shared link says whose line it is. */
		const char *whose = strchr(line->stem, '_');
		char *place = place_label(&line->place);
		char *label = whose ? xasprintf("%s %s", whose + 1, place) : xstrdup(place);

		free(place);
		return label;
	}
	if (line->kind == KIND_SOCKET)
		return xasprintf("socket %d", line->socket);
	if (line->pmu && line->pmu->root_complex >= 0)
		return xasprintf("socket %d rc %d", line->socket, line->pmu->root_complex);
	if (line->socket < 0)
		return xstrdup(line->stem);
	return xasprintf("socket %d %s", line->socket, line->pmu ? "PCIe" : line->stem);
}

static struct line *add_line(struct lines *lines, const struct line *pattern)
{
	struct line *line = xcalloc(1, sizeof(*line));

	*line = *pattern;
	line->label = make_label(line);
	*ARRAY_APPEND(lines->all, lines->count) = line;
	return line;
}

static struct line *find_line(const struct lines *lines, enum line_kind kind,
			      const struct metric_row *row)
{
	for (size_t i = 0; i < lines->count; i++) {
		struct line *line = lines->all[i];

		if (line->kind == kind && line->socket == row->socket &&
		    (kind == KIND_SOCKET || has_stem(row->metric->name, line->stem)) &&
		    (!line->pmu || line->pmu == find_pmu(lines, row->pmu)) &&
		    (kind != KIND_DEVICE || same_place(&line->place, &row->place)))
			return line;
	}
	return NULL;
}

/* A line is named after its first metric less the last word: "dram_read" makes "dram". */
static void add_row(struct lines *lines, enum line_kind kind, const struct metric_row *row)
{
	const char *name = row->metric->name, *last_word = strrchr(name, '_') ?: name;
	bool is_read = !strcmp(last_word, "_read"), is_write = !strcmp(last_word, "_write");
	struct line *line = find_line(lines, kind, row);
	struct line *socket = find_line(lines, KIND_SOCKET, row);

	if (row->socket >= 0 && !socket)
		socket = add_line(lines,
				  &(struct line){ .kind = KIND_SOCKET, .socket = row->socket });
	if (socket && !strcmp(name, DRAM_TOTAL))
		socket->dram_total = row;
	/* A line has a read and a write column, so bandwidths of both together go in the details. */
	if (row->metric->formula == CSPMU_FORMULA_BANDWIDTH && !is_read && !is_write)
		return;
	if (!line)
		line = add_line(
			lines,
			&(struct line){
				.kind = kind,
				.stem = xstrndup(name, last_word - name),
				.socket = row->socket,
				.pmu = kind >= KIND_ROOT_COMPLEX ? find_pmu(lines, row->pmu) : NULL,
				.place = row->place,
				.parent = kind == KIND_DEVICE ?
						  find_line(lines, KIND_ROOT_COMPLEX, row) :
						  NULL,
			});
	if (row->metric->formula == CSPMU_FORMULA_LATENCY)
		line->latency = line->latency ?: row;
	else if (is_write)
		line->write = row;
	else
		line->read = row;
}

static void add_rows(struct lines *lines, enum line_kind kind, const struct metric_table *table,
		     enum cspmu_formula formula)
{
	for (const struct metric_row *row = table->rows; row < table->rows + table->nr_rows;
	     row++) {
		unsigned int flags = flags_of(lines, row->metric);

		if (row->total || row->metric->formula != formula ||
		    kind_of(flags) != MIN(kind, KIND_ROOT_COMPLEX))
			continue;
		if (kind == KIND_DEVICE ? row->place.device || row->place.port >= 0 :
					  !(flags & CSPMU_SHARED_LINK))
			add_row(lines, kind, row);
	}
}

void lines_init(struct lines *lines, const struct plan *plan, const struct topology *topology)
{
	*lines = (struct lines){ .topology = topology };
	lines->tables[TABLE_SOCKET] = metric_table_new(plan, BY_SOCKET);
	lines->tables[TABLE_PMU] = metric_table_new(plan, BY_PMU);
	lines->tables[TABLE_PLACE] = metric_table_new(plan, plan->by | BY_PMU);
	for (enum line_kind kind = KIND_MEMORY; kind <= KIND_DEVICE; kind++) {
		const struct metric_table *table =
			lines->tables[kind == KIND_DEVICE	? TABLE_PLACE :
				      kind == KIND_ROOT_COMPLEX ? TABLE_PMU :
								  TABLE_SOCKET];

		/* Bandwidths first, so that latencies find the lines that they belong to. */
		add_rows(lines, kind, table, CSPMU_FORMULA_BANDWIDTH);
		add_rows(lines, kind, table, CSPMU_FORMULA_LATENCY);
	}
}

void lines_free(struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++) {
		free(lines->all[i]->label);
		free(lines->all[i]->stem);
		free(lines->all[i]);
	}
	free(lines->all);
	for (size_t i = 0; i < TABLES; i++)
		metric_table_free(lines->tables[i]);
}

void lines_update(struct lines *lines, const struct plan_count *counts)
{
	for (size_t i = 0; counts && i < TABLES; i++)
		metric_table_compute(lines->tables[i], counts);
	for (size_t i = 0; i < lines->count; i++)
		lines->all[i]->history[lines->intervals % HISTORY] =
			counts ? line_traffic(lines->all[i]) : NAN;
	lines->intervals++;
}

double line_traffic(const struct line *line)
{
	if (!line->read && !line->write)
		return NAN;
	return (line->read ? line->read->value : 0) + (line->write ? line->write->value : 0);
}

double line_past(const struct lines *lines, const struct line *line, size_t age)
{
	if (age >= MIN(lines->intervals, HISTORY))
		return NAN;
	return line->history[(lines->intervals - 1 - age) % HISTORY];
}

double line_peak(const struct lines *lines, const struct line *line, size_t span)
{
	double peak = 0;

	for (size_t age = 0; age < span; age++)
		if (line_past(lines, line, age) > peak)
			peak = line_past(lines, line, age);
	return peak;
}

double line_capacity_share(const struct line *line)
{
	if (line->dram_total)
		return line->dram_total->capacity_share;
	if (line->kind == KIND_ROOT_COMPLEX || !line->read || !line->write ||
	    isnan(line_traffic(line)))
		return NAN;
	return MAX(line->read->capacity_share, line->write->capacity_share);
}

double line_coverage(const struct line *line)
{
	const struct metric_row *rows[] = { line->read, line->write, line->latency };
	double coverage = 1;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (rows[i])
			coverage = MIN(coverage, rows[i]->coverage);
	return coverage;
}

bool line_is_confirmed(const struct line *line)
{
	return (!line->read || line->read->metric->confirmed) &&
	       (!line->write || line->write->metric->confirmed);
}

bool line_is_upper_bound(const struct line *line)
{
	return (line->read && line->read->upper_bound) || (line->write && line->write->upper_bound);
}

bool line_includes(const struct lines *lines, const struct line *line, const struct metric_row *row)
{
	const struct metric_pmu *pmu = find_pmu(lines, row->pmu);

	if (row->total || row->socket != line->socket)
		return false;
	if (!line->pmu)
		return !line->stem || has_stem(row->metric->name, line->stem);
	if (!pmu || pmu->root_complex != line->pmu->root_complex ||
	    !(flags_of(lines, row->metric) & (CSPMU_DMA | CSPMU_MMIO)))
		return false;
	return line->kind != KIND_DEVICE || same_place(&line->place, &row->place);
}

struct sort_order {
	enum sort_key key;
	bool reverse;
};

/* What was not counted goes below what is idle. */
static double sort_value(const struct line *line, enum sort_key key)
{
	const struct metric_row *rows[SORT_KEYS] = {
		[SORT_READ] = line->read,
		[SORT_WRITE] = line->write,
		[SORT_LATENCY] = line->latency,
	};
	double value = key == SORT_TRAFFIC ? line_traffic(line) :
		       rows[key]	   ? rows[key]->value :
					     NAN;

	return isnan(value) ? -1 : value;
}

static int compare_siblings(const struct line *a, const struct line *b,
			    const struct sort_order *order)
{
	double first = sort_value(a, order->key), second = sort_value(b, order->key);
	int result = (first < second) - (first > second) ?: strverscmp(a->label, b->label);

	return (order->reverse ? -result : result) ?: (a > b) - (a < b);
}

static int compare_lines(const void *first, const void *second, void *order)
{
	const struct line *a = *(struct line *const *)first, *b = *(struct line *const *)second;
	const struct line *top_a = a->parent ?: a, *top_b = b->parent ?: b;

	if (top_a->kind != top_b->kind)
		return (int)top_a->kind - (int)top_b->kind;
	if (top_a->kind == KIND_SOCKET)
		return a->socket - b->socket;
	if (top_a != top_b)
		return compare_siblings(top_a, top_b, order);
	return a->kind != b->kind ? (int)a->kind - (int)b->kind : compare_siblings(a, b, order);
}

void lines_sort(struct lines *lines, enum sort_key key, bool reverse)
{
	qsort_r(lines->all, lines->count, sizeof(*lines->all), compare_lines,
		&(struct sort_order){ key, reverse });
}
