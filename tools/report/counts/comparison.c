// SPDX-License-Identifier: GPL-2.0-only
/* Pairing the rows and the regions of two recordings. */
#include <inttypes.h>
#include <math.h>

#include "common/message.h"
#include "counts/comparison.h"
#include "counts/labels.h"

#define NO_ROW SIZE_MAX

/* A row's index in each recording, or NO_ROW. */
struct row_match {
	size_t index[SIDES];
};

static u64 hash_text(const char *text)
{
	return hash_mix(0, text ? (uintptr_t)intern(text) : 0);
}

/*
 * A total is not labelled with its devices, so that of two disks looks like that of the whole
 * machine. Return: a hash of the sockets, devices and address ranges that the row adds up.
 */
static u64 hash_of_parts(const struct recording *recording, size_t index)
{
	const struct metric_row *rows = recording->rows;
	u64 sum = 0;

	for (size_t i = index; rows[index].total && i-- && rows[i].metric == rows[index].metric;)
		sum += hash_mix(hash_mix(hash_text(rows[i].place.device), rows[i].socket + 2),
				hash_text(rows[i].place.range));
	return sum;
}

const char *row_identity(const struct recording *recording, size_t index)
{
	const struct metric_row *row = &recording->rows[index];

	/* A raw event goes by its text, because a name= term can call it anything. */
	return intern_printf("%s\n%s\n%s\n%" PRIx64,
			     recording->raw ? recording->plan->events[index].text :
					      row->metric->name,
			     label_unit(recording, row), label_place(recording, row),
			     hash_of_parts(recording, index));
}

/*
 * Return: the rows of BEFORE, then those that only AFTER has; @count says how many. Of equal rows
 * on one side, only the first gets a partner.
 */
static struct row_match *match_rows(struct recording *const *recordings, size_t *count)
{
	const struct recording *before = recordings[BEFORE], *after = recordings[AFTER];
	struct row_match *matches = xcalloc(before->nr_rows + after->nr_rows, sizeof(*matches));
	bool *taken = xcalloc(after->nr_rows, sizeof(*taken));
	struct table by_identity = {};

	for (size_t i = after->nr_rows; i--;)
		table_put(&by_identity, (uintptr_t)row_identity(after, i), 0, &taken[i]);
	for (size_t i = 0; i < before->nr_rows; i++) {
		bool *partner = table_get(&by_identity, (uintptr_t)row_identity(before, i), 0);

		matches[i] = (struct row_match){ { i, NO_ROW } };
		if (partner && !*partner) {
			matches[i].index[AFTER] = partner - taken;
			*partner = true;
		}
	}
	*count = before->nr_rows;
	for (size_t i = 0; i < after->nr_rows; i++)
		if (!taken[i])
			matches[(*count)++] = (struct row_match){ { NO_ROW, i } };
	table_clear(&by_identity, NULL);
	free(taken);
	return matches;
}

/* For a @region, the recording's rows must hold that region's figures. */
static struct pair_side side_of(const struct comparison *comparison, enum side side, size_t index,
				const struct region *region)
{
	const struct recording *recording = comparison->recordings[side];
	const struct statistics *run = comparison->statistics[side];
	struct pair_side result = {
		.present = true,
		.region = region,
		.ns = region ? region->time_ns : run->counted_ns,
		.statistic = region ? (struct statistic){ recording->rows[index], NAN, NAN, 0 } :
				      run->rows[index],
	};

	result.amount = recording_amount(recording, &result.statistic.whole, result.ns);
	return result;
}

static void add_pair(struct comparison *comparison, const struct row_match *match, const char *name,
		     const struct region *const *regions)
{
	static const struct pair_side absent = {
		.ns = NAN,
		.amount = NAN,
		.statistic = { .whole = { .value = NAN,
					  .coverage = NAN,
					  .bytes = NAN,
					  .capacity = NAN,
					  .capacity_share = NAN },
			       .p95 = NAN,
			       .peak = NAN },
	};
	struct pair pair = { .region = name, .sides = { absent, absent } };

	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct metric_row *row = &pair.sides[side].statistic.whole;

		if (match->index[side] == NO_ROW || (name && !regions[side]))
			continue;
		pair.sides[side] = side_of(comparison, side, match->index[side], regions[side]);
		if (!pair.recording) {
			pair.recording = comparison->recordings[side];
			pair.row = *row;
		}
		pair.covers_metric |= recording_row_covers_metric(comparison->recordings[side],
								  match->index[side]);
		pair.row.upper_bound |= row->upper_bound;
		pair.row.coverage = MIN(pair.row.coverage, row->coverage);
		if (!row->metric->confirmed)
			pair.row.metric = row->metric;
	}
	if (pair.recording)
		*ARRAY_APPEND(comparison->pairs, comparison->nr_pairs) = pair;
}

/* Adds the pairs of the region called @name, or with NULL those of the whole run. */
static void add_pairs(struct comparison *comparison, const struct row_match *matches, size_t count,
		      const char *name)
{
	const struct region *regions[SIDES] = {};

	for (enum side side = BEFORE; name && side < SIDES; side++) {
		regions[side] = regions_find(&comparison->statistics[side]->regions, name);
		if (regions[side])
			recording_compute(comparison->recordings[side], regions[side]->counts);
	}
	for (size_t i = 0; i < count; i++)
		add_pair(comparison, &matches[i], name, regions);
}

static bool pair_everything(struct comparison *comparison)
{
	struct recording *const *recordings = comparison->recordings;
	const struct regions *before = &comparison->statistics[BEFORE]->regions;
	const struct regions *after = &comparison->statistics[AFTER]->regions;
	size_t count;
	struct row_match *matches = match_rows(recordings, &count);

	add_pairs(comparison, matches, count, NULL);
	for (size_t i = 0; i < before->count; i++)
		add_pairs(comparison, matches, count, before->list[i].name);
	for (size_t i = 0; i < after->count; i++)
		if (!regions_find(before, after->list[i].name))
			add_pairs(comparison, matches, count, after->list[i].name);
	free(matches);
	if (count < recordings[BEFORE]->nr_rows + recordings[AFTER]->nr_rows)
		return true;
	fail("%s and %s have no row in common; record both with the same targets, --dev and --by",
	     recordings[BEFORE]->data->path, recordings[AFTER]->data->path);
	return false;
}

struct comparison *comparison_new(struct recording *before, struct recording *after)
{
	struct comparison *comparison = xcalloc(1, sizeof(*comparison));

	*comparison = (struct comparison){ .recordings = { before, after } };
	comparison->statistics[BEFORE] = statistics_new(before);
	if (comparison->statistics[BEFORE])
		comparison->statistics[AFTER] = statistics_new(after);
	if (!comparison->statistics[AFTER] || !pair_everything(comparison)) {
		comparison_free(comparison);
		return NULL;
	}
	if (before->interval_ns != after->interval_ns)
		warning("the intervals differ, %g s and %g s, so p95 and peak do not compare: a shorter interval shows higher peaks",
			(double)before->interval_ns / NS_PER_S,
			(double)after->interval_ns / NS_PER_S);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	if (!comparison)
		return;
	for (enum side side = BEFORE; side < SIDES; side++)
		statistics_free(comparison->statistics[side]);
	free(comparison->pairs);
	free(comparison);
}
