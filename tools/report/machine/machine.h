/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorded machine's threads and maps, with their whole history. Every question names a moment
 * (&struct sample.when, or TIME_NONE for the end), so samples and trace can be resolved in any
 * order, wherever the maps lie in the file, and nothing needs to be queued and sorted.
 *
 * Functions that take a const machine are thread-safe while no other function runs.
 */
#ifndef REPORT_MACHINE_H
#define REPORT_MACHINE_H

#include "symbols/dso.h"

struct machine;
struct space;

/* Addresses from @start up to @end show @dso from the offset @pgoff on, since the moment @born. */
struct map {
	u64 start, end, pgoff;
	u64 born;
	struct dso *dso;
	bool executable, shared;
};

static inline u64 map_offset(const struct map *map, u64 address)
{
	return address - map->start + map->pgoff;
}

/* What a thread is called, and which cgroup namespace it is in, from the moment @since on. */
struct identity {
	u64 since;
	const char *comm;
	u64 cgroup_device, cgroup_inode;
};

/* One life of a thread id. Only @pid and @tid are public. */
struct thread {
	s32 pid, tid;
	u64 born;
	struct identity *identities;
	size_t nr_identities;
	bool named;
	struct space *space;
};

/**
 * struct location - a resolved address
 * @address: as sampled
 * @offset: its place in the map's binary, or @address without a map
 * @map: or NULL
 * @symbol: or NULL
 * @level: perf's mark: '.' user, 'k' kernel, 'g' guest kernel, 'u' guest user, 'H' other
 */
struct location {
	u64 address, offset;
	const struct map *map;
	struct symbol *symbol;
	char level;
};

/* For an address whose privilege level is unknown, such as a branch's: user, then kernel. */
#define CPUMODE_ANY 0xff

/* Builds the history from @data, which must outlive the machine, as must @paths. */
struct machine *machine_new(const struct perfdata *data, const struct search_paths *paths);
void machine_free(struct machine *machine);

/* Return: the thread that had the id @tid at the moment @when, or NULL if none is known. */
struct thread *machine_find_thread(const struct machine *machine, s32 tid, u64 when);

/* The same, but an unknown thread is made, with the name ":TID". @pid may be -1. */
struct thread *machine_thread(struct machine *machine, s32 pid, s32 tid, u64 when);

/* Hints that fetch into the CPU's cache what a search for the thread, or for its maps, reads. */
void machine_prefetch_thread(const struct machine *machine, s32 tid);
void thread_prefetch_maps(const struct thread *thread);

const struct identity *thread_identity(const struct thread *thread, u64 when);

static inline const char *thread_comm(const struct thread *thread, u64 when)
{
	return thread_identity(thread, when)->comm;
}

/* Return: the map that held @address at the moment @when, or NULL. @thread may be NULL. */
const struct map *machine_map(const struct machine *machine, const struct thread *thread,
			      u8 cpumode, u64 address, u64 when);

/* Fills in @location, with its symbol; this reads the binary if it is the first use. */
void machine_locate(struct machine *machine, const struct thread *thread, u8 cpumode, u64 address,
		    u64 when, struct location *location);

/* The same without the symbol, so that no binary is read. */
void machine_locate_map(const struct machine *machine, const struct thread *thread, u8 cpumode,
			u64 address, u64 when, struct location *location);

/* Completes what machine_locate_map() began. */
void machine_add_symbol(struct machine *machine, struct location *location);

/*
 * Finds the binary whose static data holds @address, even where no file is mapped, as in most of
 * .bss or in a recording without data maps. Return: the binary, with its @offset, or NULL.
 */
struct dso *machine_static_data(struct machine *machine, const struct thread *thread, u64 address,
				u64 when, u64 *offset);

/* Return: every binary that was mapped. Those with a &struct dso.problem are the missing ones. */
struct dso *const *machine_dsos(const struct machine *machine, size_t *count);

/* Return: the path of a cgroup, or NULL. */
const char *machine_cgroup(const struct machine *machine, u64 id);

#endif
