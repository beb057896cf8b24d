// SPDX-License-Identifier: GPL-2.0-only
/* Messages on standard error. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "text.h"

#define WARNING_PREFIX "warning: "

static void say(const char *kind, const char *format, va_list args)
{
	char *text = xvasprintf(format, args), *rest;

	flockfile(stderr);
	fprintf(stderr, "cspmu: %s", kind);
	for (rest = text; rest;) {
		text_write(stderr, TEXT_TERMINAL, strsep(&rest, "\n"));
		fputc('\n', stderr);
	}
	funlockfile(stderr);
	free(text);
}

#define SAY(kind, format)                \
	do {                             \
		va_list args;            \
		va_start(args, format);  \
		say(kind, format, args); \
		va_end(args);            \
	} while (0)

void note(const char *format, ...)
{
	SAY("", format);
}

void warning(const char *format, ...)
{
	SAY(WARNING_PREFIX, format);
}

int fail(const char *format, ...)
{
	SAY("", format);
	return EXIT_FAILED;
}

int fail_usage(const char *format, ...)
{
	SAY("", format);
	return EXIT_USAGE;
}

void die(const char *format, ...)
{
	SAY("", format);
	exit(EXIT_FAILED);
}

/**
 * flush_output() - flush a stream and report any write to it that failed
 * @out: the stream
 * @name: what to call it in the message
 *
 * Return: EXIT_DONE or EXIT_FAILED.
 */
int flush_output(FILE *out, const char *name)
{
	if (!fflush(out) && !ferror(out))
		return EXIT_DONE;
	return fail("cannot write %s: %s", name, strerror(errno));
}
