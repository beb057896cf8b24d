/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Send traffic through the lab's emulated PMUs and inspect them, from a guest.
 *
 * A PMU is given by the sysfs name that its board says it should get, or by its label. Each call
 * is one atomic step of the model, so any number of threads and processes may call at once. The
 * first call needs root. Failures are negative: -ENODEV outside the lab, -ENOENT for an unknown
 * PMU or stream, -EINVAL for a bad argument, -ENOSPC for a 33rd stream or a 9th hook on one PMU.
 *
 * Documentation/development/lab.rst says how each model counts.
 */
#ifndef LAB_H
#define LAB_H

#include <stdbool.h>
#include <stdint.h>

#define LAB_NAME_SIZE 64
#define LAB_TEXT_SIZE 128
#define LAB_ANY_REGISTER (-1)
/* Added to an offset, this selects the page of the PCIe target's address windows. */
#define LAB_WINDOW_PAGE 0x1000

enum lab_source {
	LAB_FROM_CPU,
	LAB_FROM_NONCPU,
	LAB_FROM_REMOTE,
};

enum lab_destination {
	LAB_TO_CMEM,
	LAB_TO_GMEM,
	LAB_TO_P2P,
	LAB_TO_CXL,
	LAB_TO_REMOTE,
};

/*
 * A busy host can stop a guest for longer than a counter takes to wrap. So a stream holds back
 * what would take a counter more than half way round past an overflow that is still flagged.
 */
enum lab_pace {
	LAB_PACE_INTERRUPT, /* for counters whose overflow raises an interrupt */
	LAB_PACE_ALWAYS, /* for polled counters too */
	LAB_PACE_NEVER,
};

enum lab_interrupt {
	LAB_IRQ_NONE,
	LAB_IRQ_LEVEL,
	LAB_IRQ_EDGE,
};

/* The writes that a PMU ignores while PMCR.E is set. */
enum lab_lock {
	LAB_LOCK_NOTHING,
	LAB_LOCK_PROGRAMMING, /* counter values, event types, filters, PMCR.P and PMCR.C */
	LAB_LOCK_ENABLES, /* those, and enabling or disabling a counter or its interrupt */
};

/* What a suspend does to every register of a PMU, address windows included. */
enum lab_loss {
	LAB_LOSS_NONE,
	LAB_LOSS_RESET, /* all read 0 */
	LAB_LOSS_JUNK, /* as after lab_dirty() */
};

/* The events of generic PMUs and of unknown NVIDIA products. */
enum lab_generic_event {
	LAB_EVENT_BYTES,
	LAB_EVENT_REQUESTS,
	LAB_EVENT_READ_BYTES,
	LAB_EVENT_WRITE_BYTES,
	LAB_EVENT_READS,
	LAB_EVENT_WRITES,
	LAB_EVENT_OUTSTANDING,
	LAB_EVENT_CLOCK,
};

/* One kind of transaction. Only size must be set: the rest defaults to a CPU's read of DRAM. */
struct lab_traffic {
	uint32_t size; /* bytes */
	uint32_t latency; /* cycles of the PMU's clock */
	uint64_t address;
	uint64_t tag; /* what a generic PMU's filter sees; 0 means 1 */
	uint64_t tag2; /* the same for filter2 */
	uint64_t event; /* if not 0, count 1 for this event code and nothing for any other */
	uint16_t bdf; /* the requester: bus << 8 | device << 3 | function */
	uint8_t port; /* root port, link port or remote socket */
	uint8_t source; /* enum lab_source */
	uint8_t destination; /* enum lab_destination */
	uint8_t rank;
	uint8_t bank;
	uint8_t queue; /* what Ampere's threshold is compared with */
	uint8_t pace; /* enum lab_pace; streams only */
	bool write;
	bool hit; /* served by the cache */
	bool cxl; /* PCIe target: to CXL memory, not to a BAR */
};

/* What the board says about a PMU. */
struct lab_pmu {
	char name[LAB_NAME_SIZE];
	char label[LAB_NAME_SIZE]; /* the odd case that it stands for, or empty */
	char model[LAB_NAME_SIZE];
	uint64_t clock_hz;
	uint32_t identifier;
	uint32_t counters; /* usable event counters, without the cycle counter */
	uint32_t width;
	uint32_t cpus; /* associated CPUs, a bit each */
	uint32_t socket; /* rank, not package id */
	uint32_t interrupt; /* enum lab_interrupt */
	uint32_t lock; /* enum lab_lock */
	bool na; /* PMCFGR.NA, which need not tell the truth about the lock */
	bool resets; /* PMCR.P and PMCR.C work */
	bool cycles;
	bool atomic;
	bool dual_page;
	bool ext64;
	bool broken; /* firmware or PMCFGR is wrong on purpose */
};

/* Totals since boot or lab_reset(). */
struct lab_stats {
	uint64_t accesses; /* register reads and writes, windows included */
	uint64_t writes;
	uint64_t forbidden;
	uint64_t running_writes; /* writes to, or resets of, a counter that was counting */
	uint64_t ignored_writes; /* writes, or their P and C, that the PMU's lock ignored */
	uint64_t interrupts; /* times that the PMU raised its line */
	uint64_t lost_wraps; /* wraps of a counter whose flag was still set */
	uint64_t transactions;
	uint64_t bytes;
	uint64_t held; /* transactions that pacing kept streams from sending */
	char first_forbidden[LAB_TEXT_SIZE];
};

struct lab_access {
	uint64_t value;
	uint32_t offset;
	uint8_t size;
	bool write;
};

/**
 * lab_present() - Is this a lab guest? Safe on real hardware, and for any user.
 */
bool lab_present(void);

/**
 * lab_pmu_at() - Describe the board's PMU number @index; -ENOENT past the last.
 * @index: from 0
 * @info: the result
 */
int lab_pmu_at(unsigned int index, struct lab_pmu *info);

/**
 * lab_pmu_find() - Describe a PMU.
 * @pmu: name or label
 * @info: the result
 */
int lab_pmu_find(const char *pmu, struct lab_pmu *info);

/**
 * lab_send() - Send an exact burst, in no time.
 * @pmu: name or label
 * @traffic: the kind of transaction
 * @count: how many
 *
 * A wrap sets the overflow flag. As on silicon, one flag cannot tell of two wraps: to send more
 * than a counter holds, use a stream with a limit.
 */
int lab_send(const char *pmu, const struct lab_traffic *traffic, uint64_t count);

/**
 * lab_send_after() - Send a burst right after a coming register access.
 * @pmu: name or label
 * @traffic: the kind of transaction
 * @count: how many
 * @nth: 1 for the next access
 * @offset: count only accesses to this register, or LAB_ANY_REGISTER
 */
int lab_send_after(const char *pmu, const struct lab_traffic *traffic, uint64_t count,
		   unsigned int nth, int offset);

/**
 * lab_cancel() - Drop the bursts of lab_send_after() that still wait, and return their number.
 * @pmu: name or label
 */
int lab_cancel(const char *pmu);

/**
 * lab_start() - Start a steady stream, which outlives the process, and return its number.
 * @pmu: name or label
 * @traffic: the kind of transaction
 * @rate: transactions a second
 * @limit: send no more than this many; 0 for no end
 */
int lab_start(const char *pmu, const struct lab_traffic *traffic, uint64_t rate, uint64_t limit);

/**
 * lab_sent() - Return the exact number of transactions that a stream has sent so far.
 * @stream: from lab_start()
 */
int64_t lab_sent(int stream);

/**
 * lab_stop() - End a stream, and return the exact number of transactions that it sent.
 * @stream: from lab_start()
 */
int64_t lab_stop(int stream);

/**
 * lab_finish() - Wait until a stream has reached its limit, then lab_stop() it.
 * @stream: from lab_start(), with a limit
 *
 * Gives up with -ETIMEDOUT if it is held back for 30 s on end: nobody clears the overflow flag.
 */
int64_t lab_finish(int stream);

/**
 * lab_get_stats() - Read the totals.
 * @pmu: name or label, or NULL for the sum of all
 * @stats: the result
 */
int lab_get_stats(const char *pmu, struct lab_stats *stats);

/**
 * lab_reset() - End streams and hooks, and zero the totals. Registers keep their values.
 * @pmu: name or label, or NULL for all
 */
int lab_reset(const char *pmu);

/**
 * lab_peek() - Read a 32-bit register without its counting as an access.
 * @pmu: name or label
 * @offset: on whichever of the two pages has it; add LAB_WINDOW_PAGE for a window
 *
 * Return: the value, or -EINVAL if the PMU has no such register.
 */
int64_t lab_peek(const char *pmu, unsigned int offset);

/**
 * lab_recent() - Look at one of the last 256 register accesses; -ENOENT past the oldest.
 * @pmu: name or label
 * @age: 0 for the latest
 * @access: the result
 */
int lab_recent(const char *pmu, unsigned int age, struct lab_access *access);

/**
 * lab_dirty() - Leave every register as careless firmware might: running, flagged and filtered.
 * @pmu: name or label, or NULL for all
 */
int lab_dirty(const char *pmu);

/**
 * lab_power() - Switch a generic PMU. While off it counts nothing and any access is forbidden.
 * @pmu: name or label
 * @on: false loses all its registers
 */
int lab_power(const char *pmu, bool on);

/**
 * lab_suspend() - Suspend the guest with pm_test, and return when it has resumed.
 * @level: "devices", or "platform" to run the drivers' late and noirq callbacks too
 * @loss: what happens to all PMUs after the last device has suspended, before the first resumes
 */
int lab_suspend(const char *level, enum lab_loss loss);

#endif
