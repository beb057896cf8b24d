// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reading the counters into the shared table, as processes enter and leave its regions. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "table.h"

void cspmu__table_measure(struct table_access *table)
{
	table->nr_words = WORD_FIRST_GROUP;
	for (size_t i = 0; i < table->layout.nr_groups; i++)
		table->nr_words += GROUP_FIRST_COUNT + table->layout.groups[i].size;
}

bool cspmu__table_map(struct table_access *table, int fd)
{
	void *head = mmap(NULL, table_size(table), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	table->head = head == MAP_FAILED ? NULL : head;
	return table->head;
}

void cspmu__table_unmap(struct table_access *table)
{
	struct table_head *head = table->head;

	/* Another thread may fork at any moment, and its child must not find a stale address. */
	table->head = NULL;
	if (head)
		munmap(head, table_size(table));
}

uint64_t cspmu__event_id(int fd)
{
	uint64_t id = 0;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) ? 0 : id;
}

/*
 * The program may have closed the descriptor and opened a file of its own under that number, which
 * must not be read. Unlike read(), syscall() is no point at which a thread can be cancelled.
 */
static bool read_group(const struct table_group *group, uint64_t *words)
{
	ssize_t size = (GROUP_FIRST_COUNT + group->size) * sizeof(*words);

	return syscall(SYS_fcntl, group->fd, F_GETSIG) == TABLE_GROUP_MARK &&
	       syscall(SYS_read, group->fd, words, size) == size;
}

/*
 * While perf moves a group to another CPU, it repeats the last counts and stops the group's clock.
 * That clock otherwise shows at least @least_ns, so a second read is seldom needed to tell.
 */
static bool is_current(const struct table_group *group, uint64_t *words, uint64_t least_ns)
{
	uint64_t enabled_ns = words[GROUP_ENABLED];

	return enabled_ns >= least_ns ||
	       (read_group(group, words) && words[GROUP_ENABLED] != enabled_ns);
}

bool cspmu__table_read(const struct table_access *table, uint64_t *reading, const uint64_t *earlier)
{
	uint64_t now = cspmu__clock_ns(), since_ns = earlier ? now - earlier[WORD_INNER_TIME] : 0;
	size_t at = WORD_FIRST_GROUP;
	bool whole = true;

	reading[WORD_TIME] = now;
	for (size_t i = 0; i < table->layout.nr_groups; i++) {
		const struct table_group *group = &table->layout.groups[i];
		uint64_t least_ns = earlier ? earlier[at + GROUP_ENABLED] + since_ns : 0;
		uint64_t *words = reading + at;
		bool got = group->id && read_group(group, words);

		whole &= got || !group->id;
		words[GROUP_ID] = got && is_current(group, words, least_ns) ? group->id : 0;
		at += GROUP_FIRST_COUNT + group->size;
	}
	return whole;
}

void cspmu__table_add(const struct table_access *table, uint64_t *end, const uint64_t *start,
		      const uint64_t *total)
{
	uint64_t now = end[WORD_TIME], length_ns = now - start[WORD_TIME];
	size_t at = WORD_FIRST_GROUP;

	end[WORD_TIME] = total[WORD_TIME] + length_ns;
	end[WORD_INNER_TIME] = total[WORD_INNER_TIME] + now - start[WORD_INNER_TIME];
	end[WORD_LAST_EXIT] = now;
	for (size_t i = 0; i < table->layout.nr_groups; i++) {
		size_t size = GROUP_FIRST_COUNT + table->layout.groups[i].size;
		/* A group that was opened again in between has started from zero. */
		bool counted = end[at + GROUP_ID] && end[at + GROUP_ID] == start[at + GROUP_ID];

		for (size_t j = at + GROUP_ENABLED; j < at + size; j++)
			end[j] = total[j] + (counted ? end[j] - start[j] : 0);
		/* Time that is enabled but not running lowers the region's coverage. */
		if (!counted)
			end[at + GROUP_ENABLED] += length_ns;
		at += size;
	}
}

static uint64_t process_bit(uint32_t process)
{
	return UINT64_C(1) << process % 64;
}

/* The lock is held, so these reads need no order. */
static bool is_alone(const struct table_region *region, uint32_t process)
{
	const uint64_t *inside = (const uint64_t *)region->inside;
	unsigned int words = 0;

#pragma GCC unroll 16
	for (uint32_t i = 0; i < TABLE_MOST_PROCESSES / 64; i++)
		words += !!inside[i];
	return inside[process / 64] == process_bit(process) && words == 1;
}

bool cspmu__table_enter(const struct table_access *table, struct table_region *region, bool insist)
{
	uint32_t process = table->layout.process;

	/* The bit is set first and cleared last, so that it covers a death at any point. */
	region->inside[process / 64] = region->inside[process / 64] | process_bit(process);
	if (region->edges % 2)
		return true;
	if (!cspmu__table_read(table, region->words, region->words) && !insist)
		return false;
	region->words[WORD_INNER_TIME] = cspmu__clock_ns();
	region->edges = region->edges + 1;
	return true;
}

static bool end_stretch(const struct table_access *table, struct table_region *region, bool insist)
{
	uint64_t edges = region->edges, *sum = table_total(table, region, edges + 1);
	bool ended;

	region->leaving = true;
	ended = cspmu__table_read(table, sum, region->words) || insist;
	if (ended) {
		if (edges / 2 - region->collected < TABLE_STRETCHES)
			region->stretches[edges / 2 % TABLE_STRETCHES] =
				(struct table_stretch){ region->words[WORD_TIME], sum[WORD_TIME] };
		cspmu__table_add(table, sum, region->words, table_total(table, region, edges));
		region->edges = edges + 1;
	}
	region->leaving = false;
	return ended;
}

static bool leave(const struct table_access *table, struct table_region *region, uint32_t process,
		  bool insist)
{
	if (region->edges % 2 && is_alone(region, process) && !end_stretch(table, region, insist))
		return false;
	region->inside[process / 64] = region->inside[process / 64] & ~process_bit(process);
	return true;
}

bool cspmu__table_leave(const struct table_access *table, struct table_region *region, bool insist)
{
	return leave(table, region, table->layout.process, insist);
}

bool cspmu__table_evict(const struct table_access *table, uint32_t process, uint64_t wait_ns)
{
	_Atomic uint32_t *lock = &table->head->lock;
	uint32_t self = table_owner(table->layout.process);
	bool locked = cspmu__lock_inherit(lock, self, table_owner(process));

	for (size_t i = 0; i < table_region_count(table); i++) {
		struct table_region *region = table_region(table, i);

		if (!(region->inside[process / 64] & process_bit(process)))
			continue;
		locked = locked || cspmu__lock(lock, self, wait_ns);
		if (!locked)
			return false;
		region->left_open++;
		leave(table, region, process, true);
		region->leaving = false;
	}
	if (locked)
		cspmu__unlock(lock);
	return true;
}
