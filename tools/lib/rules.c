// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The models' rules in words: what the driver would refuse, and what it takes but may surprise. */
#include <inttypes.h>

#include "internal.h"

/* The event as the model lays it out, which sysfs need not agree with. */
struct cspmu_config cspmu__model_config(const struct cspmu_event *event)
{
	const struct cspmu_pmu *pmu = event->pmu;
	struct cspmu_config config = {};

	if (pmu->as_model) {
		memcpy(config.word, event->word, sizeof(config.word));
		return config;
	}
	for (size_t i = 0; i < pmu->field_count; i++) {
		const struct field *field = &pmu->fields[i];
		uint64_t value, max;

		if (!field->model || !(event->word[field->public.word] & field->public.bits))
			continue;
		value = cspmu__unpack(field, event->word);
		max = cspmu_model_field_mask(field->model) >> field->model->low;
		/* A driver with a wider event field than the model's knows codes that we do not. */
		if (value > max)
			value = field->model->role == CSPMU_ROLE_EVENT ? 0 : max;
		config.word[field->model->word] |= value << field->model->low;
	}
	return config;
}

/* The term that set a field of @role, as near as is known. */
static struct substring place_of(const struct cspmu_event *event,
				 const struct resolved_terms *resolved, enum cspmu_role role)
{
	const struct field *field = event->pmu->role[role];

	if (resolved && resolved->place[role].text)
		return resolved->place[role];
	if (resolved && field && resolved->raw_place[field->public.word].text)
		return resolved->raw_place[field->public.word];
	return event->place;
}

static int fail_stray(struct context *context, const struct cspmu_event *event,
		      const struct resolved_terms *resolved, unsigned int word)
{
	uint64_t known = event->pmu->field_bits[word];

	cspmu__fail(context, resolved ? resolved->raw_place[word] : NOWHERE, CSPMU_ERROR_CONFLICT,
		    "%s has the bits 0x%" PRIx64
		    " outside every field of %s, so it would count some other event; ",
		    cspmu__word_names[word], event->word[word] & ~known, event->pmu->name);
	if (known)
		cspmu__append(context->error, "its fields there cover 0x%" PRIx64, known);
	else
		cspmu__append(context->error, "leave %s out", cspmu__word_names[word]);
	return -1;
}

static int fail_verdict(struct context *context, const struct cspmu_event *event,
			const struct resolved_terms *resolved, const struct cspmu_verdict *verdict)
{
	struct substring place = place_of(event, resolved, verdict->field->role);
	const char *field = verdict->field->name,
		   *other = verdict->other ? verdict->other->name : "";
	bool device = verdict->field->role == CSPMU_ROLE_DEVICE;

	switch (verdict->reason) {
	case CSPMU_REASON_NO_CYCLE_COUNTER:
		return cspmu__fail(
			context, place, CSPMU_ERROR_CONFLICT,
			"this code selects the cycle counter, and %s has none, so it would count some other event",
			event->pmu->name);
	case CSPMU_REASON_CYCLES_AND_CODE:
		return cspmu__fail(
			context, place, CSPMU_ERROR_CONFLICT,
			"bit 32 of %s selects the cycle counter and cannot go with another code; write cycles alone, or a code up to 0xffffffff",
			field);
	case CSPMU_REASON_NEEDS_ENABLE:
		return cspmu__fail(
			context, place, CSPMU_ERROR_CONFLICT,
			"%s does nothing without %s, and the event would count %s; add %s=1, or write %s",
			field, other, device ? "the wrong traffic" : "every address", other,
			device ? "bdf=BUS:DEVICE.FUNCTION" : "range=START+SIZE");
	case CSPMU_REASON_EMPTY_WINDOW:
		return cspmu__fail(
			context, place_of(event, resolved, CSPMU_ROLE_WINDOW_ENABLE),
			CSPMU_ERROR_CONFLICT,
			"%s with a %s of 0 would match every address; give the mask, or write range=START+SIZE",
			other, field);
	default:
		return cspmu__fail(
			context, place, CSPMU_ERROR_CONFLICT,
			"%s cannot be used with %s: the PMU filters by port or by device, and would never count; drop one",
			field, other);
	}
}

/* The PMU must have a model. */
bool cspmu__is_cycles(const struct cspmu_pmu *pmu, const uint64_t *words)
{
	return cspmu__unpack(pmu->role[CSPMU_ROLE_EVENT], words) == pmu->model->cycles_code;
}

/* Refuse what would miscount. @resolved, which may be NULL, tells where the fault was typed. */
int cspmu__check_event(struct context *context, const struct cspmu_event *event,
		       const struct resolved_terms *resolved)
{
	const struct cspmu_pmu *pmu = event->pmu;
	struct cspmu_verdict verdict;
	struct cspmu_config config;

	if (!pmu->model)
		return 0;
	if (cspmu_pmu_mistaken_for(pmu) && !cspmu__is_cycles(pmu, event->word)) {
		cspmu__fail(context, event->place, CSPMU_ERROR_CONFLICT,
			    "%s would count some other event, or nothing", pmu->name);
		cspmu__append_mistake(context->error, pmu);
		return -1;
	}
	for (unsigned int word = 0; word < CSPMU_WORDS; word++)
		if (event->word[word] & ~pmu->field_bits[word])
			return fail_stray(context, event, resolved, word);
	config = cspmu__model_config(event);
	verdict = cspmu_model_check(pmu->model, &config, pmu->resources.cycle_counter);
	return verdict.reason ? fail_verdict(context, event, resolved, &verdict) : 0;
}

/* A set of one-bit fields that was mentioned, yet has none set, selects everything. */
static void warn_none_chosen(struct context *context, const struct cspmu_event *event,
			     const struct resolved_terms *resolved, enum cspmu_role role)
{
	const struct cspmu_pmu *pmu = event->pmu;
	struct cspmu_error *warning;
	size_t listed = 0;

	if (!resolved->place[role].text)
		return;
	for (size_t i = 0; i < pmu->field_count; i++)
		if (has_role(&pmu->fields[i], role) && cspmu__unpack(&pmu->fields[i], event->word))
			return;
	warning = cspmu__warn(context, resolved->place[role],
			      "%.*s alone excludes nothing: with no %s set, all are counted",
			      SHOWN(resolved->place[role]),
			      role == CSPMU_ROLE_SOURCE ? "source" : "destination");
	for (size_t i = 0; i < pmu->field_count; i++) {
		const struct cspmu_field *field = &pmu->fields[i].public;

		if (has_role(&pmu->fields[i], role) &&
		    !(resolved->sum.touched[field->word] & field->bits))
			cspmu__append(warning, "%s%s",
				      listed++ ? "," : "; name the rest instead: ", field->name);
	}
}

static uint64_t role_value(const struct cspmu_event *event, enum cspmu_role role)
{
	return cspmu__unpack(event->pmu->role[role], event->word);
}

static void warn_window(struct context *context, const struct cspmu_event *event,
			const struct resolved_terms *resolved)
{
	uint64_t base = role_value(event, CSPMU_ROLE_WINDOW_BASE);
	uint64_t mask = role_value(event, CSPMU_ROLE_WINDOW_MASK);

	if (!mask)
		return;
	if (mask != UINT64_MAX << __builtin_ctzll(mask))
		cspmu__warn(
			context, place_of(event, resolved, CSPMU_ROLE_WINDOW_MASK),
			"the mask 0x%" PRIx64
			" has clear upper bits, so it also matches other address ranges; 0x%" PRIx64
			" matches only one",
			mask, UINT64_MAX << __builtin_ctzll(mask));
	else if (base & ~mask)
		cspmu__warn(
			context, place_of(event, resolved, CSPMU_ROLE_WINDOW_BASE),
			"the mask ignores the base's low bits, so the window starts at 0x%" PRIx64,
			base & mask);
	if (role_value(event, CSPMU_ROLE_PORTS))
		cspmu__warn(
			context, place_of(event, resolved, CSPMU_ROLE_PORTS),
			"with ports and a window, traffic that matches either is counted, not only what matches both (unconfirmed on hardware)");
}

/* Zero is a valid device, so to the driver half of the filter looks like all of it, or none. */
static void warn_half_device(struct context *context, const struct cspmu_event *event,
			     const struct resolved_terms *resolved)
{
	struct substring device = resolved->place[CSPMU_ROLE_DEVICE];
	struct substring enable = resolved->place[CSPMU_ROLE_DEVICE_ENABLE];
	bool enabled = role_value(event, CSPMU_ROLE_DEVICE_ENABLE);

	if (device.text && !enable.text && !enabled)
		cspmu__warn(
			context, device,
			"%.*s without its enable bit filters nothing; for that device write bdf=00:00.0",
			SHOWN(device));
	else if (enable.text && !device.text && enabled && !role_value(event, CSPMU_ROLE_DEVICE))
		cspmu__warn(
			context, enable,
			"%.*s without a device counts only 00:00.0; write bdf=BUS:DEVICE.FUNCTION for another",
			SHOWN(enable));
}

static void warn_withdrawn(struct context *context, const struct cspmu_event *event,
			   const struct resolved_terms *resolved)
{
	const char *reason;

	/* Only the kernel's driver, which gives no aliases, ever listed them. */
	if (event->pmu->alias || !resolved->named.text)
		return;
	reason = cspmu__why_withdrawn(event->pmu->model, resolved->named);
	if (reason)
		cspmu__warn(context, resolved->named, "%.*s may count nothing useful: %s",
			    SHOWN(resolved->named), reason);
}

void cspmu__warn_event(struct context *context, const struct cspmu_event *event,
		       const struct resolved_terms *resolved)
{
	struct substring ports = resolved->place[CSPMU_ROLE_PORTS];

	warn_withdrawn(context, event, resolved);
	warn_none_chosen(context, event, resolved, CSPMU_ROLE_SOURCE);
	warn_none_chosen(context, event, resolved, CSPMU_ROLE_DESTINATION);
	warn_window(context, event, resolved);
	warn_half_device(context, event, resolved);
	if (ports.text && !role_value(event, CSPMU_ROLE_PORTS) &&
	    !role_value(event, CSPMU_ROLE_DEVICE_ENABLE) &&
	    !role_value(event, CSPMU_ROLE_WINDOW_ENABLE))
		cspmu__warn(context, ports, "%.*s excludes nothing: a mask of 0 selects them all",
			    SHOWN(ports));
}
