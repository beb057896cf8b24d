// SPDX-License-Identifier: GPL-2.0-only
/* From a recording's SPE buffers to a histogram's samples. */
#include <inttypes.h>

#include "common/message.h"
#include "hist/hist.h"
#include "trace/recording.h"
#include "trace/spe.h"

#define CHUNK (64 * 1024)
/* Where the 12-bit latency counters of Grace and other cores stop. */
#define SHORT_COUNTER_LIMIT 4095

enum {
	EVERY_RECORD,
	MEMORY_RECORDS,
	BRANCH_RECORDS
};

/* The events that perf makes of SPE records. */
static const struct selection {
	const char *name;
	u64 event;
} selections[] = {
	[EVERY_RECORD] = { "instructions", 0 }, [MEMORY_RECORDS] = { "memory", 0 },
	[BRANCH_RECORDS] = { "branch", 0 },	{ "l1d-access", SPE_L1D_ACCESS },
	{ "l1d-miss", SPE_L1D_MISS },		{ "llc-access", SPE_LLC_ACCESS },
	{ "llc-miss", SPE_LLC_MISS },		{ "tlb-access", SPE_TLB_ACCESS },
	{ "tlb-miss", SPE_TLB_MISS },		{ "remote-access", SPE_REMOTE },
	{ "branch-miss", SPE_MISPREDICTED },
};

struct spe_reader {
	struct trace *trace;
	struct hist *hist;
	const struct selection *selection;
	const struct fragment *fragment;
	struct spe_core core;
	/* Bytes that are not yet decoded, and where in their queue they start. */
	u8 bytes[SPE_LONGEST_RECORD + CHUNK];
	size_t size;
	u64 position;
	/* There has been damage since the last whole record. */
	bool after_damage;
	/* The highest latency, and how many samples have SHORT_COUNTER_LIMIT. */
	u64 longest, saturated;
};

static const struct selection *find_selection(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(selections); i++)
		if (!strcmp(name, selections[i].name))
			return &selections[i];
	return &selections[EVERY_RECORD];
}

struct event *spe_event(struct perfdata *data, const char *name)
{
	return perfdata_add_event(data, find_selection(name)->name,
				  PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU |
					  PERF_SAMPLE_PERIOD | PERF_SAMPLE_ADDR |
					  PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_SRC |
					  PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_BRANCH_STACK |
					  (data->timed ? PERF_SAMPLE_TIME : 0));
}

static bool is_selected(const struct selection *selection, const struct spe_record *record)
{
	if (selection == &selections[MEMORY_RECORDS])
		return spe_is_memory(record);
	if (selection == &selections[BRANCH_RECORDS])
		return record->operation == SPE_BRANCH;
	return !selection->event || record->events & selection->event;
}

/* A data source means nothing without the kind of core, so an unknown CPU needs all to be alike. */
static struct spe_core find_core(const struct trace *trace, s32 cpu)
{
	const struct trace_metadata *metadata = &trace->metadata;
	const struct trace_unit *unit = metadata_unit(metadata, cpu);
	const char *cpuid = trace->report->data->env.cpuid;

	if (!metadata->nr_units)
		return spe_core(cpuid ? strtoull(cpuid, NULL, 16) : 0, 0);
	for (size_t i = 0; !unit && i < metadata->nr_units; i++)
		if (metadata->units[i].values[SPE_MIDR] != metadata->units->values[SPE_MIDR])
			return spe_core(0, 0);
	unit = unit ?: metadata->units;
	return spe_core(unit->values[SPE_MIDR], unit->values[SPE_EVENT_FILTER]);
}

static void locate_sample(const struct spe_reader *reader, const struct spe_record *record,
			  struct sample *sample)
{
	const struct fragment *fragment = reader->fragment;
	struct machine *machine = reader->trace->report->machine;
	u64 time = trace_time(reader->trace, record->stamp);
	const struct thread *thread;

	sample->cpu = fragment->cpu;
	sample->time = time == TIME_NONE ? fragment->time : time;
	sample->when = sample->time;
	if (record->has_context)
		sample->tid = record->context;
	else if (time != TIME_NONE || fragment->tid == -1)
		sample->tid = trace_running(reader->trace, fragment, sample->cpu, sample->time);
	if (sample->tid == -1)
		sample->tid = fragment->tid;

	sample->ip = record->addresses[SPE_PC];
	sample->cpumode = sample->ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	thread = machine_thread(machine, -1, sample->tid, sample->when);
	if (!machine_map(machine, thread, sample->cpumode, sample->ip, sample->when) &&
	    machine_map(machine, thread, sample->cpumode, sample->ip, TIME_NONE))
		sample->when = TIME_NONE;
	sample->pid = thread->pid;
}

static struct branch branch_of(const struct spe_record *record)
{
	return (struct branch){
		.from = record->addresses[SPE_PC],
		.to = record->addresses[SPE_TARGET],
		.cycles = record->counters[SPE_TOTAL_LATENCY],
		.mispredicted = record->events & SPE_MISPREDICTED,
		.predicted = !(record->events & SPE_MISPREDICTED),
		.in_tx = record->events & SPE_TRANSACTIONAL,
	};
}

static void add_record(struct spe_reader *reader, const struct spe_record *record)
{
	struct sample sample = SAMPLE_INIT(reader->trace->event);
	struct branch branch = branch_of(record);

	reader->trace->produced++;
	if (!is_selected(reader->selection, record))
		return;
	locate_sample(reader, record, &sample);
	sample.addr = record->addresses[SPE_DATA];
	sample.phys_addr = record->addresses[SPE_PHYSICAL];
	sample.data_src = spe_data_source(&reader->core, record);
	sample.weight = record->counters[SPE_TOTAL_LATENCY];
	sample.ins_lat = record->counters[SPE_TOTAL_LATENCY];
	sample.p_stage_cyc = record->counters[SPE_ISSUE_LATENCY];
	sample.simd_arch = record->simd_arch;
	sample.simd_predicate = record->simd_predicate;
	sample.branches = &branch;
	sample.nr_branches = record->operation == SPE_BRANCH;
	reader->saturated += sample.weight == SHORT_COUNTER_LIMIT;
	reader->longest = MAX(reader->longest, sample.weight);
	hist_add(reader->hist, &sample);
}

/* With @more to come, the start of an unfinished record is kept. */
static void decode(struct spe_reader *reader, bool more)
{
	size_t at = 0, used, lost = 0;

	for (; at < reader->size; at += used) {
		struct spe_record record;
		enum spe_result result = spe_parse(reader->bytes + at, reader->size - at,
						   reader->position + at, &record, &used);

		if (result == SPE_UNFINISHED && more && reader->size - at <= SPE_LONGEST_RECORD)
			break;
		if (result != SPE_PADDING)
			reader->after_damage = result != SPE_WHOLE;
		if (result == SPE_WHOLE)
			add_record(reader, &record);
		else if (reader->after_damage)
			lost += used;
	}
	trace_count_bytes(reader->trace, reader->fragment->cpu, at - lost, lost);
	reader->size -= at;
	reader->position += at;
	memmove(reader->bytes, reader->bytes + at, reader->size);
}

static int decode_fragment(struct spe_reader *reader, const struct fragment *fragment)
{
	const struct fragment *next = fragment + 1;
	struct trace *trace = reader->trace;

	reader->fragment = fragment;
	reader->position = fragment->position - reader->size;
	reader->core = find_core(trace, fragment->cpu);
	for (u64 done = 0; done < fragment->size; done += CHUNK) {
		size_t size = MIN(fragment->size - done, CHUNK);

		if (perfdata_read(trace->report->data, fragment->offset + done,
				  reader->bytes + reader->size, size))
			return -1;
		reader->size += size;
		decode(reader, true);
		trace_progress(trace, size);
	}
	if (fragment->partial || next == trace->fragments + trace->nr_fragments ||
	    next->queue != fragment->queue ||
	    next->position != fragment->position + fragment->size) {
		decode(reader, false);
		reader->after_damage = false;
	}
	return 0;
}

int spe_fill(struct trace *trace, struct hist *hist)
{
	const struct options *options = trace->report->options;
	struct spe_reader *reader = xcalloc(1, sizeof(*reader));
	unsigned int detail = hist_detail(hist);
	int status = 0;

	/* Without -e, the keys choose the records that they have something to say about. */
	if (!options->event && detail & HIST_BRANCHES)
		trace->event->name = intern(selections[BRANCH_RECORDS].name);
	else if (!options->event && (detail & (HIST_MEMORY | HIST_TYPE) || options->mem_mode))
		trace->event->name = intern(selections[MEMORY_RECORDS].name);

	trace->tried = true;
	reader->trace = trace;
	reader->hist = hist;
	reader->selection = find_selection(trace->event->name);
	for (size_t i = 0; i < trace->nr_fragments && !status; i++)
		status = decode_fragment(reader, &trace->fragments[i]);
	if (reader->longest == SHORT_COUNTER_LIMIT)
		note("%" PRIu64
		     " samples reached the counter's limit of %d cycles, so their latencies are lower bounds",
		     reader->saturated, SHORT_COUNTER_LIMIT);
	free(reader);
	return status;
}
