// SPDX-License-Identifier: GPL-2.0-only
/* From the options to a plan, or to the reason why this machine cannot serve them. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "measure/counters.h"
#include "cspmu-tools.h"
#include "internal.h"
#include "host/capacity.h"
#include "host/checks/diagnosis.h"

static int check_usage(const struct request *request)
{
	bool addresses = request->bar || request->range;

	if (request->nr_events &&
	    (request->targets || request->nr_patterns || request->nr_devices || addresses ||
	     request->all || request->bandwidth_only || request->by & ~BY_PMU))
		return fail_usage(
			"-e counts events as given, for each PMU, and takes no target, metric, --by or --dev; put filters in the event, as in PMU/EVENT,bdf=81:00.0/");
	if (request->bar && request->range)
		return fail_usage("give --bar or --range, not both");
	if (request->bar && !request->nr_devices)
		return fail_usage("--bar needs --dev");
	if (addresses && request->targets & ~CSPMU_MMIO)
		return fail_usage("--bar and --range apply to mmio alone");
	if (request->range && !request->nr_devices && request->by & (BY_PORT | BY_DEVICE))
		return fail_usage("a range cannot be split by port or device");
	if (request->nr_devices && request->targets &&
	    !(request->targets & (CSPMU_DMA | CSPMU_MMIO)))
		return fail_usage("--dev applies to dma and mmio");
	return EXIT_DONE;
}

static void fill_in_defaults(struct request *request)
{
	if (request->bar || request->range)
		request->targets = CSPMU_MMIO;
	if (request->nr_devices && !request->targets)
		request->targets = CSPMU_DMA | CSPMU_MMIO;
	if (request->nr_devices && !(request->by & (BY_SOCKET | BY_PMU | BY_PORT)))
		request->by |= BY_DEVICE;
}

void find_counters_by_trial(const struct request *request, struct metric_pmu *pmu)
{
	if (pmu->counters || !pmu->model || request->offline)
		return;
	counters_measure(pmu, &(struct event_filters){}, request->sysfs);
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
static bool warn_of_old_driver(const struct request *request)
{
	const struct topology *topology = request->topology;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &topology->pmus[i];

		if (pmu->metrics || !pmu->lacking ||
		    !(pmu->model->metrics->metrics->flags & (request->targets ?: CSPMU_TARGETS)))
			continue;
		warning("the running driver is too old for %s: it has no filter %s on %s, where nothing counts without one, so such PMUs are left out",
			cspmu_model_chip(pmu->model)->title, pmu->lacking->name, pmu->id.name);
		return true;
	}
	return false;
}

static struct metric_request metrics_wanted(const struct request *request)
{
	return (struct metric_request){
		.pmus = request->topology->pmus,
		.nr_pmus = request->topology->nr_pmus,
		.targets = request->targets,
		.latency = request->latency,
		.all = request->all,
		.bandwidth_only = request->bandwidth_only,
		.patterns = request->patterns,
		.nr_patterns = request->nr_patterns,
		.by = request->by,
	};
}

static int say_no_match(const struct request *request, const char *pattern)
{
	struct metric_request wanted = metrics_wanted(request);
	char *names = xstrdup("");
	struct plan *plan;

	wanted.nr_patterns = 0;
	wanted.all = true;
	wanted.names_only = request->nr_devices;
	plan = plan_metrics(&wanted);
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

static bool serves_targets(const struct cspmu_metric_set *set, unsigned int targets)
{
	for (const struct cspmu_model_metric *metric = set ? set->metrics : NULL;
	     metric && metric->name; metric++)
		if (metric->flags & targets)
			return true;
	return false;
}

/* What to add to a chip's name if it has metrics of the targets, or NULL if it has none. */
static const char *chip_condition(const struct cspmu_chip *chip, unsigned int targets)
{
	for (const struct cspmu_model *model = chip->models; model->name; model++)
		if (serves_targets(model->metrics, targets))
			return "";
	for (const struct cspmu_companion *other = chip->companions; other && other->name; other++)
		if (serves_targets(&other->metrics, targets))
			return " (with the kernel's own drivers for them)";
	return NULL;
}

static int say_no_metrics(const struct request *request)
{
	static const char *const kinds[] = {
		[CSPMU_MEM] = "PMUs",
		[CSPMU_DMA] = "PCIe PMUs",
		[CSPMU_MMIO] = "PCIe target PMUs",
		[CSPMU_LINK] = "link PMUs",
	};
	const char *target = request_target_name(request->targets);
	char *chips;
	size_t size;
	FILE *out = xopen_memstream(&chips, &size);

	for (const struct cspmu_chip *const *chip = cspmu_chips; target && *chip; chip++) {
		const char *condition = chip_condition(*chip, request->targets);
		const char *space = strrchr((*chip)->title, ' ');

		if (!condition)
			continue;
		if (ftell(out))
			fputs(" or ", out);
		else
			fprintf(out, ": that takes the %s of ", kinds[request->targets]);
		fprintf(out, "%s%s", space ? space + 1 : (*chip)->title, condition);
	}
	xclose_memstream(out);
	note("this machine has no metric for %s%s; \"cspmu list\" shows its events",
	     target ?: "what was asked", chips);
	free(chips);
	return EXIT_FAILED;
}

/* Before looking for devices: does the machine have the metrics at all? */
static int check_metrics_exist(struct request *request)
{
	struct metric_request wanted = metrics_wanted(request);
	bool old_driver = warn_of_old_driver(request);
	int status = EXIT_DONE;
	struct plan *plan;

	wanted.names_only = request->nr_devices;
	plan = plan_metrics(&wanted);
	if (old_driver && !plan->nr_events)
		status = fail("this needs cspmu's driver or a newer kernel; see \"cspmu doctor\"");
	for (size_t i = 0; !status && i < request->nr_patterns; i++) {
		size_t j = 0;

		while (j < plan->nr_metrics &&
		       fnmatch(request->patterns[i], plan->metrics[j].name, FNM_CASEFOLD))
			j++;
		if (j == plan->nr_metrics)
			status = say_no_match(request, request->patterns[i]);
	}
	if (!status && !plan->nr_events)
		status = say_no_metrics(request);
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
static bool measure_pmus(const struct request *request)
{
	bool learned = false;

	for (size_t i = 0; i < request->topology->nr_pmus; i++) {
		struct metric_pmu *pmu = &request->topology->pmus[i];

		if (pmu->counters || !is_planned(request->plan, pmu))
			continue;
		find_counters_by_trial(request, pmu);
		learned |= !!pmu->counters;
	}
	return learned;
}

/* Say if a PMU of the plan has one row for all its ports. Returns whether that is so. */
static bool warn_of_whole_ports(const struct request *request)
{
	for (size_t i = 0; i < request->topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &request->topology->pmus[i];

		if (!pmu->lacking || !is_planned(request->plan, pmu))
			continue;
		warning("the running driver has no filter %s on %s and always counts all its ports, so such links have one row; cspmu's driver can split them",
			pmu->lacking->name, pmu->id.name);
		return true;
	}
	return false;
}

static int check_split(const struct request *request)
{
	unsigned int missing = request->by & ~(BY_SOCKET | BY_PMU);

	if (missing & BY_PORT && warn_of_whole_ports(request))
		missing &= ~BY_PORT;
	for (size_t i = 0; i < request->plan->nr_meters; i++) {
		const struct plan_place *place = &request->plan->meters[i].place;

		missing &= ~((place->port >= 0 ? BY_PORT : 0) | (place->src ? BY_SRC : 0) |
			     (place->device || place->range ? BY_DEVICE : 0) |
			     (place->dst ? BY_DST : 0));
	}
	if (!missing || request->lenient)
		return EXIT_DONE;
	return fail(
		"the hardware cannot split these metrics by %s; cspmu-stat(1) lists what it can",
		missing & BY_PORT   ? "port" :
		missing & BY_DEVICE ? "device" :
		missing & BY_SRC    ? "src" :
				      "dst");
}

static int plan_for_metrics(struct request *request)
{
	const struct source source = { .board = request->board, .sysfs = request->sysfs };
	struct metric_request wanted;

	if (topology_add_pmus(request->topology, NULL, NULL))
		return EXIT_FAILED;
	if (!request->topology->nr_pmus) {
		source_need_coresight(&source, request->topology->set);
		return EXIT_FAILED;
	}
	warn_of_unknown_pmus(request->topology);
	if (check_metrics_exist(request) || scopes_choose(request))
		return EXIT_FAILED;
	wanted = metrics_wanted(request);
	wanted.scopes = request->scopes->list;
	wanted.nr_scopes = request->scopes->count;
	wanted.scopes_only = request->nr_devices || request->range;
	request->plan = plan_metrics(&wanted);
	if (measure_pmus(request)) {
		plan_free(request->plan);
		request->plan = plan_metrics(&wanted);
	}
	if (!request->plan->nr_events)
		return fail("none of these metrics can be counted for what was selected");
	return check_split(request);
}

static void forget_plan(struct request *request)
{
	plan_free(request->plan);
	scopes_free(request->scopes);
	topology_free(request->topology);
	request->plan = NULL;
	request->scopes = NULL;
}

int request_plan(struct request *request)
{
	if (check_usage(request))
		return EXIT_USAGE;
	fill_in_defaults(request);
	forget_plan(request);
	request->offline |= !!request->board;
	request->topology = topology_new(request->sysfs, request->board);
	if (!request->topology)
		return EXIT_FAILED;
	if (request->nr_events)
		request->plan = plan_raw_events(request);
	else if (plan_for_metrics(request))
		return EXIT_FAILED;
	if (!request->plan || check_filter_turns(request))
		return EXIT_FAILED;
	return capacity_add_to_plan(request->plan, request->topology, request->capacity);
}

void request_free(struct request *request)
{
	for (size_t i = 0; i < request->nr_patterns; i++)
		free(request->patterns[i]);
	free(request->patterns);
	free(request->devices);
	free(request->events);
	free(request->timing.switches_ns);
	forget_plan(request);
	*request = (struct request){};
}
