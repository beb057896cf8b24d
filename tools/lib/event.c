// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* One event: field by field, and to and from perf_event_attr. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

/* Where the words are in the attribute. The last two are newer than some systems' headers. */
static const size_t word_offsets[CSPMU_WORDS] = {
	offsetof(struct perf_event_attr, config),
	offsetof(struct perf_event_attr, config1),
	offsetof(struct perf_event_attr, config2),
	128,
	136,
};

struct cspmu_event *cspmu_event_new(struct cspmu_pmu *pmu, struct cspmu_error *error)
{
	struct context context = { .error = error };
	struct cspmu_event *event;

	if (cspmu__prepare(&context, pmu))
		return NULL;
	event = calloc(1, sizeof(*event));
	if (event)
		event->pmu = pmu;
	else
		cspmu__fail_memory(&context);
	return event;
}

void cspmu_event_free(struct cspmu_event *event)
{
	if (event)
		free(event->name);
	free(event);
}

/* Find a field, or describe a whole word as one in @scratch. */
static const struct field *look_up(const struct cspmu_pmu *pmu, const char *name,
				   struct field *scratch, struct cspmu_error *error)
{
	struct substring part = substring_of(name);
	int word = cspmu__word_number(part);
	const struct field *field;

	if (word >= 0) {
		scratch->public =
			(struct cspmu_field){ .word = word, .bits = UINT64_MAX, .max = UINT64_MAX };
		return scratch;
	}
	field = cspmu__find_field(pmu, part);
	if (!field)
		cspmu__fail_no_name(&(struct context){ .error = error }, pmu, NOWHERE, part, false);
	return field;
}

int cspmu_event_set(struct cspmu_event *event, const char *name, uint64_t value,
		    struct cspmu_error *error)
{
	struct field scratch;
	const struct field *field = look_up(event->pmu, name, &scratch, error);
	char shown[128];

	if (!field)
		return -1;
	if (value > field->public.max) {
		snprintf(shown, sizeof(shown), "%.100s=0x%" PRIx64, name, value);
		return cspmu__fail_too_big(&(struct context){ .error = error }, event->pmu, NOWHERE,
					   substring_of(shown), field);
	}
	event->word[field->public.word] &= ~field->public.bits;
	event->word[field->public.word] |= cspmu__pack(field, value);
	return 0;
}

int cspmu_event_get(const struct cspmu_event *event, const char *name, uint64_t *value,
		    struct cspmu_error *error)
{
	struct field scratch;
	const struct field *field = look_up(event->pmu, name, &scratch, error);

	if (!field)
		return -1;
	*value = cspmu__unpack(field, event->word);
	return 0;
}

int cspmu_event_apply(struct cspmu_event *event, const char *terms, struct cspmu_error *error)
{
	struct context context = { .text = terms, .error = error };
	struct resolved_terms resolved = {};
	struct term_bits *sum = &resolved.sum;
	struct substring input;

	if (cspmu__check_input(&context, &input) ||
	    cspmu__resolve_terms(&context, event->pmu, input, NOWHERE, &resolved))
		return -1;
	if (resolved.label.text) {
		char *name = strndup(resolved.label.text, resolved.label.length);

		if (!name)
			return cspmu__fail_memory(&context);
		free(event->name);
		event->name = name;
	}
	for (int word = 0; word < CSPMU_WORDS; word++) {
		uint64_t kept = event->word[word] & ~sum->touched[word];

		event->word[word] = (sum->has_raw[word] ? sum->raw[word] : kept) | sum->value[word];
	}
	return 0;
}

struct cspmu_pmu *cspmu_event_pmu(const struct cspmu_event *event)
{
	return event->pmu;
}

uint64_t cspmu_event_config(const struct cspmu_event *event, unsigned int word)
{
	return word < CSPMU_WORDS ? event->word[word] : 0;
}

const char *cspmu_event_name(const struct cspmu_event *event)
{
	return event->name;
}

const char *cspmu_event_text(const struct cspmu_event *event)
{
	return event->text;
}

size_t cspmu_event_origin(const struct cspmu_event *event)
{
	return event->origin;
}

static bool has_word(size_t size, int word)
{
	return word_offsets[word] + sizeof(uint64_t) <= size;
}

static int check_size(struct context *context, size_t size)
{
	if (size >= PERF_ATTR_SIZE_VER0)
		return 0;
	return cspmu__fail(context, NOWHERE, CSPMU_ERROR_LIMIT,
			   "%zu bytes are too few for a perf_event_attr", size);
}

int cspmu_event_attr(const struct cspmu_event *event, struct perf_event_attr *attr, size_t size,
		     struct cspmu_error *error)
{
	struct context context = { .error = error };
	uint64_t words[CSPMU_WORDS];

	/* An event from a list was checked when it was encoded, and cannot have changed. */
	if (check_size(&context, size) ||
	    (!event->text && cspmu__check_event(&context, event, NULL)))
		return -1;
	for (int word = 0; word < CSPMU_WORDS; word++)
		if (event->word[word] && !has_word(size, word))
			return cspmu__fail(
				&context, NOWHERE, CSPMU_ERROR_LIMIT,
				"this program's perf_event_attr has no %s; build it with newer kernel headers",
				cspmu__word_names[word]);
	memcpy(words, event->word, sizeof(words));
	cspmu__select_all_ports(event->pmu, words);
	memset(attr, 0, size);
	attr->type = event->pmu->type;
	attr->size = size;
	for (int word = 0; word < CSPMU_WORDS && has_word(size, word); word++)
		memcpy((char *)attr + word_offsets[word], &words[word], sizeof(uint64_t));
	cspmu__modifiers_to_attr(event->modifiers, attr);
	return 0;
}

static struct cspmu_pmu *find_type(struct context *context, struct cspmu_set *set, uint32_t type)
{
	struct cspmu_pmu *damaged = NULL;

	for (size_t i = 0; type != CSPMU_NO_TYPE && i < set->count; i++) {
		if (cspmu__identify(&(struct context){}, set->pmus[i]))
			damaged = set->pmus[i];
		else if (set->pmus[i]->type == type)
			return set->pmus[i];
	}
	/* It may be the one that could not be read. */
	if (!damaged || !cspmu__identify(context, damaged))
		cspmu__fail(context, NOWHERE, CSPMU_ERROR_NO_PMU,
			    "no PMU has the type %" PRIu32
			    "; a kernel gives types out as it boots, so name the PMU instead",
			    type);
	return NULL;
}

struct cspmu_event *cspmu_decode(struct cspmu_set *set, const struct perf_event_attr *attr,
				 size_t size, struct cspmu_error *error)
{
	struct context context = { .error = error };
	struct cspmu_pmu *pmu =
		check_size(&context, size) ? NULL : find_type(&context, set, attr->type);
	struct cspmu_event *event = pmu ? cspmu_event_new(pmu, error) : NULL;

	for (int word = 0; event && word < CSPMU_WORDS && has_word(size, word); word++)
		memcpy(&event->word[word], (const char *)attr + word_offsets[word],
		       sizeof(uint64_t));
	return event;
}
