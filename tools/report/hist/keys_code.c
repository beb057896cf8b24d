// SPDX-License-Identifier: GPL-2.0-only
/* The keys that say who ran, where, when, and in which code. */
#include <inttypes.h>

#include "hist/key.h"

static const struct location *place_of(const struct sample_context *context,
				       const struct column *column)
{
	return &context->at[column->key->place];
}

static struct value name_value(const char *name)
{
	return (struct value){ (uintptr_t)name, 0 };
}

/* The value is a pooled name, or NULL for an address outside every map. */
struct cell describe_name(const struct sample_context *context UNUSED, struct column *column UNUSED,
			  struct value value)
{
	return text_cell(value.a ? (const char *)(uintptr_t)value.a : "[unknown]");
}

struct cell describe_index(const struct sample_context *context UNUSED,
			   struct column *column UNUSED, struct value value)
{
	return (struct cell){ (s64)value.a < 0 ? CELL_MISSING : CELL_SIGNED, .number = value.a };
}

struct value identify_comm(const struct sample_context *context, struct column *column UNUSED)
{
	return name_value(thread_comm(context->thread, context->sample->when));
}

struct value identify_tid(const struct sample_context *context, struct column *column UNUSED)
{
	return (struct value){ context->thread->tid, 0 };
}

struct value identify_pid(const struct sample_context *context, struct column *column UNUSED)
{
	return (struct value){ context->thread->pid, 0 };
}

/* As in perf, a table adds the last name that the thread had. */
struct cell describe_thread(const struct sample_context *context, struct column *column UNUSED,
			    struct value value)
{
	const struct thread *thread =
		machine_find_thread(context->report->machine, value.a, context->sample->when);
	const char *comm = thread ? thread_comm(thread, TIME_NONE) : "";

	return (struct cell){ CELL_SIGNED, .number = value.a,
			      .text = intern_printf("%d:%s", (s32)value.a, comm) };
}

struct value identify_namespace(const struct sample_context *context, struct column *column UNUSED)
{
	const struct identity *identity = thread_identity(context->thread, context->sample->when);

	return (struct value){ identity->cgroup_device, identity->cgroup_inode };
}

struct cell describe_namespace(const struct sample_context *context UNUSED,
			       struct column *column UNUSED, struct value value)
{
	return text_cell(intern_printf("%" PRIu64 "/0x%" PRIx64, value.a, value.b));
}

struct cell describe_cgroup(const struct sample_context *context, struct column *column UNUSED,
			    struct value value)
{
	return text_cell(value.a ? machine_cgroup(context->report->machine, value.a) ?: "unknown" :
				   "N/A");
}

struct value identify_cpu(const struct sample_context *context, struct column *column UNUSED)
{
	return (struct value){ context->sample->cpu, 0 };
}

struct value identify_socket(const struct sample_context *context, struct column *column UNUSED)
{
	return (struct value){ perfdata_socket(context->report->data, context->sample->cpu), 0 };
}

struct value identify_time(const struct sample_context *context, struct column *column UNUSED)
{
	u64 time = context->sample->time, quantum = context->report->options->time_quantum;

	return (struct value){ time == TIME_NONE ? time : time - time % quantum, 0 };
}

struct cell describe_time(const struct sample_context *context, struct column *column UNUSED,
			  struct value value)
{
	struct cell cell = { value.a == TIME_NONE ? CELL_MISSING : CELL_TIME, .number = value.a };

	if (cell.kind == CELL_TIME && context->report->options->time_quantum % NS_PER_US == 0)
		cell.text = intern_printf("%" PRIu64 ".%06" PRIu64, value.a / NS_PER_S,
					  value.a % NS_PER_S / NS_PER_US);
	return cell;
}

struct value identify_dso(const struct sample_context *context, struct column *column)
{
	const struct map *map = place_of(context, column)->map;

	return name_value(map ? map->dso->name : NULL);
}

/* Without a symbol, perf goes by a sample's offset but by a branch's address. */
struct value identify_symbol(const struct sample_context *context, struct column *column)
{
	const struct location *at = place_of(context, column);

	if (at->symbol)
		return (struct value){ (uintptr_t)at->symbol, 0 };
	return (struct value){ 0, column->key->place == AT_IP ? at->offset : at->address };
}

/* What stands in for a symbol that is unknown. */
struct cell address_cell(const struct location *at, u64 address)
{
	return (struct cell){ CELL_TEXT, at->level,
			      .text = intern_printf("0x%016" PRIx64, address) };
}

struct cell describe_symbol(const struct sample_context *context, struct column *column,
			    struct value value UNUSED)
{
	const struct location *at = place_of(context, column);

	if (!at->symbol)
		return address_cell(at, at->offset);
	return (struct cell){ CELL_TEXT, at->level, .text = symbol_name(at->symbol) };
}

struct value identify_offset(const struct sample_context *context, struct column *column)
{
	const struct location *at = place_of(context, column);

	return (struct value){ at->map ? (uintptr_t)at->map->dso : 0, at->offset };
}

struct cell describe_symoff(const struct sample_context *context, struct column *column,
			    struct value value)
{
	const struct location *at = place_of(context, column);
	struct cell cell = describe_symbol(context, column, value);

	if (at->symbol)
		cell.text =
			intern_printf("%s+0x%" PRIx64, cell.text, at->offset - at->symbol->start);
	return cell;
}

/* A run-time address in one binary. */
struct value identify_site(const struct sample_context *context, struct column *column)
{
	const struct location *at = place_of(context, column);

	return (struct value){ at->map ? (uintptr_t)at->map->dso->name : 0, at->address };
}

struct cell describe_site(const struct sample_context *context, struct column *column,
			  struct value value)
{
	const struct location *at = place_of(context, column);

	if (at->symbol && at->offset == at->symbol->start)
		return describe_symbol(context, column, value);
	return describe_symoff(context, column, value);
}

struct value identify_address(const struct sample_context *context, struct column *column)
{
	return (struct value){ place_of(context, column)->address, 0 };
}

struct cell describe_address(const struct sample_context *context UNUSED,
			     struct column *column UNUSED, struct value value)
{
	return text_cell(intern_printf("0x%" PRIx64, value.a));
}

struct cell describe_srcline(const struct sample_context *context, struct column *column,
			     struct value value UNUSED)
{
	const struct location *at = place_of(context, column);
	unsigned int line;
	const char *file;

	if (!at->map)
		return text_cell("??:0");
	file = dso_source(at->map->dso, at->offset, &line);
	if (file)
		return text_cell(intern_printf("%s:%u", file, line));
	if (at->symbol)
		return text_cell(intern_printf("%s+%" PRIu64, symbol_name(at->symbol),
					       at->offset - at->symbol->start));
	return text_cell(intern_printf("%s[%" PRIx64 "]", at->map->dso->name,
				       dso_address(at->map->dso, at->offset)));
}

struct cell describe_srcfile(const struct sample_context *context, struct column *column,
			     struct value value UNUSED)
{
	const struct location *at = place_of(context, column);
	unsigned int line;
	const char *file = at->map ? dso_source(at->map->dso, at->offset, &line) : NULL;

	return file ? text_cell(file) : (struct cell){ CELL_MISSING };
}

struct value identify_symbol_size(const struct sample_context *context, struct column *column)
{
	const struct symbol *symbol = place_of(context, column)->symbol;

	return (struct value){ symbol ? symbol->end - symbol->start : 0, 0 };
}

struct value identify_map_size(const struct sample_context *context, struct column *column)
{
	const struct map *map = place_of(context, column)->map;

	return (struct value){ map ? map->end - map->start : 0, 0 };
}

struct cell describe_size(const struct sample_context *context UNUSED, struct column *column UNUSED,
			  struct value value)
{
	if (!value.a)
		return (struct cell){ CELL_MISSING, .text = "unknown" };
	return (struct cell){ CELL_UNSIGNED, .number = value.a };
}
