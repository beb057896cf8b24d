/* SPDX-License-Identifier: GPL-2.0-only */
/* What a sort key is, and what it is given. The keys themselves are the rows in keys.c. */
#ifndef REPORT_HIST_KEY_H
#define REPORT_HIST_KEY_H

#include "hist/hist.h"
#include "stacks/stacks.h"
#include "types/types.h"

/* Which of a sample's addresses a key is about. */
enum place {
	AT_NONE,
	AT_IP,
	AT_FROM,
	AT_TO,
	AT_DATA,
	PLACES
};

/* A sample, or one of its branches, with the places that the keys need resolved. */
struct sample_context {
	const struct report *report;
	const struct sample *sample;
	const struct thread *thread;
	const struct branch *branch;
	/* For the key "parent", -g and --children; otherwise NULL. */
	const struct stack *stack;
	struct location at[PLACES];
};

/* Samples share a row if their values are equal for every key. */
struct value {
	u64 a, b;
};

/**
 * struct cell - how a value is shown
 * @kind: what JSON and CSV make of it
 * @level: the privilege level that a table shows before @text, or 0
 * @number: the value of a number or time
 * @text: the value of a text; for other kinds, what a table shows instead, or NULL
 * @symbol: for a key that is completed when all samples are in
 */
struct cell {
	enum {
		CELL_MISSING,
		CELL_TEXT,
		CELL_UNSIGNED,
		CELL_SIGNED,
		CELL_TIME
	} kind;
	char level;
	u64 number;
	union {
		const char *text;
		struct symbol *symbol;
	};
};

struct column;

/* Runs for every sample, so it does as little as it can. */
typedef struct value identify_fn(const struct sample_context *context, struct column *column);
/* Runs for the first sample of a row. */
typedef struct cell describe_fn(const struct sample_context *context, struct column *column,
				struct value value);

enum key_flags {
	/* What it tells apart: HIST_ADDRESS and the like take the lowest bits. */
	KEY_DETAIL = 0xffff,
	/* Values that read the same are one. */
	KEY_BY_TEXT = 1 << 16,
	/* It shows its value times the row's samples. */
	KEY_TOTAL = 1 << 17,
	KEY_NUMERIC = 1 << 18,
	KEY_IPC = 1 << 19,
	/* It needs nothing but the location of the code, so --children applies it to callers. */
	KEY_CALLERS = 1 << 20,
	/* It follows from the command, the binary and the offset, so samples can be summed first. */
	KEY_SUMMED = 1 << 21,
};

/* What a recording must have for a key, and the option of perf record that provides it. */
struct need {
	u64 sample_type;
	const char *what, *option;
	/* A further condition, or NULL. */
	bool (*met)(const struct report *report, const struct event *event);
};

/**
 * struct key - a sort key
 * @name: as in -s
 * @heading: in a table
 * @need: what it needs
 * @place: the address that it is about
 * @flags: &enum key_flags
 * @identify: finds a sample's value
 * @describe: shows a value
 * @field: for keys that are a field of the sample: where it is, and which of its bits count
 */
struct key {
	const char *name, *heading;
	const struct need *need;
	enum place place;
	unsigned int flags;
	identify_fn *identify;
	describe_fn *describe;
	struct {
		size_t offset, size;
		u64 mask;
	} field;
};

/* A key in use. @name is as it was typed. */
struct column {
	const struct key *key;
	const char *name;
	/* For the key to remember things in; the values are not freed. */
	struct table memo;
	/* The cell for each value of a KEY_BY_TEXT. */
	struct table cells;
	struct shared *shared;
};

/* What the columns of a histogram need only once. */
struct shared {
	struct tracepoints *tracepoints;
	struct parents *parents;
	struct types *types;
};

static inline struct cell text_cell(const char *text)
{
	return (struct cell){ .kind = CELL_TEXT, .text = text };
}

/* keys.c */
const struct key *key_find(const char *name);
void keys_list(FILE *out);

/* keys_code.c */
identify_fn identify_comm, identify_tid, identify_pid, identify_namespace, identify_cpu;
identify_fn identify_socket, identify_time, identify_dso, identify_symbol, identify_offset;
identify_fn identify_address, identify_site, identify_symbol_size, identify_map_size;
describe_fn describe_name, describe_thread, describe_namespace, describe_index, describe_time;
describe_fn describe_cgroup, describe_symbol, describe_symoff, describe_site, describe_address;
describe_fn describe_srcline, describe_srcfile, describe_size;
struct cell address_cell(const struct location *at, u64 address);

/* parent.c */
identify_fn identify_parent;
struct parents *parents_new(struct report *report, const char *pattern);
bool parents_match(const struct parents *parents, struct symbol *symbol);
void parents_warn(const struct parents *parents);
void parents_free(struct parents *parents);

/* keys_data.c */
identify_fn identify_cacheline, identify_type;
describe_fn describe_data_symbol, describe_cacheline, describe_physical, describe_page_size;
describe_fn describe_level, describe_snoop, describe_tlb, describe_locked, describe_blocked;
describe_fn describe_transaction, describe_simd, describe_operation;
describe_fn describe_type, describe_typeoff, describe_typecln;

/* tracepoint.c */
identify_fn identify_trace, identify_trace_field;
describe_fn describe_trace, describe_trace_field;
struct tracepoints *tracepoints_new(const struct report *report);
void tracepoints_free(struct tracepoints *tracepoints);
bool tracepoint_has_field(struct tracepoints *tracepoints, const struct event *event,
			  const char *name);
extern const struct key trace_field_key;

/* ipc.c */
struct ipc;
struct ipc *ipc_new(void);
void ipc_free(struct ipc *ipc);
void ipc_add(struct ipc *ipc, const struct sample_context *context);
struct cell ipc_cell(struct ipc *ipc, struct symbol *symbol);

#endif
