// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parsing [REGION:]METRIC.FIGURE>LIMIT. A region's name can have any character, so the text is read
 * from its end: the last < or > is the operator, and the last colon before it ends the region.
 */
#include <string.h>
#include <strings.h>

#include "common/containers.h"
#include "common/message.h"
#include "common/rate.h"
#include "common/units.h"
#include "counts/condition.h"

#define BLANKS " \t\r\n"
#define EXAMPLE "'solve:dram_total.bytes>+5%'"

static const struct {
	const char *name;
	enum condition_figure figure;
} figures[] = {
	{ "bytes", FIGURE_BYTES },	{ "count", FIGURE_COUNT }, { "mean", FIGURE_MEAN },
	{ "p95", FIGURE_P95 },		{ "peak", FIGURE_PEAK },   { "duration", FIGURE_DURATION },
	{ "seconds", FIGURE_DURATION },
};

const char *without_blanks(const char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	for (length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
		length--;
	return intern_n(text, length);
}

static int refuse(const struct condition *condition, const char *why)
{
	return fail_usage("--fail-if '%s': %s", condition->text, why);
}

static int parse_subject(struct condition *condition, const char *subject)
{
	const char *colon = strrchr(subject, ':'), *dot, *figure;

	if (colon) {
		condition->region = intern_n(subject, colon - subject);
		subject = colon + 1;
	}
	if (colon && !*condition->region)
		return refuse(condition,
			      "no region precedes the colon; leave it out to mean the whole run");
	dot = strrchr(subject, '.');
	figure = without_blanks(dot ? dot + 1 : subject);
	if (dot)
		condition->metric = without_blanks(intern_n(subject, dot - subject));
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		condition->figure = figures[i].figure;
		if (!strcasecmp(figure, figures[i].name) &&
		    (dot || condition->figure == FIGURE_DURATION))
			return EXIT_DONE;
	}
	return refuse(
		condition,
		"compare the duration, or a metric's .bytes, .mean, .p95 or .peak, as in " EXAMPLE);
}

/* @text has no sign, and @unit is what follows its number. Return: whether the unit is known. */
static bool parse_amount(struct condition *condition, const char *text, const char *unit)
{
	const char *rest = unit;
	double bytes = rate_take_unit(&rest);
	uint64_t ns;

	if (!*unit || !strcmp(unit, "%")) {
		condition->unit = *unit ? LIMIT_PERCENT : LIMIT_NUMBER;
		return true;
	}
	/* "5m" is minutes for a duration, and "5M" megabytes for anything else. */
	if (bytes && !*rest && condition->figure != FIGURE_DURATION) {
		condition->unit = strchr(unit, '/') || strcasestr(unit, "ps") ? LIMIT_BYTES_PER_S :
										LIMIT_BYTES;
		condition->limit *= bytes;
		return true;
	}
	if (!parse_duration(text, 1, &ns))
		return false;
	condition->unit = LIMIT_NS;
	condition->limit = ns;
	return true;
}

static int parse_limit(struct condition *condition, const char *text)
{
	bool negative = *text == '-';
	size_t digits;
	char *end;

	condition->has_sign = negative || *text == '+';
	text = without_blanks(text + condition->has_sign);
	digits = strspn(text, "0123456789.");
	condition->limit = strtod(text, &end);
	if (strchr(text, ','))
		return refuse(
			condition,
			"a limit has no comma: write 1.5 or 1500, and repeat --fail-if for each expression");
	if (!digits || end != text + digits || !parse_amount(condition, text, without_blanks(end)))
		return refuse(
			condition,
			"the limit is neither a change such as +5%, +2GB or -100ms, nor a value such as 300GB/s or 1.5s, in a unit of that figure");
	if (condition->unit == LIMIT_PERCENT && !condition->has_sign && !condition->above)
		return refuse(
			condition,
			"a percentage is a change, and needs its sign: <-5% is a fall of more than 5%");
	if (negative)
		condition->limit = -condition->limit;
	return EXIT_DONE;
}

int condition_parse(struct condition *condition, const char *text)
{
	const char *sign = NULL;

	*condition = (struct condition){ .text = text };
	for (const char *at = text; (at = strpbrk(at, "<>")); at++)
		sign = at;
	if (!sign)
		return refuse(
			condition,
			"it has no > or <; put it in quotes, or the shell takes those: " EXAMPLE);
	condition->above = *sign == '>';
	condition->or_equal = sign[1] == '=';
	return parse_subject(condition, intern_n(text, sign - text)) ?:
		       parse_limit(condition, without_blanks(sign + 1 + condition->or_equal));
}
