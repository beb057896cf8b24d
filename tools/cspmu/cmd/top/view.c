// SPDX-License-Identifier: GPL-2.0-only
/* Top's keys, its frame and its help. */
#include <curses.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "metrics/cells.h"
#include "screen.h"
#include "view.h"

#define SMALLEST_COLUMNS 48
#define SMALLEST_ROWS 8
#define FOOTNOTE_NEEDS_ROWS 20
#define KEY_ESCAPE 0x1b
#define CONTROL(letter) ((letter)&0x1f)
#define FAR (INT_MAX / 2)

static const char *const sort_names[SORT_KEYS] = { "traffic", "read", "write", "latency", "name" };

static const char *const help[] = {
	"Keys",
	"  Up Down, k j     choose a line; also PgUp, PgDn, Home and End",
	"  Enter, Right     drill down: one socket alone, or every metric of a line",
	"  Esc, Left        go back",
	"  s                sort by the next of traffic, read, write, latency, name",
	"  r                reverse the order",
	"  d                count each device apart, which can take turns; or stop that",
	"  p, Space         pause and resume",
	"  ?, h             this help",
	"  q                quit",
	"",
	"Reading it",
	"  READ and WRITE are the requester's: reading a disk shows as PCIe writes.",
	"  COV    the share of the time counted, if under 100%; the rest is estimated",
	"  OF CAPACITY   DRAM traffic as a share of the socket's; see --capacity",
	"  LINK   the busier direction, as a share of the link's rated capacity",
	"  BAR    reads (solid or #) then writes, against the section's recent peak",
	"  PAST   one cell an interval, against the line's own peak; _ is idle",
	"  -      not counted, or a latency without requests; idle is 0",
	"  ?      after a value: its formula is unconfirmed",
	"  <      after a value: unconfirmed, and the truth may be lower",
	"  *      after a device: \"cspmu map\" inferred its port",
	"",
	"dram is the traffic of all requesters; Enter shows whose, if the chip can tell.",
};

/* How much of @text goes on one row of the screen: whole words, and the blank after the last. */
static int row_length(const char *text)
{
	int length = strnlen(text, MAX(screen_columns() - 2, 1));
	const char *space = memrchr(text, ' ', length + 1);

	return text[length] && space ? space - text + 1 : length;
}

/* The note on capacities stands above the keys, unless the screen is too low to spare the rows. */
static const char *footnote(const struct view *view)
{
	return view->capacity_note && screen_rows() >= FOOTNOTE_NEEDS_ROWS ? view->capacity_note :
									     "";
}

int view_body_rows(const struct view *view)
{
	int rows = screen_rows() - BODY_TOP - 1;

	for (const char *text = footnote(view); *text; text += MAX(row_length(text), 1))
		rows--;
	return rows;
}

bool view_shows(const struct view *view, const struct line *line)
{
	return !view->socket || line->socket == view->socket->socket;
}

static void move_cursor(struct view *view, int distance)
{
	const struct lines *lines = &view->lines;
	int step = distance < 0 ? -1 : 1;
	size_t at = 0;

	if (view->help || view->opened) {
		view->text_scroll = MIN(MAX(view->text_scroll + distance, 0), FAR);
		return;
	}
	while (lines->all[at] != view->selected)
		at++;
	for (at += step; distance && at < lines->count; at += step) {
		if (view_shows(view, lines->all[at])) {
			view->selected = lines->all[at];
			distance -= step;
		}
	}
}

static void drill_down(struct view *view)
{
	if (view->help || view->opened)
		return;
	if (view->selected->kind == KIND_SOCKET && !view->socket)
		view->socket = view->selected;
	else
		view->opened = view->selected;
	view->text_scroll = 0;
}

static void go_back(struct view *view)
{
	if (view->help)
		view->help = false;
	else if (view->opened)
		view->opened = NULL;
	else
		view->socket = NULL;
	view->text_scroll = 0;
}

/* How far a key moves the cursor, or 0. */
static int distance_of(const struct view *view, int key)
{
	int screenful = MAX(view_body_rows(view) - 1, 1);

	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -screenful;
	case KEY_NPAGE:
		return screenful;
	case KEY_HOME:
	case 'g':
		return -FAR;
	case KEY_END:
	case 'G':
		return FAR;
	default:
		return 0;
	}
}

bool view_key(struct view *view, int key)
{
	switch (key) {
	case 'q':
	case 'Q':
		return false;
	case '\n':
	case KEY_ENTER:
	case KEY_RIGHT:
		drill_down(view);
		break;
	case KEY_ESCAPE:
	case KEY_LEFT:
	case KEY_BACKSPACE:
		go_back(view);
		break;
	case 'd':
		view->switch_split = view->can_split;
		return !view->switch_split;
	case 's':
		view->sort = (view->sort + 1) % SORT_KEYS;
		break;
	case 'r':
		view->reverse = !view->reverse;
		break;
	case 'p':
	case ' ':
		view->paused = !view->paused;
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		view->help = !view->help;
		view->text_scroll = 0;
		break;
	case CONTROL('l'):
		screen_resize();
		break;
	default:
		move_cursor(view, distance_of(view, key));
	}
	lines_sort(&view->lines, view->sort, view->reverse);
	return true;
}

int draw_value(int row, int column, enum cspmu_formula formula, double value, const char *mark)
{
	char text[METRIC_VALUE_SIZE];

	column = screen_text(row, column, 1 - VALUE_WIDTH, INK_PLAIN, "%s",
			     metric_format_value(text, formula, value));
	return screen_text(row, column, 1, INK_CAUTION, "%s", isnan(value) ? "" : mark);
}

const char *value_mark(bool upper_bound, bool confirmed)
{
	return upper_bound ? "<" : confirmed ? "" : "?";
}

int draw_cell(int row, int column, const struct metric_row *cell)
{
	if (!cell)
		return column + VALUE_WIDTH;
	return draw_value(row, column, cell->metric->formula, cell->value,
			  value_mark(cell->upper_bound, cell->metric->confirmed));
}

void draw_history(const struct view *view, const struct line *line, int row, int column, int width,
		  int height)
{
	double peak = line_peak(&view->lines, line, width) ?: 1;

	for (int age = 0; age < width; age++)
		screen_level(row, column + width - 1 - age, height,
			     line_past(&view->lines, line, age) / peak);
}

static bool help_draw(struct view *view)
{
	int room = view_body_rows(view), count = ARRAY_SIZE(help);

	view->text_scroll = MAX(MIN(view->text_scroll, count - room), 0);
	for (int i = 0; i < MIN(room, count); i++) {
		const char *text = help[view->text_scroll + i];

		screen_text(BODY_TOP + i, 0, screen_columns(),
			    *text == ' ' ? INK_PLAIN : INK_HEADING, "%s", text);
	}
	return view->text_scroll + room < count;
}

static void draw_frame(const struct view *view, bool more)
{
	const char *state = view->paused ? " PAUSED " : view->lines.intervals ? "" : " measuring ";
	int columns = screen_columns(), last = screen_rows() - 1;
	int row = BODY_TOP + view_body_rows(view);
	const char *keys = view->help || view->opened ? "" :
			   view->socket		      ? "  Enter open  s sort" :
							"  Enter open  s sort  r reverse";

	screen_text(0, 0, columns - strlen(state), INK_BANNER, " cspmu top  %s  every %gs  by %s%s",
		    view->title, (double)view->interval_ns / NS_PER_S, sort_names[view->sort],
		    view->reverse ? ", reversed" : "");
	screen_text(0, columns - strlen(state), strlen(state), INK_CAUTION, "%s", state);
	screen_text(last, 0, columns, INK_BANNER, " q quit  ? help%s%s%s  p pause",
		    view->help || view->opened || view->socket ? "  Esc back" : "", keys,
		    *keys && view->can_split ? "  d devices" : "");
	for (const char *text = footnote(view); *text; text += row_length(text))
		screen_text(row++, 1, columns, INK_PLAIN, "%.*s", row_length(text), text);
	if (more)
		screen_text(last, columns - 13, -13, INK_BANNER, "more below ");
}

void view_draw(struct view *view)
{
	screen_begin();
	if (screen_columns() < SMALLEST_COLUMNS || screen_rows() < SMALLEST_ROWS)
		screen_text(0, 0, screen_columns(), INK_PLAIN, "needs %dx%d; q quits",
			    SMALLEST_COLUMNS, SMALLEST_ROWS);
	else
		draw_frame(view, view->help   ? help_draw(view) :
				 view->opened ? details_draw(view) :
						overview_draw(view));
	screen_show();
}
