// SPDX-License-Identifier: GPL-2.0-only
/* Choosing metrics, and splitting each into meters with their filters. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "defaults.h"
#include "groups.h"
#include "planner.h"

/* A plan in the making, and the metric and PMU being added. The first @nr_leading metrics of the plan are of DRAM. */
struct planner {
	const struct metric_request *request;
	const struct metric_pmu *pmu;
	const struct cspmu_model_metric *metric;
	struct packing *packing;
	struct plan *plan;
	size_t nr_leading;
};

/* A part of a PMU's traffic: its place, and the filters that select it. */
struct traffic_part {
	struct plan_place place;
	struct event_filters filters;
	bool within_other;
};

/* A joint metric repeats others, so no wildcard takes it. */
static bool is_named(const struct metric_request *request, const struct cspmu_model_metric *metric)
{
	for (size_t i = 0; i < request->nr_patterns; i++)
		if (metric->flags & CSPMU_JOINT ?
			    !strcasecmp(request->patterns[i], metric->name) :
			    !fnmatch(request->patterns[i], metric->name, FNM_CASEFOLD))
			return true;
	return false;
}

static bool is_wanted(const struct metric_request *request, const struct cspmu_model_metric *metric,
		      bool is_default)
{
	if (request->bandwidth_only && metric->formula != CSPMU_FORMULA_BANDWIDTH)
		return false;
	if (request->targets && !(request->targets & metric->flags))
		return false;
	if (request->nr_patterns)
		return is_named(request, metric);
	if (request->all || (metric->dst && request->by & BY_DST))
		return !(metric->flags & CSPMU_JOINT);
	/* A clock has a counter of its own. */
	if (metric->formula == CSPMU_FORMULA_CLOCK)
		return !request->targets;
	return is_default ||
	       (request->latency && !(metric->flags & CSPMU_EXTRA) && !metric_is_of_memory(metric));
}

static void move_metric(struct plan *plan, size_t from, size_t to)
{
	struct plan_metric moved = plan->metrics[from];

	memmove(&plan->metrics[to + 1], &plan->metrics[to], (from - to) * sizeof(moved));
	plan->metrics[to] = moved;
	for (size_t i = 0; i < plan->nr_meters; i++)
		plan->meters[i].metric += plan->meters[i].metric >= to;
}

static size_t metric_index(struct planner *planner)
{
	const struct cspmu_model_metric *metric = planner->metric;
	struct plan *plan = planner->plan;
	size_t index;

	for (size_t i = 0; i < plan->nr_metrics; i++)
		if (!strcmp(plan->metrics[i].name, metric->name))
			return i;
	index = plan_add_metric(plan, &(struct plan_metric){
					      .name = (char *)metric->name,
					      .formula = metric->formula,
					      .confirmed = metric->basis->confirmed,
					      .apart = metric->flags & CSPMU_APART,
					      .basis = (char *)metric->basis->source,
					      .help = (char *)metric->help,
				      });
	if (!(metric->flags & CSPMU_DRAM_TERM))
		return index;
	move_metric(plan, index, planner->nr_leading);
	return planner->nr_leading++;
}

/* A metric for which the PMU lacks an event, or the counters, is left out. */
static void add_meter(struct planner *planner, const struct traffic_part *part)
{
	struct plan_meter meter = {
		.place = part->place,
		.factor = planner->metric->factor,
		.may_overcount = planner->metric->flags & CSPMU_MAY_OVERCOUNT,
		.within_other = part->within_other,
	};
	struct wanted_event events[CSPMU_METRIC_TERMS];
	size_t count = events_of_metric(planner->pmu, planner->metric, &part->filters, events);

	if (!count || !events_fit(planner->pmu, events, count))
		return;
	meter.metric = metric_index(planner);
	packing_add(planner->packing, plan_add_meter(planner->plan, &meter), events, count);
}

static void split_by_destination(struct planner *planner, struct traffic_part part)
{
	if (!(planner->request->by & BY_DST && planner->metric->flags & CSPMU_BY_DST)) {
		part.place.dst = part.filters.destinations = planner->metric->dst;
		add_meter(planner, &part);
		return;
	}
	for (const struct cspmu_metric_label *l = planner->pmu->metrics->destinations; l->label;
	     l++) {
		part.place.dst = part.filters.destinations = l->label;
		add_meter(planner, &part);
	}
}

static void split_by_source(struct planner *planner, struct traffic_part part)
{
	if (!(planner->request->by & BY_SRC && planner->metric->flags & CSPMU_BY_SRC)) {
		split_by_destination(planner, part);
		return;
	}
	for (const struct cspmu_metric_label *l = planner->pmu->metrics->sources; l->label; l++) {
		part.place.src = part.filters.source = l->label;
		split_by_destination(planner, part);
	}
}

/* The mask is spelled out because, before Linux 6.14, one that was left out selected nothing. */
static void add_all_ports(struct planner *planner, const char *source)
{
	split_by_source(planner, (struct traffic_part){ .place = { .port = -1, .src = source },
							.filters.ports = ALL_PORTS });
}

static void split_by_port(struct planner *planner)
{
	bool sockets = planner->pmu->metrics->ports_are_sockets;
	char source[24];

	if (!metric_pmu_has_ports(planner->pmu) ||
	    !(planner->request->by & (sockets ? BY_SRC : BY_PORT))) {
		add_all_ports(planner, NULL);
		return;
	}
	for (int bit = 0; metric_pmu_all_ports(planner->pmu) >> bit; bit++) {
		snprintf(source, sizeof(source), "socket%d", bit);
		split_by_source(planner,
				(struct traffic_part){ .place = { .port = sockets ? -1 : bit,
								  .src = sockets ? source : NULL },
						       .filters.ports = UINT64_C(1) << bit });
	}
}

static void add_scope(struct planner *planner, const struct metric_scope *scope)
{
	struct traffic_part part = { scope->place, scope->filters, scope->within_other };

	if ((planner->metric->flags & CSPMU_SHARED_LINK) != scope->shared_link ||
	    (scope->sums_only && !formula_info[planner->metric->formula].adds_up))
		return;
	if (!part.filters.ports && !part.filters.by_requester && !part.filters.window_mask)
		part.filters.ports = UINT64_C(1) << scope->place.port;
	split_by_source(planner, part);
}

static bool has_scopes(const struct metric_request *request, const struct metric_pmu *pmu)
{
	for (size_t i = 0; i < request->nr_scopes; i++)
		if (request->scopes[i].pmu == pmu)
			return true;
	return false;
}

static void add_metric(struct planner *planner, bool scoped)
{
	const struct metric_request *request = planner->request;
	unsigned int flags = planner->metric->flags;

	/* A socket's DRAM traffic is the same whichever ports or devices are looked at. */
	if (flags & CSPMU_DRAM_TERM) {
		add_all_ports(planner, planner->pmu->metrics->requester);
		return;
	}
	if (request->scopes_only && !scoped &&
	    metric_pmu_serves(planner->pmu, CSPMU_DMA | CSPMU_MMIO))
		return;
	if (planner->metric->formula == CSPMU_FORMULA_CLOCK) {
		add_meter(planner, &(struct traffic_part){ .place = PLACE_ANYWHERE });
	} else if (scoped) {
		for (size_t i = 0; i < request->nr_scopes; i++)
			if (request->scopes[i].pmu == planner->pmu)
				add_scope(planner, &request->scopes[i]);
	} else if (!(flags & CSPMU_SHARED_LINK) || request->names_only) {
		split_by_port(planner);
	}
}

static void add_pmu(struct planner *planner)
{
	const struct cspmu_model_metric *metrics = planner->pmu->metrics->metrics;
	uint64_t defaults = default_metrics(planner->pmu);
	bool scoped = has_scopes(planner->request, planner->pmu);

	planner->packing = packing_new(planner->pmu);
	for (size_t i = 0; metrics[i].name; i++) {
		planner->metric = &metrics[i];
		if (is_wanted(planner->request, planner->metric, defaults >> i & 1))
			add_metric(planner, scoped);
	}
	packing_finish(planner->packing, planner->plan);
}

static size_t count_groups(const struct metric_request *request, const struct metric_pmu *pmu)
{
	struct planner planner = { .request = request, .pmu = pmu, .plan = plan_new() };
	size_t count = 0;

	add_pmu(&planner);
	for (size_t i = 0; i < planner.plan->nr_events; i++)
		count += planner.plan->events[i].leads;
	plan_free(planner.plan);
	return count;
}

/* Each chosen device takes counters of its own. Latencies that nobody asked for then give way. */
static bool latency_must_yield(const struct metric_request *request, const struct metric_pmu *pmu)
{
	struct metric_request bandwidth = *request;

	if (!request->scopes_only || request->latency || request->all || request->nr_patterns ||
	    request->by & BY_DST || !has_scopes(request, pmu))
		return false;
	bandwidth.bandwidth_only = true;
	return count_groups(&bandwidth, pmu) < count_groups(request, pmu);
}

struct plan *plan_metrics(const struct metric_request *request)
{
	struct metric_request for_pmu = *request;
	struct planner planner = { .request = &for_pmu, .plan = plan_new() };

	planner.plan->by = request->by;
	for (size_t i = 0; i < request->nr_pmus; i++) {
		planner.pmu = &request->pmus[i];
		if (!planner.pmu->metrics)
			continue;
		for_pmu.bandwidth_only =
			request->bandwidth_only || latency_must_yield(request, planner.pmu);
		add_pmu(&planner);
	}
	return planner.plan;
}
