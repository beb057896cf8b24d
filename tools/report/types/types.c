// SPDX-License-Identifier: GPL-2.0-only
/* Answering for samples. A function is analysed whole, once, when it first has a sample. */
#include <elf.h>

#include "common/message.h"
#include "types/code.h"
#include "types/flow.h"
#include "types/target.h"
#include "types/types.h"
#include "types/variables.h"

#define MOST_NAMED 5

/* What is known of one binary. */
struct typed_binary {
	struct types *types;
	struct type_table *table;
	struct statics *statics;
	/* The functions that have been analysed, by the address of their DWARF entry. */
	struct table functions;
	/* By the link-time address of a load or store. */
	struct table accesses;
};

struct types {
	/* By &struct dso. */
	struct table binaries;
	/* One copy of each &struct data_type. */
	struct table distinct;
	struct a64_decoder *decoder;
	/* The names of the A64 binaries that have no DWARF. */
	const char **without_dwarf;
	size_t nr_without_dwarf;
};

struct types *types_new(void)
{
	return xcalloc(1, sizeof(struct types));
}

static void free_binary(void *value)
{
	struct typed_binary *binary = value;

	statics_free(binary->statics);
	type_table_free(binary->table);
	table_clear(&binary->functions, NULL);
	table_clear(&binary->accesses, NULL);
	free(binary);
}

void types_free(struct types *types)
{
	if (!types)
		return;
	table_clear(&types->binaries, free_binary);
	table_clear(&types->distinct, free);
	if (types->decoder)
		a64_decoder_free(types->decoder);
	free(types->without_dwarf);
	free(types);
}

void types_warn(const struct types *types)
{
	const char *names;

	if (!types || !types->nr_without_dwarf)
		return;
	names = types->without_dwarf[0];
	for (size_t i = 1; i < MIN(types->nr_without_dwarf, MOST_NAMED); i++)
		names = intern_printf("%s, %s", names, types->without_dwarf[i]);
	if (types->nr_without_dwarf > MOST_NAMED)
		names = intern_printf("%s and %zu more", names,
				      types->nr_without_dwarf - MOST_NAMED);
	note("no debug information for %s, so the data accessed there has no type; compile with -g, or install the debug package",
	     intern_n(names, strcspn(names, "\n")));
}

static struct typed_binary *binary_of(struct types *types, struct dso *dso)
{
	struct typed_binary *binary = table_get(&types->binaries, (uintptr_t)dso, 0);

	if (binary)
		return binary;
	binary = xcalloc(1, sizeof(*binary));
	binary->types = types;
	if (!dso_dwarf(dso))
		*ARRAY_APPEND(types->without_dwarf, types->nr_without_dwarf) = dso->name;
	binary->table = type_table_new(dso_dwarf(dso));
	binary->statics = statics_new(dso, binary->table);
	table_put(&types->binaries, (uintptr_t)dso, 0, binary);
	return binary;
}

static struct data_type *shared_copy(struct types *types, const struct data_type *type)
{
	u64 names = hash_mix(hash_mix(0, (uintptr_t)type->name), (uintptr_t)type->member);
	u64 place = hash_mix(hash_mix(0, type->offset), type->last_offset) + type->is_vague;
	struct data_type *copy = table_get(&types->distinct, names, place);

	if (!copy) {
		copy = xcalloc(1, sizeof(*copy));
		*copy = *type;
		table_put(&types->distinct, names, place, copy);
	}
	return copy;
}

const struct data_type *type_of_static(struct types *types, struct dso *dso, u64 data_offset)
{
	struct content pointer;
	struct data_type type;
	u64 address;

	/* Asking for a symbol is what tells the user that a binary is missing. */
	dso_symbol(dso, data_offset);
	if (!dso_dwarf_address(dso, data_offset, &address))
		return NULL;
	pointer = statics_pointer(binary_of(types, dso)->statics,
				  content_exact(CONTENT_STATIC, address));
	return target_describe(&pointer, NULL, &type) ? shared_copy(types, &type) : NULL;
}

static void add_access(void *context, u64 address, const struct data_type *type)
{
	struct typed_binary *binary = context;

	table_put(&binary->accesses, address, 0, shared_copy(binary->types, type));
}

static void analyse(struct typed_binary *binary, struct dso *dso, Dwarf_Die *die)
{
	struct types *types = binary->types;
	struct a64_function function = { 0 };

	if (!types->decoder)
		types->decoder = a64_decoder_new();
	if (function_decode(&function, dso, die, types->decoder)) {
		variables_read(&function, die, binary->table);
		flow_find_accesses(&function, dso, binary->statics, add_access, binary);
	}
	free(function.steps);
	free(function.declared);
	free(function.variables);
}

const struct data_type *type_of_access(struct types *types, struct dso *dso, u64 code_offset)
{
	struct typed_binary *binary;
	Dwarf_Die die;
	u64 address;

	dso_symbol(dso, code_offset);
	if (dso_machine(dso) != EM_AARCH64)
		return NULL;
	binary = binary_of(types, dso);
	if (!dso_function_die(dso, code_offset, &die, &address))
		return NULL;
	if (!table_get(&binary->functions, (uintptr_t)die.addr, 0)) {
		table_put(&binary->functions, (uintptr_t)die.addr, 0, binary);
		analyse(binary, dso, &die);
	}
	return table_get(&binary->accesses, address, 0);
}
