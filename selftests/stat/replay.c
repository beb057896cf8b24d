// SPDX-License-Identifier: GPL-2.0-only
/*
 * The metrics engine without a machine: replay PLAN json|csv|table|text|cumulative
 *
 * Each line of standard input is an interval: count, enabled and running time of every event.
 */
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "cspmu/cmd/stat/columns.h"

static bool read_interval(const struct plan *plan, struct plan_count *counts)
{
	char *line = NULL, *next;
	size_t size = 0;
	bool more = getline(&line, &size, stdin) > 0;

	next = line;
	for (size_t i = 0; more && i < plan->nr_events; i++) {
		counts[i].count = strtoull(next, &next, 10);
		counts[i].enabled_ns = strtoull(next, &next, 10);
		counts[i].running_ns = strtoull(next, &next, 10);
	}
	free(line);
	return more;
}

static void print_cumulative(const struct metric_table *table)
{
	for (size_t i = 0; i < table->nr_rows; i++)
		printf("%.0f ", table->rows[i].cumulative_bytes);
	putchar('\n');
}

static void replay(const struct plan *plan, const char *mode)
{
	enum rows_format format = !strcmp(mode, "json") ? ROWS_JSON :
				  !strcmp(mode, "csv")	? ROWS_CSV :
							  ROWS_TABLE;
	struct printer *printer = printer_new(stdout, &(struct layout){ format }, plan);
	struct metric_table *table = metric_table_new(plan, plan->by);
	struct plan_count *counts = xcalloc(plan->nr_events, sizeof(*counts));

	for (uint64_t time_ns = NS_PER_S; read_interval(plan, counts); time_ns += NS_PER_S) {
		metric_table_update(table, counts);
		if (strcmp(mode, "cumulative"))
			print_span(printer, &(struct span){ time_ns, time_ns, counts });
		else
			print_cumulative(table);
	}
	free(counts);
	metric_table_free(table);
	printer_free(printer);
}

int main(int argc, char **argv)
{
	struct plan *plan;
	int status = EXIT_DONE;
	char *text;

	if (argc != 3)
		return fail_usage("usage: replay PLAN MODE");
	plan = plan_from_text(argv[1], &text);
	if (!plan) {
		status = fail("%s", text);
	} else if (!strcmp(argv[2], "text")) {
		text = plan_to_text(plan);
		fputs(text, stdout);
	} else {
		replay(plan, argv[2]);
	}
	free(text);
	plan_free(plan);
	return status;
}
