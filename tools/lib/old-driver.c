// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Where older versions of the kernel's own driver would miscount, and how to tell from sysfs. */
#include <fnmatch.h>
#include <limits.h>

#include "internal.h"

/* Why @model no longer has the event @name, or NULL if it never had. @model may be NULL. */
const char *cspmu__why_withdrawn(const struct cspmu_model *model, struct substring name)
{
	char folded[NAME_MAX + 1];

	if (!model || !model->withdrawn || !substring_fold_into(folded, sizeof(folded), name))
		return NULL;
	for (const char *const *pattern = model->withdrawn->patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, folded, 0))
			return model->withdrawn->reason;
	return NULL;
}

const struct cspmu_model *cspmu_pmu_mistaken_for(const struct cspmu_pmu *pmu)
{
	if (!pmu->model || !pmu->namesake || pmu->model == pmu->namesake)
		return NULL;
	if (!cspmu_model_chip(pmu->model)->board || !cspmu_model_chip(pmu->namesake)->board)
		return NULL;
	return pmu->namesake;
}

/* Add the cause and the cure to an error about a PMU that its driver has mistaken. */
void cspmu__append_mistake(struct cspmu_error *error, const struct cspmu_pmu *pmu)
{
	cspmu__append(
		error,
		"; the running driver mistakes this %s of %s for the %s of %s, with the wrong events and filters; load cspmu's driver, or use a newer kernel",
		pmu->model->name, cspmu_model_chip(pmu->model)->title, pmu->namesake->name,
		cspmu_model_chip(pmu->namesake)->title);
}

static bool lacks_port_mask(const struct cspmu_pmu *pmu)
{
	const struct cspmu_model_field *ports = cspmu_model_role(pmu->namesake, CSPMU_ROLE_PORTS);
	struct context quiet = {};
	char text[FILE_SIZE];

	return ports && cspmu__read(&quiet, pmu, "format/", ports->name, text) < 0 &&
	       quiet.code == CSPMU_ERROR_NO_NAME;
}

static bool lists_withdrawn_event(struct cspmu_pmu *pmu)
{
	if (!pmu->namesake->withdrawn || cspmu__load_events(&(struct context){}, pmu))
		return false;
	for (size_t i = 0; i < pmu->event_count; i++)
		if (cspmu__why_withdrawn(pmu->namesake, substring_of(pmu->events[i].public.name)))
			return true;
	return false;
}

/*
 * Before Linux 6.14 a port mask of zero went to the hardware as it was, and selected nothing. A
 * release number says nothing of backports, but the patches that changed this also gave other PMUs
 * their mask and withdrew events, and sysfs shows that.
 */
static bool takes_zero_literally(struct cspmu_set *set)
{
	for (size_t i = 0; !set->knows_zero_mask && !set->zero_mask_is_empty && i < set->count; i++)
		set->zero_mask_is_empty =
			set->pmus[i]->namesake &&
			(lacks_port_mask(set->pmus[i]) || lists_withdrawn_event(set->pmus[i]));
	set->knows_zero_mask = true;
	return set->zero_mask_is_empty;
}

/**
 * cspmu__select_all_ports() - spell out "all ports" where the running driver needs that
 * @pmu: the PMU, which must have its fields
 * @words: an event's config words, changed in place
 *
 * Return: true if they were changed.
 */
bool cspmu__select_all_ports(const struct cspmu_pmu *pmu, uint64_t *words)
{
	const struct field *ports = pmu->role[CSPMU_ROLE_PORTS];

	/* Only our driver gives aliases, and no driver with the other filters has the fault. */
	if (!ports || pmu->alias || !pmu->path || pmu->role[CSPMU_ROLE_DEVICE] ||
	    pmu->role[CSPMU_ROLE_WINDOW_BASE])
		return false;
	if (cspmu__unpack(ports, words) || cspmu__is_cycles(pmu, words) ||
	    !takes_zero_literally(pmu->set))
		return false;
	words[ports->public.word] |= ports->public.bits;
	return true;
}
