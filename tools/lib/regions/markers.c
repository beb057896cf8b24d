// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* cspmu_region_begin() and cspmu_region_end(), and what a process remembers between them. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "attach.h"

#define WAIT_NS 100000000
/*
 * A process that keeps the table's lock for this many waits is stopped, or died after cspmu did.
 * Counting waits, not time, lets a whole job be suspended and resumed.
 */
#define MOST_WAITS 100
#define NAME_BUCKETS (2 * CSPMU_MAX_REGIONS)

/**
 * struct process_state - what a child must not inherit; the kernel zeroes it in a fork
 * @lock: held throughout each call
 * @holder: the thread that has the lock
 * @attached: the table and its descriptors are this process's own
 * @last_name: the name in the latest call, whose text may have changed since
 * @last_bucket: its bucket
 * @buckets: a hash table of the names that it has begun, as their index in the table plus one
 * @depths: how many calls of each region it has not yet ended
 */
struct process_state {
	_Atomic uint32_t lock;
	_Atomic pthread_t holder;
	bool attached;
	const char *last_name;
	uint16_t *last_bucket;
	uint16_t buckets[NAME_BUCKETS];
	uint64_t depths[CSPMU_MAX_REGIONS];
};

typedef int marker_action(struct process_state *state, uint16_t *bucket, const char *name);
typedef bool table_step(const struct table_access *table, struct table_region *region, bool insist);

static _Atomic bool unmeasured;
static struct process_state *_Atomic process_state;
static char socket_name[64];
static struct table_access table;

/* Functions below return 0 or an errno, which is ESRCH when nothing is measuring any more. */

static int report(enum table_problem problem, int error)
{
	table.head->problems[problem] = true;
	return error;
}

static bool is_over(void)
{
	return table.head->closed || table.head->problems[PROBLEM_STALLED];
}

static int lock_table(void)
{
	struct table_head *head = table.head;
	uint32_t turns = head->turns;
	int waits = 0;

	while (!cspmu__lock(&head->lock, table_owner(table.layout.process), WAIT_NS)) {
		waits = turns == head->turns ? waits + 1 : 0;
		turns = head->turns;
		if (is_over())
			return ESRCH;
		if (waits == MOST_WAITS)
			return report(PROBLEM_STALLED, ESRCH);
	}
	head->turns = head->turns + 1;
	return 0;
}

/* Renew the descriptors. If that fails, cspmu will miss the call that needed them. */
static int attach(void)
{
	int error, cancel_state;

	/* A thread must not be cancelled while it holds a lock, and only this and close() could. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	error = cspmu__attach(&table, socket_name);
	pthread_setcancelstate(cancel_state, NULL);
	return error && table.head && !table.head->closed ? report(PROBLEM_PROCESS_LOST, error) :
							    error;
}

static int attach_process(struct process_state *state)
{
	const char *name = secure_getenv(TABLE_VARIABLE);
	int error;

	if (!*socket_name && name)
		memcpy(socket_name, name, strnlen(name, sizeof(socket_name) - 1));
	error = attach();
	if (error)
		return error;
	/* cspmu knows a process by its pid, so an earlier program of this one may have left regions. */
	for (int waits = 0; !cspmu__table_evict(&table, table.layout.process, WAIT_NS); waits++)
		if (waits == MOST_WAITS)
			return report(PROBLEM_STALLED, ESRCH);
	state->attached = true;
	return 0;
}

/* Enter or leave a region, with new descriptors if the program has closed the old ones. */
static int take_step(table_step *step, size_t index)
{
	for (bool again = false;; again = true) {
		bool outdated = again || table.layout.generation != table.head->generation, done;
		int error = (outdated ? attach() : 0) ?: lock_table();

		if (error)
			return error;
		done = step(&table, table_region(&table, index), again);
		cspmu__unlock(&table.head->lock);
		if (done)
			return 0;
	}
}

static bool has_name(size_t index, const char *name)
{
	return !strncmp(table_region(&table, index)->name, name, CSPMU_MAX_REGION_NAME + 1);
}

/* The bucket that has the name, or the empty one where it belongs. */
static uint16_t *find_bucket(struct process_state *state, const char *name)
{
	uint32_t hash = 0;

	for (const char *letter = name; *letter; letter++)
		hash = (hash ^ (unsigned char)*letter) * 16777619;
	for (;; hash++) {
		uint16_t *bucket = &state->buckets[hash % NAME_BUCKETS];

		if (!*bucket || has_name(*bucket - 1, name))
			return bucket;
	}
}

/* Find the name in the table, where another process may have put it, or add it. */
static int fill_bucket(uint16_t *bucket, const char *name)
{
	size_t index = 0, count;
	int error = lock_table();

	if (error)
		return error;
	count = table_region_count(&table);
	while (index < count && !has_name(index, name))
		index++;
	if (index == count && count < CSPMU_MAX_REGIONS) {
		memcpy(table_region(&table, index)->name, name, strlen(name) + 1);
		table.head->nr_regions = count + 1;
	}
	cspmu__unlock(&table.head->lock);
	if (index == CSPMU_MAX_REGIONS)
		return report(PROBLEM_TOO_MANY_NAMES, ENOSPC);
	*bucket = index + 1;
	return 0;
}

static int begin(struct process_state *state, uint16_t *bucket, const char *name)
{
	int error = *bucket ? 0 : fill_bucket(bucket, name);
	size_t index = *bucket - 1;

	if (!error && !state->depths[index])
		error = take_step(cspmu__table_enter, index);
	if (error)
		return error;
	state->depths[index]++;
	table_region(&table, index)->calls++;
	return 0;
}

static int end(struct process_state *state, uint16_t *bucket,
	       const char *name __attribute__((unused)))
{
	size_t index = *bucket - 1;

	if (!*bucket || !state->depths[index])
		return report(PROBLEM_NOT_BEGUN, ENOENT);
	return --state->depths[index] ? 0 : take_step(cspmu__table_leave, index);
}

static int act(struct process_state *state, marker_action *action, const char *name)
{
	int error = unmeasured ? ESRCH : state->attached ? 0 : attach_process(state);

	if (error)
		return error;
	if (is_over())
		return ESRCH;
	if (!name || !*name)
		return report(PROBLEM_BAD_NAME, EINVAL);
	if (name != state->last_name || !*state->last_bucket ||
	    !has_name(*state->last_bucket - 1, name)) {
		if (strnlen(name, CSPMU_MAX_REGION_NAME + 1) > CSPMU_MAX_REGION_NAME)
			return report(PROBLEM_BAD_NAME, ENAMETOOLONG);
		state->last_name = name;
		state->last_bucket = find_bucket(state, name);
	}
	return action(state, state->last_bucket, name);
}

/* MADV_WIPEONFORK also covers a clone() that bypasses the handlers of pthread_atfork(). */
static int make_state(void)
{
	const char *name = secure_getenv(TABLE_VARIABLE);
	struct process_state *state, *none = NULL;
	int error;

	if (!name || !*name) {
		unmeasured = true;
		return ESRCH;
	}
	state = mmap(NULL, sizeof(*state), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	if (state == MAP_FAILED)
		return errno;
	error = madvise(state, sizeof(*state), MADV_WIPEONFORK) ? errno : 0;
	if (error || !atomic_compare_exchange_strong(&process_state, &none, state))
		munmap(state, sizeof(*state));
	return error;
}

static int act_alone(struct process_state *state, marker_action *action, const char *name)
{
	pthread_t self = pthread_self();
	int error, cancel_state;

	/* A signal handler has interrupted a marker, and called another. */
	if (state->holder == self)
		return EDEADLK;
	while (!cspmu__lock(&state->lock, 1, WAIT_NS))
		;
	state->holder = self;
	error = act(state, action, name);
	if (error == ESRCH) {
		unmeasured = true;
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		cspmu__detach(&table);
		pthread_setcancelstate(cancel_state, NULL);
	}
	state->holder = 0;
	cspmu__unlock(&state->lock);
	return error;
}

static int mark(marker_action *action, const char *name)
{
	int saved = errno;
	int error = (process_state ? 0 : make_state()) ?: act_alone(process_state, action, name);
	bool failed = error && error != ESRCH;

	errno = failed ? error : saved;
	return failed ? -1 : 0;
}

int cspmu_region_begin(const char *name)
{
	return atomic_load_explicit(&unmeasured, memory_order_relaxed) ? 0 : mark(begin, name);
}

int cspmu_region_end(const char *name)
{
	return atomic_load_explicit(&unmeasured, memory_order_relaxed) ? 0 : mark(end, name);
}
