/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A lock in one word, which holds its owner's number, or 0 while it is free. A robust pthread mutex
 * would need libpthread before glibc 2.34, and would make cspmu follow pointers that a job can write.
 */
#ifndef LIB_REGIONS_LOCK_H
#define LIB_REGIONS_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The time on CLOCK_MONOTONIC. */
uint64_t cspmu__clock_ns(void);

/* False if the lock is still taken after @wait_ns. */
bool cspmu__lock(_Atomic uint32_t *lock, uint32_t owner, uint64_t wait_ns);
/* Take the lock over if @dead holds it. */
bool cspmu__lock_inherit(_Atomic uint32_t *lock, uint32_t owner, uint32_t dead);
void cspmu__unlock(_Atomic uint32_t *lock);

#endif
