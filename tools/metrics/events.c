// SPDX-License-Identifier: GPL-2.0-only
/* Asking the encoder for an event by its name and filters. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "cspmu-tools.h"
#include "events.h"

bool labels_include(const char *labels, const char *label)
{
	for (const char *word = labels; word && *word; word += *word == '+') {
		size_t length = strcspn(word, "+");

		if (length == strlen(label) && !strncmp(word, label, length))
			return true;
		word += length;
	}
	return false;
}

static void set_field(struct cspmu_event *event, const char *field, uint64_t value)
{
	struct cspmu_error error;

	if (cspmu_event_set(event, field, value, &error))
		die("%s", error.message);
}

static void set_role(struct cspmu_event *event, enum cspmu_role role, uint64_t value)
{
	set_field(event, cspmu_pmu_role(cspmu_event_pmu(event), role)->name, value);
}

static void set_labels(struct cspmu_event *event, const struct cspmu_metric_label *table,
		       const char *chosen)
{
	for (; table && table->label; table++)
		if (labels_include(chosen, table->label))
			set_field(event, table->field, 1);
}

static void set_filters(struct cspmu_event *event, const struct metric_pmu *pmu,
			const struct event_filters *filters)
{
	const struct cspmu_field *ports = cspmu_pmu_role(cspmu_event_pmu(event), CSPMU_ROLE_PORTS);

	if (filters->ports && metric_pmu_has_ports(pmu))
		set_field(event, ports->name,
			  filters->ports == ALL_PORTS ? ports->max : filters->ports);
	if (filters->by_requester) {
		set_role(event, CSPMU_ROLE_DEVICE, filters->requester);
		set_role(event, CSPMU_ROLE_DEVICE_ENABLE, 1);
	}
	if (filters->window_mask) {
		set_role(event, CSPMU_ROLE_WINDOW_BASE, filters->window_base);
		set_role(event, CSPMU_ROLE_WINDOW_MASK, filters->window_mask);
		set_role(event, CSPMU_ROLE_WINDOW_ENABLE, 1);
	}
	if (filters->source)
		set_labels(event, pmu->metrics->sources, filters->source);
	if (filters->destinations)
		set_labels(event, pmu->metrics->destinations, filters->destinations);
}

/* NULL if the PMU has no event of that name. */
static struct cspmu_event *new_by_model(const struct metric_pmu *pmu, const char *name,
					const struct event_filters *filters)
{
	struct cspmu_error error;
	struct cspmu_event *event = cspmu_event_new_by_model(pmu->handle, &error);

	if (!event)
		die("%s", error.message);
	if (cspmu_event_apply(event, name, NULL)) {
		cspmu_event_free(event);
		return NULL;
	}
	/* No filter affects cycles, so one such event serves a whole group. */
	if (strcmp(name, "cycles"))
		set_filters(event, pmu, filters);
	return event;
}

bool event_look_up(const struct metric_pmu *pmu, const char *name,
		   const struct event_filters *filters, struct wanted_event *wanted)
{
	struct cspmu_event *event = new_by_model(pmu, name, filters);

	if (!event)
		return false;
	*wanted = (struct wanted_event){ name, *filters, .setting = cspmu_event_setting(event) };
	for (unsigned int word = 0; word < CSPMU_MODEL_WORDS; word++)
		wanted->config.word[word] = cspmu_event_config(event, word);
	cspmu_event_free(event);
	return true;
}

size_t events_of_metric(const struct metric_pmu *pmu, const struct cspmu_model_metric *metric,
			const struct event_filters *filters,
			struct wanted_event events[CSPMU_METRIC_TERMS])
{
	size_t count = formula_info[metric->formula].terms;

	for (size_t i = 0; i < count; i++)
		if (!event_look_up(pmu, metric->terms[i], filters, &events[i]))
			return 0;
	return count;
}

static struct cspmu_event *encode(const struct metric_pmu *pmu, const char *name,
				  const struct event_filters *filters, struct cspmu_config *config)
{
	struct cspmu_event *by_model = new_by_model(pmu, name, filters), *event;
	struct perf_event_attr attr;
	struct cspmu_error error;

	if (!by_model)
		die("%s has no event %s", pmu->id.name, name);
	event = cspmu_event_for_driver(by_model, pmu->handle, &error);
	if (!event || cspmu_event_attr(event, &attr, sizeof(attr), &error))
		die("cannot count %s on %s: %s", name, pmu->id.name, error.message);
	cspmu_event_free(by_model);
	*config = (struct cspmu_config){ { attr.config, attr.config1, attr.config2 } };
	return event;
}

struct cspmu_config event_config(const struct metric_pmu *pmu, const char *name,
				 const struct event_filters *filters)
{
	struct cspmu_config config;

	cspmu_event_free(encode(pmu, name, filters, &config));
	return config;
}

/* The event as perf takes it. Its name or code comes first, where formulas look for it. */
static char *event_text(const struct metric_pmu *pmu, const char *name,
			const struct cspmu_event *event)
{
	const struct cspmu_field *field, *previous = cspmu_pmu_field(pmu->handle, 0);
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);

	if (pmu->generic_fields)
		fprintf(out, "%s/event=0x%" PRIx64, pmu->id.name, cspmu_event_config(event, 0));
	else
		fprintf(out, "%s/%s", pmu->id.name, name);
	for (size_t i = 1; (field = cspmu_pmu_field(pmu->handle, i)); i++, previous = field) {
		bool second_name = field->word == previous->word && field->bits == previous->bits;
		uint64_t value = 0;

		cspmu_event_get(event, field->name, &value, NULL);
		if (value && !second_name)
			fprintf(out, field->max == 1 ? ",%s=%" PRIu64 : ",%s=0x%" PRIx64,
				field->name, value);
	}
	fputc('/', out);
	xclose_memstream(out);
	return text;
}

void plan_add_named_event(struct plan *plan, const struct metric_pmu *pmu, const char *name,
			  const struct event_filters *filters, bool leads)
{
	struct plan_event added = { .pmu = plan_add_pmu(plan, &pmu->id), .leads = leads };
	struct cspmu_event *event = encode(pmu, name, filters, &added.config);

	added.text = event_text(pmu, name, event);
	plan_add_event(plan, &added);
	free(added.text);
	cspmu_event_free(event);
}
