// SPDX-License-Identifier: GPL-2.0-only
/* Top's details of one line: its graph, and every metric that is measured there. */
#include <math.h>
#include <stdlib.h>

#include "metrics/cells.h"
#include "screen.h"
#include "view.h"

#define GRAPH_HEIGHT 5
#define GRAPH_NEEDS_ROWS 18
#define METRIC_WIDTH 25
#define PLACE_WIDTH 24

static int draw_graph(const struct view *view, int row)
{
	const struct line *line = view->opened;
	int width = MIN(screen_columns() - 2, HISTORY);
	char peak[METRIC_VALUE_SIZE];

	if (screen_rows() < GRAPH_NEEDS_ROWS || (!line->read && !line->write))
		return row;
	metric_format_value(peak, CSPMU_FORMULA_BANDWIDTH, line_peak(&view->lines, line, width));
	screen_text(row, 1, width, INK_PLAIN, "read+write over %gs, up to %s%s",
		    (double)width * view->interval_ns / NS_PER_S, peak,
		    value_mark(line_is_upper_bound(line), line_is_confirmed(line)));
	draw_history(view, line, row + GRAPH_HEIGHT, 1, width, GRAPH_HEIGHT);
	return row + GRAPH_HEIGHT + 1;
}

/* Coverage comes first, since it must survive a narrow screen. */
static void draw_notes(const struct view *view, const struct metric_row *cell, int row, int column)
{
	char coverage[24] = "", share[40] = "";

	if (cell->coverage < 1 && view->lines.intervals)
		snprintf(coverage, sizeof(coverage), " cov %d%%", (int)(100 * cell->coverage));
	if (isfinite(cell->capacity_share))
		snprintf(share, sizeof(share),
			 cell->place.link ? " link %.0f%%" : " %.0f%% of capacity",
			 100 * cell->capacity_share);
	screen_text(row, column, screen_columns(), INK_PLAIN, "%s%s", coverage, share);
}

static void draw_metric(const struct view *view, const struct metric_row *cell, int row,
			int place_width)
{
	char *place = place_label(&cell->place);
	int column = screen_text(row, 0, METRIC_WIDTH, INK_PLAIN, " %s", cell->metric->name);

	column = screen_text(row, column, place_width, INK_PLAIN, "%s%s",
			     *place ? place : cell->pmu, cell->place.inferred ? "*" : "");
	column = draw_cell(row, column, cell);
	draw_notes(view, cell, row, column);
	free(place);
}

static void draw_title(const struct line *line)
{
	char port[24] = "";

	if (line->kind == KIND_DEVICE && line->place.port >= 0)
		snprintf(port, sizeof(port), ", port %d", line->place.port);
	if (line->pmu)
		screen_text(BODY_TOP, 0, screen_columns(), INK_HEADING, "%s, on %s%s", line->label,
			    line->pmu->id.name, port);
	else
		screen_text(BODY_TOP, 0, screen_columns(), INK_HEADING, "%s%s%s", line->label,
			    line->read ? ": " : "", line->read ? line->read->metric->help : "");
}

bool details_draw(struct view *view)
{
	const struct metric_table *table = view->lines.tables[TABLE_PLACE];
	int spare = screen_columns() - METRIC_WIDTH - VALUE_WIDTH - 10;
	int place_width = MIN(spare, MAX(PLACE_WIDTH, spare / 2));
	int top = draw_graph(view, BODY_TOP + 1) + 1, room = BODY_TOP + view_body_rows(view) - top,
	    count = 0, row;

	draw_title(view->opened);
	screen_text(top - 1, 0, METRIC_WIDTH, INK_HEADING, " METRIC");
	screen_text(top - 1, METRIC_WIDTH, place_width, INK_HEADING, "WHERE");
	screen_text(top - 1, METRIC_WIDTH + place_width, -VALUE_WIDTH, INK_HEADING, "VALUE ");
	for (size_t i = 0; i < table->nr_rows; i++)
		count += line_includes(&view->lines, view->opened, &table->rows[i]);
	view->text_scroll = MAX(MIN(view->text_scroll, count - room), 0);
	row = -view->text_scroll;
	for (size_t i = 0; i < table->nr_rows && row < room; i++)
		if (line_includes(&view->lines, view->opened, &table->rows[i]) && row++ >= 0)
			draw_metric(view, &table->rows[i], top + row - 1, place_width);
	return view->text_scroll + room < count;
}
