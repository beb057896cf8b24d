// SPDX-License-Identifier: GPL-2.0-only
/* The keys that say which data was touched, and how that went. The wording is perf's. */
#include <inttypes.h>

#include "hist/key.h"

#define DEFAULT_CACHELINE 64

/* A part of &union perf_mem_data_src; the key has masked off those that it is not about. */
#define PART(value, name, width) ((value).a >> PERF_MEM_##name##_SHIFT & ((1U << (width)) - 1))

/* Return: the names of the set @bits, with @glue between them. A NULL name is left out. */
static const char *join(const char *const *names, size_t count, u64 bits, const char *glue)
{
	const char *text = "";

	for (size_t i = 0; i < count; i++)
		if (bits >> i & 1 && names[i])
			text = intern_printf("%s%s%s", text, *text ? glue : "", names[i]);
	return text;
}

#define JOIN(names, bits, glue) join(names, ARRAY_SIZE(names), bits, glue)

static const char *or_else(const char *text, const char *fallback)
{
	return *text ? text : fallback;
}

static u64 cacheline_size(const struct sample_context *context)
{
	return context->report->data->env.cacheline_size ?: DEFAULT_CACHELINE;
}

/* A variable's name with the distance of @offset from its start, or a function's name. */
static struct cell symbol_cell(const struct location *at, u64 offset)
{
	struct symbol *symbol = at->symbol;
	struct cell cell = { CELL_TEXT, at->level, .text = symbol_name(symbol) };
	bool before = offset < symbol->start;

	if (symbol->is_data)
		cell.text = intern_printf("%s%c0x%" PRIx64, cell.text, before ? '-' : '+',
					  before ? symbol->start - offset : offset - symbol->start);
	return cell;
}

struct cell describe_data_symbol(const struct sample_context *context, struct column *column,
				 struct value value UNUSED)
{
	const struct location *at = &context->at[column->key->place];

	return at->symbol ? symbol_cell(at, at->offset) : address_cell(at, at->address);
}

/* A line of a file, or of shared or kernel memory, is the same in every process. Others are not. */
struct value identify_cacheline(const struct sample_context *context, struct column *column UNUSED)
{
	const struct location *at = &context->at[AT_DATA];
	u64 line = at->offset - at->offset % cacheline_size(context);

	if (!at->map)
		return (struct value){ 0, line };
	if (at->map->dso->kind == DSO_MEMORY && !at->map->shared && at->level == '.')
		return (struct value){ (u64)context->thread->pid << 1 | 1, line };
	return (struct value){ (uintptr_t)at->map->dso, line };
}

struct cell describe_cacheline(const struct sample_context *context, struct column *column UNUSED,
			       struct value value)
{
	const struct location *at = &context->at[AT_DATA];
	struct cell cell = at->symbol ? symbol_cell(at, value.b) : address_cell(at, value.b);

	if (!at->map)
		cell.level = 'X';
	return cell;
}

struct cell describe_physical(const struct sample_context *context, struct column *column UNUSED,
			      struct value value)
{
	bool kernel = context->sample->cpumode == PERF_RECORD_MISC_KERNEL;

	return address_cell(&(struct location){ .level = kernel ? 'k' : '.' }, value.a);
}

struct cell describe_page_size(const struct sample_context *context UNUSED,
			       struct column *column UNUSED, struct value value)
{
	const char *unit = "BKMG";
	u64 size = value.a;

	for (; size >= 2048 && unit[1]; unit++)
		size /= 1024;
	return text_cell(size ? intern_printf("%" PRIu64 "%c", size, *unit) : "N/A");
}

/* Newer hardware numbers the level, and says how far away it was. */
static const char *numbered_level(struct value value)
{
	static const char *const levels[16] = {
		[1] = "L1",   [2] = "L2",	  [3] = "L3",
		[4] = "L4",   [5] = "L2 MHB",	  [6] = "Memory-side Cache",
		[7] = "L0",   [8] = "Uncached",	  [9] = "CXL",
		[10] = "I/O", [11] = "Any cache", [12] = "LFB/MAB",
		[13] = "RAM", [14] = "PMEM",
	};
	static const char *const hops[8] = {
		NULL, "core, same node ", "node, same socket ", "socket, same board ", "board ",
	};
	const char *level = levels[PART(value, LVLNUM, 4)];

	if (!level)
		return NULL;
	return intern_printf("%s%s%s", PART(value, REMOTE, 1) ? "Remote " : "",
			     hops[PART(value, HOPS, 3)] ?: "", level);
}

struct cell describe_level(const struct sample_context *context UNUSED,
			   struct column *column UNUSED, struct value value)
{
	static const char *const levels[] = {
		[3] = "L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	u64 bits = PART(value, LVL, 14);
	const char *level = numbered_level(value) ?: JOIN(levels, bits, " or ");

	if (!*level)
		return text_cell("N/A");
	return text_cell(intern_printf("%s%s", level,
				       bits & PERF_MEM_LVL_HIT	? " hit" :
				       bits & PERF_MEM_LVL_MISS ? " miss" :
								  ""));
}

struct cell describe_snoop(const struct sample_context *context UNUSED,
			   struct column *column UNUSED, struct value value)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	u64 bits = PART(value, SNOOP, 5) | PART(value, SNOOPX, 2) << 5;

	return text_cell(or_else(JOIN(names, bits, " or "), "N/A"));
}

struct cell describe_tlb(const struct sample_context *context UNUSED, struct column *column UNUSED,
			 struct value value)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	u64 bits = PART(value, TLB, 7);

	return text_cell(intern_printf("%s%s%s", or_else(JOIN(names, bits, " or "), "N/A"),
				       bits & PERF_MEM_TLB_HIT ? " hit" : "",
				       bits & PERF_MEM_TLB_MISS ? " miss" : ""));
}

struct cell describe_locked(const struct sample_context *context UNUSED,
			    struct column *column UNUSED, struct value value)
{
	u64 bits = PART(value, LOCK, 2);

	return text_cell(bits & PERF_MEM_LOCK_NA ? "N/A" : bits ? "Yes" : "No");
}

struct cell describe_blocked(const struct sample_context *context UNUSED,
			     struct column *column UNUSED, struct value value)
{
	static const char *const names[] = { NULL, "Data", "Addr" };
	u64 bits = PART(value, BLK, 3);

	return text_cell(!bits || bits & PERF_MEM_BLK_NA ? "N/A" : JOIN(names, bits, " "));
}

struct cell describe_transaction(const struct sample_context *context UNUSED,
				 struct column *column UNUSED, struct value value)
{
	static const char *const names[] = {
		"EL", "TX", "SYNC", "ASYNC", "RETRY", "CON", "CAP-WRITE", "CAP-READ", "NEITHER",
	};
	u64 bits = (u8)value.a, code = value.a >> PERF_TXN_ABORT_SHIFT;
	const char *text;

	if (!value.a)
		return (struct cell){ CELL_MISSING };
	if (!(bits & (PERF_TXN_SYNC | PERF_TXN_ASYNC)))
		bits |= 1 << 8;
	text = JOIN(names, bits, " ");
	return text_cell(code ? intern_printf("%s :%" PRIx64, text, code) : text);
}

struct cell describe_simd(const struct sample_context *context, struct column *column UNUSED,
			  struct value value UNUSED)
{
	static const char *const names[] = { [SIMD_SVE] = "SVE", "SME", "ASE" };
	const struct sample *sample = context->sample;

	if (sample->simd_arch == SIMD_NONE)
		return (struct cell){ CELL_MISSING };
	return text_cell(intern_printf("[%c] %s", ".pefd"[sample->simd_predicate],
				       names[sample->simd_arch]));
}

/* The classes are those into which perf divides its column "op". */
struct cell describe_operation(const struct sample_context *context UNUSED,
			       struct column *column UNUSED, struct value value)
{
	u64 bits = PART(value, OP, 5);

	if (bits == (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE))
		return text_cell("Ld+St");
	if (bits == PERF_MEM_OP_LOAD || bits == PERF_MEM_OP_STORE)
		return text_cell(bits == PERF_MEM_OP_LOAD ? "Load" : "Store");
	if (bits & (PERF_MEM_OP_PFETCH | PERF_MEM_OP_EXEC))
		return text_cell(bits & PERF_MEM_OP_PFETCH ? "Pfetch" : "Exec");
	return text_cell("Other");
}

static const struct data_type *find_type(const struct sample_context *context, struct types *types)
{
	struct machine *machine = context->report->machine;
	const struct sample *sample = context->sample;
	const struct data_type *type;
	struct location code;
	struct dso *dso;
	u64 offset;

	/* An event that gives no data address does not tell the very instruction either. */
	if (!sample->addr)
		return NULL;
	dso = machine_static_data(machine, context->thread, sample->addr, sample->when, &offset);
	type = dso ? type_of_static(types, dso, offset) : NULL;
	if (type)
		return type;
	machine_locate_map(machine, context->thread, sample->cpumode, sample->ip, sample->when,
			   &code);
	return code.map ? type_of_access(types, code.map->dso, code.offset) : NULL;
}

/* The value is a &struct data_type, or NULL. */
struct value identify_type(const struct sample_context *context, struct column *column)
{
	return (struct value){ (uintptr_t)find_type(context, column->shared->types), 0 };
}

static const struct data_type *type_in(struct value value)
{
	static const struct data_type unknown = { .name = "(unknown)", .is_pseudo = true };

	return value.a ? (const struct data_type *)(uintptr_t)value.a : &unknown;
}

struct cell describe_type(const struct sample_context *context UNUSED, struct column *column UNUSED,
			  struct value value)
{
	return text_cell(type_in(value)->name);
}

struct cell describe_typeoff(const struct sample_context *context UNUSED,
			     struct column *column UNUSED, struct value value)
{
	const struct data_type *type = type_in(value);

	if (type->is_pseudo)
		return text_cell(type->name);
	if (type->is_vague)
		return text_cell(intern_printf("%s (unknown member)", type->name));
	return text_cell(intern_printf("%s +%#" PRIx64 " (%s)", type->name, type->offset,
				       type->member ?: "no field"));
}

struct cell describe_typecln(const struct sample_context *context, struct column *column UNUSED,
			     struct value value)
{
	const struct data_type *type = type_in(value);
	u64 first = type->offset / cacheline_size(context);
	u64 last = type->last_offset / cacheline_size(context);

	if (type->is_vague)
		return text_cell(intern_printf("%s: cache-line unknown", type->name));
	if (first == last)
		return text_cell(intern_printf("%s: cache-line %" PRIu64, type->name, first));
	return text_cell(intern_printf("%s: cache-line %" PRIu64 " or later", type->name, first));
}
