// SPDX-License-Identifier: GPL-2.0-only
/* Drawing through ncurses. */
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "common/message.h"
#include "common/text.h"
#include "host/privilege.h"
#include "screen.h"

#define LEVELS 8
#define TEXT_LIMIT 512
#define ESCAPE_DELAY_MS 100

/* Reads and writes differ in shape as well as colour. The first level is for exactly nothing. */
static const struct glyphs {
	wchar_t read, write, cut;
	wchar_t levels[LEVELS + 1];
} ascii = { L'#', L'=', L'>', { L'_', L'.', L'.', L':', L':', L'+', L'*', L'*', L'#' } },
  blocks = { 0x2588,
	     0x2592,
	     0x2026,
	     { L'_', 0x2581, 0x2582, 0x2583, 0x2584, 0x2585, 0x2586, 0x2587, 0x2588 } };

static const struct {
	attr_t attributes;
	short colour;
} inks[INKS] = {
	[INK_BANNER] = { A_REVERSE, COLOR_CYAN },
	[INK_HEADING] = { A_BOLD, COLOR_CYAN },
	[INK_SELECTED] = { A_REVERSE },
	[INK_READ] = { A_NORMAL, COLOR_GREEN },
	[INK_WRITE] = { A_NORMAL, COLOR_MAGENTA },
	[INK_HISTORY] = { A_NORMAL, COLOR_CYAN },
	[INK_CAUTION] = { A_BOLD, COLOR_YELLOW },
};

static SCREEN *terminal;
static const struct glyphs *glyphs;
static bool coloured;

int screen_open(bool colour, bool unicode)
{
	const char *name = getenv("TERM") ?: "";

	setlocale(LC_CTYPE, "");
	privilege_ignore_own_terminfo();
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal || !tigetstr("cup")) {
		screen_close();
		return fail("top cannot draw on a terminal of type \"%s\"; try TERM=xterm, or "
			    "\"cspmu stat -I 1s\"",
			    name);
	}
	glyphs = unicode && !strcmp(nl_langinfo(CODESET), "UTF-8") ? &blocks : &ascii;
	coloured = colour && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (short ink = 1; coloured && ink < INKS; ink++)
		init_pair(ink, inks[ink].colour ?: -1, -1);
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return EXIT_DONE;
}

void screen_close(void)
{
	if (!terminal)
		return;
	endwin();
	delscreen(terminal);
	terminal = NULL;
}

void screen_resize(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

int screen_columns(void)
{
	return COLS;
}

int screen_rows(void)
{
	return LINES;
}

int screen_key(void)
{
	return getch();
}

void screen_begin(void)
{
	erase();
}

void screen_show(void)
{
	refresh();
}

static void put(int row, int column, enum ink ink, wchar_t character)
{
	attr_set(inks[ink].attributes, coloured ? ink : 0, NULL);
	mvaddnwstr(row, column, &character, 1);
}

/* Returns the width in cells. What this terminal cannot show becomes a question mark. */
static int widen(const char *text, wchar_t wide[TEXT_LIMIT])
{
	char *safe = text_escape(TEXT_TERMINAL, text);
	size_t count = 0;
	int cells = 0;

	for (const char *at = safe; *at && count < TEXT_LIMIT - 1; count++) {
		wchar_t *character = &wide[count];
		int length = mbtowc(character, at, MB_CUR_MAX);

		if (length <= 0 || wcwidth(*character) <= 0 ||
		    (glyphs == &ascii && *character > '~'))
			*character = L'?';
		cells += wcwidth(*character);
		at += MAX(length, 1);
	}
	wide[count] = L'\0';
	free(safe);
	return cells;
}

int screen_text(int row, int column, int width, enum ink ink, const char *format, ...)
{
	int end = MIN(column + abs(width), COLS), cells, limit;
	wchar_t wide[TEXT_LIMIT];
	char text[TEXT_LIMIT];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	cells = widen(text, wide);
	for (int at = column; at < end; at++)
		put(row, at, ink, L' ');
	limit = column + cells > end ? end - 1 : end;
	if (limit < end && limit >= column)
		put(row, limit, ink, glyphs->cut);
	if (width < 0)
		column = MAX(column, end - cells);
	for (const wchar_t *next = wide; *next && column + wcwidth(*next) <= limit; next++) {
		put(row, column, ink, *next);
		column += wcwidth(*next);
	}
	return end;
}

/* Anything above nothing gets at least one step. */
static int steps(double share, int most)
{
	return share > 0 ? MAX(1, (int)(MIN(share, 1) * most + 0.5)) : 0;
}

void screen_bar(int row, int column, int width, double read, double write)
{
	int cells = steps(read + write, width);
	int reads = cells ? (int)(cells * read / (read + write) + 0.5) : 0;

	for (int i = 0; i < cells; i++)
		put(row, column + i, i < reads ? INK_READ : INK_WRITE,
		    i < reads ? glyphs->read : glyphs->write);
}

void screen_level(int row, int column, int height, double share)
{
	int left = steps(share, height * LEVELS);

	if (isnan(share))
		return;
	do {
		put(row--, column, INK_HISTORY, glyphs->levels[MIN(left, LEVELS)]);
		left -= LEVELS;
	} while (left > 0);
}
