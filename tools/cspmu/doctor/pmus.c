// SPDX-License-Identifier: GPL-2.0-only
/* Whether the driver and cspmu each know what the PMUs are. */
#include <string.h>

#include "checks.h"

/* The identifier says what a PMU is, whatever its driver calls it. */
static bool has_generic_name(const struct cspmu_pmu *pmu)
{
	const char *proper = host_pmu_chip(pmu) ? cspmu_pmu_model(pmu)->name : "";

	return strncmp(cspmu_pmu_name(pmu), proper, strlen(proper));
}

static void check_names(const struct host *host, struct findings *findings)
{
	const struct cspmu_pmu *misnamed = NULL, *unknown = NULL;
	size_t nr_misnamed = 0, nr_unknown = 0;

	for (size_t i = 0; i < host->nr_pmus; i++) {
		if (has_generic_name(host->pmus[i]) && !nr_misnamed++)
			misnamed = host->pmus[i];
		if (!host_pmu_chip(host->pmus[i]) && !nr_unknown++)
			unknown = host->pmus[i];
	}
	if (misnamed) {
		AUTO_FREE char *fix = driver_switch_command(host);

		found_fault(
			findings, "pmus", FINDING_WARNING, "generic-names", fix,
			"an old driver shows %zu of %zu PMUs under generic names, without their "
			"events and filters: %s is %s's %s",
			nr_misnamed, host->nr_pmus, cspmu_pmu_name(misnamed),
			host_pmu_chip(misnamed)->title, cspmu_pmu_model(misnamed)->name);
	}
	if (unknown)
		found_fault(findings, "pmus", FINDING_WARNING, "unknown-pmus", SEND_REPORT,
			    "cspmu does not recognise %zu of %zu PMUs, such as %s (identifier %x), "
			    "so they count only raw events",
			    nr_unknown, host->nr_pmus, cspmu_pmu_name(unknown),
			    cspmu_pmu_identifier(unknown));
	if (!misnamed && !unknown)
		found_ok(findings, "pmus", "%zu of %s", host->nr_pmus,
			 host_pmu_chip(host->pmus[0])->title);
}

void check_pmus(const struct host *host, struct findings *findings)
{
	if (check_hardware(host, findings) && check_driver(host, findings))
		check_names(host, findings);
}
