/* SPDX-License-Identifier: GPL-2.0-only */
/* What the views of counts write besides rows: lines for people, and files. */
#ifndef REPORT_COUNTS_OUTPUT_H
#define REPORT_COUNTS_OUTPUT_H

#include "counts/series.h"

/* Prints one line on standard output, with any control characters in it escaped. */
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints where the capacities of @recording come from, if a row has one. */
void output_capacity_note(const struct recording *recording);

/* Takes the result of recordings_for_each(). Return: 0 if that is 0, and else -1 after a message. */
int fail_if_left_out(const struct options *options, size_t left_out);

/* Says that the options ask for code, which @recording lacks. Return: -1. */
int fail_no_code(const struct recording *recording);

/* Says that --regions or --region found nothing in @where. Return: -1. */
int fail_no_regions(const struct options *options, const char *where);

/* Return: 0, or -1 after a message if @path, the argument of @option, is a recording. */
int output_check(const char *option, const char *path);
/* Return: a stream that replaces @path, or standard output for "-"; NULL after a message. */
FILE *output_open(const char *path);
/* Return: 0, or -1 after a message if anything could not be written. */
int output_close(FILE *out, const char *path);

#endif
