// SPDX-License-Identifier: GPL-2.0-only
/*
 * Catching every wrap: by an interrupt, which several PMUs may share, or else by a timer. Both only
 * collect overflow flags under the PMU's lock, so neither needs to run on the PMU's CPU.
 */
#include <linux/interrupt.h>
#include <linux/slab.h>

#include "cspmu.h"

/*
 * The timer must come round before a counter can wrap twice. It allows for 2^11 counts in a
 * nanosecond, or 2 TB/s, but is kept slow enough to leave the CPU usable. Wide counters get a
 * margin for free, since one access every 20 ms costs next to nothing.
 */
#define COUNTS_PER_NS_SHIFT 11
#define SHORTEST_POLL_NS NSEC_PER_MSEC
#define LONGEST_POLL_NS (20 * NSEC_PER_MSEC)

#define MAX_PASSES 64

/* One interrupt and the PMUs that raise it. */
struct cspmu_line {
	struct list_head node;
	int irq;
	raw_spinlock_t lock;
	struct list_head pmus;
};

/* Protected by the lock of the list of PMUs. */
static LIST_HEAD(lines);

/* Return: whether any of the PMU's flags may have been set since the last call. */
static bool serve(struct cspmu *cspmu)
{
	struct cspmu_set counters = cspmu->counters;
	unsigned long flags = cspmu_lock(cspmu);
	bool changed;

	if (cspmu->awake && (cspmu->flags_changed || !cspmu_set_empty(&cspmu->running)))
		cspmu_counters_collect_wraps(cspmu, &counters);
	changed = cspmu->flags_changed;
	cspmu->flags_changed = false;
	cspmu_unlock(cspmu, flags);
	return changed;
}

/*
 * An edge comes only after the line has dropped. It surely has after a pass over all its PMUs in
 * which no flag was set and no reader on another CPU cleared one.
 */
static irqreturn_t handle_interrupt(int irq, void *data)
{
	struct cspmu_line *line = data;
	unsigned int passes = 0;
	struct cspmu *cspmu;
	bool again;

	raw_spin_lock(&line->lock);
	do {
		again = false;
		list_for_each_entry(cspmu, &line->pmus, line_node)
			again |= serve(cspmu);
	} while (again && ++passes < MAX_PASSES);
	raw_spin_unlock(&line->lock);

	if (again)
		irq_set_irqchip_state(irq, IRQCHIP_STATE_PENDING, true);
	return IRQ_RETVAL(passes);
}

static struct cspmu_line *get_line(int irq)
{
	struct cspmu_line *line;
	int ret;

	list_for_each_entry(line, &lines, node)
		if (line->irq == irq)
			return line;

	line = kzalloc(sizeof(*line), GFP_KERNEL);
	if (!line)
		return ERR_PTR(-ENOMEM);
	line->irq = irq;
	raw_spin_lock_init(&line->lock);
	INIT_LIST_HEAD(&line->pmus);
	ret = request_irq(irq, handle_interrupt, IRQF_SHARED | IRQF_NO_THREAD | IRQF_NOBALANCING,
			  KBUILD_MODNAME, line);
	if (ret) {
		kfree(line);
		return ERR_PTR(ret);
	}
	list_add(&line->node, &lines);
	return line;
}

/**
 * cspmu_overflow_start_timer() - poll the flags, if the PMU needs that, until no counter runs
 * @cspmu: the PMU, not locked: a BPF program can ask for that lock while it holds the timers'
 */
void cspmu_overflow_start_timer(struct cspmu *cspmu)
{
	if (cspmu->poll_ns)
		hrtimer_start(&cspmu->timer, ns_to_ktime(cspmu->poll_ns),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static void poll_flags(void *data)
{
	struct cspmu *cspmu = data;
	unsigned long flags = cspmu_lock(cspmu);
	struct cspmu_set counters = cspmu->running;
	bool idle = cspmu_set_empty(&counters);

	cspmu_counters_collect_wraps(cspmu, &counters);
	cspmu_unlock(cspmu, flags);
	if (!idle)
		cspmu_overflow_start_timer(cspmu);
}

static enum hrtimer_restart cspmu_timer(struct hrtimer *timer)
{
	/* Started and not forwarded, since another CPU may have started it meanwhile. */
	poll_flags(container_of(timer, struct cspmu, timer));
	return HRTIMER_NORESTART;
}

/**
 * cspmu_overflow_follow_cpu() - take the interrupt or the timer on the CPU that serves the PMU
 * @cspmu: the PMU
 */
void cspmu_overflow_follow_cpu(struct cspmu *cspmu)
{
	/* An interrupt that stays where it is still works, so a failure does not matter. */
	if (cspmu->line)
		cspmu_compat_set_irq_affinity(cspmu->irq, cpumask_of(cspmu->cpu));
	if (cspmu->poll_ns) {
		hrtimer_cancel(&cspmu->timer);
		smp_call_function_single(cspmu->cpu, poll_flags, cspmu, true);
	}
}

/**
 * cspmu_overflow_init() - choose how wraps are caught
 * @cspmu: a quiet PMU
 */
void cspmu_overflow_init(struct cspmu *cspmu)
{
	struct cspmu_line *line;

	hrtimer_setup(&cspmu->timer, cspmu_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	if (cspmu->width == 64)
		return;

	line = cspmu->irq ? get_line(cspmu->irq) : NULL;
	if (IS_ERR(line))
		dev_warn(cspmu->dev,
			 "%s: cannot use interrupt %d (%pe), so a timer catches wraps\n",
			 cspmu->name, cspmu->irq, line);
	if (IS_ERR_OR_NULL(line)) {
		cspmu->poll_ns = clamp_t(u64, BIT_ULL(cspmu->width) >> COUNTS_PER_NS_SHIFT,
					 SHORTEST_POLL_NS, LONGEST_POLL_NS);
		return;
	}
	cspmu->line = line;
	raw_spin_lock_irq(&line->lock);
	list_add_tail(&cspmu->line_node, &line->pmus);
	raw_spin_unlock_irq(&line->lock);
}

void cspmu_overflow_exit(struct cspmu *cspmu)
{
	struct cspmu_line *line = cspmu->line;

	hrtimer_cancel(&cspmu->timer);
	if (!line)
		return;
	cspmu->line = NULL;
	raw_spin_lock_irq(&line->lock);
	list_del(&cspmu->line_node);
	raw_spin_unlock_irq(&line->lock);

	if (list_empty(&line->pmus)) {
		free_irq(line->irq, line);
		list_del(&line->node);
		kfree(line);
	}
}
