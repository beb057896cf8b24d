// SPDX-License-Identifier: GPL-2.0-only
/* The features that describe the recording machine. A parser reports damage as an overrun. */
#include <stdlib.h>

#include "internal.h"
#include "recording.h"

#define BUILD_ID_PADDING 36

static struct pmu_info *pmu_named(struct perfdata *data, const char *name)
{
	struct pmu_info *pmu = table_get(&data->reader->pmus_by_name, (uintptr_t)name, 0);

	if (pmu)
		return pmu;
	pmu = xcalloc(1, sizeof(*pmu));
	*pmu = (struct pmu_info){ .name = name, .type = -1 };
	*ARRAY_APPEND(data->env.pmus, data->env.nr_pmus) = pmu;
	table_put(&data->reader->pmus_by_name, (uintptr_t)name, 0, pmu);
	return pmu;
}

const struct pmu_info *perfdata_pmu(const struct perfdata *data, const char *name)
{
	return table_get(&data->reader->pmus_by_name, (uintptr_t)intern(name), 0);
}

const struct pmu_info *perfdata_pmu_by_type(const struct perfdata *data, u32 type)
{
	for (size_t i = 0; i < data->env.nr_pmus; i++)
		if (data->env.pmus[i]->type == type)
			return data->env.pmus[i];
	return NULL;
}

const char *pmu_cap(const struct pmu_info *pmu, const char *name)
{
	for (size_t i = 0; pmu && i < pmu->nr_caps; i++)
		if (!strcmp(pmu->caps[i].name, name))
			return pmu->caps[i].value;
	return NULL;
}

/* Return: a count of items that take at least @size bytes each. */
static size_t item_count(struct cursor *c, size_t size)
{
	return cursor_count(c, cursor_u32(c), size);
}

/* Return: false if @body, that of a build-id record, is too short. */
bool build_id_parse(struct perfdata *data, u16 misc, struct cursor body)
{
	const u8 *bytes;
	struct file_build_id *entry;

	cursor_u32(&body); /* the machine */
	bytes = cursor_bytes(&body, BUILD_ID_FIELD);
	if (!bytes)
		return false;
	/* A guest's binaries are not looked for. */
	if (is_guest_mode(misc))
		return true;
	entry = ARRAY_APPEND(data->env.build_ids, data->env.nr_build_ids);
	entry->kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	entry->id.size = sizeof(entry->id.bytes);
	if (misc & MISC_BUILD_ID_SIZE)
		entry->id.size = MIN(bytes[sizeof(entry->id.bytes)], entry->id.size);
	memcpy(entry->id.bytes, bytes, entry->id.size);
	entry->path = cursor_text(&body, cursor_left(&body));
	return true;
}

/* Early perf 6.12 wrote zeroes after each entry. No entry starts like that, for it has a size. */
static bool skip_padding(struct cursor *c)
{
	static const u8 zeroes[BUILD_ID_PADDING];
	size_t size = MIN(cursor_left(c), sizeof(zeroes));

	return !memcmp(c->at, zeroes, size) && cursor_bytes(c, size);
}

static void parse_build_ids(struct perfdata *data, struct cursor *c)
{
	while (cursor_left(c) && !c->overrun) {
		const u8 *body;
		u16 misc;
		u64 size;

		if (skip_padding(c))
			continue;
		cursor_u32(c);
		misc = cursor_u16(c);
		size = (u64)cursor_u16(c) - RECORD_HEADER_SIZE;
		body = cursor_bytes(c, size);
		if (body && !build_id_parse(data, misc, cursor_over(data, body, size)))
			c->overrun = true;
	}
}

static void parse_cpu_counts(struct perfdata *data, struct cursor *c)
{
	data->env.cpus_available = cursor_u32(c);
	data->env.cpus_online = cursor_u32(c);
}

static void parse_memory(struct perfdata *data, struct cursor *c)
{
	data->env.memory_kb = cursor_u64(c);
}

static void parse_command(struct perfdata *data, struct cursor *c)
{
	for (size_t n = item_count(c, 4); n && !c->overrun; n--)
		*ARRAY_APPEND(data->env.command, data->env.nr_command) = cursor_string(c);
}

static void parse_event_names(struct perfdata *data, struct cursor *c)
{
	size_t count = item_count(c, 8);
	u32 attr_size = cursor_u32(c);

	for (size_t i = 0; i < count && !c->overrun; i++) {
		struct event *event = NULL;
		const char *name;
		size_t nr_ids;

		cursor_bytes(c, attr_size);
		nr_ids = item_count(c, 8);
		name = cursor_string(c);
		if (nr_ids) {
			event = perfdata_event_by_id(data, cursor_u64(c));
			cursor_bytes(c, (nr_ids - 1) * 8);
		}
		if (!event && i < data->nr_events)
			event = data->events[i];
		if (event && !event->name)
			event->name = name;
	}
}

static void parse_topology(struct perfdata *data, struct cursor *c)
{
	struct environment *env = &data->env;

	/* The CPU lists of the packages, then those of the cores. */
	for (int list = 0; list < 2; list++)
		for (size_t n = item_count(c, 4); n && !c->overrun; n--)
			cursor_string(c);
	/* Before perf 4.3 that was all. A pipe may add padding. */
	if (cursor_left(c) < 8)
		return;
	env->nr_sockets = cursor_count(c, env->cpus_available, 8);
	env->sockets = xcalloc(env->nr_sockets, sizeof(*env->sockets));
	for (size_t cpu = 0; cpu < env->nr_sockets; cpu++) {
		cursor_u32(c); /* the core */
		env->sockets[cpu] = cursor_u32(c);
	}
}

static void parse_numa(struct perfdata *data, struct cursor *c)
{
	for (size_t n = item_count(c, 24); n && !c->overrun; n--) {
		struct numa_node *node = ARRAY_APPEND(data->env.nodes, data->env.nr_nodes);

		node->node = cursor_u32(c);
		node->total_kb = cursor_u64(c);
		cursor_u64(c); /* free memory */
		node->cpus = cursor_string(c);
	}
}

static void parse_pmu_mappings(struct perfdata *data, struct cursor *c)
{
	for (size_t n = item_count(c, 8); n && !c->overrun; n--) {
		u32 type = cursor_u32(c);

		pmu_named(data, cursor_string(c))->type = type;
	}
}

static void parse_groups(struct perfdata *data, struct cursor *c)
{
	for (size_t n = item_count(c, 12); n && !c->overrun; n--) {
		struct event_group *group = ARRAY_APPEND(data->env.groups, data->env.nr_groups);

		group->name = cursor_string(c);
		group->leader = cursor_u32(c);
		group->members = cursor_u32(c);
	}
}

/* A list of capabilities. The PMU's name follows it, unless @name gives it. */
static void parse_caps(struct perfdata *data, struct cursor *c, const char *name)
{
	size_t count = item_count(c, 8);
	struct pmu_cap *caps = xcalloc(count, sizeof(*caps));
	struct pmu_info *pmu;

	for (size_t i = 0; i < count; i++) {
		caps[i].name = cursor_string(c);
		caps[i].value = cursor_string(c);
	}
	pmu = pmu_named(data, name ?: cursor_string(c));
	free(pmu->caps);
	pmu->caps = caps;
	pmu->nr_caps = count;
}

static void parse_cpu_caps(struct perfdata *data, struct cursor *c)
{
	struct cursor peek = *c;

	/* Machines without a PMU called "cpu" write an empty list. */
	if (cursor_u32(&peek))
		parse_caps(data, c, intern("cpu"));
}

static void parse_pmu_caps(struct perfdata *data, struct cursor *c)
{
	for (size_t n = item_count(c, 8); n && !c->overrun; n--)
		parse_caps(data, c, NULL);
}

static void parse_hybrid(struct perfdata *data, struct cursor *c)
{
	for (size_t n = item_count(c, 8); n && !c->overrun; n--) {
		struct pmu_info *pmu = pmu_named(data, cursor_string(c));

		pmu->cpus = cursor_string(c);
	}
}

static void parse_clock(struct perfdata *data, struct cursor *c)
{
	if (cursor_u32(c) != CLOCK_DATA_VERSION)
		return;
	cursor_u32(c); /* the clock's id */
	data->env.wall_clock_ns = cursor_u64(c);
	data->env.recording_clock_ns = cursor_u64(c);
}

static void parse_cacheline(struct perfdata *data, struct cursor *c)
{
	data->env.cacheline_size = cursor_u32(c);
}

/* perfdata_recording() reads the rest, and judges its version and its size. */
static void parse_counting_start(struct perfdata *data, struct cursor *c)
{
	struct cursor head = *c;

	cursor_bytes(&head, offsetof(struct recording_head, start_ns));
	data->counting_start = cursor_u64(&head);
}

static const char *terminated_text(struct cursor *c)
{
	size_t left = cursor_left(c);

	return cursor_text(c, MIN(strnlen((const char *)c->at, left) + 1, left));
}

/* @lines has "name,type,config" for each event. */
static void name_simpleperf_events(struct perfdata *data, const char *lines)
{
	for (size_t i = 0; i < data->nr_events && *lines; i++) {
		data->events[i]->name = intern_n(lines, strcspn(lines, ",\n"));
		lines += strcspn(lines, "\n");
		lines += !!*lines;
	}
}

static void parse_simpleperf(struct perfdata *data, struct cursor *c)
{
	data->simpleperf = true;
	while (cursor_left(c)) {
		const char *key = terminated_text(c), *value = terminated_text(c);

		if (!strcmp(key, "simpleperf_version"))
			data->env.version = intern_printf("simpleperf %s", value);
		else if (!strcmp(key, "event_type_info"))
			name_simpleperf_events(data, value);
	}
}

#define STRING(member) .string = offsetof(struct perfdata, env.member)

/* In the order of their numbers, which is also the order in which they need each other. */
static const struct {
	unsigned int feature;
	void (*parse)(struct perfdata *data, struct cursor *c);
	/* Without a parser: where the feature's one string goes. */
	size_t string;
} parsers[] = {
	{ FEATURE_BUILD_ID, .parse = parse_build_ids },
	{ FEATURE_HOSTNAME, STRING(hostname) },
	{ FEATURE_OSRELEASE, STRING(os_release) },
	{ FEATURE_VERSION, STRING(version) },
	{ FEATURE_ARCH, STRING(arch) },
	{ FEATURE_NRCPUS, .parse = parse_cpu_counts },
	{ FEATURE_CPUDESC, STRING(cpu_description) },
	{ FEATURE_CPUID, STRING(cpuid) },
	{ FEATURE_TOTAL_MEM, .parse = parse_memory },
	{ FEATURE_CMDLINE, .parse = parse_command },
	{ FEATURE_EVENT_DESC, .parse = parse_event_names },
	{ FEATURE_CPU_TOPOLOGY, .parse = parse_topology },
	{ FEATURE_NUMA_TOPOLOGY, .parse = parse_numa },
	{ FEATURE_PMU_MAPPINGS, .parse = parse_pmu_mappings },
	{ FEATURE_GROUP_DESC, .parse = parse_groups },
	{ FEATURE_CPU_PMU_CAPS, .parse = parse_cpu_caps },
	{ FEATURE_CLOCK_DATA, .parse = parse_clock },
	{ FEATURE_HYBRID_TOPOLOGY, .parse = parse_hybrid },
	{ FEATURE_PMU_CAPS, .parse = parse_pmu_caps },
	{ FEATURE_CLN_SIZE, .parse = parse_cacheline },
	{ FEATURE_SIMPLEPERF_META_INFO, .parse = parse_simpleperf },
	{ RECORDING_FEATURE, .parse = parse_counting_start },
};

bool perfdata_feature(const struct perfdata *data, unsigned int number, struct cursor *bytes)
{
	struct feature *feature;

	if (number >= FEATURE_COUNT || !data->reader->features[number].present)
		return false;
	feature = &data->reader->features[number];
	if (!bytes)
		return true;
	if (!feature->bytes) {
		feature->bytes = xcalloc(1, feature->size);
		if (perfdata_read(data, feature->offset, feature->bytes, feature->size)) {
			feature->present = false;
			return false;
		}
	}
	*bytes = cursor_over(data, feature->bytes, feature->size);
	return true;
}

u64 perfdata_feature_offset(const struct perfdata *data, unsigned int number)
{
	return data->reader->features[number].offset;
}

int features_parse(struct perfdata *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(parsers); i++) {
		unsigned int number = parsers[i].feature;
		struct cursor c;

		/* A writer with nothing to say may leave a feature empty. */
		if (!perfdata_feature(data, number, &c) || !cursor_left(&c))
			continue;
		if (parsers[i].parse)
			parsers[i].parse(data, &c);
		else
			*(const char **)((char *)data + parsers[i].string) = cursor_string(&c);
		if (c.overrun)
			return perfdata_damaged(
				data, perfdata_feature_offset(data, number),
				"a length or count in the feature %s exceeds its size",
				feature_name(number));
	}
	return 0;
}

void environment_free(struct environment *env)
{
	for (size_t i = 0; i < env->nr_pmus; i++) {
		free(env->pmus[i]->caps);
		free(env->pmus[i]);
	}
	free(env->pmus);
	free(env->command);
	free(env->sockets);
	free(env->nodes);
	free(env->groups);
	free(env->build_ids);
}
