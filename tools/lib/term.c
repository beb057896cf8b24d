// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* One term between the slashes, and its value as a number or a label. */
#include <inttypes.h>

#include "internal.h"

/* perf reads a longer run of hexadecimal digits as a name, leading zeros or not. */
#define MAX_HEX_DIGITS 16

/* A value runs to the next comma that is outside quotes. */
static struct substring take_value(struct substring *rest)
{
	const char *end = rest->text + rest->length, *from, *comma;
	struct substring value;

	substring_skip_space(rest);
	from = rest->text;
	if (rest->length && (*from == '\'' || *from == '"'))
		from = memchr(from + 1, *from, rest->length - 1) ?: from;
	comma = memchr(from, ',', end - from) ?: end;
	value = substring_between(rest->text, comma);
	substring_advance(rest, value.length);
	return value.length ? cspmu__trim(value) : value;
}

/* Take "name" or "name=value", and check that a comma or the end follows. */
int cspmu__take_term(struct context *context, struct substring *rest, struct term *term)
{
	term->name = cspmu__take_name(rest, NAME_IN_TERM);
	term->whole = term->name;
	term->value = NOWHERE;
	if (!term->name.length && rest->length && *rest->text == '@')
		return cspmu__fail(
			context, (struct substring){ rest->text, 1 }, CSPMU_ERROR_SYNTAX,
			"@ names a sink for trace, and these events only count; leave it out");
	if (!term->name.length)
		return cspmu__fail_expected(context, *rest, "an event or a field");
	if (substring_take(rest, '=')) {
		term->value = take_value(rest);
		term->whole =
			substring_between(term->name.text, term->value.text + term->value.length);
		if (!term->value.length)
			return cspmu__fail(context, term->whole, CSPMU_ERROR_SYNTAX,
					   "a value must follow %.*s=", SHOWN(term->name));
	}
	if (rest->length && *rest->text != ',')
		return cspmu__fail_expected(context, *rest, "a comma, \"=\" or the closing slash");
	return 0;
}

/* @field is NULL for a whole word. */
int cspmu__fail_too_big(struct context *context, const struct cspmu_pmu *pmu,
			struct substring place, struct substring shown, const struct field *field)
{
	uint64_t max = field ? field->public.max : UINT64_MAX;
	int width = __builtin_popcountll(max);

	cspmu__fail(context, place, CSPMU_ERROR_VALUE, "%.*s does not fit: ", SHOWN(shown));
	if (field)
		cspmu__append(context->error, "%s has %d bit%s on %s, so ", field->public.name,
			      width, width == 1 ? "" : "s", pmu->name);
	cspmu__append(context->error, "the largest value is 0x%" PRIx64 " (%" PRIu64 ")", max, max);
	return -1;
}

static bool is_number(struct substring text, unsigned int base, uint64_t *value)
{
	return !cspmu__take_number(&text, base, value) && !text.length;
}

static int fail_operator(struct context *context, const struct term *term, uint64_t max)
{
	struct substring operand =
		cspmu__trim((struct substring){ term->value.text + 1, term->value.length - 1 });
	bool negative = *term->value.text == '-';
	uint64_t value;

	cspmu__fail(
		context, term->value, CSPMU_ERROR_VALUE,
		"%.*s: a value cannot be %s, and perf would silently drop the \"%c\" and use %.*s",
		SHOWN(term->whole), negative ? "negative" : "inverted", *term->value.text,
		SHOWN(operand));
	if (is_number(operand, 10, &value))
		cspmu__append(context->error, "; write %.*s=0x%" PRIx64, SHOWN(term->name),
			      (negative ? -value : ~value) & max);
	return -1;
}

static int fail_not_number(struct context *context, const struct term *term,
			   const struct field *field)
{
	struct substring text = term->value;
	struct context quiet = {};
	int64_t segment;
	uint64_t value;
	uint16_t bdf;

	if (*text.text == '-' || *text.text == '~')
		return fail_operator(context, term, field ? field->public.max : UINT64_MAX);
	cspmu__fail(context, text, CSPMU_ERROR_VALUE,
		    "%.*s takes one number, in decimal or as 0x..., and \"%.*s\" is not one",
		    SHOWN(term->name), SHOWN(text));
	if (is_number(text, 16, &value))
		cspmu__append(context->error, "; did you mean 0x%" PRIx64 "?", value);
	else if (has_role(field, CSPMU_ROLE_DEVICE) &&
		 !cspmu__parse_bdf(&quiet, text, &segment, &bdf))
		cspmu__append(context->error, "; write bdf=%.*s", SHOWN(text));
	else if (has_role(field, CSPMU_ROLE_PORTS) && !cspmu__parse_ports(&quiet, text, &value))
		cspmu__append(context->error, "; write ports=%.*s", SHOWN(text));
	return -1;
}

/* Whether decimal @digits look like what lspci prints, in hexadecimal, for such a field. */
static bool looks_hexadecimal(const struct field *field, struct substring digits)
{
	if (has_role(field, CSPMU_ROLE_DEVICE))
		return digits.length == strlen("8100");
	return has_role(field, CSPMU_ROLE_WINDOW_BASE) && digits.length > strlen("000") &&
	       !memcmp(digits.text + digits.length - strlen("000"), "000", strlen("000"));
}

/* The value of @term for @field, or with NULL for a whole word. */
int cspmu__term_number(struct context *context, const struct cspmu_pmu *pmu,
		       const struct term *term, const struct field *field, uint64_t *value)
{
	struct substring rest = term->value, digits;
	enum number_fault fault;

	substring_take(&rest, '+');
	digits = rest;
	fault = cspmu__take_number(&rest, 10, value);
	if (fault == NUMBER_NONE || rest.length)
		return fail_not_number(context, term, field);
	if (fault == NUMBER_TOO_BIG || (field && *value > field->public.max))
		return cspmu__fail_too_big(context, pmu, term->value, term->whole, field);
	if (substring_starts(digits, "0x")) {
		if (digits.length > strlen("0x") + MAX_HEX_DIGITS)
			return cspmu__fail(
				context, digits, CSPMU_ERROR_VALUE,
				"perf takes at most 16 hexadecimal digits; write 0x%" PRIx64,
				*value);
	} else if ((*digits.text == '0' && *value > 7) || looks_hexadecimal(field, digits)) {
		cspmu__warn(context, digits,
			    "%.*s is decimal %" PRIu64 ", as in perf; hexadecimal needs 0x",
			    SHOWN(digits), *value);
	}
	return 0;
}

/* Whether perf takes @label after name= without quotes. */
bool cspmu__is_bare_label(struct substring label)
{
	struct substring rest = label;
	uint64_t value;

	if (cspmu__take_name(&rest, NAME_IN_TERM).length != label.length)
		return false;
	rest = label;
	return cspmu__take_number(&rest, 10, &value) == NUMBER_NONE || rest.length;
}

/* The value of name=, less its quotes. Only what perf takes is taken, so that it can be passed on. */
int cspmu__term_label(struct context *context, const struct term *term, struct substring *label)
{
	struct substring text = term->value, rest;
	bool quoted;

	if (!text.text)
		return cspmu__fail(context, term->whole, CSPMU_ERROR_SYNTAX,
				   "%.*s needs a value, as in %.*s=dma_reads", SHOWN(term->name),
				   SHOWN(term->name));
	quoted = text.length > 2 && (*text.text == '\'' || *text.text == '"') &&
		 text.text[text.length - 1] == *text.text;
	if (quoted)
		text = (struct substring){ text.text + 1, text.length - 2 };
	rest = text;
	if (cspmu__take_name(&rest, quoted ? NAME_QUOTED : NAME_IN_TERM).length != text.length)
		return cspmu__fail(
			context, term->value, CSPMU_ERROR_SYNTAX,
			"perf would not take this name: start it with a letter, digit or _, and go on with those or . - : (and , = within single quotes)");
	if (!quoted && !cspmu__is_bare_label(text))
		return cspmu__fail(context, text, CSPMU_ERROR_SYNTAX,
				   "a name that is a number needs single quotes: '%.*s'",
				   SHOWN(text));
	*label = text;
	return 0;
}
