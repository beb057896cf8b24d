/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of an emulated CoreSight PMU. QEMU's big lock guards all of it. */
#ifndef CSPMU_LAB_PMU_H
#define CSPMU_LAB_PMU_H

#include "exec/memory.h"
#include "hw/qdev-core.h"
#include "qemu/bitmap.h"
#include "qemu/timer.h"

#include "lab.h"

#define MAX_PMUS 64
#define MAX_COUNTERS 128
#define MAX_STREAMS 32
#define MAX_HOOKS 8
#define CYCLE_COUNTER 31
#define WINDOWS 8
#define HISTORY 256

enum model {
	MODEL_GENERIC,
	MODEL_AMPERE,
	MODEL_NVIDIA,
	MODEL_SCF,
	MODEL_GRACE_PCIE,
	MODEL_C2C,
	MODEL_CNVLINK,
	MODEL_UCF,
	MODEL_PCIE,
	MODEL_PCIE_TARGET,
};

enum page {
	PAGE_0,
	PAGE_1,
	PAGE_WINDOWS,
	PAGES,
};

enum window_word {
	WINDOW_CONTROL,
	WINDOW_BASE_LOW,
	WINDOW_BASE_HIGH,
	WINDOW_MASK_LOW,
	WINDOW_MASK_HIGH,
	WINDOW_WORDS,
};

enum ampere_word {
	AMPERE_THRESHOLD,
	AMPERE_RANK,
	AMPERE_BANK,
	AMPERE_WORDS,
};

/* All that is lost with power. The cycle counter's filter is filter[CYCLE_COUNTER]. */
struct registers {
	uint64_t value[MAX_COUNTERS];
	uint64_t type[MAX_COUNTERS];
	uint64_t filter[MAX_COUNTERS];
	uint64_t filter2[MAX_COUNTERS];
	DECLARE_BITMAP(enabled, MAX_COUNTERS);
	DECLARE_BITMAP(interrupting, MAX_COUNTERS);
	DECLARE_BITMAP(overflowed, MAX_COUNTERS);
	uint32_t ampere[AMPERE_WORDS];
	uint32_t windows[WINDOWS * WINDOW_WORDS];
	bool running;
};

struct stream {
	int id; /* 0 in a free slot */
	struct lab_traffic traffic;
	int64_t start_ns;
	uint64_t rate;
	uint64_t limit;
	uint64_t offered;
	uint64_t sent;
};

struct hook {
	uint64_t accesses_left; /* 0 in a free slot */
	int offset;
	struct lab_traffic traffic;
	uint64_t count;
};

struct pmu_page {
	MemoryRegion region;
	struct pmu *pmu;
	enum page number;
};

struct pmu {
	DeviceState parent;

	/* From the board. */
	struct lab_pmu info;
	char *name, *label, *model_name, *ext64;
	uint64_t base, false_pmcfgr;
	uint32_t claimed, iidr, spi;
	bool pidr_only;

	enum model model;
	DECLARE_BITMAP(present, MAX_COUNTERS);
	struct pmu_page pages[PAGES];
	qemu_irq irq;
	QEMUTimer *timer;

	struct registers regs;
	enum lab_loss loss_in_sleep;
	bool off;
	bool raised;
	uint64_t ticks;
	struct stream streams[MAX_STREAMS];
	struct hook hooks[MAX_HOOKS];
	struct lab_stats stats;
	struct lab_access history[HISTORY];
};

extern struct pmu *lab_pmus[MAX_PMUS];
extern unsigned int lab_pmu_count;

static inline bool pmu_is_cycle_counter(const struct pmu *pmu, unsigned int n)
{
	return pmu->info.cycles && n == CYCLE_COUNTER;
}

static inline uint64_t pmu_counter_mask(const struct pmu *pmu)
{
	return MAKE_64BIT_MASK(0, pmu->info.width);
}

/* registers.c */
extern const MemoryRegionOps pmu_page_ops;
int64_t pmu_peek(struct pmu *pmu, uint64_t offset);
void pmu_dirty(struct pmu *pmu);

/* counters.c */
void pmu_send(struct pmu *pmu, const struct lab_traffic *traffic, uint64_t count);
void pmu_advance(struct pmu *pmu);
void pmu_settle(struct pmu *pmu);

/* events.c */
bool pmu_counts_clock(const struct pmu *pmu, unsigned int n);
uint64_t pmu_weight(const struct pmu *pmu, unsigned int n, const struct lab_traffic *traffic);

/* filters.c */
bool pmu_passes(const struct pmu *pmu, unsigned int n, const struct lab_traffic *traffic);

#endif
