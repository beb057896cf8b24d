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

/* One term on its way to being resolved. */
struct resolver {
	struct context *context;
	struct cspmu_pmu *pmu;
	struct resolved_terms *resolved;
	struct term term;
};

/* perf's own terms, other than configN. They hide any field of the same name. */
static enum keyword find_keyword(struct substring name)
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
static bool is_raw_code(struct substring name, uint64_t *code)
{
	return substring_take(&name, 'r') &&
	       name.length <= (substring_starts(name, "0x") ? 18 : 16) &&
	       !cspmu__take_number(&name, 16, code) && !name.length;
}

/* Whether perf would take @name, from sysfs, as that name: alone if @bare, else before "=". */
bool cspmu__is_plain_name(const char *name, bool bare)
{
	struct substring part = substring_of(name);
	uint64_t code;

	return cspmu__is_bare_label(part) && !find_keyword(part) && cspmu__word_number(part) < 0 &&
	       !(bare && is_raw_code(part, &code));
}

static int add_keyword(struct resolver *resolver, enum keyword keyword)
{
	const struct term *term = &resolver->term;
	struct substring label = NOWHERE;
	uint64_t value;

	if (resolver->resolved->defining)
		return 0;
	switch (keyword) {
	case KEYWORD_LABEL:
	case KEYWORD_OTHER_LABEL:
		if (cspmu__term_label(resolver->context, term, &label))
			return -1;
		if (keyword == KEYWORD_LABEL && !resolver->resolved->label.text)
			resolver->resolved->label = label;
		return 0;
	case KEYWORD_IDLE:
		if (term->value.text &&
		    cspmu__term_number(resolver->context, resolver->pmu, term, NULL, &value))
			return -1;
		cspmu__warn(resolver->context, term->whole,
			    "%.*s does not change what is counted, and is left out",
			    SHOWN(term->name));
		return 0;
	case KEYWORD_CPU:
		return cspmu__fail(
			resolver->context, term->whole, CSPMU_ERROR_SYNTAX,
			"the CPU is not part of an event's attribute; leave it out, and open the event on the PMU's cpumask");
	default:
		return cspmu__fail(
			resolver->context, term->whole, CSPMU_ERROR_SYNTAX,
			"%.*s is for sampling, and these events only count; leave it out",
			SHOWN(term->name));
	}
}

static void set_raw(struct resolver *resolver, int word, uint64_t value)
{
	struct term_bits *sum = &resolver->resolved->sum;

	if (sum->has_raw[word] && sum->raw[word] != value)
		cspmu__warn(resolver->context, resolver->term.whole,
			    "%s is given twice; as in perf, only the last is used",
			    cspmu__word_names[word]);
	sum->raw[word] = value;
	sum->has_raw[word] = true;
	resolver->resolved->raw_place[word] = resolver->term.whole;
}

static int add_word(struct resolver *resolver, int word)
{
	uint64_t value = 1;

	if (!resolver->term.value.text)
		cspmu__warn(resolver->context, resolver->term.whole,
			    "%s without a value is 1, as in perf", cspmu__word_names[word]);
	else if (cspmu__term_number(resolver->context, resolver->pmu, &resolver->term, NULL,
				    &value))
		return -1;
	set_raw(resolver, word, value);
	return 0;
}

/* OR @value into the @bits of a word. If @exact, they must end up as just that. */
static int merge(struct resolver *resolver, unsigned int word, uint64_t bits, uint64_t value,
		 bool exact)
{
	struct resolved_terms *resolved = resolver->resolved;
	uint64_t clash = (resolved->sum.value[word] ^ value) & bits & resolved->sum.touched[word];

	if (clash && (exact || (clash & resolved->exact[word])))
		return cspmu__fail(
			resolver->context, resolver->term.whole, CSPMU_ERROR_CONFLICT,
			"%.*s disagrees with an earlier term; an event has one such filter, so write an event for each",
			SHOWN(resolver->term.whole));
	if (clash)
		cspmu__warn(
			resolver->context, resolver->term.whole,
			"%.*s does not replace what an earlier term gave the same field: as in perf, the two are ORed",
			SHOWN(resolver->term.whole));
	resolved->sum.value[word] |= value;
	resolved->sum.touched[word] |= bits;
	if (exact)
		resolved->exact[word] |= bits;
	return 0;
}

/* A PMU with over 64 fields shares these bits, which can only make the check of needs laxer. */
static uint64_t field_bit(const struct resolver *resolver, const struct field *field)
{
	return UINT64_C(1) << (field - resolver->pmu->fields) % 64;
}

static int set_field(struct resolver *resolver, const struct field *field, uint64_t value,
		     bool exact)
{
	if (value > field->public.max)
		return cspmu__fail_too_big(resolver->context, resolver->pmu, resolver->term.value,
					   resolver->term.whole, field);
	resolver->resolved->given |= field_bit(resolver, field);
	if (field->model)
		resolver->resolved->place[field->model->role] = resolver->term.whole;
	return merge(resolver, field->public.word, field->public.bits, cspmu__pack(field, value),
		     exact);
}

static int add_named(struct resolver *resolver, struct named_event *event, struct substring name)
{
	struct resolved_terms *resolved = resolver->resolved;

	if (resolved->named.text)
		return cspmu__fail(
			resolver->context, name, CSPMU_ERROR_CONFLICT,
			"%.*s and %.*s are both events, and a counter takes one; write %s/%.*s/,%s/%.*s/",
			SHOWN(resolved->named), SHOWN(name), resolver->pmu->name,
			SHOWN(resolved->named), resolver->pmu->name, SHOWN(name));
	if (cspmu__define_event(resolver->context, resolver->pmu, event))
		return -1;
	resolved->named = name;
	resolved->sum.needs = event->sum->needs;
	resolved->place[CSPMU_ROLE_EVENT] = resolver->term.whole;
	for (int word = 0; word < CSPMU_WORDS; word++) {
		const struct term_bits *sum = event->sum;

		if (sum->has_raw[word])
			set_raw(resolver, word, sum->raw[word]);
		if (sum->touched[word] &&
		    merge(resolver, word, sum->touched[word], sum->value[word], false))
			return -1;
	}
	return 0;
}

static struct named_event *find_named(const struct resolver *resolver, struct substring name)
{
	return resolver->resolved->defining ? NULL : cspmu__find_event(resolver->pmu, name);
}

static int add_bdf(struct resolver *resolver)
{
	const struct field *const *role = resolver->pmu->role;
	int64_t segment;
	uint16_t bdf;

	if (cspmu__parse_bdf(resolver->context, resolver->term.value, &segment, &bdf))
		return -1;
	if (segment >= 0)
		cspmu__warn(
			resolver->context, resolver->term.value,
			"the filter does not hold the segment %04" PRIx64
			": each PMU counts %02x:%02x.%x behind its own root complex, so name the PMU that serves the device",
			segment, bdf >> 8, bdf >> 3 & 0x1f, bdf & 7);
	return set_field(resolver, role[CSPMU_ROLE_DEVICE], bdf, true) ?:
		       set_field(resolver, role[CSPMU_ROLE_DEVICE_ENABLE], 1, true);
}

static int add_ports(struct resolver *resolver)
{
	const struct field *field = resolver->pmu->role[CSPMU_ROLE_PORTS];
	uint64_t mask;

	if (cspmu__parse_ports(resolver->context, resolver->term.value, &mask)) {
		if (resolver->context->code != CSPMU_ERROR_NO_NAME)
			return -1;
	} else if (mask <= field->public.max) {
		return set_field(resolver, field, mask, false);
	}
	return cspmu__fail(resolver->context, resolver->term.value, CSPMU_ERROR_VALUE,
			   "%.*s does not fit: %s on %s has ports 0-%d",
			   SHOWN(resolver->term.whole), field->public.name, resolver->pmu->name,
			   __builtin_popcountll(field->public.max) - 1);
}

static int add_range(struct resolver *resolver)
{
	const struct field *const *role = resolver->pmu->role;
	uint64_t base, mask;

	if (cspmu__parse_range(resolver->context, resolver->term.value, &base, &mask) ||
	    set_field(resolver, role[CSPMU_ROLE_WINDOW_BASE], base, true) ||
	    set_field(resolver, role[CSPMU_ROLE_WINDOW_MASK], mask, true))
		return -1;
	return set_field(resolver, role[CSPMU_ROLE_WINDOW_ENABLE], 1, true);
}

static const struct shorthand {
	const char *name;
	const char *example;
	const char *filter;
	enum cspmu_role first, last;
	int (*add)(struct resolver *resolver);
} shorthands[] = {
	{ "bdf", "81:00.0", "device", CSPMU_ROLE_DEVICE, CSPMU_ROLE_DEVICE_ENABLE, add_bdf },
	{ "ports", "0-2+5", "port", CSPMU_ROLE_PORTS, CSPMU_ROLE_PORTS, add_ports },
	{ "range", "0x4000000000+16M", "address", CSPMU_ROLE_WINDOW_BASE, CSPMU_ROLE_WINDOW_ENABLE,
	  add_range },
};

static int fail_no_filter(struct resolver *resolver, const struct shorthand *shorthand)
{
	const struct cspmu_model *own = resolver->pmu->model;
	size_t found = 0;

	if (own && cspmu_model_role(own, shorthand->first))
		return cspmu__fail(
			resolver->context, resolver->term.name, CSPMU_ERROR_NO_NAME,
			"the running driver does not publish the %s filter of %s, so it cannot take %s=; cspmu's driver does",
			shorthand->filter, resolver->pmu->name, shorthand->name);
	cspmu__fail(resolver->context, resolver->term.name, CSPMU_ERROR_NO_NAME,
		    "%s has no %s filter, so it cannot take %s=", resolver->pmu->name,
		    shorthand->filter, shorthand->name);
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++)
		for (const struct cspmu_model *model = (*chip)->models; model->name; model++)
			if (cspmu_model_role(model, shorthand->first))
				cspmu__append(resolver->context->error, "%s %s on %s",
					      found++ ? "," : "; that belongs to", model->name,
					      (*chip)->title);
	return -1;
}

static int add_shorthand(struct resolver *resolver, const struct shorthand *shorthand)
{
	for (enum cspmu_role role = shorthand->first; role <= shorthand->last; role++)
		if (!resolver->pmu->role[role])
			return fail_no_filter(resolver, shorthand);
	if (!resolver->term.value.text)
		return cspmu__fail(resolver->context, resolver->term.whole, CSPMU_ERROR_VALUE,
				   "%s needs a value, as in %s=%s", shorthand->name,
				   shorthand->name, shorthand->example);
	return shorthand->add(resolver);
}

static int add_unknown(struct resolver *resolver)
{
	const struct term *term = &resolver->term;

	for (size_t i = 0; !resolver->resolved->defining && i < COUNT_OF(shorthands); i++)
		if (cspmu__equal(term->name, shorthands[i].name))
			return add_shorthand(resolver, &shorthands[i]);
	if (find_named(resolver, term->name))
		return cspmu__fail(resolver->context, term->whole, CSPMU_ERROR_VALUE,
				   "%.*s is an event and takes no value; write it alone",
				   SHOWN(term->name));
	if (is_digit(*term->name.text) && !term->value.text)
		return cspmu__fail(
			resolver->context, term->name, CSPMU_ERROR_NO_NAME,
			"%.*s is no event or field; a number needs its field, as in event=0x1, and ports are joined with +, as in ports=0-2+5",
			SHOWN(term->name));
	return cspmu__fail_no_name(resolver->context, resolver->pmu, term->name, term->name,
				   !term->value.text && !resolver->resolved->defining);
}

static int add_bare(struct resolver *resolver, const struct field *field)
{
	struct substring name = resolver->term.name;
	struct named_event *event = field ? NULL : find_named(resolver, name);
	uint64_t code;

	if (event)
		return add_named(resolver, event, name);
	if (is_raw_code(name, &code)) {
		/* "rd" and "read" are such codes. */
		if (strcspn(name.text, "0123456789") >= name.length)
			cspmu__warn(
				resolver->context, name,
				"%.*s is not a named event: as in perf, it means config=0x%" PRIx64,
				SHOWN(name), code);
		set_raw(resolver, 0, code);
		return 0;
	}
	if (!field)
		return add_unknown(resolver);
	if (field->public.max > 1)
		return cspmu__fail(resolver->context, name, CSPMU_ERROR_VALUE,
				   "%s needs a value from 0 to 0x%" PRIx64
				   "; only a field of one bit can stand alone",
				   field->public.name, field->public.max);
	return set_field(resolver, field, 1, false);
}

static int add_assignment(struct resolver *resolver, const struct field *field)
{
	const struct term *term = &resolver->term;
	struct substring text = term->value;
	uint64_t value;

	if (cspmu__equal(term->name, "event")) {
		struct named_event *event = find_named(resolver, text);

		if (event)
			return add_named(resolver, event, text);
		if (fold(*text.text) >= 'g' && fold(*text.text) <= 'z')
			return cspmu__fail_no_name(resolver->context, resolver->pmu, text, text,
						   true);
	}
	if (!field)
		return add_unknown(resolver);
	if (resolver->resolved->defining && cspmu__equal(text, "?")) {
		resolver->resolved->sum.needs |= field_bit(resolver, field);
		return 0;
	}
	return cspmu__term_number(resolver->context, resolver->pmu, term, field, &value) ?:
		       set_field(resolver, field, value, false);
}

static int add_term(struct resolver *resolver)
{
	struct substring name = resolver->term.name;
	const struct field *field = cspmu__find_field(resolver->pmu, name);

	if (!field || !field->plain) {
		enum keyword keyword = find_keyword(name);
		int word = cspmu__word_number(name);

		if (word >= 0)
			return add_word(resolver, word);
		if (keyword)
			return add_keyword(resolver, keyword);
	}
	return resolver->term.value.text ? add_assignment(resolver, field) :
					   add_bare(resolver, field);
}

static int finish(struct resolver *resolver)
{
	const struct resolved_terms *resolved = resolver->resolved;
	const struct term_bits *sum = &resolved->sum;
	uint64_t missing = resolved->defining ? 0 : sum->needs & ~resolved->given, overlap = 0;

	for (int word = 0; word < CSPMU_WORDS; word++)
		overlap |= sum->raw[word] & sum->touched[word];
	for (size_t i = 0; (missing || overlap) && i < resolver->pmu->field_count; i++) {
		const struct cspmu_field *field = &resolver->pmu->fields[i].public;
		unsigned int word = field->word;
		uint64_t extra = sum->raw[word] & ~sum->value[word] & field->bits;

		if (missing & field_bit(resolver, &resolver->pmu->fields[i]))
			return cspmu__fail(resolver->context, resolved->named, CSPMU_ERROR_VALUE,
					   "%.*s needs a value for %s", SHOWN(resolved->named),
					   field->name);
		if (extra & resolved->exact[word])
			return cspmu__fail(
				resolver->context, resolved->raw_place[word], CSPMU_ERROR_CONFLICT,
				"%.*s would change %s, which another term gives; drop one",
				SHOWN(resolved->raw_place[word]), field->name);
		if (extra & sum->touched[word])
			cspmu__warn(
				resolver->context, resolved->raw_place[word],
				"%.*s and another term both give %s: as in perf, the two are ORed",
				SHOWN(resolved->raw_place[word]), field->name);
	}
	return 0;
}

/**
 * cspmu__resolve_terms() - resolve an event's terms for a PMU
 * @context: the call
 * @pmu: the PMU, which must have its fields
 * @terms: what is between the slashes
 * @named: a named event that stood in the PMU's place, or NOWHERE
 * @resolved: zeroed, but for @resolved->defining; receives the result
 */
int cspmu__resolve_terms(struct context *context, struct cspmu_pmu *pmu, struct substring terms,
			 struct substring named, struct resolved_terms *resolved)
{
	struct resolver resolver = { .context = context, .pmu = pmu, .resolved = resolved };

	substring_skip_space(&terms);
	for (bool more = terms.length; more; more = substring_take(&terms, ','))
		if (cspmu__take_term(context, &terms, &resolver.term) || add_term(&resolver))
			return -1;
	if (named.text) {
		resolver.term = (struct term){ .whole = named, .name = named };
		if (add_term(&resolver))
			return -1;
	}
	return finish(&resolver);
}
