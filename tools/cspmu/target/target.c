// SPDX-License-Identifier: GPL-2.0-only
/* From the options to a plan, or to the reason why this machine cannot serve them. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "counting/counters.h"
#include "private.h"
#include "source.h"

static int check_usage(const struct target *target)
{
	bool addresses = target->bar || target->range;

	if (target->nr_events &&
	    (target->targets || target->nr_patterns || target->nr_devices || addresses ||
	     target->all || target->bandwidth_only || target->by & ~BY_PMU))
		return fail_usage(
			"-e counts events as given, for each PMU, and takes no target, metric, --by or --dev; put filters in the event, as in nvidia_pcie/rd_bytes,bdf=81:00.0/");
	if (target->bar && target->range)
		return fail_usage("give --bar or --range, not both");
	if (target->bar && !target->nr_devices)
		return fail_usage("--bar needs --dev");
	if (addresses && target->targets & ~CSPMU_MMIO)
		return fail_usage("--bar and --range apply to mmio alone");
	if (target->range && !target->nr_devices && target->by & (BY_PORT | BY_DEVICE))
		return fail_usage("a range cannot be split by port or device");
	if (target->nr_devices && target->targets && !(target->targets & (CSPMU_DMA | CSPMU_MMIO)))
		return fail_usage("--dev applies to dma and mmio");
	return EXIT_DONE;
}

static void fill_in_defaults(struct target *target)
{
	if (target->bar || target->range)
		target->targets = CSPMU_MMIO;
	if (target->nr_devices && !target->targets)
		target->targets = CSPMU_DMA | CSPMU_MMIO;
	if (target->nr_devices && !(target->by & (BY_SOCKET | BY_PMU | BY_PORT)))
		target->by |= BY_DEVICE;
}

void target_measure(const struct target *target, struct metric_pmu *pmu)
{
	if (!pmu->counters && pmu->model && !target->offline)
		counters_measure(pmu, &(struct cspmu_config){}, target->sysfs);
}

/* One line for all, since a machine can have dozens. */
static void warn_of_unknown_pmus(const struct topology *topology)
{
	const char *unknown = NULL, *unusable = NULL;
	size_t count = 0;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &topology->pmus[i];

		if (pmu->generic_fields && !pmu->metrics)
			unusable = pmu->id.name;
		else if (!metric_pmu_serves(pmu, CSPMU_TARGETS) && !count++)
			unknown = pmu->id.name;
	}
	if (count == 1)
		warning("%s is not recognised by its identifier; count its events with -e",
			unknown);
	else if (count)
		warning("%s and %zu more PMUs are not recognised by their identifiers; count their events with -e",
			unknown, count - 1);
	if (unusable)
		warning("the driver of %s is too old to set its filters, so PCIe is left out; see \"cspmu doctor\"",
			unusable);
}

static struct metric_request request_of(const struct target *target)
{
	return (struct metric_request){
		.pmus = target->topology->pmus,
		.nr_pmus = target->topology->nr_pmus,
		.targets = target->targets,
		.all = target->all,
		.bandwidth_only = target->bandwidth_only,
		.patterns = target->patterns,
		.nr_patterns = target->nr_patterns,
		.by = target->by,
	};
}

static int say_no_match(const struct target *target, const char *pattern)
{
	struct metric_request request = request_of(target);
	char *names = xstrdup("");
	struct plan *plan;

	request.nr_patterns = 0;
	request.all = true;
	plan = plan_metrics(&request);
	for (size_t i = 0; i < plan->nr_metrics; i++) {
		char *longer = xasprintf("%s%s%s", names, i ? ", " : "", plan->metrics[i].name);

		free(names);
		names = longer;
	}
	note("no metric matches \"%s\"; here there are %s", pattern, *names ? names : "none");
	free(names);
	plan_free(plan);
	return EXIT_FAILED;
}

static int say_no_metrics(const struct target *target)
{
	static const char *const reasons[] = {
		[CSPMU_MEM] = "mem: that takes the PMUs of Grace, Tegra410 or AmpereOne",
		[CSPMU_DMA] = "dma: that takes the PCIe PMUs of Grace or Tegra410",
		[CSPMU_MMIO] = "mmio: that takes the PCIe target PMUs of Tegra410",
		[CSPMU_LINK] =
			"link: that takes the link PMUs of Grace, or the kernel's latency drivers on Tegra410",
	};
	const char *reason =
		target->targets < ARRAY_SIZE(reasons) ? reasons[target->targets] : NULL;

	return fail("this machine has no metric for %s; \"cspmu list\" shows its events",
		    reason ?: "what was asked");
}

/* Before looking for devices: does the machine have the metrics at all? */
static int survey(struct target *target)
{
	struct metric_request request = request_of(target);
	struct plan *plan = plan_metrics(&request);
	int status = EXIT_DONE;

	for (size_t i = 0; !status && i < target->nr_patterns; i++) {
		size_t j = 0;

		while (j < plan->nr_metrics &&
		       fnmatch(target->patterns[i], plan->metrics[j].name, FNM_CASEFOLD))
			j++;
		if (j == plan->nr_metrics)
			status = say_no_match(target, target->patterns[i]);
	}
	if (!status && !plan->nr_events)
		status = say_no_metrics(target);
	plan_free(plan);
	return status;
}

/* Returns whether the plan must be made again. */
static bool measure_pmus(const struct target *target)
{
	bool learned = false;

	for (size_t i = 0; i < target->topology->nr_pmus; i++) {
		struct metric_pmu *pmu = &target->topology->pmus[i];

		for (size_t j = 0; !pmu->counters && j < target->plan->nr_pmus; j++) {
			if (strcmp(target->plan->pmus[j].name, pmu->id.name))
				continue;
			target_measure(target, pmu);
			learned |= !!pmu->counters;
		}
	}
	return learned;
}

static int check_split(const struct target *target)
{
	unsigned int missing = target->by & ~(BY_SOCKET | BY_PMU);

	for (size_t i = 0; i < target->plan->nr_probes; i++) {
		const struct plan_place *place = &target->plan->probes[i].place;

		missing &= ~((place->port >= 0 ? BY_PORT : 0) | (place->src ? BY_SRC : 0) |
			     (place->device || place->range ? BY_DEVICE : 0) |
			     (place->dst ? BY_DST : 0));
	}
	if (!missing || target->lenient)
		return EXIT_DONE;
	return fail(
		"the hardware cannot split these metrics by %s; cspmu-stat(1) lists what it can",
		missing & BY_PORT   ? "port" :
		missing & BY_DEVICE ? "device" :
		missing & BY_SRC    ? "src" :
				      "dst");
}

static int plan_for_metrics(struct target *target)
{
	const struct source source = { .board = target->board, .sysfs = target->sysfs };
	struct metric_request request;

	if (topology_add_pmus(target->topology, NULL, NULL))
		return EXIT_FAILED;
	if (!target->topology->nr_pmus) {
		source_need_coresight(&source, target->topology->set);
		return EXIT_FAILED;
	}
	warn_of_unknown_pmus(target->topology);
	if (survey(target) || scopes_choose(target))
		return EXIT_FAILED;
	request = request_of(target);
	request.scopes = target->scopes->list;
	request.nr_scopes = target->scopes->count;
	request.scopes_only = target->nr_devices || target->range;
	target->plan = plan_metrics(&request);
	if (measure_pmus(target)) {
		plan_free(target->plan);
		target->plan = plan_metrics(&request);
	}
	if (!target->plan->nr_events)
		return fail("none of these metrics can be counted for what was selected");
	return check_split(target);
}

int target_plan(struct target *target)
{
	if (check_usage(target))
		return EXIT_USAGE;
	fill_in_defaults(target);
	target->offline |= !!target->board;
	target->topology = topology_new(target->sysfs, target->board);
	if (!target->topology)
		return EXIT_FAILED;
	if (!target->nr_events)
		return plan_for_metrics(target);
	target->plan = plan_raw_events(target);
	return target->plan ? EXIT_DONE : EXIT_FAILED;
}

void target_free(struct target *target)
{
	for (size_t i = 0; i < target->nr_patterns; i++)
		free(target->patterns[i]);
	free(target->patterns);
	free(target->devices);
	free(target->events);
	plan_free(target->plan);
	scopes_free(target->scopes);
	topology_free(target->topology);
	*target = (struct target){};
}
