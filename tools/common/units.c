// SPDX-License-Identifier: GPL-2.0-only
/* Clocks, and durations and counts as people type them. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "message.h"
#include "units.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789."

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static uint64_t unit_ns(const char *name, size_t length)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "\xc2\xb5s", NS_PER_US }, /* the micro sign */
		{ "\xce\xbcs", NS_PER_US }, /* the Greek letter */
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "sec", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{ "d", 86400 * NS_PER_S },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strlen(units[i].name) == length && !strncasecmp(units[i].name, name, length))
			return units[i].ns;
	return 0;
}

/**
 * parse_duration() - read "250", "1s", "0.5 s", "2min" or "1m30s"
 * @text: a decimal number alone, or numbers with ever smaller units: d, h, m, s, ms, us and ns
 * @bare_unit_ns: the unit of a number that stands alone
 * @ns: the result
 *
 * Return: false if @text is anything else, such as "1m30", or too long a time for 63 bits.
 */
bool parse_duration(const char *text, uint64_t bare_unit_ns, uint64_t *ns)
{
	uint64_t larger = UINT64_MAX;
	double total = 0;

	text += strspn(text, BLANKS);
	do {
		size_t digits = strspn(text, DIGITS);
		const char *unit = text + digits + strspn(text + digits, BLANKS);
		size_t length = strcspn(unit, BLANKS DIGITS);
		bool alone = !*unit && larger == UINT64_MAX;
		uint64_t scale = alone ? bare_unit_ns : unit_ns(unit, length);
		char *end;

		total += strtod(text, &end) * scale;
		if (!digits || end != text + digits || !scale || scale >= larger || total >= 0x1p63)
			return false;
		larger = scale;
		text = unit + length + strspn(unit + length, BLANKS);
	} while (*text);
	*ns = llround(total);
	return true;
}

/**
 * fail_duration() - say how to write a time that parse_duration() has refused
 * @option: the option that it was given to
 * @text: the time
 * @bare_unit: what a number without a unit means, such as "seconds"
 *
 * Return: EXIT_USAGE.
 */
int fail_duration(const char *option, const char *text, const char *bare_unit)
{
	return fail_usage(
		"%s takes a time such as 250ms, 1.5s or 1m30s, not \"%s\"; the units are d, h, m, s, ms, us and ns, largest first, and a bare number is %s",
		option, text, bare_unit);
}

/**
 * parse_count() - read a whole number from 0 up, with blanks around it or not
 * @text: the number, in decimal
 * @count: the result
 *
 * Return: false if @text is anything else, or too large.
 */
bool parse_count(const char *text, uint64_t *count)
{
	char *end;

	errno = 0;
	*count = strtoull(text, &end, 10);
	return end != text && !errno && !strchr(text, '-') && !end[strspn(end, BLANKS)];
}
