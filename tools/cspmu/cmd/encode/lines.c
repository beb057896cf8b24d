// SPDX-License-Identifier: GPL-2.0-only
/* Reading one event a line, in bounded memory. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"
#include "cspmu.h"
#include "lines.h"

/* How far to look for the end of an overlong line before deciding that the input has no lines. */
#define MAX_SKIPPED (16 << 20)
#define MAX_CHARACTER 3

enum encoding {
	UNKNOWN,
	UTF8,
	UTF16_LITTLE,
	UTF16_BIG,
};

struct reader {
	unsigned char buffer[1 << 16];
	size_t next, end;
	bool finished;
	enum encoding encoding;
	bool after_return;
	char line[CSPMU_MAX_INPUT + MAX_CHARACTER + 1];
	size_t length;
};

static int next_byte(struct reader *reader)
{
	while (reader->next == reader->end && !reader->finished) {
		ssize_t count;

		/* A program that feeds us may be waiting for the last answer. */
		if (flush_output(stdout, "standard output"))
			exit(EXIT_FAILED);
		count = read(STDIN_FILENO, reader->buffer, sizeof(reader->buffer));
		if (count < 0 && errno != EINTR)
			die("cannot read standard input: %s", strerror(errno));
		reader->next = 0;
		reader->end = MAX(count, 0);
		reader->finished = !count;
	}
	return reader->finished ? EOF : reader->buffer[reader->next++];
}

/* The next byte of UTF-8 or unit of UTF-16, which is what PowerShell writes. */
static int next_unit(struct reader *reader)
{
	int first = next_byte(reader), second;

	if (reader->encoding == UNKNOWN)
		reader->encoding = first == 0xff ? UTF16_LITTLE : first == 0xfe ? UTF16_BIG : UTF8;
	if (reader->encoding == UTF8 || first == EOF)
		return first;
	second = next_byte(reader) & 0xff;
	return reader->encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
}

static void append(struct reader *reader, int unit)
{
	char *out = reader->line + reader->length;

	if (reader->encoding == UTF8 || unit < 0x80) {
		*out++ = unit;
	} else {
		if (unit >= 0x800)
			*out++ = 0xe0 | unit >> 12;
		*out++ = (unit >= 0x800 ? 0x80 : 0xc0) | (unit >> 6 & 0x3f);
		*out++ = 0x80 | (unit & 0x3f);
	}
	reader->length = out - reader->line;
}

/* Read up to LF, CRLF or CR, or until the line is over the limit. False at the end of input. */
static bool read_line(struct reader *reader)
{
	int unit = 0;

	for (reader->length = 0; reader->length <= CSPMU_MAX_INPUT;) {
		bool after_return = reader->after_return;

		unit = next_unit(reader);
		reader->after_return = unit == '\r';
		if (unit == '\n' && after_return)
			continue;
		if (unit == EOF || unit == '\n' || unit == '\r')
			break;
		append(reader, unit);
	}
	reader->line[reader->length] = '\0';
	return unit != EOF || reader->length;
}

static bool skip_long_line(struct reader *reader)
{
	for (size_t skipped = 0; skipped < MAX_SKIPPED; skipped += reader->length)
		if (!read_line(reader) || reader->length <= CSPMU_MAX_INPUT)
			return true;
	note("the line goes on; the rest of the input is not read");
	return false;
}

static bool is_blank(const char *line)
{
	static const char *const spaces[] = { " ", "\t", "\f", "\xc2\xa0", "\xef\xbb\xbf" };

	for (size_t i = 0; i < ARRAY_SIZE(spaces);) {
		if (strncmp(line, spaces[i], strlen(spaces[i]))) {
			i++;
		} else {
			line += strlen(spaces[i]);
			i = 0;
		}
	}
	return !*line || *line == '#';
}

int for_each_line(line_handler *handle, void *data)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));
	int status = EXIT_DONE;
	size_t handled = 0;
	char place[32];

	for (size_t number = 1; read_line(reader); number++) {
		snprintf(place, sizeof(place), "line %zu: ", number);
		if (reader->length > CSPMU_MAX_INPUT) {
			status = fail("%sthe string is too long: the limit is 64 KiB (%d bytes)",
				      place, CSPMU_MAX_INPUT);
			if (!skip_long_line(reader))
				break;
		} else if (strlen(reader->line) != reader->length) {
			status = fail("%sthere is a NUL byte; save the input as UTF-8 text", place);
		} else if (!is_blank(reader->line)) {
			status |= handle(data, place, reader->line);
			handled++;
		}
	}
	if (!handled && !status)
		warning("standard input holds no event");
	free(reader);
	return status;
}
