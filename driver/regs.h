/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of a CoreSight PMU (Arm IHI 0091). */
#ifndef CSPMU_REGS_H
#define CSPMU_REGS_H

#include <linux/bits.h>

/* On page 1 if there is one. */
#define PMEVCNTR 0x000
#define PMOVSCLR 0xc80

#define PMEVTYPER 0x400
#define PMCCFILTR 0x47c
#define PMEVFILT2R 0x800
#define PMEVFILTR 0xa00
#define PMCNTENSET 0xc00
#define PMCNTEN_EXT64 0xc10
#define PMCNTENCLR 0xc20
#define PMINTENSET 0xc40
#define PMINTENCLR 0xc60

#define PMCFGR 0xe00
#define PMCFGR_N GENMASK(7, 0)
#define PMCFGR_SIZE GENMASK(13, 8)
#define PMCFGR_CC BIT(14)
#define PMCFGR_NA BIT(17)

#define PMCR 0xe04
#define PMCR_EXT64 0xe10
#define PMCR_E BIT(0)
#define PMCR_P BIT(1)
#define PMCR_C BIT(2)

#define PMIIDR 0xe08

#define PMDEVARCH 0xfbc
#define PMDEVARCH_PART GENMASK(11, 0)
#define PMDEVARCH_PRESENT BIT(20)

#define PMPIDR4 0xfd0
#define PMPIDR0 0xfe0
#define PMPIDR1 0xfe4
#define PMPIDR2 0xfe8
#define PMPIDR3 0xfec

#define CSPMU_CYCLE_COUNTER 31
/* PMCFGR can claim this many counters. */
#define CSPMU_CLAIMED_COUNTERS 256
/* The filter registers have room for this many, or half as many with EXT64. */
#define CSPMU_MAX_COUNTERS 128

enum cspmu_window_register {
	WINDOW_CONTROL,
	WINDOW_BASE_LOW,
	WINDOW_BASE_HIGH,
	WINDOW_MASK_LOW,
	WINDOW_MASK_HIGH,
	WINDOW_REGISTERS,
};

#endif
