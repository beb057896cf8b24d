// SPDX-License-Identifier: GPL-2.0-only
/* Escaping for each output format. */
#include <string.h>

#include "message.h"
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
	static const char *const html[128] = {
		['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
	};

	if (code >= 128 || style == TEXT_TERMINAL)
		return NULL;
	return (style == TEXT_CSV ? csv : style == TEXT_HTML ? html : quoted)[code];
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

/**
 * text_write() - write text, escaped
 * @out: where to
 * @style: the format of @out
 * @text: any bytes
 */
void text_write(FILE *out, enum text_style style, const char *text)
{
	bool quote = style == TEXT_JSON || style == TEXT_LABEL;
	bool formula = false;

	if (style == TEXT_CSV) {
		char first = text[strspn(text, " ")];

		formula = first && strchr("=+-@", first);
		quote = formula || strpbrk(text, "\",; ");
	}
	if (quote)
		fputc('"', out);
	if (formula)
		fputc('\'', out);
	write_characters(out, style, text);
	if (quote)
		fputc('"', out);
}

/**
 * text_escape() - what text_write() would write
 * @style: the format
 * @text: any bytes
 *
 * Return: a string to free().
 */
char *text_escape(enum text_style style, const char *text)
{
	char *escaped;
	size_t size;
	FILE *out = open_memstream(&escaped, &size);

	if (out)
		text_write(out, style, text);
	if (!out || fclose(out))
		die("out of memory");
	return escaped;
}
