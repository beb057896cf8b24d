/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's objects, and what its files call in each other. */
#ifndef CSPMU_H
#define CSPMU_H

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/ioport.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#include "compat.h"
#include "models/model.h"
#include "regs.h"

#define CSPMU_APMT_DEVICE "arm-cs-arch-pmu"
#define CSPMU_NAME_SIZE 64

struct acpi_apmt_node;
struct cspmu_line;

/* A set of counters, laid out as the enable and overflow registers are. */
#define CSPMU_SET_WORDS (CSPMU_MAX_COUNTERS / 32)
struct cspmu_set {
	u32 word[CSPMU_SET_WORDS];
};

/**
 * struct cspmu_firmware - what ACPI or the device tree says of a PMU
 * @page: its pages; the second has no flags if there is only one
 * @atomic: 64-bit accesses are safe
 * @pmiidr: overrides the register, unless 0
 * @cpus: the associated CPUs
 * @name: what to call a generic PMU; empty if it is to be numbered
 * @root_complex: its instance within the socket, or negative
 * @companion: the companion device's first memory range; no flags if there is none
 */
struct cspmu_firmware {
	struct resource page[2];
	bool atomic;
	u32 pmiidr;
	cpumask_t cpus;
	char name[CSPMU_NAME_SIZE / 2];
	int root_complex;
	struct resource companion;
};

/**
 * struct cspmu_claims - what a set of events needs in order to run together
 * @events: event counters
 * @cycles: the cycle counter
 * @shared: the shared filter, if @events is not 0
 * @window: the distinct address windows, in no particular place
 */
struct cspmu_claims {
	unsigned int events;
	bool cycles;
	u64 shared;
	struct {
		u64 base, mask;
		unsigned int users;
	} window[CSPMU_MODEL_WINDOWS];
};

/**
 * struct cspmu_counter - one hardware counter
 * @owner: the event that it runs for, or NULL
 * @value: its latest reading since it was started, widened to 64 bits
 * @wrapped: what its wraps add to the register
 * @high: the register's upper half at that reading
 * @window: the address window that it selects, as a bit, or 0
 * @type: a copy of PMEVTYPER
 * @filter: a copy of PMEVFILTR or PMCCFILTR
 * @filter2: a copy of PMEVFILT2R
 */
struct cspmu_counter {
	struct cspmu_event *owner;
	u64 value;
	u64 wrapped;
	u32 high;
	u32 window;
	u64 type, filter, filter2;
};

/**
 * struct cspmu_passage - what is remembered of an event while perf moves it to another CPU
 * @under_way: it has been seen on the old CPU and not yet on the new one
 * @disabled: its user has disabled it
 * @leader_disabled: or its group's leader
 * @seen: when perf last kept time for it
 * @parked: @seen, when it was last deleted
 */
struct cspmu_passage {
	bool under_way;
	bool disabled;
	bool leader_disabled;
	u64 seen;
	u64 parked;
};

/**
 * struct cspmu_event - the driver's side of a perf event
 * @perf: the perf event
 * @setting: what it asks of the hardware, with anything inherited from its leader
 * @node: in cspmu.events
 * @waiting: in cspmu.waiting
 * @claimed: it has been added and not deleted
 * @index: the counter that runs for it, or -1; it may outlast the claim
 * @counted: how much of that counter's value has been passed on to perf
 * @passage: see struct cspmu_passage
 */
struct cspmu_event {
	struct perf_event *perf;
	struct cspmu_setting setting;
	struct list_head node;
	struct list_head waiting;
	bool claimed;
	int index;
	u64 counted;
	struct cspmu_passage passage;
};

enum cspmu_stage {
	CSPMU_UNREACHED, /* its registers have not been safe to read yet */
	CSPMU_IDENTIFIED, /* it is quiet and has a name */
	CSPMU_PUBLISHED, /* perf knows it */
	CSPMU_UNUSABLE,
};

enum cspmu_power {
	CSPMU_ASLEEP, /* no register may be touched */
	CSPMU_DRAINING, /* no event may be added */
	CSPMU_AWAKE,
};

/**
 * struct cspmu - one PMU
 * @pmu: as perf knows it
 * @dev: the platform device
 * @node: in the list of all PMUs
 * @stage: how far it has been brought up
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
 * @marking: the task that is opening a migration's marker, which has no struct cspmu_event
 * @lock: protects what follows, and the registers
 * @power: what may be done to the hardware
 * @leaving: the CPU that events are being moved from, or -1
 * @events: every open event
 * @waiting: the events that have a claim but no counter yet
 * @claims: the sum of all claims
 * @running: the enabled counters
 * @final: those already read for a del since the last pmu_enable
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
	struct task_struct *marking;

	raw_spinlock_t lock;
	enum cspmu_power power;
	int leaving;
	struct list_head events;
	struct list_head waiting;
	struct cspmu_claims claims;
	struct cspmu_set running;
	struct cspmu_set final;
	bool flags_changed;
	u64 shared;
	u32 window[CSPMU_MODEL_WINDOWS][WINDOW_REGISTERS];
	struct cspmu_counter counter[CSPMU_MAX_COUNTERS];
};

#define to_cspmu(perf_pmu) container_of(perf_pmu, struct cspmu, pmu)

static inline void cspmu_set_add(struct cspmu_set *set, unsigned int index)
{
	set->word[index / 32] |= BIT(index % 32);
}

static inline void cspmu_set_remove(struct cspmu_set *set, unsigned int index)
{
	set->word[index / 32] &= ~BIT(index % 32);
}

static inline bool cspmu_set_has(const struct cspmu_set *set, unsigned int index)
{
	return set->word[index / 32] & BIT(index % 32);
}

/* The lowest member that is at least @index, or CSPMU_MAX_COUNTERS. */
static inline unsigned int cspmu_set_next(const struct cspmu_set *set, unsigned int index)
{
	for (; index < CSPMU_MAX_COUNTERS; index = (index | 31) + 1)
		if (set->word[index / 32] >> (index % 32))
			return index + __ffs(set->word[index / 32] >> (index % 32));
	return CSPMU_MAX_COUNTERS;
}

#define for_each_counter(index, set)                                         \
	for ((index) = cspmu_set_next(set, 0); (index) < CSPMU_MAX_COUNTERS; \
	     (index) = cspmu_set_next(set, (index) + 1))

static inline bool cspmu_set_empty(const struct cspmu_set *set)
{
	return cspmu_set_next(set, 0) == CSPMU_MAX_COUNTERS;
}

static inline unsigned int cspmu_set_size(const struct cspmu_set *set)
{
	unsigned int word, size = 0;

	for (word = 0; word < CSPMU_SET_WORDS; word++)
		size += hweight32(set->word[word]);
	return size;
}

static inline unsigned int cspmu_window_count(const struct cspmu *cspmu)
{
	return cspmu->window_base ? cspmu->model->windows.count : 0;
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

/* identity.c */
int cspmu_identify(struct cspmu *cspmu);
u32 cspmu_read_pmiidr(const struct cspmu *cspmu);
u32 cspmu_implemented(const struct cspmu *cspmu, unsigned int word);

/* name.c */
void cspmu_choose_name(struct cspmu *cspmu, const struct list_head *all);

/* counter.c */
void cspmu_write_set(void __iomem *first, const struct cspmu_set *set);
void cspmu_quieten(struct cspmu *cspmu);
void cspmu_wake(struct cspmu *cspmu);
void cspmu_sleep(struct cspmu *cspmu);
void cspmu_counters_start(struct cspmu *cspmu, const struct cspmu_set *set);
void cspmu_counters_stop(struct cspmu *cspmu, const struct cspmu_set *set);
void cspmu_counters_read(struct cspmu *cspmu, const struct cspmu_set *set);
bool cspmu_counters_collect_wraps(struct cspmu *cspmu, struct cspmu_set *set);

/* filter.c */
void cspmu_filters_clear(struct cspmu *cspmu);
void cspmu_filter_program(struct cspmu *cspmu, unsigned int index,
			  const struct cspmu_setting *setting);
void cspmu_filter_release(struct cspmu *cspmu, unsigned int index);

/* claim.c */
const char *cspmu_claim(const struct cspmu *cspmu, struct cspmu_claims *claims,
			const struct cspmu_setting *setting);
void cspmu_unclaim(struct cspmu_claims *claims, const struct cspmu_setting *setting);

/* schedule.c */
void cspmu_schedule(struct cspmu *cspmu);

/* open.c, event.c */
int cspmu_event_open(struct perf_event *perf);
int cspmu_perf_register(struct cspmu *cspmu);

/* overflow.c */
void cspmu_overflow_init(struct cspmu *cspmu);
void cspmu_overflow_exit(struct cspmu *cspmu);
void cspmu_overflow_follow_counters(struct cspmu *cspmu, bool was_idle);
void cspmu_overflow_follow_cpu(struct cspmu *cspmu);

/* hotplug.c */
bool cspmu_is_reachable(const struct cspmu *cspmu);
void cspmu_place(struct cspmu *cspmu, int dying);

/* migrate.c */
void cspmu_migrate(struct cspmu *cspmu, int to);
void cspmu_migration_expect(struct cspmu *cspmu, struct cspmu_event *event);
void cspmu_migration_observe(struct cspmu *cspmu, bool time_is_current);
bool cspmu_migration_keeps_counter(const struct cspmu *cspmu, const struct cspmu_event *event);
void cspmu_migration_resume(struct cspmu_event *event);

/* sysfs.c */
int cspmu_sysfs_build(struct cspmu *cspmu);

#endif
