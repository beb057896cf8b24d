// SPDX-License-Identifier: GPL-2.0-only
/* The history of threads, and the way from an address to a map and a symbol. */
#include "machine/machine.h"

#include <sys/mman.h>

#include "common/arena.h"

/* A process has its parent's name, and then that of its program. */
#define USUAL_IDENTITIES 2

/* The threads that have had one id, the oldest first. */
struct lives {
	struct thread **threads;
	size_t count;
};

struct machine {
	/* Holds the threads and spaces: a recording of a build or a script has 100,000s. */
	struct arena arena;
	/* The last thread with each id, and all of them for an id that was used again. */
	struct table newest_by_tid, lives_by_tid;
	/* The last that was asked for: records come in runs from one thread. */
	struct thread *recent;
	struct table cgroups;
	struct map *maps;
	size_t nr_maps;
	struct table maps_by_model;
	struct space **spaces;
	size_t nr_spaces;
	struct space *kernel_space;
	/* The kernel itself, whose symbols reach beyond the text that its record maps. */
	struct map kernel;
	struct dsos *dsos;
};

static struct space *add_space(struct machine *machine)
{
	return *ARRAY_APPEND(machine->spaces, machine->nr_spaces) =
		       arena_get(&machine->arena, sizeof(struct space));
}

struct thread *machine_find_thread(const struct machine *machine, s32 tid, u64 when)
{
	struct thread *newest = table_get(&machine->newest_by_tid, tid, 0);
	const struct lives *lives;
	size_t low = 0, high;

	if (!newest || newest->born <= when)
		return newest;
	lives = table_get(&machine->lives_by_tid, tid, 0);
	for (high = lives ? lives->count : 0; low < high;) {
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

static void add_life(struct machine *machine, struct thread *newest, struct thread *thread,
		     bool forked)
{
	struct lives *lives = table_get(&machine->lives_by_tid, thread->tid, 0);

	if (!lives) {
		lives = arena_get(&machine->arena, sizeof(*lives));
		*ARRAY_APPEND(lives->threads, lives->count) = newest;
		table_put(&machine->lives_by_tid, thread->tid, 0, lives);
	}
	*ARRAY_APPEND(lives->threads, lives->count) = thread;
	if (!forked) {
		memmove(lives->threads + 1, lives->threads, (lives->count - 1) * sizeof(thread));
		lives->threads[0] = thread;
		thread->replaced = lives->threads[1]->born;
	} else {
		newest->replaced = thread->born;
	}
}

/*
 * A thread that was forked comes after all others with its id; any other, before them. @comm is
 * NULL if its name is unknown.
 */
static struct thread *add_thread(struct machine *machine, struct thread model, const char *comm,
				 bool forked)
{
	struct thread *newest = table_get(&machine->newest_by_tid, model.tid, 0);
	struct thread *thread = arena_get(&machine->arena, sizeof(*thread));

	*thread = model;
	thread->replaced = TIME_NONE;
	thread->identities = arena_get(&machine->arena, USUAL_IDENTITIES * sizeof(struct identity));
	thread->identities->comm = comm ?: intern_printf(":%d", thread->tid);
	thread->nr_identities = 1;
	thread->named = comm;
	if (newest)
		add_life(machine, newest, thread, forked);
	if (!newest || forked)
		table_put(&machine->newest_by_tid, thread->tid, 0, thread);
	return thread;
}

static void join_process(struct machine *machine, struct thread *thread, s32 pid, u64 when)
{
	thread->pid = pid;
	if (pid != -1 && pid != thread->tid)
		thread->space = machine_thread(machine, pid, pid, when)->space;
	else if (!thread->space)
		thread->space = add_space(machine);
}

struct thread *machine_thread(struct machine *machine, s32 pid, s32 tid, u64 when)
{
	struct thread *thread = machine->recent;

	if (!thread || !thread_is(thread, tid, when))
		thread = machine_find_thread(machine, tid, when);
	if (!thread)
		thread = add_thread(machine, (struct thread){ .pid = -1, .tid = tid }, NULL, false);
	if (!thread->space || (thread->pid == -1 && pid != -1))
		join_process(machine, thread, pid, when);
	return machine->recent = thread;
}

static struct identity *new_identity(struct machine *machine, struct thread *thread, u64 when)
{
	size_t count = thread->nr_identities++, size = count * sizeof(struct identity);

	if (count >= USUAL_IDENTITIES && powerof2(count))
		thread->identities =
			memcpy(arena_get(&machine->arena, 2 * size), thread->identities, size);
	thread->identities[count] = thread->identities[count - 1];
	thread->identities[count].since = when;
	return &thread->identities[count];
}

static void name_thread(struct machine *machine, struct thread *thread, const char *comm, u64 when)
{
	/* As in perf, the first name that is heard of also stands for the time before. */
	if (thread->named)
		new_identity(machine, thread, when)->comm = comm;
	else
		for (size_t i = 0; i < thread->nr_identities; i++)
			thread->identities[i].comm = comm;
	thread->named = true;
}

static void apply_fork(struct machine *machine, const struct change *change)
{
	struct thread *parent =
		machine_thread(machine, change->parent.pid, change->parent.tid, change->when);
	struct thread *child = add_thread(
		machine,
		(struct thread){ .pid = change->pid, .tid = change->tid, .born = change->when },
		parent->named ? thread_comm(parent, change->when) : NULL, true);

	if (change->pid == change->tid) {
		child->space = add_space(machine);
		/* This marks a record made up for a running process, whose own maps follow. */
		if (!(change->misc & PERF_RECORD_MISC_FORK_EXEC))
			space_fork(child->space, parent->space, change->when);
	}
	join_process(machine, child, change->pid, change->when);
}

/*
 * Each process maps the same libraries, so a file's binary is remembered by the @model of its change.
 * Only an inode without a generation can come to stand for another file.
 */
static void find_binary(struct machine *machine, const struct change *change,
			const struct change *model, struct map *map)
{
	const struct map *alike = table_get(&machine->maps_by_model, (uintptr_t)model, 0);

	if (alike) {
		map->dso = alike->dso;
		map->pgoff = alike->pgoff;
		return;
	}
	map->dso = dsos_add(machine->dsos, change, &map->pgoff);
	if (map->dso->kind == DSO_FILE && *change->name == '/' &&
	    (map->dso->build_id.size || change->map.inode.generation))
		table_put(&machine->maps_by_model, (uintptr_t)model, 0, map);
}

static void apply_map(struct machine *machine, const struct change *change,
		      const struct change *model)
{
	u8 cpumode = change->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct space *space = machine->kernel_space;
	struct map *map = &machine->maps[machine->nr_maps++];

	*map = (struct map){
		.start = change->map.start,
		.end = change->map.start + MIN(change->map.size, UINT64_MAX - change->map.start),
		.born = change->when,
		.executable = change->map.prot & PROT_EXEC,
		.shared = change->map.flags & MAP_SHARED,
	};
	if (change->map.removed) {
		space_add(space, map);
		return;
	}
	if (cpumode != PERF_RECORD_MISC_KERNEL && change->type != PERF_RECORD_KSYMBOL)
		space = machine_thread(machine, change->pid, change->tid, change->when)->space;
	find_binary(machine, change, model, map);
	if (map->dso->kind == DSO_KERNEL) {
		/* Whoever recorded it was not allowed to see the kernel's addresses. */
		if (!map->end)
			map->end = UINT64_MAX;
		machine->kernel = *map;
	}
	space_add(space, map);
}

static void apply_namespaces(struct machine *machine, const struct change *change)
{
	struct thread *thread = machine_thread(machine, change->pid, change->tid, change->when);
	struct identity *identity = new_identity(machine, thread, change->when);

	identity->cgroup_device = change->cgroup_namespace.device;
	identity->cgroup_inode = change->cgroup_namespace.inode;
}

static void apply(struct machine *machine, const struct packed_change *packed)
{
	const struct change unpacked = change_unpack(packed), *change = &unpacked;

	switch (change->type) {
	case PERF_RECORD_COMM:
		name_thread(machine,
			    machine_thread(machine, change->pid, change->tid, change->when),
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
		apply_map(machine, change, packed->model);
	}
}

struct machine *machine_new(const struct perfdata *data, const struct search_paths *paths)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));

	machine->dsos = dsos_new(data, paths);
	machine->kernel_space = add_space(machine);
	machine->maps = xcalloc(data->nr_changes, sizeof(*machine->maps));
	name_thread(machine, machine_thread(machine, 0, 0, 0), intern("swapper"), 0);
	for (size_t i = 0; i < data->nr_changes; i++)
		apply(machine, &data->changes[i]);
	table_clear(&machine->maps_by_model, NULL);
	for (size_t i = 0; i < machine->nr_spaces; i++)
		space_index(machine->spaces[i]);
	return machine;
}

static void free_lives(void *value)
{
	struct lives *lives = value;

	free(lives->threads);
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	table_clear(&machine->lives_by_tid, free_lives);
	table_clear(&machine->newest_by_tid, NULL);
	table_clear(&machine->cgroups, NULL);
	for (size_t i = 0; i < machine->nr_spaces; i++)
		space_clear(machine->spaces[i]);
	free(machine->spaces);
	free(machine->maps);
	arena_clear(&machine->arena);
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

const struct map *machine_epoch(const struct machine *machine, const struct thread *thread,
				u64 when)
{
	return space_latest(thread ? thread->space : machine->kernel_space, when);
}

void machine_add_symbol(const struct machine *machine, struct location *location)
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
