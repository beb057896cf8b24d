// SPDX-License-Identifier: GPL-2.0-only
/* Collecting and printing the answers of the checks. */
#include <stdarg.h>
#include <stdlib.h>

#include "checks.h"
#include "common/rows.h"
#include "common/text.h"

static const char *const severity_names[] = { "ok", "warning", "problem" };

static void add(struct findings *findings, struct finding finding, const char *format, va_list args)
{
	finding.message = xvasprintf(format, args);
	*ARRAY_APPEND(findings->items, findings->count) = finding;
}

void found_ok(struct findings *findings, const char *check, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add(findings, (struct finding){ .check = check, .code = "ok" }, format, args);
	va_end(args);
}

void found_fault(struct findings *findings, const char *check, enum severity severity,
		 const char *code, const char *fix, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add(findings, (struct finding){ check, severity, code, NULL, xstrdup(fix) }, format, args);
	va_end(args);
}

const struct finding *findings_worst(const struct findings *findings)
{
	const struct finding *worst = NULL;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity > (worst ? worst->severity : FINDING_OK))
			worst = &findings->items[i];
	return worst;
}

void findings_print(FILE *out, const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		fprintf(out, "%-8s %-11s ", severity_names[finding->severity], finding->check);
		text_write(out, TEXT_TERMINAL, finding->message);
		if (finding->fix) {
			fprintf(out, "\n%21sfix: ", "");
			text_write(out, TEXT_TERMINAL, finding->fix);
		}
		fputc('\n', out);
	}
}

void findings_print_json(FILE *out, const struct findings *findings)
{
	static const struct rows_column columns[] = {
		{ .name = "check" },   { .name = "status" }, { .name = "code" },
		{ .name = "message" }, { .name = "fix" },
	};
	struct rows *rows = rows_new(out, ROWS_JSON, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		rows_text(rows, finding->check);
		rows_text(rows, severity_names[finding->severity]);
		rows_text(rows, finding->code);
		rows_text(rows, finding->message);
		rows_text(rows, finding->fix);
	}
	rows_flush(rows);
	rows_free(rows);
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->items[i].message);
		free(findings->items[i].fix);
	}
	free(findings->items);
}
