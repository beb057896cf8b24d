// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which PMUs a name stands for, by perf's rules. */
#include <fnmatch.h>
#include <limits.h>

#include "internal.h"

/**
 * cspmu__find_pmu() - find the one PMU with exactly this name or alias
 * @context: the call
 * @set: where to look
 * @name: what to look for
 * @found: receives it; if it receives NULL, every alias has been read
 */
int cspmu__find_pmu(struct context *context, struct cspmu_set *set, struct substring name,
		    struct cspmu_pmu **found)
{
	uint32_t hash = cspmu__hash(name);

	for (size_t i = 0; i < set->count; i++) {
		*found = set->pmus[i];
		if ((*found)->hash == hash && cspmu__equal(name, (*found)->name))
			return 0;
	}
	for (size_t i = 0; i < set->count; i++) {
		*found = set->pmus[i];
		if (!(*found)->has_alias && cspmu__load_alias(context, *found))
			return -1;
		if ((*found)->alias && (*found)->alias_hash == hash &&
		    cspmu__equal(name, (*found)->alias))
			return 0;
	}
	*found = NULL;
	return set->unlisted ? cspmu__find_pmu(context, set->unlisted, name, found) : 0;
}

/*
 * What perf lets a name leave out: digits, with at most one underscore, which cannot come last. If
 * a digit is a letter there must be three or more, so that "_cf" stays part of a name.
 */
static bool is_suffix(const char *suffix)
{
	size_t digits = 0, underscores = 0;
	bool letters = false;

	if (!*suffix)
		return true;
	for (; *suffix; suffix++) {
		if (*suffix == '_' && suffix[1] && !underscores++)
			continue;
		if (hex_digit(*suffix) < 0)
			return false;
		letters |= !is_digit(*suffix);
		digits++;
	}
	return !letters || digits > 2;
}

static struct substring without_uncore(struct substring name)
{
	if (substring_starts(name, "uncore_"))
		substring_advance(&name, strlen("uncore_"));
	return name;
}

static bool name_matches(const char *full_name, struct substring pattern)
{
	struct substring name = without_uncore(substring_of(full_name));
	char glob[4 * NAME_MAX], folded[NAME_MAX + 1];
	size_t same = 0;

	while (same < pattern.length && fold(pattern.text[same]) == fold(name.text[same]))
		same++;
	if (same == pattern.length)
		return is_suffix(name.text + same);
	/* Most names differ before the first wildcard, and fnmatch() is slow. */
	return strchr("*?[", pattern.text[same]) &&
	       substring_fold_into(glob, sizeof(glob), pattern) &&
	       substring_fold_into(folded, sizeof(folded), name) && !fnmatch(glob, folded, 0);
}

/* Whether the name or alias matches without its suffix, or as a glob. */
bool cspmu__pmu_matches(const struct cspmu_pmu *pmu, struct substring pattern)
{
	pattern = without_uncore(pattern);
	return name_matches(pmu->name, pattern) ||
	       (pmu->alias && name_matches(pmu->alias, pattern));
}

/* The PMU's name or alias if @pattern is its beginning, and ends within a word or a number. */
const char *cspmu__cut_name(const struct cspmu_pmu *pmu, struct substring pattern)
{
	const char *names[2] = { pmu->name, pmu->alias };

	for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
		const char *cut;

		if (strlen(names[i]) <= pattern.length ||
		    strncasecmp(names[i], pattern.text, pattern.length))
			continue;
		cut = names[i] + pattern.length;
		if (cut[0] != '_' && cut[-1] != '_' && is_suffix(cut))
			return names[i];
	}
	return NULL;
}

int cspmu_set_match(struct cspmu_set *set, const char *pattern, struct cspmu_pmu **pmus,
		    size_t room, struct cspmu_error *error)
{
	struct context context = { .text = pattern, .error = error };
	struct cspmu_pmu *exact;
	struct substring name;
	size_t count = 0;

	if (cspmu__check_input(&context, &name))
		return -1;
	if (!name.length)
		return cspmu__fail_expected(&context, name, "the name of a PMU");
	if (cspmu__find_pmu(&context, set, name, &exact))
		return -1;
	if (exact && room)
		pmus[0] = exact;
	if (exact)
		return 1;
	for (size_t i = 0; i < set->count; i++) {
		if (!cspmu__pmu_matches(set->pmus[i], name))
			continue;
		if (count < room)
			pmus[count] = set->pmus[i];
		count++;
	}
	return count ? (int)count : cspmu__fail_no_pmu(&context, set, name, false);
}
