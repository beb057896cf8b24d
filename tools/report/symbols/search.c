// SPDX-License-Identifier: GPL-2.0-only
/* Finding the very binary that was recorded, and its debug file, on this machine. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/internal.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define STORED_COPY "the recording's copy"

static const char *hex(const struct build_id *id)
{
	char text[2 * sizeof(id->bytes) + 1] = "";

	for (size_t i = 0; i < id->size; i++)
		sprintf(text + 2 * i, "%02x", id->bytes[i]);
	return intern(text);
}

static const char *root_of(const struct dso *dso)
{
	return dso->state->dsos->paths->symfs ?: "";
}

/* A recording can name any path, and opening a device or a pipe can act or hang. */
int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return -1;
	if (S_ISREG(status.st_mode))
		return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	errno = ENOEXEC;
	return -1;
}

/* Return: the file, or NULL with errno set. It is mapped, so it needs no descriptor. */
static Elf *open_file(const char *path, Elf_Kind kind)
{
	int fd = open_regular(path);
	Elf *elf;

	if (fd < 0)
		return NULL;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && (elf_kind(elf) != kind || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	errno = ENOEXEC;
	return elf;
}

static Elf *open_elf(const char *path)
{
	return open_file(path, ELF_K_ELF);
}

/* Return: the path of @leaf in the binary's folder in perf's build-id cache, or NULL. */
const char *cache_entry(const struct dso *dso, const char *leaf)
{
	const struct search_paths *paths = dso->state->dsos->paths;
	const char *id = hex(&dso->build_id), *home = getenv("HOME");
	const char *const caches[3] = {
		paths->buildid_dir,
		paths->symfs ? intern_printf("%s/.debug", paths->symfs) : NULL,
		home && !paths->buildid_dir ? intern_printf("%s/.debug", home) : NULL,
	};

	for (size_t i = 0; *id && i < ARRAY_SIZE(caches); i++) {
		const char *link, *entry;
		struct stat status;

		if (!caches[i])
			continue;
		link = intern_printf("%s/.build-id/%.2s/%s", caches[i], id, id + 2);
		if (stat(link, &status))
			continue;
		/* Before perf 4.8 the link led to the file itself. */
		entry = S_ISDIR(status.st_mode) ? intern_printf("%s/%s", link, leaf) : link;
		if (!access(entry, F_OK))
			return entry;
	}
	return NULL;
}

/* Takes over @elf. Return: whether it is the recorded binary. */
static bool accept_image(struct dso *dso, Elf *elf, const char *path)
{
	struct dso_state *state = dso->state;
	struct build_id found = { 0 };

	elf_build_id(elf, &found);
	if (!dso->build_id.size || build_ids_match(&found, &dso->build_id)) {
		state->image = elf;
		state->image_path = path;
		state->absence = NULL;
		return true;
	}
	state->absence = intern_printf("wrong build id (%s was recorded, but %s has %s)",
				       hex(&dso->build_id), path == dso->path ? "the file" : path,
				       found.size ? hex(&found) : "none");
	elf_end(elf);
	return false;
}

static bool try_image(struct dso *dso, const char *path)
{
	Elf *elf = path ? open_elf(path) : NULL;

	if (elf)
		return accept_image(dso, elf, path);
	if (path && errno != ENOENT && errno != ENOTDIR && !dso->state->absence)
		dso->state->absence =
			errno == ENOEXEC ? "not an ELF file" : intern(strerror(errno));
	if (path && errno == ENOEXEC && !dso->build_id.size && dso->kind != DSO_KERNEL &&
	    !dso->state->plain)
		dso->state->plain = open_file(path, ELF_K_NONE);
	return false;
}

/* Return: whether the recording allows @path, a file of this machine that the user did not name. */
bool may_read(struct dso *dso, const char *path)
{
	const char *doubt = doubt_file(dso, path);

	if (doubt)
		dso->state->absence = intern_printf("no build id was recorded, and %s", doubt);
	return !doubt;
}

static bool try_under_root(struct dso *dso, const char *path)
{
	if (*root_of(dso))
		return try_image(dso, intern_printf("%s/%s", root_of(dso), path + (*path == '/')));
	return may_read(dso, path) && try_image(dso, path);
}

static bool try_vmlinux(struct dso *dso)
{
	static const char *const places[][2] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const char *release = dso->state->dsos->data->env.os_release;

	for (size_t i = 0; release && i < ARRAY_SIZE(places); i++)
		if (try_under_root(dso,
				   intern_printf("%s%s%s", places[i][0], release, places[i][1])))
			return true;
	return false;
}

/* The kernel maps the same vDSO into this process, section headers included. */
static bool try_own_vdso(struct dso *dso)
{
	Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	Elf *elf;

	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64 || strcmp(dso->path, "[vdso]") ||
	    (!dso->build_id.size &&
	     (dso->state->narrow_vdso || !is_running_kernel(dso->state->dsos))))
		return false;
	elf = elf_memory((char *)header, header->e_shoff + header->e_shnum * header->e_shentsize);
	return elf && accept_image(dso, elf, "this machine's");
}

static bool try_recorded_path(struct dso *dso)
{
	const char *root = root_of(dso), *slash = strrchr(dso->path, '/');

	if (*dso->path == '[')
		return false;
	/* The folder may also be a plain collection of binaries. */
	return try_under_root(dso, dso->path) ||
	       (*root && slash && try_image(dso, intern_printf("%s%s", root, slash)));
}

static void try_copies(struct dso *dso)
{
	const struct search_paths *paths = dso->state->dsos->paths;

	for (size_t i = 0; i < paths->nr_copies && !dso->state->image; i++) {
		const struct binary_copy *copy = &paths->copies[i];

		if (dso->build_id.size && build_ids_match(&copy->build_id, &dso->build_id) &&
		    accept_image(dso, elf_memory((char *)copy->bytes, copy->size), dso->path))
			dso->state->image_is_extract = !copy->whole;
	}
}

static void try_stored_image(struct dso *dso)
{
	Elf *whole = stored_elf(dso, EXTENSION_IMAGE, true);
	Elf *elf = whole ?: stored_elf(dso, EXTENSION_IMAGE, false);

	if (elf && accept_image(dso, elf, STORED_COPY))
		dso->state->image_is_extract = !whole;
}

void search_image(struct dso *dso)
{
	struct dso_state *state = dso->state;
	const char *vmlinux = state->dsos->paths->vmlinux;
	bool kernel = dso->kind == DSO_KERNEL;

	if (kernel && vmlinux)
		try_image(dso, vmlinux);
	else if (kernel && !state->dsos->anchor_address && !*root_of(dso))
		state->absence = "the recording does not say where the kernel was loaded";
	else if (kernel)
		(void)(try_image(dso, cache_entry(dso, "elf")) || try_recorded_path(dso) ||
		       try_vmlinux(dso));
	else
		(void)(try_image(dso, cache_entry(dso, *dso->path == '[' ? "vdso" : "elf")) ||
		       try_recorded_path(dso) || try_own_vdso(dso));

	try_copies(dso);
	if (!state->image)
		try_stored_image(dso);
	if (state->image)
		return;
	if (!state->absence)
		state->absence = kernel ?
					 "no kallsyms or vmlinux of the recorded kernel was found" :
					 "not found";
	/* Programs map fonts, databases and the like, which nobody expects to have symbols. */
	if (dso->kind == DSO_FILE && !state->executable && !dso->build_id.size)
		state->absence = NULL;
}

static u32 crc32_of(Elf *elf)
{
	size_t size = 0;
	const u8 *bytes = (const u8 *)elf_rawfile(elf, &size);
	u32 table[256], crc = UINT32_MAX;

	for (u32 i = 0; i < ARRAY_SIZE(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
	}
	for (size_t i = 0; i < size; i++)
		crc = crc >> 8 ^ table[(u8)crc ^ bytes[i]];
	return ~crc;
}

/* What identifies a binary's debug file: its build id, or else the checksum in its debug link. */
struct debug_key {
	struct build_id id;
	const char *link;
	u32 crc;
};

static bool try_debug_file(struct dso *dso, const struct debug_key *key, const char *path)
{
	Elf *elf = path ? open_elf(path) : NULL;
	struct build_id found = { 0 };
	GElf_Shdr header;

	if (!elf)
		return false;
	elf_build_id(elf, &found);
	if ((elf_section(elf, ".debug_info", &header) || elf_section(elf, ".symtab", &header)) &&
	    (key->id.size ? build_ids_match(&found, &key->id) :
			    key->link && crc32_of(elf) == key->crc))
		dso->state->debug = elf;
	else
		elf_end(elf);
	return dso->state->debug;
}

static bool try_debug_link(struct dso *dso, const struct debug_key *key, const char *root,
			   const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *folder = slash ? intern_n(path, slash - path) : ".";

	return try_debug_file(dso, key, intern_printf("%s%s/%s", root, folder, key->link)) ||
	       try_debug_file(dso, key, intern_printf("%s%s/.debug/%s", root, folder, key->link)) ||
	       try_debug_file(dso, key,
			      intern_printf("%s" DEBUG_ROOT "%s/%s", root, folder, key->link));
}

static bool try_local_debug_file(struct dso *dso, const struct debug_key *key)
{
	const char *root = root_of(dso), *id = hex(&key->id);

	if (key->link && (try_debug_link(dso, key, root, dso->path) ||
			  try_debug_link(dso, key, "", dso->state->image_path)))
		return true;
	return *id &&
	       (try_debug_file(dso, key,
			       intern_printf("%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, id,
					     id + 2)) ||
		try_debug_file(dso, key,
			       intern_printf("%s" DEBUG_ROOT "%s.debug", root, dso->path)) ||
		try_debug_file(dso, key, intern_printf("%s" DEBUG_ROOT "%s", root, dso->path)) ||
		try_debug_file(dso, key, cache_entry(dso, "debug")));
}

static bool try_stored_debug_file(struct dso *dso, const struct debug_key *key,
				  enum extension_kind kind, bool whole)
{
	Elf *elf = stored_elf(dso, kind, whole);
	struct build_id found = { 0 };

	if (elf && (!elf_build_id(elf, &found) || build_ids_match(&found, &key->id)))
		dso->state->debug = elf;
	else
		elf_end(elf);
	return dso->state->debug;
}

/* The recording's whole files come first, for this machine may have only a stripped one. */
void search_debug_file(struct dso *dso)
{
	struct debug_key key = { .link = NULL };

	elf_build_id(dso->state->image, &key.id);
	key.link = dwelf_elf_gnu_debuglink(dso->state->image, &key.crc);
	(void)(try_stored_debug_file(dso, &key, EXTENSION_DEBUG_FILE, true) ||
	       try_stored_debug_file(dso, &key, EXTENSION_IMAGE, true) ||
	       try_local_debug_file(dso, &key) ||
	       try_stored_debug_file(dso, &key, EXTENSION_DEBUG_FILE, false));
}
