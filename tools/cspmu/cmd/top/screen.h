/* SPDX-License-Identifier: GPL-2.0-only */
/* The terminal: text, bars and graphs, with whatever colours and characters it has. */
#ifndef CSPMU_CMD_TOP_SCREEN_H
#define CSPMU_CMD_TOP_SCREEN_H

#include "common/util.h"

enum ink {
	INK_PLAIN,
	INK_BANNER,
	INK_HEADING,
	INK_SELECTED,
	INK_READ,
	INK_WRITE,
	INK_HISTORY,
	INK_CAUTION,
	INKS,
};

/* Take over the terminal, or say why not. Returns an exit status. */
int screen_open(bool colour, bool unicode);
void screen_close(void);
/* Adopt the terminal's present size. */
void screen_resize(void);
int screen_columns(void);
int screen_rows(void);
/* The next key, as ncurses names it, or a negative number if none is waiting. */
int screen_key(void);

void screen_begin(void);
void screen_show(void);

/*
 * Any text in exactly |@width| cells, cut if need be, and aligned to the right if @width is
 * negative. Returns the column after it.
 */
int screen_text(int row, int column, int width, enum ink ink, const char *format, ...)
	PRINTF_LIKE(5, 6);
/* Reads and then writes, each as a share of @width. */
void screen_bar(int row, int column, int width, double read, double write);
/* One column of a graph, @height rows tall and standing on @row; @share is 0 to 1, or NAN. */
void screen_level(int row, int column, int height, double share);

#endif
