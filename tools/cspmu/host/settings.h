/* SPDX-License-Identifier: GPL-2.0-only */
/* The files in /etc/cspmu: short lines of text, with comments after #, that people also edit. */
#ifndef CSPMU_HOST_SETTINGS_H
#define CSPMU_HOST_SETTINGS_H

#include "common/util.h"

#define SETTINGS_FOLDER "/etc/cspmu"

/*
 * The file's text, to be freed; empty if there is no such file. NULL after printing why not, in
 * which @kind, such as "a port map", says what the file should have been.
 */
char *settings_read(const char *path, const char *kind);
/* The length of the line at @text with its ending, which may be LF, CRLF or CR. */
size_t settings_line_length(const char *text);
/* A copy of the line at @text without its comment, and with plain spaces for no-break ones. */
char *settings_line(const char *text) NEVER_NULL;

/**
 * settings_update() - replace some lines of a file, so that a full disk or a kill leaves the old one
 * @path: the file, which is made with its folder if need be
 * @kind: as for settings_read()
 * @heading: the comment that a new file starts with
 * @lines: what to add at the end
 * @is_replaced: whether to drop the old line at @line; NULL keeps only the comments
 * @context: for @is_replaced
 *
 * Return: an exit status.
 */
int settings_update(const char *path, const char *kind, const char *heading, const char *lines,
		    bool (*is_replaced)(const char *line, const void *context),
		    const void *context);

#endif
