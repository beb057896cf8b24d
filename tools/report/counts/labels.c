// SPDX-License-Identifier: GPL-2.0-only
/* Naming rows and showing their values. */
#include <inttypes.h>
#include <time.h>

#include "counts/labels.h"

const struct rows_column time_column = { "time", "TIME", true, 8 };
const struct rows_column note_column = { NULL, "NOTE" };
const struct rows_column host_columns[2] = { { "host" }, { "unix_time" } };

/* A raw event has only the first columns of a place: its socket and its PMU. */
#define RAW_PLACE_COLUMNS 2

void label_columns(const struct recording *recording, struct rows_column *columns)
{
	bool raw = recording->raw;

	*columns++ = (struct rows_column){ raw ? "event" : "metric", raw ? "EVENT" : "METRIC" };
	*columns++ = (struct rows_column){ NULL, "WHERE" };
	for (size_t i = 0; i < METRIC_PLACE_COLUMNS; i++)
		*columns++ = (struct rows_column){ raw && i >= RAW_PLACE_COLUMNS ?
							   NULL :
							   metric_place_columns[i].name };
	*columns = (struct rows_column){ raw ? NULL : "total" };
}

void label_put(struct rows *rows, const struct recording *recording, const struct metric_row *row)
{
	rows_text(rows, row->metric->name);
	rows_text(rows, label_place(recording, row));
	metric_put_place(rows, row);
	rows_bool(rows, row->total);
}

void label_put_share(struct rows *rows, double share)
{
	char text[METRIC_VALUE_SIZE];

	snprintf(text, sizeof(text), "%.1f%%", 100 * share);
	rows_double(rows, share, text);
}

void label_put_unix_time(struct rows *rows, u64 unix_ns)
{
	if (unix_ns)
		rows_seconds(rows, unix_ns);
	else
		rows_null(rows);
}

void label_put_host(struct rows *rows, const struct recording *recording, u64 ns)
{
	rows_text(rows, recording->host);
	label_put_unix_time(rows, recording_unix_ns(recording, ns));
}

static const char *append(const char *list, const char *prefix, const char *item)
{
	return item ? intern_printf("%s%s%s%s", list, *list ? ", " : "", prefix, item) : list;
}

const char *label_join(const char *first, const char *second)
{
	return append(first ?: "", "", second && *second ? second : NULL);
}

static const char *number_text(int number)
{
	return number < 0 ? NULL : intern_printf("%d", number);
}

const char *label_place(const struct recording *recording, const struct metric_row *row)
{
	const struct plan_place *place = &row->place;
	unsigned int by = recording->plan->by;
	const char *list = formula_info[row->metric->formula].adds_up ? "total" : "mean";

	if (!row->total) {
		list = append("", "socket ", recording->raw ? NULL : number_text(row->socket));
		if (row->metric->apart || by & (BY_PMU | BY_PORT | BY_DEVICE))
			list = append(list, "", row->pmu);
		list = append(list, "port ", number_text(place->port));
	}
	list = append(list, "", place->device);
	if (place->device_name)
		list = intern_printf("%s (%s)", list, place->device_name);
	list = append(list, "", place->range);
	list = append(list, "from ", place->src);
	list = append(list, "to ", by & BY_DST ? place->dst : NULL);
	return intern(*list ? list : "all");
}

const char *label_note(const struct metric_row *row)
{
	char text[METRIC_NOTE_SIZE];

	return intern(metric_note(text, row));
}

const char *label_unit(const struct recording *recording, const struct metric_row *row)
{
	return recording->raw ? "1/s" : formula_info[row->metric->formula].unit;
}

static char *format_figure(char text[METRIC_VALUE_SIZE], bool raw, enum cspmu_formula formula,
			   double figure, bool is_amount)
{
	char *hertz = strstr(metric_format_value(text, formula, figure), "Hz");

	if (raw && hertz)
		strcpy(hertz, "/s");
	if (is_amount)
		*strchrnul(text, '/') = '\0';
	return text;
}

const char *label_value(const struct recording *recording, const struct metric_row *row,
			double value)
{
	char text[METRIC_VALUE_SIZE];

	return intern(format_figure(text, recording->raw, row->metric->formula, value, false));
}

const char *label_amount(const struct recording *recording, const struct metric_row *row,
			 double amount)
{
	char text[METRIC_VALUE_SIZE];

	return intern(format_figure(text, recording->raw, row->metric->formula, amount, true));
}

void label_put_figure(struct rows *rows, bool raw, enum cspmu_formula formula, double figure,
		      bool is_amount)
{
	char text[METRIC_VALUE_SIZE];

	rows_double(rows, figure, format_figure(text, raw, formula, figure, is_amount));
}

const char *label_calls(const struct recording *recording, const struct region *region)
{
	return intern_printf("%" PRIu64 " call%s in %s s%s", region->calls,
			     region->calls == 1 ? "" : "s", label_time(recording, region->time_ns),
			     region_is_unfinished(region) ? " (left open)" : "");
}

const char *label_time(const struct recording *recording, u64 ns)
{
	return intern_printf("%.*f", recording->interval_ns < 10 * NS_PER_MS ? 6 : 3,
			     (double)ns / NS_PER_S);
}

const char *label_date(const struct recording *recording, u64 ns)
{
	u64 wall = recording_unix_ns(recording, ns);
	time_t seconds = wall / NS_PER_S;
	struct tm parts;
	char text[32];

	if (!wall || !gmtime_r(&seconds, &parts) || !strftime(text, sizeof(text), "%F %T", &parts))
		return NULL;
	return intern_printf("%s.%03u UTC", text, (unsigned int)(wall % NS_PER_S / NS_PER_MS));
}
