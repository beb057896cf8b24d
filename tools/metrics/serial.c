// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plan as text: one line for each element, a keyword and then its members. One function for each
 * kind of line lists the members, and serves both writing and reading.
 */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"

#define MAGIC "cspmu-plan"
#define VERSION 2
/* PMUs and capacities are found by linear search, so a damaged file must not have millions. */
#define MOST_PMUS 4096
#define MOST_CAPACITIES 256

/*
 * Writes to @out if there is one, and else takes words from @rest. Version 1 stores the factor with
 * the metric, so @factors keeps each until the metric's meters are read.
 */
struct codec {
	FILE *out;
	char *rest;
	uint64_t version;
	unsigned int *factors;
	size_t nr_factors;
	size_t capacity_lines;
	bool damaged;
};

static char *next_word(struct codec *codec)
{
	char *word = strsep(&codec->rest, " ");

	codec->damaged |= !word;
	return word;
}

static uint64_t code_number(struct codec *codec, uint64_t value, uint64_t limit)
{
	char *word, *end;

	if (codec->out) {
		fprintf(codec->out, " %" PRIx64, value);
		return value;
	}
	word = next_word(codec);
	if (!word)
		return 0;
	errno = 0;
	value = strtoull(word, &end, 16);
	if (isxdigit((unsigned char)*word) && !*end && !errno && value <= limit)
		return value;
	codec->damaged = true;
	return 0;
}

static size_t code_index(struct codec *codec, size_t value, size_t count)
{
	codec->damaged |= !count;
	return code_number(codec, value, count - 1);
}

/* -1 is written as 0. */
static int code_rank(struct codec *codec, int value)
{
	return (int)code_number(codec, value + 1U, INT_MAX) - 1;
}

static char *unescape(struct codec *codec, char *word)
{
	char *to = word;

	for (const char *from = word; *from; from++) {
		if (*from != '%') {
			*to++ = *from;
		} else if (isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
			*to++ = strtoul((char[]){ from[1], from[2], '\0' }, NULL, 16);
			from += 2;
		} else {
			codec->damaged = true;
		}
	}
	*to = '\0';
	return word;
}

/* "-" is NULL. */
static char *code_optional_text(struct codec *codec, const char *value)
{
	if (!codec->out) {
		char *word = next_word(codec);

		return word && strcmp(word, "-") ? unescape(codec, word) : NULL;
	}
	fputs(value ? " " : " -", codec->out);
	for (const char *c = value; c && *c; c++)
		fprintf(codec->out,
			*c <= ' ' || *c > '~' || *c == '%' || (*c == '-' && c == value) ? "%%%02x" :
											  "%c",
			(unsigned char)*c);
	return (char *)value;
}

static char *code_text(struct codec *codec, const char *value)
{
	char *result = code_optional_text(codec, value);

	codec->damaged |= !result;
	return result;
}

static void code_pmu(struct codec *codec, struct plan_pmu *pmu)
{
	pmu->name = code_text(codec, pmu->name);
	pmu->type = code_number(codec, pmu->type, UINT32_MAX);
	pmu->socket = code_rank(codec, pmu->socket);
}

static void code_event(struct codec *codec, const struct plan *plan, struct plan_event *event)
{
	bool plain = codec->out && !strcmp(event->name, event->text);

	event->pmu = code_index(codec, event->pmu, plan->nr_pmus);
	event->leads = code_number(codec, event->leads, 1);
	for (size_t i = 0; i < CSPMU_MODEL_WORDS; i++)
		event->config.word[i] = code_number(codec, event->config.word[i], UINT64_MAX);
	event->text = code_text(codec, event->text);
	event->name = code_optional_text(codec, plain ? NULL : event->name);
}

static void code_metric(struct codec *codec, struct plan_metric *metric)
{
	metric->name = code_text(codec, metric->name);
	metric->formula = code_index(codec, metric->formula, CSPMU_FORMULAS);
	if (codec->version == 1)
		*ARRAY_APPEND(codec->factors, codec->nr_factors) = code_number(codec, 0, UINT_MAX);
	metric->confirmed = code_number(codec, metric->confirmed, 1);
	metric->apart = code_number(codec, metric->apart, 1);
	metric->basis = code_text(codec, metric->basis);
	metric->help = code_text(codec, metric->help);
}

static void code_meter(struct codec *codec, const struct plan *plan, struct plan_meter *meter)
{
	struct plan_place *place = &meter->place;

	meter->metric = code_index(codec, meter->metric, plan->nr_metrics);
	if (codec->damaged)
		return;
	for (size_t i = 0; i < formula_info[plan->metrics[meter->metric].formula].terms; i++)
		meter->terms[i] = code_index(codec, meter->terms[i], plan->nr_events);
	place->port = code_rank(codec, place->port);
	place->device = code_optional_text(codec, place->device);
	place->device_name = code_optional_text(codec, place->device_name);
	place->range = code_optional_text(codec, place->range);
	place->src = code_optional_text(codec, place->src);
	place->dst = code_optional_text(codec, place->dst);
	place->inferred = code_number(codec, place->inferred, 1);
	place->link = code_number(codec, place->link, UINT64_MAX);
	if (meter->metric < codec->nr_factors) {
		meter->factor = codec->factors[meter->metric];
		return;
	}
	meter->factor = code_number(codec, meter->factor, UINT_MAX);
	meter->may_overcount = code_number(codec, meter->may_overcount, 1);
	meter->within_other = code_number(codec, meter->within_other, 1);
}

static void code_capacity(struct codec *codec, const struct plan *plan,
			  struct plan_capacity *capacity)
{
	capacity->metric = code_index(codec, capacity->metric, plan->nr_metrics);
	capacity->socket = code_rank(codec, capacity->socket);
	capacity->rate = code_number(codec, capacity->rate, UINT64_MAX);
	capacity->source = code_number(codec, capacity->source, INT_MAX);
}

/* The code_*() functions store into the element even when writing, so each is given a copy. */
#define WRITE_LINES(out, keyword, array, count, call)  \
	for (size_t i = 0; i < (count); i++) {         \
		typeof(*(array)) element = (array)[i]; \
                                                       \
		fputs("\n" keyword, out);              \
		call;                                  \
	}

char *plan_to_text(const struct plan *plan)
{
	char *result;
	size_t size;
	struct codec codec = { .out = xopen_memstream(&result, &size), .version = VERSION };
	FILE *out = codec.out;

	fprintf(out, MAGIC " %x %x", VERSION, plan->by);
	WRITE_LINES(out, "pmu", plan->pmus, plan->nr_pmus, code_pmu(&codec, &element));
	WRITE_LINES(out, "event", plan->events, plan->nr_events,
		    code_event(&codec, plan, &element));
	WRITE_LINES(out, "metric", plan->metrics, plan->nr_metrics, code_metric(&codec, &element));
	WRITE_LINES(out, "probe", plan->meters, plan->nr_meters,
		    code_meter(&codec, plan, &element));
	WRITE_LINES(out, "capacity", plan->capacities, plan->nr_capacities,
		    code_capacity(&codec, plan, &element));
	fputs("\nend\n", out);
	xclose_memstream(out);
	return result;
}

static bool joins_group(const struct plan *plan, const struct plan_event *event)
{
	return plan->nr_events && plan->events[plan->nr_events - 1].pmu == event->pmu;
}

/* Lines of other kinds, and words after the known ones, are left for later releases to use. */
static void read_line(struct codec *codec, const char *keyword, struct plan *plan)
{
	struct plan_pmu pmu = {};
	struct plan_event event = {};
	struct plan_metric metric = {};
	struct plan_meter meter = {};
	struct plan_capacity capacity = {};
	size_t pmus = plan->nr_pmus;

	if (!strcmp(keyword, "pmu")) {
		code_pmu(codec, &pmu);
		codec->damaged =
			codec->damaged || pmus == MOST_PMUS || plan_add_pmu(plan, &pmu) != pmus;
	} else if (!strcmp(keyword, "event")) {
		code_event(codec, plan, &event);
		codec->damaged |= !event.leads && !joins_group(plan, &event);
		plan_add_event(plan, &event);
	} else if (!strcmp(keyword, "metric")) {
		code_metric(codec, &metric);
		plan_add_metric(plan, &metric);
	} else if (!strcmp(keyword, "probe")) {
		code_meter(codec, plan, &meter);
		plan_add_meter(plan, &meter);
	} else if (!strcmp(keyword, "capacity")) {
		code_capacity(codec, plan, &capacity);
		codec->damaged |= ++codec->capacity_lines > MOST_CAPACITIES;
		if (!codec->damaged && capacity.source < CAPACITY_SOURCES)
			plan_set_capacity(plan, plan->metrics[capacity.metric].name,
					  capacity.socket, capacity.rate, capacity.source);
	}
}

/* Returns what is wrong, or NULL. */
static char *read_lines(struct codec *codec, char *lines, struct plan *plan)
{
	size_t line = 1;

	codec->rest = strsep(&lines, "\n");
	if (strcmp(next_word(codec), MAGIC))
		return xstrdup("it is not a plan");
	codec->version = code_number(codec, 0, UINT64_MAX);
	if (!codec->damaged && (!codec->version || codec->version > VERSION))
		return xasprintf("the plan has version %" PRIu64 ", and this release reads 1 to %d",
				 codec->version, VERSION);
	plan->by = code_number(codec, 0, UINT_MAX) & BY_ANY;
	while (!codec->damaged && lines) {
		const char *keyword;

		line++;
		codec->rest = strsep(&lines, "\n");
		keyword = next_word(codec);
		if (!strcmp(keyword, "end"))
			return NULL;
		read_line(codec, keyword, plan);
	}
	return xasprintf("the plan is %s line %zu", codec->damaged ? "damaged in" : "cut short at",
			 line);
}

struct plan *plan_from_text(const char *source, char **error)
{
	struct plan *plan = plan_new();
	char *lines = xstrdup(source);
	struct codec codec = {};

	*error = read_lines(&codec, lines, plan);
	free(codec.factors);
	free(lines);
	if (!*error)
		return plan;
	plan_free(plan);
	return NULL;
}
