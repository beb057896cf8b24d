// SPDX-License-Identifier: GPL-2.0-only
/* Bytes a second, as people type them. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rate.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define PREFIXES "kmgt"
/* A smaller number without a unit is more likely to mean GB/s or MB/s than bytes a second. */
#define LEAST_BARE_RATE 1e8
#define MOST_RATE 1e15

bool take_any_word(const char **text, const char *const *words)
{
	for (; *words; words++) {
		if (!strncasecmp(*text, *words, strlen(*words))) {
			*text += strlen(*words);
			return true;
		}
	}
	return false;
}

double rate_take_unit(const char **text)
{
	const char *next = *text + strspn(*text, RATE_SEPARATORS);
	const char *prefix = *next ? strchr(PREFIXES, tolower((unsigned char)*next)) : NULL;
	double unit = 1;

	if (prefix) {
		bool capital = isupper((unsigned char)*next++);

		unit = __builtin_powi(TAKE_WORD(&next, "i") ? 1024 : 1000, prefix - PREFIXES + 1);
		/* Gb is gigabits, while gb is gigabytes typed without the shift key. */
		if (capital && *next == 'b' && strncmp(next, "byte", 4))
			return 0;
	}
	if (!TAKE_WORD(&next, "bytes", "byte", "b") && !prefix)
		return 0;
	TAKE_WORD(&next, "/second", "/sec", "/s", " / s", "ps");
	if (*next && !strchr(RATE_SEPARATORS, *next))
		return 0;
	*text = next;
	return unit;
}

const char *rate_take(const char **text, uint64_t *rate)
{
	const char *mark = *text + strspn(*text, DIGITS);
	size_t decimals = *mark == '.' || *mark == ',' ? strspn(mark + 1, DIGITS) : 0;
	char *number = xstrndup(*text, strspn(*text, DIGITS ".,eE+")), *end;
	double value, unit;

	if (decimals)
		number[mark - *text] = '.';
	value = strtod(number, &end);
	*text += end - number;
	free(number);
	if (!(value > 0))
		return "a rate is a number above 0";
	unit = rate_take_unit(text);
	if (decimals == 3 && (*mark == ',' || unit < 1e9))
		return "the mark in the number could mean thousands or decimals; leave it out, or write GB/s with a point";
	if (!unit && (value < LEAST_BARE_RATE || isalpha((unsigned char)**text)))
		return "it needs a unit of bytes, such as GB/s or MB/s";
	value *= unit ?: 1;
	if (value < 1 || value > MOST_RATE)
		return "the rate must be from 1 B/s to 1000 TB/s";
	*rate = llround(value);
	return NULL;
}

const char *parse_rate(const char *text, uint64_t *rate)
{
	const char *fault;

	text += strspn(text, BLANKS);
	fault = rate_take(&text, rate);
	return fault ?: text[strspn(text, BLANKS)] ? "something follows the rate" : NULL;
}
