/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Parts of strings, and the smallest steps of reading one. */
#ifndef CSPMU_SPAN_H
#define CSPMU_SPAN_H

#include <stdbool.h>
#include <string.h>

/* Part of a string. One with a NULL text is absent. */
struct span {
	const char *text;
	size_t length;
};

#define NOWHERE ((struct span){ NULL, 0 })
/* The arguments for "%.*s", cut so that a long word cannot push the advice out of a message. */
#define SHOWN(span) (int)((span).length < 100 ? (span).length : 100), (span).text

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, end - start };
}

static inline void span_advance(struct span *span, size_t count)
{
	span->text += count;
	span->length -= count;
}

/* Unlike tolower(), this does not depend on the locale. */
static inline char fold(char c)
{
	return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
}

static inline int hex_digit(char c)
{
	c = fold(c);
	if (c >= '0' && c <= '9')
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_graphic(char c)
{
	return c > ' ' && c < 0x7f;
}

/* After cspmu__scan_input(), whatever is not graphic is white space. */
static inline void span_skip_space(struct span *rest)
{
	while (rest->length && !is_graphic(*rest->text))
		span_advance(rest, 1);
}

/* Skip white space, and then @c in either case if it is next. */
static inline bool span_take(struct span *rest, char c)
{
	span_skip_space(rest);
	if (!rest->length || fold(*rest->text) != c)
		return false;
	span_advance(rest, 1);
	return true;
}

static inline bool span_starts(struct span span, const char *prefix)
{
	for (size_t i = 0; prefix[i]; i++)
		if (i == span.length || fold(span.text[i]) != fold(prefix[i]))
			return false;
	return true;
}

/* Copy a span to a string in lower case, if it fits. */
static inline bool span_fold_into(char *to, size_t size, struct span from)
{
	if (from.length >= size)
		return false;
	for (size_t i = 0; i < from.length; i++)
		to[i] = fold(from.text[i]);
	to[from.length] = '\0';
	return true;
}

#endif
