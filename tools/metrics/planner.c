// SPDX-License-Identifier: GPL-2.0-only
/* Choosing metrics, and splitting each into probes with their filters. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "groups.h"

/* The work on one metric of one PMU. */
struct job {
	const struct metric_request *request;
	const struct metric_pmu *pmu;
	const struct cspmu_model_metric *metric;
	struct groups *groups;
	struct plan *plan;
};

/* A place, and the filters that select it. */
struct slice {
	struct plan_place place;
	struct cspmu_config filters;
};

static bool is_wanted(const struct metric_request *request, const struct cspmu_model_metric *metric)
{
	if (request->bandwidth_only && metric->formula != CSPMU_FORMULA_BANDWIDTH)
		return false;
	if (request->targets && !(request->targets & metric->flags))
		return false;
	for (size_t i = 0; i < request->nr_patterns; i++)
		if (!fnmatch(request->patterns[i], metric->name, FNM_CASEFOLD))
			return true;
	if (request->nr_patterns)
		return false;
	return !(metric->flags & CSPMU_EXTRA) || !request->targets || request->all ||
	       (metric->dst && request->by & BY_DST);
}

static void set_field(struct cspmu_config *config, const struct cspmu_model_field *field,
		      uint64_t value)
{
	config->word[field->word] |= (value << field->low) & cspmu_model_field_mask(field);
}

static const struct cspmu_model_field *role(const struct job *job, enum cspmu_role which)
{
	return job->pmu->model ? cspmu_model_role(job->pmu->model, which) : NULL;
}

static void set_label(const struct job *job, struct slice *slice,
		      const struct cspmu_metric_label *label)
{
	for (const struct cspmu_model_field *f = job->pmu->model->fields; f->name; f++)
		if (!strcmp(f->name, label->field))
			set_field(&slice->filters, f, 1);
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

static size_t metric_index(struct plan *plan, const struct cspmu_model_metric *metric)
{
	for (size_t i = 0; i < plan->nr_metrics; i++)
		if (!strcmp(plan->metrics[i].name, metric->name))
			return i;
	return plan_add_metric(plan, &(struct plan_metric){
					     .name = (char *)metric->name,
					     .formula = metric->formula,
					     .factor = metric->factor,
					     .confirmed = metric->basis->confirmed,
					     .apart = metric->flags & CSPMU_APART,
					     .basis = (char *)metric->basis->source,
					     .help = (char *)metric->help,
				     });
}

/* A metric for which the PMU lacks an event, or the counters, is left out. */
static void add_probe(const struct job *job, const struct slice *slice)
{
	size_t count = formula_info[job->metric->formula].terms;
	struct plan_probe probe = { .place = slice->place };
	struct term terms[CSPMU_METRIC_TERMS];

	for (size_t i = 0; i < count; i++)
		if (!make_term(job, job->metric->terms[i], slice, &terms[i]))
			return;
	if (!groups_can_hold(job->groups, terms, count))
		return;
	probe.metric = metric_index(job->plan, job->metric);
	groups_add(job->groups, plan_add_probe(job->plan, &probe), terms, count);
}

static void split_by_destination(const struct job *job, struct slice whole)
{
	const struct cspmu_metric_label *label = job->pmu->metrics->destinations;
	const char *fixed = job->metric->dst;
	bool split = job->request->by & BY_DST && job->metric->flags & CSPMU_BY_DST;

	whole.place.dst = fixed;
	if (!label || !(fixed || split)) {
		add_probe(job, &whole);
		return;
	}
	for (; label->label; label++) {
		struct slice slice = whole;

		if (fixed && strcmp(fixed, label->label))
			continue;
		slice.place.dst = label->label;
		set_label(job, &slice, label);
		add_probe(job, &slice);
	}
}

static void split_by_source(const struct job *job, struct slice whole)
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

static void split_by_port(const struct job *job)
{
	const struct cspmu_model_field *ports = role(job, CSPMU_ROLE_PORTS);
	bool sockets = job->pmu->metrics->ports_are_sockets;
	struct slice slice = { .place = PLACE_ANYWHERE };
	char source[24];

	if (!ports || !(job->request->by & (sockets ? BY_SRC : BY_PORT))) {
		/* Before Linux 6.14, a port mask that was left out selected nothing. */
		if (ports)
			set_field(&slice.filters, ports, UINT64_MAX);
		split_by_source(job, slice);
		return;
	}
	for (int bit = 0; bit <= ports->high - ports->low; bit++) {
		snprintf(source, sizeof(source), "socket%d", bit);
		slice = (struct slice){ .place = { .port = sockets ? -1 : bit,
						   .src = sockets ? source : NULL } };
		set_field(&slice.filters, ports, UINT64_C(1) << bit);
		split_by_source(job, slice);
	}
}

static void add_scope(const struct job *job, const struct metric_scope *scope)
{
	struct slice slice = { .place = scope->place };

	if (scope->other_ports) {
		if (job->metric->formula != CSPMU_FORMULA_BANDWIDTH)
			return;
		set_field(&slice.filters, role(job, CSPMU_ROLE_PORTS), scope->other_ports);
	} else if (scope->by_requester) {
		set_field(&slice.filters, role(job, CSPMU_ROLE_DEVICE), scope->requester);
		set_field(&slice.filters, role(job, CSPMU_ROLE_DEVICE_ENABLE), 1);
	} else if (scope->window_mask) {
		set_field(&slice.filters, role(job, CSPMU_ROLE_WINDOW_BASE), scope->window_base);
		set_field(&slice.filters, role(job, CSPMU_ROLE_WINDOW_MASK), scope->window_mask);
		set_field(&slice.filters, role(job, CSPMU_ROLE_WINDOW_ENABLE), 1);
	} else {
		set_field(&slice.filters, role(job, CSPMU_ROLE_PORTS),
			  UINT64_C(1) << scope->place.port);
	}
	split_by_source(job, slice);
}

static void add_metric(const struct job *job, bool scoped)
{
	const struct metric_request *request = job->request;

	if (job->metric->formula == CSPMU_FORMULA_CLOCK) {
		add_probe(job, &(struct slice){ .place = PLACE_ANYWHERE });
	} else if (!scoped) {
		split_by_port(job);
	} else {
		for (size_t i = 0; i < request->nr_scopes; i++)
			if (request->scopes[i].pmu == job->pmu)
				add_scope(job, &request->scopes[i]);
	}
}

static void add_pmu(struct plan *plan, const struct metric_request *request,
		    const struct metric_pmu *pmu)
{
	struct job job = { .request = request, .pmu = pmu, .plan = plan };
	bool scoped = false;

	for (size_t i = 0; i < request->nr_scopes; i++)
		scoped |= request->scopes[i].pmu == pmu;
	if (!pmu->metrics ||
	    (request->scopes_only && !scoped && metric_pmu_serves(pmu, CSPMU_DMA | CSPMU_MMIO)))
		return;
	job.groups = groups_new(pmu);
	for (job.metric = pmu->metrics->metrics; job.metric->name; job.metric++)
		if (is_wanted(request, job.metric))
			add_metric(&job, scoped);
	groups_finish(job.groups, plan);
}

struct plan *plan_metrics(const struct metric_request *request)
{
	struct plan *plan = plan_new();

	plan->by = request->by;
	for (size_t i = 0; i < request->nr_pmus; i++)
		add_pmu(plan, request, &request->pmus[i]);
	return plan;
}
