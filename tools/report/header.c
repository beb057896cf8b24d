// SPDX-License-Identifier: GPL-2.0-only
/* --header and --cap: the machine that made a recording, its events and its PMUs' capabilities. */
#include <inttypes.h>
#include <time.h>

#include "common/message.h"
#include "common/text.h"
#include "header.h"
#include "trace/trace.h"

/* Every fact is a row, so that one shape serves tables, JSON and CSV. */
static const struct rows_column columns[] = {
	{ "section", "Section", false },
	{ "pmu", "PMU", false },
	{ "name", "Name", false },
	{ "value", "Value", false },
};

/* Adds one fact, unless @value is NULL. @pmu may be NULL. */
static void header_row(struct rows *rows, const char *section, const char *pmu, const char *name,
		       const char *value)
{
	if (!value)
		return;
	rows_text(rows, section);
	rows_text(rows, pmu);
	rows_text(rows, name);
	rows_text(rows, value);
}

static const char *number(u64 value)
{
	return value ? intern_printf("%" PRIu64, value) : NULL;
}

static const char *seconds(u64 ns)
{
	return intern_printf("%" PRIu64 ".%09" PRIu64, ns / NS_PER_S, ns % NS_PER_S);
}

static const char *date(u64 ns)
{
	time_t moment = ns / NS_PER_S;
	struct tm parts;
	char text[64];

	if (!ns || !gmtime_r(&moment, &parts))
		return NULL;
	return intern_n(text, strftime(text, sizeof(text), "%F %T UTC", &parts));
}

/* Return: @count words with blanks between them. */
static const char *joined(const char *const *words, size_t count)
{
	char *text = NULL;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);
	const char *result;

	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%s", i ? " " : "", words[i]);
	if (fclose(out))
		die("out of memory");
	result = intern(text);
	free(text);
	return result;
}

static void print_recording(struct rows *rows, const struct perfdata *data)
{
	const struct environment *env = &data->env;
	const char *features[FEATURE_COUNT];
	size_t count = 0;

	header_row(rows, "recording", NULL, "version", env->version);
	if (env->nr_command)
		header_row(rows, "recording", NULL, "command",
			   joined(env->command, env->nr_command));
	header_row(rows, "recording", NULL, "date", date(env->wall_clock_ns));
	if (data->first_time != TIME_NONE) {
		header_row(rows, "recording", NULL, "first_sample", seconds(data->first_time));
		header_row(rows, "recording", NULL, "last_sample", seconds(data->last_time));
	}
	for (unsigned int i = 0; i < FEATURE_COUNT; i++)
		if (perfdata_feature(data, i, NULL))
			features[count++] = feature_name(i) ?: intern_printf("%u", i);
	header_row(rows, "recording", NULL, "features", joined(features, count));
}

static void print_machine(struct rows *rows, const struct environment *env)
{
	header_row(rows, "machine", NULL, "hostname", env->hostname);
	header_row(rows, "machine", NULL, "os_release", env->os_release);
	header_row(rows, "machine", NULL, "arch", env->arch);
	header_row(rows, "machine", NULL, "cpu", env->cpu_description);
	header_row(rows, "machine", NULL, "cpuid", env->cpuid);
	header_row(rows, "machine", NULL, "cpus_online", number(env->cpus_online));
	header_row(rows, "machine", NULL, "cpus_available", number(env->cpus_available));
	header_row(rows, "machine", NULL, "memory_kb", number(env->memory_kb));
	header_row(rows, "machine", NULL, "cacheline_size", number(env->cacheline_size));
	for (size_t i = 0; i < env->nr_nodes; i++)
		header_row(rows, "machine", NULL, intern_printf("node%u", env->nodes[i].node),
			   intern_printf("CPUs %s, %" PRIu64 " kB", env->nodes[i].cpus,
					 env->nodes[i].total_kb));
}

static const char *sample_fields(u64 sample_type)
{
	static const char *const names[] = {
		"IP",
		"TID",
		"TIME",
		"ADDR",
		"READ",
		"CALLCHAIN",
		"ID",
		"CPU",
		"PERIOD",
		"STREAM_ID",
		"RAW",
		"BRANCH_STACK",
		"REGS_USER",
		"STACK_USER",
		"WEIGHT",
		"DATA_SRC",
		"IDENTIFIER",
		"TRANSACTION",
		"REGS_INTR",
		"PHYS_ADDR",
		"AUX",
		"CGROUP",
		"DATA_PAGE_SIZE",
		"CODE_PAGE_SIZE",
		"WEIGHT_STRUCT",
	};
	const char *set[ARRAY_SIZE(names)];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (sample_type >> i & 1)
			set[count++] = names[i];
	return joined(set, count);
}

static void print_events(struct rows *rows, const struct perfdata *data)
{
	for (size_t i = 0; i < data->nr_events; i++) {
		const struct event *event = data->events[i];
		const struct pmu_info *pmu = perfdata_pmu_by_type(data, event->type);

		header_row(rows, "event", pmu ? pmu->name : NULL, event->name,
			   intern_printf("type %u, config %#" PRIx64 ", %s %" PRIu64 ", fields %s",
					 event->type, event->config[0],
					 event->flags & ATTR_FREQ ? "frequency" : "period",
					 event->sample_period, sample_fields(event->sample_type)));
	}
	for (size_t i = 0; i < data->env.nr_groups; i++) {
		const struct event_group *group = &data->env.groups[i];

		if (group->leader < data->nr_events)
			header_row(rows, "group", NULL, group->name,
				   intern_printf("%u events, led by %s", group->members,
						 data->events[group->leader]->name));
	}
}

static void print_pmus(struct rows *rows, const struct environment *env)
{
	for (size_t i = 0; i < env->nr_pmus; i++) {
		const struct pmu_info *pmu = env->pmus[i];

		if (pmu->type >= 0)
			header_row(rows, "pmu", pmu->name, "type", number(pmu->type) ?: "0");
		header_row(rows, "pmu", pmu->name, "cpus", pmu->cpus);
	}
	for (size_t i = 0; i < env->nr_pmus; i++) {
		const struct pmu_info *pmu = env->pmus[i];

		for (size_t cap = 0; cap < pmu->nr_caps; cap++)
			header_row(rows, "capability", pmu->name, pmu->caps[cap].name,
				   pmu->caps[cap].value);
	}
}

int header_report(struct report *report)
{
	struct rows *rows = rows_new(stdout, report->options->format, columns, ARRAY_SIZE(columns));
	int status;

	print_recording(rows, report->data);
	print_machine(rows, &report->data->env);
	print_events(rows, report->data);
	print_pmus(rows, &report->data->env);
	status = trace_header(report, header_row, rows);
	rows_free(rows);
	return status;
}

static int no_such_pmu(const struct perfdata *data, const char *name)
{
	const char **names = xcalloc(data->env.nr_pmus, sizeof(*names));
	size_t count = 0;

	for (size_t i = 0; i < data->env.nr_pmus; i++)
		if (data->env.pmus[i]->nr_caps)
			names[count++] = data->env.pmus[i]->name;
	fail("%s has no capabilities of a PMU %s; it has %s%s", data->path, name,
	     count ? "those of " : "none at all", joined(names, count));
	free(names);
	return -1;
}

static int no_such_cap(const struct pmu_info *pmu, const char *name)
{
	const char **names = xcalloc(pmu->nr_caps, sizeof(*names));

	for (size_t i = 0; i < pmu->nr_caps; i++)
		names[i] = pmu->caps[i].name;
	fail("%s has no capability %s; it has %s", pmu->name, name, joined(names, pmu->nr_caps));
	free(names);
	return -1;
}

int cap_report(struct report *report)
{
	const char *query = report->options->mode_argument, *colon = strrchr(query, ':');
	const char *pmu_name = intern_n(query, colon - query), *value;
	const struct pmu_info *pmu = perfdata_pmu(report->data, pmu_name);
	struct rows *rows;

	if (!pmu || !pmu->nr_caps)
		return no_such_pmu(report->data, pmu_name);
	value = pmu_cap(pmu, colon + 1);
	if (!value)
		return no_such_cap(pmu, colon + 1);
	if (report->options->format == ROWS_TABLE) {
		text_write(stdout, TEXT_TERMINAL, value);
		putchar('\n');
		return 0;
	}
	rows = rows_new(stdout, report->options->format, columns, ARRAY_SIZE(columns));
	header_row(rows, "capability", pmu->name, colon + 1, value);
	rows_free(rows);
	return 0;
}
