// SPDX-License-Identifier: GPL-2.0-only
/* Ranking and showing blocks. */
#include <inttypes.h>
#include <langinfo.h>
#include <math.h>

#include "blocks/blocks.h"
#include "common/message.h"
#include "common/text.h"

#define BARS 8
/* A table shows up to this many letters for a branch counter's average. */
#define MOST_LETTERS 3

/* clang-format off */
static const struct rows_column cycle_columns[] = {
	{ NULL, "Sampled Cycles%", true }, { NULL, "Sampled Cycles", true },
	{ NULL, "Avg Cycles%", true }, { NULL, "Avg Cycles", true },
	{ NULL, "Count", true }, { NULL, "IPC", true }, { NULL, "Spread", false },
	{ NULL, "[Program Block Range]", false }, { NULL, "Shared Object", false },
	{ NULL, "Branch Counter", false },
};

static const struct rows_column instruction_columns[] = {
	{ NULL, "Instructions%", true }, { NULL, "Instructions", true }, { NULL, "Count", true },
	{ NULL, "[Program Block Range]", false }, { NULL, "Shared Object", false },
};

static const char *const members[] = {
	"start", "end", "dso", "sym", "range", "count", "cycles", "instructions", "percent",
	"avg_cycles", "avg_percent", "ipc", "spread",
};
/* clang-format on */

struct block_printer {
	const struct blocks *blocks;
	struct rows *rows;
	/* Without any cycles, blocks are ranked by instructions. */
	bool timed;
	u64 total, total_average;
};

static u64 cost(const struct block_printer *printer, const struct block *block)
{
	return printer->timed ? block->cycles : block->instructions;
}

static double share(u64 part, u64 whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* Rounded down, as in perf. */
static u64 average(const struct block *block)
{
	return block->timed ? block->cycles / block->timed : 0;
}

static double ipc(const struct block *block)
{
	return block->ipc_cycles ? (double)block->ipc_instructions / block->ipc_cycles : NAN;
}

static int by_rank(const void *left, const void *right)
{
	const struct block *a = *(const struct block *const *)left;
	const struct block *b = *(const struct block *const *)right;
	int order = COMPARE(b->cycles, a->cycles) ?: COMPARE(b->instructions, a->instructions);

	order = order ?: strcmp(a->dso->path, b->dso->path);
	return order ?: COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

static const char *address(const struct block *block, u64 offset)
{
	return block->dso ? intern_printf("0x%" PRIx64, dso_address(block->dso, offset)) : NULL;
}

static const char *place(const struct block *block, u64 offset)
{
	unsigned int line;
	const char *file = dso_source(block->dso, offset, &line);
	struct symbol *symbol = dso_symbol(block->dso, offset);

	if (file)
		return intern_printf("%s:%u", file, line);
	if (symbol)
		return intern_printf("%s+%" PRIu64, symbol_name(symbol), offset - symbol->start);
	return address(block, offset);
}

static const char *range(const struct block *block)
{
	if (!block->dso)
		return "unattributed";
	return intern_printf("%s -> %s", place(block, block->start), place(block, block->end));
}

/* One bar for each class of cycles, on the same scale in every row. */
static const char *sparkline(const struct block *block, bool unicode)
{
	static const char *const bars[][BARS + 1] = {
		{ ".", "_", "-", "=", "+", "*", "%", "#", "@" },
		{ "·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	char text[CYCLE_CLASSES * sizeof("█")], *end = text;
	u64 most = 0;

	for (size_t i = 0; i < CYCLE_CLASSES; i++)
		most = MAX(most, block->spread[i]);
	if (!most)
		return NULL;
	for (size_t i = 0; i < CYCLE_CLASSES; i++)
		end = stpcpy(end, bars[unicode][(int)ceil((double)block->spread[i] / most * BARS)]);
	return intern(text);
}

static const char *letters(const struct blocks *blocks, const struct block *block)
{
	char text[MOST_COUNTERS * (MOST_LETTERS + 2) + 2], *end = text;

	for (size_t i = 0; i < blocks->nr_counters; i++) {
		u64 mean = (block->counters[i] + block->timed - 1) / block->timed;
		char cell[MOST_LETTERS + 2] = "-";

		memset(cell, 'A' + i, MIN(mean, MOST_LETTERS));
		if (mean > MOST_LETTERS || block->saturated >> i & 1)
			cell[MIN(mean, MOST_LETTERS)] = '+';
		end += sprintf(end, "|%-*s", MOST_LETTERS + 1, cell);
	}
	strcpy(end, "|");
	return intern(text);
}

static void put_percent(struct rows *rows, double percent)
{
	rows_text(rows, intern_printf("%.2f%%", percent));
}

static void put_cycles(struct rows *rows, const struct block_printer *printer,
		       const struct block *block)
{
	if (block->timed) {
		put_percent(rows, share(average(block), printer->total_average));
		rows_u64(rows, average(block));
	} else {
		rows_null(rows);
		rows_null(rows);
	}
}

static void put_table_row(const struct block_printer *printer, const struct block *block)
{
	struct rows *rows = printer->rows;

	put_percent(rows, share(cost(printer, block), printer->total));
	rows_u64(rows, cost(printer, block));
	if (printer->timed)
		put_cycles(rows, printer, block);
	if (block->count)
		rows_u64(rows, block->count);
	else
		rows_null(rows);
	if (printer->timed) {
		rows_double(rows, ipc(block), NULL);
		rows_text(rows, sparkline(block, !strcmp(nl_langinfo(CODESET), "UTF-8")));
	}
	rows_text(rows, intern_printf("[%s]", range(block)));
	rows_text(rows, block->dso ? block->dso->name : NULL);
	if (printer->blocks->nr_counters)
		rows_text(rows, block->timed ? letters(printer->blocks, block) : NULL);
}

static void put_count(struct rows *rows, bool known, u64 value)
{
	if (known)
		rows_u64(rows, value);
	else
		rows_null(rows);
}

static void put_data_row(const struct block_printer *printer, const struct block *block)
{
	struct symbol *symbol = block->dso ? dso_symbol(block->dso, block->end) : NULL;
	struct rows *rows = printer->rows;

	rows_text(rows, address(block, block->start));
	rows_text(rows, address(block, block->end));
	rows_text(rows, block->dso ? block->dso->name : NULL);
	rows_text(rows, symbol ? symbol_name(symbol) : NULL);
	rows_text(rows, range(block));
	rows_u64(rows, block->count);
	put_count(rows, printer->timed, block->cycles);
	put_count(rows, printer->blocks->traced, block->instructions);
	rows_double(rows, share(cost(printer, block), printer->total), NULL);
	put_count(rows, block->timed, average(block));
	rows_double(rows, block->timed ? share(average(block), printer->total_average) : NAN, NULL);
	rows_double(rows, ipc(block), NULL);
	rows_text(rows, sparkline(block, true));
	for (size_t i = 0; i < printer->blocks->nr_counters; i++)
		put_count(rows, block->dso, block->counters[i]);
}

static void put_title(const struct block_printer *printer)
{
	const struct blocks *blocks = printer->blocks;

	printf("# %" PRIu64 " %s in %zu blocks, from %s\n", printer->total,
	       printer->timed ? "cycles" : "instructions", blocks->count,
	       !blocks->traced ? "branch records" :
	       printer->timed  ? "cycle-accurate trace" :
				 "trace without cycle counts: ranked by instructions");
	for (size_t i = 0; i < blocks->nr_counters; i++) {
		printf("# %c = ", (int)('A' + i));
		text_write(stdout, TEXT_TERMINAL, blocks->counted[i]->name);
		putchar('\n');
	}
	if (blocks->nr_counters)
		puts("# a letter for each event in an average run; - none; + more, or a full counter");
}

static size_t choose_columns(const struct block_printer *printer, struct rows_column *columns)
{
	const struct blocks *blocks = printer->blocks;
	size_t count = 0;

	if (blocks->report->options->format == ROWS_TABLE) {
		count = printer->timed ? ARRAY_SIZE(cycle_columns) - !blocks->nr_counters :
					 ARRAY_SIZE(instruction_columns);
		memcpy(columns, printer->timed ? cycle_columns : instruction_columns,
		       count * sizeof(*columns));
		return count;
	}
	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		columns[count++] = (struct rows_column){ .name = members[i] };
	for (size_t i = 0; i < blocks->nr_counters; i++)
		columns[count++] = (struct rows_column){
			.name = intern_printf("%c=%s", (int)('A' + i), blocks->counted[i]->name),
		};
	return count;
}

static bool passes(const struct filter *filter, const struct block *block)
{
	struct map map = { .dso = block->dso };
	struct location location = { .map = block->dso ? &map : NULL };

	if (block->dso && filter_uses(filter, FILTER_SYMBOL))
		location.symbol = dso_symbol(block->dso, block->end);
	return filter_location(filter, &location);
}

static void put_row(const struct block_printer *printer, const struct block *block)
{
	const struct options *options = printer->blocks->report->options;

	if (share(cost(printer, block), printer->total) < options->percent_limit ||
	    !passes(&options->filter, block))
		return;
	(options->format == ROWS_TABLE ? put_table_row : put_data_row)(printer, block);
}

/* Return: whether any block passes the filters. */
static bool add_up(struct block_printer *printer)
{
	const struct blocks *blocks = printer->blocks;
	const struct block *rest = blocks->unattributed;
	u64 cycles = rest ? rest->cycles : 0, instructions = rest ? rest->instructions : 0;
	bool any = false;

	for (size_t i = 0; i < blocks->count; i++) {
		cycles += blocks->list[i]->cycles;
		instructions += blocks->list[i]->instructions;
		printer->total_average += average(blocks->list[i]);
		any = any || passes(&blocks->report->options->filter, blocks->list[i]);
	}
	printer->timed = cycles;
	printer->total = cycles ?: instructions;
	return any;
}

int blocks_print(struct blocks *blocks)
{
	struct rows_column columns[ARRAY_SIZE(members) + MOST_COUNTERS];
	const struct report *report = blocks->report;
	struct block_printer printer = { .blocks = blocks };

	if (!add_up(&printer)) {
		fail("no block in %s passes the filters", report->data->path);
		return -1;
	}
	if (!printer.timed)
		note("the trace has no cycle counts, so blocks are ranked by instructions; "
		     "\"perf record -e cs_etm/cycacc/\" provides them");
	if (report->options->format == ROWS_TABLE)
		put_title(&printer);

	SORT(blocks->list, blocks->count, by_rank);
	printer.rows = rows_new(stdout, report->options->format, columns,
				choose_columns(&printer, columns));
	for (size_t i = 0; i < blocks->count; i++)
		put_row(&printer, blocks->list[i]);
	if (blocks->unattributed)
		put_row(&printer, blocks->unattributed);
	rows_free(printer.rows);
	return 0;
}
