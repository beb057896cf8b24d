// SPDX-License-Identifier: GPL-2.0-only
/* Naming rows and showing their values. */
#include <math.h>
#include <time.h>

#include "labels.h"
#include "metrics/print.h"

void label_columns(const struct recording *recording, struct rows_column *columns)
{
	static const char *const names[LABEL_COLUMNS] = {
		"metric",      NULL,	"socket", "pmu", "port",  "device",
		"device_name", "range", "src",	  "dst", "total",
	};

	for (size_t i = 0; i < LABEL_COLUMNS; i++)
		columns[i] = (struct rows_column){ .name = names[i] };
	columns[0].heading = "METRIC";
	columns[1].heading = "WHERE";
	if (!recording->raw)
		return;
	columns[0] = (struct rows_column){ "event", "EVENT", false };
	for (size_t i = 4; i < LABEL_COLUMNS; i++)
		columns[i].name = NULL;
}

static void put_number(struct rows *rows, int number, bool known)
{
	if (known && number >= 0)
		rows_s64(rows, number);
	else
		rows_null(rows);
}

void label_put(struct rows *rows, const struct recording *recording, const struct metric_row *row)
{
	const char *const texts[] = { row->place.device, row->place.device_name, row->place.range,
				      row->place.src, row->place.dst };

	rows_text(rows, row->metric->name);
	rows_text(rows, label_place(recording, row));
	put_number(rows, row->socket, !row->total);
	rows_text(rows, row->total ? NULL : row->pmu);
	put_number(rows, row->place.port, !row->total);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		rows_text(rows, texts[i]);
	rows_bool(rows, row->total);
}

static const char *also(const char *list, const char *prefix, const char *item)
{
	return item ? intern_printf("%s%s%s%s", list, *list ? ", " : "", prefix, item) : list;
}

static const char *number_text(int number)
{
	return number < 0 ? NULL : intern_printf("%d", number);
}

const char *label_place(const struct recording *recording, const struct metric_row *row)
{
	enum cspmu_formula formula = row->metric->formula;
	bool adds_up = formula == CSPMU_FORMULA_BANDWIDTH || formula == CSPMU_FORMULA_PER_CYCLE;
	const struct plan_place *place = &row->place;
	unsigned int by = recording->plan->by;
	const char *list = adds_up ? "total" : "mean";

	if (!row->total) {
		list = also("", "socket ", recording->raw ? NULL : number_text(row->socket));
		if (row->metric->apart || by & (BY_PMU | BY_PORT | BY_DEVICE))
			list = also(list, "", row->pmu);
		list = also(list, "port ", number_text(place->port));
	}
	list = also(list, "", place->device);
	if (place->device_name)
		list = intern_printf("%s (%s)", list, place->device_name);
	list = also(list, "", place->range);
	list = also(list, "from ", place->src);
	list = also(list, "to ", by & BY_DST ? place->dst : NULL);
	return intern(*list ? list : "all");
}

const char *label_note(const struct metric_row *row, double coverage)
{
	const char *list = coverage ? "" : "not counted";

	/* Rounded down, so that nothing short of the whole reads as 100%. */
	if (coverage && coverage < 1)
		list = intern_printf("scaled from %.1f%%", floor(coverage * 1000) / 10);
	list = also(list, "", row->upper_bound ? "upper bound" : NULL);
	list = also(list, "", row->metric->confirmed ? NULL : "unconfirmed");
	return also(list, "", row->place.inferred ? "port inferred" : NULL);
}

const char *label_unit(const struct recording *recording, const struct metric_row *row)
{
	return recording->raw ? "1/s" : formula_info[row->metric->formula].unit;
}

const char *label_value(const struct recording *recording, const struct metric_row *row,
			double value)
{
	char text[METRIC_VALUE_SIZE];
	const char *hertz = strstr(metric_format_value(text, row->metric->formula, value), "Hz");

	return recording->raw && hertz ? intern_printf("%.*s/s", (int)(hertz - text), text) :
					 intern(text);
}

const char *label_amount(const struct recording *recording, const struct metric_row *row,
			 double amount)
{
	const char *rate = label_value(recording, row, amount);

	return intern_n(rate, strcspn(rate, "/"));
}

const char *label_time(const struct recording *recording, u64 ns)
{
	return intern_printf("%.*f", recording->interval_ns < 10 * NS_PER_MS ? 6 : 3,
			     (double)ns / NS_PER_S);
}

const char *label_date(const struct recording *recording, u64 ns)
{
	const struct environment *env = &recording->data->env;
	u64 wall = env->wall_clock_ns + (recording->start_ns + ns - env->recording_clock_ns);
	time_t seconds = wall / NS_PER_S;
	struct tm parts;
	char text[32];

	if (!env->wall_clock_ns || !gmtime_r(&seconds, &parts) ||
	    !strftime(text, sizeof(text), "%F %T", &parts))
		return NULL;
	return intern_printf("%s.%03u UTC", text, (unsigned int)(wall % NS_PER_S / NS_PER_MS));
}
