// SPDX-License-Identifier: GPL-2.0-only
/* Finding phases: the busiest interval that is in none starts one, and similar neighbours join it. */
#include "counts/phases.h"

/* The share of a phase's busiest interval that a neighbour needs to belong to it. */
#define LEAST_SHARE (2.0 / 3)

struct phase_search {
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

static int by_value_indirect(const void *left, const void *right)
{
	return by_value(*(const struct phase *const *)left, *(const struct phase *const *)right);
}

/* Return: whether the interval @at has a neighbour in the @direction 1 or -1, with no gap between. */
static bool has_neighbour(const struct phase_search *search, size_t at, int direction)
{
	size_t later = direction > 0 ? at + 1 : at;

	return later && later < search->count &&
	       search->intervals[later - 1].end_ns == search->intervals[later].begin_ns;
}

static size_t phase_end(const struct phase_search *search, size_t at, int direction)
{
	double least = LEAST_SHARE * search->intervals[at].value;

	while (has_neighbour(search, at, direction) && !search->lengths[at + direction] &&
	       search->intervals[at + direction].value >= least)
		at += direction;
	return at;
}

/* Return: whether a longer phase began or ended in this interval, which is then not listed. */
static bool is_edge(const struct phase_search *search, size_t at)
{
	return has_neighbour(search, at, -1) && has_neighbour(search, at, 1) &&
	       (search->lengths[at - 1] > 1 || search->lengths[at + 1] > 1);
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
	struct phase_search search = { intervals, count, xcalloc(count, sizeof(size_t)) };
	const struct phase **order = xcalloc(count, sizeof(*order));
	struct phase *phases = NULL;

	*found = 0;
	for (size_t i = 0; i < count; i++)
		order[i] = &intervals[i];
	SORT(order, count, by_value_indirect);
	for (size_t i = 0; i < count && order[i]->value > 0; i++) {
		size_t seed = order[i] - intervals, first, last;

		if (search.lengths[seed])
			continue;
		first = phase_end(&search, seed, -1);
		last = phase_end(&search, seed, 1);
		if (first != last || !is_edge(&search, seed))
			*ARRAY_APPEND(phases, *found) = merge(&intervals[first], &intervals[last]);
		for (size_t at = first; at <= last; at++)
			search.lengths[at] = last - first + 1;
	}
	SORT(phases, *found, by_value);
	free(search.lengths);
	free(order);
	return phases;
}
