// SPDX-License-Identifier: GPL-2.0-only
/* Whether the driver and cspmu each know what the PMUs are, and what the driver found odd in them. */
#include <string.h>

#include "checks.h"

bool is_mistaken(const struct cspmu_pmu *pmu)
{
	return cspmu_pmu_mistaken_for(pmu);
}

bool is_jetson_pmu(const struct cspmu_pmu *pmu)
{
	return cspmu_model_is_jetson(cspmu_pmu_identifier(pmu));
}

/* The identifier says what a PMU is, whatever its driver calls it. */
static bool has_generic_name(const struct cspmu_pmu *pmu)
{
	const char *proper = host_pmu_chip(pmu) ? cspmu_pmu_model(pmu)->name : "";

	return !is_mistaken(pmu) && strncmp(cspmu_pmu_name(pmu), proper, strlen(proper));
}

static bool is_unknown(const struct cspmu_pmu *pmu)
{
	return !host_pmu_chip(pmu) && !is_jetson_pmu(pmu);
}

static void check_misnamed(const struct host *host, struct findings *findings)
{
	AUTO_FREE char *fix = NULL;
	const struct cspmu_pmu *generic = host_first(host, has_generic_name);
	const struct cspmu_pmu *mistaken = host_first(host, is_mistaken);

	if (generic || mistaken)
		fix = driver_switch_command(host);
	if (generic)
		found_fault(
			findings, "pmus", FINDING_WARNING, "generic-names", fix,
			"an old driver shows %zu of %zu PMUs under generic names, without their events and filters: %s is %s's %s",
			host_count(host, has_generic_name), host->nr_pmus, cspmu_pmu_name(generic),
			host_pmu_chip(generic)->title, cspmu_pmu_model(generic)->name);
	if (mistaken)
		found_fault(
			findings, "pmus", FINDING_PROBLEM, "wrong-names", fix,
			"an old driver gives %zu of %zu PMUs the names, events and filters of %s, so they count the wrong traffic or none: %s is %s's %s",
			host_count(host, is_mistaken), host->nr_pmus,
			cspmu_model_chip(cspmu_pmu_mistaken_for(mistaken))->title,
			cspmu_pmu_name(mistaken), host_pmu_chip(mistaken)->title,
			cspmu_pmu_model(mistaken)->name);
}

static void check_names(const struct host *host, struct findings *findings)
{
	const struct cspmu_pmu *jetson = host_first(host, is_jetson_pmu);
	const struct cspmu_pmu *unknown = host_first(host, is_unknown);
	size_t before = findings->count;

	check_misnamed(host, findings);
	if (unknown)
		found_fault(
			findings, "pmus", FINDING_WARNING, "unknown-pmus", SEND_REPORT,
			"cspmu does not recognise %zu of %zu PMUs, such as %s (identifier %x), so they count only raw events",
			host_count(host, is_unknown), host->nr_pmus, cspmu_pmu_name(unknown),
			cspmu_pmu_identifier(unknown));
	if (jetson)
		found_fault(
			findings, "pmus", FINDING_WARNING, "jetson",
			"under NVIDIA's own kernel, count the events in \"cspmu list\" with perf or \"cspmu stat -e\"",
			"%zu of %zu PMUs, such as %s, are a Jetson's: cspmu has no metrics for them, and only NVIDIA's driver has their right names and events",
			host_count(host, is_jetson_pmu), host->nr_pmus, cspmu_pmu_name(jetson));
	if (findings->count == before)
		found_ok(findings, "pmus", "%zu of %s", host->nr_pmus,
			 host_pmu_chip(host->pmus[0])->title);
}

/* The driver has dealt with each of these, so none is a fault. */
static void note_quirks(const struct host *host, struct findings *findings)
{
	static const struct {
		const char *file, *value, *remedy;
	} quirks[] = {
		{ "caps/affinity", "socket",
		  "old firmware gives a socket's number in place of CPUs, and the driver takes it so" },
		{ "caps/write_while_running", "0",
		  "writes are ignored while counting, so the driver pauses the PMU to program it" },
		{ "caps/counter_reset", "0",
		  "the reset bits do nothing, and the driver does without them" },
	};
	char text[32];

	for (size_t i = 0; i < ARRAY_SIZE(quirks); i++) {
		size_t count = 0;

		for (size_t j = 0; j < host->nr_pmus; j++)
			count += cspmu_pmu_read(host->pmus[j], quirks[i].file, text, sizeof(text),
						NULL) > 0 &&
				 !strcmp(text, quirks[i].value);
		if (count)
			found_ok(findings, "quirks", "on %zu of %zu PMUs, %s", count, host->nr_pmus,
				 quirks[i].remedy);
	}
}

void check_pmus(const struct host *host, struct findings *findings)
{
	if (!check_hardware(host, findings) || !check_driver(host, findings))
		return;
	check_names(host, findings);
	note_quirks(host, findings);
}
