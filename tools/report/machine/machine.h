/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorded machine's threads and maps, with their whole history. Every question names a moment
 * (&struct sample.when, or TIME_NONE for the end), so samples and trace can be resolved in any
 * order, wherever the maps lie in the file, and nothing needs to be queued and sorted.
 *
 * Functions that take a const machine are thread-safe while no other function runs.
 */
#ifndef REPORT_MACHINE_MACHINE_H
#define REPORT_MACHINE_MACHINE_H

#include "machine/space.h"

struct machine;

/* What a thread is called, and which cgroup namespace it is in, from the moment @since on. */
struct identity {
	u64 since;
	const char *comm;
	u64 cgroup_device, cgroup_inode;
};

/* One life of a thread id. Only @pid and @tid are public. */
struct thread {
	s32 pid, tid;
	/* When it began, and when the next thread with its id did. */
	u64 born, replaced;
	struct identity *identities;
	u32 nr_identities;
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

/* Return: whether the map may yet be found: only its symbols tell how far the kernel reaches. */
static inline bool location_needs_symbol(const struct location *location)
{
	return !location->map && location->level == 'k';
}

/* For an address whose privilege level is unknown, such as a branch's: user, then kernel. */
#define CPUMODE_ANY 0xff

/* Builds the history from @data, which must outlive the machine, as must @paths. */
struct machine *machine_new(const struct perfdata *data, const struct search_paths *paths);
void machine_free(struct machine *machine);

/* Return: the thread that had the id @tid at the moment @when, or NULL if none is known. */
struct thread *machine_find_thread(const struct machine *machine, s32 tid, u64 when);

/* The same, but an unknown thread is made, with the name ":TID". @pid may be -1. */
struct thread *machine_thread(struct machine *machine, s32 pid, s32 tid, u64 when);

/* Fetches into the CPU's cache what a search for the thread reads. */
void machine_prefetch_thread(const struct machine *machine, s32 tid);

/* Return: whether @thread is the one that had the id @tid at the moment @when. */
static inline bool thread_is(const struct thread *thread, s32 tid, u64 when)
{
	return thread->tid == tid && when >= thread->born && when < thread->replaced;
}

static inline const struct identity *thread_identity(const struct thread *thread, u64 when)
{
	const struct identity *low = thread->identities;

	for (size_t count = thread->nr_identities; count > 1; count -= count / 2)
		low = low[count / 2].since <= when ? low + count / 2 : low;
	return low;
}

static inline const char *thread_comm(const struct thread *thread, u64 when)
{
	return thread_identity(thread, when)->comm;
}

/* Return: the map that held @address at the moment @when, or NULL. @thread may be NULL. */
const struct map *machine_map(const struct machine *machine, const struct thread *thread,
			      u8 cpumode, u64 address, u64 when);

/*
 * Return: a value that is the same wherever the maps are, to remember look-ups by. It is for the
 * maps of @thread at the moment @when, or for the kernel's if @thread is NULL.
 */
const struct map *machine_epoch(const struct machine *machine, const struct thread *thread,
				u64 when);

/* Fills in @location, with its symbol; this reads the binary if it is the first use. */
void machine_locate(struct machine *machine, const struct thread *thread, u8 cpumode, u64 address,
		    u64 when, struct location *location);

/* The same without the symbol, so that no binary is read. */
void machine_locate_map(const struct machine *machine, const struct thread *thread, u8 cpumode,
			u64 address, u64 when, struct location *location);

/* Completes what machine_locate_map() began. */
void machine_add_symbol(const struct machine *machine, struct location *location);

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
