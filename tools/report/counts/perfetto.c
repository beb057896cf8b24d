// SPDX-License-Identifier: GPL-2.0-only
/*
 * --perfetto: the Trace Event format. Each recording is a process, each row of metrics a counter, and
 * each region a thread of its own, because regions can overlap without nesting.
 */
#include <math.h>
#include <strings.h>

#include "common/message.h"
#include "counts/counts.h"
#include "counts/labels.h"
#include "counts/output.h"
#include "counts/statistics.h"

/* Above Linux's highest process id, so that no real process of a merged trace has the same. */
#define FIRST_ID 5000000
/* PyTorch's profiler counts from the latest multiple of this since 1970: three mean months. */
#define PYTORCH_PERIOD_NS (7889238 * NS_PER_S)
/* In 2001. A smaller number is a time in another unit. */
#define LEAST_ORIGIN_NS (1000000000 * NS_PER_S)

enum trace_clock {
	/* The wall clock, counted from &struct trace_file.origin_ns. */
	TRACE_UNIX,
	/* The same, with the origin still to be found from the first recording. */
	TRACE_PYTORCH,
	TRACE_MONOTONIC,
};

struct trace_file {
	const struct options *options;
	enum trace_clock clock;
	u64 origin_ns;
	/* Both are NULL until a recording has been read. */
	FILE *out;
	struct rows *json;
	bool cannot_write, has_regions;
	u64 next_id;
};

/* A row's counter. @name is NULL if the row never has a value; @value is NAN until it is set. */
struct trace_counter {
	const char *name;
	double value;
};

/* One recording, while it is written. */
struct trace_process {
	struct trace_file *file;
	struct recording *recording;
	u64 pid;
	/* The thread that shows when figures are missing; 0 until there is one. */
	u64 gaps_tid;
	/* When the recording starts, on the trace's clock. */
	u64 start_ns;
	/* Following the recording's rows. */
	struct trace_counter *counters;
};

static int parse_clock(struct trace_file *file, const char *text)
{
	char *end;

	if (!text || !strcasecmp(text, "unix") || !strcasecmp(text, "realtime"))
		return EXIT_DONE;
	if (!strcasecmp(text, "pytorch") || !strcasecmp(text, "monotonic")) {
		file->clock = strcasecmp(text, "pytorch") ? TRACE_MONOTONIC : TRACE_PYTORCH;
		if (file->clock == TRACE_MONOTONIC && file->options->nr_inputs > 1)
			return fail_usage(
				"--clock monotonic takes one recording, because that clock is each host's own");
		return EXIT_DONE;
	}
	file->origin_ns = strtoull(text, &end, 10);
	if (end[strspn(end, " \t\r\n")] || file->origin_ns < LEAST_ORIGIN_NS ||
	    file->origin_ns > INT64_MAX)
		return fail_usage(
			"--clock takes unix, pytorch, monotonic, or the other trace's time 0 in nanoseconds since 1970, not %s",
			text);
	return EXIT_DONE;
}

static void put_text(struct rows *json, const char *member, const char *text)
{
	rows_member(json, member);
	rows_text(json, text);
}

static void put_u64(struct rows *json, const char *member, u64 value)
{
	rows_member(json, member);
	rows_u64(json, value);
}

/* Whole microseconds, which stay exact in a reader that takes every number as a double. */
static u64 timestamp(const struct trace_process *process, u64 ns)
{
	return (process->start_ns + ns) / NS_PER_US;
}

/* Starts an event at @ns after the recording's start; end_event() ends it. */
static struct rows *begin_event(const struct trace_process *process, const char *phase,
				const char *name, u64 tid, u64 ns)
{
	struct rows *json = process->file->json;

	rows_begin_object(json);
	put_text(json, "ph", phase);
	put_text(json, "name", name);
	put_u64(json, "pid", process->pid);
	put_u64(json, "tid", tid);
	put_u64(json, "ts", timestamp(process, ns));
	return json;
}

static void begin_args(struct rows *json)
{
	rows_member(json, "args");
	rows_begin_object(json);
}

/* Ends the arguments and the event. */
static void end_event(struct rows *json)
{
	rows_end(json);
	rows_end(json);
}

static void put_name(const struct trace_process *process, const char *kind, u64 tid,
		     const char *name)
{
	struct rows *json = begin_event(process, "M", kind, tid, 0);

	begin_args(json);
	put_text(json, "name", name);
	end_event(json);
}

static u64 add_thread(const struct trace_process *process, const char *name)
{
	put_name(process, "thread_name", process->file->next_id, name);
	return process->file->next_id++;
}

static struct rows *begin_slice(const struct trace_process *process, const char *category,
				const char *name, u64 tid, u64 begin_ns, u64 end_ns)
{
	struct rows *json = begin_event(process, "X", name, tid, begin_ns);

	put_text(json, "cat", category);
	put_u64(json, "dur", timestamp(process, end_ns) - timestamp(process, begin_ns));
	begin_args(json);
	return json;
}

/* The counter keeps @value from @ns until its next event. */
static void put_counter(const struct trace_process *process, const char *name, const char *unit,
			u64 ns, double value)
{
	struct rows *json = begin_event(process, "C", name, process->pid, ns);

	begin_args(json);
	rows_member(json, unit);
	rows_double(json, value, NULL);
	end_event(json);
}

/* Sets each counter to its row's value, or to 0 unless @counted. Most are idle, and so unchanged. */
static void put_counters(const struct trace_process *process, u64 ns, bool counted)
{
	const struct recording *recording = process->recording;

	for (size_t i = 0; i < recording->nr_rows; i++) {
		const struct metric_row *row = &recording->rows[i];
		struct trace_counter *counter = &process->counters[i];
		double value = counted && isfinite(row->value) ? row->value : 0;

		if (!counter->name || value == counter->value)
			continue;
		counter->value = value;
		put_counter(process, counter->name, label_unit(recording, row), ns, value);
		if (isfinite(row->capacity))
			put_counter(process, intern_printf("%s, of capacity", counter->name), "%",
				    ns, 100 * value / row->capacity);
	}
}

/* The format has no gaps in counters, so a slice marks each time in which a 0 means "unknown". */
static struct rows *begin_gap(struct trace_process *process, const char *name, u64 begin_ns,
			      u64 end_ns)
{
	process->gaps_tid = process->gaps_tid ?: add_thread(process, "not counted");
	return begin_slice(process, "gap", name, process->gaps_tid, begin_ns, end_ns);
}

static void put_uncounted_rows(struct trace_process *process, const struct interval *interval)
{
	const struct recording *recording = process->recording;
	struct rows *json = NULL;

	for (size_t i = 0; i < recording->nr_rows; i++) {
		if (!process->counters[i].name || recording->rows[i].coverage)
			continue;
		json = json  ?:
			       begin_gap(process, "not counted", interval->begin_ns,
					 interval->end_ns);
		put_text(json, process->counters[i].name, "not counted");
	}
	if (json)
		end_event(json);
}

static void put_interval(void *context, const struct interval *interval)
{
	struct trace_process *process = context;

	recording_compute(process->recording, interval->counts);
	put_counters(process, interval->begin_ns, !interval->disabled);
	if (!interval->disabled)
		put_uncounted_rows(process, interval);
}

static void put_pauses(const struct trace_process *process, const struct statistics *run)
{
	const struct recording *recording = process->recording;
	u64 begin = recording->start_ns + run->begin_ns, end = recording->start_ns + run->end_ns;
	u64 tid = 0;

	for (size_t i = 0; i < recording->data->nr_pauses; i++) {
		const struct pause *pause = &recording->data->pauses[i];

		if (pause->end <= begin || pause->start >= end)
			continue;
		tid = tid ?: add_thread(process, "counting disabled");
		end_event(begin_slice(process, "gap", "counting disabled", tid,
				      MAX(pause->start, begin) - recording->start_ns,
				      MIN(pause->end, end) - recording->start_ns));
	}
}

static void put_region(const struct trace_process *process, const struct region *region)
{
	const char *mark = region_is_unfinished(region) ? " (left open)" : "";
	u64 tid = add_thread(process, intern_printf("%s%s", region->name, mark));
	u64 start_ns = process->recording->start_ns;

	for (size_t i = 0; i < region->nr_stretches; i++) {
		const struct region_stretch *stretch = &region->stretches[i];
		bool merged = region_stretch_is_merged(stretch);
		struct rows *json = begin_slice(
			process, "region",
			merged ? intern_printf("%s (merged)", region->name) : region->name, tid,
			stretch->start_ns - start_ns, stretch->end_ns - start_ns);

		if (merged) {
			put_u64(json, "entries", stretch->entries);
			put_u64(json, "inside_us", stretch->inside_ns / NS_PER_US);
		}
		end_event(json);
	}
}

static struct trace_counter *make_counters(const struct recording *recording,
					   const struct statistics *run)
{
	struct trace_counter *counters = xcalloc(recording->nr_rows, sizeof(*counters));
	struct table taken = {};

	for (size_t i = 0; i < recording->nr_rows; i++) {
		const struct metric_row *row = &run->rows[i].whole;
		const char *note = label_note(row), *name;

		if (!isfinite(row->value))
			continue;
		name = intern_printf("%s (%s%s%s)", row->metric->name, label_place(recording, row),
				     *note ? "; " : "", note);
		/* Two raw events can have one name, and would then be drawn as one counter. */
		if (table_get(&taken, (uintptr_t)name, 0))
			name = intern_printf("%s #%zu", name, i + 1);
		table_put(&taken, (uintptr_t)name, 0, counters);
		counters[i] = (struct trace_counter){ name, NAN };
	}
	table_clear(&taken, NULL);
	return counters;
}

/* Return: 0, or -1 after a message if @recording has no place on the trace's clock. */
static int find_start(struct trace_file *file, const struct recording *recording, u64 *start_ns)
{
	u64 unix_ns = recording->start_unix_ns;

	*start_ns = recording->start_ns;
	if (file->clock == TRACE_MONOTONIC)
		return 0;
	if (!unix_ns) {
		fail("%s does not say what time of day it was; use --clock monotonic",
		     recording->data->path);
		return -1;
	}
	if (file->clock == TRACE_PYTORCH) {
		file->origin_ns = unix_ns - unix_ns % PYTORCH_PERIOD_NS;
		file->clock = TRACE_UNIX;
	}
	*start_ns = unix_ns - file->origin_ns;
	if (unix_ns >= file->origin_ns)
		return 0;
	fail("%s began %.3f s before time 0 of --clock, and Perfetto drops negative times; use the default clock for both traces",
	     recording->data->path, (double)(file->origin_ns - unix_ns) / NS_PER_S);
	return -1;
}

/* The file is opened late, so that an earlier one stays if no recording can be read. */
static int begin_file(struct trace_file *file)
{
	if (file->out || file->cannot_write)
		return file->out ? 0 : -1;
	file->out = output_open(file->options->mode_argument);
	file->cannot_write = !file->out;
	if (!file->out)
		return -1;
	file->json = rows_new(file->out, ROWS_JSON, NULL, 0);
	rows_begin_object(file->json);
	put_text(file->json, "displayTimeUnit", "ms");
	if (file->clock != TRACE_MONOTONIC)
		put_u64(file->json, "baseTimeNanoseconds", file->origin_ns);
	rows_member(file->json, "traceEvents");
	rows_begin_array(file->json);
	return 0;
}

static int put_recording(void *context, struct recording *recording)
{
	struct trace_file *file = context;
	struct trace_process process = { .file = file, .recording = recording };
	struct statistics *run;
	int result = -1;

	if (file->cannot_write)
		return 0;
	run = statistics_gather(recording, STATISTICS_PEAKS | STATISTICS_STRETCHES);
	if (run && !find_start(file, recording, &process.start_ns) && !begin_file(file)) {
		process.pid = file->next_id++;
		process.counters = make_counters(recording, run);
		put_name(&process, "process_name", process.pid,
			 intern_printf("cspmu %s",
				       label_join(recording->host, recording->data->path)));
		for (size_t i = 0; i < run->regions.count; i++)
			put_region(&process, &run->regions.list[i]);
		file->has_regions |= run->regions.count;
		put_pauses(&process, run);
		result = recording_walk_counts(recording, put_interval, &process);
		/* Otherwise the last values would be drawn up to the end of a merged trace. */
		put_counters(&process, run->end_ns, false);
	}
	free(process.counters);
	statistics_free(run);
	return result;
}

int perfetto_report(struct report *report)
{
	const struct options *options = report->options;
	struct trace_file file = { .options = options, .next_id = FIRST_ID };
	size_t left_out;

	report->misused = parse_clock(&file, options->clock);
	if (report->misused || output_check("--perfetto", options->mode_argument))
		return -1;
	left_out = recordings_for_each(options, put_recording, &file);
	if (file.cannot_write)
		return -1;
	if (file.out) {
		rows_end(file.json);
		rows_end(file.json);
		rows_free(file.json);
		if (output_close(file.out, options->mode_argument))
			return -1;
		if (options->regions && !file.has_regions)
			return fail_no_regions(options, "any recording");
	}
	return fail_if_left_out(options, left_out);
}
