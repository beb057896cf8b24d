// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * What an event's terms mean on one PMU. As in perf, the last configN= sets its word, and every
 * field is then ORed in, wherever it stands.
 */
#include <inttypes.h>

#include "internal.h"

enum keyword {
	NOT_KEYWORD,
	KEYWORD_LABEL,
	KEYWORD_OTHER_LABEL,
	KEYWORD_IDLE,
	KEYWORD_CPU,
	KEYWORD_SAMPLING,
};

/* One term on its way into a draft. */
struct step {
	struct context *context;
	struct cspmu_pmu *pmu;
	struct draft *draft;
	struct term term;
};

/* perf's own terms, other than configN. They hide any field of the same name. */
static enum keyword find_keyword(struct span name)
{
#define KEYWORD(text, kind)                            \
	{                                              \
		text, sizeof(text) - 1, KEYWORD_##kind \
	}
	static const struct {
		const char *text;
		uint8_t length;
		uint8_t kind;
	} keywords[] = {
		KEYWORD("name", LABEL),
		KEYWORD("metric-id", OTHER_LABEL),
		KEYWORD("period", IDLE),
		KEYWORD("percore", IDLE),
		KEYWORD("cpu", CPU),
		KEYWORD("freq", SAMPLING),
		KEYWORD("branch_type", SAMPLING),
		KEYWORD("time", SAMPLING),
		KEYWORD("call-graph", SAMPLING),
		KEYWORD("stack-size", SAMPLING),
		KEYWORD("max-stack", SAMPLING),
		KEYWORD("nr", SAMPLING),
		KEYWORD("inherit", SAMPLING),
		KEYWORD("no-inherit", SAMPLING),
		KEYWORD("overwrite", SAMPLING),
		KEYWORD("no-overwrite", SAMPLING),
		KEYWORD("aux-output", SAMPLING),
		KEYWORD("aux-action", SAMPLING),
		KEYWORD("aux-sample-size", SAMPLING),
		KEYWORD("ratio-to-prev", SAMPLING),
	};
#undef KEYWORD

	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (keywords[i].length == name.length && cspmu__equal(name, keywords[i].text))
			return keywords[i].kind;
	return NOT_KEYWORD;
}

/* "r1a" and "r0x1a" are config=0x1a. */
static bool is_raw_code(struct span name, uint64_t *code)
{
	return span_take(&name, 'r') && name.length <= (span_starts(name, "0x") ? 18 : 16) &&
	       !cspmu__take_number(&name, 16, code) && !name.length;
}

/* Whether perf would take @name, from sysfs, as that name: alone if @bare, else before "=". */
bool cspmu__is_plain_name(const char *name, bool bare)
{
	struct span span = span_of(name);
	uint64_t code;

	return cspmu__is_bare_label(span) && !find_keyword(span) && cspmu__word_number(span) < 0 &&
	       !(bare && is_raw_code(span, &code));
}

static int add_keyword(struct step *step, enum keyword keyword)
{
	const struct term *term = &step->term;
	struct span label = NOWHERE;
	uint64_t value;

	if (step->draft->defining)
		return 0;
	switch (keyword) {
	case KEYWORD_LABEL:
	case KEYWORD_OTHER_LABEL:
		if (cspmu__term_label(step->context, term, &label))
			return -1;
		if (keyword == KEYWORD_LABEL && !step->draft->label.text)
			step->draft->label = label;
		return 0;
	case KEYWORD_IDLE:
		if (term->value.text &&
		    cspmu__term_number(step->context, step->pmu, term, NULL, &value))
			return -1;
		cspmu__warn(step->context, term->whole,
			    "%.*s does not change what is counted, and is left out",
			    SHOWN(term->name));
		return 0;
	case KEYWORD_CPU:
		return cspmu__fail(
			step->context, term->whole, CSPMU_ERROR_SYNTAX,
			"the CPU is not part of an event's attribute; leave it out, and open the event on the PMU's cpumask");
	default:
		return cspmu__fail(
			step->context, term->whole, CSPMU_ERROR_SYNTAX,
			"%.*s is for sampling, and these events only count; leave it out",
			SHOWN(term->name));
	}
}

static void set_raw(struct step *step, int word, uint64_t value)
{
	struct sum *sum = &step->draft->sum;

	if (sum->has_raw[word] && sum->raw[word] != value)
		cspmu__warn(step->context, step->term.whole,
			    "%s is given twice; as in perf, only the last is used",
			    cspmu__word_names[word]);
	sum->raw[word] = value;
	sum->has_raw[word] = true;
	step->draft->raw_place[word] = step->term.whole;
}

static int add_word(struct step *step, int word)
{
	uint64_t value = 1;

	if (!step->term.value.text)
		cspmu__warn(step->context, step->term.whole, "%s without a value is 1, as in perf",
			    cspmu__word_names[word]);
	else if (cspmu__term_number(step->context, step->pmu, &step->term, NULL, &value))
		return -1;
	set_raw(step, word, value);
	return 0;
}

/* OR @value into the @bits of a word. If @exact, they must end up as just that. */
static int merge(struct step *step, unsigned int word, uint64_t bits, uint64_t value, bool exact)
{
	struct draft *draft = step->draft;
	uint64_t clash = (draft->sum.value[word] ^ value) & bits & draft->sum.touched[word];

	if (clash && (exact || (clash & draft->exact[word])))
		return cspmu__fail(
			step->context, step->term.whole, CSPMU_ERROR_CONFLICT,
			"%.*s disagrees with an earlier term; an event has one such filter, so write an event for each",
			SHOWN(step->term.whole));
	if (clash)
		cspmu__warn(
			step->context, step->term.whole,
			"%.*s does not replace what an earlier term gave the same field: as in perf, the two are ORed",
			SHOWN(step->term.whole));
	draft->sum.value[word] |= value;
	draft->sum.touched[word] |= bits;
	if (exact)
		draft->exact[word] |= bits;
	return 0;
}

/* A PMU with over 64 fields shares these bits, which can only make the check of needs laxer. */
static uint64_t field_bit(const struct step *step, const struct field *field)
{
	return UINT64_C(1) << (field - step->pmu->fields) % 64;
}

static int set_field(struct step *step, const struct field *field, uint64_t value, bool exact)
{
	if (value > field->public.max)
		return cspmu__fail_too_big(step->context, step->pmu, step->term.value,
					   step->term.whole, field);
	step->draft->given |= field_bit(step, field);
	if (field->model)
		step->draft->place[field->model->role] = step->term.whole;
	return merge(step, field->public.word, field->public.bits, cspmu__pack(field, value),
		     exact);
}

static int add_named(struct step *step, struct named_event *event, struct span name)
{
	struct draft *draft = step->draft;

	if (draft->named.text)
		return cspmu__fail(
			step->context, name, CSPMU_ERROR_CONFLICT,
			"%.*s and %.*s are both events, and a counter takes one; write %s/%.*s/,%s/%.*s/",
			SHOWN(draft->named), SHOWN(name), step->pmu->name, SHOWN(draft->named),
			step->pmu->name, SHOWN(name));
	if (cspmu__define_event(step->context, step->pmu, event))
		return -1;
	draft->named = name;
	draft->sum.needs = event->sum->needs;
	draft->place[CSPMU_ROLE_EVENT] = step->term.whole;
	for (int word = 0; word < CSPMU_WORDS; word++) {
		const struct sum *sum = event->sum;

		if (sum->has_raw[word])
			set_raw(step, word, sum->raw[word]);
		if (sum->touched[word] &&
		    merge(step, word, sum->touched[word], sum->value[word], false))
			return -1;
	}
	return 0;
}

static struct named_event *find_named(const struct step *step, struct span name)
{
	return step->draft->defining ? NULL : cspmu__find_event(step->pmu, name);
}

static int add_bdf(struct step *step)
{
	const struct field *const *role = step->pmu->role;
	int64_t segment;
	uint16_t bdf;

	if (cspmu__parse_bdf(step->context, step->term.value, &segment, &bdf))
		return -1;
	if (segment >= 0)
		cspmu__warn(
			step->context, step->term.value,
			"the filter does not hold the segment %04" PRIx64
			": each PMU counts %02x:%02x.%x behind its own root complex, so name the PMU that serves the device",
			segment, bdf >> 8, bdf >> 3 & 0x1f, bdf & 7);
	return set_field(step, role[CSPMU_ROLE_DEVICE], bdf, true) ?:
		       set_field(step, role[CSPMU_ROLE_DEVICE_ENABLE], 1, true);
}

static int add_ports(struct step *step)
{
	const struct field *field = step->pmu->role[CSPMU_ROLE_PORTS];
	uint64_t mask;

	if (cspmu__parse_ports(step->context, step->term.value, &mask)) {
		if (step->context->code != CSPMU_ERROR_NO_NAME)
			return -1;
	} else if (mask <= field->public.max) {
		return set_field(step, field, mask, false);
	}
	return cspmu__fail(step->context, step->term.value, CSPMU_ERROR_VALUE,
			   "%.*s does not fit: %s on %s has ports 0-%d", SHOWN(step->term.whole),
			   field->public.name, step->pmu->name,
			   __builtin_popcountll(field->public.max) - 1);
}

static int add_range(struct step *step)
{
	const struct field *const *role = step->pmu->role;
	uint64_t base, mask;

	if (cspmu__parse_range(step->context, step->term.value, &base, &mask) ||
	    set_field(step, role[CSPMU_ROLE_WINDOW_BASE], base, true) ||
	    set_field(step, role[CSPMU_ROLE_WINDOW_MASK], mask, true))
		return -1;
	return set_field(step, role[CSPMU_ROLE_WINDOW_ENABLE], 1, true);
}

static const struct shorthand {
	const char *name;
	const char *example;
	const char *filter;
	enum cspmu_role first, last;
	int (*add)(struct step *step);
} shorthands[] = {
	{ "bdf", "81:00.0", "device", CSPMU_ROLE_DEVICE, CSPMU_ROLE_DEVICE_ENABLE, add_bdf },
	{ "ports", "0-2+5", "port", CSPMU_ROLE_PORTS, CSPMU_ROLE_PORTS, add_ports },
	{ "range", "0x4000000000+16M", "address", CSPMU_ROLE_WINDOW_BASE, CSPMU_ROLE_WINDOW_ENABLE,
	  add_range },
};

static int fail_no_filter(struct step *step, const struct shorthand *shorthand)
{
	const struct cspmu_model *own = step->pmu->model;
	size_t found = 0;

	if (own && cspmu_model_role(own, shorthand->first))
		return cspmu__fail(
			step->context, step->term.name, CSPMU_ERROR_NO_NAME,
			"the running driver does not publish the %s filter of %s, so it cannot take %s=; cspmu's driver does",
			shorthand->filter, step->pmu->name, shorthand->name);
	cspmu__fail(step->context, step->term.name, CSPMU_ERROR_NO_NAME,
		    "%s has no %s filter, so it cannot take %s=", step->pmu->name,
		    shorthand->filter, shorthand->name);
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++)
		for (const struct cspmu_model *model = (*chip)->models; model->name; model++)
			if (cspmu_model_role(model, shorthand->first))
				cspmu__append(step->context->error, "%s %s on %s",
					      found++ ? "," : "; that belongs to", model->name,
					      (*chip)->title);
	return -1;
}

static int add_shorthand(struct step *step, const struct shorthand *shorthand)
{
	for (enum cspmu_role role = shorthand->first; role <= shorthand->last; role++)
		if (!step->pmu->role[role])
			return fail_no_filter(step, shorthand);
	if (!step->term.value.text)
		return cspmu__fail(step->context, step->term.whole, CSPMU_ERROR_VALUE,
				   "%s needs a value, as in %s=%s", shorthand->name,
				   shorthand->name, shorthand->example);
	return shorthand->add(step);
}

static int add_unknown(struct step *step)
{
	const struct term *term = &step->term;

	for (size_t i = 0; !step->draft->defining && i < COUNT_OF(shorthands); i++)
		if (cspmu__equal(term->name, shorthands[i].name))
			return add_shorthand(step, &shorthands[i]);
	if (find_named(step, term->name))
		return cspmu__fail(step->context, term->whole, CSPMU_ERROR_VALUE,
				   "%.*s is an event and takes no value; write it alone",
				   SHOWN(term->name));
	if (is_digit(*term->name.text) && !term->value.text)
		return cspmu__fail(
			step->context, term->name, CSPMU_ERROR_NO_NAME,
			"%.*s is no event or field; a number needs its field, as in event=0x1, and ports are joined with +, as in ports=0-2+5",
			SHOWN(term->name));
	return cspmu__fail_no_name(step->context, step->pmu, term->name, term->name,
				   !term->value.text && !step->draft->defining);
}

static int add_bare(struct step *step, const struct field *field)
{
	struct span name = step->term.name;
	struct named_event *event = field ? NULL : find_named(step, name);
	uint64_t code;

	if (event)
		return add_named(step, event, name);
	if (is_raw_code(name, &code)) {
		/* "rd" and "read" are such codes. */
		if (strcspn(name.text, "0123456789") >= name.length)
			cspmu__warn(
				step->context, name,
				"%.*s is not a named event: as in perf, it means config=0x%" PRIx64,
				SHOWN(name), code);
		set_raw(step, 0, code);
		return 0;
	}
	if (!field)
		return add_unknown(step);
	if (field->public.max > 1)
		return cspmu__fail(step->context, name, CSPMU_ERROR_VALUE,
				   "%s needs a value from 0 to 0x%" PRIx64
				   "; only a field of one bit can stand alone",
				   field->public.name, field->public.max);
	return set_field(step, field, 1, false);
}

static int add_assignment(struct step *step, const struct field *field)
{
	const struct term *term = &step->term;
	struct span text = term->value;
	uint64_t value;

	if (cspmu__equal(term->name, "event")) {
		struct named_event *event = find_named(step, text);

		if (event)
			return add_named(step, event, text);
		if (fold(*text.text) >= 'g' && fold(*text.text) <= 'z')
			return cspmu__fail_no_name(step->context, step->pmu, text, text, true);
	}
	if (!field)
		return add_unknown(step);
	if (step->draft->defining && cspmu__equal(text, "?")) {
		step->draft->sum.needs |= field_bit(step, field);
		return 0;
	}
	return cspmu__term_number(step->context, step->pmu, term, field, &value) ?:
		       set_field(step, field, value, false);
}

static int add_term(struct step *step)
{
	struct span name = step->term.name;
	const struct field *field = cspmu__find_field(step->pmu, name);

	if (!field || !field->plain) {
		enum keyword keyword = find_keyword(name);
		int word = cspmu__word_number(name);

		if (word >= 0)
			return add_word(step, word);
		if (keyword)
			return add_keyword(step, keyword);
	}
	return step->term.value.text ? add_assignment(step, field) : add_bare(step, field);
}

static int finish(struct step *step)
{
	const struct draft *draft = step->draft;
	const struct sum *sum = &draft->sum;
	uint64_t missing = draft->defining ? 0 : sum->needs & ~draft->given, overlap = 0;

	for (int word = 0; word < CSPMU_WORDS; word++)
		overlap |= sum->raw[word] & sum->touched[word];
	for (size_t i = 0; (missing || overlap) && i < step->pmu->field_count; i++) {
		const struct cspmu_field *field = &step->pmu->fields[i].public;
		unsigned int word = field->word;
		uint64_t extra = sum->raw[word] & ~sum->value[word] & field->bits;

		if (missing & field_bit(step, &step->pmu->fields[i]))
			return cspmu__fail(step->context, draft->named, CSPMU_ERROR_VALUE,
					   "%.*s needs a value for %s", SHOWN(draft->named),
					   field->name);
		if (extra & draft->exact[word])
			return cspmu__fail(
				step->context, draft->raw_place[word], CSPMU_ERROR_CONFLICT,
				"%.*s would change %s, which another term gives; drop one",
				SHOWN(draft->raw_place[word]), field->name);
		if (extra & sum->touched[word])
			cspmu__warn(
				step->context, draft->raw_place[word],
				"%.*s and another term both give %s: as in perf, the two are ORed",
				SHOWN(draft->raw_place[word]), field->name);
	}
	return 0;
}

/**
 * cspmu__draft_terms() - resolve an event's terms for a PMU
 * @context: the call
 * @pmu: the PMU, which must have its fields
 * @terms: what is between the slashes
 * @named: a named event that stood in the PMU's place, or NOWHERE
 * @draft: zeroed, but for @draft->defining; receives the result
 */
int cspmu__draft_terms(struct context *context, struct cspmu_pmu *pmu, struct span terms,
		       struct span named, struct draft *draft)
{
	struct step step = { .context = context, .pmu = pmu, .draft = draft };

	span_skip_space(&terms);
	for (bool more = terms.length; more; more = span_take(&terms, ','))
		if (cspmu__take_term(context, &terms, &step.term) || add_term(&step))
			return -1;
	if (named.text) {
		step.term = (struct term){ .whole = named, .name = named };
		if (add_term(&step))
			return -1;
	}
	return finish(&step);
}
