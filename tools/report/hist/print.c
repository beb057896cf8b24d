// SPDX-License-Identifier: GPL-2.0-only
/* Ordering a histogram's rows, and showing them flat or nested. */
#include <inttypes.h>

#include "common/message.h"
#include "common/text.h"
#include "hist/internal.h"

/* Columns before and after those of the keys. */
#define EXTRA_COLUMNS 10

/* Rows that agree in their first keys: one line of output. */
struct line {
	struct row **rows;
	size_t count;
	/* Those of the first row. */
	const struct cell *cells;
	u64 samples, period;
	/* The same, or with --children, including those of what it calls. */
	u64 children_samples, children_period;
};

/* Lines show the keys up to @end, and those before @first are the same for all of them. */
struct level {
	const struct hist *hist;
	size_t first, end;
};

struct printer {
	struct hist *hist;
	const struct options *options;
	const struct tally *tally;
	struct rows *out;
	struct rows_column columns[COLUMN_LIMIT + EXTRA_COLUMNS];
	size_t nr_columns;
};

/* Return: the rows of @tally, to be freed. Its totals are set as well. */
static struct line gather(struct tally *tally)
{
	struct line all = { .rows = xcalloc(tally->count, sizeof(*all.rows)) };

	for (size_t i = 0; i < tally->capacity; i++) {
		struct row *row = tally->slots[i].row;

		if (!row)
			continue;
		all.rows[all.count++] = row;
		all.samples += row->samples;
		all.period += row->period;
	}
	tally->samples = all.samples;
	tally->period = all.period;
	return all;
}

static inline struct cell cell_of(const struct hist *hist, const struct line *line, size_t column)
{
	unsigned int flags = hist->columns[column].key->flags;
	struct cell cell = line->cells[column];

	if (flags & KEY_IPC)
		return ipc_cell(hist->ipc, cell.symbol);
	if (flags & KEY_TOTAL)
		cell.number *= line->samples;
	return cell;
}

static int by_values(const void *left, const void *right, void *context)
{
	const struct row *const *a = left, *const *b = right;
	const struct level *level = context;

	return memcmp((*a)->values + level->first, (*b)->values + level->first,
		      (level->end - level->first) * sizeof(struct value));
}

static int compare_cells(struct cell a, struct cell b)
{
	int order = COMPARE(a.kind, b.kind) ?: COMPARE(a.number, b.number);

	return order || a.text == b.text ? order : strcmp(a.text ?: "", b.text ?: "");
}

/* The largest period first, but in order of time if that is a key. The keys settle ties. */
static int by_rank(const void *left, const void *right, void *context)
{
	const struct line *a = left, *b = right;
	const struct level *level = context;
	const struct hist *hist = level->hist;
	int order = 0;

	for (size_t i = level->first; !order && hist->detail & HIST_TIME && i < level->end; i++)
		if (hist->columns[i].key->flags & HIST_TIME)
			order = compare_cells(cell_of(hist, a, i), cell_of(hist, b, i));
	order = order ?: COMPARE(b->children_period, a->children_period);
	order = order ?: COMPARE(b->period, a->period) ?: COMPARE(b->samples, a->samples);
	for (size_t i = level->first; !order && i < level->end; i++)
		order = compare_cells(cell_of(hist, a, i), cell_of(hist, b, i));
	return order;
}

/* Return: the lines that @parent divides into, in order and to be freed, with their @count. */
static struct line *divide(const struct line *parent, struct level level, size_t *count)
{
	struct line *lines = xcalloc(parent->count, sizeof(*lines)), *line = NULL;
	bool last = level.end == level.hist->nr_columns;

	if (!last)
		qsort_r(parent->rows, parent->count, sizeof(*parent->rows), by_values, &level);
	*count = 0;
	for (struct row **row = parent->rows; row < parent->rows + parent->count; row++) {
		if (!line || last || by_values(row, line->rows, &level)) {
			line = &lines[(*count)++];
			line->rows = row;
			line->cells = (*row)->cells;
		}
		line->count++;
		line->samples += (*row)->samples;
		line->period += (*row)->period;
		line->children_samples +=
			(*row)->callers ? (*row)->callers->samples : (*row)->samples;
		line->children_period += (*row)->callers ? (*row)->callers->period : (*row)->period;
	}
	qsort_r(lines, *count, sizeof(*lines), by_rank, &level);
	return lines;
}

/* Return: the value alone, or NULL if it is missing. */
static const char *plain_text(struct cell cell)
{
	switch (cell.kind) {
	case CELL_TEXT:
		return cell.text;
	case CELL_UNSIGNED:
		return intern_printf("%" PRIu64, cell.number);
	case CELL_SIGNED:
		return intern_printf("%" PRId64, (s64)cell.number);
	case CELL_TIME:
		return intern_printf("%" PRIu64 ".%09" PRIu64, cell.number / NS_PER_S,
				     cell.number % NS_PER_S);
	default:
		return NULL;
	}
}

static void put_table_cell(struct rows *out, struct cell cell, int indent)
{
	char mark[] = { '[', cell.level, ']', ' ', '\0' };
	const char *text = cell.text ?: plain_text(cell) ?: "-";
	char *full;

	if (!cell.level && !indent) {
		rows_text(out, text);
		return;
	}
	full = xasprintf("%*s%s%s", indent, "", cell.level ? mark : "", text);
	rows_text(out, full);
	free(full);
}

static void put_data_cell(struct rows *out, struct cell cell)
{
	if (cell.kind == CELL_UNSIGNED)
		rows_u64(out, cell.number);
	else if (cell.kind == CELL_SIGNED)
		rows_s64(out, cell.number);
	else if (cell.kind == CELL_TIME)
		rows_seconds(out, cell.number);
	else
		rows_text(out, cell.kind == CELL_TEXT ? cell.text : NULL);
}

static double share(const struct printer *printer, u64 period)
{
	return 100.0 * period / MAX(printer->tally->period, 1);
}

static void put_share(const struct printer *printer, u64 period)
{
	char shown[32];

	snprintf(shown, sizeof(shown), "%.2f%%", share(printer, period));
	rows_text(printer->out, shown);
}

/* Return: the paths in the call graph of @line, or NULL: a line that sums others has none. */
static const struct row_callers *graph_of(const struct line *line, struct level level)
{
	const struct row_callers *callers = line->rows[0]->callers;

	return callers && callers->nr_paths && level.end == level.hist->nr_columns ? callers : NULL;
}

static void put_graph(const struct printer *printer, const struct row_callers *graph)
{
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);

	graph_print(out, printer->options, graph->paths, graph->nr_paths, printer->tally->period);
	xclose_memstream(out);
	if (size)
		rows_below(printer->out, text);
	free(text);
}

static void put_table_line(const struct printer *printer, const struct line *line,
			   struct level level)
{
	if (printer->options->children)
		put_share(printer, line->children_period);
	put_share(printer, line->period);
	rows_u64(printer->out, line->samples);
	rows_u64(printer->out, line->period);
	for (size_t i = level.first; i < level.end; i++)
		put_table_cell(printer->out, cell_of(printer->hist, line, i), 2 * level.first);
	if (graph_of(line, level))
		put_graph(printer, graph_of(line, level));
}

static void put_data_line(const struct printer *printer, const struct line *line,
			  struct level level)
{
	const struct row_callers *graph = graph_of(line, level);

	for (size_t i = 0; i < printer->hist->nr_columns; i++) {
		if (i < level.end)
			put_data_cell(printer->out, cell_of(printer->hist, line, i));
		else
			rows_null(printer->out);
	}
	rows_u64(printer->out, line->samples);
	rows_u64(printer->out, line->period);
	rows_double(printer->out, share(printer, line->period), NULL);
	rows_text(printer->out, printer->tally->event->name);
	if (printer->options->hierarchy)
		rows_u64(printer->out, level.first);
	if (printer->options->children) {
		rows_u64(printer->out, line->children_samples);
		rows_u64(printer->out, line->children_period);
		rows_double(printer->out, share(printer, line->children_period), NULL);
	}
	if (graph)
		graph_put_json(printer->out, printer->options, graph->paths, graph->nr_paths,
			       printer->tally->period);
	else if (printer->options->graph.style != GRAPH_NONE)
		rows_null(printer->out);
}

static void put_lines(const struct printer *printer, const struct line *parent, size_t first)
{
	const struct options *options = printer->options;
	size_t keys = printer->hist->nr_columns, count;
	struct level level = { printer->hist, first, options->hierarchy ? first + 1 : keys };
	struct line *lines = divide(parent, level, &count);

	for (struct line *line = lines; line < lines + count; line++) {
		if (share(printer, line->children_period) < options->percent_limit)
			continue;
		if (options->format == ROWS_TABLE)
			put_table_line(printer, line, level);
		else
			put_data_line(printer, line, level);
		if (level.end < keys)
			put_lines(printer, line, level.end);
	}
	free(lines);
}

static void add_column(struct printer *printer, const char *name, bool right)
{
	printer->columns[printer->nr_columns++] = (struct rows_column){ name, name, right };
}

static void add_table_columns(struct printer *printer)
{
	const struct hist *hist = printer->hist;
	const char *nested = NULL;

	if (printer->options->children)
		add_column(printer, "Children", true);
	add_column(printer, printer->options->children ? "Self" : "Overhead", true);
	add_column(printer, "Samples", true);
	add_column(printer, hist->weighted ? "Weighted" : "Period", true);
	for (size_t i = 0; i < hist->nr_columns; i++) {
		const struct key *key = hist->columns[i].key;
		const char *heading = key->heading ?: hist->columns[i].name;

		if (printer->options->hierarchy)
			nested = nested ? intern_printf("%s / %s", nested, heading) : heading;
		else
			add_column(printer, heading, key->flags & KEY_NUMERIC);
	}
	if (nested)
		add_column(printer, nested, false);
}

/* A tracepoint's field may have the name already. */
static void add_member(struct printer *printer, const char *name)
{
	for (size_t i = 0; i < printer->hist->nr_columns; i++)
		if (!strcmp(printer->columns[i].name, name))
			name = intern_printf("_%s", name);
	add_column(printer, name, false);
}

static void add_data_columns(struct printer *printer)
{
	const struct options *options = printer->options;

	for (size_t i = 0; i < printer->hist->nr_columns; i++)
		add_column(printer, printer->hist->columns[i].name, false);
	add_member(printer, "samples");
	add_member(printer, "period");
	add_member(printer, "percent");
	add_member(printer, "event");
	if (options->hierarchy)
		add_member(printer, "depth");
	if (options->children) {
		add_member(printer, "children_samples");
		add_member(printer, "children_period");
		add_member(printer, "children_percent");
	}
	if (options->graph.style != GRAPH_NONE)
		add_member(printer, "stacks");
}

static void put_title(const struct tally *tally, bool first)
{
	printf("%s# %" PRIu64 " %s of ", first ? "" : "\n", tally->samples,
	       tally->by_branch ? "branches" : "samples");
	text_write(stdout, TEXT_TERMINAL, tally->event->name);
	if (tally->incomplete)
		printf(", %" PRIu64 " with an incomplete stack", tally->incomplete);
	putchar('\n');
}

static int explain_emptiness(const struct hist *hist)
{
	const struct report *report = hist->report;

	if (!hist->offered)
		report_lacks_samples(report);
	else if (report->options->filter.kinds)
		fail("no sample in %s passes the filters", report->data->path);
	else
		fail("the samples in %s hold no branches", report->data->path);
	return -1;
}

int hist_print(struct hist *hist)
{
	struct printer printer = { .hist = hist, .options = hist->report->options };
	enum rows_format format = printer.options->format;

	hist_finish(hist);
	parents_warn(hist->shared.parents);
	types_warn(hist->shared.types);
	(format == ROWS_TABLE ? add_table_columns : add_data_columns)(&printer);
	for (struct tally *tally = hist->tallies; tally < hist->tallies + hist->nr_tallies;
	     tally++) {
		struct line all;

		if (!tally->count)
			continue;
		all = gather(tally);
		if (format == ROWS_TABLE)
			put_title(tally, !printer.out);
		if (!printer.out)
			printer.out = rows_new(stdout, format, printer.columns, printer.nr_columns);
		printer.tally = tally;
		put_lines(&printer, &all, 0);
		rows_flush(printer.out);
		free(all.rows);
	}
	if (!printer.out)
		return explain_emptiness(hist);
	rows_free(printer.out);
	return 0;
}

void hist_rows(struct hist *hist, void (*fn)(void *context, const struct hist_row *row),
	       void *context)
{
	hist_finish(hist);
	for (struct tally *tally = hist->tallies; tally < hist->tallies + hist->nr_tallies;
	     tally++) {
		struct line all = gather(tally), *lines;
		const char *values[COLUMN_LIMIT];
		size_t count;

		lines = divide(&all, (struct level){ hist, 0, hist->nr_columns }, &count);
		for (struct line *line = lines; line < lines + count; line++) {
			for (size_t i = 0; i < hist->nr_columns; i++)
				values[i] = plain_text(cell_of(hist, line, i));
			fn(context, &(struct hist_row){ tally->event, line->samples, line->period,
							all.period, values, line->children_samples,
							line->children_period });
		}
		free(lines);
		free(all.rows);
	}
}
