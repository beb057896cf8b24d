/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading one event a line, from text as any editor or shell saves it. */
#ifndef CSPMU_CMD_ENCODE_LINES_H
#define CSPMU_CMD_ENCODE_LINES_H

/* Handles a line and gives an exit status. @place, such as "line 3: ", is to open its messages. */
typedef int line_handler(void *data, const char *place, const char *line);

/*
 * Pass on each line of standard input that is not blank or a # comment. A bad line does not stop
 * the rest. Gives the worst exit status.
 */
int for_each_line(line_handler *handle, void *data);

#endif
