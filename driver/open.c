// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing events. Every refusal gives its reason through dynamic debug only. */
#include <linux/slab.h>

#include "cspmu.h"

#define refuse(cspmu, error, format, ...)                                                         \
	({                                                                                        \
		dev_dbg((cspmu)->dev, "%s: refused: " format "\n", (cspmu)->name, ##__VA_ARGS__); \
		(error);                                                                          \
	})

static struct cspmu_config config_of(const struct perf_event *perf)
{
	return (struct cspmu_config){
		.word = { perf->attr.config, perf->attr.config1, perf->attr.config2 },
	};
}

static int check_mode(struct cspmu *cspmu, struct perf_event *perf)
{
	if (is_sampling_event(perf) || has_branch_stack(perf))
		return refuse(cspmu, -EOPNOTSUPP, "it counts, and cannot sample");
	if (perf->cpu < 0 || perf->attach_state & PERF_ATTACH_TASK)
		return refuse(cspmu, -EINVAL, "it counts the whole system, not a task");
	if (event_has_any_exclude_flag(perf))
		return refuse(cspmu, -EINVAL, "it cannot exclude a privilege level, guest or host");
	/* Someone who opens the event on every CPU would count the same traffic many times. */
	if (!cpumask_test_cpu(perf->cpu, &cspmu->firmware.cpus) &&
	    perf->cpu != READ_ONCE(cspmu->cpu))
		return refuse(cspmu, -EINVAL, "CPU %d is not associated with it", perf->cpu);
	return 0;
}

static int check_config(struct cspmu *cspmu, struct perf_event *perf)
{
	struct cspmu_config config = config_of(perf);
	struct cspmu_verdict verdict = cspmu_model_check(cspmu->model, &config, cspmu->has_cycles);

	switch (verdict.reason) {
	case CSPMU_REASON_NONE:
		break;
	case CSPMU_REASON_STRAY_BITS:
		return refuse(cspmu, -EINVAL,
			      "bits %#llx of config word %u are outside every field", verdict.bits,
			      verdict.word);
	case CSPMU_REASON_NO_CYCLE_COUNTER:
		return refuse(cspmu, -EINVAL, "it has no cycle counter");
	case CSPMU_REASON_CYCLES_AND_CODE:
		return refuse(cspmu, -EINVAL, "the event has both the cycles bit and another code");
	case CSPMU_REASON_NEEDS_ENABLE:
		return refuse(cspmu, -EINVAL, "%s needs %s", verdict.field->name,
			      verdict.other->name);
	case CSPMU_REASON_EMPTY_WINDOW:
		return refuse(cspmu, -EINVAL, "%s is 0 and would match every address",
			      verdict.field->name);
	case CSPMU_REASON_EXCLUSIVE:
		return refuse(cspmu, -EINVAL, "%s cannot be used with %s", verdict.field->name,
			      verdict.other->name);
	}
	if (cspmu_compat_later_configs(&perf->attr))
		return refuse(cspmu, -EINVAL, "bits after config2 are outside every field");
	return 0;
}

/* Events with one setting claim one counter, so a check passes over a total that it has met. */
static const char *claim_total(struct cspmu *cspmu, struct cspmu_claims *claims,
			       struct cspmu_total *total)
{
	if (total->last_check == cspmu->checks)
		return NULL;
	total->last_check = cspmu->checks;
	switch (cspmu_claim_on(cspmu, claims, &total->setting)) {
	case CSPMU_FITS:
		break;
	case CSPMU_SHORT_OF_CYCLE_COUNTER:
		return "its cycles events have different filters, and there is one cycle counter";
	case CSPMU_SHORT_OF_COUNTERS:
		return "there are too few event counters";
	case CSPMU_SHORT_OF_SHARED_FILTER:
		return "its events disagree about the filter that the whole PMU shares";
	case CSPMU_SHORT_OF_WINDOWS:
		return cspmu->window_base ? "there are too few address windows" :
					    "firmware gives this PMU no address windows";
	}
	return NULL;
}

static const char *claim_member(struct cspmu *cspmu, struct cspmu_claims *claims,
				struct perf_event *member)
{
	struct cspmu_event *event = member->pmu_private;

	if (member->pmu == &cspmu->pmu)
		return claim_total(cspmu, claims, event->total);
	return is_software_event(member) ? NULL : "it has events of another PMU";
}

/* Against an empty PMU: what others are running decides when a group runs, not whether. */
static int check_group(struct cspmu *cspmu, struct perf_event *perf, struct cspmu_total *total)
{
	struct perf_event *leader = perf->group_leader, *sibling;
	struct cspmu_claims claims = {};
	const char *why;

	mutex_lock(&cspmu->totals_lock);
	cspmu->checks++;
	why = claim_total(cspmu, &claims, total);
	if (leader != perf) {
		why = why ?: claim_member(cspmu, &claims, leader);
		for_each_sibling_event(sibling, leader)
			why = why ?: claim_member(cspmu, &claims, sibling);
	}
	mutex_unlock(&cspmu->totals_lock);
	return why ? refuse(cspmu, -EINVAL, "the group could never run: %s", why) : 0;
}

static struct cspmu_total *find_or_add_total(struct cspmu *cspmu,
					     const struct cspmu_setting *setting)
{
	struct cspmu_total *total;

	list_for_each_entry(total, &cspmu->totals, node)
		if (cspmu_model_same_counter(cspmu->model, &total->setting, setting))
			return total;

	total = kzalloc(sizeof(*total), GFP_KERNEL);
	if (!total)
		return NULL;
	total->setting = *setting;
	total->index = -1;
	INIT_LIST_HEAD(&total->waiting);
	list_add(&total->node, &cspmu->totals);
	return total;
}

static struct cspmu_total *get_total(struct cspmu *cspmu, const struct cspmu_setting *setting)
{
	struct cspmu_total *total;

	mutex_lock(&cspmu->totals_lock);
	total = find_or_add_total(cspmu, setting);
	if (total)
		total->opens++;
	mutex_unlock(&cspmu->totals_lock);
	return total;
}

/* perf has deleted an event before it closes it, so the last one leaves no counter running. */
static void put_total(struct cspmu *cspmu, struct cspmu_total *total)
{
	mutex_lock(&cspmu->totals_lock);
	if (!--total->opens) {
		list_del(&total->node);
		if (!WARN_ON_ONCE(total->claims || total->index >= 0))
			kfree(total);
	}
	mutex_unlock(&cspmu->totals_lock);
}

static void close_event(struct perf_event *perf)
{
	struct cspmu *cspmu = to_cspmu(perf->pmu);
	struct cspmu_event *event = perf->pmu_private;
	unsigned long flags;

	mutex_lock(&cspmu->move.keep_open);
	flags = cspmu_lock(cspmu);
	list_del(&event->node);
	cspmu_unlock(cspmu, flags);
	mutex_unlock(&cspmu->move.keep_open);

	put_total(cspmu, event->total);
	kfree(event);
}

static struct cspmu_event *new_event(struct cspmu *cspmu, struct perf_event *perf,
				     const struct cspmu_setting *setting)
{
	struct cspmu_event *event = kzalloc(sizeof(*event), GFP_KERNEL);
	int ret = -ENOMEM;

	if (!event)
		return ERR_PTR(ret);
	event->total = get_total(cspmu, setting);
	if (!event->total)
		goto free_event;
	ret = check_group(cspmu, perf, event->total);
	if (ret)
		goto put_total;

	event->perf = perf;
	event->last_used = jiffies;
	INIT_LIST_HEAD(&event->changed);
	return event;

put_total:
	put_total(cspmu, event->total);
free_event:
	kfree(event);
	return ERR_PTR(ret);
}

int cspmu_event_open(struct perf_event *perf)
{
	struct perf_event *leader = perf->group_leader;
	bool follows = leader != perf && leader->pmu == perf->pmu;
	struct cspmu_config config = config_of(perf);
	struct cspmu *cspmu = to_cspmu(perf->pmu);
	struct cspmu_setting setting;
	struct cspmu_event *event;
	unsigned long flags;
	int ret;

	if (perf->attr.type != perf->pmu->type)
		return -ENOENT;
	ret = check_mode(cspmu, perf) ?: check_config(cspmu, perf);
	if (ret)
		return ret;

	/* Once and for all: the member keeps counting the same thing if its leader is closed. */
	if (follows) {
		struct cspmu_config leader_config = config_of(leader);

		cspmu_model_inherit(cspmu->model, &config, &leader_config);
	}
	setting = cspmu_model_setting(cspmu->model, &config);
	event = new_event(cspmu, perf, &setting);
	if (IS_ERR(event))
		return PTR_ERR(event);

	perf->pmu_private = event;
	perf->destroy = close_event;
	/* Any CPU can read under the lock, which spares the serving one an interrupt. */
	perf->event_caps |= PERF_EV_CAP_READ_ACTIVE_PKG;

	/* In one step, so that a move either sees the event or has already changed the CPU. */
	flags = cspmu_lock(cspmu);
	perf->cpu = follows ? leader->cpu : cspmu->cpu;
	list_add(&event->node, &cspmu->events);
	cspmu_move_note(cspmu, event);
	cspmu_unlock(cspmu, flags);
	return 0;
}
