// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From an event's bits back to a string that perf takes. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

struct writer {
	char *text;
	size_t size;
	size_t length;
	size_t terms;
};

static FORMAT(2, 3) void put(struct writer *writer, const char *format, ...)
{
	size_t room = writer->length < writer->size ? writer->size - writer->length : 0;
	va_list args;

	va_start(args, format);
	writer->length +=
		vsnprintf(room ? writer->text + writer->length : NULL, room, format, args);
	va_end(args);
}

static void put_term(struct writer *writer, const char *name)
{
	put(writer, "%s%s", writer->terms++ ? "," : "", name);
}

static bool is_usable(const struct cspmu_pmu *pmu, const struct named_event *event)
{
	return !event->sum->needs && cspmu__is_plain_name(event->public.name, false) &&
	       !cspmu__find_field(pmu, substring_of(event->public.name));
}

/*
 * Take the shortest name that fits out of @rest. It must agree on every bit that any named event
 * sets: a CPU's event with another unit mask is another event, not that one with a filter.
 */
static const char *take_named(const struct cspmu_pmu *pmu, uint64_t *rest)
{
	uint64_t selecting[CSPMU_WORDS] = {};
	const char *best = NULL;

	for (size_t i = 0; i < pmu->event_count; i++) {
		const struct term_bits *sum = pmu->events[i].sum;

		for (int word = 0; word < CSPMU_WORDS; word++)
			selecting[word] |= sum->has_raw[word] ? UINT64_MAX : sum->touched[word];
	}
	for (size_t i = 0; i < pmu->event_count; i++) {
		const struct named_event *event = &pmu->events[i];
		bool fits = true;

		for (int word = 0; fits && word < CSPMU_WORDS; word++)
			fits = (rest[word] & selecting[word]) ==
			       (event->sum->raw[word] | event->sum->value[word]);
		if (fits && (!best || strlen(event->public.name) < strlen(best)) &&
		    is_usable(pmu, event))
			best = event->public.name;
	}
	for (int word = 0; best && word < CSPMU_WORDS; word++)
		rest[word] &= ~selecting[word];
	return best;
}

/* Of overlapping fields, the one that holds most of the bits that @field would. */
static const struct field *widest_use(const struct cspmu_pmu *pmu, const struct field *field,
				      const uint64_t *rest)
{
	uint64_t word = rest[field->public.word], wanted = word & field->public.bits;

	for (size_t i = 0; i < pmu->field_count; i++) {
		const struct cspmu_field *other = &pmu->fields[i].public;
		uint64_t held = word & other->bits;

		if (other->word == field->public.word && held != wanted && !(wanted & ~held) &&
		    pmu->fields[i].plain) {
			field = &pmu->fields[i];
			wanted = held;
		}
	}
	return field;
}

static void put_fields(struct writer *writer, const struct cspmu_pmu *pmu, uint64_t *rest)
{
	for (size_t i = 0; i < pmu->field_count; i++) {
		const struct field *field = &pmu->fields[i];

		if (!cspmu__unpack(field, rest) || !field->plain)
			continue;
		field = widest_use(pmu, field, rest);
		put_term(writer, field->public.name);
		if (field->public.max > 1 || !cspmu__is_plain_name(field->public.name, true))
			put(writer, "=0x%" PRIx64, cspmu__unpack(field, rest));
		rest[field->public.word] &= ~field->public.bits;
	}
}

int cspmu_event_format(const struct cspmu_event *event, char *text, size_t size,
		       struct cspmu_error *error)
{
	struct writer writer = { .text = text, .size = size };
	char modifiers[MODIFIERS_SIZE];
	uint64_t rest[CSPMU_WORDS];
	const char *named;

	if (cspmu_pmu_load(event->pmu, error))
		return -1;
	memcpy(rest, event->word, sizeof(rest));
	put(&writer, "%s/", event->pmu->name);
	named = take_named(event->pmu, rest);
	if (named)
		put_term(&writer, named);
	put_fields(&writer, event->pmu, rest);
	for (int word = 0; word < CSPMU_WORDS; word++) {
		if (rest[word]) {
			put_term(&writer, cspmu__word_names[word]);
			put(&writer, "=0x%" PRIx64, rest[word]);
		}
	}
	if (event->name) {
		put_term(&writer, "name");
		put(&writer, cspmu__is_bare_label(substring_of(event->name)) ? "=%s" : "='%s'",
		    event->name);
	}
	cspmu__format_modifiers(event->modifiers, modifiers);
	put(&writer, "/%s", modifiers);
	return writer.length;
}
