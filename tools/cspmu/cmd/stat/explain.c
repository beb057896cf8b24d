// SPDX-License-Identifier: GPL-2.0-only
/* Saying what a plan counts, why, and how perf would count the same. */
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/text.h"
#include "explain.h"
#include "metrics/cells.h"

static const struct rows_column columns[] = {
	{ "metric", NULL, false },  { "unit", NULL, false },   { "help", NULL, false },
	{ "formula", NULL, false }, { "basis", NULL, false },  { "confirmed", NULL, false },
	{ "pmu", NULL, false },	    { "device", NULL, false }, { "events", NULL, false },
	{ "perf", NULL, false },
};

/* The first term of "pmu/term,.../", as the arguments of "%.*s". */
static const char *first_term(const char *text)
{
	const char *slash = strchr(text, '/');

	return slash ? slash + 1 : text;
}

#define TERM(text) (int)strcspn(first_term(text), ",/"), first_term(text)

static char *formula_text(const struct plan *plan, const struct plan_meter *meter)
{
	const struct plan_metric *metric = &plan->metrics[meter->metric];
	const char *a = plan->events[meter->terms[0]].text, *b = plan->events[meter->terms[1]].text;
	const char *c = plan->events[meter->terms[2]].text;

	if (metric->formula == CSPMU_FORMULA_LATENCY)
		return xasprintf("(%.*s / %.*s) / (%.*s / nanoseconds)", TERM(a), TERM(b), TERM(c));
	if (metric->formula == CSPMU_FORMULA_PERCENT)
		return xasprintf("100 * %.*s / %.*s", TERM(a), TERM(b));
	if (metric->formula == CSPMU_FORMULA_PER_CYCLE)
		return xasprintf("%.*s / %.*s", TERM(a), TERM(b));
	if (meter->factor != 1)
		return xasprintf("%u * %.*s / seconds", meter->factor, TERM(a));
	return xasprintf("%.*s / seconds", TERM(a));
}

/* Join the events with commas: those at @indexes, or else @count of them from @first on. */
static char *join_events(const struct plan *plan, const size_t *indexes, size_t first, size_t count)
{
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);

	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%s", i ? "," : "",
			plan->events[indexes ? indexes[i] : first + i].text);
	xclose_memstream(out);
	return text;
}

static char *meter_events(const struct plan *plan, const struct plan_meter *meter)
{
	return join_events(plan, meter->terms, 0,
			   formula_info[plan->metrics[meter->metric].formula].terms);
}

static void put_line(FILE *out, const char *heading, const char *text)
{
	fprintf(out, "  %-9s", heading);
	text_write(out, TEXT_TERMINAL, text);
	fputc('\n', out);
}

static void explain_metric(FILE *out, const struct plan *plan, size_t index)
{
	const struct plan_metric *metric = &plan->metrics[index];
	char *basis = xasprintf("%s%s", metric->confirmed ? "" : "UNCONFIRMED: ", metric->basis);
	char **formulas = NULL;
	size_t nr_formulas = 0;
	const char *heading = "events";

	text_write(out, TEXT_TERMINAL, metric->name);
	fprintf(out, " (%s): ", formula_info[metric->formula].unit);
	text_write(out, TEXT_TERMINAL, metric->help);
	fputc('\n', out);
	for (size_t i = 0; i < plan->nr_meters; i++) {
		size_t seen = 0;
		char *text;

		if (plan->meters[i].metric != index)
			continue;
		text = formula_text(plan, &plan->meters[i]);
		while (seen < nr_formulas && strcmp(formulas[seen], text))
			seen++;
		if (seen < nr_formulas) {
			free(text);
			continue;
		}
		put_line(out, nr_formulas ? "      +" : "formula", text);
		*ARRAY_APPEND(formulas, nr_formulas) = text;
	}
	put_line(out, "basis", basis);
	for (size_t i = 0; i < plan->nr_meters; i++) {
		char *text;

		if (plan->meters[i].metric != index)
			continue;
		text = meter_events(plan, &plan->meters[i]);
		put_line(out, heading, text);
		heading = "";
		free(text);
	}
	fputc('\n', out);
	while (nr_formulas)
		free(formulas[--nr_formulas]);
	free(formulas);
	free(basis);
}

static void explain_perf(FILE *out, const struct plan *plan)
{
	fputs("perf stat -a", out);
	for (size_t i = 0, size; i < plan->nr_events; i += size) {
		char *events, *rest;

		size = plan_group_size(plan, i);
		events = join_events(plan, NULL, i, size);
		fprintf(out, " \\\n  -e '%s", size > 1 ? "{" : "");
		for (rest = events; rest;) {
			text_write(out, TEXT_TERMINAL, strsep(&rest, "'"));
			fputs(rest ? "'\\''" : "", out);
		}
		fputs(size > 1 ? "}'" : "'", out);
		free(events);
	}
	fputc('\n', out);
}

static void put_meter(struct rows *rows, const struct plan *plan, const struct plan_meter *meter)
{
	const struct plan_metric *metric = &plan->metrics[meter->metric];
	char *formula = formula_text(plan, meter), *events = meter_events(plan, meter);
	char *perf = xasprintf("perf stat -a -e '{%s}'", events);

	rows_text(rows, metric->name);
	rows_text(rows, formula_info[metric->formula].unit);
	rows_text(rows, metric->help);
	rows_text(rows, formula);
	rows_text(rows, metric->basis);
	rows_bool(rows, metric->confirmed);
	rows_text(rows, plan->pmus[plan->events[meter->terms[0]].pmu].name);
	rows_text(rows, meter->place.device);
	rows_text(rows, events);
	rows_text(rows, perf);
	free(formula);
	free(events);
	free(perf);
}

void plan_explain(FILE *out, enum rows_format format, const struct plan *plan)
{
	if (format != ROWS_TABLE) {
		struct rows *rows = rows_new(out, format, columns, ARRAY_SIZE(columns));

		for (size_t i = 0; i < plan->nr_meters; i++)
			put_meter(rows, plan, &plan->meters[i]);
		rows_free(rows);
		return;
	}
	for (size_t i = 0; i < plan->nr_metrics; i++)
		explain_metric(out, plan, i);
	if (plan->nr_metrics)
		fputs("Counts are raw, and the time is that for which they had a counter. perf scales\n"
		      "its counts instead, so divide those by the whole time. This counts the same:\n\n",
		      out);
	explain_perf(out, plan);
}
