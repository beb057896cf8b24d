/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's objects, and what its files call in each other. */
#ifndef CSPMU_H
#define CSPMU_H

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/ioport.h>
#include <linux/irq_work.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "../models/fit.h"
#include "compat.h"
#include "regs.h"
#include "set.h"

#define CSPMU_APMT_DEVICE "arm-cs-arch-pmu"
#define CSPMU_NAME_SIZE 64

struct cspmu_line;

/**
 * struct cspmu_firmware - what ACPI or the device tree says of a PMU
 * @page: its pages; the second has no flags if there is only one
 * @atomic: 64-bit accesses are safe
 * @pmiidr: overrides the register, unless 0
 * @cpus: the associated CPUs
 * @container: the UID of the processor container that @cpus came from, or negative
 * @container_is_socket: that UID turned out to be a socket's number
 * @name: what to call a generic PMU; empty if it is to be numbered
 * @root_complex: its instance within the socket, or negative
 * @companion: the companion device's first memory range; no flags if there is none
 */
struct cspmu_firmware {
	struct resource page[2];
	bool atomic;
	u32 pmiidr;
	cpumask_t cpus;
	s64 container;
	bool container_is_socket;
	char name[CSPMU_NAME_SIZE / 2];
	int root_complex;
	struct resource companion;
};

/**
 * struct cspmu_total - the count that all of a PMU's events with one setting draw on
 * @setting: what they ask of the hardware
 * @node: in cspmu.totals
 * @opens: how many of them are open
 * @last_check: the latest check of a group that met one of them
 * @waiting: in cspmu.waiting
 * @claims: how many of them have a claim; together they make one in cspmu.claims
 * @readers: how many of them are counting
 * @index: the counter that runs for it, or -1
 * @value: all that counters have counted for it, up to the latest reading
 */
struct cspmu_total {
	struct cspmu_setting setting;
	struct list_head node;
	unsigned int opens;
	u64 last_check;

	struct list_head waiting;
	unsigned int claims;
	unsigned int readers;
	int index;
	u64 value;
};

/**
 * struct cspmu_counter - one hardware counter
 * @total: what it runs for, or NULL
 * @base: what to add to the register: the total when it started, and its wraps since
 * @high: the register's upper half at the latest reading
 * @window: the address window that it selects, as a bit, or 0
 * @type: a copy of PMEVTYPER
 * @filter: a copy of PMEVFILTR or PMCCFILTR
 * @filter2: a copy of PMEVFILT2R
 */
struct cspmu_counter {
	struct cspmu_total *total;
	u64 base;
	u32 high;
	u32 window;
	u64 type, filter, filter2;
};

/**
 * struct cspmu_event - the driver's side of a perf event
 * @perf: the perf event
 * @total: what it counts, with anything inherited from its leader
 * @node: in cspmu.events
 * @changed: in cspmu.changed
 * @claimed: perf has added it and not deleted it, or has deleted it only to move it
 * @counting: it gets what @total grows by; this follows @claimed when perf has finished its changes
 * @passed_on: the value of @total up to which perf has been told
 * @last_used: when it was opened or last stopped counting, in jiffies
 * @disabled: during a move, its user has it disabled
 * @ignored: during a move, perf has added it although it or its leader is @disabled
 * @in_transit: it was running when a move took it off the old CPU, and keeps its claim
 */
struct cspmu_event {
	struct perf_event *perf;
	struct cspmu_total *total;
	struct list_head node;
	struct list_head changed;
	bool claimed;
	bool counting;
	u64 passed_on;

	unsigned long last_used;
	bool disabled;
	bool ignored;
	bool in_transit;
};

/**
 * struct cspmu_move - the move of a PMU's events to another CPU
 * @from: the CPU that they are leaving, or -1
 * @work: makes the move, on that CPU
 * @mover: the task that runs @work
 * @look_again: looks at the events as soon as perf has finished with one
 * @keep_open: keeps every event from being freed
 */
struct cspmu_move {
	int from;
	struct work_struct work;
	struct task_struct *mover;
	struct irq_work look_again;
	struct mutex keep_open;
};

enum cspmu_stage {
	CSPMU_UNREACHED, /* its registers have not been safe to read yet */
	CSPMU_IDENTIFIED, /* it is quiet and has a name */
	CSPMU_PUBLISHED, /* perf knows it */
	CSPMU_UNUSABLE,
};

/**
 * struct cspmu - one PMU
 * @pmu: as perf knows it
 * @dev: the platform device
 * @node: in the list of all PMUs
 * @stage: how far it has been brought up
 * @suspended: the system has suspended its device, or has shut it down or removed it
 * @firmware: its description
 * @model: its kind
 * @pmiidr: its identifier
 * @page0: the control registers
 * @page1: the counters and overflow flags
 * @window_base: the first address window, or NULL if there are none to use
 * @ext64: it has the 64-bit programmers' model
 * @has_cycles: events may use its cycle counter
 * @width: bits in a counter
 * @pmcfgr: the register
 * @must_stop: it ignores writes while it runs
 * @can_reset: PMCR.P and PMCR.C work
 * @event_counters: the event counters that can be used
 * @counters: those, and the cycle counter if @has_cycles
 * @socket: the rank of its package
 * @name: its name in sysfs
 * @alias: its alias, or empty
 * @irq: its interrupt, or 0
 * @line: the interrupt, if it is in use
 * @line_node: in the list of the PMUs on @line
 * @timer: stands in for an interrupt
 * @poll_ns: the period of @timer, or 0 if it is not needed
 * @cpu: the CPU that serves it
 * @chosen_cpu: the CPU that root has asked for, or -1
 * @move: see struct cspmu_move; @lock protects what it says of events
 * @totals_lock: protects @totals, @checks, and the opens and last_check of each total
 * @totals: one for each distinct setting among the open events
 * @checks: how many groups have been checked
 * @lock: protects what follows, and the registers
 * @powered: it has the CPUs that it needs, so events may be added
 * @awake: the registers may be touched
 * @events: every open event, the most recently used first
 * @changed: the events that have been added or deleted since the last pmu_enable of their CPU
 * @waiting: the totals that have a claim but no counter yet
 * @claims: the sum of all claims
 * @running: the counters that run for a total
 * @abandoned: those that run for none, because stopping them would stop the whole PMU
 * @fresh: those that @fresh_cpu has already read during its current changes
 * @fresh_cpu: see @fresh
 * @flags_changed: the interrupt handler cannot assume that the flags are as it left them
 * @shared: a copy of the shared filter registers
 * @window: a copy of the address windows
 * @counter: each counter, by its number
 */
struct cspmu {
	struct pmu pmu;
	struct device *dev;
	struct list_head node;
	enum cspmu_stage stage;
	bool suspended;
	struct cspmu_firmware firmware;

	const struct cspmu_model *model;
	u32 pmiidr;
	void __iomem *page0;
	void __iomem *page1;
	void __iomem *window_base;
	bool ext64;
	bool has_cycles;
	unsigned int width;
	u32 pmcfgr;
	bool must_stop;
	bool can_reset;
	struct cspmu_set event_counters;
	struct cspmu_set counters;

	unsigned int socket;
	char name[CSPMU_NAME_SIZE];
	char alias[CSPMU_NAME_SIZE];

	int irq;
	struct cspmu_line *line;
	struct list_head line_node;
	struct hrtimer timer;
	u64 poll_ns;
	int cpu;
	int chosen_cpu;
	struct cspmu_move move;

	struct mutex totals_lock;
	struct list_head totals;
	u64 checks;

	raw_spinlock_t lock;
	bool powered;
	bool awake;
	struct list_head events;
	struct list_head changed;
	struct list_head waiting;
	struct cspmu_claims claims;
	struct cspmu_set running;
	struct cspmu_set abandoned;
	struct cspmu_set fresh;
	int fresh_cpu;
	bool flags_changed;
	u64 shared;
	u32 window[CSPMU_MODEL_WINDOWS][WINDOW_REGISTERS];
	struct cspmu_counter counter[CSPMU_MAX_COUNTERS];
};

#define to_cspmu(perf_pmu) container_of(perf_pmu, struct cspmu, pmu)

/* A BPF program on a tracepoint or probe can read an event while this CPU holds a PMU's lock. */
DECLARE_PER_CPU(bool, cspmu_cpu_holds_lock);

static inline unsigned long cspmu_lock(struct cspmu *cspmu) __acquires(&cspmu->lock)
{
	unsigned long flags;

	local_irq_save(flags);
	__this_cpu_write(cspmu_cpu_holds_lock, true);
	raw_spin_lock(&cspmu->lock);
	return flags;
}

static inline void cspmu_unlock(struct cspmu *cspmu, unsigned long flags) __releases(&cspmu->lock)
{
	raw_spin_unlock(&cspmu->lock);
	__this_cpu_write(cspmu_cpu_holds_lock, false);
	local_irq_restore(flags);
}

static inline unsigned int cspmu_window_count(const struct cspmu *cspmu)
{
	return cspmu->window_base ? cspmu->model->windows.count : 0;
}

static inline enum cspmu_shortage cspmu_claim_on(const struct cspmu *cspmu,
						 struct cspmu_claims *claims,
						 const struct cspmu_setting *setting)
{
	const struct cspmu_resources resources = {
		.counters = cspmu_set_size(&cspmu->event_counters),
		.cycle_counter = cspmu->has_cycles,
		.windows = cspmu_window_count(cspmu),
	};

	return cspmu_claim(&resources, claims, setting);
}

/* acpi.c, apmt.c, devicetree.c */
#ifdef CONFIG_ACPI
int cspmu_acpi_describe(struct platform_device *pdev, struct cspmu_firmware *firmware);
const struct acpi_apmt_node *cspmu_apmt_node(struct platform_device *pdev);
void cspmu_apmt_open(void);
void cspmu_apmt_close(void);
#else
static inline int cspmu_acpi_describe(struct platform_device *pdev, struct cspmu_firmware *firmware)
{
	return -ENODEV;
}

static inline void cspmu_apmt_open(void)
{
}

static inline void cspmu_apmt_close(void)
{
}
#endif
int cspmu_devicetree_describe(struct platform_device *pdev, struct cspmu_firmware *firmware);

/* probe.c */
int cspmu_choose_cpu(struct cspmu *cspmu, unsigned int cpu);

/* identity.c, quirks.c */
int cspmu_identify(struct cspmu *cspmu);
u32 cspmu_read_pmiidr(const struct cspmu *cspmu);
u32 cspmu_implemented(const struct cspmu *cspmu, unsigned int word);
void cspmu_find_quirks(struct cspmu *cspmu);

/* socket.c, name.c */
bool cspmu_spans_its_package(const struct cpumask *cpus);
unsigned int cspmu_find_socket(const struct cspmu *cspmu);
void cspmu_repair_affinity(struct cspmu *cspmu);
void cspmu_choose_name(struct cspmu *cspmu, const struct list_head *all);

/* power.c */
void cspmu_quieten(struct cspmu *cspmu);
void cspmu_wake(struct cspmu *cspmu);
void cspmu_sleep(struct cspmu *cspmu);

/* counter.c */
void cspmu_write_set(void __iomem *first, const struct cspmu_set *set);
void cspmu_write_pmcr(struct cspmu *cspmu, u32 value);
void __iomem *cspmu_counter_register(const struct cspmu *cspmu, unsigned int index);
void cspmu_counters_start(struct cspmu *cspmu, const struct cspmu_set *set);
void cspmu_counters_read(struct cspmu *cspmu, const struct cspmu_set *set);
bool cspmu_counters_collect_wraps(struct cspmu *cspmu, struct cspmu_set *set);

/* filter.c */
void __iomem *cspmu_selector_register(const struct cspmu *cspmu, unsigned int first,
				      unsigned int index);
void cspmu_filters_clear(struct cspmu *cspmu);
void cspmu_filter_program(struct cspmu *cspmu, unsigned int index,
			  const struct cspmu_setting *setting);
void cspmu_filter_release(struct cspmu *cspmu, unsigned int index);

/* schedule.c */
void cspmu_schedule(struct cspmu *cspmu);
void cspmu_unschedule(struct cspmu *cspmu);

/* share.c */
bool cspmu_event_join(struct cspmu *cspmu, struct cspmu_event *event);
void cspmu_event_leave(struct cspmu *cspmu, struct cspmu_event *event);
void cspmu_event_update(struct cspmu *cspmu, struct cspmu_event *event);
void cspmu_group_update(struct cspmu *cspmu, struct perf_event *leader);
void cspmu_events_settle(struct cspmu *cspmu);

/* open.c, event.c */
int cspmu_event_open(struct perf_event *perf);
int cspmu_perf_register(struct cspmu *cspmu);

/* overflow.c */
void cspmu_overflow_init(struct cspmu *cspmu);
void cspmu_overflow_exit(struct cspmu *cspmu);
void cspmu_overflow_start_timer(struct cspmu *cspmu);
void cspmu_overflow_follow_cpu(struct cspmu *cspmu);

/* hotplug.c */
bool cspmu_is_reachable(const struct cspmu *cspmu);
bool cspmu_can_serve(const struct cspmu *cspmu, unsigned int cpu);
void cspmu_place(struct cspmu *cspmu, int dying);

/* migrate.c */
void cspmu_move_init(struct cspmu *cspmu);
void cspmu_migrate(struct cspmu *cspmu, int to);
void cspmu_move_note(struct cspmu *cspmu, struct cspmu_event *event);
void cspmu_move_observe(struct cspmu *cspmu);
bool cspmu_move_handles_add(struct cspmu *cspmu, struct cspmu_event *event);
bool cspmu_move_handles_del(struct cspmu *cspmu, struct cspmu_event *event);

/* sysfs.c */
int cspmu_sysfs_build(struct cspmu *cspmu);

#endif
