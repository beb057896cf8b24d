// SPDX-License-Identifier: GPL-2.0-only
/* Each phase grows from the busiest interval that is left, for as long as its neighbours keep up. */
#include "phases.h"

/* The share of a phase's busiest interval that a neighbour needs to belong to it. */
#define LEAST_SHARE (2.0 / 3)

struct timeline {
	const struct phase *intervals;
	size_t count;
	/* For each interval, how many intervals its phase has; 0 while it is in none. */
	size_t *lengths;
};

static int by_value(const void *left, const void *right)
{
	const struct phase *a = left, *b = right;

	return COMPARE(b->value, a->value) ?: COMPARE(a->begin_ns, b->begin_ns);
}

static int by_value_of(const void *left, const void *right)
{
	return by_value(*(const struct phase *const *)left, *(const struct phase *const *)right);
}

/* Return: whether the interval @at has a neighbour in the @direction 1 or -1, with no gap between. */
static bool has_neighbour(const struct timeline *timeline, size_t at, int direction)
{
	size_t later = direction > 0 ? at + 1 : at;

	return later && later < timeline->count &&
	       timeline->intervals[later - 1].end_ns == timeline->intervals[later].begin_ns;
}

static size_t reach(const struct timeline *timeline, size_t at, int direction)
{
	double least = LEAST_SHARE * timeline->intervals[at].value;

	while (has_neighbour(timeline, at, direction) && !timeline->lengths[at + direction] &&
	       timeline->intervals[at + direction].value >= least)
		at += direction;
	return at;
}

/* A longer phase began or ended within this one interval, so it has no traffic of its own to list. */
static bool is_edge(const struct timeline *timeline, size_t at)
{
	return has_neighbour(timeline, at, -1) && has_neighbour(timeline, at, 1) &&
	       (timeline->lengths[at - 1] > 1 || timeline->lengths[at + 1] > 1);
}

static struct phase merge(const struct phase *first, const struct phase *last)
{
	struct phase phase = { first->begin_ns, last->end_ns, first->value };
	double sum = 0;

	for (const struct phase *each = first; each <= last; each++)
		sum += each->value * (each->end_ns - each->begin_ns);
	if (first != last && sum)
		phase.value = sum / (phase.end_ns - phase.begin_ns);
	return phase;
}

struct phase *phases_find(const struct phase *intervals, size_t count, size_t *found)
{
	struct timeline timeline = { intervals, count, xcalloc(count, sizeof(size_t)) };
	const struct phase **order = xcalloc(count, sizeof(*order));
	struct phase *phases = NULL;

	*found = 0;
	for (size_t i = 0; i < count; i++)
		order[i] = &intervals[i];
	SORT(order, count, by_value_of);
	for (size_t i = 0; i < count && order[i]->value > 0; i++) {
		size_t seed = order[i] - intervals, first, last;

		if (timeline.lengths[seed])
			continue;
		first = reach(&timeline, seed, -1);
		last = reach(&timeline, seed, 1);
		if (first != last || !is_edge(&timeline, seed))
			*ARRAY_APPEND(phases, *found) = merge(&intervals[first], &intervals[last]);
		for (size_t at = first; at <= last; at++)
			timeline.lengths[at] = last - first + 1;
	}
	SORT(phases, *found, by_value);
	free(timeline.lengths);
	free(order);
	return phases;
}
