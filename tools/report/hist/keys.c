// SPDX-License-Identifier: GPL-2.0-only
/* The table of sort keys. */
#include <strings.h>

#include "hist/key.h"

static bool has_sockets(const struct report *report, const struct event *event UNUSED)
{
	return report->data->env.nr_sockets;
}

static bool has_namespaces(const struct report *report, const struct event *event UNUSED)
{
	return perfdata_count(report->data, PERF_RECORD_NAMESPACES);
}

static bool has_format(const struct report *report, const struct event *event)
{
	return event->type == PERF_TYPE_TRACEPOINT &&
	       perfdata_feature(report->data, FEATURE_TRACING_DATA, NULL);
}

static bool is_decoded(const struct report *report UNUSED, const struct event *event)
{
	return event->decoded;
}

static bool has_latencies(const struct report *report UNUSED, const struct event *event)
{
	return event->decoded || event->sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
}

#define NEED(name, bits, what, option, met) \
	static const struct need name = { bits, what, option, met }

NEED(tids, PERF_SAMPLE_TID, "thread ids", "-e EVENT", NULL);
NEED(ips, PERF_SAMPLE_IP, "instruction addresses", "-e EVENT", NULL);
NEED(times, PERF_SAMPLE_TIME, "time stamps", "-T", NULL);
NEED(cpus, PERF_SAMPLE_CPU, "CPU numbers", "--sample-cpu", NULL);
NEED(sockets, PERF_SAMPLE_CPU, "CPU numbers and the CPU topology", "--sample-cpu", has_sockets);
NEED(chains, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER, "call chains", "-g", NULL);
NEED(cgroups, PERF_SAMPLE_CGROUP, "cgroups", "--all-cgroups", NULL);
NEED(namespaces, PERF_SAMPLE_TID, "namespaces", "--namespaces", has_namespaces);
NEED(branches, PERF_SAMPLE_BRANCH_STACK, "branch records", "-b", NULL);
NEED(addresses, PERF_SAMPLE_ADDR, "data addresses", "-d", NULL);
NEED(sources, PERF_SAMPLE_DATA_SRC, "data sources", "-d", NULL);
NEED(physical, PERF_SAMPLE_PHYS_ADDR, "physical addresses", "--phys-data", NULL);
NEED(data_pages, PERF_SAMPLE_DATA_PAGE_SIZE, "data page sizes", "--data-page-size", NULL);
NEED(code_pages, PERF_SAMPLE_CODE_PAGE_SIZE, "code page sizes", "--code-page-size", NULL);
NEED(weights, PERF_SAMPLE_WEIGHT_TYPE, "weights", "-W", NULL);
NEED(latencies, PERF_SAMPLE_WEIGHT_TYPE, "latencies beside the weight", "-W", has_latencies);
NEED(aborts, PERF_SAMPLE_TRANSACTION, "transaction flags", "--transaction", NULL);
NEED(spe, PERF_SAMPLE_DATA_SRC, "Arm SPE records", "-e arm_spe//", is_decoded);
NEED(formats, PERF_SAMPLE_RAW, "tracepoint data", "-e SYSTEM:TRACEPOINT", has_format);

static struct value masked(const void *base, const struct key *key)
{
	const u8 *field = (const u8 *)base + key->field.offset;
	u64 word = key->field.size == 8 ? *(const u64 *)field :
		   key->field.size == 4 ? *(const u32 *)field :
					  *field;

	return (struct value){ word & key->field.mask, 0 };
}

static struct value identify_field(const struct sample_context *context, struct column *column)
{
	return masked(context->sample, column->key);
}

static struct value identify_branch_field(const struct sample_context *context,
					  struct column *column)
{
	return masked(context->branch, column->key);
}

static struct value identify_prediction(const struct sample_context *context,
					struct column *column UNUSED)
{
	return (struct value){ context->branch->predicted, context->branch->mispredicted };
}

static struct value identify_simd(const struct sample_context *context,
				  struct column *column UNUSED)
{
	return (struct value){ context->sample->simd_arch, context->sample->simd_predicate };
}

static struct cell describe_number(const struct sample_context *context UNUSED,
				   struct column *column UNUSED, struct value value)
{
	return (struct cell){ .kind = CELL_UNSIGNED, .number = value.a };
}

static struct cell describe_cycles(const struct sample_context *context, struct column *column,
				   struct value value)
{
	return value.a ? describe_number(context, column, value) : (struct cell){ CELL_MISSING };
}

static struct cell describe_prediction(const struct sample_context *context,
				       struct column *column UNUSED, struct value value UNUSED)
{
	return text_cell(context->branch->predicted    ? "N" :
			 context->branch->mispredicted ? "Y" :
							 "N/A");
}

static struct cell describe_abort(const struct sample_context *context UNUSED,
				  struct column *column UNUSED, struct value value)
{
	return text_cell(value.a ? "A" : ".");
}

static struct cell describe_in_tx(const struct sample_context *context UNUSED,
				  struct column *column UNUSED, struct value value)
{
	return text_cell(value.a ? "T" : ".");
}

static struct cell describe_remote(const struct sample_context *context UNUSED,
				   struct column *column UNUSED, struct value value)
{
	return text_cell(value.a ? "Y" : "N");
}

static struct cell describe_ipc(const struct sample_context *context, struct column *column UNUSED,
				struct value value UNUSED)
{
	return (struct cell){ .kind = CELL_MISSING, .symbol = context->at[AT_IP].symbol };
}

/* clang-format off */
#define SIZE(type, member) sizeof(((type *)0)->member)
/* A key with functions of its own. */
#define OWN(identify, describe) identify_##identify, describe_##describe, { 0, 0, 0 }
/* One that is some bits of a field of the sample, */
#define BITS(member, mask, describe) identify_field, describe_##describe, \
	{ offsetof(struct sample, member), SIZE(struct sample, member), mask }
/* a whole field, */
#define FIELD(member, describe) BITS(member, UINT64_MAX, describe)
/* or a field of the branch. */
#define BRANCH(member, describe) identify_branch_field, describe_##describe, \
	{ offsetof(struct branch, member), SIZE(struct branch, member), UINT64_MAX }

#define SOURCE(name, width) (((1ULL << (width)) - 1) << PERF_MEM_##name##_SHIFT)
#define LEVEL_BITS (SOURCE(LVL, 14) | SOURCE(LVLNUM, 4) | SOURCE(REMOTE, 1) | SOURCE(HOPS, 3))

#define SYMBOL HIST_SYMBOL
#define ADDRESS (HIST_ADDRESS | HIST_SYMBOL)
#define LINE (ADDRESS | KEY_BY_TEXT)
#define CODE (KEY_CALLERS | KEY_SUMMED | HIST_BINARY)
#define JUMP HIST_BRANCHES
#define MEMORY HIST_MEMORY
#define ACCESS (HIST_MEMORY | KEY_BY_TEXT)
#define TYPE (HIST_TYPE | KEY_BY_TEXT)
#define NUMBER KEY_NUMERIC
#define TOTAL (KEY_NUMERIC | KEY_TOTAL)

static const struct key keys[] = {
	{ "comm", "Command", &tids, AT_NONE, HIST_COMMAND | KEY_SUMMED, OWN(comm, name) },
	{ "pid", "Pid:Command", &tids, AT_NONE, 0, OWN(tid, thread) },
	{ "tgid", "Tgid:Command", &tids, AT_NONE, 0, OWN(pid, thread) },
	{ "dso", "Shared Object", &ips, AT_IP, CODE, OWN(dso, name) },
	{ "sym", "Symbol", &ips, AT_IP, CODE | SYMBOL, OWN(symbol, symbol) },
	{ "symoff", "Symbol Offset", &ips, AT_IP, CODE | ADDRESS, OWN(offset, symoff) },
	{ "addr", "Address", &ips, AT_IP, KEY_CALLERS | HIST_ADDRESS, OWN(address, address) },
	{ "srcline", "Source:Line", &ips, AT_IP, CODE | LINE, OWN(offset, srcline) },
	{ "srcfile", "Source File", &ips, AT_IP, CODE | LINE, OWN(offset, srcfile) },
	{ "parent", "Parent symbol", &chains, AT_NONE, HIST_PARENT, OWN(parent, name) },
	{ "cpu", "CPU", &cpus, AT_NONE, HIST_CPU | NUMBER, OWN(cpu, index) },
	{ "socket", "Socket", &sockets, AT_NONE, HIST_CPU | NUMBER, OWN(socket, index) },
	{ "cgroup", "Cgroup", &cgroups, AT_NONE, 0, FIELD(cgroup, cgroup) },
	{ "cgroup_id", "cgroup id (dev/inode)", &namespaces, AT_NONE, 0,
	  OWN(namespace, namespace) },
	{ "time", "Time", &times, AT_NONE, HIST_TIME | NUMBER, OWN(time, time) },
	{ "symbol_size", "Symbol size", &ips, AT_IP, CODE | SYMBOL | NUMBER,
	  OWN(symbol_size, size) },
	{ "dso_size", "DSO size", &ips, AT_IP, KEY_CALLERS | NUMBER, OWN(map_size, size) },

	{ "dso_from", "Source Shared Object", &branches, AT_FROM, JUMP, OWN(dso, name) },
	{ "dso_to", "Target Shared Object", &branches, AT_TO, JUMP, OWN(dso, name) },
	{ "symbol_from", "Source Symbol", &branches, AT_FROM, JUMP | SYMBOL, OWN(symbol, symbol) },
	{ "symbol_to", "Target Symbol", &branches, AT_TO, JUMP | SYMBOL, OWN(symbol, symbol) },
	{ "addr_from", "Source Address", &branches, AT_FROM, JUMP | ADDRESS, OWN(site, site) },
	{ "addr_to", "Target Address", &branches, AT_TO, JUMP | ADDRESS, OWN(site, site) },
	{ "srcline_from", "From Source:Line", &branches, AT_FROM, JUMP | LINE,
	  OWN(offset, srcline) },
	{ "srcline_to", "To Source:Line", &branches, AT_TO, JUMP | LINE, OWN(offset, srcline) },
	{ "mispredict", "Branch Mispredicted", &branches, AT_NONE, JUMP,
	  OWN(prediction, prediction) },
	{ "abort", "Transaction abort", &branches, AT_NONE, JUMP, BRANCH(abort, abort) },
	{ "in_tx", "Branch in transaction", &branches, AT_NONE, JUMP, BRANCH(in_tx, in_tx) },
	{ "cycles", "Basic Block Cycles", &branches, AT_NONE, JUMP | NUMBER,
	  BRANCH(cycles, cycles) },
	{ "ipc_lbr", "IPC [IPC Coverage]", &branches, AT_IP, JUMP | SYMBOL | KEY_IPC,
	  OWN(symbol, ipc) },

	{ "symbol_daddr", "Data Symbol", &addresses, AT_DATA, MEMORY | SYMBOL,
	  OWN(site, data_symbol) },
	{ "symbol_iaddr", "Code Symbol", &ips, AT_IP, MEMORY | ADDRESS, OWN(site, data_symbol) },
	{ "dso_daddr", "Data Object", &addresses, AT_DATA, MEMORY, OWN(dso, name) },
	{ "phys_daddr", "Data Physical Address", &physical, AT_NONE, MEMORY,
	  FIELD(phys_addr, physical) },
	{ "dcacheline", "Data Cacheline", &addresses, AT_DATA, MEMORY | SYMBOL,
	  OWN(cacheline, cacheline) },
	{ "mem", "Memory access", &sources, AT_NONE, ACCESS, BITS(data_src, LEVEL_BITS, level) },
	{ "op", "Mem Op", &sources, AT_NONE, ACCESS, BITS(data_src, SOURCE(OP, 5), operation) },
	{ "remote", "Other socket", &sources, AT_NONE, ACCESS,
	  BITS(data_src, SOURCE(REMOTE, 1), remote) },
	{ "snoop", "Snoop", &sources, AT_NONE, ACCESS,
	  BITS(data_src, SOURCE(SNOOP, 5) | SOURCE(SNOOPX, 2), snoop) },
	{ "tlb", "TLB access", &sources, AT_NONE, ACCESS, BITS(data_src, SOURCE(TLB, 7), tlb) },
	{ "locked", "Locked", &sources, AT_NONE, ACCESS, BITS(data_src, SOURCE(LOCK, 2), locked) },
	{ "blocked", "Blocked", &sources, AT_NONE, ACCESS,
	  BITS(data_src, SOURCE(BLK, 3), blocked) },
	{ "data_page_size", "Data Page Size", &data_pages, AT_NONE, MEMORY,
	  FIELD(data_page_size, page_size) },
	{ "code_page_size", "Code Page Size", &code_pages, AT_NONE, 0,
	  FIELD(code_page_size, page_size) },

	{ "weight", "Weight", &weights, AT_NONE, TOTAL, FIELD(weight, number) },
	{ "local_weight", "Local Weight", &weights, AT_NONE, NUMBER, FIELD(weight, number) },
	{ "ins_lat", "INSTR Latency", &latencies, AT_NONE, TOTAL, FIELD(ins_lat, number) },
	{ "local_ins_lat", "Local INSTR Latency", &latencies, AT_NONE, NUMBER,
	  FIELD(ins_lat, number) },
	{ "p_stage_cyc", "Pipeline Stage Cycle", &latencies, AT_NONE, TOTAL,
	  FIELD(p_stage_cyc, number) },
	{ "local_p_stage_cyc", "Local Pipeline Stage Cycle", &latencies, AT_NONE, NUMBER,
	  FIELD(p_stage_cyc, number) },
	{ "transaction", "Transaction", &aborts, AT_NONE, 0, FIELD(transaction, transaction) },
	{ "simd", "Simd", &spe, AT_NONE, KEY_BY_TEXT, OWN(simd, simd) },

	{ "trace", "Trace output", &formats, AT_NONE, KEY_BY_TEXT, OWN(trace, trace) },

	{ "type", "Data Type", &addresses, AT_NONE, TYPE, OWN(type, type) },
	{ "typeoff", "Data Type Offset", &addresses, AT_NONE, TYPE, OWN(type, typeoff) },
	{ "typecln", "Data Type Cacheline", &addresses, AT_NONE, TYPE, OWN(type, typecln) },
};

/* Any other name is that of a tracepoint's field. */
const struct key trace_field_key = {
	NULL, NULL, &formats, AT_NONE, KEY_BY_TEXT, OWN(trace_field, trace_field)
};

/* clang-format on */

const struct key *key_find(const char *name)
{
	static const char *const aliases[][2] = {
		{ "symbol", "sym" },
		{ "sym_from", "symbol_from" },
		{ "sym_to", "symbol_to" },
		{ "retire_lat", "p_stage_cyc" },
		{ "local_retire_lat", "local_p_stage_cyc" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcasecmp(name, aliases[i][0]))
			name = aliases[i][1];
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcasecmp(name, keys[i].name))
			return &keys[i];
	return NULL;
}

void keys_list(FILE *out)
{
	int width = 0;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (width + strlen(keys[i].name) > 76) {
			fputc('\n', out);
			width = 0;
		}
		width += fprintf(out, "%s%s", width ? " " : "  ", keys[i].name);
	}
	fputc('\n', out);
}
