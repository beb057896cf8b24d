// SPDX-License-Identifier: GPL-2.0-only
/* Escaping for each output format. */
#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "text.h"

/* The length of the UTF-8 character at @bytes, or 0 if there is none. Independent of the locale. */
static size_t decode(const unsigned char *bytes, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code > 0xf4)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* C0, C1, and the characters that break or reorder a line. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static const char *replacement(enum text_style style, uint32_t code)
{
	static const char *const quoted[128] = { ['"'] = "\\\"", ['\\'] = "\\\\" };
	static const char *const csv[128] = { ['"'] = "\"\"" };

	if (code >= 128 || style == TEXT_TERMINAL)
		return NULL;
	return (style == TEXT_CSV ? csv : quoted)[code];
}

static void write_characters(FILE *out, enum text_style style, const char *text)
{
	const char *backslash = replacement(style, '\\') ?: "\\";

	while (*text) {
		uint32_t code;
		size_t length = decode((const unsigned char *)text, &code);
		const char *instead = replacement(style, code);

		if (!length)
			fprintf(out, "%sx%02x", backslash, (unsigned char)*text++);
		else if (is_control(code) && style == TEXT_JSON)
			fprintf(out, "\\u%04x", code);
		else if (is_control(code))
			fprintf(out, code < 0x80 ? "%sx%02x" : "%su%04x", backslash, code);
		else if (instead)
			fputs(instead, out);
		else if (length == 1)
			putc_unlocked(*text, out);
		else
			fwrite(text, 1, length, out);
		text += length;
	}
}

static bool is_always_quoted(enum text_style style)
{
	return style == TEXT_JSON || style == TEXT_LABEL;
}

/* Whether a spreadsheet would run it. */
static bool is_formula(enum text_style style, const char *text)
{
	char first = style == TEXT_CSV ? text[strspn(text, " ")] : 0;

	return first && strchr("=+-@", first);
}

static bool needs_csv_quotes(enum text_style style, const char *text)
{
	return style == TEXT_CSV && (is_formula(style, text) || strpbrk(text, "\",; "));
}

void text_write(FILE *out, enum text_style style, const char *text)
{
	bool quote = is_always_quoted(style) || needs_csv_quotes(style, text);

	if (quote)
		fputc('"', out);
	if (is_formula(style, text))
		fputc('\'', out);
	write_characters(out, style, text);
	if (quote)
		fputc('"', out);
}

bool text_is_plain(enum text_style style, const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~')
		end++;
	for (const char *next = text; style != TEXT_TERMINAL && next < end; next++)
		if (replacement(style, *next))
			return false;
	return !*end && !needs_csv_quotes(style, text);
}

char *text_escape(enum text_style style, const char *text)
{
	size_t size = strlen(text) + sizeof("\"\"");
	const char *quote = is_always_quoted(style) ? "\"" : "";
	char *escaped;
	FILE *out;

	/* Opening a stream costs many times what a short text does. */
	if (text_is_plain(style, text)) {
		escaped = xreallocarray(NULL, size, 1);
		stpcpy(stpcpy(stpcpy(escaped, quote), text), quote);
		return escaped;
	}
	out = xopen_memstream(&escaped, &size);
	text_write(out, style, text);
	xclose_memstream(out);
	return escaped;
}

/* What we write is UTF-8 whatever the user's locale. Loading one is slow, so it waits for this. */
static int character_width(uint32_t code)
{
	static locale_t utf8;
	locale_t before;
	int width;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) ?: LC_GLOBAL_LOCALE;
	before = uselocale(utf8);
	width = wcwidth(code);
	uselocale(before);
	return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		uint32_t code;
		size_t length = decode((const unsigned char *)text, &code);

		width += length > 1 ? character_width(code) : 1;
		text += length ?: 1;
	}
	return width;
}
