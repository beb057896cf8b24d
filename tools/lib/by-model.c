// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Events that are written with a model's fields, as metrics are, and what each driver makes of them.
 * Depending on its age, the kernel's driver has the same fields, lacks some, or takes register values.
 */
#include <limits.h>

#include "internal.h"

static bool has_field(const struct cspmu_pmu *pmu, const char *name)
{
	return cspmu__find_field(pmu, substring_of(name));
}

static bool takes_raw_registers(const struct cspmu_pmu *pmu)
{
	return cspmu_model_chip(pmu->model) != &cspmu_generic && has_field(pmu, "filter") &&
	       (!(pmu->model->registers & CSPMU_HAS_FILTER2) || has_field(pmu, "filter2"));
}

/* Of two names for the same bits, only the first is known to every driver. */
static bool is_second_name(const struct cspmu_model_field *field)
{
	return field->word == field[-1].word && field->low == field[-1].low;
}

int cspmu_pmu_support(struct cspmu_pmu *pmu, struct cspmu_support *support,
		      struct cspmu_error *error)
{
	struct context context = { .error = error };

	if (cspmu__prepare(&context, pmu) || cspmu__load_limits(&context, pmu))
		return -1;
	*support = (struct cspmu_support){ .resources = pmu->resources };
	if (pmu->resources.counters != UINT_MAX)
		return 0;
	support->resources.counters = 0;
	if (!pmu->path || cspmu_model_chip(pmu->model) == &cspmu_generic)
		return 0;
	if (takes_raw_registers(pmu)) {
		support->raw_registers = true;
		support->resources.windows = 0;
		return 0;
	}
	for (const struct cspmu_model_field *field = pmu->model->fields + 1; field->name; field++) {
		if (!is_second_name(field) && !has_field(pmu, field->name)) {
			support->lacking = field;
			return 0;
		}
	}
	support->logs_filter_turns = pmu->role[CSPMU_ROLE_DEVICE];
	return 0;
}

static struct cspmu_pmu *offline_twin(struct context *context, struct cspmu_pmu *pmu)
{
	struct cspmu_set *twins = pmu->set->by_model ?: cspmu_set_new();
	struct cspmu_pmu *twin;

	if (!twins) {
		cspmu__fail_memory(context);
		return NULL;
	}
	pmu->set->by_model = twins;
	for (size_t i = 0; i < twins->count; i++)
		if (twins->pmus[i]->model == pmu->model)
			return twins->pmus[i];
	twin = cspmu__add_offline(context, twins, pmu->name, pmu->identifier, -1);
	if (twin)
		twin->model = pmu->model;
	return twin;
}

struct cspmu_event *cspmu_event_new_by_model(struct cspmu_pmu *pmu, struct cspmu_error *error)
{
	if (pmu->model && pmu->path)
		pmu = offline_twin(&(struct context){ .error = error }, pmu);
	return pmu ? cspmu_event_new(pmu, error) : NULL;
}

struct cspmu_setting cspmu_event_setting(const struct cspmu_event *event)
{
	struct cspmu_config config = cspmu__model_config(event);

	return event->pmu->model ? cspmu_model_setting(event->pmu->model, &config) :
				   (struct cspmu_setting){};
}

static int set_registers(struct cspmu_event *event, struct cspmu_setting setting,
			 struct cspmu_error *error)
{
	return cspmu_event_set(event, "event", setting.cycles ? CSPMU_CYCLES_CODE : setting.type,
			       error) ||
	       cspmu_event_set(event, "filter", setting.filter, error) ||
	       (setting.filter2 && cspmu_event_set(event, "filter2", setting.filter2, error));
}

static int set_fields(struct cspmu_event *event, const struct cspmu_event *by_model,
		      struct cspmu_error *error)
{
	const struct cspmu_model_field *fields = by_model->pmu->model->fields;
	struct cspmu_config config = cspmu__model_config(by_model);

	for (const struct cspmu_model_field *field = fields; field->name; field++) {
		uint64_t value = cspmu_model_field_get(field, &config);

		if (value && (field == fields || !is_second_name(field)) &&
		    cspmu_event_set(event, field->name, value, error))
			return -1;
	}
	return 0;
}

struct cspmu_event *cspmu_event_for_driver(const struct cspmu_event *by_model,
					   struct cspmu_pmu *pmu, struct cspmu_error *error)
{
	struct context context = { .error = error };
	struct cspmu_event *event;
	int failed = 0;

	if (cspmu__check_event(&context, by_model, NULL))
		return NULL;
	event = cspmu_event_new(pmu, error);
	if (!event)
		return NULL;
	if (by_model->pmu == pmu)
		memcpy(event->word, by_model->word, sizeof(event->word));
	else if (takes_raw_registers(pmu))
		failed = set_registers(event, cspmu_event_setting(by_model), error);
	else
		failed = set_fields(event, by_model, error);
	if (failed) {
		cspmu_event_free(event);
		return NULL;
	}
	return event;
}
