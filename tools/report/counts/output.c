// SPDX-License-Identifier: GPL-2.0-only
/* What the views of counts write besides rows: lines for people, and files. */
#include <stdarg.h>

#include "common/message.h"
#include "common/text.h"
#include "counts/output.h"

void output_line(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		die("out of memory");
	text_write(stdout, TEXT_TERMINAL, text);
	putchar('\n');
	free(text);
}

void output_capacity_note(const struct recording *recording)
{
	char *text = recording_has_capacity(recording) ? plan_capacity_note(recording->plan) : NULL;

	if (text)
		output_line("# %s", text);
	free(text);
}

int fail_if_left_out(const struct options *options, size_t left_out)
{
	if (left_out && options->nr_inputs > 1)
		fail("%zu of %zu files could not be read, and %s left out", left_out,
		     options->nr_inputs, left_out == 1 ? "is" : "are");
	return left_out ? -1 : 0;
}

int fail_no_code(const struct recording *recording)
{
	fail("%s has no samples of code; \"cspmu record --profile\" takes them, and with -g their call graphs",
	     recording->data->path);
	return -1;
}

int fail_no_regions(const struct options *options, const char *where)
{
	if (options->region)
		fail("there is no region \"%s\" in %s; --regions lists them", options->region,
		     where);
	else
		fail("there is no region in %s; a program marks them with cspmu_region_begin() and cspmu_region_end()",
		     where);
	return -1;
}

/* Forgetting the name of the output is an easy slip, and a recording cannot be made again. */
int output_check(const char *option, const char *path)
{
	if (!perfdata_is_recording(path))
		return 0;
	fail("%s is a recording, and is left alone; %s takes the name of the file to write", path,
	     option);
	return -1;
}

FILE *output_open(const char *path)
{
	FILE *out = strcmp(path, "-") ? fopen(path, "we") : stdout;

	if (!out)
		fail("cannot write %s: %m", path);
	return out;
}

int output_close(FILE *out, const char *path)
{
	bool failed = ferror(out);

	/* main() checks standard output. */
	if (out == stdout || (!fclose(out) && !failed))
		return 0;
	fail("cannot write %s: %m", path);
	return -1;
}
