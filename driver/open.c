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

static const char *claim_member(struct cspmu *cspmu, struct cspmu_claims *claims,
				struct perf_event *member)
{
	struct cspmu_event *event = member->pmu_private;

	if (member->pmu == &cspmu->pmu)
		return cspmu_claim(cspmu, claims, &event->setting);
	return is_software_event(member) ? NULL : "it has events of another PMU";
}

/* Against an empty PMU: what others are running decides when a group runs, not whether. */
static int check_group(struct cspmu *cspmu, struct perf_event *perf,
		       const struct cspmu_setting *setting)
{
	struct perf_event *leader = perf->group_leader, *sibling;
	struct cspmu_claims claims = {};
	const char *why = cspmu_claim(cspmu, &claims, setting);

	if (leader != perf) {
		why = why ?: claim_member(cspmu, &claims, leader);
		for_each_sibling_event(sibling, leader)
			why = why ?: claim_member(cspmu, &claims, sibling);
	}
	return why ? refuse(cspmu, -EINVAL, "the group could never run: %s", why) : 0;
}

static void close_event(struct perf_event *perf)
{
	struct cspmu *cspmu = to_cspmu(perf->pmu);
	struct cspmu_event *event = perf->pmu_private;
	unsigned long flags;

	raw_spin_lock_irqsave(&cspmu->lock, flags);
	list_del(&event->node);
	/* Only a migration leaves a counter running for a deleted event; its end will stop it. */
	if (event->index >= 0)
		cspmu->counter[event->index].owner = NULL;
	raw_spin_unlock_irqrestore(&cspmu->lock, flags);
	kfree(event);
}

int cspmu_event_open(struct perf_event *perf)
{
	struct perf_event *leader = perf->group_leader;
	bool follows = leader != perf && leader->pmu == perf->pmu;
	struct cspmu_config config = config_of(perf);
	struct cspmu *cspmu = to_cspmu(perf->pmu);
	struct cspmu_setting setting;
	struct cspmu_event *event;
	int ret;

	if (perf->attr.type != perf->pmu->type)
		return -ENOENT;
	if (READ_ONCE(cspmu->marking) == current)
		return 0;
	ret = check_mode(cspmu, perf) ?: check_config(cspmu, perf);
	if (ret)
		return ret;

	/* Once and for all: the member keeps counting the same thing if its leader is closed. */
	if (follows) {
		struct cspmu_config leader_config = config_of(leader);

		cspmu_model_inherit(cspmu->model, &config, &leader_config);
	}
	setting = cspmu_model_setting(cspmu->model, &config);
	ret = check_group(cspmu, perf, &setting);
	if (ret)
		return ret;

	event = kzalloc(sizeof(*event), GFP_KERNEL);
	if (!event)
		return -ENOMEM;
	event->perf = perf;
	event->setting = setting;
	event->index = -1;
	INIT_LIST_HEAD(&event->waiting);
	perf->pmu_private = event;
	perf->destroy = close_event;
	/* Any CPU can read under the lock, which spares the serving one an interrupt. */
	perf->event_caps |= PERF_EV_CAP_READ_ACTIVE_PKG;

	/* In one step, so that a migration either sees the event or has already changed the CPU. */
	raw_spin_lock_irq(&cspmu->lock);
	perf->cpu = follows ? leader->cpu : cspmu->cpu;
	list_add_tail(&event->node, &cspmu->events);
	cspmu_migration_expect(cspmu, event);
	raw_spin_unlock_irq(&cspmu->lock);
	return 0;
}
