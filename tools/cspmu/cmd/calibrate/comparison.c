// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the formulas that a CPU can exercise, and comparing them with a load. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "comparison.h"
#include "measure/counters.h"
#include "measure/request/request.h"
#include "metrics/table.h"

#define IDLE_US 50000

/**
 * struct formula - a bandwidth that a CPU can cause
 * @name: its metric
 * @memory: the memory whose traffic it counts
 * @load: the load whose traffic for it is known
 */
struct formula {
	const char *name;
	enum memory_kind memory;
	enum load_kind load;
};

/**
 * struct comparison - the open events
 * @formulas: what they are for
 * @nr_formulas: how many
 * @request: has the plan
 * @counters: its events
 * @counts: their latest counts
 * @idle: the metrics of the moment before a load
 * @loaded: and of the load
 */
struct comparison {
	struct formula *formulas;
	size_t nr_formulas;
	struct request request;
	struct counters *counters;
	struct plan_count *counts;
	struct metric_table *idle;
	struct metric_table *loaded;
};

static const struct formula *find_formula(const struct comparison *comparison, const char *name)
{
	for (size_t i = 0; i < comparison->nr_formulas; i++)
		if (!strcmp(comparison->formulas[i].name, name))
			return &comparison->formulas[i];
	return NULL;
}

/*
 * A CPU may or may not read a line before it overwrites it, so only the writes of a copy are known,
 * and reads and totals are judged by the reads. A link's metrics are of devices' traffic.
 */
static void consider(struct comparison *comparison, const struct cspmu_model_metric *metric,
		     const bool *present)
{
	bool writes = !fnmatch("*_write", metric->name, 0);

	if (metric->formula != CSPMU_FORMULA_BANDWIDTH || !metric->dst ||
	    (metric->flags & CSPMU_TARGETS) != CSPMU_MEM || find_formula(comparison, metric->name))
		return;
	if (!writes && fnmatch("*_read", metric->name, 0) && strcmp(metric->name, DRAM_TOTAL) != 0)
		return;
	for (enum memory_kind memory = 0; memory < MEMORY_KINDS; memory++)
		if (present[memory] && !strcmp(metric->dst, memory_names[memory]))
			*ARRAY_APPEND(comparison->formulas, comparison->nr_formulas) =
				(struct formula){ metric->name, memory,
						  writes ? LOAD_COPY : LOAD_READ };
}

struct comparison *comparison_open(const struct topology *topology,
				   const bool present[MEMORY_KINDS])
{
	struct comparison *comparison = xcalloc(1, sizeof(*comparison));
	struct request *request = &comparison->request;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct cspmu_metric_set *set = topology->pmus[i].metrics;

		for (size_t j = 0; set && set->metrics[j].name; j++)
			consider(comparison, &set->metrics[j], present);
	}
	for (size_t i = 0; i < comparison->nr_formulas; i++)
		*ARRAY_APPEND(request->patterns, request->nr_patterns) =
			xstrdup(comparison->formulas[i].name);
	if (comparison->nr_formulas && !request_plan(request))
		comparison->counters = counters_open(request->plan, NULL);
	if (!comparison->counters) {
		comparison_close(comparison);
		return NULL;
	}
	comparison->counts = xcalloc(request->plan->nr_events, sizeof(*comparison->counts));
	comparison->idle = metric_table_new(request->plan, BY_SOCKET);
	comparison->loaded = metric_table_new(request->plan, BY_SOCKET);
	return comparison;
}

void comparison_close(struct comparison *comparison)
{
	if (!comparison)
		return;
	metric_table_free(comparison->idle);
	metric_table_free(comparison->loaded);
	free(comparison->counts);
	counters_close(comparison->counters);
	request_free(&comparison->request);
	free(comparison->formulas);
	free(comparison);
}

bool comparison_covers(const struct comparison *comparison, enum memory_kind memory)
{
	for (size_t i = 0; i < comparison->nr_formulas; i++)
		if (comparison->formulas[i].memory == memory)
			return true;
	return false;
}

void comparison_begin(struct comparison *comparison)
{
	counters_read(comparison->counters, comparison->counts);
	usleep(IDLE_US);
	counters_read(comparison->counters, comparison->counts);
	metric_table_compute(comparison->idle, comparison->counts);
}

/* A socket's DRAM metrics also count the other sockets' CPUs. The rest count where the CPUs are. */
static bool sees_load(const struct formula *formula, int socket, const struct load_row *load)
{
	if (formula->load != load->kind)
		return false;
	if (formula->memory == MEMORY_DRAM)
		return load->memory != MEMORY_GPU && socket == load->memory_socket;
	return formula->memory == load->memory && socket == load->socket;
}

/* Others' traffic could make up for what a formula misses, so beside it no agreement is claimed. */
static enum verdict judge(const struct formula_row *row, const struct load_row *load)
{
	double margin = FORMULA_TOLERANCE * row->moved;

	if (isnan(row->counted) || load->cached)
		return VERDICT_UNDECIDED;
	if (fabs(row->counted - row->moved) > margin)
		return VERDICT_DIFFERS;
	return row->idle * load->result.ns / NS_PER_S > margin ? VERDICT_UNDECIDED : VERDICT_AGREES;
}

void comparison_end(struct comparison *comparison, struct calibration *calibration)
{
	struct load_row *load = &calibration->loads[calibration->nr_loads - 1];

	counters_read(comparison->counters, comparison->counts);
	metric_table_compute(comparison->loaded, comparison->counts);
	for (size_t i = 0; i < comparison->loaded->nr_rows; i++) {
		const struct metric_row *counted = &comparison->loaded->rows[i];
		const struct formula *formula = find_formula(comparison, counted->metric->name);
		struct formula_row *row;

		if (!formula || counted->total || !sees_load(formula, counted->socket, load))
			continue;
		row = ARRAY_APPEND(calibration->formulas, calibration->nr_formulas);
		*row = (struct formula_row){
			.metric = formula->name,
			.socket = counted->socket,
			.load = calibration->nr_loads - 1,
			.moved = load->kind == LOAD_COPY ? load->result.written : load->result.read,
			.counted = counted->bytes,
			.coverage = counted->coverage,
			.idle = comparison->idle->rows[i].value,
		};
		row->verdict = judge(row, load);
		load->others_rate = fmax(load->others_rate, row->idle);
	}
}
