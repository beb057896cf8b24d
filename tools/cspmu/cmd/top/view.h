/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user has chosen to see in top: the overview, one line's details, or the help. */
#ifndef CSPMU_CMD_TOP_VIEW_H
#define CSPMU_CMD_TOP_VIEW_H

#include "lines.h"

/**
 * struct view - the state of the screen
 * @lines: what there is to show
 * @title: the machine's name
 * @capacity_note: where the capacities of DRAM and links come from, or NULL
 * @interval_ns: the time from one update to the next
 * @can_split: there is a choice between counting devices apart and root complexes whole
 * @switch_split: the user has asked for the other of the two
 * @sort: the order of the lines
 * @reverse: or its opposite
 * @paused: intervals are being dropped
 * @help: the help is shown
 * @socket: the socket line that the overview is narrowed to, or NULL
 * @opened: the line whose details are shown, or NULL
 * @selected: the line under the cursor, which follows it when the order changes
 * @overview_scroll: how many of the overview's rows are above the screen
 * @text_scroll: the same for the details or the help
 */
struct view {
	struct lines lines;
	const char *title;
	char *capacity_note;
	uint64_t interval_ns;
	bool can_split;
	bool switch_split;
	enum sort_key sort;
	bool reverse;
	bool paused;
	bool help;
	const struct line *socket;
	const struct line *opened;
	const struct line *selected;
	int overview_scroll;
	int text_scroll;
};

/* The body of the screen lies between the banner and the footer. */
#define BODY_TOP 1
int view_body_rows(const struct view *view);

/* Returns false for a key that ends top, or this view of it. */
bool view_key(struct view *view, int key);
void view_draw(struct view *view);
/* Whether the overview has this line. */
bool view_shows(const struct view *view, const struct line *line);

/* These return whether there is more below the screen. */
bool overview_draw(struct view *view);
bool details_draw(struct view *view);

/* A value in 12 cells, the last for its @mark. Returns the column after it. */
int draw_value(int row, int column, enum cspmu_formula formula, double value, const char *mark);
/* What follows a value: "<" for an upper bound, else "?" if its formula is unconfirmed, else "". */
const char *value_mark(bool upper_bound, bool confirmed);
/* draw_value() for a row of metrics, or a blank for NULL. */
int draw_cell(int row, int column, const struct metric_row *cell);
/* The last @width intervals, the latest on the right, scaled to the highest of them. */
void draw_history(const struct view *view, const struct line *line, int row, int column, int width,
		  int height);

#define VALUE_WIDTH 12

#endif
