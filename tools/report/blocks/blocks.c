// SPDX-License-Identifier: GPL-2.0-only
/* Choosing where --total-cycles gets its blocks, and getting them from trace. */
#include "blocks/blocks.h"
#include "common/message.h"
#include "trace/trace.h"

struct trace_collector {
	struct blocks *blocks;
	struct trace *trace;
};

struct block *blocks_get(struct blocks *blocks, struct dso *dso, u64 end, u32 size)
{
	struct table *table = table_get(&blocks->by_place, (uintptr_t)dso, 0);
	struct block *block;

	if (!table) {
		table = xcalloc(1, sizeof(*table));
		table_put(&blocks->by_place, (uintptr_t)dso, 0, table);
	}
	block = dso ? table_get(table, end, size) : blocks->unattributed;
	if (block)
		return block;
	block = xcalloc(1, sizeof(*block) + blocks->nr_counters * sizeof(*block->counters));
	block->dso = dso;
	block->end = end;
	table_put(table, end, size, block);
	if (dso)
		*ARRAY_APPEND(blocks->list, blocks->count) = block;
	else
		blocks->unattributed = block;
	return block;
}

static void free_table(void *table)
{
	table_clear(table, free);
	free(table);
}

static void add_runs(void *context, const struct block_runs *runs)
{
	const struct trace_collector *collector = context;
	struct report *report = collector->blocks->report;
	const struct block_key *key = &runs->key;
	struct sample sample = coresight_sample(collector->trace, runs);
	u64 start = key->map ? map_offset(key->map, key->start) : 0;
	u32 distance = key->size - key->last_size;
	struct block *block;

	if (!filter_sample(&report->options->filter, report->data, &sample,
			   machine_thread(report->machine, sample.pid, sample.tid, sample.when)))
		return;
	block = blocks_get(collector->blocks, key->map ? key->map->dso : NULL, start + distance,
			   distance);
	block->instructions += runs->count * key->instructions;
	block->cycles += runs->cycles;
	if (!key->map)
		return;
	block->start = start;
	block->count += runs->count;
	block->timed += runs->timed;
	block->ipc_instructions += runs->timed * key->instructions;
	block->ipc_cycles += runs->cycles;
	block->spread[key->cycle_class] += runs->timed;
}

static int blocks_from_trace(struct blocks *blocks, struct trace *trace)
{
	const struct filter *filter = &blocks->report->options->filter;
	struct trace_collector collector = { blocks, trace };
	struct run_grouping grouping = {
		.cpu = filter_uses(filter, FILTER_CPU) || filter_uses(filter, FILTER_SOCKET),
		.time = filter_uses(filter, FILTER_TIME),
		.spread = true,
	};

	blocks->traced = true;
	if (coresight_decode(trace, &grouping, add_runs, &collector))
		return -1;
	return trace_explain_emptiness(trace) ? -1 : 0;
}

static int collect(struct blocks *blocks, struct trace *trace)
{
	const struct options *options = blocks->report->options;
	const struct perfdata *data = blocks->report->data;
	bool branches = false;

	if (filter_check(&options->filter, data))
		return -1;
	perfdata_caveats(data);
	for (size_t i = 0; i < data->nr_events; i++)
		branches |= has_branches(options, data->events[i]);
	if (trace && trace->metadata.kind == TRACE_CORESIGHT &&
	    (!options->event || !strcmp(options->event, trace->event->name)))
		return blocks_from_trace(blocks, trace);
	if (branches)
		return blocks_from_branches(blocks);
	fail("--total-cycles needs branch records or CoreSight trace, and %s has neither%s%s; "
	     "\"perf record -b\" or \"perf record -e cs_etm/cycacc/\" provides them",
	     data->path, options->event ? " for the event " : "", options->event ?: "");
	return -1;
}

int blocks_report(struct report *report)
{
	struct blocks blocks = { .report = report };
	struct trace *trace;
	int status;

	if (report->options->sort || report->options->hierarchy) {
		report->misused = fail_usage("--total-cycles has fixed columns, so it takes no %s",
					     report->options->sort ? "--sort" : "--hierarchy");
		return -1;
	}
	status = trace_open(report, &trace) ?: collect(&blocks, trace) ?: blocks_print(&blocks);
	trace_close(trace);
	table_clear(&blocks.by_place, free_table);
	free(blocks.list);
	return status;
}
