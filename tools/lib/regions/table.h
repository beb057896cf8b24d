/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The table in which a job's processes add up their regions, in memory that they share with cspmu.
 *
 * The first process to enter a region reads the counters, and the last to leave reads them again
 * and adds the difference to the region's total. Each change takes effect with a single store, so a
 * process can be killed at any instruction, and cspmu can copy a region without taking the lock.
 * Under the lock, an atomic member is changed as "x = x + 1": that is one store, and cheaper than "x++".
 *
 * The job can write anything here. Sizes, indexes and descriptors are therefore kept in a private
 * struct table_access, and nothing in the table is used as one without a bound.
 */
#ifndef LIB_REGIONS_TABLE_H
#define LIB_REGIONS_TABLE_H

#include <signal.h>

#include "cspmu.h"
#include "lock.h"
#include "socket.h"

/* The variable that names cspmu's socket. */
#define TABLE_VARIABLE "CSPMU_REGIONS"
/* Raise this with any change to the structures below. */
#define TABLE_VERSION 1
#define TABLE_MOST_PROCESSES 1024
/* One message carries all the descriptors, and Linux allows it 253. */
#define TABLE_MOST_GROUPS 250
#define TABLE_STRETCHES 128
/*
 * cspmu sets each group's F_SETSIG to this signal, which Linux never sends and no program asks for.
 * Checking that is the cheapest way to know that a descriptor is still a group's.
 */
#define TABLE_GROUP_MARK SIGSTKFLT

/* What cspmu is to warn about. */
enum table_problem {
	PROBLEM_PROCESS_LOST, /* byte 0 of the table in every version */
	PROBLEM_STALLED,
	PROBLEM_BAD_NAME,
	PROBLEM_TOO_MANY_NAMES,
	PROBLEM_NOT_BEGUN,
	PROBLEMS,
};

/*
 * A reading, or a sum of differences between readings, is an array of 64-bit words. These come
 * first, and are followed by the words of each group.
 */
enum reading_word {
	WORD_TIME, /* the clock just before the groups were read */
	WORD_INNER_TIME, /* the clock on the region's side of the reads */
	WORD_LAST_EXIT, /* in a sum: when its last stretch ended */
	WORD_FIRST_GROUP,
};

/* perf's layout of a group, but for its first word. */
enum group_word {
	GROUP_ID, /* in a reading: perf's id of the leader, or 0 if its counts are not known */
	GROUP_ENABLED,
	GROUP_RUNNING,
	GROUP_FIRST_COUNT,
};

struct table_stretch {
	uint64_t start_ns;
	uint64_t end_ns;
};

/**
 * struct table_region - one region
 * @calls: how often it was begun
 * @edges: first entries plus last exits, so odd while it is open
 * @collected: how many whole stretches cspmu has seen
 * @leaving: a process is reading the counters for the last exit
 * @left_open: how many processes have ended inside it
 * @inside: a bit for each process that is inside
 * @name: its name, which never changes
 * @stretches: a ring; the times of a stretch that finds it full are not kept
 * @words: the reading at the first entry, and two sums that take turns at being the total
 */
struct table_region {
	_Atomic uint64_t calls;
	_Atomic uint64_t edges;
	_Atomic uint64_t collected;
	_Atomic uint32_t leaving;
	_Atomic uint32_t left_open;
	_Atomic uint64_t inside[TABLE_MOST_PROCESSES / 64];
	char name[CSPMU_MAX_REGION_NAME + 1];
	struct table_stretch stretches[TABLE_STRETCHES];
	uint64_t words[];
};

/**
 * struct table_head - the start of the table; the regions follow
 * @problems: a flag for each enum table_problem
 * @closed: the measurement is over
 * @generation: rises when cspmu has other descriptors to give
 * @lock: held to add a name, and to enter or leave a region
 * @turns: rises each time that a marker gets the lock
 * @nr_regions: how many have names
 */
struct table_head {
	_Atomic uint8_t problems[12];
	_Atomic uint32_t closed;
	_Atomic uint32_t generation;
	_Atomic uint32_t lock;
	_Atomic uint32_t turns;
	_Atomic uint32_t nr_regions;
};

/**
 * struct table_group - a group of events
 * @id: perf's id of its leader, or 0 if it is not open
 * @size: how many events it has
 * @fd: the leader's descriptor
 */
struct table_group {
	uint64_t id;
	uint32_t size;
	int32_t fd;
};

/**
 * struct table_layout - cspmu's answer to a process that connects
 * @version: TABLE_VERSION
 * @process: the number of that process, from 0
 * @generation: the table's, when this was sent
 * @nr_groups: how many groups there are
 * @groups: the groups
 *
 * The table's descriptor comes with it, and then that of each group that has an id.
 */
struct table_layout {
	uint32_t version;
	uint32_t process;
	uint32_t generation;
	uint32_t nr_groups;
	struct table_group groups[TABLE_MOST_GROUPS];
};

/* Room for the descriptors of that answer. */
union table_descriptors {
	struct cmsghdr header;
	char space[CMSG_SPACE((TABLE_MOST_GROUPS + 1) * sizeof(int))];
};

/**
 * struct table_access - one process's way into the table
 * @head: the mapping, or NULL
 * @nr_words: the length of a reading
 * @layout: the groups, with this process's descriptors
 */
struct table_access {
	struct table_head *head;
	size_t nr_words;
	struct table_layout layout;
};

static inline size_t table_region_size(const struct table_access *table)
{
	return sizeof(struct table_region) + 3 * table->nr_words * sizeof(uint64_t);
}

static inline size_t table_size(const struct table_access *table)
{
	return sizeof(struct table_head) + CSPMU_MAX_REGIONS * table_region_size(table);
}

static inline size_t table_region_count(const struct table_access *table)
{
	size_t count = table->head->nr_regions;

	return count < CSPMU_MAX_REGIONS ? count : CSPMU_MAX_REGIONS;
}

static inline struct table_region *table_region(const struct table_access *table, size_t index)
{
	return (void *)((char *)(table->head + 1) + index * table_region_size(table));
}

/* The sum that is the total when the region has had @edges. */
static inline uint64_t *table_total(const struct table_access *table, struct table_region *region,
				    uint64_t edges)
{
	return region->words + (1 + edges / 2 % 2) * table->nr_words;
}

/* A process's number as the owner of the lock. cspmu's own number is TABLE_MOST_PROCESSES. */
static inline uint32_t table_owner(uint32_t process)
{
	return process + 1;
}

/* Work out @table->nr_words from its layout. */
void cspmu__table_measure(struct table_access *table);
/* Map the table that @fd holds. False with errno set. */
bool cspmu__table_map(struct table_access *table, int fd);
void cspmu__table_unmap(struct table_access *table);

/* perf's id of the event that @fd is, or 0 if it is something else. */
uint64_t cspmu__event_id(int fd);
/*
 * Take a reading. False if a group that has an id could not be read. Given an @earlier reading, which
 * may be in the same place, it also leaves out the groups whose counts are out of date.
 */
bool cspmu__table_read(const struct table_access *table, uint64_t *reading,
		       const uint64_t *earlier);
/* Turn the reading @end into @total plus what was counted since the reading @start. */
void cspmu__table_add(const struct table_access *table, uint64_t *end, const uint64_t *start,
		      const uint64_t *total);

/*
 * These need the lock. With @insist they go on without a group that cannot be read; otherwise they
 * return false, and can be called again with new descriptors.
 */
bool cspmu__table_enter(const struct table_access *table, struct table_region *region, bool insist);
bool cspmu__table_leave(const struct table_access *table, struct table_region *region, bool insist);
/*
 * Take a process that has ended out of its regions, and mark them. It may have died with the lock.
 * False if another holds that for longer than @wait_ns.
 */
bool cspmu__table_evict(const struct table_access *table, uint32_t process, uint64_t wait_ns);

#endif
