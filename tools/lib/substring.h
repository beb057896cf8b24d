/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Parts of strings, and the smallest steps of reading one. */
#ifndef CSPMU_SUBSTRING_H
#define CSPMU_SUBSTRING_H

#include <stdbool.h>
#include <string.h>

/* Part of a string. One with a NULL text is absent. */
struct substring {
	const char *text;
	size_t length;
};

#define NOWHERE ((struct substring){ NULL, 0 })
/* The arguments for "%.*s", cut so that a long word cannot push the advice out of a message. */
#define SHOWN(part) (int)((part).length < 100 ? (part).length : 100), (part).text

static inline struct substring substring_of(const char *text)
{
	return (struct substring){ text, strlen(text) };
}

static inline struct substring substring_between(const char *start, const char *end)
{
	return (struct substring){ start, end - start };
}

static inline void substring_advance(struct substring *part, size_t count)
{
	part->text += count;
	part->length -= count;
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

/* After cspmu__check_input(), whatever is not graphic is white space. */
static inline void substring_skip_space(struct substring *rest)
{
	while (rest->length && !is_graphic(*rest->text))
		substring_advance(rest, 1);
}

/* Skip white space, and then @c in either case if it is next. */
static inline bool substring_take(struct substring *rest, char c)
{
	substring_skip_space(rest);
	if (!rest->length || fold(*rest->text) != c)
		return false;
	substring_advance(rest, 1);
	return true;
}

static inline bool substring_starts(struct substring part, const char *prefix)
{
	for (size_t i = 0; prefix[i]; i++)
		if (i == part.length || fold(part.text[i]) != fold(prefix[i]))
			return false;
	return true;
}

/* Copy a substring to a string in lower case, if it fits. */
static inline bool substring_fold_into(char *to, size_t size, struct substring from)
{
	if (from.length >= size)
		return false;
	for (size_t i = 0; i < from.length; i++)
		to[i] = fold(from.text[i]);
	to[from.length] = '\0';
	return true;
}

#endif
