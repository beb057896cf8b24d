// SPDX-License-Identifier: GPL-2.0-only
/* Top's overview: a section for each kind of line. */
#include <math.h>
#include <string.h>

#include "screen.h"
#include "host/portmap.h"
#include "view.h"

#define NAME_WIDTH 23
#define SHARE_WIDTH 5
/* Bars are measured against this many intervals, so that a burst long ago does not dwarf them. */
#define RECENT 60

static const char *const section_names[] = { "SOCKETS", "MEMORY", "LINKS", "PCIE" };

/* The widths of the columns; 0 for those that do not fit. */
struct layout {
	int name, latency, coverage, link, bar, history;
};

static int take_width(int *left, int width)
{
	if (*left < width)
		return 0;
	*left -= width;
	return width;
}

/* Whether a link between chips has a capacity, which is worth a column even on a narrow screen. */
static bool has_link_capacity(const struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		if (lines->all[i]->kind == KIND_LINK && lines->all[i]->read &&
		    isfinite(lines->all[i]->read->capacity))
			return true;
	return false;
}

static struct layout lay_out(const struct lines *lines)
{
	int left = screen_columns() - 2 * VALUE_WIDTH - SHARE_WIDTH;
	struct layout layout = { .coverage = SHARE_WIDTH };

	layout.name = take_width(&left, MIN(left, NAME_WIDTH));
	layout.latency = take_width(&left, VALUE_WIDTH);
	if (left >= 30) {
		layout.link = take_width(&left, SHARE_WIDTH);
		layout.name += take_width(&left, MIN(left / 5, 16));
	} else if (has_link_capacity(lines)) {
		layout.link = take_width(&left, SHARE_WIDTH);
	}
	layout.history = left >= 10 ? take_width(&left, MIN(left / 2, HISTORY)) : 0;
	layout.bar = left >= 5 ? left : 0;
	return layout;
}

static enum line_kind section_of(const struct line *line)
{
	return MIN(line->kind, KIND_ROOT_COMPLEX);
}

/* Why the root complexes have no devices under them, if the user can change that. */
static const char *device_hint(const struct view *view)
{
	const struct topology *topology = view->lines.topology;

	for (size_t i = 0; i < view->lines.count; i++)
		if (view->lines.all[i]->kind == KIND_DEVICE)
			return "";
	for (size_t i = 0; i < topology->nr_ports; i++)
		if (topology->ports[i].number >= 0)
			return "";
	if (!topology->nr_ports)
		return "";
	if (port_map_applies(topology))
		return "; see cspmu map";
	return topology->ports->unreadable ? "; see cspmu doctor" : "";
}

static void draw_heading(const struct view *view, int row, enum line_kind section,
			 const struct layout *layout)
{
	int column = screen_text(row, 0, layout->name, INK_HEADING, "%s%s", section_names[section],
				 section == KIND_ROOT_COMPLEX ? device_hint(view) : "");

	column = screen_text(row, column, -VALUE_WIDTH, INK_HEADING, "READ ");
	column = screen_text(row, column, -VALUE_WIDTH, INK_HEADING, "WRITE ");
	column = screen_text(row, column, -layout->latency, INK_HEADING, "LATENCY ");
	column = screen_text(row, column, -layout->coverage, INK_HEADING, "COV ");
	column = screen_text(row, column, -layout->link, INK_HEADING, "%s",
			     section >= KIND_LINK ? "LINK " : "");
	column = screen_text(row, column, layout->bar, INK_HEADING, "BAR");
	screen_text(row, column, -layout->history, INK_HEADING, "PAST");
}

static int draw_name(const struct view *view, const struct line *line, int row, int width)
{
	bool selected = line == view->selected;
	bool inferred = line->kind == KIND_DEVICE && line->place.inferred;
	int indent = line->parent ? 3 : 1;
	enum ink ink = selected ? INK_SELECTED : INK_PLAIN;

	screen_text(row, 0, width, ink, "%s", selected ? ">" : "");
	screen_text(row, indent, width - indent, ink, "%s%s", line->label, inferred ? "*" : "");
	/* The mark must survive a name that is cut. */
	if (inferred && (int)strlen(line->label) >= width - indent)
		screen_text(row, width - 1, 1, ink, "*");
	return width;
}

static int draw_coverage(const struct view *view, int row, int column, double coverage)
{
	if (coverage < 1 && view->lines.intervals)
		screen_text(row, column, -SHARE_WIDTH, INK_CAUTION, "%d%% ", (int)(100 * coverage));
	return column + SHARE_WIDTH;
}

static int draw_share(const struct line *line, int row, int column, int width)
{
	double share = line_capacity_share(line);

	if (!isnan(share))
		screen_text(row, column, -width, INK_PLAIN, "%.0f%% ", 100 * share);
	return column + width;
}

static void draw_line(const struct view *view, const struct line *line, int row,
		      const struct layout *layout, double peak)
{
	int column = draw_name(view, line, row, layout->name);

	column = draw_cell(row, column, line->read);
	column = draw_cell(row, column, line->write);
	if (layout->latency)
		column = draw_cell(row, column, line->latency);
	column = draw_coverage(view, row, column, line_coverage(line));
	column = draw_share(line, row, column, layout->link);
	if (layout->bar && peak > 0)
		screen_bar(row, column, layout->bar - 1, line->read ? line->read->value / peak : 0,
			   line->write ? line->write->value / peak : 0);
	draw_history(view, line, row, column + layout->bar, layout->history, 1);
}

/* A socket's traffic of one kind. Links and root complexes add up; a cache and its DRAM do not. */
struct socket_traffic {
	bool present, unconfirmed, upper_bound;
	double value, coverage;
	const char *name;
};

static struct socket_traffic socket_traffic_of(const struct view *view, enum line_kind kind,
					       int socket)
{
	struct socket_traffic total = { .coverage = 1,
					.name = kind == KIND_MEMORY ? "DRAM" :
								      section_names[kind] };

	for (size_t i = 0; i < view->lines.count; i++) {
		const struct line *line = view->lines.all[i];

		if (line->kind != kind || line->socket != socket || (!line->read && !line->write) ||
		    (kind == KIND_MEMORY && strcmp(line->stem, "dram")))
			continue;
		total.present = true;
		total.value += line_traffic(line);
		total.coverage = MIN(total.coverage, line_coverage(line));
		total.unconfirmed |= !line_is_confirmed(line);
		total.upper_bound |= line_is_upper_bound(line);
	}
	return total;
}

static bool has_dram_capacity(const struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		if (lines->all[i]->dram_total && isfinite(lines->all[i]->dram_total->capacity))
			return true;
	return false;
}

/* With @line NULL, the heading. Reads and writes are added up. */
static void draw_socket(const struct view *view, const struct line *line, int socket, int row,
			const struct layout *layout)
{
	int column = line ? draw_name(view, line, row, layout->name) :
			    screen_text(row, 0, layout->name, INK_HEADING, "SOCKETS, read+write");
	double coverage = 1;

	for (enum line_kind kind = KIND_MEMORY; kind <= KIND_ROOT_COMPLEX; kind++) {
		struct socket_traffic total = socket_traffic_of(view, kind, socket);

		if (!total.present || column + VALUE_WIDTH + SHARE_WIDTH > screen_columns())
			continue;
		coverage = MIN(coverage, total.coverage);
		if (line)
			draw_value(row, column, CSPMU_FORMULA_BANDWIDTH, total.value,
				   value_mark(total.upper_bound, !total.unconfirmed));
		else
			screen_text(row, column, -VALUE_WIDTH, INK_HEADING, "%s ", total.name);
		column += VALUE_WIDTH;
		if (kind != KIND_MEMORY || !has_dram_capacity(&view->lines) ||
		    column + VALUE_WIDTH + SHARE_WIDTH > screen_columns())
			continue;
		column = line ? draw_share(line, row, column, VALUE_WIDTH) :
				screen_text(row, column, -VALUE_WIDTH, INK_HEADING, "OF CAPACITY ");
	}
	column = MAX(column, layout->name + 2 * VALUE_WIDTH + layout->latency);
	if (line)
		draw_coverage(view, row, column, coverage);
	else
		screen_text(row, column, -SHARE_WIDTH, INK_HEADING, "COV ");
}

/* Scroll no further than it takes to show the cursor. Returns how many rows there are. */
static int scroll_to_cursor(struct view *view, int room)
{
	enum line_kind section = KIND_NONE;
	int rows = 0, cursor = 0;

	for (size_t i = 0; i < view->lines.count; i++) {
		const struct line *line = view->lines.all[i];

		if (!view_shows(view, line))
			continue;
		rows += section_of(line) != section;
		section = section_of(line);
		if (line == view->selected)
			cursor = rows;
		rows++;
	}
	/* The first row always shows a heading, so the cursor stays below it. */
	view->overview_scroll = MIN(MIN(view->overview_scroll, cursor - 1), rows - room);
	view->overview_scroll = MAX(MAX(view->overview_scroll, cursor - room + 1), 0);
	return rows;
}

static double section_peak(const struct view *view, enum line_kind section)
{
	double peak = 0;

	for (size_t i = 0; i < view->lines.count; i++)
		if (section_of(view->lines.all[i]) == section)
			peak = MAX(peak, line_peak(&view->lines, view->lines.all[i], RECENT));
	return peak;
}

static void draw_section_heading(const struct view *view, const struct line *line, int row,
				 const struct layout *layout)
{
	screen_text(row, 0, screen_columns(), INK_PLAIN, "%s", "");
	if (line->kind == KIND_SOCKET)
		draw_socket(view, NULL, line->socket, row, layout);
	else
		draw_heading(view, row, section_of(line), layout);
}

bool overview_draw(struct view *view)
{
	const struct layout layout = lay_out(&view->lines);
	int room = view_body_rows(view), rows = scroll_to_cursor(view, room);
	int row = BODY_TOP - view->overview_scroll, end = BODY_TOP + room;
	enum line_kind section = KIND_NONE;
	double peak = 0;

	for (size_t i = 0; i < view->lines.count && row < end; i++) {
		const struct line *line = view->lines.all[i];

		if (!view_shows(view, line))
			continue;
		if (section_of(line) != section) {
			section = section_of(line);
			peak = section_peak(view, section);
			draw_section_heading(view, line, MAX(row, BODY_TOP), &layout);
			row++;
		}
		if (row > BODY_TOP && row < end && line->kind == KIND_SOCKET)
			draw_socket(view, line, line->socket, row, &layout);
		else if (row > BODY_TOP && row < end)
			draw_line(view, line, row, &layout, peak);
		row++;
	}
	return view->overview_scroll + room < rows;
}
