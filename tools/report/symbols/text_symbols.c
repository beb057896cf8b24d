// SPDX-License-Identifier: GPL-2.0-only
/* Symbols from text files: the kernel's kallsyms, and the maps that JIT compilers write. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "common/message.h"
#include "symbols/internal.h"

#define BLANKS " \t\r"
#define SMALLEST_PAGE 4096

/* Return: all of a text file, or NULL with errno set. */
static char *read_text(FILE *file)
{
	size_t capacity = 0;
	char *text = NULL;

	if (!file)
		return NULL;
	if (getdelim(&text, &capacity, '\0', file) < 0) {
		free(text);
		text = xstrdup("");
	}
	fclose(file);
	return text;
}

static char *read_regular(const char *path)
{
	int fd = open_regular(path);

	return fd < 0 ? NULL : read_text(fdopen(fd, "r"));
}

/* An editor may have put a byte order mark in front. */
static char *first_line(char *text)
{
	return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3;
}

/* Return: the list at @path, unless it is missing or its reader was shown only zeroes. */
static char *read_kallsyms(const char *path)
{
	char *text = path ? read_regular(path) : NULL;

	for (const char *line = text; line; line = strchr(line + 1, '\n'))
		if (strtoull(line, NULL, 16))
			return text;
	free(text);
	return NULL;
}

enum list_source {
	/* The user named it, or the recording brought it. */
	LIST_GIVEN,
	LIST_RUNNING,
	LIST_CACHED,
};

static char *find_kallsyms(const struct dsos *dsos, enum list_source *source)
{
	const struct search_paths *paths = dsos->paths;
	char *text = NULL;

	*source = LIST_GIVEN;
	if (paths->kallsyms) {
		text = read_text(fopen(paths->kallsyms, "re"));
		if (!text)
			warning("cannot read %s: %s", paths->kallsyms, strerror(errno));
		return text;
	}
	text = read_kallsyms(intern_printf("%s/kcore_dir/kallsyms", dsos->data->path));
	if (!text && paths->symfs)
		text = read_kallsyms(intern_printf("%s/proc/kallsyms", paths->symfs));
	if (text)
		return text;
	text = is_running_kernel(dsos) ? read_kallsyms("/proc/kallsyms") : NULL;
	*source = text ? LIST_RUNNING : LIST_CACHED;
	return text ?: read_kallsyms(cache_entry(dsos->kernel, "kallsyms"));
}

/* One line: "ffff800080010000 T name", and for a module's symbol then "[module]". */
static void add_kallsyms_line(struct dsos *dsos, char *line, u64 *anchor)
{
	u64 address = strtoull(line, &line, 16);
	char *rest, *type = strtok_r(line, BLANKS, &rest);
	char *name = type ? strtok_r(NULL, BLANKS, &rest) : NULL;
	char *module = name ? strtok_r(NULL, BLANKS, &rest) : NULL;
	struct dso *dso = dsos->kernel;
	u8 binding;

	if (!name || !address)
		return;
	if (!module && !strcmp(name, dsos->anchor))
		*anchor = address;
	if (!strchr("TtWwDdBb", *type) || *name == '$' || !strncmp(name, ".L", 2))
		return;
	if (module)
		dso = table_get(&dsos->modules, (uintptr_t)intern(module), 0);
	if (!dso || dso->state->symbols_read)
		return;
	if (strchr("Tt", *type) && (!dso->state->listed_base || address < dso->state->listed_base))
		dso->state->listed_base = address;
	if (address < dso->state->base)
		return;
	binding = *type == 'W' ? STB_WEAK : isupper(*type) ? STB_GLOBAL : STB_LOCAL;
	symtab_add(&dso->state->symtab, address - dso->state->base, 0, name,
		   strchr("TtWw", *type) ? STT_FUNC : STT_OBJECT, binding);
}

/* The list is from another boot, and the kernel has moved as a whole. */
static void displace(struct dsos *dsos, u64 distance)
{
	struct symtab *symtab = &dsos->kernel->state->symtab;

	for (size_t i = 0; i < symtab->nr_candidates; i++) {
		symtab->candidates[i].start += distance;
		symtab->candidates[i].end += distance;
	}
}

/* A module gets a new place each time that it is loaded, and has a build id of its own. */
static bool lists_module(const struct dso *dso, enum list_source source)
{
	if (source == LIST_RUNNING)
		return is_loaded_module(dso);
	if (dso->state->listed_base < dso->state->base)
		return false;
	/* perf caches one list for a kernel, from whichever boot came first. */
	return source == LIST_GIVEN || dso->state->listed_base - dso->state->base < SMALLEST_PAGE;
}

/* Adds the candidates of the kernel and of every module. */
void kallsyms_read(struct dsos *dsos)
{
	enum list_source source;
	bool anchored, moved;
	u64 anchor = 0;

	if (dsos->kallsyms_read || !dsos->kernel)
		return;
	dsos->kallsyms_read = true;
	dsos->kallsyms = find_kallsyms(dsos, &source);
	if (!dsos->kallsyms)
		return;
	for (char *rest = first_line(dsos->kallsyms); rest;)
		add_kallsyms_line(dsos, strsep(&rest, "\n"), &anchor);
	anchored = anchor && dsos->anchor_address;
	moved = anchored && anchor != dsos->anchor_address;
	if (moved)
		displace(dsos, dsos->anchor_address - anchor);
	/* Each boot puts the kernel somewhere else, and nothing tells how far that is from here. */
	if (!anchored && source != LIST_GIVEN && !dsos->kernel->state->symbols_read &&
	    !(source == LIST_RUNNING && is_recorded_boot(dsos)))
		symtab_clear(&dsos->kernel->state->symtab);
	for (size_t i = 0; i < dsos->count; i++) {
		struct dso *dso = dsos->list[i];

		if (dso->kind == DSO_MODULE && !dso->state->symbols_read &&
		    (moved || !lists_module(dso, source)))
			symtab_clear(&dso->state->symtab);
	}
}

/* Each line is "START SIZE name", with hexadecimal numbers. */
void jit_read_symbols(struct dso *dso)
{
	const char *root = dso->state->dsos->paths->symfs;
	char *text = NULL;

	if (root || may_read(dso, dso->path))
		text = read_regular(intern_printf("%s%s", root ?: "", dso->path));
	for (char *rest = text ? first_line(text) : NULL; rest;) {
		char *line = strsep(&rest, "\n");
		u64 start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);

		line += strspn(line, BLANKS);
		if (size && *line)
			symtab_add(&dso->state->symtab, start, size,
				   intern_n(line, strcspn(line, "\r")), STT_FUNC, STB_GLOBAL);
	}
	free(text);
}
