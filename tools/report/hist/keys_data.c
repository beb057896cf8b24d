// SPDX-License-Identifier: GPL-2.0-only
/* The keys that say which data was touched, and how that went. The wording is perf's. */
#include <inttypes.h>

#include "hist/key.h"

#define DEFAULT_CACHELINE 64
#define UNKNOWN_TYPE "(unknown)"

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

static u64 cacheline_size(const struct probe *probe)
{
	return probe->report->data->env.cacheline_size ?: DEFAULT_CACHELINE;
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

struct cell describe_data_symbol(const struct probe *probe, struct column *column,
				 struct value value UNUSED)
{
	const struct location *at = &probe->at[column->key->place];

	return at->symbol ? symbol_cell(at, at->offset) : address_cell(at, at->address);
}

/* A line of a file, or of shared or kernel memory, is the same in every process. Others are not. */
struct value identify_cacheline(const struct probe *probe, struct column *column UNUSED)
{
	const struct location *at = &probe->at[AT_DATA];
	u64 line = at->offset - at->offset % cacheline_size(probe);

	if (!at->map)
		return (struct value){ 0, line };
	if (at->map->dso->kind == DSO_MEMORY && !at->map->shared && at->level == '.')
		return (struct value){ (u64)probe->thread->pid << 1 | 1, line };
	return (struct value){ (uintptr_t)at->map->dso, line };
}

struct cell describe_cacheline(const struct probe *probe, struct column *column UNUSED,
			       struct value value)
{
	const struct location *at = &probe->at[AT_DATA];
	struct cell cell = at->symbol ? symbol_cell(at, value.b) : address_cell(at, value.b);

	if (!at->map)
		cell.level = 'X';
	return cell;
}

struct cell describe_physical(const struct probe *probe, struct column *column UNUSED,
			      struct value value)
{
	bool kernel = probe->sample->cpumode == PERF_RECORD_MISC_KERNEL;

	return address_cell(&(struct location){ .level = kernel ? 'k' : '.' }, value.a);
}

struct cell describe_page_size(const struct probe *probe UNUSED, struct column *column UNUSED,
			       struct value value)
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

struct cell describe_level(const struct probe *probe UNUSED, struct column *column UNUSED,
			   struct value value)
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

struct cell describe_snoop(const struct probe *probe UNUSED, struct column *column UNUSED,
			   struct value value)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	u64 bits = PART(value, SNOOP, 5) | PART(value, SNOOPX, 2) << 5;

	return text_cell(or_else(JOIN(names, bits, " or "), "N/A"));
}

struct cell describe_tlb(const struct probe *probe UNUSED, struct column *column UNUSED,
			 struct value value)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	u64 bits = PART(value, TLB, 7);

	return text_cell(intern_printf("%s%s%s", or_else(JOIN(names, bits, " or "), "N/A"),
				       bits & PERF_MEM_TLB_HIT ? " hit" : "",
				       bits & PERF_MEM_TLB_MISS ? " miss" : ""));
}

struct cell describe_locked(const struct probe *probe UNUSED, struct column *column UNUSED,
			    struct value value)
{
	u64 bits = PART(value, LOCK, 2);

	return text_cell(bits & PERF_MEM_LOCK_NA ? "N/A" : bits ? "Yes" : "No");
}

struct cell describe_blocked(const struct probe *probe UNUSED, struct column *column UNUSED,
			     struct value value)
{
	static const char *const names[] = { NULL, "Data", "Addr" };
	u64 bits = PART(value, BLK, 3);

	return text_cell(!bits || bits & PERF_MEM_BLK_NA ? "N/A" : JOIN(names, bits, " "));
}

struct cell describe_transaction(const struct probe *probe UNUSED, struct column *column UNUSED,
				 struct value value)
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

struct cell describe_simd(const struct probe *probe, struct column *column UNUSED,
			  struct value value UNUSED)
{
	static const char *const names[] = { [SIMD_SVE] = "SVE", "SME", "ASE" };
	const struct sample *sample = probe->sample;

	if (sample->simd_arch == SIMD_NONE)
		return (struct cell){ CELL_MISSING };
	return text_cell(intern_printf("[%c] %s", ".pefd"[sample->simd_predicate],
				       names[sample->simd_arch]));
}

/* The binary and offset of the data, if a static variable is there. */
struct value identify_variable(const struct probe *probe, struct column *column)
{
	const struct sample *sample = probe->sample;
	struct data_type type;
	u64 offset;
	struct dso *dso = machine_static_data(probe->report->machine, probe->thread, sample->addr,
					      sample->when, &offset);

	/* Asking for a symbol is what tells the user that a binary is missing. */
	if (dso)
		dso_symbol(dso, offset);
	if (dso && (table_get(&column->cells, (uintptr_t)dso, offset) ||
		    dso_data_type(dso, offset, &type)))
		return (struct value){ (uintptr_t)dso, offset };
	return (struct value){ 0, 0 };
}

static bool type_of(struct value value, struct data_type *type)
{
	return value.a && dso_data_type((struct dso *)(uintptr_t)value.a, value.b, type);
}

struct cell describe_type(const struct probe *probe UNUSED, struct column *column UNUSED,
			  struct value value)
{
	struct data_type type;

	return text_cell(type_of(value, &type) ? type.name : UNKNOWN_TYPE);
}

struct cell describe_typeoff(const struct probe *probe UNUSED, struct column *column UNUSED,
			     struct value value)
{
	struct data_type type;

	if (!type_of(value, &type))
		return text_cell(UNKNOWN_TYPE);
	return text_cell(intern_printf("%s +%#" PRIx64 " (%s)", type.name, type.offset,
				       type.member ?: "no field"));
}

struct cell describe_typecln(const struct probe *probe, struct column *column UNUSED,
			     struct value value)
{
	struct data_type type = { .name = UNKNOWN_TYPE };

	type_of(value, &type);
	return text_cell(intern_printf("%s: cache-line %" PRIu64, type.name,
				       type.offset / cacheline_size(probe)));
}
