// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A lock between processes, on a futex. */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "lock.h"

#define NS_PER_SECOND 1000000000ULL
/* Set beside the owner's number while somebody may be asleep on the lock. */
#define CONTENDED 0x80000000U

uint64_t cspmu__clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static bool replace(_Atomic uint32_t *lock, uint32_t old, uint32_t new)
{
	return atomic_compare_exchange_strong(lock, &old, new);
}

bool cspmu__lock(_Atomic uint32_t *lock, uint32_t owner, uint64_t wait_ns)
{
	struct timespec deadline;
	uint64_t deadline_ns;

	if (replace(lock, 0, owner))
		return true;
	deadline_ns = cspmu__clock_ns() + wait_ns;
	deadline = (struct timespec){ deadline_ns / NS_PER_SECOND, deadline_ns % NS_PER_SECOND };
	do {
		uint32_t seen = *lock;

		if (!seen && replace(lock, 0, owner | CONTENDED))
			return true;
		if (seen && replace(lock, seen, seen | CONTENDED))
			syscall(SYS_futex, lock, FUTEX_WAIT_BITSET, seen | CONTENDED, &deadline,
				NULL, FUTEX_BITSET_MATCH_ANY);
	} while (cspmu__clock_ns() < deadline_ns);
	return replace(lock, 0, owner | CONTENDED);
}

bool cspmu__lock_inherit(_Atomic uint32_t *lock, uint32_t owner, uint32_t dead)
{
	/* In this order, because a waiter can add its flag between the two attempts. */
	return replace(lock, dead, owner | CONTENDED) ||
	       replace(lock, dead | CONTENDED, owner | CONTENDED);
}

void cspmu__unlock(_Atomic uint32_t *lock)
{
	if (atomic_exchange(lock, 0) & CONTENDED)
		syscall(SYS_futex, lock, FUTEX_WAKE, 1);
}
