// SPDX-License-Identifier: GPL-2.0-only
/* Choosing metrics, and splitting each into probes with their filters. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "defaults.h"
#include "groups.h"

/* The work on one metric of one PMU. The first @nr_leading metrics of the plan are of DRAM. */
struct job {
	const struct metric_request *request;
	const struct metric_pmu *pmu;
	const struct cspmu_model_metric *metric;
	struct groups *groups;
	struct plan *plan;
	size_t nr_leading;
};

/* A place, and the filters that select it. */
struct slice {
	struct plan_place place;
	struct cspmu_config filters;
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

static const struct cspmu_model_field *role(const struct job *job, enum cspmu_role which)
{
	const struct metric_pmu *pmu = job->pmu;

	if (!pmu->model || (pmu->lacking && pmu->lacking->role == which))
		return NULL;
	return cspmu_model_role(pmu->model, which);
}

static void set_label(const struct job *job, struct slice *slice,
		      const struct cspmu_metric_label *label)
{
	for (const struct cspmu_model_field *f = job->pmu->model->fields; f->name; f++)
		if (!strcmp(f->name, label->field))
			cspmu_model_field_set(f, &slice->filters, 1);
}

static bool make_term(const struct job *job, const char *name, const struct slice *slice,
		      struct term *term)
{
	const struct cspmu_model_event *event = job->pmu->events;

	while (event->name && strcmp(event->name, name))
		event++;
	if (!event->name)
		return false;
	*term = (struct term){ .event = name };
	/* No filter affects cycles, so one such event serves a whole group. */
	if (strcmp(name, "cycles"))
		term->config = slice->filters;
	term->config.word[0] |= event->code;
	return true;
}

static void move_metric(struct plan *plan, size_t from, size_t to)
{
	struct plan_metric moved = plan->metrics[from];

	memmove(&plan->metrics[to + 1], &plan->metrics[to], (from - to) * sizeof(moved));
	plan->metrics[to] = moved;
	for (size_t i = 0; i < plan->nr_probes; i++)
		plan->probes[i].metric += plan->probes[i].metric >= to;
}

static size_t metric_index(struct job *job)
{
	const struct cspmu_model_metric *metric = job->metric;
	struct plan *plan = job->plan;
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
	move_metric(plan, index, job->nr_leading);
	return job->nr_leading++;
}

/* A metric for which the PMU lacks an event, or the counters, is left out. */
static void add_probe(struct job *job, const struct slice *slice)
{
	size_t count = formula_info[job->metric->formula].terms;
	struct plan_probe probe = {
		.place = slice->place,
		.factor = job->metric->factor,
		.may_overcount = job->metric->flags & CSPMU_MAY_OVERCOUNT,
		.within_other = slice->within_other,
	};
	struct term terms[CSPMU_METRIC_TERMS];

	for (size_t i = 0; i < count; i++)
		if (!make_term(job, job->metric->terms[i], slice, &terms[i]))
			return;
	if (!groups_can_hold(job->groups, terms, count))
		return;
	probe.metric = metric_index(job);
	groups_add(job->groups, plan_add_probe(job->plan, &probe), terms, count);
}

static void split_by_destination(struct job *job, struct slice whole)
{
	const struct cspmu_metric_label *label = job->pmu->metrics->destinations;

	if (job->request->by & BY_DST && job->metric->flags & CSPMU_BY_DST) {
		for (; label->label; label++) {
			struct slice slice = whole;

			slice.place.dst = label->label;
			set_label(job, &slice, label);
			add_probe(job, &slice);
		}
		return;
	}
	whole.place.dst = job->metric->dst;
	for (; label && label->label; label++)
		if (metric_covers(job->metric, label->label))
			set_label(job, &whole, label);
	add_probe(job, &whole);
}

static void split_by_source(struct job *job, struct slice whole)
{
	if (!(job->request->by & BY_SRC && job->metric->flags & CSPMU_BY_SRC)) {
		split_by_destination(job, whole);
		return;
	}
	for (const struct cspmu_metric_label *l = job->pmu->metrics->sources; l->label; l++) {
		struct slice slice = whole;

		slice.place.src = l->label;
		set_label(job, &slice, l);
		split_by_destination(job, slice);
	}
}

static void add_all_ports(struct job *job, const char *source)
{
	const struct cspmu_model_field *ports = role(job, CSPMU_ROLE_PORTS);
	struct slice slice = { .place = { .port = -1, .src = source } };

	/* Before Linux 6.14, a port mask that was left out selected nothing. */
	if (ports)
		cspmu_model_field_set(ports, &slice.filters, UINT64_MAX);
	split_by_source(job, slice);
}

static void split_by_port(struct job *job)
{
	const struct cspmu_model_field *ports = role(job, CSPMU_ROLE_PORTS);
	bool sockets = job->pmu->metrics->ports_are_sockets;
	char source[24];

	if (!ports || !(job->request->by & (sockets ? BY_SRC : BY_PORT))) {
		add_all_ports(job, NULL);
		return;
	}
	for (int bit = 0; bit <= ports->high - ports->low; bit++) {
		struct slice slice = { .place = { .port = sockets ? -1 : bit,
						  .src = sockets ? source : NULL } };

		snprintf(source, sizeof(source), "socket%d", bit);
		cspmu_model_field_set(ports, &slice.filters, UINT64_C(1) << bit);
		split_by_source(job, slice);
	}
}

static void add_scope(struct job *job, const struct metric_scope *scope)
{
	struct slice slice = { .place = scope->place, .within_other = scope->within_other };

	if ((job->metric->flags & CSPMU_SHARED_LINK) != scope->shared_link ||
	    (scope->sums_only && !formula_info[job->metric->formula].adds_up))
		return;
	if (scope->by_requester) {
		cspmu_model_field_set(role(job, CSPMU_ROLE_DEVICE), &slice.filters,
				      scope->requester);
		cspmu_model_field_set(role(job, CSPMU_ROLE_DEVICE_ENABLE), &slice.filters, 1);
	} else if (scope->window_mask) {
		cspmu_model_field_set(role(job, CSPMU_ROLE_WINDOW_BASE), &slice.filters,
				      scope->window_base);
		cspmu_model_field_set(role(job, CSPMU_ROLE_WINDOW_MASK), &slice.filters,
				      scope->window_mask);
		cspmu_model_field_set(role(job, CSPMU_ROLE_WINDOW_ENABLE), &slice.filters, 1);
	} else {
		cspmu_model_field_set(role(job, CSPMU_ROLE_PORTS), &slice.filters,
				      scope->ports ?: UINT64_C(1) << scope->place.port);
	}
	split_by_source(job, slice);
}

static bool has_scopes(const struct metric_request *request, const struct metric_pmu *pmu)
{
	for (size_t i = 0; i < request->nr_scopes; i++)
		if (request->scopes[i].pmu == pmu)
			return true;
	return false;
}

static void add_metric(struct job *job, bool scoped)
{
	const struct metric_request *request = job->request;
	unsigned int flags = job->metric->flags;

	/* A socket's DRAM traffic is the same whichever ports or devices are looked at. */
	if (flags & CSPMU_DRAM_TERM) {
		add_all_ports(job, job->pmu->metrics->requester);
		return;
	}
	if (request->scopes_only && !scoped && metric_pmu_serves(job->pmu, CSPMU_DMA | CSPMU_MMIO))
		return;
	if (job->metric->formula == CSPMU_FORMULA_CLOCK) {
		add_probe(job, &(struct slice){ .place = PLACE_ANYWHERE });
	} else if (scoped) {
		for (size_t i = 0; i < request->nr_scopes; i++)
			if (request->scopes[i].pmu == job->pmu)
				add_scope(job, &request->scopes[i]);
	} else if (!(flags & CSPMU_SHARED_LINK) || request->names_only) {
		split_by_port(job);
	}
}

static void add_pmu(struct job *job)
{
	const struct cspmu_model_metric *metrics = job->pmu->metrics->metrics;
	uint64_t defaults = default_metrics(job->pmu);
	bool scoped = has_scopes(job->request, job->pmu);

	job->groups = groups_new(job->pmu);
	for (size_t i = 0; metrics[i].name; i++) {
		job->metric = &metrics[i];
		if (is_wanted(job->request, job->metric, defaults >> i & 1))
			add_metric(job, scoped);
	}
	groups_finish(job->groups, job->plan);
}

static size_t count_groups(const struct metric_request *request, const struct metric_pmu *pmu)
{
	struct job job = { .request = request, .pmu = pmu, .plan = plan_new() };
	size_t count = 0;

	add_pmu(&job);
	for (size_t i = 0; i < job.plan->nr_events; i++)
		count += job.plan->events[i].leads;
	plan_free(job.plan);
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
	struct job job = { .request = &for_pmu, .plan = plan_new() };

	job.plan->by = request->by;
	for (size_t i = 0; i < request->nr_pmus; i++) {
		job.pmu = &request->pmus[i];
		if (!job.pmu->metrics)
			continue;
		for_pmu.bandwidth_only =
			request->bandwidth_only || latency_must_yield(request, job.pmu);
		add_pmu(&job);
	}
	return job.plan;
}
