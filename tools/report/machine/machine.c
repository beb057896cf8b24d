// SPDX-License-Identifier: GPL-2.0-only
/* The history of threads, and the way from an address to a map and a symbol. */
#include <sys/mman.h>

#include "machine/space.h"

/* The threads that have had one id, the oldest first. */
struct lives {
	struct thread **threads;
	size_t count;
};

struct machine {
	struct table lives_by_tid;
	/* The last of each, which is nearly always the one, a cache miss closer. */
	struct table newest_by_tid;
	struct table cgroups;
	struct space **spaces;
	size_t nr_spaces;
	struct space *kernel_space;
	/* The kernel itself, whose symbols reach beyond the text that its record maps. */
	struct map kernel;
	struct dsos *dsos;
};

static struct space *add_space(struct machine *machine, const struct space *parent, u64 when)
{
	return *ARRAY_APPEND(machine->spaces, machine->nr_spaces) = space_new(parent, when);
}

struct thread *machine_find_thread(const struct machine *machine, s32 tid, u64 when)
{
	struct thread *newest = table_get(&machine->newest_by_tid, tid, 0);
	const struct lives *lives;
	size_t low = 0, high;

	if (!newest || newest->born <= when)
		return newest;
	lives = table_get(&machine->lives_by_tid, tid, 0);
	for (high = lives->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (lives->threads[middle]->born <= when)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? lives->threads[low - 1] : NULL;
}

void machine_prefetch_thread(const struct machine *machine, s32 tid)
{
	__builtin_prefetch(table_get(&machine->newest_by_tid, tid, 0));
}

void thread_prefetch_maps(const struct thread *thread)
{
	space_prefetch(thread->space);
}

/* A thread that was forked comes after all others with its id; any other, before them. */
static struct thread *add_thread(struct machine *machine, s32 pid, s32 tid, u64 born, bool forked)
{
	struct lives *lives = table_get(&machine->lives_by_tid, tid, 0);
	struct thread *thread = xcalloc(1, sizeof(*thread));

	*thread = (struct thread){ .pid = pid, .tid = tid, .born = born };
	ARRAY_APPEND(thread->identities, thread->nr_identities)->comm = intern_printf(":%d", tid);
	if (!lives) {
		lives = xcalloc(1, sizeof(*lives));
		table_put(&machine->lives_by_tid, tid, 0, lives);
	}
	*ARRAY_APPEND(lives->threads, lives->count) = thread;
	if (!forked) {
		memmove(lives->threads + 1, lives->threads, (lives->count - 1) * sizeof(thread));
		lives->threads[0] = thread;
	}
	table_put(&machine->newest_by_tid, tid, 0, lives->threads[lives->count - 1]);
	return thread;
}

static void join_process(struct machine *machine, struct thread *thread, s32 pid, u64 when)
{
	thread->pid = pid;
	if (pid != -1 && pid != thread->tid)
		thread->space = machine_thread(machine, pid, pid, when)->space;
	else if (!thread->space)
		thread->space = add_space(machine, NULL, 0);
}

struct thread *machine_thread(struct machine *machine, s32 pid, s32 tid, u64 when)
{
	struct thread *thread = machine_find_thread(machine, tid, when);

	if (thread && (thread->pid != -1 || pid == -1))
		return thread;
	if (!thread)
		thread = add_thread(machine, pid, tid, 0, false);
	join_process(machine, thread, pid, when);
	return thread;
}

const struct identity *thread_identity(const struct thread *thread, u64 when)
{
	const struct identity *low = thread->identities;

	for (size_t count = thread->nr_identities; count > 1; count -= count / 2)
		low = low[count / 2].since <= when ? low + count / 2 : low;
	return low;
}

static struct identity *new_identity(struct thread *thread, u64 when)
{
	struct identity *identity = ARRAY_APPEND(thread->identities, thread->nr_identities);

	*identity = identity[-1];
	identity->since = when;
	return identity;
}

static void name_thread(struct thread *thread, const char *comm, u64 when)
{
	/* As in perf, the first name that is heard of also stands for the time before. */
	if (thread->named)
		new_identity(thread, when)->comm = comm;
	else
		for (size_t i = 0; i < thread->nr_identities; i++)
			thread->identities[i].comm = comm;
	thread->named = true;
}

static void apply_fork(struct machine *machine, const struct change *change)
{
	struct thread *parent =
		machine_thread(machine, change->parent.pid, change->parent.tid, change->when);
	struct thread *child = add_thread(machine, change->pid, change->tid, change->when, true);
	/* This marks a record made up for a running process, whose own maps follow. */
	bool inherits = !(change->misc & PERF_RECORD_MISC_FORK_EXEC);

	if (parent->named)
		name_thread(child, thread_comm(parent, change->when), change->when);
	if (change->pid == change->tid)
		child->space = add_space(machine, inherits ? parent->space : NULL, change->when);
	join_process(machine, child, change->pid, change->when);
}

static void apply_map(struct machine *machine, const struct change *change)
{
	u8 cpumode = change->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct space *space = machine->kernel_space;
	struct map map = {
		.start = change->map.start,
		.end = change->map.start + MIN(change->map.size, UINT64_MAX - change->map.start),
		.born = change->when,
		.executable = change->map.prot & PROT_EXEC,
		.shared = change->map.flags & MAP_SHARED,
	};

	if (change->map.removed) {
		space_add(space, &map);
		return;
	}
	if (cpumode != PERF_RECORD_MISC_KERNEL && change->type != PERF_RECORD_KSYMBOL)
		space = machine_thread(machine, change->pid, change->tid, change->when)->space;
	map.dso = dsos_add(machine->dsos, change, &map.pgoff);
	if (map.dso->kind == DSO_KERNEL) {
		/* Whoever recorded it was not allowed to see the kernel's addresses. */
		if (!map.end)
			map.end = UINT64_MAX;
		machine->kernel = map;
	}
	space_add(space, &map);
}

static void apply_namespaces(struct machine *machine, const struct change *change)
{
	struct thread *thread = machine_thread(machine, change->pid, change->tid, change->when);
	struct identity *identity = new_identity(thread, change->when);

	identity->cgroup_device = change->cgroup_namespace.device;
	identity->cgroup_inode = change->cgroup_namespace.inode;
}

static void apply(struct machine *machine, const struct change *change)
{
	switch (change->type) {
	case PERF_RECORD_COMM:
		name_thread(machine_thread(machine, change->pid, change->tid, change->when),
			    change->name, change->when);
		break;
	case PERF_RECORD_FORK:
		apply_fork(machine, change);
		break;
	case PERF_RECORD_NAMESPACES:
		apply_namespaces(machine, change);
		break;
	case PERF_RECORD_CGROUP:
		table_put(&machine->cgroups, change->cgroup_id, 0, (void *)change->name);
		break;
	default:
		apply_map(machine, change);
	}
}

struct machine *machine_new(const struct perfdata *data, const struct search_paths *paths)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));

	machine->dsos = dsos_new(data, paths);
	machine->kernel_space = add_space(machine, NULL, 0);
	name_thread(machine_thread(machine, 0, 0, 0), intern("swapper"), 0);
	for (size_t i = 0; i < data->nr_changes; i++)
		apply(machine, &data->changes[i]);
	for (size_t i = 0; i < machine->nr_spaces; i++)
		space_index(machine->spaces[i]);
	return machine;
}

static void free_lives(void *value)
{
	struct lives *lives = value;

	for (size_t i = 0; i < lives->count; i++) {
		free(lives->threads[i]->identities);
		free(lives->threads[i]);
	}
	free(lives->threads);
	free(lives);
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	table_clear(&machine->lives_by_tid, free_lives);
	table_clear(&machine->newest_by_tid, NULL);
	table_clear(&machine->cgroups, NULL);
	for (size_t i = 0; i < machine->nr_spaces; i++)
		space_free(machine->spaces[i]);
	free(machine->spaces);
	dsos_free(machine->dsos);
	free(machine);
}

void machine_locate_map(const struct machine *machine, const struct thread *thread, u8 cpumode,
			u64 address, u64 when, struct location *location)
{
	const struct map *map = NULL;
	char level = 'H';

	if (cpumode == PERF_RECORD_MISC_USER || cpumode == CPUMODE_ANY) {
		map = thread ? space_find(thread->space, address, when) : NULL;
		level = '.';
	}
	if (cpumode == PERF_RECORD_MISC_KERNEL || (cpumode == CPUMODE_ANY && !map)) {
		map = space_find(machine->kernel_space, address, when);
		level = cpumode == CPUMODE_ANY && !map && (s64)address >= 0 ? '.' : 'k';
	}
	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		level = 'g';
	if (cpumode == PERF_RECORD_MISC_GUEST_USER)
		level = 'u';
	*location = (struct location){
		.address = address,
		.offset = map ? map_offset(map, address) : address,
		.map = map,
		.level = level,
	};
}

const struct map *machine_map(const struct machine *machine, const struct thread *thread,
			      u8 cpumode, u64 address, u64 when)
{
	struct location location;

	machine_locate_map(machine, thread, cpumode, address, when, &location);
	return location.map;
}

void machine_add_symbol(struct machine *machine, struct location *location)
{
	u64 address = location->address;

	if (location->map) {
		location->symbol = dso_symbol(location->map->dso, location->offset);
	} else if (location->level == 'k' && machine->kernel.dso &&
		   address >= machine->kernel.end) {
		location->symbol = dso_symbol(machine->kernel.dso, address);
		location->map = location->symbol ? &machine->kernel : NULL;
	}
}

void machine_locate(struct machine *machine, const struct thread *thread, u8 cpumode, u64 address,
		    u64 when, struct location *location)
{
	machine_locate_map(machine, thread, cpumode, address, when, location);
	machine_add_symbol(machine, location);
}

struct dso *machine_static_data(struct machine *machine, const struct thread *thread, u64 address,
				u64 when, u64 *offset)
{
	const struct map *map = space_find(thread->space, address, when);

	if (map && map->dso->kind == DSO_FILE) {
		*offset = map_offset(map, address);
		return map->dso;
	}
	if (!map && machine->kernel.start && address >= machine->kernel.start) {
		*offset = address;
		return machine->kernel.dso;
	}
	map = space_code_below(thread->space, address, when);
	if (map && dso_offset_after(map->dso, map->pgoff, map_offset(map, map->end),
				    address - map->start, offset))
		return map->dso;
	return NULL;
}

struct dso *const *machine_dsos(const struct machine *machine, size_t *count)
{
	return dsos_list(machine->dsos, count);
}

const char *machine_cgroup(const struct machine *machine, u64 id)
{
	return table_get(&machine->cgroups, id, 0);
}
