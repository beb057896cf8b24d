// SPDX-License-Identifier: GPL-2.0-only
/* Durations as people type them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "units.h"

#define BLANKS " \t\r\n"

static uint64_t unit_ns(const char *name, size_t length)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "\xc2\xb5s", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "sec", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strlen(units[i].name) == length && !strncasecmp(units[i].name, name, length))
			return units[i].ns;
	return 0;
}

/**
 * parse_duration() - read "250", "1s", "0.5 s" or "2min"
 * @text: a decimal number and an optional unit: ns, us, ms, s, min or h
 * @bare_unit_ns: the unit of a number that has none
 * @ns: the result
 *
 * Return: false if @text is anything else, or too long a time for 63 bits.
 */
bool parse_duration(const char *text, uint64_t bare_unit_ns, uint64_t *ns)
{
	const char *number = text + strspn(text, BLANKS);
	size_t digits = strspn(number, "0123456789.");
	const char *unit = number + digits + strspn(number + digits, BLANKS);
	size_t length = strcspn(unit, BLANKS);
	uint64_t scale = length ? unit_ns(unit, length) : bare_unit_ns;
	char *end;
	double value = strtod(number, &end) * scale;

	if (!digits || end != number + digits || !scale || value >= 0x1p63 ||
	    unit[length + strspn(unit + length, BLANKS)])
		return false;
	*ns = llround(value);
	return true;
}
