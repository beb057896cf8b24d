// SPDX-License-Identifier: GPL-2.0-only
/* --fail-if: finding the figures that an expression means, and comparing them with its limit. */
#include <fnmatch.h>
#include <math.h>

#include "common/message.h"
#include "counts/condition.h"
#include "counts/gate.h"
#include "counts/labels.h"

#define MOST_NAMES_LISTED 12

struct gate {
	struct report *report;
	const struct comparison *comparison;
	struct condition condition;
	/* The region's name if a recording has just that name, and otherwise a pattern. */
	const char *region;
	bool region_is_name;
};

static int undecided(const struct gate *gate, const char *why)
{
	fail("cannot decide --fail-if '%s': %s", gate->condition.text, why);
	return -1;
}

static bool has_region(const struct comparison *comparison, const char *name)
{
	return regions_find(&comparison->statistics[BEFORE]->regions, name) ||
	       regions_find(&comparison->statistics[AFTER]->regions, name);
}

/* A name can have blanks at its ends, or wildcards, so it is first tried as it stands. */
static void choose_region(struct gate *gate)
{
	gate->region = gate->condition.region;
	if (gate->region && !has_region(gate->comparison, gate->region))
		gate->region = without_blanks(gate->region);
	gate->region_is_name = gate->region && has_region(gate->comparison, gate->region);
}

static bool in_region(const struct gate *gate, const struct pair *pair)
{
	if (!gate->region || !pair->region)
		return !gate->region && !pair->region;
	return gate->region_is_name ? !strcmp(gate->region, pair->region) :
				      !fnmatch(gate->region, pair->region, 0);
}

/*
 * Only a metric's total is judged, where it has one. Otherwise a job that moved to the other socket,
 * or the noise of an idle one, would count as a regression.
 */
static bool is_meant(const struct gate *gate, const struct pair *pair)
{
	const char *pattern = gate->condition.metric;

	return pair->covers_metric && in_region(gate, pair) &&
	       !fnmatch(pattern, pair->row.metric->name, FNM_CASEFOLD);
}

static double figure_of(const struct condition *condition, const struct pair_side *side)
{
	const double figures[] = {
		[FIGURE_BYTES] = side->statistic.whole.bytes, [FIGURE_COUNT] = side->amount,
		[FIGURE_MEAN] = side->statistic.whole.value,  [FIGURE_P95] = side->statistic.p95,
		[FIGURE_PEAK] = side->statistic.peak,	      [FIGURE_DURATION] = side->ns,
	};

	return figures[condition->figure];
}

static const char *figure_text(const struct condition *condition, const struct pair *pair,
			       double figure)
{
	if (condition->figure == FIGURE_DURATION)
		return intern_printf("%.6g s", figure / NS_PER_S);
	if (condition->figure == FIGURE_BYTES || condition->figure == FIGURE_COUNT)
		return label_amount(pair->recording, &pair->row, figure);
	return label_value(pair->recording, &pair->row, figure);
}

static const char *subject_text(const struct condition *condition, const struct pair *pair)
{
	const char *span = pair->region ? intern_printf("region \"%s\"", pair->region) : "the run";

	if (condition->figure == FIGURE_DURATION)
		return span;
	return intern_printf("%s (%s) in %s", pair->row.metric->name,
			     label_place(pair->recording, &pair->row), span);
}

/* Return: NULL if the limit is in a unit that the figure has, or else what to write instead. */
static const char *unit_advice(const struct condition *condition, const struct pair *pair)
{
	const char *unit = label_unit(pair->recording, &pair->row);
	enum limit_unit given = condition->unit;

	if (condition->figure == FIGURE_DURATION)
		unit = "ns";
	else if (condition->figure == FIGURE_BYTES)
		unit = "B";
	else if (condition->figure == FIGURE_COUNT)
		unit = "events";
	if (given == LIMIT_PERCENT && !condition->has_sign && !strcmp(unit, "%"))
		return "a percentage with its sign for a change, or a bare number for a value";
	if (given == LIMIT_PERCENT || (given == LIMIT_NUMBER && !condition->limit))
		return NULL;
	if (!strcmp(unit, "ns"))
		return given == LIMIT_NS ? NULL : "% or a unit of time, such as s or ns";
	if (!strcmp(unit, "B"))
		return given == LIMIT_BYTES ? NULL : "% or a unit of size, such as GB";
	if (!strcmp(unit, "B/s"))
		return given == LIMIT_BYTES_PER_S ? NULL : "% or a rate, such as GB/s";
	return given == LIMIT_NUMBER ? NULL : intern_printf("%% or a bare number of %s", unit);
}

static bool is_of_intervals(const struct condition *condition)
{
	return condition->figure == FIGURE_P95 || condition->figure == FIGURE_PEAK;
}

/* Return: why that side's figure cannot be judged, to go before "in FILE"; or NULL. */
static const char *what_is_missing(const struct gate *gate, const struct pair *pair,
				   enum side which)
{
	const struct recording *recording = gate->comparison->recordings[which];
	const struct pair_side *side = &pair->sides[which];
	enum condition_figure figure = gate->condition.figure;

	/* A run that died early has moved fewer bytes in less time, and would pass. */
	if (recording_is_cut_short(recording))
		return "was cut short";
	if (!side->present)
		return "is missing";
	if (side->region && region_is_unfinished(side->region))
		return "was left open";
	if (side->region && is_of_intervals(&gate->condition))
		return "has a mean, but no p95 or peak,";
	if (figure == FIGURE_COUNT && !recording->raw)
		return "is no raw event, and so has no count,";
	if (isfinite(figure_of(&gate->condition, side)))
		return NULL;
	if (!side->statistic.whole.coverage)
		return "was not counted";
	return figure == FIGURE_BYTES ? "has no bytes" : "has no value";
}

static bool is_true(const struct condition *condition, double before, double after)
{
	double judged = after;

	if (condition->unit == LIMIT_PERCENT)
		judged = percent_change(before, after);
	else if (condition->has_sign)
		judged = after - before;
	if (judged == condition->limit)
		return condition->or_equal;
	return (judged > condition->limit) == condition->above;
}

static int judge_pair(struct gate *gate, const struct pair *pair)
{
	const struct condition *condition = &gate->condition;
	struct recording *const *recordings = gate->comparison->recordings;
	double before = figure_of(condition, &pair->sides[BEFORE]);
	double after = figure_of(condition, &pair->sides[AFTER]);
	double change = percent_change(before, after);
	const char *subject = subject_text(condition, pair);
	const char *advice = unit_advice(condition, pair), *marks;

	for (enum side side = BEFORE; side < SIDES; side++) {
		const char *missing = what_is_missing(gate, pair, side);
		const char *path = recordings[side]->data->path;

		if (missing)
			return undecided(gate,
					 intern_printf("%s %s in %s", subject, missing, path));
	}
	if (is_of_intervals(condition) &&
	    recordings[BEFORE]->interval_ns != recordings[AFTER]->interval_ns)
		return undecided(gate, "a p95 or a peak depends on -I, which differs");
	if (advice) {
		gate->report->misused = true;
		return undecided(gate, intern_printf("this limit needs %s", advice));
	}
	if (!is_true(condition, before, after))
		return 0;
	marks = condition->figure == FIGURE_DURATION ? "" : label_note(&pair->row);
	note("'%s' is true: %s went from %s to %s%s%s%s", condition->text, subject,
	     figure_text(condition, pair, before), figure_text(condition, pair, after),
	     isfinite(change) ? intern_printf(", %+.2f%%", change) : "", *marks ? "; " : "", marks);
	gate->report->regressed = true;
	return 0;
}

/* Return: the different names of regions, or else of metrics, as a list for a message. */
static const char *known_names(const struct comparison *comparison, bool regions)
{
	const char *list = NULL, *last = "";
	size_t count = 0;

	for (size_t i = 0; i < comparison->nr_pairs; i++) {
		const struct pair *pair = &comparison->pairs[i];
		const char *name = regions ? pair->region : pair->row.metric->name;

		if (regions != !!pair->region || !strcmp(name, last))
			continue;
		if (count++ == MOST_NAMES_LISTED)
			return intern_printf("%s and more", list);
		list = intern_printf("%s%s\"%s\"", list ?: "", list ? ", " : "", name);
		last = name;
	}
	return list ?: "none";
}

static int matched_nothing(const struct gate *gate, bool region_found)
{
	const char *metric = gate->condition.metric;

	if (!region_found)
		return undecided(gate,
				 intern_printf("no region matches \"%s\"; the report has %s",
					       gate->region, known_names(gate->comparison, true)));
	if (has_region(gate->comparison, metric))
		return undecided(
			gate, intern_printf("\"%s\" is a region, so a colon follows it", metric));
	return undecided(gate, intern_printf("no metric matches \"%s\"; the report has %s", metric,
					     known_names(gate->comparison, false)));
}

/* All rows of the run, or of one region, have the same duration. Return: the best one to ask. */
static const struct pair *pair_for_duration(const struct gate *gate, const struct pair *first,
					    const struct pair *end)
{
	const struct pair *chosen = NULL;

	for (const struct pair *pair = first; pair < end; pair++) {
		if (gate->condition.metric ? !is_meant(gate, pair) : !in_region(gate, pair))
			continue;
		if (pair->sides[BEFORE].present && pair->sides[AFTER].present)
			return pair;
		chosen = pair;
	}
	return chosen;
}

static int judge_condition(struct gate *gate)
{
	const struct pair *first = gate->comparison->pairs;
	const struct pair *last = first + gate->comparison->nr_pairs, *end;
	bool region_found = false, matched = false;

	/* Each turn takes the pairs of the run, or of one region. */
	for (; first < last; first = end) {
		const struct pair *timed;

		for (end = first; end < last && end->region == first->region;)
			end++;
		region_found |= in_region(gate, first);
		timed = pair_for_duration(gate, first, end);
		for (const struct pair *pair = first; pair < end; pair++) {
			if (gate->condition.figure == FIGURE_DURATION ? pair != timed :
									!is_meant(gate, pair))
				continue;
			if (judge_pair(gate, pair))
				return -1;
			matched = true;
		}
	}
	return matched ? 0 : matched_nothing(gate, region_found);
}

int gate_judge(struct report *report, const struct comparison *comparison)
{
	int result = 0;

	for (size_t i = 0; i < report->options->nr_fail_ifs; i++) {
		struct gate gate = { .report = report, .comparison = comparison };

		if (condition_parse(&gate.condition, report->options->fail_ifs[i]))
			return -1;
		choose_region(&gate);
		if (judge_condition(&gate))
			result = -1;
	}
	return result;
}
