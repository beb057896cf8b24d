/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing text from users, devices and files so that it stays text in every format. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stdio.h>

/**
 * enum text_style - where text is going
 * @TEXT_TERMINAL: control characters become \xNN, or \uNNNN above ASCII
 * @TEXT_JSON: a JSON string with its quotes
 * @TEXT_CSV: a CSV field, quoted if need be; an apostrophe goes before what could be a formula
 * @TEXT_HTML: the content of an element or of a quoted attribute
 * @TEXT_LABEL: a Prometheus label value with its quotes
 *
 * Bytes that are not UTF-8 are shown as \xNN in every style. Only JSON keeps control characters.
 */
enum text_style {
	TEXT_TERMINAL,
	TEXT_JSON,
	TEXT_CSV,
	TEXT_HTML,
	TEXT_LABEL,
};

void text_write(FILE *out, enum text_style style, const char *text);
char *text_escape(enum text_style style, const char *text);

#endif
