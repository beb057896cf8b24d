/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files behind request.h share. */
#ifndef CSPMU_REQUEST_INTERNAL_H
#define CSPMU_REQUEST_INTERNAL_H

#include "request.h"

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

/* The end of a message. */
#define NO_FILTER_TURNS \
	"the kernel's arm_cspmu floods its log when device filters take turns (cspmu's driver does not)"

/* Fill in request->scopes. These return an exit status; the first calls one of the others. */
int scopes_choose(struct request *request);
int scopes_select(struct request *request);
int scopes_split(struct request *request);
void scopes_free(struct scopes *scopes);

/* Take over a string that a scope points at. */
const char *scopes_keep_label(struct scopes *scopes, char *label);
/* These label a scope, and give it the filter of its port. */
struct metric_scope scope_of_device(const struct metric_pmu *pmu, const struct pci_port *port,
				    const struct pci_device *device);
struct metric_scope scope_of_devices(struct scopes *scopes, const struct metric_pmu *pmu, int port,
				     const struct pci_device *devices, size_t count);
struct metric_scope scope_with_window(struct scopes *scopes, struct metric_scope scope,
				      uint64_t base, uint64_t mask);

/*
 * Add a scope, unless it is there already by another name. Its link is the narrowest from @port, which
 * may be NULL, down to @path.
 */
void scopes_add(struct scopes *scopes, struct metric_scope scope, const struct pci_port *port,
		const char *path);
/* All devices of a port together. */
void scopes_add_port(struct scopes *scopes, const struct metric_pmu *pmu,
		     const struct pci_port *port);
/* Narrow @scope to one BAR. False if the device has no such BAR. */
bool scopes_add_bar(struct scopes *scopes, struct metric_scope scope, const struct pci_port *port,
		    const struct pci_device *device, unsigned int bar);
/* Narrow @scope to one function of a shared port, on a PMU that can tell them apart. */
void scopes_add_function(struct scopes *scopes, struct metric_scope scope,
			 const struct pci_port *port, const struct pci_device *device);
bool pmu_tells_functions_apart(const struct metric_pmu *pmu);

/* Whether @pmu, which may be NULL, is a PCIe PMU with metrics of the targets. */
bool request_wants_pcie_pmu(const struct request *request, const struct metric_pmu *pmu);
/* Print why the PMU of the device @text is not known. Returns EXIT_FAILED. */
int say_unplaced(const struct request *request, const struct pci_port *port, const char *text);

/* Whether somebody counts on a PMU that logs_filter_turns, and not with @requester (NULL: none). */
bool device_filter_is_taken(const struct request *request, const struct metric_pmu *pmu,
			    const uint16_t *requester);
/* Refuse a plan that would make the device filters of such a PMU take turns. */
int check_filter_turns(const struct request *request);

/* The plan of the request's -e options, or NULL after printing why not. */
struct plan *plan_raw_events(struct request *request);

/* Find the counters of a PMU by trial, if they are not known and the request allows it. */
void find_counters_by_trial(const struct request *request, struct metric_pmu *pmu);

#endif
