// SPDX-License-Identifier: GPL-2.0-only
/* The set of binaries: what kind each mapped name is, and what perf calls it. */
#include <sys/mman.h>

#include "symbols/internal.h"

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

/* Return: where ".ko", ".ko.xz" or the like starts in @name, or NULL. */
static const char *module_suffix(const char *name)
{
	const char *suffix = strstr(name, ".ko");

	return suffix && (!suffix[3] || suffix[3] == '.') ? suffix : NULL;
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]", as in kallsyms. */
static const char *module_name(const char *path)
{
	const char *name = base_name(path), *suffix = module_suffix(name);
	char *text;

	if (!suffix)
		return intern(name);
	text = xasprintf("[%.*s]", (int)(suffix - name), name);
	for (char *dash = text; (dash = strchr(dash, '-'));)
		*dash = '_';
	name = intern(text);
	free(text);
	return name;
}

/* Old files pad every id to 20 bytes, and simpleperf writes zeroes for none. */
static struct build_id trimmed(struct build_id id)
{
	static const u8 zeroes[sizeof(id.bytes)], sizes[] = { 0, 8, 16 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (id.size > sizes[i] && !memcmp(id.bytes + sizes[i], zeroes, id.size - sizes[i]))
			id.size = sizes[i];
	return id;
}

static struct dso *dso_new(struct dsos *dsos, enum dso_kind kind, const char *path,
			   const char *name)
{
	struct dso *dso = xcalloc(1, sizeof(*dso));

	*dso = (struct dso){ .path = path, .name = intern(name), .kind = kind };
	dso->state = xcalloc(1, sizeof(*dso->state));
	dso->state->dsos = dsos;
	*ARRAY_APPEND(dsos->list, dsos->count) = dso;
	return dso;
}

static u64 inode_key(const struct inode *inode)
{
	return hash_mix(hash_mix(inode->generation, inode->number), inode->minor);
}

/* A map from the file's start would be that of a library that is loaded anew. */
static bool may_have_late_id(const struct change *change)
{
	return change->type == PERF_RECORD_MMAP2 && !(change->map.prot & PROT_EXEC) &&
	       change->map.build_id.size && change->map.pgoff;
}

/*
 * The kernel gives a build id only if that page of the file is in memory. So the code of a program's
 * first run may have just an inode, and the id comes a moment later, with the program's data.
 */
static void learn_late_ids(struct dsos *dsos)
{
	const struct packed_change *changes = dsos->data->changes;
	size_t count = dsos->data->nr_changes;
	struct table code = { 0 };

	/* Most recordings have no maps of data with an id. */
	while (count && !may_have_late_id(changes[count - 1].model))
		count--;
	for (size_t i = 0; i < count; i++) {
		const struct change *change = changes[i].model, *earlier;
		u64 path = (uintptr_t)change->name;

		if (change->type != PERF_RECORD_MMAP2)
			continue;
		earlier = table_get(&code, path, changes[i].pid);
		if (change->map.prot & PROT_EXEC)
			table_put(&code, path, changes[i].pid, (void *)change);
		else if (earlier && earlier->map.inode.number && may_have_late_id(change))
			table_put(&dsos->late_ids, path, inode_key(&earlier->map.inode),
				  (void *)&change->map.build_id);
	}
	table_clear(&code, NULL);
}

static struct build_id recorded_id(const struct dsos *dsos, const char *path,
				   const struct change *change)
{
	const struct build_id *id = &change->map.build_id,
			      *other = table_get(&dsos->late_ids, (uintptr_t)path,
						 inode_key(&change->map.inode));

	if (!other)
		other = table_get(&dsos->build_ids, (uintptr_t)path, 0);
	return trimmed(!id->size && other ? *other : *id);
}

static struct dso *find_or_add(struct dsos *dsos, enum dso_kind kind, const char *path,
			       const char *name, const struct change *change)
{
	struct build_id id = recorded_id(dsos, path, change);
	bool narrow_vdso =
		!id.size && starts_with(path, "[vdso") && change->map.start <= UINT32_MAX;
	struct inode inode = { 0 };
	struct dso *dso;
	u64 digest;

	if (kind == DSO_FILE && !id.size)
		inode = change->map.inode;
	digest = hash_mix(kind << 1 | narrow_vdso, inode.number);
	for (size_t i = 0; i < id.size; i++)
		digest = hash_mix(digest, id.bytes[i]);
	dso = table_get(&dsos->by_file, (uintptr_t)path, digest);
	/* A program that was built again during the recording often gets the same inode number. */
	if (!dso || (inode.generation && dso->state->inode.generation &&
		     inode.generation != dso->state->inode.generation)) {
		dso = dso_new(dsos, kind, path, name);
		dso->build_id = id;
		dso->state->first_mapped = change->when;
		dso->state->narrow_vdso = narrow_vdso;
		table_put(&dsos->by_file, (uintptr_t)path, digest, dso);
	}
	/* The maps that a recorder lists at its start have no generation. */
	if (!dso->state->inode.generation)
		dso->state->inode = inode;
	return dso;
}

static struct dso *add_kernel(struct dsos *dsos, const struct change *change)
{
	const struct environment *env = &dsos->data->env;
	const char *path = intern(KERNEL_NAME);

	for (size_t i = 0; i < env->nr_build_ids; i++)
		if (env->build_ids[i].kernel &&
		    strstr(base_name(env->build_ids[i].path), "vmlinux"))
			path = env->build_ids[i].path;
	dsos->kernel = find_or_add(dsos, DSO_KERNEL, path,
				   *path == '[' ? KERNEL_NAME : "[kernel.vmlinux]", change);
	/* The anchor's name follows the kernel's. */
	dsos->anchor = change->name + strlen(KERNEL_NAME);
	dsos->anchor_address = change->map.pgoff;
	return dsos->kernel;
}

static struct dso *add_module(struct dsos *dsos, const struct change *change)
{
	struct dso *dso =
		find_or_add(dsos, DSO_MODULE, change->name, module_name(change->name), change);

	dso->state->base = change->map.start;
	table_put(&dsos->modules, (uintptr_t)dso->name, 0, dso);
	return dso;
}

/* Code that the kernel made, such as a BPF program, is a binary with one symbol. */
static struct dso *add_kernel_symbol(struct dsos *dsos, const struct change *change)
{
	struct dso *dso = dso_new(dsos, DSO_MEMORY, change->name, change->name);

	symtab_add(&dso->state->symtab, 0, change->map.size, change->name, STT_FUNC, STB_GLOBAL);
	return dso;
}

static bool is_anonymous(const struct change *change)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "[anon:", "[stack", "[heap]", "/SYSV",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(change->name, prefixes[i]))
			return true;
	return change->map.flags & MAP_HUGETLB;
}

static struct dso *add_user(struct dsos *dsos, const struct change *change, u64 *pgoff)
{
	const char *path = change->name, *name = base_name(path);
	bool executable = change->map.prot & PROT_EXEC;
	enum dso_kind kind = DSO_FILE;
	struct dso *dso;

	if (is_anonymous(change)) {
		*pgoff = change->map.start;
		kind = executable ? DSO_JIT : DSO_MEMORY;
	} else if (*path == '[') {
		kind = starts_with(path, "[vdso") ? DSO_FILE : DSO_MEMORY;
	} else {
		*pgoff = change->map.pgoff;
	}
	if (kind == DSO_JIT) {
		path = intern_printf("/tmp/perf-%d.map", change->pid);
		name = intern_printf("[JIT] tid %d", change->pid);
	}
	dso = find_or_add(dsos, kind, path, name, change);
	dso->state->executable |= executable;
	return dso;
}

struct dso *dsos_add(struct dsos *dsos, const struct change *change, u64 *pgoff)
{
	*pgoff = 0;
	if (change->type == PERF_RECORD_KSYMBOL)
		return add_kernel_symbol(dsos, change);
	if ((change->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
		return add_user(dsos, change, pgoff);
	if (starts_with(change->name, KERNEL_NAME)) {
		*pgoff = change->map.start;
		return add_kernel(dsos, change);
	}
	if (*change->name == '/' || *change->name == '[')
		return add_module(dsos, change);
	/* Another view of the kernel's text, such as x86's entry trampolines. */
	*pgoff = change->map.pgoff;
	return dsos->kernel ?: dso_new(dsos, DSO_MEMORY, change->name, change->name);
}

struct dso *const *dsos_list(const struct dsos *dsos, size_t *count)
{
	*count = dsos->count;
	return dsos->list;
}

struct dsos *dsos_new(const struct perfdata *data, const struct search_paths *paths)
{
	struct dsos *dsos = xcalloc(1, sizeof(*dsos));

	elf_version(EV_CURRENT);
	dsos->data = data;
	dsos->paths = paths;
	learn_late_ids(dsos);
	for (size_t i = 0; i < data->env.nr_build_ids; i++) {
		static struct build_id ambiguous;
		struct file_build_id *entry = &data->env.build_ids[i];
		struct build_id *other = table_get(&dsos->build_ids, (uintptr_t)entry->path, 0);

		/* Containers have their own files at one path, and the list does not say whose is which. */
		table_put(&dsos->build_ids, (uintptr_t)entry->path, 0,
			  other && !build_ids_match(other, &entry->id) ? &ambiguous : &entry->id);
	}
	return dsos;
}

void dsos_free(struct dsos *dsos)
{
	for (size_t i = 0; i < dsos->count; i++) {
		struct dso_state *state = dsos->list[i]->state;

		debug_info_free(state->debug_info);
		dwarf_cfi_end(state->eh_frame);
		symtab_clear(&state->symtab);
		elf_end(state->image);
		elf_end(state->plain);
		elf_end(state->debug);
		free(state->segments);
		free(state);
		free(dsos->list[i]);
	}
	table_clear(&dsos->by_file, NULL);
	table_clear(&dsos->build_ids, NULL);
	table_clear(&dsos->late_ids, NULL);
	table_clear(&dsos->modules, NULL);
	store_free(dsos->store);
	free(dsos->kallsyms);
	free(dsos->list);
	free(dsos);
}
