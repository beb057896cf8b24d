/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing text from users, devices and files so that it stays text in every format. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "util.h"

/**
 * enum text_style - where text is going
 * @TEXT_TERMINAL: control characters become \xNN, or \uNNNN above ASCII
 * @TEXT_JSON: a JSON string with its quotes
 * @TEXT_CSV: a CSV field, quoted if need be; an apostrophe goes before what could be a formula
 * @TEXT_LABEL: a Prometheus label value with its quotes
 *
 * Bytes that are not UTF-8 are shown as \xNN in every style. Only JSON keeps control characters.
 */
enum text_style {
	TEXT_TERMINAL,
	TEXT_JSON,
	TEXT_CSV,
	TEXT_LABEL,
};

/* @text may be any bytes. */
void text_write(FILE *out, enum text_style style, const char *text);
/* What text_write() would write, to be freed. */
char *text_escape(enum text_style style, const char *text);
/* Whether @text is ASCII and needs no more than the quotes that its style always has. */
bool text_is_plain(enum text_style style, const char *text);
/* How many places escaped text takes on a terminal. */
size_t text_width(const char *text);

#endif
