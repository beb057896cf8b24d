// SPDX-License-Identifier: GPL-2.0-only
/* From the options to a plan, or to the reason why this machine cannot serve them. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "counting/counters.h"
#include "cspmu-tools.h"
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
	if (pmu->counters || !pmu->model || target->offline)
		return;
	counters_measure(pmu, &(struct cspmu_config){}, target->sysfs);
	/* That is how somebody else's device filter shows, and says nothing of the counters. */
	if (pmu->logs_filter_turns && pmu->counters == 1)
		pmu->counters = ASSUMED_COUNTERS;
}

/* One line for all, since a machine can have dozens. */
static void warn_of_unknown_pmus(const struct topology *topology)
{
	const struct metric_pmu *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &topology->pmus[i];

		if (!pmu->lacking && !metric_pmu_serves(pmu, CSPMU_TARGETS) && !count++)
			first = pmu;
	}
	if (!first)
		return;
	if (cspmu_model_is_jetson(first->identifier))
		warning("%s is not recognised: it is a Jetson's PMU, for which cspmu has no formulas; count its events with -e",
			first->id.name);
	else if (count == 1)
		warning("%s is not recognised by its identifier; count its events with -e",
			first->id.name);
	else
		warning("%s and %zu more PMUs are not recognised by their identifiers; count their events with -e",
			first->id.name, count - 1);
}

/* Say if the driver cannot program PMUs that the targets need. Returns whether that is so. */
static bool warn_of_old_driver(const struct target *target)
{
	const struct topology *topology = target->topology;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &topology->pmus[i];

		if (pmu->metrics || !pmu->lacking ||
		    !(pmu->model->metrics->metrics->flags & (target->targets ?: CSPMU_TARGETS)))
			continue;
		warning("the running driver is too old for %s: it has no filter %s on %s, where nothing counts without one, so such PMUs are left out",
			cspmu_model_chip(pmu->model)->title, pmu->lacking->name, pmu->id.name);
		return true;
	}
	return false;
}

static struct metric_request request_of(const struct target *target)
{
	return (struct metric_request){
		.pmus = target->topology->pmus,
		.nr_pmus = target->topology->nr_pmus,
		.targets = target->targets,
		.latency = target->latency,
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
	request.names_only = target->nr_devices;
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
	bool old_driver = warn_of_old_driver(target);
	int status = EXIT_DONE;
	struct plan *plan;

	request.names_only = target->nr_devices;
	plan = plan_metrics(&request);
	if (old_driver && !plan->nr_events)
		status = fail("this needs cspmu's driver or a newer kernel; see \"cspmu doctor\"");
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

static bool is_planned(const struct plan *plan, const struct metric_pmu *pmu)
{
	for (size_t i = 0; i < plan->nr_pmus; i++)
		if (!strcmp(plan->pmus[i].name, pmu->id.name))
			return true;
	return false;
}

/* Returns whether the plan must be made again. */
static bool measure_pmus(const struct target *target)
{
	bool learned = false;

	for (size_t i = 0; i < target->topology->nr_pmus; i++) {
		struct metric_pmu *pmu = &target->topology->pmus[i];

		if (pmu->counters || !is_planned(target->plan, pmu))
			continue;
		target_measure(target, pmu);
		learned |= !!pmu->counters;
	}
	return learned;
}

/* Say if a PMU of the plan has one row for all its ports. Returns whether that is so. */
static bool warn_of_whole_ports(const struct target *target)
{
	for (size_t i = 0; i < target->topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &target->topology->pmus[i];

		if (!pmu->lacking || !is_planned(target->plan, pmu))
			continue;
		warning("the running driver has no filter %s on %s and always counts all its ports, so such links have one row; cspmu's driver can split them",
			pmu->lacking->name, pmu->id.name);
		return true;
	}
	return false;
}

static int check_split(const struct target *target)
{
	unsigned int missing = target->by & ~(BY_SOCKET | BY_PMU);

	if (missing & BY_PORT && warn_of_whole_ports(target))
		missing &= ~BY_PORT;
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

static void forget_plan(struct target *target)
{
	plan_free(target->plan);
	scopes_free(target->scopes);
	topology_free(target->topology);
	target->plan = NULL;
	target->scopes = NULL;
}

int target_plan(struct target *target)
{
	if (check_usage(target))
		return EXIT_USAGE;
	fill_in_defaults(target);
	forget_plan(target);
	target->offline |= !!target->board;
	target->topology = topology_new(target->sysfs, target->board);
	if (!target->topology)
		return EXIT_FAILED;
	if (!target->nr_events)
		return plan_for_metrics(target) ?: check_filter_turns(target);
	target->plan = plan_raw_events(target);
	return target->plan ? check_filter_turns(target) : EXIT_FAILED;
}

void target_free(struct target *target)
{
	for (size_t i = 0; i < target->nr_patterns; i++)
		free(target->patterns[i]);
	free(target->patterns);
	free(target->devices);
	free(target->events);
	forget_plan(target);
	*target = (struct target){};
}
