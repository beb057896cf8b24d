// SPDX-License-Identifier: GPL-2.0-only
/* Opening a recording's trace, and accounting for it afterwards. */
#include <inttypes.h>

#include "common/message.h"
#include "perfdata/progress.h"
#include "trace/recording.h"
#include "trace/trace.h"

struct gap_count {
	const struct dso *dso;
	u64 gaps;
};

static void trace_free(struct trace *trace)
{
	table_clear(&trace->bytes, free);
	table_clear(&trace->gaps, free);
	free(trace->metadata.units);
	free(trace->fragments);
	free(trace->switches);
	free(trace);
}

static int read_trace(struct report *report, struct trace **result)
{
	struct trace *trace;
	int status;

	*result = NULL;
	if (!perfdata_count(report->data, RECORD_AUXTRACE_INFO))
		return 0;
	trace = xcalloc(1, sizeof(*trace));
	trace->report = report;
	status = trace_read_side_records(trace);
	if (!status &&
	    (trace->metadata.kind == TRACE_CORESIGHT || trace->metadata.kind == TRACE_SPE))
		*result = trace;
	else
		trace_free(trace);
	return status;
}

int trace_open(struct report *report, struct trace **trace)
{
	const char *name = report->options->event ?: "";

	if (read_trace(report, trace))
		return -1;
	if (!*trace && perfdata_count(report->data, RECORD_AUXTRACE))
		warning("the hardware trace in %s is left out: nothing describes it as CoreSight or Arm SPE",
			report->data->path);
	else if (*trace && (*trace)->metadata.kind == TRACE_SPE)
		(*trace)->event = spe_event(report->data, name);
	else if (*trace)
		(*trace)->event = coresight_event(report->data, name);
	return 0;
}

int trace_fill(struct trace *trace, struct hist *hist)
{
	const char *chosen = trace ? trace->report->options->event : NULL;

	if (!trace || (chosen && *chosen && strcmp(chosen, trace->event->name)))
		return 0;
	return trace->metadata.kind == TRACE_SPE ? spe_fill(trace, hist) :
						   coresight_fill(trace, hist);
}

void trace_count_bytes(struct trace *trace, s32 cpu, u64 decoded, u64 lost)
{
	struct byte_count *count = table_get(&trace->bytes, cpu, 0);

	if (!decoded && !lost)
		return;
	if (!count) {
		count = xcalloc(1, sizeof(*count));
		count->cpu = cpu;
		table_put(&trace->bytes, cpu, 0, count);
	}
	count->decoded += decoded;
	count->lost += lost;
}

void trace_count_gaps(struct trace *trace, const struct dso *dso, u64 gaps)
{
	struct gap_count *count = table_get(&trace->gaps, (uintptr_t)dso, 0);

	if (!count) {
		count = xcalloc(1, sizeof(*count));
		count->dso = dso;
		table_put(&trace->gaps, (uintptr_t)dso, 0, count);
	}
	count->gaps += gaps;
}

void trace_progress(struct trace *trace, u64 bytes)
{
	trace->done += bytes;
	progress_show(trace->report->data->path, trace->done, trace->size);
	if (trace->done == trace->size)
		progress_end();
}

/* Return: the table's values in the order of @compare, to be freed. */
static void **sorted(const struct table *table, int (*compare)(const void *, const void *))
{
	void **values = xcalloc(table->count, sizeof(*values));
	size_t count = 0;

	for (size_t i = 0; i < table->capacity; i++)
		if (table->slots[i].value)
			values[count++] = table->slots[i].value;
	SORT(values, count, compare);
	return values;
}

static int by_cpu(const void *left, const void *right)
{
	const struct byte_count *const *a = left, *const *b = right;

	return COMPARE((u32)(*a)->cpu, (u32)(*b)->cpu);
}

static int by_path(const void *left, const void *right)
{
	const struct gap_count *const *a = left, *const *b = right;

	return strcmp((*a)->dso ? (*a)->dso->path : "", (*b)->dso ? (*b)->dso->path : "");
}

bool trace_explain_emptiness(const struct trace *trace)
{
	const char *reason = "it holds only packets that run no code";
	u64 decoded = 0;

	if (!trace || !trace->tried || trace->produced)
		return false;
	for (size_t i = 0; i < trace->bytes.capacity; i++) {
		const struct byte_count *count = trace->bytes.slots[i].value;

		decoded += count ? count->decoded : 0;
	}
	if (!trace->size)
		reason = trace->bytes.count ? "the file lacks all of it" :
					      "the hardware wrote none; check the event's filters";
	else if (trace->metadata.kind == TRACE_SPE)
		reason = "it holds no whole SPE record";
	else if (!decoded)
		reason = "none of its CPUs reaches a synchronisation point";
	else if (trace->gaps.count)
		reason =
			"none of the code that ran is at hand (see --symfs, --buildid-dir and --vmlinux)";
	fail("nothing could be decoded from the trace in %s: %s", trace->report->data->path,
	     reason);
	return true;
}

static void print_gaps(const struct gap_count *count)
{
	const struct dso *dso = count->dso;
	const char *where = "addresses that no map covers", *problem = "";

	if (dso) {
		where = intern_printf("%s %s", dso->problem ? "missing binary" : "missing code in",
				      intern_n(dso->path, strcspn(dso->path, "\n")));
		problem = dso->problem ? intern_printf(" (%s)", dso->problem) : "";
		if (!dso->problem && (dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE))
			problem = " (it needs \"perf record --kcore\")";
	}
	note("%s%s: reached %" PRIu64 " time%s; what ran there is not counted", where, problem,
	     count->gaps, count->gaps == 1 ? "" : "s");
}

static void warn_of_omissions(const struct trace *trace)
{
	u64 patches = perfdata_count(trace->report->data, PERF_RECORD_TEXT_POKE);
	bool spe = trace->metadata.kind == TRACE_SPE;

	if (trace->collisions)
		warning("collisions in %" PRIu64 " of %" PRIu64 " buffers: %s", trace->collisions,
			trace->nr_aux_records,
			spe ? "samples were dropped while a slow operation was followed; a longer period (perf record -c) avoids that" :
			      "the hardware dropped trace while it emptied them");
	if (trace->partials)
		warning("gaps in %" PRIu64 " of %" PRIu64
			" buffers: the kernel marked them as partial, so what ran there is not counted",
			trace->partials, trace->nr_aux_records);
	if (trace->unpatched)
		warning("vmlinux lacks the branches that the kernel patches into itself, so the kernel's counts can be wrong; \"perf record --kcore\" keeps the code that ran");
	if (patches && !spe)
		warning("the kernel patched its code %" PRIu64
			" times while it was traced, and decoding does not follow that",
			patches);
}

static void print_summary(const struct trace *trace)
{
	void **bytes = sorted(&trace->bytes, by_cpu), **gaps = sorted(&trace->gaps, by_path);

	/* The summary belongs after the rows, also when both go to one place. */
	fflush(stdout);
	for (size_t i = 0; i < trace->bytes.count; i++) {
		const struct byte_count *count = bytes[i];

		note("%s: %" PRIu64 " bytes decoded, %" PRIu64 " lost",
		     count->cpu < 0 ? "no known CPU" : intern_printf("CPU %d", count->cpu),
		     count->decoded, count->lost);
	}
	warn_of_omissions(trace);
	if (trace->overflows)
		note("a full buffer stopped the trace %" PRIu64
		     " time%s; \"perf record -m ,SIZE\" makes it larger",
		     trace->overflows, trace->overflows == 1 ? "" : "s");
	for (size_t i = 0; i < trace->gaps.count; i++)
		print_gaps(gaps[i]);
	free(bytes);
	free(gaps);
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	if (trace->tried)
		print_summary(trace);
	trace_free(trace);
}

static const char *describe_unit(const struct trace_unit *unit)
{
	char text[512];
	int length = sprintf(text, "%s", protocol_name(unit->protocol));

	if (unit->protocol != PROTOCOL_SPE && unit->trace_id >= 0)
		length += sprintf(text + length, ", trace id 0x%x", unit->trace_id);
	if (unit->sink >= 0)
		length += sprintf(text + length, ", sink 0x%" PRIx64, unit->sink);
	for (size_t i = 0; i < unit->recorded; i++) {
		u64 value;
		const char *name = unit_parameter(unit, i, &value);

		length += sprintf(text + length, ", %s=0x%" PRIx64, name, value);
	}
	return intern(text);
}

int trace_header(struct report *report, header_row_fn *add, struct rows *rows)
{
	const struct trace_metadata *metadata;
	const struct pmu_info *pmu;
	struct trace *trace;
	const char *name;

	if (read_trace(report, &trace))
		return -1;
	if (!trace)
		return 0;
	metadata = &trace->metadata;
	pmu = perfdata_pmu_by_type(report->data, metadata->pmu_type);
	name = pmu ? pmu->name : metadata->kind == TRACE_SPE ? "arm_spe" : "cs_etm";
	add(rows, "trace", name, "metadata",
	    intern_printf("version %" PRIu64 "%s", metadata->version,
			  metadata->snapshot ? ", snapshot mode" : ""));
	add(rows, "trace", name, "bytes", intern_printf("%" PRIu64, trace->size));
	for (size_t i = 0; i < metadata->nr_units; i++)
		add(rows, "trace", name, intern_printf("cpu%d", metadata->units[i].cpu),
		    describe_unit(&metadata->units[i]));
	trace_free(trace);
	return 0;
}
