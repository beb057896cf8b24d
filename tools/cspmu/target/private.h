/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files behind target.h share. */
#ifndef CSPMU_TARGET_PRIVATE_H
#define CSPMU_TARGET_PRIVATE_H

#include "target.h"

/* Where the link of a scope is to be read. */
struct scope_link {
	const struct pci_port *port;
	const char *path;
};

/**
 * struct scopes - the parts of the PCIe PMUs' traffic to measure
 * @list: the scopes
 * @links: one for each
 * @count: how many
 * @labels: strings that the scopes point at
 * @nr_labels: how many
 */
struct scopes {
	struct metric_scope *list;
	struct scope_link *links;
	size_t count;
	char **labels;
	size_t nr_labels;
};

/* Fill in target->scopes. Returns an exit status. */
int scopes_choose(struct target *target);
void scopes_free(struct scopes *scopes);

/* The plan of the target's -e options, or NULL after printing why not. */
struct plan *plan_raw_events(struct target *target);

/* Find the counters of a PMU by trial, if they are not known and the target allows it. */
void target_measure(const struct target *target, struct metric_pmu *pmu);

#endif
