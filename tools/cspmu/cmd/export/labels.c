// SPDX-License-Identifier: GPL-2.0-only
/* The Prometheus labels of a row of metrics. */
#include "common/text.h"
#include "labels.h"

static void write_name(FILE *out, const char *name)
{
	fprintf(out, "%s%s=", ftell(out) ? "," : "", name);
}

static void write_text(FILE *out, const char *name, const char *value)
{
	if (!value)
		return;
	write_name(out, name);
	text_write(out, TEXT_LABEL, value);
}

static void write_number(FILE *out, const char *name, int value)
{
	if (value < 0)
		return;
	write_name(out, name);
	fprintf(out, "\"%d\"", value);
}

char *prometheus_labels(const struct metric_row *row, unsigned int by)
{
	const struct plan_place *place = &row->place;
	char *labels;
	size_t size;
	FILE *out = xopen_memstream(&labels, &size);

	write_text(out, "pmu", by & BY_PMU ? row->pmu : NULL);
	write_number(out, "socket", row->socket);
	write_number(out, "port", place->port);
	write_text(out, "device", place->device);
	write_text(out, "device_name", place->device_name);
	write_text(out, "range", place->range);
	write_text(out, "src", by & BY_SRC ? place->src : NULL);
	write_text(out, "dst", by & BY_DST ? place->dst : NULL);
	write_text(out, "mapping", place->inferred ? "inferred" : NULL);
	write_text(out, "bound", row->may_overcount ? "upper" : NULL);
	write_text(out, "formula", row->metric->confirmed ? NULL : "unconfirmed");
	xclose_memstream(out);
	return labels;
}
