// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sets of PMUs: from sysfs, or one by one. */
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

#define DEVICES "bus/event_source/devices"

const char *cspmu_version(void)
{
	return CSPMU_VERSION;
}

struct cspmu_set *cspmu_set_new(void)
{
	return calloc(1, sizeof(struct cspmu_set));
}

void cspmu_set_free(struct cspmu_set *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < set->count; i++)
		cspmu__pmu_free(set->pmus[i]);
	cspmu_set_free(set->unlisted);
	cspmu_set_free(set->by_model);
	free(set->pmus);
	free(set);
}

size_t cspmu_set_count(const struct cspmu_set *set)
{
	return set->count;
}

struct cspmu_pmu *cspmu_set_pmu(const struct cspmu_set *set, size_t index)
{
	return index < set->count ? set->pmus[index] : NULL;
}

/* Put @pmu, which may be NULL, in its place in the order, or release it. */
static int insert(struct context *context, struct cspmu_set *set, struct cspmu_pmu *pmu)
{
	struct cspmu_pmu **pmus = set->pmus;
	size_t low = 0, high = set->count;

	/* The array doubles whenever its count reaches a power of two. */
	if (pmu && !(set->count & (set->count - 1)))
		pmus = reallocarray(pmus, set->count ? 2 * set->count : 1, sizeof(*pmus));
	if (!pmu || !pmus) {
		cspmu__pmu_free(pmu);
		return cspmu__fail_memory(context);
	}
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strverscmp(pmus[middle]->name, pmu->name) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	memmove(pmus + low + 1, pmus + low, (set->count++ - low) * sizeof(*pmus));
	pmus[low] = pmu;
	pmu->set = set;
	set->pmus = pmus;
	return 0;
}

struct listing {
	struct cspmu_set *set;
	char *folder;
	bool only_our_driver;
};

static int add_folder(struct context *context, void *data, const char *name)
{
	struct listing *listing = data;
	struct cspmu_pmu *pmu = cspmu__pmu_new(name, listing->folder);

	if (pmu && listing->only_our_driver && cspmu__pmu_trust_model(pmu)) {
		cspmu__pmu_free(pmu);
		pmu = NULL;
	}
	return insert(context, listing->set, pmu);
}

struct cspmu_set *cspmu_set_open(const char *sysfs, struct cspmu_error *error)
{
	struct context context = { .error = error };
	struct listing listing = { .set = cspmu_set_new() };
	const char *root = sysfs ?: "/sys";
	int status;

	if (!listing.set || asprintf(&listing.folder, "%s/" DEVICES, root) < 0) {
		cspmu_set_free(listing.set);
		cspmu__fail_memory(&context);
		return NULL;
	}
	/* A copy of /sys may have been edited, so all of it is read. */
	listing.only_our_driver = !strcmp(root, "/sys") && cspmu__only_our_driver();
	/* A kernel without perf has no such folder, and so no PMUs. */
	status = cspmu__each_file(&context, -1, root, DEVICES, !sysfs, add_folder, &listing);
	free(listing.folder);
	if (!status)
		return listing.set;
	if (sysfs && context.code == CSPMU_ERROR_SYSFS)
		cspmu__append(error, "; a copy of /sys has " DEVICES " in it");
	cspmu_set_free(listing.set);
	return NULL;
}

/* As cspmu_set_add(), with no type. */
struct cspmu_pmu *cspmu__add_offline(struct context *context, struct cspmu_set *set,
				     const char *name, uint32_t identifier, int socket)
{
	struct cspmu_pmu *pmu = cspmu__pmu_new(name, NULL);

	if (pmu && !pmu->namesake && !pmu->companion && !identifier) {
		cspmu__pmu_free(pmu);
		cspmu__fail(context, NOWHERE, CSPMU_ERROR_NO_PMU, "%s is not a CoreSight PMU",
			    name);
		return NULL;
	}
	if (pmu && cspmu__pmu_make_offline(pmu, identifier)) {
		cspmu__pmu_free(pmu);
		pmu = NULL;
	}
	if (insert(context, set, pmu) || !pmu)
		return NULL;
	if (socket >= 0)
		pmu->socket = socket;
	return pmu;
}

struct cspmu_pmu *cspmu_set_add(struct cspmu_set *set, const char *name, uint32_t identifier,
				uint32_t type, int socket, struct cspmu_error *error)
{
	struct cspmu_pmu *pmu = cspmu__add_offline(&(struct context){ .error = error }, set, name,
						   identifier, socket);

	if (pmu)
		pmu->type = type;
	return pmu;
}
