// SPDX-License-Identifier: GPL-2.0-only
/* Opening the PMUs that a command's options name, and showing what the library has to say. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "common/message.h"
#include "source.h"

/* How much of a long string is shown on either side of a fault. */
#define CONTEXT 60

void print_board_names(void)
{
	for (size_t i = 0; cspmu_board_name(i); i++) {
		if (i)
			fputs(cspmu_board_name(i + 1) ? ", " : " or ", stdout);
		fputs(cspmu_board_name(i), stdout);
	}
}

void print_source_help(void)
{
	fputs("      --board NAME  work offline: ", stdout);
	print_board_names();
	fputs("\n      --sysfs DIR   read a copy of /sys\n", stdout);
}

bool source_option(struct source *source, int option, const char *value)
{
	if (option == OPTION_BOARD)
		source->board = value;
	else if (option == OPTION_SYSFS)
		source->sysfs = value;
	return option == OPTION_BOARD || option == OPTION_SYSFS;
}

int source_open(const struct source *source, struct cspmu_set **set)
{
	struct cspmu_error error;

	*set = NULL;
	if (source->board && source->sysfs)
		return fail_usage("--board and --sysfs each say where the PMUs are; give one");
	if (source->board)
		*set = cspmu_set_open_board(source->board, &error);
	else
		*set = cspmu_set_open(source->sysfs, &error);
	if (*set)
		return EXIT_DONE;
	fail_error(NULL, &error);
	return error.code == CSPMU_ERROR_NO_PMU ? EXIT_USAGE : EXIT_FAILED;
}

const char *source_root(const struct source *source)
{
	return source->sysfs ?: "/sys";
}

/* Echo one character in one column, and give its size. What would not be just that is replaced. */
static size_t echo(const char *text, size_t size, char replacement)
{
	size_t length = 1;
	wchar_t c;

	while (length < size && (*text & 0x80) && (text[length] & 0xc0) == 0x80)
		length++;
	if (mbrtowc(&c, text, length, &(mbstate_t){}) == length && wcwidth(c) == 1)
		fwrite(text, 1, length, stderr);
	else
		fputc(replacement, stderr);
	return length;
}

/* Echo the text and underline the place. */
static void point(const char *text, size_t offset, size_t length)
{
	size_t start = offset > 2 * CONTEXT ? offset - CONTEXT : 0;
	size_t indent = start ? strlen("...") : 0, marks = 0, end;

	/* Not at the start of the program, which it would slow down. */
	setlocale(LC_CTYPE, "");
	length = MIN(length, 2 * CONTEXT);
	end = start + strnlen(text + start, offset - start + length + CONTEXT);
	fputs(start ? "  ..." : "  ", stderr);
	for (size_t i = start; i < end;) {
		bool marked = i >= offset && i < offset + length;

		indent += i < offset;
		marks += marked;
		i += echo(text + i, end - i, marked ? '?' : ' ');
	}
	fprintf(stderr, "%s\n  %*s^", text[end] ? "..." : "", (int)indent, "");
	while (marks-- > 1)
		fputc('~', stderr);
	fputc('\n', stderr);
}

void show_error(const char *prefix, const char *text, const struct cspmu_error *error)
{
	if (error->code == CSPMU_WARNING)
		warning("%s%s", prefix ?: "", error->message);
	else
		note("%s%s", prefix ?: "", error->message);
	if (text && *text && error->length)
		point(text, error->offset, error->length);
}

int fail_error(const char *text, const struct cspmu_error *error)
{
	show_error(NULL, text, error);
	return EXIT_FAILED;
}

void show_warnings(const char *prefix, const char *text, const struct cspmu_list *list)
{
	for (size_t i = 0; cspmu_list_warning(list, i); i++)
		show_error(prefix, text, cspmu_list_warning(list, i));
}

char *event_string(const struct cspmu_event *event)
{
	struct cspmu_error error;
	char small[256], *text;
	int length = cspmu_event_format(event, small, sizeof(small), &error);

	if (length < 0) {
		fail_error(NULL, &error);
		return NULL;
	}
	if ((size_t)length < sizeof(small))
		return xstrdup(small);
	text = xcalloc(length + 1, 1);
	cspmu_event_format(event, text, length + 1, NULL);
	return text;
}
