// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a symbol is called. C++ and Rust names are shown without parameters, as in perf, except
 * where a binary has several overloads of one function, which only their parameters tell apart.
 */
/* Debian has this header in a folder, and RHEL does not. */
#if __has_include("libiberty/demangle.h")
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "symbols/internal.h"

#define NAME_LIMIT 16384
#define STUB_SUFFIX "@plt"

struct name {
	char text[NAME_LIMIT];
	size_t length;
};

static void append(const char *piece, size_t length, void *context)
{
	struct name *name = context;

	length = MIN(length, sizeof(name->text) - name->length);
	memcpy(name->text + name->length, piece, length);
	name->length += length;
}

/*
 * Return: whether @raw is mangled, and @name has been filled in. Only libiberty's callback entry
 * points are used, because the others would bring in its own xcalloc().
 */
static bool demangle_into(struct name *name, const char *raw, int options)
{
	const char *stub = strstr(raw, STUB_SUFFIX);
	size_t length = stub ? (size_t)(stub - raw) : strlen(raw);
	char bare[NAME_LIMIT];

	if (*raw != '_' || length >= sizeof(bare))
		return false;
	*(char *)mempcpy(bare, raw, length) = '\0';
	/* Rust goes first, because its older names are also valid in C++. */
	name->length = 0;
	if (!rust_demangle_callback(bare, DMGL_NO_OPTS, append, name)) {
		/* A version, or the mark of a compiler's clone such as ".cold", is left out. */
		bare[strcspn(bare, ".@")] = '\0';
		name->length = 0;
		if (!cplus_demangle_v3_callback(bare, options, append, name))
			return false;
	}
	append(raw + length, strlen(raw + length), name);
	return true;
}

static const char *pooled_name(const char *raw, int options)
{
	struct name name;

	return demangle_into(&name, raw, options) ? intern_n(name.text, name.length) : intern(raw);
}

const char *demangle(const char *raw)
{
	return pooled_name(raw, DMGL_NO_OPTS);
}

static const char *with_parameters(const struct symbol *symbol)
{
	return pooled_name(symbol->raw_name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}

static bool is_cxx_function(const struct symbol *symbol)
{
	return !symbol->is_data && !strncmp(symbol->raw_name, "_Z", 2);
}

/* Return: the first symbol that came here with the plain name of @symbol. */
static struct symbol *first_namesake(struct table *firsts, struct symbol *symbol)
{
	struct symbol *first;
	struct name name;
	u64 hash = 0;

	if (!is_cxx_function(symbol) || !demangle_into(&name, symbol->raw_name, DMGL_NO_OPTS))
		return symbol;
	/* Keeping only a hash saves pooling the names of all the functions that never ran. */
	for (size_t i = 0; i < name.length; i++)
		hash = hash_mix(hash, name.text[i]);
	first = table_get(firsts, hash, name.length);
	if (!first)
		table_put(firsts, hash, name.length, symbol);
	return first ?: symbol;
}

static void find_overloads(struct symtab *symtab)
{
	struct symbol **namesakes = xcalloc(symtab->nr_symbols, sizeof(*namesakes));
	struct table firsts = { 0 };

	for (size_t i = 0; i < symtab->nr_symbols; i++) {
		struct symbol *symbol = &symtab->symbols[i];
		struct symbol *first = first_namesake(&firsts, symbol);

		/* Clones, and the variants of a constructor, have the same parameters. */
		if (first != symbol && !first->overloaded)
			first->overloaded = with_parameters(first) != with_parameters(symbol);
		namesakes[i] = first;
	}
	for (size_t i = 0; i < symtab->nr_symbols; i++)
		symtab->symbols[i].overloaded = namesakes[i]->overloaded;
	symtab->overloads_found = true;
	table_clear(&firsts, NULL);
	free(namesakes);
}

const char *symbol_plain_name(struct symbol *symbol)
{
	if (!symbol->plain_name)
		symbol->plain_name = demangle(symbol->raw_name);
	return symbol->plain_name;
}

const char *symbol_name(struct symbol *symbol)
{
	if (symbol->name)
		return symbol->name;
	if (is_cxx_function(symbol) && !symbol->dso->state->symtab.overloads_found)
		find_overloads(&symbol->dso->state->symtab);
	symbol->name = symbol->overloaded ? with_parameters(symbol) : symbol_plain_name(symbol);
	return symbol->name;
}
