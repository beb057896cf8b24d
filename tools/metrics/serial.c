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

#include "common/message.h"
#include "plan.h"

#define MAGIC "cspmu-plan"
#define VERSION 2
/* Finding a PMU by name is a linear search. */
#define MOST_PMUS 4096

/*
 * Writes to @out if there is one, and else takes words from @rest. Version 1 has one factor for all
 * probes of a metric, which waits in @factors.
 */
struct codec {
	FILE *out;
	char *rest;
	uint64_t version;
	unsigned int *factors;
	size_t nr_factors;
	bool damaged;
};

static char *next_word(struct codec *codec)
{
	char *word = strsep(&codec->rest, " ");

	codec->damaged |= !word;
	return word;
}

static uint64_t number(struct codec *codec, uint64_t value, uint64_t limit)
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

static size_t index_below(struct codec *codec, size_t value, size_t count)
{
	codec->damaged |= !count;
	return number(codec, value, count - 1);
}

/* -1 is written as 0. */
static int rank(struct codec *codec, int value)
{
	return (int)number(codec, value + 1U, INT_MAX) - 1;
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
static char *optional_text(struct codec *codec, const char *value)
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

static char *text(struct codec *codec, const char *value)
{
	char *result = optional_text(codec, value);

	codec->damaged |= !result;
	return result;
}

static void code_pmu(struct codec *codec, struct plan_pmu *pmu)
{
	pmu->name = text(codec, pmu->name);
	pmu->type = number(codec, pmu->type, UINT32_MAX);
	pmu->socket = rank(codec, pmu->socket);
}

static void code_event(struct codec *codec, const struct plan *plan, struct plan_event *event)
{
	bool plain = codec->out && !strcmp(event->name, event->text);

	event->pmu = index_below(codec, event->pmu, plan->nr_pmus);
	event->leads = number(codec, event->leads, 1);
	for (size_t i = 0; i < CSPMU_MODEL_WORDS; i++)
		event->config.word[i] = number(codec, event->config.word[i], UINT64_MAX);
	event->text = text(codec, event->text);
	event->name = optional_text(codec, plain ? NULL : event->name);
}

static void code_metric(struct codec *codec, struct plan_metric *metric)
{
	metric->name = text(codec, metric->name);
	metric->formula = index_below(codec, metric->formula, CSPMU_FORMULAS);
	if (codec->version == 1)
		*ARRAY_APPEND(codec->factors, codec->nr_factors) = number(codec, 0, UINT_MAX);
	metric->confirmed = number(codec, metric->confirmed, 1);
	metric->apart = number(codec, metric->apart, 1);
	metric->basis = text(codec, metric->basis);
	metric->help = text(codec, metric->help);
}

static void code_probe(struct codec *codec, const struct plan *plan, struct plan_probe *probe)
{
	struct plan_place *place = &probe->place;

	probe->metric = index_below(codec, probe->metric, plan->nr_metrics);
	if (codec->damaged)
		return;
	for (size_t i = 0; i < formula_info[plan->metrics[probe->metric].formula].terms; i++)
		probe->terms[i] = index_below(codec, probe->terms[i], plan->nr_events);
	place->port = rank(codec, place->port);
	place->device = optional_text(codec, place->device);
	place->device_name = optional_text(codec, place->device_name);
	place->range = optional_text(codec, place->range);
	place->src = optional_text(codec, place->src);
	place->dst = optional_text(codec, place->dst);
	place->inferred = number(codec, place->inferred, 1);
	place->link = number(codec, place->link, UINT64_MAX);
	if (probe->metric < codec->nr_factors) {
		probe->factor = codec->factors[probe->metric];
		return;
	}
	probe->factor = number(codec, probe->factor, UINT_MAX);
	probe->may_overcount = number(codec, probe->may_overcount, 1);
	probe->within_other = number(codec, probe->within_other, 1);
}

/* The functions above assign to what they are given, so each gets a copy. */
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
	struct codec codec = { .out = open_memstream(&result, &size), .version = VERSION };
	FILE *out = codec.out;

	if (!out)
		die("out of memory");
	fprintf(out, MAGIC " %x %x", VERSION, plan->by);
	WRITE_LINES(out, "pmu", plan->pmus, plan->nr_pmus, code_pmu(&codec, &element));
	WRITE_LINES(out, "event", plan->events, plan->nr_events,
		    code_event(&codec, plan, &element));
	WRITE_LINES(out, "metric", plan->metrics, plan->nr_metrics, code_metric(&codec, &element));
	WRITE_LINES(out, "probe", plan->probes, plan->nr_probes,
		    code_probe(&codec, plan, &element));
	fputs("\nend\n", out);
	if (fclose(out))
		die("out of memory");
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
	struct plan_probe probe = {};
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
		code_probe(codec, plan, &probe);
		plan_add_probe(plan, &probe);
	}
}

/* Returns what is wrong, or NULL. */
static char *read_lines(struct codec *codec, char *lines, struct plan *plan)
{
	size_t line = 1;

	codec->rest = strsep(&lines, "\n");
	if (strcmp(next_word(codec), MAGIC))
		return xstrdup("it is not a plan");
	codec->version = number(codec, 0, UINT64_MAX);
	if (!codec->damaged && (!codec->version || codec->version > VERSION))
		return xasprintf("the plan has version %" PRIu64 ", and this release reads 1 to %d",
				 codec->version, VERSION);
	plan->by = number(codec, 0, UINT_MAX) & BY_ANY;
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
