// SPDX-License-Identifier: GPL-2.0-only
/* The two tables of a calibration. */
#include <math.h>
#include <stdlib.h>

#include "metrics/cells.h"
#include "results.h"

const char *const memory_names[MEMORY_KINDS] = { "dram", "remote", "gpu" };
static const char *const load_names[LOAD_KINDS] = { "read", "copy" };
static const char *const verdict_names[] = { "agrees", "differs", "undecided" };

double load_rate(const struct load_row *load)
{
	return (double)(load->result.read + load->result.written) * NS_PER_S / load->result.ns;
}

size_t count_verdicts(const struct calibration *calibration, enum verdict verdict)
{
	size_t count = 0;

	for (size_t i = 0; i < calibration->nr_formulas; i++)
		count += calibration->formulas[i].verdict == verdict;
	return count;
}

static void rate_cell(struct rows *rows, double rate)
{
	char text[METRIC_VALUE_SIZE];

	rows_double(rows, rate, metric_format_value(text, CSPMU_FORMULA_BANDWIDTH, rate));
}

static void share_cell(struct rows *rows, double share)
{
	char text[METRIC_VALUE_SIZE];

	rows_double(rows, share, metric_format_value(text, CSPMU_FORMULA_PERCENT, 100 * share));
}

static void bytes_cell(struct rows *rows, double bytes)
{
	if (isnan(bytes))
		rows_null(rows);
	else
		rows_u64(rows, llround(bytes));
}

static void print_loads(FILE *out, enum rows_format format, const struct calibration *calibration)
{
	static const struct rows_column columns[] = {
		{ "kind" },
		{ "socket", "SOCKET", true },
		{ "memory", "MEMORY" },
		{ "load", "LOAD" },
		{ "cpus", "CPUS", true },
		{ "socket_cpus", "OF", true },
		{ "buffer", "BUFFER", true },
		{ "value", "REACHED", true },
		{ "rated", "RATED", true },
		{ "read" },
		{ "written" },
		{ "seconds" },
		{ "running_share" },
	};
	struct rows *rows = rows_new(out, format, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < calibration->nr_loads; i++) {
		const struct load_row *load = &calibration->loads[i];

		rows_text(rows, "load");
		rows_s64(rows, load->socket);
		rows_text(rows, memory_names[load->memory]);
		rows_text(rows, load_names[load->kind]);
		rows_u64(rows, load->cpus);
		rows_u64(rows, load->socket_cpus);
		rows_u64(rows, load->buffer);
		rate_cell(rows, load_rate(load));
		rate_cell(rows, load->rated ? (double)load->rated : NAN);
		rows_u64(rows, load->result.read);
		rows_u64(rows, load->result.written);
		rows_seconds(rows, load->result.ns);
		share_cell(rows, load->result.running_share);
	}
	rows_flush(rows);
	rows_free(rows);
}

static void print_formulas(FILE *out, enum rows_format format,
			   const struct calibration *calibration)
{
	static const struct rows_column columns[] = {
		{ "kind" },
		{ "metric", "METRIC" },
		{ "socket", "SOCKET", true },
		{ "load", "LOAD" },
		{ "load_socket", "FROM", true },
		{ "moved", "MOVED", true },
		{ "counted", "COUNTED", true },
		{ "ratio", "RATIO", true },
		{ "idle", "IDLE", true },
		{ "coverage" },
		{ "verdict", "VERDICT" },
	};
	struct rows *rows = rows_new(out, format, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < calibration->nr_formulas; i++) {
		const struct formula_row *formula = &calibration->formulas[i];
		const struct load_row *load = &calibration->loads[formula->load];

		rows_text(rows, "formula");
		rows_text(rows, formula->metric);
		rows_s64(rows, formula->socket);
		rows_text(rows, load_names[load->kind]);
		rows_s64(rows, load->socket);
		rows_u64(rows, formula->moved);
		bytes_cell(rows, formula->counted);
		rows_double(rows, formula->counted / formula->moved, NULL);
		rate_cell(rows, formula->idle);
		share_cell(rows, formula->coverage);
		rows_text(rows, verdict_names[formula->verdict]);
	}
	rows_flush(rows);
	rows_free(rows);
}

void calibration_print(FILE *out, enum rows_format format, const struct calibration *calibration)
{
	if (calibration->nr_loads)
		print_loads(out, format, calibration);
	if (!calibration->nr_formulas)
		return;
	if (format == ROWS_TABLE)
		fputc('\n', out);
	print_formulas(out, format, calibration);
}

void calibration_free(struct calibration *calibration)
{
	free(calibration->loads);
	free(calibration->formulas);
}
