// SPDX-License-Identifier: GPL-2.0-only
/* Ordering a histogram's rows, and showing them flat or nested. */
#include <inttypes.h>

#include "common/message.h"
#include "common/text.h"
#include "hist/internal.h"

/* Columns before and after those of the keys. */
#define EXTRA_COLUMNS 8

/* Rows that agree in their first keys: one line of output. */
struct group {
	struct row **rows;
	size_t count;
	u64 samples, period;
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
static struct group gather(struct tally *tally)
{
	struct group all = { .rows = xcalloc(tally->count, sizeof(*all.rows)) };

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

static struct cell cell_of(const struct hist *hist, const struct group *group, size_t column)
{
	unsigned int flags = hist->columns[column].key->flags;
	struct cell cell = group->rows[0]->cells[column];

	if (flags & KEY_IPC)
		return ipc_cell(hist->ipc, cell.symbol);
	if (flags & KEY_TOTAL)
		cell.number *= group->samples;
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
	return COMPARE(a.kind, b.kind)		   ?:
		       COMPARE(a.number, b.number) ?:
						     strcmp(a.text ?: "", b.text ?: "");
}

/* The largest period first, but in order of time if that is a key. The keys settle ties. */
static int by_rank(const void *left, const void *right, void *context)
{
	const struct group *a = left, *b = right;
	const struct level *level = context;
	const struct hist *hist = level->hist;
	int order = 0;

	for (size_t i = level->first; !order && hist->detail & HIST_TIME && i < level->end; i++)
		if (hist->columns[i].key->flags & HIST_TIME)
			order = compare_cells(cell_of(hist, a, i), cell_of(hist, b, i));
	order = order ?: COMPARE(b->period, a->period) ?: COMPARE(b->samples, a->samples);
	for (size_t i = level->first; !order && i < level->end; i++)
		order = compare_cells(cell_of(hist, a, i), cell_of(hist, b, i));
	return order;
}

/* Return: the lines that @parent divides into, in order and to be freed, with their @count. */
static struct group *divide(const struct group *parent, struct level level, size_t *count)
{
	struct group *groups = xcalloc(parent->count, sizeof(*groups)), *group = NULL;
	bool last = level.end == level.hist->nr_columns;

	if (!last)
		qsort_r(parent->rows, parent->count, sizeof(*parent->rows), by_values, &level);
	*count = 0;
	for (struct row **row = parent->rows; row < parent->rows + parent->count; row++) {
		if (!group || last || by_values(row, group->rows, &level)) {
			group = &groups[(*count)++];
			group->rows = row;
		}
		group->count++;
		group->samples += (*row)->samples;
		group->period += (*row)->period;
	}
	qsort_r(groups, *count, sizeof(*groups), by_rank, &level);
	return groups;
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

static void put_table_line(const struct printer *printer, const struct group *group,
			   struct level level, double percent)
{
	char shown[32];

	snprintf(shown, sizeof(shown), "%.2f%%", percent);
	rows_text(printer->out, shown);
	rows_u64(printer->out, group->samples);
	rows_u64(printer->out, group->period);
	for (size_t i = level.first; i < level.end; i++)
		put_table_cell(printer->out, cell_of(printer->hist, group, i), 2 * level.first);
}

static void put_data_line(const struct printer *printer, const struct group *group,
			  struct level level, double percent)
{
	for (size_t i = 0; i < printer->hist->nr_columns; i++) {
		if (i < level.end)
			put_data_cell(printer->out, cell_of(printer->hist, group, i));
		else
			rows_null(printer->out);
	}
	rows_u64(printer->out, group->samples);
	rows_u64(printer->out, group->period);
	rows_double(printer->out, percent, NULL);
	rows_text(printer->out, printer->tally->event->name);
	if (printer->options->hierarchy)
		rows_u64(printer->out, level.first);
}

static void put_lines(const struct printer *printer, const struct group *parent, size_t first)
{
	const struct options *options = printer->options;
	size_t keys = printer->hist->nr_columns, count;
	struct level level = { printer->hist, first, options->hierarchy ? first + 1 : keys };
	struct group *groups = divide(parent, level, &count);

	for (struct group *group = groups; group < groups + count; group++) {
		double percent = 100.0 * group->period / MAX(printer->tally->period, 1);

		if (percent < options->percent_limit)
			continue;
		if (options->format == ROWS_TABLE)
			put_table_line(printer, group, level, percent);
		else
			put_data_line(printer, group, level, percent);
		if (level.end < keys)
			put_lines(printer, group, level.end);
	}
	free(groups);
}

static void add_column(struct printer *printer, const char *name, bool right)
{
	printer->columns[printer->nr_columns++] = (struct rows_column){ name, name, right };
}

static void add_table_columns(struct printer *printer)
{
	const struct hist *hist = printer->hist;
	const char *nested = NULL;

	add_column(printer, "Overhead", true);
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

static void add_data_columns(struct printer *printer)
{
	static const char *const fixed[] = { "samples", "period", "percent", "event", "depth" };
	size_t keys = printer->hist->nr_columns;

	for (size_t i = 0; i < keys; i++)
		add_column(printer, printer->hist->columns[i].name, false);
	for (size_t i = 0; i < ARRAY_SIZE(fixed) - !printer->options->hierarchy; i++) {
		const char *name = fixed[i];

		/* A tracepoint's field may have the name already. */
		for (size_t key = 0; key < keys; key++)
			if (!strcmp(printer->columns[key].name, fixed[i]))
				name = intern_printf("_%s", fixed[i]);
		add_column(printer, name, false);
	}
}

static void put_title(const struct tally *tally, bool first)
{
	printf("%s# %" PRIu64 " %s of ", first ? "" : "\n", tally->samples,
	       tally->by_branch ? "branches" : "samples");
	text_write(stdout, TEXT_TERMINAL, tally->event->name);
	putchar('\n');
}

static int explain_emptiness(const struct hist *hist)
{
	const struct report *report = hist->report;

	if (!hist->offered)
		fail("%s has no samples%s%s", report->data->path,
		     report->options->event ? " of " : "", report->options->event ?: "");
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

	hist_flush(hist);
	parents_warn(hist->shared.parents);
	(format == ROWS_TABLE ? add_table_columns : add_data_columns)(&printer);
	for (struct tally *tally = hist->tallies; tally < hist->tallies + hist->nr_tallies;
	     tally++) {
		struct group all;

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
	hist_flush(hist);
	for (struct tally *tally = hist->tallies; tally < hist->tallies + hist->nr_tallies;
	     tally++) {
		struct group all = gather(tally), *groups;
		const char *values[COLUMN_LIMIT];
		size_t count;

		groups = divide(&all, (struct level){ hist, 0, hist->nr_columns }, &count);
		for (struct group *group = groups; group < groups + count; group++) {
			for (size_t i = 0; i < hist->nr_columns; i++)
				values[i] = plain_text(cell_of(hist, group, i));
			fn(context, &(struct hist_row){ tally->event, group->samples, group->period,
							all.period, values });
		}
		free(groups);
		free(all.rows);
	}
}
