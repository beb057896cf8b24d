// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The characters of an event string: white space, names and numbers. */
#include "internal.h"

/* The character at @text and its size in bytes, or 0 if it is not UTF-8. */
static size_t decode(struct substring text, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t first = text.text[0];
	size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;

	*character = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first > 0xf4 || size > text.length)
		return 0;
	*character = first & (0x7f >> size);
	for (size_t i = 1; i < size; i++) {
		if ((text.text[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (text.text[i] & 0x3f);
	}
	return *character >= least[size] ? size : 0;
}

/* Text pasted from a web page or saved by an editor brings the ones above ASCII. */
static bool is_space(uint32_t c)
{
	return c == ' ' || (c >= '\t' && c <= '\r') || c == 0xa0 || (c >= 0x2000 && c <= 0x200f) ||
	       c == 0x202f || c == 0x2060 || c == 0x3000 || c == 0xfeff;
}

/* Whether eight bytes are all graphic ASCII: none borrows below '!' or carries above '~'. */
static bool are_graphic(const char *text)
{
	const uint64_t each = 0x0101010101010101;
	uint64_t bytes;

	memcpy(&bytes, text, sizeof(bytes));
	return !((bytes | (bytes - '!' * each) | (bytes + each)) & 0x80 * each);
}

static int fail_character(struct context *context, struct substring rest)
{
	uint32_t c;
	struct substring place = { rest.text, decode(rest, &c) };

	if (!place.length)
		return cspmu__fail(context, place, CSPMU_ERROR_SYNTAX,
				   "the byte 0x%02x is not ASCII or UTF-8%s", (uint8_t)*rest.text,
				   (uint8_t)*rest.text >= 0x91 && (uint8_t)*rest.text <= 0x94 ?
					   "; in Windows-1252 it is a typographic quote" :
					   "");
	if ((c >= 0x2018 && c <= 0x201f) || c == 0xab || c == 0xbb || c == 0x2032 || c == 0x2033)
		return cspmu__fail(
			context, place, CSPMU_ERROR_SYNTAX,
			"%.*s is a typographic quote, which a word processor or web page put there; remove it or type a straight one",
			SHOWN(place));
	if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212)
		return cspmu__fail(context, place, CSPMU_ERROR_SYNTAX,
				   "%.*s is a typographic dash; type - instead", SHOWN(place));
	return cspmu__fail(context, place, CSPMU_ERROR_SYNTAX,
			   "the character U+%04X cannot be part of an event; use plain ASCII", c);
}

/**
 * cspmu__check_input() - check the length and the characters of the context's text
 * @context: the call
 * @input: receives the text, less the white space and the straight quotes around it
 *
 * Afterwards every byte that is not graphic ASCII is known to be part of white space.
 */
int cspmu__check_input(struct context *context, struct substring *input)
{
	struct substring rest = { context->text, strnlen(context->text, CSPMU_MAX_INPUT + 1) };
	uint32_t c;
	size_t size;

	if (rest.length > CSPMU_MAX_INPUT)
		return cspmu__fail(context, NOWHERE, CSPMU_ERROR_LIMIT,
				   "the string is too long: the limit is 64 KiB (%d bytes)",
				   CSPMU_MAX_INPUT);
	for (*input = rest; rest.length; substring_advance(&rest, size)) {
		size = rest.length >= 8 && are_graphic(rest.text) ? 8 : is_graphic(*rest.text);
		if (size)
			continue;
		size = decode(rest, &c);
		if (!size || !is_space(c))
			return fail_character(context, rest);
	}
	*input = cspmu__trim(*input);
	if (input->length >= 2 && (*input->text == '"' || *input->text == '\'') &&
	    input->text[input->length - 1] == *input->text)
		*input = cspmu__trim((struct substring){ input->text + 1, input->length - 2 });
	return 0;
}

struct substring cspmu__trim(struct substring part)
{
	substring_skip_space(&part);
	while (part.length && !is_graphic(part.text[part.length - 1]))
		part.length--;
	return part;
}

/* The narrowest kind of name in which perf allows each character. */
static const uint8_t name_kinds[256] = {
	['a' ... 'z'] = NAME_START, ['A' ... 'Z'] = NAME_START, ['0' ... '9'] = NAME_START,
	['_'] = NAME_START,	    ['*'] = NAME_START,		['?'] = NAME_START,
	['['] = NAME_START,	    [']'] = NAME_START,		['.'] = NAME_PLAIN,
	['!'] = NAME_PLAIN,	    ['-'] = NAME_PLAIN,		[':'] = NAME_IN_TERM,
	[','] = NAME_QUOTED,	    ['='] = NAME_QUOTED,
};

/* Take what perf takes as a name of that kind. It may be empty. */
struct substring cspmu__take_name(struct substring *rest, enum name_kind kind)
{
	struct substring name;

	substring_skip_space(rest);
	name = (struct substring){ rest->text, 0 };
	if (rest->length && name_kinds[(uint8_t)*name.text] == NAME_START)
		while (name.length < rest->length &&
		       name_kinds[(uint8_t)name.text[name.length]] >= kind)
			name.length++;
	substring_advance(rest, name.length);
	return name;
}

/* Take digits in @base, which "0x" changes to 16. A leading zero does not mean octal. */
enum number_fault cspmu__take_number(struct substring *rest, unsigned int base, uint64_t *value)
{
	enum number_fault fault = NUMBER_NONE;

	substring_skip_space(rest);
	if (rest->length > 2 && substring_starts(*rest, "0x") && hex_digit(rest->text[2]) >= 0) {
		substring_advance(rest, 2);
		base = 16;
	}
	for (*value = 0; rest->length; substring_advance(rest, 1)) {
		unsigned int digit = hex_digit(*rest->text);

		if (digit >= base)
			break;
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			fault = NUMBER_TOO_BIG;
		else if (fault == NUMBER_NONE)
			fault = NUMBER_OK;
	}
	return fault;
}

int cspmu__fail_expected(struct context *context, struct substring rest, const char *what)
{
	struct substring found = cspmu__take_name(&rest, NAME_PLAIN);

	if (!found.length && !rest.length)
		return cspmu__fail(context, found, CSPMU_ERROR_SYNTAX, "expected %s here", what);
	found.length = found.length ?: 1;
	return cspmu__fail(context, found, CSPMU_ERROR_SYNTAX, "expected %s, not \"%.*s\"", what,
			   SHOWN(found));
}

bool cspmu__equal(struct substring part, const char *name)
{
	if (!strncmp(part.text, name, part.length))
		return !name[part.length];
	for (size_t i = 0; i < part.length; i++)
		if (part.text[i] != name[i] && fold(part.text[i]) != fold(name[i]))
			return false;
	return !name[part.length];
}

/*
 * The same for either letter case. Sibling names share a long prefix, so the length and the end tell
 * most of them apart.
 */
uint32_t cspmu__hash(struct substring part)
{
	uint64_t end = 0;

	if (part.length >= sizeof(end))
		memcpy(&end, part.text + part.length - sizeof(end), sizeof(end));
	for (size_t i = 0; part.length < sizeof(end) && i < part.length; i++)
		end = end << 8 | (uint8_t)part.text[i];
	return ((end | 0x2020202020202020) * 0x9e3779b97f4a7c15 >> 32) + part.length;
}
