/* SPDX-License-Identifier: GPL-2.0-only */
/* Failing with the line of "cspmu doctor" that says why this machine cannot count. */
#ifndef CSPMU_HOST_CHECKS_DIAGNOSIS_H
#define CSPMU_HOST_CHECKS_DIAGNOSIS_H

#include "host/source.h"

/**
 * diagnose_failure() - say what is wrong with this machine, and the command that fixes it
 * @error: the errno of perf_event_open(), or 0 if no PMU, or none with metrics, was found
 *
 * Return: one line for note(), valid until the next call; never NULL.
 */
const char *diagnose_failure(int error);

/* If @set has no CoreSight PMU, say so with the diagnosis and give EXIT_FAILED. */
int source_need_coresight(const struct source *source, const struct cspmu_set *set);
/* As show_error(), adding the diagnosis if a PMU was not found because there are none. */
int source_fail(const struct source *source, const struct cspmu_set *set, const char *prefix,
		const char *text, const struct cspmu_error *error);
/* cspmu_encode(), printing warnings, or the error and any diagnosis. Gives an exit status. */
int source_encode(const struct source *source, struct cspmu_set *set, const char *text,
		  struct cspmu_list *list);

#endif
